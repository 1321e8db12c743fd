package edit_test

import (
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	mt "github.com/bayesd/bayesd/internal/model/modeltest"
)

func patchOf(t *testing.T, text string) edit.Edit {
	t.Helper()
	return edit.Amend(mt.FromJSON[edit.Patch](t, text), model.Limits{TableCells: 12})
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
		{"", `{"name": "X", "parents": []}`, model.Invalid, "new model"},
		{"", `{"name": "X", "states": ["y", "x", "z"]}`, model.Invalid, "appended"},
		{"", `{"name": "X", "states": ["x"]}`, model.Invalid, "appended"},
		{"", `{"name": "X", "states": ["x", "y", "x"]}`, model.Invalid, "twice"},
		{"", `{"name": "X", "fixed": true}`, model.Invalid, "table"},
		{"", `{"name": "X", "prior": {"alpha": 1}` + table + `}`, model.Invalid, "only one"},
		{"", `{"name": "P", "states": ["p", "q", "r", "s", "t"]}`, model.TooLarge, "12"},
		{table, third, model.Invalid, "give again"},
		{`, "prior": {"alpha": [[1, 1], [2, 2]]}`, third, model.Invalid, "give again"},
		{table + `, "strength": [1, 2]`, third + `, {"name": "X", "table": [[1, 0], [0, 1], [0, 1]]}`, model.Invalid,
			"strength"},
		{`, "cuts": [5]`, `{"name": "X", "cuts": [6]}`, model.Invalid, "by bin"},
		{`, "cuts": [5]`, `{"name": "X", "states": ["x", "y", "z"]}`, model.Invalid, "cuts"},
	} {
		mt.Refuses(t, parentAnd(t, c.before), patchOf(t, `{"nodes": [`+c.nodes+`]}`), c.code, c.word)
	}
}
