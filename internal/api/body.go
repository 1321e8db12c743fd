package api

import (
	"context"
	"errors"
	"hash"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/service"
)

// rawBody reads a body as it was sent. Its errors are lasting, and all but io.EOF are for the client.
type rawBody struct {
	request  *http.Request
	response http.ResponseWriter
	limits   *service.Limits
	read     int64
	err      error
}

// drainedAnyway is how much of a body is read even past a low limit, so that its sender can read the refusal.
const drainedAnyway = 64 << 20

func (r *rawBody) most() int64 { return max(int64(r.limits.UploadBytes), drainedAnyway) }

// extendDeadline gives each read its own, so that a stalled upload is dropped
// and a slow one is not. net/http lifts the deadline at the end of the body.
func (r *rawBody) extendDeadline() {
	deadline := time.Now().Add(r.limits.Stall())
	_ = http.NewResponseController(r.response).SetReadDeadline(deadline) // fails only without a connection
}

func (r *rawBody) Read(p []byte) (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	r.extendDeadline()
	n, err := r.request.Body.Read(p)
	r.read += int64(n)
	switch {
	case r.read > r.most():
		r.err = tooLarge(r.limits.UploadBytes, "--max-upload-bytes")
	case err == nil || errors.Is(err, io.EOF):
		r.err = err
	case errors.Is(err, os.ErrDeadlineExceeded):
		r.err = model.Errorf(model.Malformed,
			"the body stalled for %d s after %d bytes; send it again", r.limits.StallSeconds, r.read)
	default:
		r.err = model.Errorf(model.Malformed, "the body broke off after %d bytes; send it again", r.read)
	}
	return n, r.err
}

func tooLarge(limit service.Bytes, flag string) error {
	return model.Errorf(model.TooLarge,
		"the body is larger than the limit of %d bytes, after decompression (%s)", limit, flag)
}

// body reads a request's body, decompressed and bounded.
type body struct {
	raw          rawBody
	decompressor io.ReadCloser // nil without a Content-Encoding
	limit        service.Bytes // 0 before begin
	flag         string        // that sets the limit
	read         int64
	hash         hash.Hash // of what has been read, for a request with an Idempotency-Key
	buffer       []byte    // of readAll

	transfer     *transfer
	endsTransfer bool // no large answer will follow
}

func (b *body) open(request *http.Request, response http.ResponseWriter, limits *service.Limits, place *transfer) {
	b.raw = rawBody{request: request, response: response, limits: limits}
	b.transfer = place
	if request.Body == http.NoBody {
		b.raw.err = io.EOF
	}
}

// begin must precede Read.
func (b *body) begin(limit service.Bytes, flag string) (err error) {
	b.limit, b.flag = limit, flag
	if codings := b.raw.request.Header["Content-Encoding"]; codings != nil {
		b.decompressor, err = dataset.Decompress(&b.raw, strings.Join(codings, ", "))
		return err
	}
	if b.raw.request.ContentLength > int64(limit) {
		return tooLarge(limit, flag)
	}
	return nil
}

func (b *body) Read(p []byte) (n int, err error) {
	if b.decompressor != nil {
		n, err = b.decompressor.Read(p)
	} else {
		n, err = b.raw.Read(p)
	}
	b.read += int64(n)
	if b.read > int64(b.limit) {
		return 0, tooLarge(b.limit, b.flag)
	}
	if b.hash != nil {
		b.hash.Write(p[:n])
	}
	if err != nil && b.endsTransfer {
		b.transfer.end()
	}
	return n, err
}

// readAll returns a body that has to be held whole. Its memory is reserved as it
// arrives, whatever length it announces, and stays so until the request ends.
func (b *body) readAll(ctx context.Context, limit service.Bytes, flag string) ([]byte, error) {
	if err := b.begin(limit, flag); err != nil {
		return nil, err
	}
	for {
		if len(b.buffer) == cap(b.buffer) {
			if err := b.grow(ctx); err != nil {
				return nil, err
			}
		}
		n, err := b.Read(b.buffer[len(b.buffer):cap(b.buffer)])
		b.buffer = b.buffer[:len(b.buffer)+n]
		if errors.Is(err, io.EOF) {
			return b.buffer, nil
		} else if err != nil {
			return nil, err
		}
	}
}

// grow doubles the buffer, or extends it to just past the body's end.
func (b *body) grow(ctx context.Context) error {
	const smallest, copies = 4096, 3 // the text, the values that are read from it, and what is made of those
	most := int64(b.limit)
	if length := b.raw.request.ContentLength; length >= b.read && b.decompressor == nil {
		most = length
	}
	more := min(max(b.read, smallest), most+1-b.read)
	if _, err := budget.Reserve(ctx, copies*more); err != nil {
		return err
	}
	b.buffer = append(make([]byte, 0, b.read+more), b.buffer...)
	return nil
}

func (b *body) ended() bool { return errors.Is(b.raw.err, io.EOF) }

// broken returns why the body cannot be read to its end, or nil.
func (b *body) broken() error {
	if b.ended() {
		return nil
	}
	return b.raw.err
}

// drain reads what is left, because most clients send their whole body before
// they read. One that still awaits "100 Continue" has nothing on its way.
func (b *body) drain() {
	if b.raw.err != nil {
		return
	}
	b.close()
	request := b.raw.request
	if request.ContentLength > b.raw.most() || b.raw.read == 0 && request.Header.Get("Expect") != "" {
		b.raw.extendDeadline() // net/http reads on into a short body before it closes the connection
		return
	}
	b.transfer.end()
	_, _ = io.Copy(io.Discard, &b.raw) // after a failure the connection is closed
}

func (b *body) close() {
	if b.decompressor != nil {
		_ = b.decompressor.Close() // its faults have been seen by Read
		b.decompressor = nil
	}
}
