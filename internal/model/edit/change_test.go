package edit_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/codec"
	"github.com/bayesd/bayesd/internal/model/edit"
	mt "github.com/bayesd/bayesd/internal/model/modeltest"
)

// history applies random changes to a model, to a replica that sees only their
// encodings, and to a plain list of rows.
type history struct {
	m, replica *model.Model
	seen       *model.Model // an earlier version, against which rows are parsed
	rows       []mt.WeightedRow
}

func (h *history) do(t *rapid.T, e edit.Edit) {
	change, err := e(h.m)
	if err != nil {
		t.Fatal(err)
	}
	h.m = edit.Apply(change, h.m, "m", h.m.Version+1)
	if edit.Supersedes(change) || rapid.IntRange(0, 5).Draw(t, "checkpoint") == 0 {
		h.replica = mt.Reloaded(t, h.m, h.replica)
		return
	}
	data, err := codec.AppendChange(nil, change, h.m.Network)
	if err == nil {
		h.replica, err = codec.Replay(h.replica, data)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func (h *history) learn(t *rapid.T) {
	fade, kept := rapid.SampledFrom([]float64{1, 1, 0.5, 0.9, 0}).Draw(t, "fade"), h.rows[:0]
	for _, row := range h.rows {
		row.Weight *= fade
		if row.Weight > 0 {
			kept = append(kept, row)
		}
	}
	rows := make([]mt.WeightedRow, rapid.IntRange(0, 4).Draw(t, "rows"))
	for i := range rows {
		rows[i].Weight = rapid.SampledFrom([]float64{1, 0.3, 200}).Draw(t, "weight")
		for node := range rows[i].States {
			rows[i].States[node] = model.State(rapid.IntRange(-1, h.seen.Network.Arity(node)-1).Draw(t, "state"))
		}
	}
	h.rows = slices.Concat(kept, rows)
	h.do(t, edit.Learn(h.seen, mt.ColliderBatch(h.seen, rows...), fade, rapid.Bool().Draw(t, "later"), model.NoLimits))
}

func (h *history) retract(t *rapid.T) {
	count := rapid.IntRange(0, len(h.rows)).Draw(t, "retracted")
	h.do(t, edit.Retract(h.m, mt.ColliderBatch(h.m, h.rows[:count]...), true))
	h.rows = h.rows[count:]
}

func (h *history) check(t *rapid.T) {
	restored := mt.RestoredFrom(t, mt.BackupText(t, h.m))
	for _, m := range []*model.Model{h.m, h.replica, restored} {
		mt.WantRows(t, m, h.rows)
		if m.PendingRows() != h.m.PendingRows() || m.FitDue() != h.m.FitDue() || (m.Fit == nil) != (h.m.Fit == nil) {
			t.Fatalf("%+v differs from %+v", m, h.m)
		}
		if m.Fit != nil {
			expected := make([]float64, m.Network.Cells())
			h.m.Fit.Expected.AddTo(expected, 0)
			mt.WantCounts(t, m.Fit.Expected, expected)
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
		m := mt.ColliderWith(t)
		h := &history{m: m, replica: mt.Reloaded(t, m, nil), seen: m}
		t.Repeat(map[string]func(*rapid.T){
			"":        h.check,
			"learn":   h.learn,
			"learn 2": h.learn,
			"retract": h.retract,
			"fit":     func(t *rapid.T) { h.do(t, mt.FirstStateFit(h.m)) },
			"append":  func(t *rapid.T) { h.do(t, mt.AppendState(h.m, rapid.IntRange(0, 2).Draw(t, "node"))) },
			"look":    func(*rapid.T) { h.seen = h.m },
			"forget": func(t *rapid.T) {
				h.rows = nil
				h.do(t, edit.Forget())
			},
		})
	})
}
