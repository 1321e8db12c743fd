package cutset

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/infer/order"
	"github.com/bayesd/bayesd/internal/infer/plan"
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/infer/run"
	"github.com/bayesd/bayesd/internal/infer/splitmix"
	"github.com/bayesd/bayesd/internal/model"
)

// propose returns a proposal for a cutset, whose messages have about so many cells. The cheapest order splits least,
// and suits much evidence. With children first the tables stay whole, which suits little. A trial decides.
// The caller releases its memory.
func (g *group) propose(ctx context.Context, cut []bool, cells float64) (*proposal, error) {
	const orderTrials, goodShare = 16, 0.5
	barren, rest := g.splitBarren()
	evidence := &product{g.arities, rest}
	cheapest, err := new(order.Search).Find(ctx, evidence.problem(nil, nil), nil, order.Effort{Trials: orderTrials})
	if err != nil {
		return nil, err
	}
	childrenFirst := numbers(len(g.arities))
	slices.Reverse(childrenFirst)
	best, bestShare := new(proposal), -1.0
	for _, sequence := range [][]int32{cheapest.Order, childrenFirst} {
		if len(sequence) == 0 || bestShare >= goodShare { // a hopeless order is empty
			continue
		}
		p, share := new(proposal), 0.0
		if err = p.addRelaxed(ctx, evidence, sequence, cells); err == nil {
			p.addBarren(barren, g.arities)
			p.dropUnneeded(slices.Clone(cut))
			share, err = p.effectiveShare(ctx, g.arities)
		}
		if share > bestShare {
			best, p, bestShare = p, best, share
		}
		p.memory.Release()
		if err != nil {
			best.memory.Release()
			return nil, err
		}
	}
	return best, nil
}

// effectiveShare returns what part of a few samples is effective.
func (p *proposal) effectiveShare(ctx context.Context, arities []int32) (float64, error) {
	const samples = 500
	t := newTally(0, 0)
	err := newDrawer(arities).draw(ctx, p, samples, new(splitmix.Source), func(_ []model.State, logWeight float64) {
		t.raiseUnit(logWeight)
		t.total.add(t.weigh(logWeight))
	})
	return t.effective() / samples, err
}

// addRelaxed adds the steps of a product that is eliminated in a sequence, with messages of about so many cells.
func (p *proposal) addRelaxed(ctx context.Context, factors *product, sequence []int32, cells float64) error {
	r, err := relax(ctx, factors, sequence, cells)
	if err != nil {
		return err
	}
	shape := prune.Shape{Free: numbers(len(r.arities)), Soft: slices.Concat(r.splits...)}
	shape.Wanted = shape.Soft
	program, err := r.plan(ctx, shape, true, math.MaxInt64)
	if err != nil {
		return err
	}
	if err := p.memory.Grow(ctx, program.Memory()+program.Bytes()+int64(drawerBytes(len(factors.arities)))); err != nil {
		return err
	}
	runner := r.newRunner()
	if err := r.propagate(ctx, program, runner); err != nil {
		return err
	}
	if err := runner.Solve(ctx, program, oneRow, func() error { return possible(runner) }); err != nil {
		return err
	}
	p.addBuckets(r, program, runner)
	return nil
}

// addBarren adds the steps that draw variables from their own tables, which are listed children first.
func (p *proposal) addBarren(barren []factor, arities []int32) {
	for _, f := range slices.Backward(barren) {
		v, table := f.axes[0].Node, line{cells: f.cells, given: f.axes[1:], stride: 1}
		p.steps = append(p.steps, step{v, int(arities[v]), []part{{lines: []line{table}}}})
	}
}

// addBuckets adds the steps of a runner that has collected, and keeps its messages.
func (p *proposal) addBuckets(r *relaxation, program *plan.Plan, runner *run.Runner) {
	p.logScale = runner.LogZ[0]
	for _, b := range slices.Backward(program.Buckets) {
		next := part{weights: runner.Likelihoods[b.Node]}
		for _, o := range program.Operands[b.Operands.From:b.Operands.To] {
			switch o.Kind {
			case plan.Table:
				next.lines = append(next.lines, r.along(b.Node, r.factors[int(o.Node)-len(r.arities)]))
			case plan.Message:
				next.lines = append(next.lines, r.along(b.Node, r.message(program, &program.Buckets[o.Node], runner)))
			}
		}
		if v := r.original[b.Node]; len(p.steps) == 0 || p.steps[len(p.steps)-1].variable != v {
			p.steps = append(p.steps, step{variable: v, arity: int(b.Arity)})
		}
		last := &p.steps[len(p.steps)-1]
		last.parts = append(last.parts, next)
	}
}

// message returns a bucket's message up to a constant, in the runner's memory.
func (r *relaxation) message(program *plan.Plan, b *plan.Bucket, runner *run.Runner) factor {
	cells, inLogs := runner.Message(b)
	if inLogs {
		largest := floats.Max(cells)
		for i, x := range cells {
			cells[i] = math.Exp(x - largest)
		}
	}
	f, stride := factor{cells: cells}, int32(1)
	for _, v := range slices.Backward(program.Span(b.Separator)) {
		f.axes = append(f.axes, prune.Axis{Node: v, Stride: stride})
		stride *= r.arities[v]
	}
	return f
}

// along returns a factor of copies as a line along one of them, given the originals of the others.
func (r *relaxation) along(v int32, f factor) line {
	l := line{cells: f.cells}
	for _, axis := range f.axes {
		if axis.Node == v {
			l.stride = int(axis.Stride)
		} else {
			l.given = append(l.given, prune.Axis{Node: r.original[axis.Node], Stride: axis.Stride})
		}
	}
	return l
}

// dropUnneeded keeps the steps that bear on the weight or on a needed variable.
func (p *proposal) dropUnneeded(needed []bool) {
	for _, s := range slices.Backward(p.steps) {
		needed[s.variable] = needed[s.variable] || len(s.parts) > 1
		for _, part := range s.parts {
			for _, line := range part.lines {
				for _, axis := range line.given {
					needed[axis.Node] = needed[axis.Node] || needed[s.variable]
				}
			}
		}
	}
	p.steps = slices.DeleteFunc(p.steps, func(s step) bool { return !needed[s.variable] })
}
