package edit_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/codec"
	"github.com/bayesd/bayesd/internal/model/edit"
	mt "github.com/bayesd/bayesd/internal/model/modeltest"
)

const weather = `{"nodes": [
	{"name": "Season", "states": ["warm", "cold"], "previous": ["Season"]},
	{"name": "Rain", "states": ["no", "some", "much"], "previous": ["Rain", "Season"], "parents": ["Season"]},
	{"name": "Coat", "states": ["off", "on"], "parents": ["Rain"]}]}`

// sequence has the states of each step by node. The first step is the one before, and nil unless it continues.
type sequence struct {
	steps  []map[string]string
	weight float64
}

func randomSequences(random *rand.Rand, m *model.Model, gapsIn ...string) (sequences []sequence) {
	for i := range 12 {
		steps := make([]map[string]string, 2+random.IntN(4))
		for at := i % 2; at < len(steps); at++ {
			steps[at] = map[string]string{}
			for _, node := range m.Definition.Nodes {
				if at == 0 || !slices.Contains(gapsIn, node.Name) || random.IntN(5) > 0 {
					steps[at][node.Name] = node.States[random.IntN(len(node.States))]
				}
			}
		}
		sequences = append(sequences, sequence{steps, float64(1 + i%3)})
	}
	return sequences
}

// sequenceBatch counts by hand. For a model that is not dynamic, each step is a row.
func sequenceBatch(m *model.Model, sequences []sequence) *model.Batch {
	network := m.Network
	batch, counts := &model.Batch{Network: network}, make([]float64, network.Cells())
	var incomplete model.RowMerger
	for _, whole := range sequences {
		parts := [][]map[string]string{whole.steps}
		if network.Dynamics == nil {
			parts = nil
			for _, step := range whole.steps[1:] {
				parts = append(parts, []map[string]string{nil, step})
			}
		}
		for _, steps := range parts {
			cells := codedSteps(network, steps)
			own := cells[len(network.Step().Nodes):]
			switch {
			case !model.HasGap(own):
				countSteps(network, counts, steps, whole.weight)
				batch.CompleteWeight += whole.weight * float64(len(steps)-1)
				continue
			case network.Dynamics == nil:
				cells = own
			}
			incomplete.Add(cells, whole.weight)
			batch.IncompleteRows += int64(len(steps) - 1)
		}
	}
	batch.Complete, batch.Incomplete = model.DeltaOf(counts), incomplete.Rows()
	return batch
}

// codedSteps keeps of the step before only what a "previous" names, as reading does.
func codedSteps(network *model.Network, steps []map[string]string) (cells []model.State) {
	for at, step := range steps {
		for _, node := range network.Step().Nodes {
			label := step[node.Name]
			if _, needed := network.FindNode(node.Name + "@-1"); at == 0 && !needed {
				label = ""
			}
			cells = append(cells, model.State(slices.Index(node.States, label)))
		}
	}
	return cells
}

func countSteps(network *model.Network, counts []float64, steps []map[string]string, weight float64) {
	for at := 1; at < len(steps); at++ {
		for node, defined := range network.Step().Nodes {
			if first, found := network.FindNode(defined.Name + "@0"); found && steps[at-1] == nil {
				node = first
			}
			cell := 0
			for _, member := range append(slices.Clone(network.Nodes[node].Parents), node) {
				name, isEarlier := strings.CutSuffix(strings.TrimSuffix(network.Nodes[member].Name, "@0"), "@-1")
				step := steps[at]
				if isEarlier {
					step = steps[at-1]
				}
				cell = cell*network.Arity(member) + slices.Index(network.Nodes[member].States, step[name])
			}
			counts[network.Offset(node)+cell] += weight
		}
	}
}

func wantSequences(t *testing.T, m *model.Model, sequences []sequence) {
	t.Helper()
	want, total := sequenceBatch(m, sequences), 0.0
	for _, s := range sequences {
		total += s.weight * float64(len(s.steps)-1)
	}
	counts := make([]float64, m.Network.Cells())
	want.Complete.AddTo(counts, 0)
	for _, m := range []*model.Model{m, mt.Reloaded(t, m, nil), mt.RestoredFrom(t, mt.BackupText(t, m))} {
		mt.WantCounts(t, m.Counts, counts)
		differences := m.Incomplete.Differences(model.RowSet{}.Plus(want.Incomplete))
		if differences.Len() > 0 || m.TotalWeight() != total || m.CompleteWeight != want.CompleteWeight {
			t.Fatalf("the weight is %v, want %v; these rows differ: %v", m.TotalWeight(), total, differences)
		}
	}
}

func learnSequences(m *model.Model, sequences []sequence) edit.Edit {
	return edit.Learn(m, sequenceBatch(m, sequences), 1, false, model.NoLimits)
}

func amendment(t *testing.T, patch string) edit.Edit {
	uniform := func(m *model.Model, node int) []float64 {
		return slices.Repeat([]float64{1 / float64(m.Network.Arity(node))}, m.Network.TableSize(node))
	}
	return edit.Amend(mt.FromJSON[edit.Patch](t, patch), model.NoLimits, uniform)
}

func TestEditsOfADynamicModelLeaveTheCountsOfTheEditedSequences(t *testing.T) {
	same := func(map[string]string) {}
	for patch, convert := range map[string]func(step map[string]string){
		`{"rename": {"Rain": "Snow"}}`: func(step map[string]string) { step["Snow"] = step["Rain"] },
		`{"nodes": [{"name": "Rain", "rename_states": {"much": "some"}, "states": ["some", "hail", "no"]}]}`: func(
			step map[string]string,
		) {
			step["Rain"] = strings.Replace(step["Rain"], "much", "some", 1)
		},
		`{"nodes": [{"name": "Rain", "previous": ["Season", "Rain"]}]}`:      same,
		`{"nodes": [{"name": "Rain", "previous": ["Rain"], "parents": []}]}`: same,
		`{"nodes": [{"name": "Rain", "previous": []}]}`:                      same,
		`{"nodes": [{"name": "Season", "previous": []}]}`:                    same,
		`{"remove": ["Coat"]}`:   same,
		`{"remove": ["Season"]}`: same,
		`{"remove": ["Season"], "nodes": [{"name": "Rain", "previous": []}]}`: same,
	} {
		for _, gapsIn := range [][]string{nil, {"Coat"}, {"Coat", "Season"}} {
			t.Log(patch, gapsIn)
			blank := mt.Edited(t, nil, edit.Create(mt.SpecOf(t, weather)))
			sequences := randomSequences(rand.New(rand.NewPCG(1, 2)), blank, gapsIn...)
			m := mt.Edited(t, mt.Edited(t, blank, learnSequences(blank, sequences)), amendment(t, patch))
			for _, s := range sequences {
				for _, step := range slices.DeleteFunc(slices.Clone(s.steps), func(s map[string]string) bool { return s == nil }) {
					convert(step)
				}
			}
			wantSequences(t, m, sequences)
		}
	}
}

func TestSequencesAreReplayedRetractedAndLimitedByTheirSteps(t *testing.T) {
	m := mt.Edited(t, nil, edit.Create(mt.SpecOf(t, weather)))
	sequences := randomSequences(rand.New(rand.NewPCG(3, 4)), m, "Coat", "Rain")
	steps := int(sequenceBatch(m, sequences).IncompleteRows)
	tight := edit.Learn(m, sequenceBatch(m, sequences), 1, false, model.Limits{IncompleteRows: steps - 1})
	mt.Refuses(t, m, tight, model.TooLarge)
	replica := mt.Reloaded(t, m, nil)
	for _, next := range []edit.Edit{
		edit.Learn(m, sequenceBatch(m, sequences), 1, false, model.Limits{IncompleteRows: steps}),
		edit.Retract(m, sequenceBatch(m, sequences[:7]), true),
	} {
		change, err := next(replica)
		if err != nil {
			t.Fatal(err)
		}
		data, _ := codec.AppendChange(nil, change, m.Network)
		if replica, err = codec.Replay(replica, data); err != nil {
			t.Fatal(err)
		}
	}
	wantSequences(t, replica, sequences[7:])
	mt.Refuses(t, replica, edit.Retract(m, sequenceBatch(m, sequences[:7]), true), model.Conflict)
}

func TestNewStatesOfADynamicModelReachAllItsTables(t *testing.T) {
	seen := mt.Edited(t, nil, edit.Create(mt.SpecOf(t, weather)))
	grown, err := edit.WithStates(seen, map[int][]string{0: {"hot"}}, model.NoLimits)
	if err != nil {
		t.Fatal(err)
	}
	sequences := randomSequences(rand.New(rand.NewPCG(5, 6)), grown, "Coat")
	m := mt.Edited(t, seen, amendment(t, `{"nodes": [{"name": "Season", "states": ["warm", "cold", "mild"]}]}`))
	var added map[string][]string
	report := func(states map[string][]string) { added = states }
	m = mt.Edited(t, m, edit.LearnWithStates(seen, sequenceBatch(grown, sequences), 1, false, model.NoLimits, report))
	wantSequences(t, m, sequences)
	if !maps.EqualFunc(added, map[string][]string{"Season": {"hot"}}, slices.Equal) {
		t.Errorf("added %v", added)
	}
}

func TestANodeGainsAPreviousParentAsItGainsAnyOther(t *testing.T) {
	const gain = `{"nodes": [{"name": "Coat", "previous": ["Coat"]`
	blank := mt.Edited(t, nil, edit.Create(mt.SpecOf(t, weather)))
	sequences := randomSequences(rand.New(rand.NewPCG(7, 8)), blank)
	m := mt.Edited(t, blank, learnSequences(blank, sequences))
	mt.Refuses(t, m, amendment(t, gain+`}]}`), model.Conflict, "carry")
	m = mt.Edited(t, m, amendment(t, gain+`, "carry": 4}]}`))
	m = mt.Edited(t, m, amendment(t, `{"nodes": [{"name": "Coat", "initial": {"fixed": true}}]}`))
	const want = `"initial":{"table":[[0.5,0.5],[0.5,0.5],[0.5,0.5]],"strength":4,"fixed":true}`
	coat := m.Definition.Nodes[2]
	if text, _ := json.Marshal(coat); !strings.Contains(string(text), want) || len(coat.Table) != 6 {
		t.Errorf("got %s", text)
	}
	for cell := range m.Counts.All() {
		if name := m.Network.Nodes[m.Network.NodeOfCell(cell)].Name; strings.HasPrefix(name, "Coat") {
			t.Fatalf("%s still has counts", name)
		}
	}
	mt.Refuses(t, blank, amendment(t, `{"nodes": [{"name": "Coat", "initial": {"prior": {"alpha": 2}}}]}`),
		model.Invalid, "previous")

	continued := sequences[:1]
	delete(continued[0].steps[0], "Coat")
	delete(continued[0].steps[1], "Coat")
	mt.Refuses(t, mt.Edited(t, blank, learnSequences(blank, continued)), amendment(t, gain+`}]}`), model.Conflict,
		"continues")
}

func TestTheIncompleteRowsOfAModelThatBecomesDynamicAreSequencesOfOneStep(t *testing.T) {
	m := mt.Edited(t, mt.ColliderWith(t, mt.Cab(1, mt.Gap, 2)),
		amendment(t, `{"nodes": [{"name": "A", "previous": "A"}]}`))
	if m.Incomplete.Weight([]model.State{mt.Gap, mt.Gap, mt.Gap, 1, mt.Gap, 2}) != 1 || m.TotalWeight() != 1 ||
		!m.FitDue() {
		t.Errorf("got %+v with %v", m, m.Incomplete.Rows())
	}
}
