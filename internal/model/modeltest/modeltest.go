// Package modeltest has what the tests of edits and stored forms share: one small network, counted by hand.
package modeltest

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/codec"
	"github.com/bayesd/bayesd/internal/model/edit"
)

// Gap is a cell without a value.
const Gap = model.Missing

// Collider has the arrows A -> C <- B, with the child first.
const Collider = `{"nodes": [
	{"name": "C", "states": ["c0", "c1"], "parents": ["A", "B"]},
	{"name": "A", "states": ["a0", "a1"]},
	{"name": "B", "states": ["b0", "b1", "b2"]}]}`

// WeightedRow is a row of the Collider.
type WeightedRow struct {
	States [3]model.State // C, A, B
	Weight float64
}

// Cab returns a row of weight 1.
func Cab(c, a, b model.State) WeightedRow {
	return WeightedRow{States: [3]model.State{c, a, b}, Weight: 1}
}

func (r WeightedRow) complete() bool { return !slices.Contains(r.States[:], Gap) }

// FromJSON decodes text strictly.
func FromJSON[T any](t rapid.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value, json.RejectUnknownMembers(true)); err != nil {
		t.Fatal(err)
	}
	return value
}

// SpecOf compiles a definition.
func SpecOf(t rapid.TB, definition string) *model.Spec {
	t.Helper()
	spec, err := model.Compile(FromJSON[model.Definition](t, definition), model.NoLimits)
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

// Edited returns the model after an edit, which must succeed.
func Edited(t rapid.TB, m *model.Model, e edit.Edit) *model.Model {
	t.Helper()
	change, err := e(m)
	if err != nil {
		t.Fatal(err)
	}
	if m == nil {
		return edit.Apply(change, nil, "m", 1)
	}
	return edit.Apply(change, m, m.Name, m.Version+1)
}

// Refuses asserts that an edit fails with a code and some words.
func Refuses(t *testing.T, m *model.Model, e edit.Edit, code model.Code, words ...string) {
	t.Helper()
	_, err := e(m)
	WantError(t, err, code, words...)
}

// WantError asserts an error's code and some of its words.
func WantError(t *testing.T, err error, code model.Code, words ...string) {
	t.Helper()
	if err == nil || model.CodeOf(err) != code {
		t.Fatalf("got %v (%s), want %s", err, model.CodeOf(err), code)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not mention %q", err, word)
		}
	}
}

// ColliderCounts counts the complete rows by hand.
func ColliderCounts(network *model.Network, rows []WeightedRow) []float64 {
	counts := make([]float64, network.Cells())
	for _, row := range rows {
		if c, a, b := int(row.States[0]), int(row.States[1]), int(row.States[2]); row.complete() {
			counts[(a*network.Arity(2)+b)*network.Arity(0)+c] += row.Weight
			counts[network.Offset(1)+a] += row.Weight
			counts[network.Offset(2)+b] += row.Weight
		}
	}
	return counts
}

// ColliderBatch counts rows by hand.
func ColliderBatch(m *model.Model, rows ...WeightedRow) *model.Batch {
	batch := &model.Batch{Network: m.Network, Complete: model.DeltaOf(ColliderCounts(m.Network, rows)),
		Rows: int64(len(rows))}
	var incomplete model.RowMerger
	for _, row := range rows {
		if row.complete() {
			batch.CompleteWeight += row.Weight
		} else {
			incomplete.Add(row.States[:], row.Weight)
			batch.IncompleteRows++
		}
	}
	batch.Incomplete = incomplete.Rows()
	return batch
}

// LearnRows fades, and adds rows.
func LearnRows(m *model.Model, fade float64, rows ...WeightedRow) edit.Edit {
	return edit.Learn(m, ColliderBatch(m, rows...), fade, false, model.NoLimits)
}

// ColliderWith returns a Collider that has learned rows.
func ColliderWith(t rapid.TB, rows ...WeightedRow) *model.Model {
	t.Helper()
	blank := Edited(t, nil, edit.Create(SpecOf(t, Collider)))
	return Edited(t, blank, LearnRows(blank, 1, rows...))
}

// FirstStateFit stands in for EM: it takes every gap for the node's first state.
func FirstStateFit(m *model.Model) edit.Edit {
	rows := m.Incomplete.Rows()
	filled := make([]WeightedRow, rows.Len())
	for i := range filled {
		filled[i].Weight = rows.Weights[i]
		for node, state := range rows.Row(i) {
			if state != Gap {
				filled[i].States[node] = state
			}
		}
	}
	return edit.RecordFit(m, model.DeltaOf(ColliderCounts(m.Network, filled)), true)
}

// AppendState gives a node one more state.
func AppendState(m *model.Model, node int) edit.Edit {
	declared := m.Network.Nodes[node]
	states := append(slices.Clone(declared.States), fmt.Sprint("new", len(declared.States)))
	return edit.Amend(edit.Patch{Nodes: []edit.NodePatch{{Name: declared.Name, States: states}}}, model.NoLimits, nil)
}

func nearly(a, b float64) bool { return math.Abs(a-b) <= 1e-9*max(1, a) }

// WantCounts asserts every cell.
func WantCounts(t rapid.TB, got model.Counts, want []float64) {
	t.Helper()
	cells := make([]float64, len(want)+100)
	got.AddTo(cells, 0)
	if !slices.EqualFunc(cells, append(want, make([]float64, 100)...), nearly) {
		t.Fatalf("counts are %v, want %v", cells[:len(want)], want)
	}
}

// WantRows asserts that a Collider holds exactly these rows.
func WantRows(t rapid.TB, m *model.Model, rows []WeightedRow) {
	t.Helper()
	WantCounts(t, m.Counts, ColliderCounts(m.Network, rows))
	incomplete, total := map[[3]model.State]float64{}, 0.0
	for _, row := range rows {
		total += row.Weight
		if !row.complete() {
			incomplete[row.States] += row.Weight
		}
	}
	if !nearly(m.TotalWeight(), total) || m.Incomplete.Len() != len(incomplete) {
		t.Fatalf("weight %v and %d incomplete rows, want %v and %d", m.TotalWeight(), m.Incomplete.Len(), total,
			len(incomplete))
	}
	for states, weight := range incomplete {
		if got := m.Incomplete.Weight(states[:]); !nearly(got, weight) {
			t.Fatalf("row %v weighs %v, want %v", states, got, weight)
		}
	}
}

// Reloaded returns what a checkpoint of m decodes to.
func Reloaded(t rapid.TB, m, earlier *model.Model) *model.Model {
	t.Helper()
	data, err := codec.Encode(m)
	if err == nil {
		m, err = new(codec.Loader).Decode(data, m.Name, m.Version, earlier)
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// BackupText returns the JSON backup.
func BackupText(t rapid.TB, m *model.Model) string {
	t.Helper()
	text, err := json.Marshal(codec.Backup(m))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// DocumentEdit reads a definition or a backup.
func DocumentEdit(text string, limits model.Limits) (edit.Edit, error) {
	var document codec.Document
	if err := json.Unmarshal([]byte(text), &document, json.RejectUnknownMembers(true)); err != nil {
		return nil, err
	}
	return document.Edit(limits)
}

// RestoredFrom creates a model from a definition or a backup.
func RestoredFrom(t rapid.TB, text string) *model.Model {
	t.Helper()
	e, err := DocumentEdit(text, model.NoLimits)
	if err != nil {
		t.Fatal(err)
	}
	return Edited(t, nil, e)
}
