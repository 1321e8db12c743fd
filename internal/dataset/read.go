package dataset

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

// Options says what the columns of a body are for.
type Options struct {
	Weight         string   // the column of the rows' weights, or ""
	Ignore         []string // columns to skip
	Keep           []string // columns that Load carries through to the answers
	Targets        []int    // nodes that need no column, and read as Missing whatever theirs holds
	ShowTargets    bool     // their columns are read all the same
	UnknownMissing bool     // a cell that is no state reads as Missing
	SkipTotal      bool     // for Load: a last line of totals is no row
	Measured       *int     // a node with cuts whose numbers Load keeps too, even if it is a target

	Sequence string      // the column that tells sequences apart, or ""; Load gives its runs as a block's IDs
	IDs      *table.Kept // where ReadRaw appends them
	Steps    bool        // for Load and ReadRaw: a line of empty cells is a row, and a last line of totals is none

	// Unknown is shown each label that is no state, at least once and perhaps concurrently, as
	// a new state would be named. Unless it fails, the cell is taken as with UnknownMissing.
	Unknown func(node int, label string) error
}

// Summary is what a body held.
type Summary struct {
	Rows           int64
	IgnoredColumns []string         // never nil
	UnknownCells   map[string]int64 // by node: the cells taken as gaps because they name no state; nil if none
	SkippedLines   []int64          // the titles and the total; never nil
}

// Read passes all rows that can be learned from to sink, from several goroutines at once
// and in any order. The block is reused once sink returns. Of several faults in
// the body, the error names the first; sink may have seen any of the rows by then.
func Read(
	ctx context.Context, source Source, network *model.Network, options Options, sink func(*model.Block) error,
) (Summary, error) {
	r := newReading(network, options)
	r.task.SkipEmpty, r.task.SkipTotal = true, true
	r.sink = func(w *worker) error {
		for _, node := range w.unknownNodes {
			replaceUnknown(w.block.Column(node), func(int) {})
		}
		return sink(&w.block)
	}
	return r.run(ctx, source)
}

// reading is one pass over a body. It is the consumer of its format.
type reading struct {
	task    table.Task
	columns binder
	coder   coder
	numbers numberReader
	dialect table.Dialect

	sink      func(*worker) error // takes the worker's block
	blockRows int
	workers   int
	ordered   bool // no block spans two pieces

	turn sync.Mutex // held while a piece is taken

	mutex     sync.Mutex // guards the rest
	summary   Summary
	pieceRows []int64
	failure   error
	failedAt  int // the piece of the failure
}

// coder gives cells their states.
type coder interface {
	// code is given rows that count from 0 only if there is a single worker.
	code(node, row int, value table.Value) (model.State, error)
}

func newReading(network *model.Network, options Options) *reading {
	r := &reading{workers: parallel.Cores(), summary: Summary{SkippedLines: []int64{}}}
	r.task.Consumer = r
	r.columns.network, r.columns.options = network, options
	if network != nil {
		r.task.Model, r.blockRows = &r.columns, network.BlockRows()
		r.coder = stateCoder{network, &r.numbers, options.UnknownMissing, options.Unknown}
	}
	return r
}

func (r *reading) run(ctx context.Context, source Source) (_ Summary, err error) {
	if err := r.columns.prepare(); err != nil {
		return Summary{}, err
	}
	if err := source.read(ctx, &r.task); err != nil {
		return Summary{}, err
	}
	if err := r.numbers.checkPoints(); err != nil {
		return Summary{}, err
	}
	r.summary.Rows = r.rowsBefore(len(r.pieceRows))
	r.summary.IgnoredColumns, err = r.columns.finish(r.summary.Rows)
	return r.summary, err
}

func (r *reading) Bind(names []string) ([]bool, error) { return r.columns.bindHeader(names) }

func (r *reading) Expect(keys iter.Seq[string]) {
	if o := &r.columns.options; r.columns.raw != nil || o.Weight != "" || len(o.Ignore)+len(o.Keep) > 0 {
		r.columns.indexOptions(slices.Collect(keys))
	}
}

func (r *reading) Skip(line int64) { r.summary.SkippedLines = append(r.summary.SkippedLines, line) }

// Read has each worker take its own pieces, so that their bytes are in its cache.
// A body of one piece starts no goroutine.
func (r *reading) Read(ctx context.Context, dialect table.Dialect, pieces table.Pieces) error {
	r.dialect, r.numbers.decimalComma = dialect, dialect.DecimalComma
	first := pieces.NewParser()
	defer first.Close()
	piece := r.take(ctx, pieces, first)
	workers := r.workers
	if pieces.Done() {
		workers = 1
	}
	err := parallel.Workers(ctx, workers, func(ctx context.Context, worker int) error {
		if worker == 0 {
			r.work(ctx, pieces, first, piece)
			return nil
		}
		parser := pieces.NewParser()
		defer parser.Close()
		r.work(ctx, pieces, parser, r.take(ctx, pieces, parser))
		return nil
	})
	if err != nil {
		return err
	}
	if fault, ok := errors.AsType[*table.RowError](r.failure); ok {
		return located(fault.Cause, r.rowsBefore(r.failedAt+1)+1)
	}
	return r.failure
}

// work parses a piece that has been taken, and then others until none is left.
// A failure stops no other worker, since one with an earlier piece may yet find the first fault.
func (r *reading) work(ctx context.Context, pieces table.Pieces, parser table.Parser, piece int) {
	if piece == none {
		return
	}
	w, err := newWorker(ctx, r)
	defer w.release()
	w.piece = piece
	for err == nil && piece != none {
		err = w.parse(parser, piece)
		if err == nil {
			piece = r.take(ctx, pieces, parser)
		}
	}
	if err == nil {
		err = w.flush()
	}
	if err != nil {
		r.fail(w.piece, err)
	}
}

// take gives a parser the next piece and returns its number, or none at the end or after a failure.
func (r *reading) take(ctx context.Context, pieces table.Pieces, parser table.Parser) int {
	if !r.turn.TryLock() {
		budget.Idle(ctx)
		r.turn.Lock()
	}
	defer r.turn.Unlock()
	if pieces.Done() {
		return none
	}
	piece := r.numberPiece()
	if piece == none {
		return none
	}
	if err := parser.Take(ctx); err != nil {
		r.fail(piece, err)
		return none
	}
	return piece
}

func (r *reading) numberPiece() int {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.failure != nil {
		return none
	}
	r.pieceRows = append(r.pieceRows, 0)
	return len(r.pieceRows) - 1
}

// countRows records the rows of a piece, up to any fault.
func (r *reading) countRows(piece int, rows int64) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.pieceRows[piece] = rows
}

func (r *reading) countUnknown(node, cells int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.summary.UnknownCells == nil {
		r.summary.UnknownCells = map[string]int64{}
	}
	r.summary.UnknownCells[r.columns.nodeName(node)] += int64(cells)
}

// fail keeps the failure of the earliest piece. Pieces are taken in order and
// always finished, so that is the same one on any number of cores.
func (r *reading) fail(piece int, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.failure == nil || piece < r.failedAt {
		r.failure, r.failedAt = err, piece
	}
}

func (r *reading) rowsBefore(piece int) (rows int64) {
	for _, count := range r.pieceRows[:piece] {
		rows += count
	}
	return rows
}

// located begins the detail of a fault with its place.
func located(fault model.Error, row int64) error {
	var place strings.Builder
	fmt.Fprintf(&place, "row %d", row)
	if fault.Line > 0 {
		fmt.Fprintf(&place, " (line %d)", fault.Line)
	}
	if fault.Column != "" && fault.Column != fault.Node {
		fmt.Fprintf(&place, ", column %s", model.Quote(fault.Column))
	}
	fault.Row, fault.Detail = row, place.String()+": "+fault.Detail
	return &fault
}
