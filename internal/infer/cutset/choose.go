package cutset

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/bayesd/bayesd/internal/infer/order"
	"github.com/bayesd/bayesd/internal/infer/plan"
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/model"
)

// The buckets that are summed for one sample may have so many cells, or so many for each variable.
const cellsPerSample, cellsPerVariable = 12_000, 16

// conditioned is a plan for a group, given the states of a cutset.
type conditioned struct {
	product
	cutset []int32
	isCut  []bool // by variable
	plan   *plan.Plan
}

// condition returns a plan within limit. The cutset is empty if that can be, and
// otherwise grows until the plan is also cheap enough to run for every sample.
func (g *group) condition(ctx context.Context, limit int64) (*conditioned, error) {
	c := &conditioned{product: product{g.arities, g.factors}, isCut: make([]bool, len(g.arities))}
	var err error
	c.plan, err = c.product.plan(ctx, c.shape(g, numbers(len(g.arities))), false, limit)
	var search order.Search
	for model.CodeOf(err) == model.TooComplex && len(c.cutset) < len(g.arities) {
		problem := c.problem(g.joint, c.isCut)
		elimination, stopped := search.Find(ctx, problem, nil, order.Effort{Trials: 2})
		if stopped != nil {
			return nil, stopped
		}
		if len(c.cutset) > 0 && c.isCheap(elimination.Cells, problem.Cells(c.cutset)) {
			c.plan, err = c.product.plan(ctx, c.shape(g, elimination.Order), true, limit)
		}
		if err != nil {
			c.cutMore(problem, elimination)
		}
	}
	if len(c.cutset) == len(g.arities) {
		c.plan, err = new(plan.Plan), nil
	}
	return c, err
}

// isCheap judges buckets of so many cells. They are summed once for each distinct state of the cutset in a block.
func (c *conditioned) isCheap(cells, cutsetStates float64) bool {
	return cells*min(cutsetStates/blockSamples, 1) <= float64(max(cellsPerSample, cellsPerVariable*len(c.arities)))
}

func (c *conditioned) shape(g *group, variables []int32) prune.Shape {
	shape := prune.Shape{Free: c.uncut(variables), Wanted: c.uncut(g.wanted), Joint: c.uncut(g.joint)}
	shape.Batched = len(c.cutset) > 0
	return shape
}

func (c *conditioned) uncut(variables []int32) []int32 {
	return slices.DeleteFunc(slices.Clone(variables), func(v int32) bool { return c.isCut[v] })
}

// cutMore cuts the variables that lie in the most cells of buckets or, if no order was
// found, in the most factors. It takes more of them at a time as the cutset grows.
func (c *conditioned) cutMore(problem *order.Problem, elimination *order.Elimination) {
	cells := make([]float64, len(c.arities))
	if math.IsInf(elimination.Cells, 1) {
		for _, v := range problem.Scopes.Items {
			cells[v]++
		}
	}
	for step, v := range elimination.Order {
		separator := elimination.Separators.List(step)
		size := float64(c.arities[v]) * problem.Cells(separator)
		cells[v] += size
		for _, other := range separator {
			cells[other] += size
		}
	}
	candidates := c.uncut(numbers(len(cells)))
	slices.SortStableFunc(candidates, func(a, b int32) int { return cmp.Compare(cells[b], cells[a]) })
	for _, v := range candidates[:min(1+len(c.cutset)/8, len(candidates))] {
		c.cutset = append(c.cutset, v)
		c.isCut[v] = true
	}
}
