package servertest

import (
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
)

// Request is one call of the API.
type Request struct {
	Method, Path string // the path may hold a query
	Body         string
	ContentType  string // "" is JSON
	Header       http.Header
}

// Reply is an answer that has been read to its end.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Open sends a request with the server's token, and leaves the answer's body
// unread. The client leaves when ctx ends.
func (s *Server) Open(ctx context.Context, r Request) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, s.URL+r.Path, strings.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", cmp.Or(r.ContentType, "application/json"))
	if s.options.Token != "" {
		request.Header.Set("Authorization", "Bearer "+s.options.Token)
	}
	maps.Copy(request.Header, r.Header)
	return s.client.Do(request)
}

// Try sends a request and reads the answer. It never fails the test, so it
// suits other goroutines, and servers that may be killed meanwhile.
func (s *Server) Try(r Request) (Reply, error) {
	response, err := s.Open(context.Background(), r)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return Reply{response.StatusCode, response.Header, body}, err
}

// Do sends a request, and fails the test unless the answer is 2xx.
func (s *Server) Do(r Request) Reply {
	s.t.Helper()
	reply, err := s.Try(r)
	if err != nil {
		s.t.Fatal(err)
	}
	if reply.Status/100 != 2 {
		s.t.Fatalf("%s %s: %d %s", r.Method, r.Path, reply.Status, reply.Body)
	}
	return reply
}

// JSON is Do for a JSON body ("" for none) and an answer that is decoded as T.
func JSON[T any](s *Server, method, path, body string) T {
	s.t.Helper()
	reply := s.Do(Request{Method: method, Path: path, Body: body})
	var answer T
	if err := json.Unmarshal(reply.Body, &answer); err != nil {
		s.t.Fatalf("%s %s: %v in %s", method, path, err, reply.Body)
	}
	return answer
}
