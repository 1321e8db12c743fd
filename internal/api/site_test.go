package api

import (
	"bytes"
	"io"
	"log/slog"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/alecthomas/kong"
	"github.com/go-json-experiment/json"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/service"
)

// site is a server on a real store. Each of its answers is held to the OpenAPI description.
type site struct {
	*server
	t      testing.TB
	url    string
	client *http.Client
	log    *lockedBuffer

	mutex    sync.Mutex
	answered map[string]bool // the operations that have given a 2xx
}

type lockedBuffer struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.String()
}

func newSite(t testing.TB, adjust ...func(*service.Limits, *Options)) *site {
	t.Helper()
	s := &site{t: t, log: new(lockedBuffer), answered: map[string]bool{}}
	options := Options{LoopbackOnly: true, Logger: slog.New(slog.NewTextHandler(s.log, nil))}
	options.Console = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<html></html>")
	})
	var limits service.Limits
	if err := kong.ApplyDefaults(&limits); err != nil {
		t.Fatal(err)
	}
	for _, change := range adjust {
		change(&limits, &options)
	}
	svc, err := service.Open(t.Context(), "memory", limits, options.Logger)
	if err != nil {
		t.Fatal(err)
	}
	s.server = newServer(svc, options)
	for _, among := range s.transfers {
		among.patience = 50 * time.Millisecond
	}
	listener := httptest.NewUnstartedServer(s.router)
	listener.Listener, listener.Config.ConnContext = Listener{listener.Listener.(*net.TCPListener)}, ConnContext
	listener.Start()
	s.url, s.client = listener.URL, listener.Client()
	t.Cleanup(func() {
		listener.Close()
		if err := svc.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

type response struct {
	t      testing.TB
	what   string
	status int
	header http.Header
	body   []byte
}

// do sends "METHOD /path". headers are names and values in turn. A body is JSON
// if it begins like it, and otherwise CSV.
func (s *site) do(line, body string, headers ...string) response {
	s.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequest(method, s.url+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	request.Header.Set("Content-Type", mediaCSV)
	if strings.IndexAny(body, "[{") == 0 {
		request.Header.Set("Content-Type", mediaJSON)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	answer, err := s.client.Do(request)
	if err != nil {
		s.t.Fatalf("%s: %v", line, err)
	}
	defer answer.Body.Close()
	r := response{t: s.t, what: line + " " + body[:min(len(body), 200)], status: answer.StatusCode, header: answer.Header}
	if r.body, err = io.ReadAll(answer.Body); err != nil {
		s.t.Fatalf("%s: %v", line, err)
	}
	s.checkAgainstDescription(request, body, r)
	return r
}

func (s *site) ok(line, body string, headers ...string) response {
	s.t.Helper()
	r := s.do(line, body, headers...)
	if r.status/100 != 2 {
		s.t.Fatalf("%s: %d %s", r.what, r.status, r.body)
	}
	return r
}

// refused expects a problem whose detail holds each of the given words.
func (r response) refused(code model.Code, words ...string) wire.Problem {
	r.t.Helper()
	if r.status != statusOf[code] {
		r.t.Fatalf("%s: got %d %.300s, want %s", r.what, r.status, r.body, code)
	}
	problem := decoded[wire.Problem](r)
	if problem.Code != code {
		r.t.Errorf("%s: got %s, want %s", r.what, r.body, code)
	}
	for _, word := range words {
		if !strings.Contains(problem.Detail, word) {
			r.t.Errorf("%s: the detail lacks %q: %s", r.what, word, problem.Detail)
		}
	}
	return problem
}

func (r response) holds(parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if !bytes.Contains(r.body, []byte(part)) {
			r.t.Errorf("%s: the answer lacks %s: %.1000s", r.what, part, r.body)
		}
	}
}

func decoded[T any](r response) T {
	r.t.Helper()
	var value T
	if err := json.Unmarshal(r.body, &value); err != nil {
		r.t.Fatalf("%s: %v in %.300s", r.what, err, r.body)
	}
	return value
}

const (
	coin     = "/v1/models/coin"
	coinJSON = `{"name":"coin","nodes":[{"name":"Coin","states":["heads","tails"]}]}`
	lawn     = "/v1/models/lawn"
	lawnJSON = `{"name":"lawn","strength":10,"nodes":[
		{"name":"Rain","states":["false","true"],"table":[[0.8,0.2]]},
		{"name":"Hose","states":["0","1"],"table":[[0.5,0.5]]},
		{"name":"Grass","states":["dry","damp","\"wet\""],"parents":["Rain","Hose"],
		 "table":[[1,0,0],[0.1,0.6,0.3],[0.2,0.4,0.4],[0,0.1,0.9]]}]}`
	lawnRows = "Rain,Hose,Grass\nfalse,0,dry\ntrue,1,damp\ntrue,0,damp\nfalse,1,damp\n"
	lawnGaps = "Rain,Hose,Grass\n,0,dry\ntrue,,damp\n"
)

// withModels creates the coin and the lawn.
func (s *site) withModels(headers ...string) *site {
	s.t.Helper()
	s.ok("POST /v1/models", coinJSON, headers...)
	s.ok("POST /v1/models", lawnJSON, headers...)
	return s
}

func flips(count int) string { return "Coin\n" + strings.Repeat("heads\n", count) }

func (s *site) expectRows(path string, want float64) {
	s.t.Helper()
	if got := decoded[wire.Model](s.ok("GET "+path, "")).Rows; got != want {
		s.t.Errorf("%s has %v rows, want %v", path, got, want)
	}
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-12 }

// metric returns the value of a series.
func (s *site) metric(series string, headers ...string) float64 {
	s.t.Helper()
	_, rest, _ := strings.Cut(string(s.ok("GET /metrics", "", headers...).body), "\n"+series+" ")
	text, _, _ := strings.Cut(rest, "\n")
	value, ok := model.ParseNumber(text)
	if !ok {
		s.t.Fatalf("the metrics lack %s", series)
	}
	return value
}
