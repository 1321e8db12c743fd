package sequence

import (
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

// Gathered is sequences laid out as model.Dynamics says. Its memory is reserved until the account ends.
type Gathered struct {
	model.Rows
	// Starts is, by sequence of the source, the position of its step 0 among all steps, or -1 if it was left out.
	Starts []int
}

// Gather returns all sequences, each with so many more steps that show nothing.
func (s *Sequences) Gather(ctx context.Context, moreSteps int) (*Gathered, error) {
	return s.gather(ctx, moreSteps, func(Sequence) bool { return true })
}

// GatherIncomplete returns the sequences with a gap.
func (s *Sequences) GatherIncomplete(ctx context.Context) (*Gathered, error) {
	return s.gather(ctx, 0, func(sequence Sequence) bool { return sequence.Incomplete })
}

// GatherComplete returns the other sequences, if they have a step and a weight.
func (s *Sequences) GatherComplete(ctx context.Context) (*Gathered, error) {
	return s.gather(ctx, 0, func(own Sequence) bool { return !own.Incomplete && own.Steps > 0 && own.Weight > 0 })
}

func (s *Sequences) gather(ctx context.Context, moreSteps int, wanted func(Sequence) bool) (*Gathered, error) {
	nodes, positions := len(s.step.Nodes), 0
	g := &Gathered{Starts: slices.Repeat([]int{-1}, len(s.List))}
	for number, sequence := range s.List {
		if wanted(sequence) {
			g.Starts[number] = positions
			positions += 1 + sequence.Steps + moreSteps
			g.Ends = append(g.Ends, positions*nodes)
			g.Weights = append(g.Weights, sequence.Weight)
		}
	}
	if positions == 0 {
		return g, nil
	}
	if _, err := budget.Reserve(ctx, 2*int64(positions)*int64(nodes)+24*int64(len(s.List))); err != nil {
		return nil, err
	}
	g.Cells = slices.Repeat([]model.State{model.Missing}, positions*nodes)
	return g, s.eachBlock(ctx, parallel.Cores(), func(_ int, block *table.Block, runs []Run) error {
		for _, run := range runs {
			if g.Starts[run.Sequence] >= 0 {
				s.place(g.Cells[g.Position(run)*nodes:], block, run)
			}
		}
		return nil
	})
}

// Part returns a view of at most so many sequences, from first on.
func (g *Gathered) Part(first, count int) model.Rows {
	last, start := min(first+count, g.Len()), g.Start(first)
	part := model.Rows{Cells: g.Cells[start:g.Start(last)], Weights: g.Weights[first:last]}
	for _, end := range g.Ends[first:last] {
		part.Ends = append(part.Ends, end-start)
	}
	return part
}

// Position returns that of a run's first row.
func (g *Gathered) Position(run Run) int { return g.Starts[run.Sequence] + run.Step }

// place copies a run's rows. Of a step before, it takes only the interface, since nothing else counts.
func (s *Sequences) place(cells []model.State, block *table.Block, run Run) {
	nodes := len(s.step.Nodes)
	for node := range nodes {
		for i, state := range block.Column(node)[run.Row:][:run.Rows] {
			cells[i*nodes+node] = state
		}
		if run.Step == 0 && !slices.Contains(s.options.Interface, node) {
			cells[node] = model.Missing
		}
	}
}

func (s *Sequences) eachBlock(
	ctx context.Context, workers int, visit func(worker int, block *table.Block, runs []Run) error,
) error {
	blocks := make([]table.Block, workers)
	return parallel.EachAmong(ctx, workers, len(s.runs), func(_ context.Context, worker, index int) error {
		if err := s.source.Load(index, &blocks[worker]); err != nil {
			return err
		}
		return visit(worker, &blocks[worker], s.runs[index])
	})
}

// EachComplete passes the steps of the complete sequences to sink, from several goroutines at once. A block has
// the columns of a dynamic network: with first, those of a step and each X@0; otherwise those and each X@-1.
func (s *Sequences) EachComplete(
	ctx context.Context, network *model.Network, sink func(steps *model.Block, first bool) error,
) error {
	if !slices.ContainsFunc(s.List, func(sequence Sequence) bool { return !sequence.Incomplete }) {
		return nil
	}
	workers := make([]stepPicker, parallel.Cores())
	return s.eachBlock(ctx, len(workers), func(worker int, block *table.Block, runs []Run) error {
		p := &workers[worker]
		p.pick(s, runs)
		if len(p.first) > 0 {
			if err := sink(p.firstSteps(network, block), true); err != nil {
				return err
			}
		}
		if len(p.later) == 0 {
			return nil
		}
		return sink(p.laterSteps(network, block, s.carried), false)
	})
}

// stepPicker turns the rows of a block into rows of a dynamic network.
type stepPicker struct {
	first, later []int32 // rows
	heads        []head  // the later steps whose step before is not the row above
	steps        model.Block
	weights      []float64
}

type head struct{ later, carried int }

func (p *stepPicker) pick(s *Sequences, runs []Run) {
	p.first, p.later, p.heads = p.first[:0], p.later[:0], p.heads[:0]
	for _, run := range runs {
		if s.List[run.Sequence].Incomplete {
			continue
		}
		from := run.Row
		switch {
		case run.Step == 0:
			from++
		case run.Step == 1 && !s.options.Continues:
			p.first = append(p.first, from)
			from++
		default:
			p.heads = append(p.heads, head{len(p.later), run.carried})
		}
		for row := from; row < run.Row+run.Rows; row++ {
			p.later = append(p.later, row)
		}
	}
}

// take begins the block of steps with the cells and weights of some rows.
func (p *stepPicker) take(network *model.Network, block *table.Block, rows []int32) {
	p.steps.Len, p.steps.Stride, p.steps.Weights = len(rows), table.Stride(len(rows)), nil
	p.steps.Cells = model.Resized(p.steps.Cells, len(network.Nodes)*p.steps.Stride)
	for node := range network.Step().Nodes {
		pickRows(p.steps.Column(node), block.Column(node), rows)
	}
	if block.Weights != nil {
		p.weights = model.Resized(p.weights, len(rows))
		pickRows(p.weights, block.Weights, rows)
		p.steps.Weights = p.weights
	}
}

func pickRows[T model.State | float64](dst, column []T, rows []int32) {
	for i, row := range rows {
		dst[i] = column[row]
	}
}

func (p *stepPicker) firstSteps(network *model.Network, block *table.Block) *model.Block {
	p.take(network, block, p.first)
	for node, initial := range network.Dynamics.Initial {
		copy(p.steps.Column(initial), p.steps.Column(node))
	}
	return &p.steps
}

func (p *stepPicker) laterSteps(network *model.Network, block *table.Block, carried []model.State) *model.Block {
	p.take(network, block, p.later)
	for at, row := range p.later {
		p.later[at] = max(row-1, 0)
	}
	for i, node := range network.Dynamics.Interface {
		before := p.steps.Column(network.Dynamics.Before[node])
		pickRows(before, block.Column(node), p.later)
		for _, h := range p.heads {
			before[h.later] = carried[h.carried+i]
		}
	}
	return &p.steps
}
