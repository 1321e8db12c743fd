package model

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
)

func TestNumbersKeepTheirShapeInJSON(t *testing.T) {
	for _, text := range []string{"0", "0.1", "[]", "[2]", "[1,2.5]", "[[1,2],[3,4]]"} {
		numbers := Numbers{Number: 9, Row: Row{9}, Table: Table{{9}}}
		if err := json.Unmarshal([]byte(text), &numbers); err != nil {
			t.Fatal(err)
		}
		if got, err := json.Marshal(numbers); string(got) != text {
			t.Errorf("%s became %s, %v", text, got, err)
		}
	}
	for _, text := range []string{`"1"`, "true", "{}", "1e999", "[null]", `["1"]`, "[[1],null]", "[[1,null]]", "[[[1]]]",
		"[1"} {
		var numbers Numbers
		if err := json.Unmarshal([]byte(text), &numbers); err == nil {
			t.Errorf("%s gave %+v", text, numbers)
		}
	}
}

func TestRescaleAllowsRoundingOnly(t *testing.T) {
	for _, c := range []struct {
		row     Row
		allowed bool
	}{
		{Row{0.5, 0.49}, true}, {Row{0.5, 0.51}, true}, {Row{0.5, 0.4899}, false},
		{Row{0.33, 0.33, 0.325}, true}, {Row{0.33, 0.33, 0.324}, false},
		{Row{0.2, 0.2, 0.2, 0.2, 0.22}, true}, {Row{0.2, 0.2, 0.2, 0.2, 0.221}, false},
		{Row{1, -1.1920929e-7}, true}, {Row{1.001, -0.001}, false},
		{Row{0, 0}, false}, {Row{math.NaN(), 1}, false},
	} {
		if err := slices.Clone(c.row).Rescale(); (err == nil) != c.allowed {
			t.Errorf("%v: %v", c.row, err)
		}
	}
}

func TestResiduesBelowZeroBecomeZero(t *testing.T) {
	row, states := Row{1.0000001, -1.1920929e-7}, []string{"no", "yes"}
	for _, node := range []NodeDefinition{
		{Table: Table{row}}, {NoisyMax: &NoisyMax{Leak: row}}, {NoisyOr: &NoisyOr{State: "yes", Leak: row[1]}},
	} {
		node.Name, node.States = "A", states
		spec, err := Compile(Definition{Nodes: []NodeDefinition{node}}, NoLimits)
		if err != nil || !slices.Equal(spec.Priors[0].Given, []float64{1, 0}) {
			t.Errorf("got %+v, %v", spec, err)
		}
	}
}

func TestRescalingTwiceChangesNoBit(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		row, sum := make(Row, 1+random.IntN(12)), 0.0
		for i := range row {
			row[i] = random.ExpFloat64()
			sum += row[i]
		}
		want, drift := make([]float64, len(row)), 0.996+0.008*random.Float64()
		for i := range row {
			want[i], row[i] = row[i]/sum, row[i]/sum*drift
		}
		err := row.Rescale()
		again := slices.Clone(row)
		if err != nil || again.Rescale() != nil || !nearlyEqual(row, want) || !slices.Equal(again, row) {
			t.Fatalf("got %v and then %v, want %v (%v)", row, again, want, err)
		}
	}
}

func TestProbabilitiesNameTheFaultyRow(t *testing.T) {
	network, _ := NewNetwork([]Node{numberedNode(0, 2), numberedNode(1, 2, 0)}, NoLimits)
	for says, table := range map[string]Table{
		"start has 1 rows, but needs 2": {{1, 0}},
		"row 2 of start has 3 numbers":  {{1, 0}, {1, 0, 0}},
		"row 2 of start holds -0.5":     {{1, 0}, {-0.5, 1.5}},
		"row 1 of start holds +Inf":     {{math.Inf(1), 0}, {1, 0}},
		"row 2 of start sums to 2":      {{1, 0}, {1, 1}},
	} {
		_, err := network.Probabilities(1, "start", table)
		expectFault(t, err, Invalid, says)
	}
}
