package codec_test

import (
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/codec"
	"github.com/bayesd/bayesd/internal/model/edit"
	mt "github.com/bayesd/bayesd/internal/model/modeltest"
)

// testdata/backup-1.json was written by the first release, and must never be changed.
func firstFormatBackup(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("testdata/backup-1.json")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(strings.Fields(string(text)), "")
}

func TestBackupOfTheFirstFormatOpens(t *testing.T) {
	m := mt.RestoredFrom(t, firstFormatBackup(t))
	mt.WantRows(t, m, []mt.WeightedRow{{States: [3]model.State{1, 1, 2}, Weight: 1.5},
		{States: [3]model.State{mt.Gap, 0, 1}, Weight: 0.5}, mt.Cab(0, mt.Gap, mt.Gap)})
	mt.WantCounts(t, m.Fit.Expected,
		mt.ColliderCounts(m.Network, []mt.WeightedRow{{States: [3]model.State{0, 0, 1}, Weight: 0.5}}))
	if status := m.FitStatus(); m.PendingRows() != 1 || !status.Stale || !status.Converged || !m.FitDue() ||
		!m.Priors[1].Fixed {
		t.Errorf("got %+v with the fit %+v", m, status)
	}
	mt.Refuses(t, m, edit.Retract(m, mt.ColliderBatch(m, mt.Cab(1, 1, 2)), false), model.Invalid, "faded")
}

func TestBadBackupsAreRefused(t *testing.T) {
	good := firstFormatBackup(t)
	_, data, _ := strings.Cut(good, `,"data"`)
	for _, c := range []struct{ old, new, word string }{
		{`"format_version":1,`, `"format_version":3,"novelty":1,`, "format_version 3"},
		{`"format_version":1,`, ``, "format_version"},
		{`"name":"m"`, `"name":"-"`, "name"},
		{`"complete_weight":1.5`, `"complete_weight":2`, "sum"},
		{`"complete_weight":1.5`, `"complete_weight":-1`, "complete_weight"},
		{`"counts":[[0,1.5]]`, `"counts":[[-1,2.5]]`, "holds -1"},
		{`"counts":[[0,1.5]]`, `"counts":[[0,1.5,0]]`, "one per state"},
		{`"expected_counts":[[0.5,0]],`, ``, "expected_counts"},
		{`"expected_counts":[[0.5,0]]`, `"expected_counts":[]`, "rows"},
		{`{"name":"A","counts"`, `{"name":"B","counts"`, "order"},
		{`"incomplete_weights":[0.5,1]`, `"incomplete_weights":[0.5]`, "one per incomplete weight"},
		{`"incomplete_weights":[0.5,1]`, `"incomplete_weights":[0.5,0]`, "above 0"},
		{`"incomplete_states":[null,0]`, `"incomplete_states":[null,2]`, "index 2"},
		{`"incomplete_states":[null,0]`, `"incomplete_states":[0,0]`, "no null"},
		{`"pending_rows":1`, `"pending_rows":-1`, "pending_rows"},
		{`,"data"` + data, `}`, `no "data"`},
	} {
		_, err := mt.DocumentEdit(strings.Replace(good, c.old, c.new, 1), model.NoLimits)
		mt.WantError(t, err, model.Invalid, c.word)
	}
	for _, state := range []string{"0.5", "-1", "65535", `"c0"`} {
		if _, err := mt.DocumentEdit(strings.Replace(good, `[null,0]`, `[null,`+state+`]`, 1), model.NoLimits); err == nil {
			t.Errorf("the state index %s was accepted", state)
		}
	}
	_, err := mt.DocumentEdit(good, model.Limits{Nodes: 9, TableCells: 99, IncompleteRows: 1})
	mt.WantError(t, err, model.TooLarge, "incomplete rows")
}

func TestDescriptionCreatesAModelWithoutData(t *testing.T) {
	text, err := json.Marshal(codec.Describe(mt.RestoredFrom(t, firstFormatBackup(t))))
	if err != nil {
		t.Fatal(err)
	}
	m := mt.RestoredFrom(t, string(text))
	mt.WantRows(t, m, nil)
	if m.Fit != nil || m.PendingRows() != 0 || !m.Priors[1].Fixed {
		t.Errorf("got %+v", m)
	}
}

func TestBackupOpensAfterRoundingHasUnbalancedTheTables(t *testing.T) {
	huge := mt.WeightedRow{Weight: 1e20}
	m := mt.ColliderWith(t, mt.Cab(0, 1, 1), huge)
	m = mt.Edited(t, m, edit.Retract(m, mt.ColliderBatch(m, huge), true))
	mt.WantCounts(t, mt.RestoredFrom(t, mt.BackupText(t, m)).Counts,
		mt.ColliderCounts(m.Network, []mt.WeightedRow{mt.Cab(0, 1, 1)}))
}

// The files testdata/backup-2*.json were written by release 0.2.0, and must never be changed.
func secondFormatBackup(t *testing.T, suffix string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/backup-2" + suffix + ".json")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestBackupOfTheSecondFormatOpens(t *testing.T) {
	m := mt.RestoredFrom(t, secondFormatBackup(t, ""))
	mt.WantCounts(t, m.Counts, []float64{1e9 + 0.3, 5, 1e9 + 0.3, 0, 3, 2, 0, 3})
	amount := m.Definition.Nodes[1]
	for what, holds := range map[string]bool{
		"kept rows":   m.Kept.Len() == 3 && m.Kept.Weight([]model.State{1, 1, mt.Gap}) == 2,
		"the fit":     m.Incomplete.Len() == 2 && m.Fit.Rows.Len() == 1 && m.PendingRows() == 1,
		"the lag":     m.Lag().Drift == 7 && m.Basis().Counts.At(1) == 2,
		"rounding":    m.Rounding.Lightest == 0.3 && m.Rounding.Lost.At(0) != 0,
		"annotations": m.Definition.Title == "Kept" && amount.Position[1] == -20 && amount.Values[1] == 8,
		"the diagram": len(m.Network.Decisions) == 1 && m.Network.Utilities[0].Values[1] == 3,
	} {
		if !holds {
			t.Errorf("%s did not come back: %+v", what, m)
		}
	}
	dynamic := mt.RestoredFrom(t, secondFormatBackup(t, "-dynamic"))
	mt.WantCounts(t, dynamic.Counts, []float64{0, 1, 0, 2, 1, 0})
	if dynamic.TotalWeight() != 12 || dynamic.Incomplete.Weight([]model.State{mt.Gap, 0, mt.Gap, 1}) != 2 {
		t.Errorf("got %+v with %v", dynamic, dynamic.Incomplete.Rows())
	}
}

func TestBadBackupsOfTheSecondFormatAreRefused(t *testing.T) {
	for _, c := range []struct{ suffix, old, new, word string }{
		{"", `"keep_rows": true, `, ``, "keep_rows"},
		{"", `"kept_weights": [`, `"kept_weights": [1, `, "kept_states"},
		{"", `"kept_states": [0, 1, 1]`, `"kept_states": [0, 1, 2]`, "index 2"},
		{"", `"kept_states": [0, 1, 1]`, `"kept_states": [0, null, 1]`, "but not its parent"},
		{"", `"lightest": 0.3`, `"lightest": -1`, "rounding"},
		{"-dynamic", `"incomplete_steps": [3, 2]`, `"incomplete_steps": [3]`, "incomplete_steps"},
		{"-dynamic", `"incomplete_steps": [3, 2]`, `"incomplete_steps": [3, 3]`, "needs 8"},
		{"-dynamic", `"complete_weight": 4`, `"complete_weight": 3`, "sum"},
	} {
		_, err := mt.DocumentEdit(strings.Replace(secondFormatBackup(t, c.suffix), c.old, c.new, 1), model.NoLimits)
		mt.WantError(t, err, model.Invalid, c.word)
	}
}
