package api

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
	"github.com/bayesd/bayesd/internal/service"
	"github.com/bayesd/bayesd/internal/testkit"
)

const (
	reserved = "bayesd_query_memory_bytes"
	waiting  = "bayesd_queries_waiting"
	long     = "bayesd_long_computations"
)

func (s *site) awaitMetric(series string, want float64, headers ...string) {
	s.t.Helper()
	reached := func() bool { return s.metric(series, headers...) == want }
	testkit.Eventually(s.t, fmt.Sprint(series, " to be ", want), reached)
}

func (s *site) beginQuery(path, query string) upload {
	return s.beginUpload(path+"/query", len(query)).send(query)
}

func TestAnUnreadAnswerIsCountedUntilItsClientLeaves(t *testing.T) {
	s := newSite(t)
	definition, _ := star(21)
	s.ok("POST /v1/models", definition)
	reader := s.beginQuery("/v1/models/star", `{"joint":true}`)
	if _, err := reader.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	if got := s.metric(reserved); got < 30<<20 || got > 48<<20 {
		t.Errorf("%v bytes are reserved for a joint of 32 MiB, and 90 MiB as text", got)
	}
	_ = reader.Close()
	s.awaitMetric(reserved, 0)
}

func TestLongWorkIsQueuedThenBusyAndEndsWithItsClients(t *testing.T) {
	s := newSite(t, func(l *service.Limits, _ *Options) { l.WaitingQueries, l.Samples, l.QueryBytes = 1, 1<<50, 1<<16 })
	definition, _ := star(15)
	s.withModels().ok("POST /v1/models", definition)
	const dear, endless = "/v1/models/star", `{"joint":true,"method":"sampling","samples":1e15}`
	var clients []upload
	for range parallel.Cores() + 1 {
		clients = append(clients, s.beginQuery(dear, endless))
	}
	s.awaitMetric(long, float64(len(clients)))
	s.do("POST "+dear+"/query", endless).refused(model.Busy)
	s.ok("POST "+lawn+"/query", "{}")
	s.ok("POST "+lawn+"/samples", lawnGaps, "Prefer", "wait=60").holds(`"pending_rows":0`)
	for _, client := range clients {
		_ = client.Close()
	}
	s.awaitMetric(long, 0)
}

func TestAReadersSearchLeavesTheWriterAloneAndEndsWithItsSender(t *testing.T) {
	writer := []string{"Authorization", "Bearer full", "Prefer", "wait=60"}
	s := newSite(t, tokens("full", "read"), func(l *service.Limits, _ *Options) { l.RunningJobs = 1 })
	s.withModels(writer...)
	const columns = 600
	var rows strings.Builder
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		for range columns - 1 {
			fmt.Fprint(&rows, random.IntN(2), ",")
		}
		fmt.Fprintln(&rows, random.IntN(2))
	}
	search := s.beginUpload("/v1/structures?algorithm=mcmc&header=false", rows.Len(), "Authorization: Bearer read")
	search.send(rows.String())
	s.awaitMetric(long, 1, writer...)
	s.ok("GET /v1/jobs", "", writer...).holds(`"jobs":[]`)
	if got := s.ok("POST "+lawn+"/samples", lawnGaps, writer...).status; got != http.StatusOK {
		t.Errorf("the writer's fit gave %d", got)
	}
	_ = search.Close()
	testkit.Eventually(t, "the search to be cut short", func() bool {
		return strings.Contains(string(s.ok("GET /metrics", "", writer...).body), `code="499"`)
	})
	s.awaitMetric(long, 0, writer...)
}

func TestBodiesAreReservedAsTheyArrive(t *testing.T) {
	s := newSite(t, func(l *service.Limits, _ *Options) { l.TotalQueryBytes, l.WaitingQueries = 4800<<10, 1 }).withModels()
	large := "{}" + strings.Repeat(" ", 2<<20-10)
	holder := s.beginUpload(coin+"/query", len(large)+1).send(large)
	testkit.Eventually(t, "the first body to be reserved", func() bool { return s.metric(reserved) > 3<<20 })
	waiter := s.beginUpload(coin+"/query", len(large))
	go func() { _, _ = io.WriteString(waiter, large) }() // its answer shows whether this worked
	s.awaitMetric(waiting, 1)

	s.do("POST "+coin+"/query", large).refused(model.Busy)
	s.ok("POST "+coin+"/query", "{}")
	holder.send(" ").answer().holds("marginals")
	waiter.answer().holds("marginals")
	s.do("POST "+coin+"/query", large+large).refused(model.TooComplex, "--max-total-query-bytes")
	s.awaitMetric(reserved, 0)
}

func TestFewWordsForManyNumbersAreHeldToTheBudget(t *testing.T) {
	s := newSite(t, func(l *service.Limits, _ *Options) { l.QueryBytes, l.TotalQueryBytes = 8<<20, 16<<20 })
	var names, nodes, net []string
	for i := range 20 {
		names = append(names, fmt.Sprintf(`"N%d"`, i))
		nodes = append(nodes, fmt.Sprintf(`{"name": "N%d", "states": ["a", "b"]}`, i))
		net = append(net, fmt.Sprintf(`node N%d {states = ("a" "b");}`, i))
	}
	parents := `"parents": [` + strings.Join(names, ",") + `]`
	with := func(last string) string {
		return `{"name": "m", "nodes": [` + strings.Join(nodes, ",") + "," + last + "]}"
	}

	noisyAtFirst := `{"name": "X", "states": ["a", "b"], "previous": ["X"], ` + parents +
		`, "initial": {"noisy_or": {"state": "b", "causes": {}}}}`
	s.do("POST /v1/models", with(noisyAtFirst)).refused(model.TooComplex, "memory")

	withoutUtilities := strings.Join(net, " ") + " utility U {} potential (U | " + strings.Join(names, " ") + ") {}"
	s.do("POST /v1/models?name=m&format=net&tables=ignore", withoutUtilities).refused(model.TooComplex, "memory")

	s.ok("POST /v1/models", with(`{"name": "U", "kind": "utility", "utilities": [1]}`))
	s.do("PATCH /v1/models/m", `{"nodes": [{"name": "U", `+parents+`}]}`).refused(model.TooComplex, "memory")
}
