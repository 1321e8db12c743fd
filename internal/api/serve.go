package api

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

var calls = sync.Pool{New: func() any { return new(call) }}

// handler is the one wrapper around every endpoint.
func (s *server) handler(r route) http.HandlerFunc {
	observe := s.metrics.observer(r.pattern, r.method)
	return func(response http.ResponseWriter, request *http.Request) {
		began := time.Now()
		ctx, account := s.service.Begin(request.Context())
		c := calls.Get().(*call)
		c.ctx, c.service, c.request = ctx, s.service, request
		c.body.open(request, response, &s.service.Limits, &c.transfer)
		c.sender.open(ctx, response, &c.body, &c.transfer)

		whole := s.serve(c, &r)

		c.body.close()
		c.transfer.end()
		account.Close()
		observe(c.sender.status, time.Since(began))
		*c = call{
			body: body{buffer: reusable(c.body.buffer)}, sender: sender{buffer: reusable(c.sender.buffer)}, room: c.room,
		}
		calls.Put(c)
		if !whole {
			abort(response, request)
		}
	}
}

func reusable(buffer []byte) []byte {
	const largestPooled = 1 << 20
	if cap(buffer) > largestPooled {
		return nil
	}
	return buffer[:0]
}

// serve answers the request, and reports whether it could give a whole answer.
func (s *server) serve(c *call, r *route) bool {
	err := parallel.Recovering(func() error { return s.attempt(c, r) })
	if err == nil {
		return true
	}
	if errors.Is(err, context.Canceled) && c.body.broken() != nil {
		err = c.body.broken() // net/http ends the context when a read fails
	}
	left := c.ctx.Err() != nil && model.CodeOf(err) == model.Internal
	if !left && model.CodeOf(err) == model.Internal {
		s.logger.Error("a request failed", "method", r.method, "route", r.pattern, "error", err)
	}
	switch {
	case left:
		c.sender.status = statusClientLeft
	case c.sender.status != 0:
		c.sender.status = statusOf[model.CodeOf(err)]
	default:
		return c.sender.send(problem(err, c.sender.response.Header())) == nil
	}
	return false
}

func (s *server) attempt(c *call, r *route) error {
	answer, err := s.dispatch(c, r)
	if err != nil {
		return err
	}
	if answer.close != nil {
		defer answer.close()
	}
	return c.sender.send(answer)
}

func (s *server) dispatch(c *call, r *route) (reply, error) {
	granted, err := s.guard.admit(c.request, r.needs.of(c.request))
	if err != nil {
		return reply{}, err
	}
	c.transfer.among = s.transfers[granted]
	header := c.request.Header
	c.media, err = negotiate(header["Accept"], r.offers)
	if err != nil {
		return reply{}, err
	}
	c.terms.ReadOnly = granted != changing
	c.terms.Wait = preferredWait(header["Prefer"], s.service.Limits.WaitSeconds)
	if r.needs < changing {
		return r.handle(c)
	}
	c.terms.Condition, err = ifMatch(header["If-Match"])
	if err != nil {
		return reply{}, err
	}
	c.body.endsTransfer = true // what follows is a wait for the database or a job
	if keys := header["Idempotency-Key"]; keys != nil && granted == changing {
		return idempotently(c, keys, r.handle)
	}
	return r.handle(c)
}

// abort ends a connection so that a cut-off answer cannot look complete. In
// HTTP/1.0, which some proxies speak, closing is how an answer ends, so it takes a reset.
func abort(response http.ResponseWriter, request *http.Request) {
	if request.ProtoAtLeast(1, 1) {
		panic(http.ErrAbortHandler)
	}
	connection, _, err := http.NewResponseController(response).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	if secure, ok := connection.(*tls.Conn); ok {
		connection = secure.NetConn()
	}
	if tcp, ok := connection.(interface{ SetLinger(seconds int) error }); ok {
		_ = tcp.SetLinger(0) // fails only if it is closed already
	}
	_ = connection.Close()
}
