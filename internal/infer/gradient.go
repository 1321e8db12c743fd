package infer

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/infer/run"
	"github.com/bayesd/bayesd/internal/model"
)

// Gradients is how the probability of the evidence moves with every cell of the tables, each cell alone.
// It is split in two sides: the worlds in which a target has some state, and the others.
type Gradients struct {
	Nodes []int32 // whose tables the two probabilities depend on
	// Each side's probability and its derivatives, both divided by the probability of the evidence. A
	// derivative is 0 only if it is so exactly, and is cut off where it is Saturated.
	Probability [2]float64
	Tables      [2]FlatTables

	query PreparedQuery
}

// Saturated reports whether a derivative is so far from 1 that it may have been cut off.
func Saturated(derivative float64) bool { return run.Saturated(derivative) }

// Close frees the gradients' memory.
func (g *Gradients) Close() { g.query.Close() }

// Gradients collects once, and differentiates once for each side.
func (e *Engine) Gradients(
	ctx context.Context, network *model.Network, tables Tables, evidence model.Evidence, target model.Assignment,
) (*Gradients, error) {
	question := Question{
		Evidence: softened(network, evidence, []int{target.Node}), Targets: []int{target.Node}, LogEvidence: true,
	}
	q, err := e.prepare(ctx, network, tables, question, purpose{Mode: prune.Mode{Families: true, Gradient: true}})
	if err != nil {
		return nil, err
	}
	g := &Gradients{Nodes: slices.Concat(q.Nodes(), q.w.pruner.Constants), query: q}
	if err := g.fill(tables, target); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

func (g *Gradients) fill(tables Tables, target model.Assignment) error {
	q, network := &g.query, g.query.w.graph.Network
	if err := q.w.reserve(q.plan.Memory() + 2*tableBytes(network, g.Nodes)); err != nil {
		return err
	}
	states := network.Arity(target.Node)
	seeds := [2][]float64{make([]float64, states), slices.Repeat([]float64{1}, states)}
	seeds[0][target.State], seeds[1][target.State] = 1, 0
	runner, doubtful := &q.w.runner, false
	differentiate := func() (err error) {
		for side, seed := range seeds {
			g.Tables[side] = newSomeTables(network, g.Nodes)
			runner.Counts = g.Tables[side]
			g.Probability[side], err = q.differentiate(seed)
			if err != nil {
				return err
			}
			doubtful = doubtful || runner.MayHaveUnderflowed()
			for _, node := range q.w.pruner.Constants {
				cell := q.observedCell(node)
				g.Tables[side].Table(int(node))[cell] = min(g.Probability[side]/tables.Table(int(node))[cell], 1e300)
			}
		}
		return nil
	}
	runner.Parallel = true
	_, err := q.solve(tables, differentiate)
	if err == nil && doubtful {
		runner.InLogs = true
		_, err = q.solve(tables, differentiate)
	}
	return err
}

// differentiate is Runner.Differentiate for the one target, even if that is no variable.
func (q *PreparedQuery) differentiate(seed []float64) (float64, error) {
	if target := q.question.Targets[0]; q.w.pruner.Is(target, prune.Observed) {
		seed = seed[q.w.pruner.States[target]:][:1]
	}
	return q.w.runner.Differentiate(seed)
}

// softened returns the evidence with the observations of some nodes as likelihoods, which keeps those nodes variables.
func softened(network *model.Network, evidence model.Evidence, nodes []int) model.Evidence {
	soften := make([]bool, len(network.Nodes))
	for _, node := range nodes {
		soften[node] = true
	}
	result := model.Evidence{Likelihoods: slices.Clip(evidence.Likelihoods), Do: evidence.Do}
	for _, a := range evidence.Observed {
		if !soften[a.Node] {
			result.Observed = append(result.Observed, a)
			continue
		}
		weights := make([]float64, network.Arity(a.Node))
		weights[a.State] = 1
		result.Likelihoods = append(result.Likelihoods, model.Likelihood{Node: a.Node, Weights: weights})
	}
	return result
}

// LeaveOneOut returns the target's marginal with the findings on each of some nodes left out in turn. Each
// is the sum of the derivatives by that node's weights, so all take one pass for each state of the target.
// The evidence must be possible. A marginal is nil where the numbers leave a float's range, and all
// are if they would take more than mostWork, in the unit of Result.Work, unless that is 0.
func (e *Engine) LeaveOneOut(
	ctx context.Context, network *model.Network, tables Tables, evidence model.Evidence,
	target int, nodes []int, mostWork float64,
) ([][]float64, error) {
	const workPerPass = 2 // against collecting
	states := network.Arity(target)
	question := Question{
		Evidence: softened(network, evidence, append(slices.Clip(nodes), target)), Targets: []int{target},
		Possible: true, HeldBytes: 8 * int64(states) * int64(len(nodes)),
	}
	marginals := make([][]float64, len(nodes))
	use := purpose{Mode: prune.Mode{Gradient: true}, mostWork: mostWork / float64(1+workPerPass*states)}
	q, err := e.prepare(ctx, network, tables, question, use)
	if model.CodeOf(err) == model.TooComplex {
		return marginals, nil
	}
	if err != nil {
		return nil, err
	}
	defer q.Close()
	for i := range marginals {
		marginals[i] = make([]float64, states)
	}
	q.w.runner.Parallel = true
	if _, err := q.solve(tables, func() error { return q.sumWeightGradients(nodes, marginals) }); err != nil {
		return nil, err
	}
	for i, marginal := range marginals {
		if Saturated(floats.Sum(marginal)) {
			marginals[i] = nil
			continue
		}
		for state, x := range marginal {
			if Saturated(x) {
				marginal[state] = 0
			}
		}
		model.Normalise(marginal, marginal)
	}
	return marginals, nil
}

// sumWeightGradients sets sums[i][state] to P(state, the findings but those on nodes[i]) ÷ P(findings).
func (q *PreparedQuery) sumWeightGradients(nodes []int, sums [][]float64) error {
	position, seed := q.w.positions(nodes), make([]float64, q.w.graph.Arity(q.question.Targets[0]))
	for state := range seed {
		seed[state] = 1
		probability, err := q.differentiate(seed)
		if err != nil {
			return err
		}
		seed[state] = 0
		for _, sum := range sums { // for the nodes that are separated from the target
			sum[state] = probability
		}
		q.w.runner.EachWeightGradient(func(node int32, gradient []float64) {
			if i := int(position[node]); i < len(nodes) && nodes[i] == int(node) {
				sums[i][state] = floats.Sum(gradient)
			}
		})
	}
	return nil
}
