package model_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/bayesd/bayesd/internal/model"
)

const gap = model.Missing

// collider has the arrows A -> C <- B, with the child first.
const collider = `{"nodes": [
	{"name": "C", "states": ["c0", "c1"], "parents": ["A", "B"]},
	{"name": "A", "states": ["a0", "a1"]},
	{"name": "B", "states": ["b0", "b1", "b2"]}]}`

type weightedRow struct {
	states [3]model.State // C, A, B
	weight float64
}

func cab(c, a, b model.State) weightedRow { return weightedRow{[3]model.State{c, a, b}, 1} }

func (r weightedRow) complete() bool { return !slices.Contains(r.states[:], gap) }

func fromJSON[T any](t rapid.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value, json.RejectUnknownMembers(true)); err != nil {
		t.Fatal(err)
	}
	return value
}

func specOf(t rapid.TB, definition string) *model.Spec {
	t.Helper()
	spec, err := model.Compile(fromJSON[model.Definition](t, definition), model.NoLimits)
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func edited(t rapid.TB, m *model.Model, edit model.Edit) *model.Model {
	t.Helper()
	change, err := edit(m)
	if err != nil {
		t.Fatal(err)
	}
	if m == nil {
		return model.Apply(change, nil, "m", 1)
	}
	return model.Apply(change, m, m.Name, m.Version+1)
}

func refuses(t *testing.T, m *model.Model, edit model.Edit, code model.Code, words ...string) {
	t.Helper()
	_, err := edit(m)
	wantError(t, err, code, words...)
}

func wantError(t *testing.T, err error, code model.Code, words ...string) {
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

// colliderCounts counts the complete rows by hand.
func colliderCounts(network *model.Network, rows []weightedRow) []float64 {
	counts := make([]float64, network.Cells())
	for _, row := range rows {
		if c, a, b := int(row.states[0]), int(row.states[1]), int(row.states[2]); row.complete() {
			counts[(a*network.Arity(2)+b)*network.Arity(0)+c] += row.weight
			counts[network.Offset(1)+a] += row.weight
			counts[network.Offset(2)+b] += row.weight
		}
	}
	return counts
}

func colliderBatch(m *model.Model, rows ...weightedRow) *model.Batch {
	batch := &model.Batch{Network: m.Network, Complete: model.DeltaOf(colliderCounts(m.Network, rows)), Rows: int64(len(rows))}
	var incomplete model.RowMerger
	for _, row := range rows {
		if row.complete() {
			batch.CompleteWeight += row.weight
		} else {
			incomplete.Add(row.states[:], row.weight)
			batch.IncompleteRows++
		}
	}
	batch.Incomplete = incomplete.Rows()
	return batch
}

func learnRows(m *model.Model, fade float64, rows ...weightedRow) model.Edit {
	return model.Learn(m, colliderBatch(m, rows...), fade, false, model.NoLimits)
}

func colliderWith(t rapid.TB, rows ...weightedRow) *model.Model {
	t.Helper()
	blank := edited(t, nil, model.Create(specOf(t, collider)))
	return edited(t, blank, learnRows(blank, 1, rows...))
}

// firstStateFit stands in for EM: it takes every gap for the node's first state.
func firstStateFit(m *model.Model) model.Edit {
	rows := m.Incomplete.Rows()
	filled := make([]weightedRow, rows.Len())
	for i := range filled {
		filled[i].weight = rows.Weights[i]
		for node, state := range rows.Row(i) {
			if state != gap {
				filled[i].states[node] = state
			}
		}
	}
	return model.RecordFit(m, model.DeltaOf(colliderCounts(m.Network, filled)), true)
}

func appendState(m *model.Model, node int) model.Edit {
	declared := m.Network.Nodes[node]
	states := append(slices.Clone(declared.States), fmt.Sprint("new", len(declared.States)))
	return model.Amend(model.Patch{Nodes: []model.NodePatch{{Name: declared.Name, States: states}}}, model.NoLimits)
}

func nearly(a, b float64) bool { return math.Abs(a-b) <= 1e-9*max(1, a) }

func wantCounts(t rapid.TB, got model.Counts, want []float64) {
	t.Helper()
	cells := make([]float64, len(want)+100)
	got.AddTo(cells, 0)
	if !slices.EqualFunc(cells, append(want, make([]float64, 100)...), nearly) {
		t.Fatalf("counts are %v, want %v", cells[:len(want)], want)
	}
}

func wantRows(t rapid.TB, m *model.Model, rows []weightedRow) {
	t.Helper()
	wantCounts(t, m.Counts, colliderCounts(m.Network, rows))
	incomplete, total := map[[3]model.State]float64{}, 0.0
	for _, row := range rows {
		if total += row.weight; !row.complete() {
			incomplete[row.states] += row.weight
		}
	}
	if !nearly(m.TotalWeight(), total) || m.Incomplete.Len() != len(incomplete) {
		t.Fatalf("weight %v and %d incomplete rows, want %v and %d", m.TotalWeight(), m.Incomplete.Len(), total, len(incomplete))
	}
	for states, weight := range incomplete {
		if got := m.Incomplete.Weight(states[:]); !nearly(got, weight) {
			t.Fatalf("row %v weighs %v, want %v", states, got, weight)
		}
	}
}

// history applies random changes to a model, to a replica that sees only their
// encodings, and to a plain list of rows.
type history struct {
	m, replica *model.Model
	seen       *model.Model // an earlier version, against which rows are parsed
	rows       []weightedRow
}

func (h *history) do(t *rapid.T, edit model.Edit) {
	change, err := edit(h.m)
	if err != nil {
		t.Fatal(err)
	}
	h.m = model.Apply(change, h.m, "m", h.m.Version+1)
	if model.Supersedes(change) || rapid.IntRange(0, 5).Draw(t, "checkpoint") == 0 {
		h.replica = reloaded(t, h.m, h.replica)
		return
	}
	data, err := model.AppendChange(nil, change)
	if err == nil {
		h.replica, err = h.replica.Replay(data)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func (h *history) learn(t *rapid.T) {
	fade, kept := rapid.SampledFrom([]float64{1, 1, 0.5, 0.9, 0}).Draw(t, "fade"), h.rows[:0]
	for _, row := range h.rows {
		if row.weight *= fade; row.weight > 0 {
			kept = append(kept, row)
		}
	}
	rows := make([]weightedRow, rapid.IntRange(0, 4).Draw(t, "rows"))
	for i := range rows {
		rows[i].weight = rapid.SampledFrom([]float64{1, 0.3, 200}).Draw(t, "weight")
		for node := range rows[i].states {
			rows[i].states[node] = model.State(rapid.IntRange(-1, h.seen.Network.Arity(node)-1).Draw(t, "state"))
		}
	}
	h.rows = slices.Concat(kept, rows)
	h.do(t, model.Learn(h.seen, colliderBatch(h.seen, rows...), fade, rapid.Bool().Draw(t, "later"), model.NoLimits))
}

func (h *history) retract(t *rapid.T) {
	count := rapid.IntRange(0, len(h.rows)).Draw(t, "retracted")
	h.do(t, model.Retract(h.m, colliderBatch(h.m, h.rows[:count]...), true))
	h.rows = h.rows[count:]
}

func (h *history) check(t *rapid.T) {
	restored := restoredFrom(t, backupText(t, h.m))
	for _, m := range []*model.Model{h.m, h.replica, restored} {
		wantRows(t, m, h.rows)
		if m.PendingRows() != h.m.PendingRows() || m.FitDue() != h.m.FitDue() || (m.Fit == nil) != (h.m.Fit == nil) {
			t.Fatalf("%+v differs from %+v", m, h.m)
		}
		if m.Fit != nil {
			expected := make([]float64, m.Network.Cells())
			h.m.Fit.Expected.AddTo(expected, 0)
			wantCounts(t, m.Fit.Expected, expected)
			if m.FitStatus().Stale != h.m.FitStatus().Stale || !m.Fit.Converged {
				t.Fatalf("fit %+v, want %+v", m.FitStatus(), h.m.FitStatus())
			}
		}
	}
	if h.replica.Version != h.m.Version || h.m.Fit != nil && h.replica.Fit.Version != h.m.Fit.Version {
		t.Fatalf("the replica is %+v, want %+v", h.replica, h.m)
	}
}

func TestAnyHistoryAgreesWithItsRows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := colliderWith(t)
		h := &history{m: m, replica: reloaded(t, m, nil), seen: m}
		t.Repeat(map[string]func(*rapid.T){
			"":        h.check,
			"learn":   h.learn,
			"learn 2": h.learn,
			"retract": h.retract,
			"fit":     func(t *rapid.T) { h.do(t, firstStateFit(h.m)) },
			"append":  func(t *rapid.T) { h.do(t, appendState(h.m, rapid.IntRange(0, 2).Draw(t, "node"))) },
			"look":    func(*rapid.T) { h.seen = h.m },
			"forget": func(t *rapid.T) {
				h.rows = nil
				h.do(t, model.Forget())
			},
		})
	})
}
