package api

import (
	"context"
	"io"
	"mime"
	"net/http"
	"strconv"
	"time"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/budget"
)

// sender writes a reply.
type sender struct {
	ctx      context.Context
	response http.ResponseWriter
	body     *body
	transfer *transfer

	stamp  wire.Stamp // of the model version that the answer is about
	status int        // once the answer has begun
	reply  reply
	buffer []byte
	page   wire.Page
}

func (s *sender) open(ctx context.Context, response http.ResponseWriter, request *body, place *transfer) {
	s.ctx, s.response, s.body, s.transfer = ctx, response, request, place
}

func (s *sender) send(r reply) error {
	s.body.drain()
	if r.change {
		s.stamp = r.Stamp
	}
	if described := r.Model; described != nil {
		r.stream = func(w io.Writer) error { return wire.WriteModel(w, described) }
	}
	s.reply = r
	switch {
	case r.handler != nil:
		r.handler.ServeHTTP(&recorder{s.response, s}, s.body.raw.request)
		s.status = max(s.status, http.StatusOK)
		return nil
	case r.stream == nil:
		return s.sendWhole(r.Body)
	}
	s.buffer = s.buffer[:0]
	if err := r.stream(s); err != nil {
		return err
	}
	if s.status == 0 {
		return s.sendWhole(s.buffer)
	}
	return s.write(s.buffer)
}

func (s *sender) sendWhole(body []byte) error {
	if s.reply.Status != http.StatusNoContent {
		s.response.Header()["Content-Length"] = []string{strconv.Itoa(len(body))}
	}
	s.begin()
	budget.Idle(s.ctx)
	link, ours := s.ctx.Value(connectionKey{}).(*connection)
	if !ours || len(body) < httpBuffer/2 {
		return s.write(body)
	}
	return link.join(func() error {
		if err := s.write(body); err != nil {
			return err
		}
		return http.NewResponseController(s.response).Flush()
	})
}

const streamBuffer = 128 << 10

// Write takes a streamed answer. It holds back the start, so that a short one
// gets a Content-Length and an early failure gets its own status. After that it
// gathers small writes into large ones.
func (s *sender) Write(p []byte) (int, error) {
	if len(s.buffer)+len(p) <= streamBuffer {
		s.buffer = append(s.buffer, p...)
		return len(p), nil
	}
	if s.status == 0 {
		if !s.reply.change { // a change that has been made cannot be refused
			if err := s.transfer.begin(s.ctx); err != nil {
				return 0, err
			}
		}
		budget.Promise(s.ctx)
		s.begin()
	}
	if err := s.write(s.buffer); err != nil {
		return 0, err
	}
	s.buffer = s.buffer[:0]
	return len(p), s.write(p)
}

// Values of headers that never change, so that setting them allocates nothing.
var (
	jsonHeader   = []string{mediaJSON}
	noSniffing   = []string{"nosniff"}
	nonePending  = []string{"0"}
	closedHeader = []string{"close"}
)

// begin sends the status and the headers.
func (s *sender) begin() {
	r, header := &s.reply, s.response.Header()
	s.status = max(r.Status, http.StatusOK)
	switch {
	case r.media == mediaCSV:
		header.Set("Content-Type", mediaCSV+"; charset=utf-8")
	case r.media != "":
		header.Set("Content-Type", r.media)
	case s.status != http.StatusNoContent:
		header["Content-Type"] = jsonHeader
	}
	header["X-Content-Type-Options"] = noSniffing
	if s.stamp.Version > 0 {
		tag := `"` + strconv.FormatInt(s.stamp.Version, 10) + `"`
		values := []string{tag, tag[1 : len(tag)-1]}
		header["Etag"], header["Bayesd-Version"] = values[:1:1], values[1:]
		header["Bayesd-Pending-Rows"] = nonePending
	}
	if s.stamp.PendingRows > 0 {
		header.Set("Bayesd-Pending-Rows", strconv.FormatInt(s.stamp.PendingRows, 10))
	}
	if r.Location != "" {
		header.Set("Location", r.Location)
	}
	if r.filename != "" { // which also keeps a browser from showing users' text as a page of this origin
		header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": r.filename}))
	}
	if len(r.Ignored) > 0 {
		header.Set("Bayesd-Ignored-Columns", headerList(r.Ignored))
	}
	if r.Repeated {
		header.Set("Bayesd-Repeated", "true")
	}
	if !s.body.ended() {
		header["Connection"] = closedHeader
	}
	s.response.WriteHeader(s.status)
}

// write sends bytes of the body. Each stretch gets its own deadline, so a
// client that stops reading is dropped and a slow one is not.
func (s *sender) write(p []byte) error {
	const stretch = 256 << 10
	for len(p) > 0 {
		deadline := time.Now().Add(s.body.raw.limits.Stall())
		_ = http.NewResponseController(s.response).SetWriteDeadline(deadline) // fails only without a connection
		n, err := s.response.Write(p[:min(len(p), stretch)])
		if err != nil {
			return err
		}
		p = p[n:]
	}
	return nil
}

// recorder lets another package's handler write the answer, and notes its status.
type recorder struct {
	http.ResponseWriter
	sender *sender
}

func (r *recorder) WriteHeader(status int) {
	r.sender.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r *recorder) Write(p []byte) (int, error) {
	r.sender.status = max(r.sender.status, http.StatusOK)
	return len(p), r.sender.write(p)
}
