package dynamic

import (
	"context"
	"math"

	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/infer/kernel"
	"github.com/bayesd/bayesd/internal/parallel"
)

// crew is the walkers of a series. They take its sequences a shard at a time. Shards follow
// from the data alone, so that sums and draws do not depend on the number of cores.
type crew struct {
	*series
	*matrices
	walkers []*walker
	shards  [][2]int // the first sequence of each, and the one after its last

	widest       int // cells of a message
	segmentCells int
}

// shortestSegment is a variable so that tests reach several segments with short sequences.
var shortestSegment = 1 << 17

// newCrew sorts the steps of a series. The caller closes it, after an error too.
func newCrew(ctx context.Context, s *series) (*crew, error) {
	c := &crew{series: s, walkers: make([]*walker, parallel.Cores())}
	for i := range c.walkers {
		c.walkers[i] = &walker{stepper: stepper{series: s, ctx: ctx, zeroLog: math.Inf(-1)}}
	}
	err := s.sortSteps(ctx)
	if err == nil {
		c.matrices, err = c.walkers[0].newMatrices(ctx)
	}
	if err == nil {
		c.divide()
	}
	return c, err
}

func (c *crew) close() {
	c.memory.Release()
	for _, w := range c.walkers {
		w.release()
	}
}

// divide chooses the shards, and the size of a segment.
func (c *crew) divide() {
	const mostShards, fewestSteps = 16, 1024
	total := 0 // cells of all messages
	c.widest = kernel.Lanes
	for i := range c.kinds {
		k := &c.kinds[i]
		c.widest = max(c.widest, padded(k.inCells), k.padded)
		total += k.steps * k.padded
	}
	// With segments near the geometric mean, they and their checkpoints take about the same memory.
	balanced := int(math.Sqrt(float64(total) * float64(c.widest)))
	c.segmentCells = 2*c.widest + min(total, shortestSegment)
	if c.goal.goesBack() {
		c.segmentCells = max(c.segmentCells, balanced)
	}

	affordable := int(c.limit / 8 / c.shardBytes())
	shards := max(min(mostShards, len(c.kindAt)/fewestSteps, affordable), 1)
	from := 0
	for sequence := range c.sequences.Len() {
		if _, to := c.span(sequence); to*shards >= (len(c.shards)+1)*len(c.kindAt) {
			c.shards = append(c.shards, [2]int{from, sequence + 1})
			from = sequence + 1
		}
	}
	if from < c.sequences.Len() {
		c.shards = append(c.shards, [2]int{from, c.sequences.Len()})
	}
}

// shardBytes returns the memory of the sums and counts that a shard may need.
func (c *crew) shardBytes() int64 { return 8 * int64(len(c.cells)+c.network.Cells()) }

// each calls work on all cores, for each index below count.
func (c *crew) each(ctx context.Context, count int, work func(w *walker, index int) error) error {
	return parallel.EachAmong(ctx, len(c.walkers), count, func(ctx context.Context, worker, index int) error {
		w := c.walkers[worker]
		w.ctx = ctx
		return work(w, index)
	})
}

// walk works out the matrices under some tables, and calls work for each shard.
func (c *crew) walk(ctx context.Context, tables infer.Tables, work func(w *walker, shard int) error) error {
	for _, w := range c.walkers {
		w.tables = byStep(c.network, tables)
	}
	err := c.each(ctx, len(c.tabulations), func(w *walker, i int) error { return w.tabulate(c.tabulations[i], c.cells) })
	if err != nil {
		return err
	}
	return c.each(ctx, len(c.shards), func(w *walker, shard int) error {
		if err := c.equip(w); err != nil {
			return err
		}
		return work(w, shard)
	})
}

// equip gives a walker its memory, when it is first needed.
func (c *crew) equip(w *walker) error {
	const bytesPerCell = 8 + 8 + 9 // itself, and its shares of a checkpoint and of a mark
	if w.cells != nil {
		return nil
	}
	if err := w.memory.Grow(w.ctx, int64(bytesPerCell*c.segmentCells+4*8*c.widest)); err != nil {
		return err
	}
	steps := c.segmentCells / kernel.Lanes
	w.matrices, w.cells = c.cells, make([]float64, c.segmentCells)
	w.marks, w.places = make([]mark, 0, steps), make([]int32, steps)
	w.belief = belief{cells: make([]float64, 2*c.widest), next: make([]float64, 2*c.widest)}
	if c.goal != smoothing {
		return nil
	}
	if err := w.memory.Grow(w.ctx, 8*int64(len(c.cells))); err != nil {
		return err
	}
	w.sums = make([]float64, len(c.cells))
	return nil
}
