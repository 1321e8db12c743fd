package edit_test

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	mt "github.com/bayesd/bayesd/internal/model/modeltest"
)

func patchOf(t *testing.T, text string) edit.Edit {
	t.Helper()
	return edit.Amend(mt.FromJSON[edit.Patch](t, text), model.Limits{Nodes: 3, TableCells: 12}, nil)
}

// parentAnd returns a model of a node P and its child X, which has the given fields.
func parentAnd(t *testing.T, fields string) *model.Model {
	t.Helper()
	return mt.Edited(t, nil, edit.Create(mt.SpecOf(t, `{"nodes": [{"name": "P", "states": ["p", "q"]},
		{"name": "X", "states": ["x", "y"], "parents": ["P"]`+fields+`}]}`)))
}

func TestPatchMerges(t *testing.T) {
	const table, other = `, "table": [[0.5, 0.5], [0.25, 0.75]]`, `, "table": [[1, 0], [0.5, 0.5]]`
	const prior, fixed = `, "prior": {"bdeu": 4}`, `, "fixed": true`
	for _, c := range []struct{ before, patch, after string }{
		{table + fixed + `, "strength": 3`, prior, prior},
		{prior, table + `, "strength": 3`, table + `, "strength": 3`},
		{table + `, "strength": 3`, other, other + `, "strength": 3`},
		{table + fixed, other, other + fixed},
		{table, fixed, table + fixed},
		{table + fixed + `, "strength": 3`, `, "fixed": false`, table + `, "strength": 3`},
		{table + fixed, `, "strength": [1, 2]`, table + `, "strength": [1, 2]`},
		{prior, `, "noisy_or": {"state": "y", "causes": {"P": {"q": 0.5}}}`, other},
		{table, `, "noisy_max": {"causes": {"P": {"q": [0.5, 0.5]}}}`, other},
		{prior, `, "parents": ["P"], "latent": true, "cuts": [5]`, prior + `, "latent": true, "cuts": [5]`},
	} {
		before := parentAnd(t, c.before)
		untouched, _ := json.Marshal(before.Definition)
		got, _ := json.Marshal(mt.Edited(t, before, patchOf(t, `{"nodes": [{"name": "X"`+c.patch+`}]}`)).Definition)
		if want, _ := json.Marshal(parentAnd(t, c.after).Definition); string(got) != string(want) {
			t.Errorf("patching%s with%s:\n got %s\nwant %s", c.before, c.patch, got, want)
		}
		if now, _ := json.Marshal(before.Definition); string(now) != string(untouched) {
			t.Errorf("the patch%s changed the earlier version", c.patch)
		}
	}
}

func TestPatchOfPriorsKeepsTheNetworkWhateverTheLimits(t *testing.T) {
	before := mt.ColliderWith(t, mt.Cab(0, 1, 2))
	after := mt.Edited(t, mt.Edited(t, before, patchOf(t, `{"prior": {"alpha": 3}}`)), patchOf(t, `{"strength": 2}`))
	if after.Network != before.Network || after.Definition.Prior.Alpha.Number != 3 || *after.Definition.Strength != 2 {
		t.Errorf("got %+v", after.Spec)
	}
	mt.WantRows(t, after, []mt.WeightedRow{mt.Cab(0, 1, 2)})
}

func TestPatchAppendsABin(t *testing.T) {
	m := mt.Edited(t, parentAnd(t, `, "cuts": [5]`),
		patchOf(t, `{"nodes": [{"name": "X", "states": ["x", "y", "z"], "cuts": [5, 9]}]}`))
	if state, err := m.Network.StateOf(1, "10"); state != 2 || err != nil {
		t.Errorf("10 has the state %d (%v), want 2", state, err)
	}
}

func TestPatchRefusals(t *testing.T) {
	const third, table = `{"name": "P", "states": ["p", "q", "r"]}`, `, "table": [[1, 0], [0, 1]]`
	for _, c := range []struct {
		before, nodes string
		code          model.Code
		word          string
	}{
		{"", `{"name": "Z"}`, model.UnknownNode, "Z"},
		{"", `{"name": "X"}, {"name": "X"}`, model.Invalid, "twice"},
		{"", `{"name": "P", "parents": ["X"]}`, model.Invalid, "cycle"},
		{"", `{"name": "X", "states": ["x"]}`, model.Invalid, "rename_states"},
		{"", `{"name": "X", "rename_states": {"z": "x"}}`, model.UnknownState, `"z"`},
		{"", `{"name": "X", "carry": 1}`, model.Invalid, "gains none"},
		{table, `{"name": "X", "parents": []}`, model.Invalid, "1 rows of 2"},
		{table, `{"name": "X", "rename_states": {"y": "x"}, "states": ["x", "z"]}`, model.Invalid, "give it again"},
		{"", `{"name": "X", "states": ["x", "y", "x"]}`, model.Invalid, "twice"},
		{"", `{"name": "X", "fixed": true}`, model.Invalid, "table"},
		{"", `{"name": "X", "prior": {"alpha": 1}` + table + `}`, model.Invalid, "only one"},
		{"", `{"name": "P", "states": ["p", "q", "r", "s", "t"]}`, model.TooLarge, "12"},
		{`, "values": [5, 7]`, `{"name": "X", "rename_states": {"y": "x"}}`, model.Invalid, "values"},
		{table, third, model.Invalid, "give it again"},
		{`, "prior": {"alpha": [[1, 1], [2, 2]]}`, third, model.Invalid, "give it again"},
		{table + `, "strength": [1, 2]`, third + `, {"name": "X", "table": [[1, 0], [0, 1], [0, 1]]}`, model.Invalid,
			"strength"},
		{`, "cuts": [5]`, `{"name": "X", "states": ["x", "y", "z"]}`, model.Invalid, "cuts"},
	} {
		mt.Refuses(t, parentAnd(t, c.before), patchOf(t, `{"nodes": [`+c.nodes+`]}`), c.code, c.word)
	}
}

func TestGivenTablesAndListsFollowTheGraph(t *testing.T) {
	const table = `, "table": [[0.1, 0.9], [0.3, 0.7]]`
	const swapParent, swapOwn = `{"name": "P", "states": ["q", "p"]}`, `{"name": "X", "states": ["y", "x"]}`
	const gain = `{"name": "X", "parents": ["N", "P"]}`
	for _, c := range []struct{ before, nodes, want string }{
		{table, swapParent, `"table":[[0.3,0.7],[0.1,0.9]]`},
		{table, swapOwn, `"table":[[0.9,0.1],[0.7,0.3]]`},
		{table + `, "strength": [1, 2]`, swapParent + "," + gain,
			`"table":[[0.3,0.7],[0.1,0.9],[0.3,0.7],[0.1,0.9]],"strength":[2,1,2,1]`},
		{table, `{"name": "X", "parents": ["P", "N"]}`, `"table":[[0.1,0.9],[0.1,0.9],[0.3,0.7],[0.3,0.7]]`},
		{table, `{"name": "X", "states": ["y", "x"], "table": [[1, 0], [1, 0]]}`, `"table":[[1,0],[1,0]]`},
		{`, "values": [5, 7]`, swapOwn, `"values":[7,5]`},
		{`, "values": [5, 7]`, gain, `"values":[5,7]`},
		{`, "prior": {"alpha": [[1, 2], [3, 4]]}`, swapParent + "," + swapOwn, `"alpha":[[4,3],[2,1]]`},
		{`, "prior": {"alpha": [1, 2]}`, `{"name": "X", "parents": [], "states": ["y", "x"]}`, `"alpha":[2,1]`},
		{`, "prior": {"alpha": [1, 2]}`, `{"name": "P", "states": ["p", "q", "r"]}`, `"alpha":[1,2]`},
	} {
		m := mt.Edited(t, parentAnd(t, c.before),
			patchOf(t, `{"add": [{"name": "N", "states": ["m", "n"]}], "nodes": [`+c.nodes+`]}`))
		if got, _ := json.Marshal(m.Definition.Nodes[1]); !strings.Contains(string(got), c.want) {
			t.Errorf("patching%s with %s gave %s, want %s", c.before, c.nodes, got, c.want)
		}
	}
}

func TestTheModelsAlphaFollowsOneNodesStates(t *testing.T) {
	m := mt.Edited(t, parentAnd(t, ""), patchOf(t, `{"prior": {"alpha": [1, 2]}}`))
	m = mt.Edited(t, m, patchOf(t, `{"nodes": [{"name": "P", "states": ["q", "p"]}]}`))
	if p, x := m.Definition.Nodes[0], m.Definition.Nodes[1]; p.Prior.Alpha.Row[0] != 2 || x.Prior != nil {
		t.Errorf("the priors are %+v and %+v", p.Prior, x.Prior)
	}
}

func TestCarryRepeatsThePredictiveTable(t *testing.T) {
	before := mt.ColliderWith(t, mt.Cab(0, 1, 2))
	patch := mt.FromJSON[edit.Patch](t, `{"nodes": [{"name": "A", "parents": "B", "carry": 10}]}`)
	carry := edit.Amend(patch, model.NoLimits, func(m *model.Model, node int) []float64 {
		return []float64{0.75 - m.Counts.At(m.Network.Offset(node)+1)/2, 0.75}
	})
	m := mt.Edited(t, before, carry)
	alpha, counts := make([]float64, 6), make([]float64, 6)
	m.Priors[1].Alpha(alpha, 0, 2)
	m.Counts.AddTo(counts, m.Network.Offset(1))
	if !slices.Equal(alpha, []float64{2.5, 7.5, 2.5, 7.5, 2.5, 7.5}) || slices.Max(counts) != 0 {
		t.Errorf("got the prior %v and the counts %v", alpha, counts)
	}
	mt.Refuses(t, mt.ColliderWith(t, mt.Cab(0, mt.Gap, 2)), carry, model.Conflict, "incomplete")
}

func TestBinsWithRowsCanOnlyWiden(t *testing.T) {
	for _, row := range []mt.WeightedRow{mt.Cab(0, 0, 1), mt.Cab(mt.Gap, 0, 1)} {
		patchB := func(fields string) edit.Edit {
			return edit.Amend(mt.FromJSON[edit.Patch](t, `{"nodes": [{"name": "B", `+fields+`}]}`), model.NoLimits, nil)
		}
		m := mt.Edited(t, mt.ColliderWith(t, row), patchB(`"cuts": [10, 20]`))
		for _, narrowing := range []string{
			`"cuts": [11, 20]`, `"cuts": [10, 19]`, `"states": ["b1", "b0", "b2"]`,
			`"states": ["b0", "b1", "new", "b2"], "cuts": [10, 15, 20]`,
		} {
			mt.Refuses(t, m, patchB(narrowing), model.Conflict, `"b1"`, "from 10 to 20")
		}
		mt.Refuses(t, m, patchB(`"rename_states": {"b2": "b0"}`), model.Invalid, "neighbouring")
		for fields, want := range map[string]model.State{
			`"cuts": [9, 21]`: 1, `"rename_states": {"b1": "b0"}`: 0,
			`"states": ["new", "b0", "b1", "b2"], "cuts": [5, 10, 20]`: 2,
		} {
			after := mt.Edited(t, m, patchB(fields))
			if state, _ := after.Network.StateOf(2, "15"); state != want {
				t.Errorf("after %s, 15 has the state %d, want %d", fields, state, want)
			}
			moved := row
			moved.States[2] = want
			mt.WantRows(t, after, []mt.WeightedRow{moved})
		}
	}
}

func TestRowsThatWereBeingReadAreNeverMisfiled(t *testing.T) {
	blank := mt.ColliderWith(t)
	amend := func(m *model.Model, patch string) *model.Model {
		return mt.Edited(t, m, edit.Amend(mt.FromJSON[edit.Patch](t, patch), model.NoLimits, nil))
	}
	seen := amend(blank, `{"nodes": [{"name": "A", "cuts": [1]}]}`)
	late := mt.LearnRows(seen, 1, mt.Cab(0, 1, 2))
	for _, patch := range []string{
		`{"rename": {"A": "C", "C": "A"}}`,
		`{"nodes": [{"name": "C", "parents": ["B", "A"]}]}`,
		`{"nodes": [{"name": "C", "states": ["c1", "c0"]}]}`,
		`{"nodes": [{"name": "C", "rename_states": {"c0": "c1", "c1": "c0"}}]}`,
		`{"nodes": [{"name": "A", "cuts": [2]}]}`,
		`{"nodes": [{"name": "A", "states": ["a0", "a1", "a2"], "cuts": [1, 2]}]}`,
	} {
		mt.Refuses(t, amend(seen, patch), late, model.Conflict, "send them again")
	}
	grown := amend(seen, `{"title": "T", "nodes": [{"name": "B", "states": ["b0", "b1", "b2", "b3"]}]}`)
	mt.WantRows(t, mt.Edited(t, grown, late), []mt.WeightedRow{mt.Cab(0, 1, 2)})
}

func TestAFitFollowsAnEditOrGoes(t *testing.T) {
	m := mt.ColliderWith(t, mt.Cab(1, mt.Gap, 2))
	running := mt.FirstStateFit(m)
	m = mt.Edited(t, m, running)
	amend := func(patch string) *model.Model {
		return mt.Edited(t, m, edit.Amend(mt.FromJSON[edit.Patch](t, patch), model.NoLimits, nil))
	}
	if moved := amend(`{"rename": {"A": "Z"}, "nodes": [{"name": "B", "position": [1, 2]}]}`); moved.FitDue() {
		t.Error("a name or a position calls for a fit")
	}
	swapped := amend(`{"nodes": [{"name": "C", "states": ["c1", "c0"]}]}`)
	mt.WantCounts(t, swapped.Fit.Expected, mt.ColliderCounts(m.Network, []mt.WeightedRow{mt.Cab(0, 0, 2)}))
	if !swapped.FitDue() || swapped.Fit.Rows.Weight([]model.State{0, mt.Gap, 2}) != 1 {
		t.Errorf("got %+v", swapped)
	}
	mt.Refuses(t, swapped, running, model.Conflict, "while the fit ran")
	if hidden := amend(`{"nodes": [{"name": "B", "parents": ["A"]}]}`); hidden.Fit != nil || hidden.PendingRows() != 1 {
		t.Errorf("with a hidden parent, got %+v", hidden)
	}
	if whole := amend(`{"remove": "A"}`); whole.Fit != nil || whole.FitDue() || whole.CompleteWeight != 1 {
		t.Errorf("without the gap, got %+v", whole)
	}
}

func TestDecisionsAndUtilitiesAreEditedLikeOtherNodes(t *testing.T) {
	amend := func(patch string) edit.Edit {
		return edit.Amend(mt.FromJSON[edit.Patch](t, patch), model.NoLimits, nil)
	}
	m := mt.Edited(t, mt.ColliderWith(t, mt.Cab(0, mt.Gap, 1)), amend(`{"add": [
		{"name": "U", "kind": "utility", "parents": ["D", "A"], "utilities": [1, 2, 3, 4]},
		{"name": "D", "kind": "decision", "states": ["go", "stay"], "parents": ["B"]}]}`))
	for patch, want := range map[string][]float64{
		`{"nodes": [{"name": "U", "utilities": [5, 6, 7, 8]}]}`:                           {5, 6, 7, 8},
		`{"nodes": [{"name": "U", "parents": ["A", "D"]}]}`:                               {1, 3, 2, 4},
		`{"nodes": [{"name": "U", "parents": ["D", "A", "C"]}]}`:                          {1, 1, 2, 2, 3, 3, 4, 4},
		`{"rename": {"D": "E"}, "nodes": [{"name": "E", "states": ["stay", "go"]}]}`:      {3, 4, 1, 2},
		`{"remove": "B", "rename": {"U": "V"}, "nodes": [{"name": "D", "parents": "C"}]}`: {1, 2, 3, 4},
		`{"remove": "A", "nodes": [{"name": "U", "utilities": [9, 0]}]}`:                  {9, 0},
	} {
		after := mt.Reloaded(t, mt.Edited(t, m, amend(patch)), nil)
		if got := after.Network.Utilities[0].Values; !slices.Equal(got, want) {
			t.Errorf("%s gave the utilities %v, want %v", patch, got, want)
		}
	}
	if after := mt.Edited(t, m, amend(`{"remove": "U"}`)); len(after.Network.Utilities) != 0 {
		t.Errorf("%v are left", after.Network.Utilities)
	}
	mt.Refuses(t, m, amend(`{"remove": "A"}`), model.Invalid, "utilities", "2 numbers")
	mt.Refuses(t, m, amend(`{"nodes": [{"name": "A", "parents": "U"}]}`), model.Invalid, "no children")
	mt.Refuses(t, m, amend(`{"nodes": [{"name": "D", "kind": "chance"}]}`), model.Invalid, "kind")
	mt.Refuses(t, m, amend(`{"nodes": [{"name": "A", "parents": "D"}]}`), model.Conflict, "do not show")
}

func TestAColumnThatComesToNameANodeIsNoLongerIgnored(t *testing.T) {
	m := mt.Edited(t, parentAnd(t, ""), patchOf(t, `{"ignore": ["id", "age", "Q"]}`))
	m = mt.Edited(t, m, patchOf(t, `{"rename": {"P": "Q"}, "add": [{"name": "Age", "states": "any"}]}`))
	if !slices.Equal(m.Network.Ignore, []string{"id"}) {
		t.Errorf("%q are ignored", m.Network.Ignore)
	}
}

// expiring is a context that ends once it has been asked so many times.
type expiring struct {
	context.Context
	left int
}

func (c *expiring) Err() error {
	c.left--
	if c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestAPatchOfManyRowsEndsWithItsRequestOrIsWhole(t *testing.T) {
	const states = 150
	names := make([]string, states)
	var rows model.Rows
	for a := range model.State(states) {
		names[a] = strconv.Itoa(int(a))
		for b := range model.State(states) {
			rows.Append([]model.State{a, b, model.Missing}, 1)
		}
	}
	nodes := []model.NodeDefinition{{Name: "A", States: names}, {Name: "B", States: names}, {Name: "C", States: names}}
	spec, err := model.Compile(model.Definition{Nodes: nodes, KeepRows: true}, model.NoLimits)
	if err != nil {
		t.Fatal(err)
	}
	before := &model.Model{Spec: spec, Incomplete: model.RowSet{}.Plus(rows), IncompleteWeight: states * states}
	patch := edit.Patch{Remove: model.NameList{"C"}}
	for asked := 0; ; asked++ {
		prepared, err := edit.PrepareAmend(&expiring{t.Context(), asked}, before, patch, model.NoLimits, nil)
		if errors.Is(err, context.Canceled) {
			continue
		}
		after := mt.Edited(t, before, prepared)
		if asked < 10 || after.Kept.Len() != rows.Len() || after.Incomplete.Len() > 0 || after.Counts.At(0) != states {
			t.Errorf("after %d turns: %d kept rows, %d incomplete ones and the count %v",
				asked, after.Kept.Len(), after.Incomplete.Len(), after.Counts.At(0))
		}
		return
	}
}
