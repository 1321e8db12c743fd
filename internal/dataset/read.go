package dataset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

// Options says what the columns of a body are for.
type Options struct {
	Weight         string   // the column of the rows' weights, or ""
	Ignore         []string // columns to skip
	Keep           []string // columns that Load carries through to the answers
	Targets        []int    // nodes that need no column, and read as Missing whatever theirs holds
	UnknownMissing bool     // a cell that is no state reads as Missing
}

// Summary is what a body held.
type Summary struct {
	Rows           int64
	IgnoredColumns []string         // never nil
	UnknownCells   map[string]int64 // by node: the cells taken as gaps because they name no state; nil if none
	SkippedLines   []int64          // the titles and the total; never nil
}

// Read passes all rows of a source to sink, from several goroutines at once and
// in any order. The block is reused once sink returns. Of several faults in
// the body, the error names the first; sink may have seen any of the rows by then.
func Read(ctx context.Context, source Source, network *model.Network, options Options, sink func(*model.Block) error) (Summary, error) {
	r := newReading(ctx, network, options)
	r.sink = func(w *worker) error { return sink(&w.block) }
	return r.run(source)
}

// reading is one pass over a body.
type reading struct {
	ctx           context.Context
	network       *model.Network // nil while its nodes are being discovered
	collector     Collector
	collected     int
	rawNames      []string
	options       Options
	columns       binder
	syntax        syntax
	semicolon     bool        // the delimiter is one, so a comma in a number is a decimal mark
	decimalPoints atomic.Bool // some number has shown that a point is one too

	sink      func(*worker) error // takes the worker's block
	blockRows int
	workers   int
	ordered   bool // no block spans two pieces

	turn sync.Mutex // held while a piece is taken

	mutex     sync.Mutex // guards the rest
	pieceRows []int64
	failure   error
	failedAt  int    // the piece of the failure
	doubtful  string // a number whose point may separate thousands
}

func newReading(ctx context.Context, network *model.Network, options Options) *reading {
	r := &reading{ctx: ctx, network: network, options: options, workers: parallel.Cores()}
	if network != nil {
		r.blockRows = network.BlockRows()
		r.options.Ignore = slices.Concat(options.Ignore, network.Ignore)
	}
	return r
}

func (r *reading) run(source Source) (Summary, error) {
	if err := r.columns.prepare(r); err != nil {
		return Summary{}, err
	}
	if err := r.read(source); err != nil {
		return Summary{}, err
	}
	if err := r.checkPoints(); err != nil {
		return Summary{}, err
	}
	rows := r.rowsBefore(len(r.pieceRows))
	ignored, err := r.columns.finish(rows)
	return Summary{Rows: rows, IgnoredColumns: ignored, SkippedLines: []int64{}}, err
}

// pieces is a body cut into runs of whole rows.
type pieces interface {
	// next moves the next piece to a worker. Calls do not overlap.
	next(*worker) error
	// exhausted reports whether no piece is left.
	exhausted() bool
	// parse adds the rows of a worker's piece to its block.
	parse(*worker) error
}

// parseAll parses the pieces on all cores. Each worker reads its own piece, so
// the bytes are in its cache, and a body of one piece starts no goroutine.
func (r *reading) parseAll(p pieces) error {
	var others sync.WaitGroup
	r.work(p, func() {
		for range r.workers - 1 {
			others.Go(func() { r.work(p, nil) })
		}
	})
	others.Wait()
	if fault, ok := errors.AsType[*rowFault](r.failure); ok {
		return fault.located(r.rowsBefore(r.failedAt))
	}
	return r.failure
}

// work parses pieces until none is left. If the first is not the last, it calls recruit.
func (r *reading) work(p pieces, recruit func()) {
	w := newWorker(r)
	err := parallel.Recovering(func() error {
		for {
			taken, more, err := r.take(p, w)
			if err != nil {
				return err
			} else if !taken {
				return w.flush()
			}
			if more && recruit != nil {
				recruit()
				recruit = nil
			}
			if err := w.parsePiece(p); err != nil {
				return err
			}
		}
	})
	if err != nil {
		r.fail(w.piece, err)
	}
	w.release()
}

func (r *reading) take(p pieces, w *worker) (taken, more bool, err error) {
	r.turn.Lock()
	defer r.turn.Unlock()
	if p.exhausted() || !r.number(w) {
		return false, false, nil
	}
	if err = r.ctx.Err(); err == nil {
		err = p.next(w)
	}
	if err != nil {
		r.fail(w.piece, err) // before the next worker's turn
	}
	return true, !p.exhausted(), err
}

// number gives a worker the number of the next piece, unless reading has failed.
func (r *reading) number(w *worker) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.failure != nil {
		return false
	}
	w.piece, w.pieceRows = len(r.pieceRows), 0
	r.pieceRows = append(r.pieceRows, 0)
	return true
}

func (w *worker) parsePiece(p pieces) error {
	if err := p.parse(w); err != nil {
		return err
	}
	w.reading.mutex.Lock()
	w.reading.pieceRows[w.piece] = w.pieceRows
	w.reading.mutex.Unlock()
	if w.reading.ordered {
		return w.flush()
	}
	return nil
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

// rowFault is an error whose Row counts from the start of its piece.
type rowFault struct{ cause model.Error }

func (f *rowFault) Error() string { return f.cause.Detail }

// faultAt places a client's error in a row of a piece, counted from 0. A line of 0 is unknown.
func faultAt(err error, row, line int64) error {
	cause, ok := errors.AsType[*model.Error](err)
	if !ok {
		return err
	}
	fault := &rowFault{*cause}
	fault.cause.Row, fault.cause.Line = row+1, line
	return fault
}

func (f *rowFault) located(rowsBefore int64) error {
	err := f.cause
	err.Row += rowsBefore
	var place strings.Builder
	fmt.Fprintf(&place, "row %d", err.Row)
	if err.Line > 0 {
		fmt.Fprintf(&place, " (line %d)", err.Line)
	}
	if err.Column != "" && err.Column != err.Node {
		fmt.Fprintf(&place, ", column %s", model.Quote(err.Column))
	}
	err.Detail = place.String() + ": " + err.Detail
	return &err
}

// inColumn names the column of a client's error.
func inColumn(err error, column string) error {
	if cause, ok := errors.AsType[*model.Error](err); ok {
		cause.Column = column
	}
	return err
}
