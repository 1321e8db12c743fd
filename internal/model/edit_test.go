package model_test

import (
	"errors"
	"math"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
)

func TestEditsNeedTheirModel(t *testing.T) {
	m := colliderWith(t, cab(0, 0, 0))
	batch := colliderBatch(m, cab(0, 0, 0))
	refuses(t, m, model.Create(m.Spec), model.Conflict, `"m"`)
	for _, edit := range []model.Edit{model.Delete(), model.Forget(), learnRows(m, 1), model.Retract(m, batch, false), model.Amend(model.Patch{}, model.NoLimits)} {
		refuses(t, nil, edit, model.NotFound)
	}
	change, _ := model.CreateFrom(m)(nil)
	reborn := model.Apply(change, nil, "m", m.Version+2)
	refuses(t, reborn, learnRows(m, 1, cab(0, 0, 0)), model.Conflict, "created again")
	refuses(t, reborn, model.Retract(m, batch, false), model.Conflict, "created again")
}

func TestLearnRefusals(t *testing.T) {
	m := colliderWith(t, cab(gap, 0, 0), cab(gap, 1, 0))
	for _, fade := range []float64{-0.1, 1.1, math.NaN()} {
		refuses(t, m, learnRows(m, fade), model.Invalid, "fade")
	}
	heavy := weightedRow{weight: model.MaxCount}
	refuses(t, m, learnRows(m, 1, heavy, heavy), model.Invalid, "total weight")

	limited := func(fade float64, rows ...weightedRow) model.Edit {
		return model.Learn(m, colliderBatch(m, rows...), fade, false, model.Limits{IncompleteRows: 3})
	}
	edited(t, m, limited(1, cab(gap, 0, 0), cab(gap, 1, 0), cab(gap, 1, 1)))
	edited(t, m, limited(0, cab(gap, 0, 1), cab(gap, 1, 1)))
	refuses(t, m, limited(1, cab(gap, 0, 1), cab(gap, 1, 1)), model.TooLarge, "4 distinct", "limit is 3")

	undecided := edited(t, m, patchOf(t, `{"nodes": [{"name": "A", "table": [[0.5, 0.5]]}]}`))
	refuses(t, undecided, learnRows(m, 1, cab(0, 0, 0)), model.Invalid, "strength", "fixed")
}

func TestNamesMustBeStorable(t *testing.T) {
	spec, err := model.Compile(model.Definition{Nodes: []model.NodeDefinition{{Name: "A", States: []string{"caf\xe9"}}}}, model.NoLimits)
	if err == nil {
		_, err = model.Create(spec)(nil)
	}
	wantError(t, err, model.Invalid, "UTF-8")
}

func TestCreateLearned(t *testing.T) {
	blank, rows := colliderWith(t), []weightedRow{cab(1, 1, 2), cab(gap, 0, 0)}
	m := edited(t, nil, model.CreateLearned(blank.Spec, colliderBatch(blank, rows...), model.NoLimits))
	wantRows(t, m, rows)
	if m.Version != 1 || m.PendingRows() != 1 || !m.FitDue() {
		t.Errorf("got %+v, want version 1 with a fit due", m)
	}
	refuses(t, nil, model.CreateLearned(blank.Spec, colliderBatch(blank, rows...), model.Limits{}), model.TooLarge)
}

func TestRetractionRefusals(t *testing.T) {
	m := colliderWith(t, cab(1, 1, 2), cab(0, gap, 1))
	retract := func(weighted bool, rows ...weightedRow) model.Edit {
		return model.Retract(m, colliderBatch(m, rows...), weighted)
	}
	refuses(t, m, retract(false, cab(0, 1, 2)), model.Conflict, `"C" = "c0" given "A" = "a1", "B" = "b2"`)
	refuses(t, m, retract(false, cab(0, gap, 1), cab(0, gap, 1)), model.Conflict, `{"C" = "c0", "B" = "b1"}`)

	faded := edited(t, m, learnRows(m, 0.5))
	refuses(t, faded, retract(false, cab(1, 1, 2)), model.Invalid, "?weight=")
	refuses(t, faded, retract(true, cab(1, 1, 2)), model.Conflict, "which is 0.5")

	again := edited(t, edited(t, faded, model.Forget()), learnRows(m, 1, cab(1, 1, 2)))
	wantRows(t, edited(t, again, retract(false, cab(1, 1, 2))), nil)
}

func TestFitLifecycle(t *testing.T) {
	m := colliderWith(t)
	step := func(what string, edit model.Edit, pending int64, due bool, fit string) {
		t.Helper()
		m = edited(t, m, edit)
		got := "none"
		if status := m.FitStatus(); status != nil {
			got = map[bool]string{true: "stale", false: "fresh"}[status.Stale]
		}
		if m.PendingRows() != pending || m.FitDue() != due || got != fit {
			t.Fatalf("after %s: %d pending, due %t, fit %s; want %d, %t, %s", what, m.PendingRows(), m.FitDue(), got, pending, due, fit)
		}
	}
	heavy := weightedRow{[3]model.State{gap, 0, 0}, 7}
	later := model.Learn(m, colliderBatch(m, heavy, heavy), 1, true, model.NoLimits)
	step("a fit of nothing", firstStateFit(m), 0, false, "none")
	step("rows for later", later, 2, false, "none")
	step("more of them", later, 4, false, "none")
	step("retracting one", model.Retract(m, colliderBatch(m, heavy), true), 3, true, "none")
	step("a fit", firstStateFit(m), 0, false, "fresh")
	step("rows for later", later, 2, false, "stale")
	step("a complete row", learnRows(m, 1, cab(0, 0, 0)), 2, true, "stale")
	slow := firstStateFit(m)
	step("a row during a fit", learnRows(m, 1, cab(0, gap, 0)), 3, true, "stale")
	step("that fit", slow, 1, true, "stale")
	step("the next", firstStateFit(m), 0, false, "fresh")
	step("a new prior", patchOf(t, `{"prior": {"alpha": 2}}`), 0, true, "stale")
	heavy.weight = 35
	step("retracting them all", model.Retract(m, colliderBatch(m, heavy, cab(0, gap, 0)), true), 0, false, "none")
}

func TestFadesDuringAFitScaleIt(t *testing.T) {
	m := colliderWith(t)
	for range 3000 { // the product of all fades is far below the smallest float
		m = edited(t, m, learnRows(m, 0.5, cab(gap, 1, 2)))
	}
	fit := firstStateFit(m)
	m = edited(t, edited(t, m, learnRows(m, 0.5)), learnRows(m, 0.3))
	m = edited(t, m, fit)
	wantCounts(t, m.Fit.Expected, colliderCounts(m.Network, []weightedRow{{[3]model.State{0, 1, 2}, 2 * 0.5 * 0.3}}))

	m = edited(t, edited(t, m, learnRows(m, 0.1)), appendState(m, 2))
	wantCounts(t, m.Fit.Expected, colliderCounts(m.Network, []weightedRow{{[3]model.State{0, 1, 2}, 2 * 0.5 * 0.3 * 0.1}}))
}

func TestWhatVoidsAFit(t *testing.T) {
	m := colliderWith(t, cab(gap, 0, 0), cab(gap, 1, 0), cab(1, 1, 1))
	change, _ := model.CreateFrom(m)(nil)
	newer := edited(t, m, learnRows(m, 1, cab(0, 0, 0)))
	for what, current := range map[string]*model.Model{
		"retraction":  edited(t, m, model.Retract(m, colliderBatch(m, cab(gap, 0, 0)), false)),
		"forgetting":  edited(t, m, model.Forget()),
		"fade of 0":   edited(t, m, learnRows(m, 0, cab(gap, 0, 0))),
		"new state":   edited(t, m, appendState(m, 1)),
		"deletion":    nil,
		"re-creation": model.Apply(change, nil, "m", m.Version+2),
		"newer fit":   edited(t, newer, firstStateFit(newer)),
	} {
		if _, err := firstStateFit(m)(current); !errors.Is(err, model.ErrFitVoid) {
			t.Errorf("after a %s: got %v", what, err)
		}
	}
	windowed := edited(t, m, model.Retract(m, colliderBatch(m, cab(1, 1, 1)), false))
	if status := edited(t, windowed, firstStateFit(m)).FitStatus(); !status.Stale {
		t.Errorf("after retracting a complete row: got %+v, want a stale fit", status)
	}
	refuses(t, m, model.RecordFit(m, model.DeltaOf([]float64{math.NaN()}), true), model.Internal)
}
