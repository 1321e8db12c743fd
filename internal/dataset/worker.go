package dataset

import (
	"slices"
	"sync"

	"github.com/bayesd/bayesd/internal/model"
)

// tableBudget bounds the bytes of one worker's cell tables.
const tableBudget = 8 << 20

// worker parses pieces into a block of its own.
type worker struct {
	reading   *reading
	piece     int
	pieceRows int64 // finished so far

	block   model.Block
	weights []float64
	kept    []keptColumn
	tables  []cellTable // by node
	budget  int
	absent  bool // some node had no cell in some row of the block

	chunk   chunk
	csv     csvScanner
	json    jsonScanner
	members members
	scratch []byte
}

var workers = sync.Pool{New: func() any { return new(worker) }}

func newWorker(r *reading) *worker {
	w := workers.Get().(*worker)
	w.reading, w.piece, w.budget, w.absent = r, 0, tableBudget, false
	w.block = model.Block{Stride: strideFor(r.blockRows), Cells: w.block.Cells[:0]}
	if r.options.Weight != "" {
		w.weights = model.Resized(w.weights, r.blockRows)
	}
	w.members.prepare(r)
	w.kept = atLeast(w.kept, len(r.options.Keep))
	w.tables = atLeast(w.tables, r.nodeCount())
	w.block.Cells = model.Resized(w.block.Cells, len(w.tables)*w.block.Stride)
	return w
}

// strideFor keeps the columns of a block from sharing the same few cache sets.
func strideFor(rows int) int { return (rows+31)&^31 | 32 }

func (w *worker) release() {
	clear(w.tables)
	w.reading, w.kept, w.tables = nil, nil, w.tables[:0]
	if max(cap(w.chunk.text), cap(w.scratch), cap(w.csv.bounds), w.members.keyBytes) <= 4<<20 {
		workers.Put(w)
	}
}

func (r *reading) nodeCount() int {
	if r.network == nil {
		return len(r.rawNames)
	}
	return len(r.network.Nodes)
}

func (r *reading) nodeName(node int) string {
	if r.network == nil {
		return r.rawNames[node]
	}
	return r.network.Nodes[node].Name
}

// widen adds a column of gaps for each node that has been discovered since.
func (w *worker) widen() {
	for len(w.tables) < w.reading.nodeCount() {
		w.tables = append(w.tables, cellTable{})
		w.block.Cells = append(w.block.Cells, slices.Repeat([]model.State{model.Missing}, w.block.Stride)...)
	}
}

// room returns how many more rows the block takes, which is at least one.
func (w *worker) room() int { return w.reading.blockRows - w.block.Len }

// states returns a node's cells in the next rows of the block.
func (w *worker) states(node, rows int) []model.State {
	return w.block.Cells[node*w.block.Stride+w.block.Len:][:rows]
}

// leaveOut makes some nodes Missing in the next rows of the block.
func (w *worker) leaveOut(nodes []int, rows int) {
	for _, node := range nodes {
		w.absent = true
		model.Fill(w.states(node, rows), model.Missing)
	}
}

// absentNodes returns the nodes whose states no field gives.
func (r *reading) absentNodes(fields []field) (absent []int) {
	given := make([]bool, r.nodeCount())
	for _, f := range fields {
		if f.node != none {
			given[f.node] = true
		}
	}
	for node := range given {
		if !given[node] {
			absent = append(absent, node)
		}
	}
	return absent
}

// advance counts the next rows of the block as finished.
func (w *worker) advance(rows int) error {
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
	b.Gaps = w.absent
	for node := 0; node < len(w.tables) && !b.Gaps; node++ {
		b.Gaps = w.tables[node].gaps && slices.Contains(b.Column(node), model.Missing)
	}
	if w.reading.options.Weight != "" {
		b.Weights = w.weights[:b.Len]
	}
	for i := range w.kept {
		w.kept[i].padTo(b.Len)
	}
	err := w.reading.sink(w)
	b.Len, w.absent = 0, false
	for i := range w.kept {
		w.kept[i].reset()
	}
	if err != nil {
		return err
	}
	return w.reading.ctx.Err()
}
