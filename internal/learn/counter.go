package learn

import (
	"context"
	"sync"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/learn/gaps"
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
	memory         budget.Reservation // for so many incomplete rows:
	reservedRows   int
	rows           int64
	incompleteRows int64
}

// counting is the state of one call of Add at a time.
type counting struct {
	ctx                  context.Context // for reservations
	complete, impossible tally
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
func (c *Counter) Add(block *model.Block) error {
	work := c.take()
	if err := work.count(block); err != nil {
		return err
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	c.idle = append(c.idle, work)
	c.rows += int64(block.Len)
	c.incompleteRows += int64(work.gapRows.Len())
	return c.keep(work.ctx, work.gapRows)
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
		complete:   tally{network: network},
		impossible: tally{network: network},
		gapRows:    model.Rows{Width: len(network.Nodes)},
		zeros:      zeroFinder{posterior: c.before},
	}
}

// keep merges incomplete rows with the earlier ones.
func (c *Counter) keep(ctx context.Context, rows model.Rows) error {
	const indexBytes = 32
	if more := c.incomplete.Rows().Len() + rows.Len() - c.reservedRows; more > 0 {
		// Growing a list takes its size twice.
		if err := c.memory.Grow(ctx, 2*gaps.RowBytes(more, rows.Width)+indexBytes*int64(more)); err != nil {
			return err
		}
		c.reservedRows += more
	}
	for row, weight := range rows.Weights {
		if weight > 0 {
			c.incomplete.Add(rows.Row(row), weight)
		}
	}
	if c.incomplete.Rows().Len() > c.mostIncomplete {
		return model.Errorf(model.TooLarge,
			"the batch has more than %d distinct incomplete rows, which is the most that a model may keep", c.mostIncomplete)
	}
	return nil
}

// count tallies a block's complete rows, and leaves the others in gapRows.
func (w *counting) count(block *model.Block) error {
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
	if err := w.complete.add(w.ctx, block, weights); err != nil {
		return err
	}
	w.unlikely = w.unlikely[:0]
	for node := range w.gapRows.Width {
		w.zeros.find(block, node, w.complete.isDense(node), func(row int) {
			if len(w.unlikely) == 0 {
				w.unlikely = append(w.unlikely, make([]float64, block.Len)...)
			}
			w.unlikely[row] = weightOf(weights, row)
		})
	}
	if len(w.unlikely) == 0 {
		return nil
	}
	return w.impossible.add(w.ctx, block, w.unlikely)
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
		Network: c.before.Network, Incomplete: c.incomplete.Rows(), Rows: c.rows, IncompleteRows: c.incompleteRows,
	}
	var score Score
	var impossible model.Delta
	for _, work := range c.idle {
		counts, err := work.complete.delta(c.ctx)
		if err != nil {
			return nil, score, err
		}
		batch.Complete = addDeltas(batch.Complete, counts, 1)
		batch.CompleteWeight += work.complete.weight
		if counts, err = work.impossible.delta(c.ctx); err != nil {
			return nil, score, err
		}
		impossible = addDeltas(impossible, counts, 1)
		score.Impossible += work.impossible.weight
	}
	score.Scored = model.Less(batch.CompleteWeight, score.Impossible)
	if score.Scored == 0 {
		return batch, score, nil
	}
	var err error
	score.LogLoss, err = c.before.logLoss(c.ctx, addDeltas(batch.Complete, impossible, -1))
	return batch, score, err
}

// release gives back the memory of the counter and its batch before the request ends.
func (c *Counter) release() {
	c.memory.Release()
	for _, work := range c.idle {
		work.complete.memory.Release()
		work.impossible.memory.Release()
	}
}
