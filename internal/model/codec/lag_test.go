package codec_test

import (
	"math"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	mt "github.com/bayesd/bayesd/internal/model/modeltest"
	"github.com/bayesd/bayesd/internal/nettest"
)

// learnedCollider has a learned prior, and rows of weight 1,000 in all.
func learnedCollider(t *testing.T) *model.Model {
	definition := strings.Replace(mt.Collider, "{", `{"prior": {"learned": true}, `, 1)
	m := mt.Edited(t, nil, edit.Create(mt.SpecOf(t, definition)))
	return mt.Edited(t, m, mt.LearnRows(m, 1, mt.WeightedRow{Weight: 1000}))
}

func allCells(m *model.Model, counts model.Counts) []float64 {
	cells := make([]float64, m.Network.Cells())
	counts.AddTo(cells, 0)
	return cells
}

func TestEveryCopyOfAModelRenewsItsBasisAtTheSameVersions(t *testing.T) {
	random, m := nettest.Random(1), learnedCollider(t)
	var copies []*model.Model
	renewals := 0
	for step := range 200 {
		row := mt.Cab(model.State(random.IntN(2)), model.State(random.IntN(2)), model.State(random.IntN(3)))
		change := func(m *model.Model) *model.Model {
			switch step % 7 {
			case 3:
				return mt.Edited(t, m, edit.Retract(m, mt.ColliderBatch(m, mt.Cab(0, 0, 0)), true))
			case 5:
				return mt.Edited(t, m, mt.LearnRows(m, 0.998, row))
			}
			return mt.Edited(t, m, mt.LearnRows(m, 1, row))
		}
		before := m.Basis()
		m = change(m)
		if m.Basis() != before {
			renewals++
		}
		basis, behind := allCells(m, m.Basis().Counts), 0.0
		for cell, count := range allCells(m, m.Counts)[:m.Network.TableSize(0)] {
			behind += math.Abs(count - basis[cell])
		}
		if behind > m.CompleteWeight/100 {
			t.Fatalf("the basis is %v behind %v rows", behind, m.CompleteWeight)
		}
		for i := range copies {
			copies[i] = change(copies[i])
			mt.WantCounts(t, copies[i].Basis().Counts, basis)
		}
		if step%23 == 0 {
			copies = append(copies,
				mt.Reloaded(t, m, nil), mt.RestoredFrom(t, mt.BackupText(t, m)), mt.Edited(t, nil, edit.CreateFrom(m)))
		}
	}
	if renewals > 25 {
		t.Errorf("the basis was renewed %d times", renewals)
	}
}

func TestABadLagIsRefused(t *testing.T) {
	m := learnedCollider(t)
	good := mt.BackupText(t, mt.Edited(t, m, mt.LearnRows(m, 1, mt.Cab(1, 0, 0))))
	for _, c := range [][2]string{
		{`"drift":1`, `"drift":0`}, {`"drift":1`, `"drift":-1`}, {`"cells":[1,12,14]`, `"cells":[1,12]`},
		{`"cells":[1,12,14]`, `"cells":[1,14,12]`}, {`"cells":[1,12,14]`, `"cells":[1,12,17]`},
		{`"counts":[0,1000,1000]`, `"counts":[0,-1,1000]`},
	} {
		_, err := mt.DocumentEdit(strings.Replace(good, c[0], c[1], 1), model.NoLimits)
		mt.WantError(t, err, model.Invalid, "prior_lag")
	}
}
