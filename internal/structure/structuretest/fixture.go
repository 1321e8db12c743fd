// Package structuretest has rows drawn from known graphs, and the scores by their textbook formulas.
package structuretest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/model"
)

// Fixture is rows drawn from a known graph.
type Fixture struct {
	Net   *model.Network // without arrows
	Rows  *model.Block
	Truth graph.DAG
}

// Seeded returns a generator of its own for each seed.
func Seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 99)) }

// NetworkOf returns nodes with so many states, and no arrows.
func NetworkOf(arities []int) *model.Network {
	nodes := make([]model.Node, len(arities))
	for i, arity := range arities {
		nodes[i].Name = fmt.Sprint("n", i)
		for state := range arity {
			nodes[i].States = append(nodes[i].States, fmt.Sprint(state))
		}
	}
	network, err := model.NewNetwork(nodes, model.NoLimits)
	if err != nil {
		panic(err)
	}
	return network
}

// Generate draws a network with up to three parents a node, and rows from it.
func Generate(rng *rand.Rand, arities []int, rows int) *Fixture {
	f := &Fixture{NetworkOf(arities), model.NewBlock(len(arities), rows+3), make(graph.DAG, len(arities))}
	f.Rows.Len = rows
	order := rng.Perm(len(arities))
	for at, child := range order {
		near := order[max(0, at-6):at]
		for _, i := range rng.Perm(len(near))[:min(len(near), rng.IntN(4))] {
			f.Truth[child] = graph.Toggled(f.Truth[child], near[i])
		}
		table := map[int][]float64{}
		for row := range rows {
			key := f.configuration(f.Truth[child], row)
			for sum := 0.0; len(table[key]) < arities[child]; table[key] = append(table[key], sum) {
				sum += 0.02 + math.Pow(rng.Float64(), 3)
			}
			state, _ := slices.BinarySearch(table[key], rng.Float64()*table[key][arities[child]-1])
			f.Rows.Column(child)[row] = model.State(state)
		}
	}
	return f
}

// Random is Generate for nodes of two or three states.
func Random(seed, nodes, rows int) *Fixture {
	rng, arities := Seeded(seed), make([]int, nodes)
	for i := range arities {
		arities[i] = 2 + rng.IntN(2)
	}
	return Generate(rng, arities, rows)
}

func (f *Fixture) configuration(nodes []int, row int) (key int) {
	for _, node := range nodes {
		key = key*f.Net.Arity(node) + int(f.Rows.Column(node)[row])
	}
	return key
}

// Weigh gives each row a weight.
func (f *Fixture) Weigh(weight func() float64) {
	for range f.Rows.Len {
		f.Rows.Weights = append(f.Rows.Weights, weight())
	}
}

// FamilyScore is a score's textbook formula. The score "likelihood" is BIC without its penalty.
func (f *Fixture) FamilyScore(name string, ess float64, child int, parents []int) (score float64) {
	cells, totals, all := map[[2]int]float64{}, map[int]float64{}, 0.0
	for row := range f.Rows.Len {
		if key, weight := f.configuration(parents, row), f.Rows.Weight(row); weight > 0 {
			cells[[2]int{key, int(f.Rows.Column(child)[row])}] += weight
			totals[key] += weight
			all += weight
		}
	}
	arity, configurations := float64(f.Net.Arity(child)), 1.0
	for _, parent := range parents {
		configurations *= float64(f.Net.Arity(parent))
	}
	alpha, bayesian := map[string]float64{"k2": 1, "bdeu": ess / configurations / arity}[name]
	if !bayesian {
		for cell, n := range cells {
			score += n * math.Log(n/totals[cell[0]])
		}
		if name == "likelihood" {
			return score
		}
		return score - configurations*(arity-1)*math.Log(all)/2
	}
	logGamma := func(x float64) float64 { value, _ := math.Lgamma(x); return value }
	for _, n := range cells {
		score += logGamma(alpha+n) - logGamma(alpha)
	}
	for _, n := range totals {
		score -= logGamma(alpha*arity+n) - logGamma(alpha*arity)
	}
	return score
}
