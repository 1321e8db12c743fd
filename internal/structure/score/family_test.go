package score

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/structure/structuretest"
	"github.com/bayesd/bayesd/internal/testkit"
)

func TestExpandAgreesWithTheFormulas(t *testing.T) {
	rng := structuretest.Seeded(1)
	cases := map[string]*structuretest.Fixture{
		"packed":     structuretest.Generate(rng, []int{2, 3, 4, 2, 5, 3, 2, 2, 3, 2, 4, 3}, 1000),
		"two planes": structuretest.Generate(rng, []int{2, 40, 3, 2, 30, 3, 2, 4, 2, 2}, 640),
		"wide":       structuretest.Generate(rng, []int{2, 200, 3, 2, 128, 3, 2, 4}, 500),
		"merged":     structuretest.Generate(rng, []int{2, 2, 3}, 700),
		"weighted":   structuretest.Generate(rng, []int{2, 3, 4, 2, 3}, 300),
	}
	cases["weighted"].Weigh(func() float64 { return float64(rng.IntN(5)) / 1.7 })
	for name, f := range cases {
		for _, score := range []string{BIC, BDeu, K2} {
			t.Run(name+" "+score, func(t *testing.T) {
				c, rng := counterOf(t, f, score), structuretest.Seeded(2)
				for size := range 12 {
					nodes := rng.Perm(c.Nodes)[:min(1+size%4, c.Nodes)]
					checkFamily(t, f, c, Request{nodes[0], slices.Sorted(slices.Values(nodes[1:]))})
				}
			})
		}
	}
}

func checkFamily(t *testing.T, f *structuretest.Fixture, c *Counter, r Request) {
	t.Helper()
	got, err := c.Expand(t.Context(), r)
	testkit.Must(t, err)
	what, want := fmt.Sprint(got.Child, " given ", got.Parents), f.FamilyScore(c.name, c.ess, got.Child, got.Parents)
	near(t, what, got.Score, want)
	for node, gain := range got.Gains {
		if node == got.Child {
			continue
		}
		parents := graph.Toggled(got.Parents, node)
		wantGain := f.FamilyScore(c.name, c.ess, got.Child, parents) - want
		if gain != Impossible {
			near(t, fmt.Sprint(what, ": the gain of ", node), gain, wantGain)
		} else if wantGain > -hopeless && !c.isHuge(got.Child, parents) {
			t.Errorf("%s: %d is ruled out, but gains %v", what, node, wantGain)
		}
	}
}

func TestScoresOfOneCoin(t *testing.T) {
	rows := &model.Block{Len: 3, Stride: 3, Cells: []model.State{0, 0, 1}}
	coin := &structuretest.Fixture{Net: structuretest.NetworkOf([]int{2}), Rows: rows}
	for score, want := range map[string]float64{
		BIC:  math.Log(4.0/27) - math.Log(3)/2,
		K2:   math.Log(1.0 / 2 * 2 / 3 * 1 / 4),
		BDeu: math.Log(1.5 / 3 * 2.5 / 4 * 1.5 / 5),
	} {
		got, err := counterOf(t, coin, score).Score(t.Context(), 0, nil)
		testkit.Must(t, err)
		near(t, score, got, want)
	}
}

func TestExpandCountsCellsOfManyRows(t *testing.T) {
	f := structuretest.Random(5, 24, 5*mostRowsAtOnce)
	c := counterOf(t, f, BIC)
	if !c.isPacked(0) {
		t.Fatal("the rows were merged")
	}
	checkFamily(t, f, c, Request{})
}

func TestExpandStopsWithinOneFamily(t *testing.T) {
	f := structuretest.Random(1, 40, 10_000)
	f.Weigh(func() float64 { return 2 })
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := counterOf(t, f, BIC).Expand(ctx, Request{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkExpand(b *testing.B) {
	c := counterOf(b, structuretest.Random(1, 40, 20_000), BIC)
	for b.Loop() {
		_, err := c.Expand(b.Context(), Request{0, []int{1, 2}})
		testkit.Must(b, err)
	}
}

func counterOf(t testing.TB, f *structuretest.Fixture, name string) *Counter {
	p, err := NewProblem(t.Context(), new(budget.Shared), NewRules(f.Net.Arities()), f.Rows, name, 3)
	testkit.Must(t, err)
	return NewCounter(p)
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	testkit.Close(t, what, []float64{got}, []float64{want}, 1e-7)
}
