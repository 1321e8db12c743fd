package edit_test

import (
	"math"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	mt "github.com/bayesd/bayesd/internal/model/modeltest"
)

func weighing(row mt.WeightedRow, weight float64) mt.WeightedRow {
	row.Weight = weight
	return row
}

func without(t *testing.T, m *model.Model, rows ...mt.WeightedRow) *model.Model {
	t.Helper()
	return mt.Edited(t, m, edit.Retract(m, mt.ColliderBatch(m, rows...), true))
}

func TestRetractingHeavyRowsLeavesLightOnes(t *testing.T) {
	complete, incomplete := mt.Cab(0, 0, 0), mt.Cab(0, mt.Gap, 0)
	for _, c := range []struct {
		row                     mt.WeightedRow
		light, heavy, tolerance float64
	}{
		{complete, 0.3, 1e9, 0}, {complete, 1e-4, 1e9, 0}, {complete, 1e-10, 1, 0}, {complete, 1, 1e15, 0},
		{complete, 1, 1e20, 0}, {complete, 0.3, 1e99, 0},
		{incomplete, 0.3, 1e9, 1e-6}, {incomplete, 1e-4, 1e9, 1e-2}, {incomplete, 1, 1e15, 0},
	} {
		light, heavy := weighing(c.row, c.light), weighing(c.row, c.heavy)
		for _, order := range [][2]mt.WeightedRow{{light, heavy}, {heavy, light}} {
			m := mt.ColliderWith(t, order[0])
			m = mt.Edited(t, m, mt.LearnRows(m, 1, order[1]))
			for _, m := range []*model.Model{m, mt.Reloaded(t, m, nil), mt.RestoredFrom(t, mt.BackupText(t, m))} {
				m = without(t, m, heavy)
				left := m.Counts.At(0) + model.Sum(m.Incomplete.Rows().Weights)
				if math.Abs(left-c.light) > c.tolerance*c.light || m.TotalWeight() != left {
					t.Fatalf("%v after %v leaves %v, and the total %v", c.light, c.heavy, left, m.TotalWeight())
				}
				mt.Refuses(t, m, edit.Retract(m, mt.ColliderBatch(m, light, light), true), model.Conflict)
				m = without(t, m, light)
				if m.TotalWeight() != 0 || m.Counts.At(0) != 0 || m.Incomplete.Len() != 0 {
					t.Fatalf("%v after %v leaves %+v in the end", c.light, c.heavy, m)
				}
				mt.Refuses(t, m, edit.Retract(m, mt.ColliderBatch(m, light), true), model.Conflict)
			}
		}
	}
}

func TestALightRowOutlivesTheHeavyOneOfItsBatch(t *testing.T) {
	m, heavy := mt.ColliderWith(t), weighing(mt.Cab(0, 0, 0), 1e9)
	keeper := edit.NewKeeper(t.Context(), m.Spec, model.NoLimits)
	block := model.NewBlock(3, 3)
	block.Len, block.Weights = 3, []float64{1e9, 0, 1e-4}
	if err := keeper.Add(block); err != nil {
		t.Fatal(err)
	}
	batch := mt.ColliderBatch(m, heavy, weighing(heavy, 1e-4))
	keeper.Finish(batch)
	m = without(t, mt.Edited(t, m, edit.Learn(m, batch, 1, false, model.NoLimits)), heavy)
	if left := m.Counts.At(0); math.Abs(left-1e-4) > 1e-6 {
		t.Errorf("%v is left", left)
	}
}

func TestRetractionForgivesRoundingButNoObservation(t *testing.T) {
	small, large := mt.Cab(0, 0, 0), mt.Cab(1, 1, 1)
	m := mt.ColliderWith(t)
	for range 10 {
		m = mt.Edited(t, m, mt.LearnRows(m, 1, weighing(small, 0.1), weighing(large, 1e11)))
	}
	if left := without(t, m, small, weighing(large, 1e12)); len(left.Counts.Delta().Cells) != 0 ||
		left.TotalWeight() != 0 {
		t.Errorf("%v is left, and the total %v", left.Counts.Delta(), left.TotalWeight())
	}
	mt.Refuses(t, m, edit.Retract(m, mt.ColliderBatch(m, weighing(large, 1e12+1)), true), model.Conflict)
	mt.WantRows(t, without(t, m, weighing(large, 1e12-1)), []mt.WeightedRow{small, large})
}

func TestFadedCountsReachZero(t *testing.T) {
	m := mt.ColliderWith(t, mt.Cab(0, 0, 0))
	for range 8000 {
		m = mt.Edited(t, m, mt.LearnRows(m, 0.9, mt.Cab(1, 0, 0)))
	}
	if left := m.Counts.At(0); left != 0 {
		t.Errorf("%v is left", left)
	}
}

func TestABackupOpensAfterRetractedRowsHaveLostTheirGaps(t *testing.T) {
	retracted := mt.Cab(0, mt.Gap, 1)
	m := mt.ColliderWith(t, retracted, mt.Cab(mt.Gap, 0, 0))
	m = without(t, mt.Edited(t, m, mt.FirstStateFit(m)), retracted)
	m = mt.Edited(t, m, edit.Amend(edit.Patch{Remove: []string{m.Network.Nodes[1].Name}}, model.NoLimits, nil))
	restored := mt.RestoredFrom(t, mt.BackupText(t, m))
	if restored.Incomplete.Weight([]model.State{mt.Gap, 0}) != 1 || restored.Pending != 1 || !restored.FitDue() {
		t.Errorf("got %s", mt.BackupText(t, restored))
	}
}
