package tabular

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/dataset/discover"
	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/learn/tuned"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/structure"
	"github.com/bayesd/bayesd/internal/structure/classifier"
)

// classified is a network with the tables that predict the target best. It implements infer.Tables.
type classified struct {
	network *model.Network
	nodes   []classifier.Node
}

func (t *classified) Table(node int) []float64 { return t.nodes[node].Table }
func (t *classified) Positive(int) bool        { return true }

// starts says by node how grids were merged, as discover.Table takes it.
func (t *classified) starts() (starts [][]int) {
	for _, node := range t.nodes {
		starts = append(starts, node.Starts)
	}
	return starts
}

func (s *Search) classify(ctx context.Context, chosen func(row int) bool) (*classified, error) {
	forbidden := map[graph.Edge]bool{}
	for _, edge := range s.Options.Forbid {
		forbidden[edge] = true
	}
	problem := classifier.Problem{
		Rows:       s.Table.Rows,
		Target:     s.Table.Target,
		MaxParents: s.Options.MaxParents,
		Allowed:    func(from, to int) bool { return !forbidden[graph.Edge{From: from, To: to}] },
	}
	for i := range s.Table.Nodes.Nodes {
		node := &s.Table.Nodes.Nodes[i]
		column := classifier.Column{States: len(node.States), Numbers: discover.StateNumbers(node), Grid: s.Table.IsGrid(i)}
		problem.Columns = append(problem.Columns, column)
	}
	found, err := problem.Learn(ctx, chosen)
	if err != nil {
		return nil, err
	}
	t := &classified{nodes: found}
	nodes := make([]model.Node, len(found))
	for i, node := range found {
		nodes[i] = s.Table.Merged(i, node.Starts)
		nodes[i].Parents = node.Parents
	}
	t.network, err = model.NewNetwork(nodes, s.Options.Limits)
	return t, err
}

// classifyAll gives the target's children the priors under which the rows lead to the tuned tables.
func (s *Search) classifyAll(ctx context.Context) (*Found, error) {
	everyRow := func(int) bool { return true }
	t, err := s.classify(ctx, everyRow)
	if err != nil {
		return nil, err
	}
	rows, err := s.selectRows(ctx, new(budget.Reservation), everyRow, t.starts())
	if err != nil {
		return nil, err
	}
	counts, err := s.count(ctx, t, rows)
	if err != nil {
		return nil, err
	}
	result := &structure.Result{Network: t.network, Algorithm: "auto", Score: bic(t.network, counts)}
	found := &Found{Result: result, Definition: s.define(t.network), Rows: rows}
	if s.Prior != nil {
		return found, nil
	}
	nodes := found.Definition.Nodes
	nodes[s.Table.Target].Prior = &model.PriorDefinition{Alpha: &model.Numbers{Number: tuned.BaseRatePrior}}
	for _, child := range t.network.Children[s.Table.Target] {
		nodes[child].Prior = &model.PriorDefinition{Learned: new(true), Tuning: t.nodes[child].Tuning}
	}
	return found, nil
}

// count returns each table's counts, with those that the tuned tables expect of gaps.
func (s *Search) count(ctx context.Context, t *classified, rows *model.Block) ([][]float64, error) {
	definition := t.network.Definition()
	definition.Prior = &model.PriorDefinition{Alpha: &model.Numbers{}}
	oneStep := learn.FitOptions{MaxIterations: 1, Restarts: 1}
	for _, node := range t.nodes {
		oneStep.Start = append(oneStep.Start, node.Table)
	}
	posterior, err := learn.FromRows(ctx, s.Engine, definition, rows, oneStep)
	if err != nil {
		return nil, err
	}
	counts := make([][]float64, len(t.nodes))
	for node := range counts {
		counts[node] = make([]float64, t.network.TableSize(node))
		posterior.PseudoCounts(counts[node], node, 0)
	}
	return counts, nil
}

// bic is the score of a network whose tables have these counts.
func bic(network *model.Network, counts [][]float64) (score float64) {
	penalty := math.Log(max(1, floats.Sum(counts[0]))) / 2
	for node := range counts {
		for row := range slices.Chunk(counts[node], network.Arity(node)) {
			logTotal := math.Log(floats.Sum(row))
			for _, count := range row {
				if count > 0 {
					score += count * (math.Log(count) - logTotal)
				}
			}
			score -= penalty * float64(len(row)-1)
		}
	}
	return score
}
