package structure

import (
	"math"
	"slices"
	"testing"

	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/structure/score"
	"github.com/bayesd/bayesd/internal/structure/structuretest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// sequencesOf draws sequences of binary nodes. Each node copies its source, which counts on into the step before.
func sequencesOf(seed, count, steps int, sources []int) (*model.Network, model.Rows) {
	rng, width := structuretest.Seeded(seed), len(sources)
	var sequences model.Rows
	for range count {
		cells := slices.Repeat([]model.State{model.Missing}, width)
		for step := range 1 + rng.IntN(steps) {
			start := len(cells)
			for _, source := range sources {
				state := model.State(rng.IntN(2))
				switch {
				case source < 0 || rng.IntN(4) == 0:
				case source < width:
					state = cells[start+source]
				case step > 0:
					state = cells[start+source-2*width]
				}
				cells = append(cells, state)
			}
		}
		sequences.Append(cells, 1)
	}
	return structuretest.NetworkOf(slices.Repeat([]int{2}, width)), sequences
}

// stepScorer scores graphs over two steps by the textbook formulas, on the rows of each table.
func stepScorer(step *model.Network, sequences model.Rows, o Options) func(child int, parents []int) float64 {
	width := len(step.Nodes)
	var all, first, later [][]model.State
	for i := range sequences.Len() {
		for cells, at := sequences.Row(i), width; at < len(cells); at += width {
			row := slices.Concat(cells[at:at+width], cells[at-width:at])
			all = append(all, row)
			if at == width {
				first = append(first, row)
			} else {
				later = append(later, row)
			}
		}
	}
	net := must(WithStepBefore(step))
	on := func(rows [][]model.State, child int, parents []int) float64 {
		f := structuretest.Fixture{Net: net, Rows: nettest.Block(rows)}
		if o.Score != score.BIC {
			return f.FamilyScore(o.Score, o.ESS, child, parents)
		}
		return f.FamilyScore("likelihood", 0, child, parents) - net.Configurations(parents)*math.Log(float64(len(all)))/2
	}
	return func(child int, parents []int) float64 {
		own := slices.DeleteFunc(slices.Clone(parents), func(parent int) bool { return parent >= width })
		if len(own) == len(parents) {
			return on(all, child, parents)
		}
		return on(first, child, own) + on(later, child, parents)
	}
}

func learnSteps(t *testing.T, step *model.Network, sequences model.Rows, o Options) (*Result, graph.DAG) {
	t.Helper()
	result, err := LearnDynamic(t.Context(), engine, step, sequences, o)
	testkit.Must(t, err)
	dag := make(graph.DAG, 2*len(step.Nodes))
	for child := range step.Nodes {
		dag[child] = slices.Clone(result.Network.Step().Nodes[child].Parents)
		for _, parent := range result.Network.Previous(child) {
			dag[child] = append(dag[child], len(step.Nodes)+parent)
		}
	}
	return result, dag
}

func TestDynamicSearchesReportTheScoreOfAllTables(t *testing.T) {
	step, sequences := sequencesOf(1, 300, 5, []int{3, 5, 1})
	for i, algorithm := range algorithms {
		o := usable(algorithm, scores[i%3], 3)
		result, dag := learnSteps(t, step, sequences, o)
		scoreOf, want := stepScorer(step, sequences, o), 0.0
		for child := range 3 {
			want += scoreOf(child, dag[child])
		}
		near(t, algorithm, result.Score, want, 1e-7)
		if algorithm != algorithmNaiveBayes && !dag.Has(graph.Edge{From: 3, To: 0}) {
			t.Errorf("%s: got %v", algorithm, dag)
		}
	}
}

func TestDynamicSearchesAgreeWithEnumeration(t *testing.T) {
	graphs := slices.DeleteFunc(nettest.AllDAGs[graph.DAG](4), func(g graph.DAG) bool { return len(g[2])+len(g[3]) > 0 })
	for seed := range 6 {
		step, sequences := sequencesOf(seed, 15, 4, []int{3, 0})
		o := options(algorithmExact, scores[seed%3])
		o.EdgeProbabilities = true
		if seed >= 3 {
			o.Require = arrows(2, 1)
		}
		scoreOf := stepScorer(step, sequences, o)
		best, want := enumerate(graphs, o, func(g graph.DAG) float64 { return scoreOf(0, g[0]) + scoreOf(1, g[1]) })
		for algorithm, tolerance := range map[string]float64{algorithmExact: 1e-9, algorithmMCMC: 0.03} {
			o.Algorithm = algorithm
			got, _ := learnSteps(t, step, sequences, o)
			near(t, algorithm, got.Score, best, 1e-7)
			nearMatrix(t, algorithm, got.EdgeProbabilities, want, tolerance)
		}
	}
}

func TestDynamicSearchWithGaps(t *testing.T) {
	step, sequences := sequencesOf(2, 600, 8, []int{4, 0, 5, -1})
	rng := structuretest.Seeded(3)
	for i := range sequences.Cells {
		if rng.IntN(6) == 0 {
			sequences.Cells[i] = model.Missing
		}
	}
	result, dag := learnSteps(t, step, sequences, options("", score.BIC))
	if want := arrows(4, 0, 0, 1, 5, 2); !slices.Equal(dag.Edges(), want) || result.Gaps == "" {
		t.Errorf("got %v, want %v", dag.Edges(), want)
	}
}

func TestSequencesOfOneStepGiveAnOrdinaryNetwork(t *testing.T) {
	step, sequences := sequencesOf(1, 200, 1, []int{-1, 0})
	for _, algorithm := range []string{algorithmAuto, algorithmTabu} {
		result, dag := learnSteps(t, step, sequences, options(algorithm, score.BIC))
		if result.Network.Dynamics != nil || len(dag.Edges()) != 1 {
			t.Errorf("%s: got %v", algorithm, dag)
		}
	}
}

func TestTheDefaultSearchBoundsTheInterface(t *testing.T) {
	const width = 26
	sources := make([]int, width)
	for node := range sources {
		sources[node] = width + node
	}
	step, sequences := sequencesOf(1, 20, 60, sources)
	o := options("", score.BIC)
	for _, o.Intractable = range []bool{true, false} {
		result, _ := learnSteps(t, step, sequences, o)
		if got := len(result.Network.Dynamics.Interface); (got == width) != o.Intractable || got < 14 {
			t.Errorf("with Intractable %v, the interface has %d nodes", o.Intractable, got)
		}
	}
}
