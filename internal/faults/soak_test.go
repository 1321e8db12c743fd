package faults

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bayesd/bayesd/internal/pgtest"
	"github.com/bayesd/bayesd/internal/servertest"
	"github.com/bayesd/bayesd/internal/testkit"
)

var soakTime = flag.Duration("soak", 6*time.Second, "how long TestSoak keeps up its loads")

const (
	soakWindows = 8
	uploadRows  = 100_000 // of each batch for the huge model
)

// soak is every load that the limits allow, at once, beside the writers of a load.
type soak struct {
	*load
	servers []*servertest.Server
	box     container

	uploads, streamed, churned int // acknowledged so far
	kills                      int

	mutex     sync.Mutex
	latencies map[string][]time.Duration // in this window
}

func TestSoak(t *testing.T) {
	t.Parallel()
	box := container{models: 16, budget: 128, requests: 56} // all but the queries by sampling, which hold little
	t.Run("SQLite", func(t *testing.T) {
		t.Parallel()
		runSoak(t, box, servertest.Start(t, box.options()))
	})
	t.Run("replicas", func(t *testing.T) {
		t.Parallel()
		options := box.options()
		options.DB = pgtest.Start(t).URL
		runSoak(t, box, servertest.Start(t, options), servertest.Start(t, options))
	})
}

// runSoak spares the first server from kills except in the first and last windows, so that a leak would show in it.
func runSoak(t *testing.T, box container, servers ...*servertest.Server) {
	servers[0].Do(define("huge", append(square(7000), node("N2", 1))...))
	servers[0].Do(define("square", square(500)...))
	servers[0].Do(define("chain", grid(1, 19)...))
	servers[0].Do(defineDense)
	servers[0].Do(define("stream", grid(3, 4)...))
	s := &soak{load: startLoad(t, servers...), servers: servers, box: box}
	steps := s.steps()
	var held, goroutines []float64
	for window := range soakWindows {
		spared := 1
		if window == 0 || window == soakWindows-1 {
			spared = 0
		}
		s.runWindow(steps, spared)
		if t.Failed() {
			return
		}
		held = append(held, heldMegabytes(t, servers[0]))
		goroutines = append(goroutines, metric(t, servers[0], "go_goroutines"))
		t.Logf("window %d: holds %.0f MB, peak %.0f MB, %.0f goroutines; median and 99th percentile in ms:%s",
			window, held[window], servers[0].PeakMegabytes(), goroutines[window], s.report())
	}
	wantFlat(t, "the MB that the server holds", held, 12)
	wantFlat(t, "its goroutines", goroutines, 100)
	s.audit()
	s.auditModels()
	t.Logf("%d kills, %d uploads, %d fading batches, %d brief models", s.kills, s.uploads, s.streamed, s.churned)
}

// wantFlat compares the first two and the last two of the windows without a kill.
func wantFlat(t *testing.T, what string, byWindow []float64, slack float64) {
	t.Helper()
	spared := byWindow[1 : soakWindows-1]
	if early, late := slices.Max(spared[:2]), slices.Min(spared[len(spared)-2:]); late > early+slack {
		t.Errorf("%s grew from %.0f to %.0f", what, early, late)
	}
}

// heldMegabytes returns the live heap, beside the caches that give way, once the dear work has ended.
func heldMegabytes(t *testing.T, s *servertest.Server) float64 {
	t.Helper()
	awaitMetric(t, s, reservedBytes, 0)
	collectGarbage(t, s)
	live := metric(t, s, "go_memstats_next_gc_bytes") / 2
	return (live - metric(t, s, cachedBytes)) / 1e6
}

// step is one client's turn. It ends soon after ctx does, but finishes any change that it has begun.
type step struct {
	run   func(ctx context.Context)
	pause time.Duration
}

func (s *soak) steps() []step {
	search := postCSV("/v1/structures?algorithm=chow_liu", noise{rows: 20_000, columns: 25, states: 3}.csv(1))
	endless := asReader(postCSV("/v1/structures?algorithm=mcmc", noise{rows: 200, columns: 400, states: 2}.csv(1)))
	slowly := func(ctx context.Context, server *servertest.Server, request servertest.Request) {
		stall(ctx, server, request, func(status int) { s.wantNoFault(request, status) })
	}
	briefly := func(ctx context.Context, server *servertest.Server, request servertest.Request) {
		s.wantNoFault(request, consume(ctx, server, request).Status)
	}
	return []step{
		{s.probe, 20 * time.Millisecond},
		{s.stream, 20 * time.Millisecond},
		{s.churn, 50 * time.Millisecond},
		{s.uploader(), time.Second},
		{func(context.Context) { together(16, func(int) { s.timed("search", search) }) }, 4 * time.Second},
		{s.leaving(16, post("/v1/models/chain/query", `{"joint": true}`), slowly), 3 * time.Second},
		{s.leaving(4, get("/v1/models/square/tables"), slowly), 2 * time.Second},
		{s.leaving(100, manySamples, briefly), 5 * time.Second},
		{s.leaving(4, endless, briefly), 2 * time.Second},
		{s.leaving(1, get("/v1/models/stream/tables?interval=0.9"), briefly), time.Second},
	}
}

// runWindow repeats each step, and kills any but the first spared servers, until the window is over.
func (s *soak) runWindow(steps []step, spared int) {
	length := *soakTime / soakWindows
	ctx, cancel := context.WithTimeout(s.t.Context(), length)
	var clients sync.WaitGroup
	defer clients.Wait()
	defer cancel()
	s.latencies = map[string][]time.Duration{}
	for _, step := range steps {
		clients.Go(func() {
			step.run(ctx)
			for sleep(ctx, step.pause) {
				step.run(ctx)
			}
		})
	}
	for sleep(ctx, min(length*3/5, 5*time.Second+rand.N(10*time.Second))) {
		if victims := len(s.servers) - spared; victims > 0 {
			victim := spared + s.kills%victims
			s.check(s.servers[victim])
			s.crash(victim, s.servers[victim])
			s.kills++
		}
	}
	for _, server := range s.servers {
		s.check(server)
	}
}

// check fails if a server has died by itself, or outgrown its container.
func (s *soak) check(server *servertest.Server) {
	server.Do(get("/healthz"))
	s.box.wantWithin(s.t, server)
}

// sleep reports whether ctx has outlasted the pause.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// timed persists in a request, and notes how long that took, with its repeats.
func (s *soak) timed(kind string, request servertest.Request) {
	began := time.Now()
	s.persist(request)
	took := time.Since(began)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.latencies[kind] = append(s.latencies[kind], took)
}

func (s *soak) report() string {
	var text strings.Builder
	for _, kind := range slices.Sorted(maps.Keys(s.latencies)) {
		times := slices.Sorted(slices.Values(s.latencies[kind]))
		median, tail := times[len(times)/2], times[len(times)*99/100]
		fmt.Fprintf(&text, " %s %.1f/%.0f", kind, median.Seconds()*1000, tail.Seconds()*1000)
	}
	return text.String()
}

func keyed(request servertest.Request, kind string, number int) servertest.Request {
	return with(request, "Idempotency-Key", fmt.Sprint(kind, "-", number))
}

func (s *soak) probe(context.Context) {
	s.timed("healthz", get("/healthz"))
	s.timed("query", post(modelURL+"/query", "{}"))
}

// stream waits only briefly for its fit, which after a replica's death is held up by that one's lease.
func (s *soak) stream(context.Context) {
	csv := noise{rows: 10, columns: 12, states: 2, gaps: 0.2}.csv(s.streamed)
	batch := with(postCSV("/v1/models/stream/samples?fade=0.9", csv), "Prefer", "wait=1")
	s.timed("fading", keyed(batch, "stream", s.streamed))
	s.streamed++
}

func (s *soak) churn(context.Context) {
	name := fmt.Sprint("brief-", s.churned)
	s.timed("create", keyed(post("/v1/models?name="+name, pair), "create", s.churned))
	s.timed("patch", keyed(servertest.Request{
		Method: http.MethodPatch, Path: "/v1/models/" + name, Body: `{"prior": {"alpha": 2}}`,
	}, "patch", s.churned))
	s.timed("delete", keyed(remove("/v1/models/"+name), "delete", s.churned))
	s.churned++
}

// uploader sends rows that always touch the same cells, so that the huge model does not grow.
func (s *soak) uploader() func(context.Context) {
	var csv strings.Builder
	csv.WriteString("N0,N1,N2\n")
	for row := range uploadRows {
		fmt.Fprintf(&csv, "%d,%d,0\n", row%7000, row%7000/2)
	}
	return func(context.Context) {
		s.timed("upload", keyed(postCSV("/v1/models/huge/samples", csv.String()), "upload", s.uploads))
		s.uploads++
	}
}

// leaving has so many clients send a request to one server, and leave within a second.
func (s *soak) leaving(
	clients int, request servertest.Request, send func(context.Context, *servertest.Server, servertest.Request),
) func(context.Context) {
	return func(ctx context.Context) {
		ctx, leave := context.WithTimeout(ctx, time.Second)
		defer leave()
		if server := s.targets[rand.IntN(len(s.targets))].Load(); server != nil {
			together(clients, func(int) { send(ctx, server, request) })
		}
	}
}

func (s *soak) wantNoFault(request servertest.Request, status int) {
	if !slices.Contains([]int{0, http.StatusOK, http.StatusTooManyRequests}, status) {
		s.t.Errorf("%s: %d", request.Path, status)
	}
}

// auditModels holds the other models to what was acknowledged, on every server.
func (s *soak) auditModels() {
	type summary struct {
		Name string  `json:"name"`
		Rows float64 `json:"rows"`
	}
	type list struct {
		Models []summary `json:"models"`
	}
	faded := 100 * (1 - math.Pow(0.9, float64(s.streamed)))
	for _, server := range s.servers {
		server.Do(rows("/samples", "Writer\n0\n")) // a write brings a replica up to date
		weights := map[string]float64{}
		for _, listed := range decode[list](s.t, server.Do(get("/v1/models"))).Models {
			weights[listed.Name] = listed.Rows
		}
		if len(weights) != 6 { // no brief one is left
			s.t.Errorf("the models are %v", weights)
		}
		counts := decode[tables](s.t, server.Do(get("/v1/models/huge/tables?node=N2"))).Tables["N2"].Counts[0]
		testkit.Close(s.t, "the uploaded rows", counts, []float64{float64(s.uploads * uploadRows)}, 0)
		testkit.Close(s.t, "the fading rows", []float64{weights["stream"]}, []float64{faded}, 1e-9)
		s.check(server)
	}
}
