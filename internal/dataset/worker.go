package dataset

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/dataset/lookup"
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// maxLookupBytes bounds the lookup tables of one worker.
const maxLookupBytes = 8 << 20

// worker is the sink of one parser. It gathers rows in a block of its own.
type worker struct {
	ctx       context.Context
	reading   *reading
	piece     int
	pieceRows int64 // finished so far
	flushed   int   // rows of all its earlier blocks

	block        model.Block
	weights      []float64
	numbers      []float64 // of the measured node, NaN until a cell gives one; nil without that
	kept         []table.Kept
	ids          table.Runs // the memory in which a Spool finds them
	absent       bool       // some node had no cell in some row of the block
	unknownNodes []int      // those with unknownState in the block, while the sink has it

	nodes       []nodeCells
	lookupBytes int
	memory      budget.Reservation

	// Of a body without a header.
	keys       []*field
	uses       columnUses
	lastKeys   []int    // those of the object before
	lastFields []*field // theirs
	keyless    []int    // the nodes that it gave no state
}

// nodeCells is what a node's cells have been so far.
type nodeCells struct {
	states        lookup.Table
	gaps, unknown bool
	dictionary    int           // of the last column that had one
	byEntry       []model.State // of that; Uncoded until a row has shown the entry
}

var workers = sync.Pool{New: func() any { return new(worker) }}

// newWorker returns one that must be released, even with an error.
func newWorker(ctx context.Context, r *reading) (*worker, error) {
	w := workers.Get().(*worker)
	*w = worker{
		ctx: ctx, reading: r, nodes: w.nodes[:0], weights: w.weights,
		block: model.Block{Stride: table.Stride(r.blockRows), Cells: w.block.Cells},
		kept:  make([]table.Kept, len(r.columns.options.Keep)),
	}
	nodes := r.columns.Nodes()
	if err := w.reserve(nodes); err != nil {
		return w, err
	}
	if r.columns.options.Weight != "" {
		w.weights = model.Resized(w.weights, r.blockRows)
	}
	if r.columns.options.Measured != nil {
		w.numbers = slices.Repeat([]float64{math.NaN()}, r.blockRows)
	}
	w.nodes = atLeast(w.nodes, nodes)
	w.block.Cells = model.Resized(w.block.Cells, nodes*w.block.Stride)
	return w, nil
}

// reserve covers a block of so many nodes, and what has grown beside it.
func (w *worker) reserve(nodes int) error {
	const nodeBytes = 128
	bytes := nodes*(2*w.block.Stride+nodeBytes) + 16*w.block.Stride + w.lookupBytes
	for i := range w.kept {
		bytes += 3 * (cap(w.kept[i].Data) + 4*cap(w.kept[i].Ends)) // also as runs, and in a Spool
	}
	return w.memory.Cover(w.ctx, int64(bytes))
}

func (w *worker) release() {
	w.memory.Release()
	clear(w.nodes)
	*w = worker{nodes: w.nodes, weights: w.weights, block: model.Block{Cells: w.block.Cells}}
	if cap(w.block.Cells) <= 1<<20 {
		workers.Put(w)
	}
}

func (w *worker) parse(parser table.Parser, piece int) error {
	w.piece, w.pieceRows = piece, 0
	if err := budget.Yield(w.ctx); err != nil {
		return err
	}
	err := parser.Parse(w.ctx, w)
	w.reading.countRows(piece, w.pieceRows)
	if err == nil && w.reading.ordered {
		return w.flush()
	}
	return err
}

// room returns how many more rows the block takes, which is at least one.
func (w *worker) room() int { return w.reading.blockRows - w.block.Len }

// states returns a node's cells in the next rows of the block.
func (w *worker) states(node, rows int) []model.State {
	return w.block.Cells[node*w.block.Stride+w.block.Len:][:rows]
}

// leaveOut makes a node Missing in the next rows of the block.
func (w *worker) leaveOut(node, rows int) {
	w.absent = true
	model.Fill(w.states(node, rows), model.Missing)
}

// advance counts the next rows of the block as finished.
func (w *worker) advance(rows int) error {
	if err := w.checkDecisions(rows); err != nil {
		return err
	}
	w.block.Len += rows
	w.pieceRows += int64(rows)
	if w.room() == 0 {
		return w.flush()
	}
	return nil
}

// flush hands the block to the sink, and empties it.
func (w *worker) flush() error {
	b := &w.block
	if b.Len == 0 {
		return nil
	}
	w.countUnknown()
	b.Gaps = w.absent || len(w.unknownNodes) > 0
	for node := 0; node < len(w.nodes) && !b.Gaps; node++ {
		b.Gaps = w.nodes[node].gaps && slices.Contains(b.Column(node), model.Missing)
	}
	if w.reading.columns.options.Weight != "" {
		b.Weights = w.weights[:b.Len]
	}
	for i := range w.kept {
		w.kept[i].PadTo(b.Len)
	}
	if err := w.reserve(len(w.nodes)); err != nil {
		return err
	}
	if err := w.reading.sink(w); err != nil {
		return err
	}
	w.flushed += b.Len
	model.Fill(w.numbers, math.NaN())
	b.Len, w.absent = 0, false
	for i, kept := range w.kept {
		w.kept[i] = table.Kept{Data: kept.Data[:0], Ends: kept.Ends[:0]}
	}
	return budget.Yield(w.ctx)
}

func (w *worker) countUnknown() {
	w.unknownNodes = w.unknownNodes[:0]
	for node := range w.nodes {
		if !w.nodes[node].unknown {
			continue
		}
		count := 0
		for _, state := range w.block.Column(node) {
			if state == unknownState {
				count++
			}
		}
		if count > 0 {
			w.unknownNodes = append(w.unknownNodes, node)
			w.reading.countUnknown(node, count)
		}
	}
}
