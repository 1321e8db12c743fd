// Package output writes rows, and the results for rows, as CSV, JSON or NDJSON.
package output

import (
	"context"
	"io"
	"sync"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/parallel"
)

// Format is a form of answers.
type Format int

// The forms of answers.
const (
	JSON Format = iota
	NDJSON
	CSV
)

// rowEnd is what follows each row.
func (f Format) rowEnd() byte {
	if f == JSON {
		return ','
	}
	return '\n'
}

// pieceFunc appends the piece that has an index to dst.
type pieceFunc func(ctx context.Context, index int64, dst []byte) ([]byte, error)

// pieces is text that is made in parts.
type pieces struct {
	count int64
	// newWorker is called for each goroutine. Pieces that do not reserve their memory have that done once they exist.
	newWorker func(*budget.Reservation) pieceFunc
}

// WriteInOrder writes the pieces 0 to count-1 in order. They are made on all
// cores, each appended to an empty buffer, and only a few exist at a time.
func WriteInOrder(
	ctx context.Context, w io.Writer, count int64, piece func(index int64, dst []byte) ([]byte, error),
) error {
	worker := func(_ context.Context, index int64, dst []byte) ([]byte, error) { return piece(index, dst) }
	return pieces{count: count, newWorker: func(*budget.Reservation) pieceFunc { return worker }}.write(ctx, w)
}

var pieceBuffers = sync.Pool{New: func() any { return new([]byte) }}

// write has its workers stand in a ring, and pass on the turn to write. There is
// one more than there are cores, since one of them waits for the client.
func (p pieces) write(ctx context.Context, w io.Writer) error {
	if p.count <= 0 {
		return nil
	}
	turns := make([]chan struct{}, min(p.count, int64(parallel.Cores())+1))
	for i := range turns {
		turns[i] = make(chan struct{}, 1)
	}
	turns[0] <- struct{}{}
	return parallel.Workers(ctx, len(turns), func(ctx context.Context, worker int) (err error) {
		var memory budget.Reservation
		defer memory.Release()
		piece, buffer := p.newWorker(&memory), pieceBuffers.Get().(*[]byte)
		for index := int64(worker); index < p.count; index += int64(len(turns)) {
			if err := budget.Yield(ctx); err != nil {
				return err
			}
			*buffer, err = piece(ctx, index, (*buffer)[:0])
			if err != nil {
				return err
			}
			if err := memory.Cover(ctx, int64(len(*buffer))); err != nil {
				return err
			}
			if err := writeInTurn(ctx, w, *buffer, turns[worker]); err != nil {
				return err
			}
			turns[(worker+1)%len(turns)] <- struct{}{}
		}
		if cap(*buffer) <= 8<<20 {
			pieceBuffers.Put(buffer)
		}
		return nil
	})
}

func writeInTurn(ctx context.Context, w io.Writer, text []byte, turn <-chan struct{}) error {
	budget.Idle(ctx)
	select {
	case <-turn:
		_, err := w.Write(text)
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// writeTable writes pieces of rows, each row with its rowEnd, below a CSV header or as a JSON list.
func (p pieces) writeTable(ctx context.Context, w io.Writer, format Format, header []byte) error {
	if format == JSON {
		header = []byte("[")
	}
	if p.count == 0 {
		if format == JSON {
			header = []byte("[]")
		}
		_, err := w.Write(header)
		return err
	}
	framed := p
	framed.newWorker = func(memory *budget.Reservation) pieceFunc {
		piece := p.newWorker(memory)
		return func(ctx context.Context, index int64, dst []byte) ([]byte, error) {
			if index == 0 {
				dst = append(dst, header...)
			}
			dst, err := piece(ctx, index, dst)
			if err == nil && format == JSON && index == p.count-1 {
				dst = closeWith(dst, ']')
			}
			return dst, err
		}
	}
	return framed.write(ctx, w)
}
