package scan

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/dataset/table"
)

// ChunkBytes is how much text a parser takes at first. Tests lower it.
var ChunkBytes = 256 << 10

// chunkGrowth is the factor by which chunks grow in a long body, where fewer
// reads and turns gain more than the larger chunks lose in the cache.
const chunkGrowth = 4

// Chunk is text, and where it stood.
type Chunk struct {
	Text    []byte // padded
	Line    int64  // the number of the line on which it begins; 0 if unknown
	LineEnd byte
}

// LineAt returns the number of the line on which a position lies, or 0 if that is unknown.
func (c *Chunk) LineAt(position int) int64 {
	if c.Line == 0 {
		return 0
	}
	return c.Line + int64(bytes.Count(c.Text[:position], []byte{c.LineEnd}))
}

// IsUsual reports whether the chunk's memory is small enough to be kept for another body.
func (c *Chunk) IsUsual() bool { return cap(c.Text) <= 2*chunkGrowth*ChunkBytes+table.Padding }

// Stream hands out a body in chunks that end where its user says. Those who take them reserve their memory.
type Stream struct {
	Chunk       // read but not yet taken
	Ended  bool // that is all that is left
	body   io.Reader
	taken  int // chunks so far
	memory budget.Reservation
}

var streams = sync.Pool{New: func() any { return new(Stream) }}

// NewStream returns a stream, which must be closed.
func NewStream(body io.Reader) *Stream {
	s := streams.Get().(*Stream)
	*s = Stream{Chunk: Chunk{Text: s.Text[:0], Line: 1, LineEnd: '\n'}, body: body}
	return s
}

// Close gives the stream's memory back.
func (s *Stream) Close() {
	s.memory.Release()
	s.body = nil
	if s.IsUsual() {
		streams.Put(s)
	}
}

// fill reads until there is text of at least the given size, or the body ends.
func (s *Stream) fill(ctx context.Context, size int) error {
	if s.Ended || len(s.Text) >= size {
		return nil
	}
	if err := s.memory.Cover(ctx, int64(size+size/2)); err != nil { // with its masks
		return err
	}
	budget.Idle(ctx)
	s.Text = table.Padded(s.Text, size)
	for len(s.Text) < size && !s.Ended {
		n, err := s.body.Read(s.Text[len(s.Text):size])
		s.Text = s.Text[:len(s.Text)+n]
		s.Ended = errors.Is(err, io.EOF)
		if err != nil && !s.Ended {
			return err
		}
	}
	return ctx.Err()
}

// FillUntil reads a chunk, and then more until enough is content, the body ends
// or the text is longer than any record may be. It returns enough's last word.
func (s *Stream) FillUntil(ctx context.Context, enough func() bool) (bool, error) {
	size := ChunkBytes
	if s.taken >= 8 { // the first chunks are small, so that a short body is still shared among the cores
		size *= chunkGrowth
	}
	for {
		if err := s.fill(ctx, size); err != nil {
			return false, err
		}
		if found := enough(); found || s.Ended || len(s.Text) > table.MaxRecordBytes {
			return found, nil
		}
		size = min(2*max(size, len(s.Text)), table.MaxRecordBytes+1)
	}
}

// Take moves the first bytes of the text into c, whose old memory holds the rest.
func (s *Stream) Take(c *Chunk, size int) {
	rest := s.Text[size:]
	spare := append(table.Padded(c.Text[:0], len(rest)), rest...)
	*c = s.Chunk
	c.Text = c.Text[:size]
	s.Text, s.Line = spare, c.LineAt(size)
	s.taken++
}

// Skip drops the first bytes of the text.
func (s *Stream) Skip(size int) {
	if size > 0 {
		s.Line = s.LineAt(size)
		s.Text = s.Text[:copy(s.Text, s.Text[size:])]
	}
}

// Unread puts bytes back in front of the text.
func (s *Stream) Unread(front []byte) {
	text := table.Padded(nil, len(front)+len(s.Text))
	text = append(text, front...)
	s.Text = append(text, s.Text...)
}

// Read takes text without regard to records or lines.
func (s *Stream) Read(p []byte) (int, error) {
	switch {
	case len(s.Text) > 0:
		n := copy(p, s.Text)
		s.Text = s.Text[n:]
		return n, nil
	case s.Ended:
		return 0, io.EOF
	}
	n, err := s.body.Read(p)
	s.Ended = errors.Is(err, io.EOF)
	return n, err
}

// Done reports whether all of the body has been taken.
func (s *Stream) Done() bool { return s.Ended && len(s.Text) == 0 }
