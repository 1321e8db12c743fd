package cutset

import (
	"context"
	"math"

	"github.com/bayesd/bayesd/internal/infer/order"
	"github.com/bayesd/bayesd/internal/infer/plan"
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/infer/run"
)

// product is factors over some variables, in the form that the engine takes. As tables, they
// are numbered after the variables, so that the engine takes none for a conditional distribution.
type product struct {
	arities []int32
	factors []factor
}

// Table implements prune.Tables.
func (p *product) Table(number int) []float64 { return p.factors[number-len(p.arities)].cells }

// Positive implements prune.Tables.
func (*product) Positive(int) bool { return false }

func (p *product) newRunner() *run.Runner {
	return &run.Runner{Inputs: run.Inputs{Tables: p, ZeroLog: math.Inf(-1)}}
}

// plan plans a shape that lacks its tables. If ordered, the variables are eliminated in the order of Free.
func (p *product) plan(ctx context.Context, shape prune.Shape, ordered bool, limit int64) (*plan.Plan, error) {
	graph := prune.Graph{Arities: p.arities, Families: make([][]prune.Axis, len(p.arities))}
	free, stages := make([]bool, len(p.arities)), make([]int32, len(p.arities))
	for step, v := range shape.Free {
		free[v], stages[v] = true, 2*int32(step)
	}
	if ordered {
		shape.Stages = stages
	}
	for _, f := range p.factors {
		for _, axis := range f.axes {
			if free[axis.Node] {
				shape.Tables = append(shape.Tables, int32(len(graph.Families)))
				break
			}
		}
		graph.Families = append(graph.Families, f.axes)
	}
	shape.OneOff = true
	return new(plan.Planner).Build(ctx, &graph, &shape, limit)
}

// problem returns the ordering problem of the factors and a joint, in which the omitted variables are in no scope.
func (p *product) problem(joint []int32, omitted []bool) *order.Problem {
	problem := &order.Problem{Arity: p.arities, Stage: make([]int32, len(p.arities))}
	add := func(v int32) {
		if omitted == nil || !omitted[v] {
			problem.Scopes.Items = append(problem.Scopes.Items, v)
		}
	}
	for _, f := range p.factors {
		for _, axis := range f.axes {
			add(axis.Node)
		}
		problem.Scopes.Close()
	}
	for _, v := range joint {
		add(v)
	}
	problem.Scopes.Close()
	return problem
}
