package cli

import (
	"errors"
	"io"
	"net/http"
)

// inProcess answers requests by a handler, without a socket. Bodies stream both ways.
type inProcess struct{ handler http.Handler }

var errCutOff = errors.New("the answer broke off")

func (t inProcess) RoundTrip(sent *http.Request) (*http.Response, error) {
	request := sent.Clone(sent.Context())
	request.ContentLength = -1 // unknown, which a client writes as 0
	if request.Body == nil {
		request.Body, request.ContentLength = http.NoBody, 0
	}
	body, pipe := io.Pipe()
	writer := &pipedResponse{PipeWriter: pipe, header: http.Header{}, begun: make(chan struct{})}
	go func() {
		defer func() {
			writer.WriteHeader(http.StatusOK)
			if recover() != nil { // http.ErrAbortHandler
				pipe.CloseWithError(errCutOff)
			}
			pipe.Close()
		}()
		t.handler.ServeHTTP(writer, request)
	}()
	select {
	case <-writer.begun:
		return &http.Response{StatusCode: writer.status, Header: writer.header, Body: body}, nil
	case <-request.Context().Done(): // the handler may be waiting for standard input
		body.Close()
		return nil, request.Context().Err()
	}
}

type pipedResponse struct {
	*io.PipeWriter
	header http.Header
	status int
	begun  chan struct{}
}

func (r *pipedResponse) Header() http.Header { return r.header }

func (r *pipedResponse) WriteHeader(status int) {
	if r.status == 0 {
		r.status = status
		close(r.begun)
	}
}

func (r *pipedResponse) Write(p []byte) (int, error) {
	r.WriteHeader(http.StatusOK)
	return r.PipeWriter.Write(p)
}
