package faults

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/servertest"
	"github.com/bayesd/bayesd/internal/testkit"
)

const (
	mebibyte = 1 << 20

	reservedBytes = "bayesd_query_memory_bytes"
	cachedBytes   = "bayesd_cache_memory_bytes"
	waitingWork   = "bayesd_queries_waiting"
	longWork      = "bayesd_long_computations"

	writeToken, readToken = "the token that may write", "the token that may read"
)

func asReader(request servertest.Request) servertest.Request {
	return with(request, "Authorization", "Bearer "+readToken)
}

// container is the memory that the section "Sizing" of docs/operations.md gives a server.
type container struct {
	models, budget int // in MiB
	requests       int // at once; 0 is requestsAtOnce
}

const cores, planCacheMebibytes, requestsAtOnce = 2, 4, 16

func (c container) bytes() int {
	live := c.models + c.budget + planCacheMebibytes + 2*cmp.Or(c.requests, requestsAtOnce)
	return (3*live/2 + 128) * mebibyte
}

// options gives the runtime the limit that the server takes from a container of that size.
func (c container) options() servertest.Options {
	return servertest.Options{
		Token: writeToken,
		Env: []string{
			fmt.Sprint("GOMEMLIMIT=", c.bytes()/10*9), fmt.Sprint("GOMAXPROCS=", cores), "BAYESD_READ_TOKEN=" + readToken,
		},
		Args: []string{
			fmt.Sprintf("--max-total-query-bytes=%dMiB", c.budget),
			fmt.Sprintf("--max-plan-cache-bytes=%dMiB", planCacheMebibytes),
		},
	}
}

// start runs a server that must stay within the container until the test ends.
func (c container) start(t *testing.T) *servertest.Server {
	s := servertest.Start(t, c.options())
	t.Cleanup(func() { t.Logf("the peak is %.0f MB of %d", c.wantWithin(t, s), c.bytes()/1e6) })
	return s
}

func (c container) wantWithin(t *testing.T, s *servertest.Server) (peakMegabytes float64) {
	t.Helper()
	peak := s.PeakMegabytes()
	if peak*1e6 > float64(c.bytes()) {
		t.Errorf("the server took %.0f MB, and a container of %d MB would have killed it", peak, c.bytes()/1e6)
	}
	return peak
}

func awaitMetric(t *testing.T, s *servertest.Server, series string, want float64) {
	t.Helper()
	testkit.Eventually(t, fmt.Sprint(series, " to be ", want), func() bool { return metric(t, s, series) == want })
}

// together runs so many clients, and waits for them.
func together(clients int, run func(client int)) {
	var all sync.WaitGroup
	for client := range clients {
		all.Go(func() { run(client) })
	}
	all.Wait()
}

func wantServed(t *testing.T, s *servertest.Server, request servertest.Request) {
	t.Helper()
	if reply, err := s.Try(with(request, "Prefer", "wait=60")); err != nil || reply.Status != http.StatusOK {
		t.Errorf("%s: %v %d %.300s", request.Path, err, reply.Status, reply.Body)
	}
}

// stall takes the start of an answer, and no more until ctx ends. It passes on the status, or 0 if there is none.
func stall(ctx context.Context, s *servertest.Server, request servertest.Request, begun func(status int)) {
	response, err := s.Open(ctx, request)
	if err != nil {
		begun(0)
		return
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 1000) // a short answer has been read whole
	begun(response.StatusCode)
	<-ctx.Done()
}

func TestSlowReadersHoldNoMoreThanTheBudget(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		definition, question servertest.Request
		box                  container
	}{
		"joint":  {define("m", grid(1, 22)...), post(modelURL+"/query", `{"joint": true}`), container{budget: 256}}, // 90 MB
		"tables": {define("m", square(1400)...), get(modelURL + "/tables"), container{models: 30, budget: 128}},
		"export": {define("m", square(1400)...), get(modelURL + "/export"), container{models: 30, budget: 128}},
	} {
		t.Run(name, func(t *testing.T) {
			s := test.box.start(t)
			s.Do(test.definition)
			ctx, leave := context.WithCancel(t.Context())
			statuses := make(chan int, requestsAtOnce)
			for range requestsAtOnce {
				go stall(ctx, s, test.question, func(status int) { statuses <- status })
			}
			testkit.Eventually(t, "each reader to be answered or queued", func() bool {
				return len(statuses) > 0 && len(statuses)+int(metric(t, s, waitingWork)) == requestsAtOnce
			})
			served := 0
			for range len(statuses) {
				if status := <-statuses; status == http.StatusOK {
					served++
				} else if status != http.StatusTooManyRequests {
					t.Errorf("a reader got %d", status)
				}
			}
			if served == 0 || metric(t, s, reservedBytes) == 0 {
				t.Errorf("%d answers have begun, and %v bytes are reserved", served, metric(t, s, reservedBytes))
			}
			s.Do(post(modelURL+"/query", `{"targets": ["N0"]}`))
			leave()
			awaitMetric(t, s, reservedBytes, 0)
		})
	}
}

func TestStructureUploadsThatOutgrowTheBudgetTakeTurns(t *testing.T) {
	t.Parallel()
	s := container{budget: 128}.start(t)
	upload := postCSV("/v1/structures?algorithm=chow_liu", noise{rows: 200_000, columns: 25, states: 3}.csv(1))
	together(requestsAtOnce, func(int) { wantServed(t, s, upload) })
	awaitMetric(t, s, reservedBytes, 0)
}

// collectGarbage returns once the server has collected twice, as an idle one does within minutes.
func collectGarbage(t *testing.T, s *servertest.Server) {
	t.Helper()
	const collections = "go_gc_duration_seconds_count"
	goal := metric(t, s, collections) + 2
	litter := post("/v1/models", fmt.Sprintf("%*s", mebibyte/2, "{}"))
	testkit.Eventually(t, "the garbage to be collected", func() bool {
		for range 8 {
			_, err := s.Try(litter)
			testkit.Must(t, err)
		}
		return metric(t, s, collections) >= goal
	})
}

func TestAChainOfGibbsSamplesGoesWithItsModel(t *testing.T) {
	t.Parallel()
	s := container{budget: 128}.start(t)
	draws := post(modelURL+"/draws", `{"count": 1, "nodes": ["N0"]}`)
	for _, finished := range []bool{true, false} {
		s.Do(define("m", grid(2, 50)...))
		if finished {
			wantServed(t, s, rows("/samples", noise{rows: 50, columns: 100, states: 2, gaps: 0.1}.csv(1)))
			s.Do(draws)
		} else {
			wantServed(t, s, rows("/samples", noise{rows: 2000, columns: 100, states: 2, gaps: 0.3}.csv(1)))
			abandon(t, s, draws)
		}
		if metric(t, s, cachedBytes) == 0 {
			t.Errorf("no chain is counted (finished: %v)", finished)
		}
		s.Do(remove(modelURL))
		testkit.Eventually(t, "the cache to be empty", func() bool {
			collectGarbage(t, s)
			return metric(t, s, cachedBytes) == 0
		})
	}
}

// wantServedInTime repeats a request while it is busy.
func wantServedInTime(t *testing.T, s *servertest.Server, request servertest.Request) {
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		reply, err := s.Try(request)
		if err == nil && reply.Status/100 == 2 {
			return
		}
		if reply.Status != http.StatusTooManyRequests || time.Now().After(deadline) {
			t.Errorf("%s: %v %d %.300s", request.Path, err, reply.Status, reply.Body)
			return
		}
	}
}

// bytesPerCell is what the sizing table gives a model.
const bytesPerCell = 48

// givenSquare has a table whose text is as short as can be.
func givenSquare(side int) servertest.Request {
	nodes, row := square(side), make(model.Row, side)
	row[0], row[1] = 0.5, 0.5
	nodes[1].Table, nodes[1].Strength = slices.Repeat(model.Table{row}, side), &model.Numbers{Number: 1}
	return define("m", nodes...)
}

// Each version of the model is asked in full while the next is made.
func TestABusyServerWithALargeModelFitsItsContainer(t *testing.T) {
	t.Parallel()
	const side = 1200
	s := container{models: side * side * bytesPerCell / mebibyte, budget: 128}.start(t)
	s.Do(givenSquare(side))
	batch := rows("/samples", noise{rows: 200_000, columns: 2, states: side}.csv(1))
	requests := []servertest.Request{batch, batch, get(modelURL + "/tables"), get(modelURL + "/export")}
	requests = append(requests, slices.Repeat([]servertest.Request{post(modelURL+"/query", "{}")}, requestsAtOnce)...)
	together(requestsAtOnce, func(client int) {
		for range 3 {
			wantServedInTime(t, s, requests[client])
		}
	})
}

func TestTablesAreReservedHoweverShortTheirText(t *testing.T) {
	t.Parallel()
	const side, causes = 1024, 19 // either way, 2²⁰ cells
	noisy := node("Effect", 2)
	noisy.NoisyOr = &model.NoisyOr{State: "1", Causes: map[string]map[string]float64{}}
	var nodes []model.NodeDefinition
	var bif strings.Builder
	for i := range causes {
		nodes = append(nodes, node(column(i), 2))
		noisy.Parents = append(noisy.Parents, column(i))
		noisy.NoisyOr.Causes[column(i)] = map[string]float64{"1": 0.5}
		fmt.Fprintf(&bif, "variable N%d {type discrete[2] {a, b};} probability (N%d) {table 0.5, 0.5;}\n", i, i)
	}
	fmt.Fprintf(&bif, "variable Effect {type discrete[2] {a, b};} probability (Effect | %s) {default 0.5, 0.5;}",
		strings.Join(noisy.Parents, ", "))
	for name, request := range map[string]servertest.Request{
		"zeros":       givenSquare(side),
		"noisy-OR":    define("m", append(nodes, noisy)...),
		"default row": post("/v1/models?name=m&format=bif", "network m {}\n"+bif.String()),
	} {
		t.Run(name, func(t *testing.T) {
			small := container{budget: 16}.start(t)
			reply, err := small.Try(request)
			if err != nil || decode[problem](t, reply).Code != "too_complex" {
				t.Errorf("under a small budget: %v %d %.100s", err, reply.Status, reply.Body)
			}
			s := container{models: side * side * bytesPerCell / mebibyte, budget: 64}.start(t)
			request.Path += "&replace=true"
			together(4, func(int) { wantServedInTime(t, s, request) })
		})
	}
}
