package model

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// strongestDraw enumerates one draw from each distribution, and returns the distribution of the largest.
func strongestDraw(distributions []Row) Row {
	result := make(Row, len(distributions[0]))
	var draw func(rest []Row, strongest int, probability float64)
	draw = func(rest []Row, strongest int, probability float64) {
		if len(rest) == 0 {
			result[strongest] += probability
			return
		}
		for state, p := range rest[0] {
			draw(rest[1:], max(strongest, state), probability*p)
		}
	}
	draw(distributions, 0, 1)
	return result
}

func TestNoisyMaxTableAgreesWithEnumeration(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 200 {
		width := 1 + random.IntN(4)
		distribution := func() Row {
			row := make(Row, width)
			for range 10 {
				row[random.IntN(width)] += 0.1
			}
			return row
		}
		leak, effects := distribution(), make([][]Row, random.IntN(4))
		causes := [][]Row{{leak}} // by row of the table
		for parent := range effects {
			for range 1 + random.IntN(3) {
				effects[parent] = append(effects[parent], distribution())
			}
			var longer [][]Row
			for _, row := range causes {
				for _, effect := range effects[parent] {
					longer = append(longer, append(slices.Clone(row), effect))
				}
			}
			causes = longer
		}
		table := NoisyMaxTable(leak, effects)
		if !slices.EqualFunc(table, causes,
			func(got Row, row []Row) bool { return slices.Min(got) >= 0 && nearlyEqual(got, strongestDraw(row)) }) {
			t.Fatalf("the leak %v and the effects %v gave %v", leak, effects, table)
		}
	}
}

func TestNoisyFormsAreWrittenOutAsTables(t *testing.T) {
	for fields, want := range map[string][]float64{
		`"noisy_or": {"state": "b1", "leak": 0.1, "causes": {"A": {"a1": 0.5, "a2": 1}}},`: {0.9, 0.1, 0.45, 0.55, 0, 1},
		`"noisy_or": {"state": "b0", "causes": {"A": {"a0": 0.8}}},`:                       {0.8, 0.2, 0, 1, 0, 1},
		`"noisy_max": {"leak": [0.9, 0.1], "causes": {"A": {"a2": [0.2, 0.8]}}},`:          {0.9, 0.1, 0.9, 0.1, 0.18, 0.82},
	} {
		spec, err := compileChild("", fields)
		if err != nil {
			t.Fatal(err)
		}
		if node := spec.Definition.Nodes[1]; !nearlyEqual(slices.Concat(node.Table...), want) || node.NoisyOr != nil ||
			node.NoisyMax != nil {
			t.Errorf("%s gave %+v", fields, node)
		}
	}
}

func TestBadNoisyFormsAreRefused(t *testing.T) {
	for _, c := range []struct {
		fields string
		code   Code
		says   string
	}{
		{`"noisy_or": {"state": "on"},`, Invalid, `"b0", "b1"`},
		{`"noisy_or": {"state": "b0", "leak": 1.001},`, Invalid, "the leak"},
		{`"noisy_or": {"state": "b1", "causes": {"A": {"a1": -0.1}}},`, Invalid, `"A" = "a1"`},
		{`"noisy_or": {"state": "b1", "causes": {"Z": {}}},`, UnknownNode, `"Z"`},
		{`"noisy_max": {"causes": {"A": {"a9": [1, 0]}}},`, UnknownState, `"a9"`},
		{`"noisy_max": {"causes": {"A": {"a1": [1]}}},`, Invalid, "2 states"},
		{`"noisy_max": {"leak": [0.5, 0.6]},`, Invalid, "sums to 1.1"},
		{`"noisy_max": {},` + childTable, Invalid, "only one of"},
	} {
		_, err := compileChild("", c.fields)
		expectFault(t, err, c.code, c.says)
	}
}
