package api

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/testkit"
)

// withRoute adds a route that only a test has.
func (s *site) withRoute(path string, handle func(*call) (reply, error)) {
	s.router.Get(path, s.handler(route{http.MethodGet, path, public, nil, plain(handle)}))
}

func failingAfter(size int, failure error) func(*call) (reply, error) {
	return func(*call) (reply, error) {
		return reply{stream: func(w io.Writer) error {
			_, err := w.Write(make([]byte, size))
			return errors.Join(err, failure)
		}}, nil
	}
}

func TestAFailureInMidAnswerAbortsTheConnection(t *testing.T) {
	s, failure := newSite(t), model.Errorf(model.TooComplex, "too dear")
	s.withRoute("/early", failingAfter(100, failure))
	s.withRoute("/late", failingAfter(2*streamBuffer, failure))
	s.do("GET /early", "").refused(model.TooComplex)
	answer, err := s.client.Get(s.url + "/late")
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	if _, err := io.ReadAll(answer.Body); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("reading the cut-off answer gave %v", err)
	}
	if _, err := io.ReadAll(s.dial().send("GET /late HTTP/1.0\r\nHost: localhost\r\n\r\n")); err == nil {
		t.Error("in HTTP/1.0 the cut-off answer ended like a whole one")
	}
}

func TestInternalFailuresAreLoggedAndNotShown(t *testing.T) {
	s := newSite(t)
	s.withRoute("/panic", func(*call) (reply, error) { panic("private one") })
	s.withRoute("/error", func(*call) (reply, error) { return reply{}, errors.New("private two") })
	for _, path := range []string{"/panic", "/error"} {
		if problem := s.do("GET "+path, "").refused(model.Internal); strings.Contains(problem.Detail, "private") {
			t.Errorf("%s shows %q", path, problem.Detail)
		}
	}
	if log := s.log.String(); !strings.Contains(log, "private one") || !strings.Contains(log, "private two") {
		t.Errorf("the log is %q", log)
	}
}

func TestAClientThatLeavesStopsItsAnswerQuietly(t *testing.T) {
	s := newSite(t).withModels()
	answer, err := s.client.Post(s.url+coin+"/simulate", mediaJSON, strings.NewReader(`{"rows":1000000000}`))
	if err != nil {
		t.Fatal(err)
	}
	_ = answer.Body.Close()
	testkit.Eventually(t, "the request to end",
		func() bool { return strings.Contains(string(s.ok("GET /metrics", "").body), `code="499"`) })
	if log := s.log.String(); strings.Contains(log, "ERROR") {
		t.Errorf("the log is %q", log)
	}
}

func TestMinVersion(t *testing.T) {
	s := newSite(t).withModels()
	s.ok("GET "+coin, "", "Bayesd-Min-Version", "1")
	s.do("GET "+coin, "", "Bayesd-Min-Version", "soon").refused(model.Malformed)
	waiting := s.beginUpload(coin+"/query", 0, "Bayesd-Min-Version: 2")
	s.ok("POST "+coin+"/samples", flips(2))
	answer := waiting.answer()
	if answer.holds(`"version":2`, `"heads":0.75`); answer.header.Get("Bayesd-Version") != "2" {
		t.Errorf("the headers are %v", answer.header)
	}
}

func TestUnknownRoutesAndMethods(t *testing.T) {
	s := newSite(t).withModels()
	s.do("GET /v1/nothing", "").refused(model.NotFound, "/openapi.yaml")
	s.do("BREW /v1/nothing", "").refused(model.NotFound)
	answer := s.do("PUT "+coin, "")
	if answer.refused(model.MethodNotAllowed); answer.header.Get("Allow") != "GET, HEAD, PATCH, DELETE" {
		t.Errorf("Allow is %q", answer.header.Get("Allow"))
	}
	if head := s.ok("HEAD "+coin, ""); head.header.Get("Bayesd-Version") != "1" || len(head.body) > 0 {
		t.Errorf("HEAD gave %v %q", head.header, head.body)
	}
}

func TestMetricsHaveBoundedLabels(t *testing.T) {
	s := newSite(t).withModels()
	s.ok("POST "+coin+"/samples", flips(3))
	s.do("BREW /v1/models/teapot/x", "")
	s.do("GET /v1/models/teapot", "")
	s.ok("GET /metrics", "").holds(
		`bayesd_http_requests_total{code="200",method="POST",route="/v1/models/{name}/samples"} 1`,
		`bayesd_http_requests_total{code="404",method="other",route="unmatched"} 1`,
		`bayesd_rows_ingested_total{model="coin"} 3`, `bayesd_scored_rows_total{model="coin"} 3`, "bayesd_models 2")
	s.ok("DELETE "+coin, "")
	if text := string(s.ok("GET /metrics", "").body); strings.Contains(text, "teapot") ||
		strings.Contains(text, `"coin"`) {
		t.Errorf("a path or a deleted model is in the metrics:\n%s", text)
	}
	s.ok("POST /v1/models", coinJSON)
	for _, counter := range []string{"rows_ingested", "scored_rows", "impossible_rows", "log_loss"} {
		s.ok("GET /metrics", "").holds("bayesd_" + counter + `_total{model="coin"} 0`)
	}
}

func TestADrainingServerIsNotReady(t *testing.T) {
	s := newSite(t)
	s.ok("GET /readyz", "").holds(`"database":"ok"`)
	s.service.Drain()
	s.do("GET /readyz", "").refused(model.Unavailable)
	s.ok("GET /healthz", "")
}

func TestHeaderList(t *testing.T) {
	if got, want := headerList([]string{"id", "a, b", "é\r\nX: +1"}),
		"id, a%2C%20b, %C3%A9%0D%0AX%3A%20%2B1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := headerList([]string{"id", strings.Repeat("x", 5000), "y"}); got != "id, +2" {
		t.Errorf("got %q", got)
	}
}
