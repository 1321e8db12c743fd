package learn

import (
	"context"
	"sync"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/learn/tally"
	"github.com/bayesd/bayesd/internal/model"
)

// Counter turns the blocks of one request into a Batch. What it reserves stays so until the request ends.
type Counter struct {
	ctx            context.Context
	before         *Posterior
	mostIncomplete int

	lock           sync.Mutex
	idle           []*counting
	incomplete     model.RowMerger
	memory         budget.Reservation // for the incomplete rows
	completeRows   int64
	incompleteRows int64
}

// counting is the state of one call of Add at a time.
type counting struct {
	ctx                  context.Context // for reservations
	complete, impossible *tally.Tally
	weights, unlikely    []float64
	highest              []model.State
	gapRows              model.Rows
	zeros                zeroFinder
}

// NewCounter returns a Counter that scores rows under p, and refuses more than so many distinct incomplete ones.
func NewCounter(ctx context.Context, p *Posterior, maxIncompleteRows int) *Counter {
	return &Counter{ctx: ctx, before: p, mostIncomplete: maxIncompleteRows}
}

// Add counts a block, and keeps nothing of it. It is safe for concurrent use.
func (c *Counter) Add(block *model.Block) error { return c.add(block, c.before.Network.Order) }

// AddSteps is Add for steps of complete sequences, which are all first ones or all later ones. The block
// has a column for each node of the two slices, but only those of tally.StepTables' families are read.
func (c *Counter) AddSteps(block *model.Block, first bool) error {
	steps := *block
	steps.Gaps = false
	return c.add(&steps, tally.StepTables(c.before.Network, first))
}

// AddSequences keeps a copy of incomplete sequences. It is safe for concurrent use.
func (c *Counter) AddSequences(sequences model.Rows) error {
	return c.keep(budget.Fork(c.ctx), sequences)
}

func (c *Counter) add(block *model.Block, nodes []int) error {
	work := c.take()
	if err := work.count(block, nodes); err != nil {
		return err
	}
	err := c.keep(work.ctx, work.gapRows)
	c.lock.Lock()
	defer c.lock.Unlock()
	c.idle = append(c.idle, work)
	c.completeRows += int64(block.Len - work.gapRows.Len())
	return err
}

func (c *Counter) take() *counting {
	c.lock.Lock()
	defer c.lock.Unlock()
	if last := len(c.idle) - 1; last >= 0 {
		work := c.idle[last]
		c.idle = c.idle[:last]
		return work
	}
	network := c.before.Network
	return &counting{
		ctx:        budget.Fork(c.ctx),
		complete:   tally.New(network),
		impossible: tally.New(network),
		gapRows:    model.Rows{Width: len(network.Nodes)},
		zeros:      zeroFinder{posterior: c.before},
	}
}

// keep merges incomplete rows with the earlier ones.
func (c *Counter) keep(ctx context.Context, rows model.Rows) error {
	if rows.Len() == 0 {
		return nil
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	const rowBytes = 2*16 + 32 // growing a list takes its size twice, and there is an index
	held := c.incomplete.Rows()
	cells := len(held.Cells) + len(rows.Cells)
	bytes := 2*2*int64(cells) + rowBytes*int64(held.Len()+rows.Len())
	if err := c.memory.Cover(ctx, bytes); err != nil {
		return err
	}
	for row, weight := range rows.All() {
		if weight > 0 {
			c.incomplete.Add(row, weight)
		}
	}
	network := c.before.Network
	c.incompleteRows += int64(network.Steps(rows.Len(), len(rows.Cells)))
	if held := c.incomplete.Rows(); network.Steps(held.Len(), len(held.Cells)) > c.mostIncomplete {
		return model.Errorf(model.TooLarge,
			"the batch has more than %d distinct incomplete rows, which is the most that a model may keep", c.mostIncomplete)
	}
	return nil
}

// count tallies a block's complete rows, and leaves the others in gapRows.
func (w *counting) count(block *model.Block, nodes []int) error {
	weights := block.Weights
	if weights != nil {
		weights = weights[:block.Len]
	}
	w.gapRows.Cells, w.gapRows.Weights = w.gapRows.Cells[:0], w.gapRows.Weights[:0]
	if block.Gaps {
		weights = w.setAsideIncomplete(block, weights)
	}
	if w.gapRows.Len() == block.Len {
		return nil
	}
	if err := w.complete.Add(w.ctx, block, weights, nodes); err != nil {
		return err
	}
	w.unlikely = w.unlikely[:0]
	for _, node := range nodes {
		w.zeros.find(block, node, w.complete.IsDense(node), func(row int) {
			if len(w.unlikely) == 0 {
				w.unlikely = append(w.unlikely, make([]float64, block.Len)...)
			}
			w.unlikely[row] = tally.WeightOf(weights, row)
		})
	}
	if len(w.unlikely) == 0 {
		return nil
	}
	return w.impossible.Add(w.ctx, block, w.unlikely, nodes)
}

// setAsideIncomplete copies the rows with gaps to gapRows, and returns weights in which they have 0.
func (w *counting) setAsideIncomplete(block *model.Block, weights []float64) []float64 {
	w.highest = model.Resized(w.highest, block.Len)
	clear(w.highest)
	found := false
	for node := range w.gapRows.Width {
		if column := block.Column(node); model.HasGap(column) {
			found = true
			for row, state := range column {
				w.highest[row] = max(w.highest[row], state)
			}
		}
	}
	if !found {
		return weights
	}
	w.weights = model.Resized(w.weights, block.Len)
	for row, highest := range w.highest {
		w.weights[row] = block.Weight(row)
		if highest == model.Missing {
			w.gapRows.Cells = block.AppendRow(w.gapRows.Cells, row, w.gapRows.Width)
			w.gapRows.Weights = append(w.gapRows.Weights, w.weights[row])
			w.weights[row] = 0
		}
	}
	return w.weights
}

// Finish returns what the blocks add up to, and the score of their complete rows. No Add may be running or follow.
func (c *Counter) Finish() (*model.Batch, Score, error) {
	batch := &model.Batch{
		Network: c.before.Network, Incomplete: c.incomplete.Rows(),
		Rows: c.completeRows + c.incompleteRows, IncompleteRows: c.incompleteRows,
	}
	var score Score
	var impossible model.Delta
	for _, work := range c.idle {
		counts, err := work.complete.Delta(c.ctx)
		if err != nil {
			return nil, score, err
		}
		batch.Complete = tally.AddScaled(batch.Complete, 1, counts)
		batch.CompleteWeight += work.complete.Weight()
		if counts, err = work.impossible.Delta(c.ctx); err != nil {
			return nil, score, err
		}
		impossible = tally.AddScaled(impossible, 1, counts)
		score.Impossible += work.impossible.Weight()
	}
	score.Scored = model.Less(batch.CompleteWeight, score.Impossible)
	if score.Scored == 0 {
		return batch, score, nil
	}
	var err error
	score.LogLoss, err = c.before.logLoss(c.ctx, tally.AddScaled(batch.Complete, -1, impossible))
	return batch, score, err
}

// release gives back the memory of the counter and its batch before the request ends.
func (c *Counter) release() {
	c.memory.Release()
	for _, work := range c.idle {
		work.complete.Release()
		work.impossible.Release()
	}
}
