package model

import (
	"slices"
	"testing"
)

const childTable = `"table": [[0.5, 0.5], [0.25, 0.75], [0.1, 0.9]],`

func TestEachFormOfPriorGivesItsPseudoCounts(t *testing.T) {
	for _, c := range []struct {
		model, child string
		want         []float64
		positive     bool
	}{
		{"", "", []float64{1, 1, 1, 1, 1, 1}, true},
		{`"prior": {"alpha": 2},`, "", []float64{2, 2, 2, 2, 2, 2}, true},
		{`"prior": {"alpha": 2},`, `"prior": {"bdeu": 3},`, []float64{0.5, 0.5, 0.5, 0.5, 0.5, 0.5}, true},
		{"", `"prior": {"alpha": [0, 2]},`, []float64{0, 2, 0, 2, 0, 2}, false},
		{"", `"prior": {"alpha": [[1, 2], [3, 4], [5, 6]]},`, []float64{1, 2, 3, 4, 5, 6}, true},
		{`"strength": 20,`, childTable, []float64{10, 10, 5, 15, 2, 18}, true},
		{`"strength": 20,`, childTable + `"strength": [2, 0, 10],`, []float64{1, 1, 0, 0, 1, 9}, false},
		{`"strength": 20,`, childTable + `"fixed": true,`, make([]float64, 6), true},
		{"", childTable, make([]float64, 6), true},
		{"", `"table": [[1, 0], [1, 0], [0, 1]], "strength": 2,`, []float64{2, 0, 2, 0, 0, 2}, false},
	} {
		spec, err := compileChild(c.model, c.child)
		if err != nil {
			t.Fatal(err)
		}
		for firstRow := range 3 {
			got := slices.Repeat([]float64{-1}, 6-2*firstRow)
			if spec.Priors[1].Alpha(got, firstRow, 2); !nearlyEqual(got, c.want[2*firstRow:]) ||
				spec.Priors[1].Positive != c.positive {
				t.Errorf("%+v from row %d: got %v, positive %v", c, firstRow, got, spec.Priors[1].Positive)
			}
		}
	}
}

func TestBadPriorsAreRefused(t *testing.T) {
	for _, c := range [][3]string{
		{`"strength": -1,`, "", "the model's strength"},
		{`"prior": {},`, "", "the model's prior needs exactly one"},
		{`"prior": {"alpha": [1, 2, 3]},`, "", "the model's alpha has 3 numbers"},
		{"", `"prior": {"alpha": 1, "bdeu": 1},`, "exactly one"},
		{"", `"prior": {"alpha": [1, -1]},`, "negative"},
		{"", `"prior": {"bdeu": 1e101},`, "too large"},
		{"", `"prior": {"alpha": []},`, "0 numbers"},
		{"", `"prior": {"alpha": [[1, 1]]},`, "1 rows"},
		{"", `"prior": {"alpha": 1},` + childTable, "only one of"},
		{"", `"fixed": true,`, "it has none"},
		{"", `"strength": 1,`, "it has none"},
		{"", `"table": [],`, "0 rows"},
		{"", childTable + `"strength": -1,`, "from 0"},
		{"", childTable + `"strength": [1, 2],`, "a list of 3"},
		{"", childTable + `"strength": [[1, 2, 3]],`, "a list of 3"},
	} {
		_, err := compileChild(c[0], c[1])
		expectFault(t, err, Invalid, c[2])
	}
}
