package edit_test

import (
	"errors"
	"math"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	mt "github.com/bayesd/bayesd/internal/model/modeltest"
)

func TestEditsNeedTheirModel(t *testing.T) {
	m := mt.ColliderWith(t, mt.Cab(0, 0, 0))
	batch := mt.ColliderBatch(m, mt.Cab(0, 0, 0))
	mt.Refuses(t, m, edit.Create(m.Spec), model.Conflict, `"m"`)
	for _, e := range []edit.Edit{edit.Delete(), edit.Forget(), mt.LearnRows(m, 1), edit.Retract(m, batch, false),
		edit.Amend(edit.Patch{}, model.NoLimits, nil)} {
		mt.Refuses(t, nil, e, model.NotFound)
	}
	change, _ := edit.CreateFrom(m)(nil)
	reborn := edit.Apply(change, nil, "m", m.Version+2)
	mt.Refuses(t, reborn, mt.LearnRows(m, 1, mt.Cab(0, 0, 0)), model.Conflict, "created again")
	mt.Refuses(t, reborn, edit.Retract(m, batch, false), model.Conflict, "created again")
}

func TestLearnRefusals(t *testing.T) {
	m := mt.ColliderWith(t, mt.Cab(mt.Gap, 0, 0), mt.Cab(mt.Gap, 1, 0))
	for _, fade := range []float64{-0.1, 1.1, math.NaN()} {
		mt.Refuses(t, m, mt.LearnRows(m, fade), model.Invalid, "fade")
	}
	heavy := mt.WeightedRow{Weight: model.MaxCount}
	mt.Refuses(t, m, mt.LearnRows(m, 1, heavy, heavy), model.Invalid, "total weight")

	limited := func(fade float64, rows ...mt.WeightedRow) edit.Edit {
		return edit.Learn(m, mt.ColliderBatch(m, rows...), fade, false, model.Limits{IncompleteRows: 3})
	}
	mt.Edited(t, m, limited(1, mt.Cab(mt.Gap, 0, 0), mt.Cab(mt.Gap, 1, 0), mt.Cab(mt.Gap, 1, 1)))
	mt.Edited(t, m, limited(0, mt.Cab(mt.Gap, 0, 1), mt.Cab(mt.Gap, 1, 1)))
	mt.Refuses(t, m, limited(1, mt.Cab(mt.Gap, 0, 1), mt.Cab(mt.Gap, 1, 1)), model.TooLarge, "4 distinct", "limit is 3")

	undecided := mt.Edited(t, m, patchOf(t, `{"nodes": [{"name": "A", "table": [[0.5, 0.5]]}]}`))
	mt.Refuses(t, undecided, mt.LearnRows(m, 1, mt.Cab(0, 0, 0)), model.Invalid, "strength", "fixed")
}

func TestNamesMustBeStorable(t *testing.T) {
	_, err := model.Compile(model.Definition{Nodes: []model.NodeDefinition{{Name: "A", States: []string{"caf\xe9"}}}},
		model.NoLimits)
	mt.WantError(t, err, model.Invalid, "UTF-8")
}

func TestCreateLearned(t *testing.T) {
	blank, rows := mt.ColliderWith(t), []mt.WeightedRow{mt.Cab(1, 1, 2), mt.Cab(mt.Gap, 0, 0)}
	m := mt.Edited(t, nil, edit.CreateLearned(blank.Spec, mt.ColliderBatch(blank, rows...), model.NoLimits))
	mt.WantRows(t, m, rows)
	if m.Version != 1 || m.PendingRows() != 1 || !m.FitDue() {
		t.Errorf("got %+v, want version 1 with a fit due", m)
	}
	mt.Refuses(t, nil, edit.CreateLearned(blank.Spec, mt.ColliderBatch(blank, rows...), model.Limits{}), model.TooLarge)
}

func TestRetractionRefusals(t *testing.T) {
	m := mt.ColliderWith(t, mt.Cab(1, 1, 2), mt.Cab(0, mt.Gap, 1))
	retract := func(weighted bool, rows ...mt.WeightedRow) edit.Edit {
		return edit.Retract(m, mt.ColliderBatch(m, rows...), weighted)
	}
	mt.Refuses(t, m, retract(false, mt.Cab(0, 1, 2)), model.Conflict, `"C" = "c0" given "A" = "a1", "B" = "b2"`)
	mt.Refuses(t, m, retract(false, mt.Cab(0, mt.Gap, 1), mt.Cab(0, mt.Gap, 1)), model.Conflict,
		`{"C" = "c0", "B" = "b1"}`)

	faded := mt.Edited(t, m, mt.LearnRows(m, 0.5))
	mt.Refuses(t, faded, retract(false, mt.Cab(1, 1, 2)), model.Invalid, `"weight"`)
	mt.Refuses(t, faded, retract(true, mt.Cab(1, 1, 2)), model.Conflict, "which is 0.5")

	again := mt.Edited(t, mt.Edited(t, faded, edit.Forget()), mt.LearnRows(m, 1, mt.Cab(1, 1, 2)))
	mt.WantRows(t, mt.Edited(t, again, retract(false, mt.Cab(1, 1, 2))), nil)
}

func TestFitLifecycle(t *testing.T) {
	m := mt.ColliderWith(t)
	step := func(what string, e edit.Edit, pending int64, due bool, fit string) {
		t.Helper()
		m = mt.Edited(t, m, e)
		got := "none"
		if status := m.FitStatus(); status != nil {
			got = map[bool]string{true: "stale", false: "fresh"}[status.Stale]
		}
		if m.PendingRows() != pending || m.FitDue() != due || got != fit {
			t.Fatalf("after %s: %d pending, due %t, fit %s; want %d, %t, %s", what, m.PendingRows(), m.FitDue(), got, pending,
				due, fit)
		}
	}
	heavy := mt.WeightedRow{States: [3]model.State{mt.Gap, 0, 0}, Weight: 7}
	later := edit.Learn(m, mt.ColliderBatch(m, heavy, heavy), 1, true, model.NoLimits)
	step("a fit of nothing", mt.FirstStateFit(m), 0, false, "none")
	step("rows for later", later, 2, false, "none")
	step("more of them", later, 4, false, "none")
	step("retracting one", edit.Retract(m, mt.ColliderBatch(m, heavy), true), 3, true, "none")
	step("a fit", mt.FirstStateFit(m), 0, false, "fresh")
	step("rows for later", later, 2, false, "stale")
	step("a complete row", mt.LearnRows(m, 1, mt.Cab(0, 0, 0)), 2, true, "stale")
	slow := mt.FirstStateFit(m)
	step("a row during a fit", mt.LearnRows(m, 1, mt.Cab(0, mt.Gap, 0)), 3, true, "stale")
	step("that fit", slow, 1, true, "stale")
	step("the next", mt.FirstStateFit(m), 0, false, "fresh")
	step("a new prior", patchOf(t, `{"prior": {"alpha": 2}}`), 0, true, "stale")
	heavy.Weight = 35
	step("retracting them all", edit.Retract(m, mt.ColliderBatch(m, heavy, mt.Cab(0, mt.Gap, 0)), true), 0, false, "none")
}

func TestFadesDuringAFitScaleIt(t *testing.T) {
	m := mt.ColliderWith(t)
	for range 3000 { // the product of all fades is far below the smallest float
		m = mt.Edited(t, m, mt.LearnRows(m, 0.5, mt.Cab(mt.Gap, 1, 2)))
	}
	fit := mt.FirstStateFit(m)
	m = mt.Edited(t, mt.Edited(t, m, mt.LearnRows(m, 0.5)), mt.LearnRows(m, 0.3))
	m = mt.Edited(t, m, fit)
	mt.WantCounts(t, m.Fit.Expected,
		mt.ColliderCounts(m.Network, []mt.WeightedRow{{States: [3]model.State{0, 1, 2}, Weight: 2 * 0.5 * 0.3}}))

	m = mt.Edited(t, mt.Edited(t, m, mt.LearnRows(m, 0.1)), mt.AppendState(m, 2))
	mt.WantCounts(t, m.Fit.Expected,
		mt.ColliderCounts(m.Network, []mt.WeightedRow{{States: [3]model.State{0, 1, 2}, Weight: 2 * 0.5 * 0.3 * 0.1}}))
}

func TestWhatVoidsAFit(t *testing.T) {
	m := mt.ColliderWith(t, mt.Cab(mt.Gap, 0, 0), mt.Cab(mt.Gap, 1, 0), mt.Cab(1, 1, 1))
	change, _ := edit.CreateFrom(m)(nil)
	newer := mt.Edited(t, m, mt.LearnRows(m, 1, mt.Cab(0, 0, 0)))
	for what, current := range map[string]*model.Model{
		"retraction":  mt.Edited(t, m, edit.Retract(m, mt.ColliderBatch(m, mt.Cab(mt.Gap, 0, 0)), false)),
		"forgetting":  mt.Edited(t, m, edit.Forget()),
		"fade of 0":   mt.Edited(t, m, mt.LearnRows(m, 0, mt.Cab(mt.Gap, 0, 0))),
		"new state":   mt.Edited(t, m, mt.AppendState(m, 1)),
		"deletion":    nil,
		"re-creation": edit.Apply(change, nil, "m", m.Version+2),
		"newer fit":   mt.Edited(t, newer, mt.FirstStateFit(newer)),
	} {
		if _, err := mt.FirstStateFit(m)(current); !errors.Is(err, edit.ErrFitVoid) {
			t.Errorf("after a %s: got %v", what, err)
		}
	}
	windowed := mt.Edited(t, m, edit.Retract(m, mt.ColliderBatch(m, mt.Cab(1, 1, 1)), false))
	if status := mt.Edited(t, windowed, mt.FirstStateFit(m)).FitStatus(); !status.Stale {
		t.Errorf("after retracting a complete row: got %+v, want a stale fit", status)
	}
	mt.Refuses(t, m, edit.RecordFit(m, model.DeltaOf([]float64{math.NaN()}), true), model.Internal)
}
