// Package faults tests real server processes, through HTTP alone, while they
// or their databases are killed, starved and raced.
package faults

import (
	"context"
	"maps"
	"net/http"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/bayesd/bayesd/internal/servertest"
	"github.com/bayesd/bayesd/internal/testkit"
)

func TestMain(m *testing.M) { servertest.Main(m) }

// patience bounds every wait. It is generous, since no test here is about speed.
const patience = time.Minute

const (
	coin     = `{"name": "m", "nodes": [{"name": "X", "states": ["a", "b"]}]}`
	oneRow   = "X\na\n"
	modelURL = "/v1/models/m"
)

func get(path string) servertest.Request {
	return servertest.Request{Method: http.MethodGet, Path: path}
}

func create(definition string) servertest.Request {
	return servertest.Request{Method: http.MethodPost, Path: "/v1/models", Body: definition}
}

// rows posts CSV to a route of the model.
func rows(route, csv string) servertest.Request {
	return servertest.Request{Method: http.MethodPost, Path: modelURL + route, Body: csv, ContentType: "text/csv"}
}

func with(request servertest.Request, header, value string) servertest.Request {
	headers := http.Header{}
	maps.Copy(headers, request.Header)
	headers.Set(header, value)
	request.Header = headers
	return request
}

func decode[T any](t *testing.T, reply servertest.Reply) (value T) {
	t.Helper()
	if err := json.Unmarshal(reply.Body, &value); err != nil {
		t.Errorf("%v in %s", err, reply.Body)
	}
	return value
}

type problem struct {
	Code string `json:"code"`
}

// versioned is any answer about a model.
type versioned struct {
	Version int64 `json:"version"`
}

type tables struct {
	Version     int64 `json:"version"`
	PendingRows int64 `json:"pending_rows"`
	Tables      map[string]struct {
		States []string    `json:"states"`
		Counts [][]float64 `json:"counts"`
	} `json:"tables"`
}

// tablesOf reads the model at minVersion or later.
func tablesOf(t *testing.T, s *servertest.Server, minVersion int64) tables {
	t.Helper()
	return decode[tables](t, s.Do(with(get(modelURL+"/tables"), "Bayesd-Min-Version", strconv.FormatInt(minVersion, 10))))
}

func wantRowsOfA(t *testing.T, s *servertest.Server, want int) {
	t.Helper()
	if got := tablesOf(t, s, 1).Tables["X"].Counts[0][0]; got != float64(want) {
		t.Fatalf("the model has counted %v rows, want %d", got, want)
	}
}

// wantUnavailable returns the refusal.
func wantUnavailable(t *testing.T, s *servertest.Server, request servertest.Request) servertest.Reply {
	t.Helper()
	reply, err := s.Try(request)
	testkit.Must(t, err)
	if reply.Status != http.StatusServiceUnavailable || decode[problem](t, reply).Code != "unavailable" ||
		reply.Header.Get("Retry-After") == "" {
		t.Fatalf("%s: got %d %v %.300s, want unavailable with Retry-After", request.Path, reply.Status, reply.Header,
			reply.Body)
	}
	return reply
}

func metric(t *testing.T, s *servertest.Server, series string) float64 {
	t.Helper()
	found := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(series) + ` (.*)$`).FindSubmatch(s.Do(get("/metrics")).Body)
	if found == nil {
		t.Fatalf("/metrics lacks %s", series)
	}
	value, err := strconv.ParseFloat(string(found[1]), 64)
	testkit.Must(t, err)
	return value
}

// refusal runs a server that must fail to start and say cause, and returns all that it printed.
func refusal(t *testing.T, cause string, args ...string) string {
	t.Helper()
	binary := servertest.Binary(t)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	command := exec.CommandContext(ctx, binary, append([]string{"--listen", "127.0.0.1:0"}, args...)...)
	command.Env = []string{}
	output, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() <= 0 || !strings.Contains(string(output), cause) {
		t.Fatalf("the server ended with %v, want a failure that says %q:\n%s", err, cause, output)
	}
	return string(output)
}
