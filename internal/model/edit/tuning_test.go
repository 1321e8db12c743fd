package edit_test

import (
	"reflect"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	mt "github.com/bayesd/bayesd/internal/model/modeltest"
)

func TestATuningFollowsItsTable(t *testing.T) {
	const levels = `"levels": [{"parent": 0, "exponent": 0.5}, {"parent": 1, "exponent": 2}]`
	const cells = `[[1, 2], [3, 4], [5, 6], [7, 8]]`
	tuning := func(levels, cells string) string {
		return `{"rigidity": 3, "rows": 9, ` + levels + `, "offsets": ` + cells + `, "ratios": ` + cells + `}`
	}
	before := mt.Edited(t, nil, edit.Create(mt.SpecOf(t, `{"nodes": [
		{"name": "Y", "states": ["n", "y"]}, {"name": "U", "states": ["u", "v"]}, {"name": "W", "states": ["w", "z"]},
		{"name": "X", "states": ["a", "b"], "parents": ["Y", "U"],
		 "prior": {"learned": true, "tuning": `+tuning(levels, cells)+`}}]}`)))
	for patch, want := range map[string]string{
		`{"name": "X", "states": ["b", "a"]}`:        tuning(levels, `[[2, 1], [4, 3], [6, 5], [8, 7]]`),
		`{"name": "U", "states": ["u", "v", "new"]}`: tuning(levels, `[[1, 2], [3, 4], [0, 0], [5, 6], [7, 8], [0, 0]]`),
		`{"name": "U", "rename_states": {"v": "u"}}`: tuning(levels, `[[2, 3], [6, 7]]`),
		`{"name": "X", "parents": ["U", "Y"]}`: tuning(
			`"levels": [{"parent": 1, "exponent": 0.5}, {"parent": 0, "exponent": 2}]`, `[[1, 2], [5, 6], [3, 4], [7, 8]]`),
		`{"name": "W", "previous": ["W"]}`:     `null`,
		`{"name": "X", "parents": ["Y"]}`:      `null`,
		`{"name": "X", "parents": ["Y", "W"]}`: `null`,
	} {
		amend := edit.Amend(mt.FromJSON[edit.Patch](t, `{"nodes": [`+patch+`]}`), model.NoLimits, nil)
		got := mt.Edited(t, before, amend).Priors[3]
		if !got.Learned || !reflect.DeepEqual(got.Tuning, mt.FromJSON[*model.Tuning](t, want)) {
			t.Errorf("%s: got %+v, want %s", patch, got.Tuning, want)
		}
	}
}
