package faults

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/servertest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// manySamples takes hours, since its model is too dense for an exact answer.
var (
	manySamples = post("/v1/models/dense/query", `{"method": "sampling", "samples": 100000000}`)
	defineDense = define("dense", grid(24, 24)...)
)

// consume reads an answer until it or ctx ends, and returns its status and start. Without one, the status is 0.
func consume(ctx context.Context, s *servertest.Server, request servertest.Request) (reply servertest.Reply) {
	response, err := s.Open(ctx, request)
	if err != nil {
		return reply
	}
	defer response.Body.Close()
	reply.Status = response.StatusCode
	reply.Body, _ = io.ReadAll(io.LimitReader(response.Body, 300)) // it may be cut off
	_, _ = io.Copy(io.Discard, response.Body)
	return reply
}

// abandon leaves a request in the middle of a long computation. That must then end, and give
// back its memory, within a second on the processors, however busy the machine is.
func abandon(t *testing.T, s *servertest.Server, request servertest.Request) {
	t.Helper()
	const processorSeconds = "process_cpu_seconds_total"
	began := metric(t, s, processorSeconds)
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	answered := make(chan servertest.Reply, 1)
	go func() { answered <- consume(ctx, s, request) }()
	testkit.Eventually(t, "the work to take turns", func() bool {
		return len(answered) > 0 || metric(t, s, processorSeconds) > began+0.3 && metric(t, s, longWork) > 0
	})
	if len(answered) > 0 {
		reply := <-answered
		t.Fatalf("it was never seen to take turns: %d %s", reply.Status, reply.Body)
	}
	before := metric(t, s, processorSeconds)
	leave()
	awaitMetric(t, s, longWork, 0)
	awaitMetric(t, s, reservedBytes, 0)
	if spent := metric(t, s, processorSeconds) - before; spent > 1 {
		t.Errorf("the server computed for %.1f s after its client had left", spent)
	}
}

// Each request here would compute for seconds or hours.
func TestWorkEndsWithItsClient(t *testing.T) {
	t.Parallel()
	s := container{budget: 512}.start(t)
	const width, cells, last = 10, 10 * 56, "N559"
	nodes := append(grid(width, cells/width), node("Many", 2000, last))
	s.Do(define("m", nodes...))
	s.Do(defineDense)
	choice := node("Choice", 2)
	choice.Kind = model.DecisionNode
	gain := model.NodeDefinition{Name: "Gain", Kind: model.UtilityNode, Parents: []string{"Choice", last}}
	gain.Utilities = []float64{1, 0, 0, 1}
	s.Do(define("choice", slices.Concat(nodes, []model.NodeDefinition{choice, gain})...))
	hidden := node("Hidden", 300)
	hidden.Previous, hidden.Latent = []string{"Hidden"}, true
	s.Do(define("time", hidden, node("N0", 2, "Hidden")))

	sparse := noise{rows: 2000, columns: cells, states: 2, gaps: 0.97}.csv(1)
	sparse = strings.Replace(strings.ReplaceAll(sparse, "\n", ",0\n"), ",0\n", ",Many\n", 1)
	steps := noise{rows: 100_000, columns: 1, states: 2}.csv(1)
	wide := noise{rows: 5000, columns: 600, states: 3}.csv(1)
	const dynamic = "/v1/models/time"
	for name, request := range map[string]servertest.Request{
		"sampling":     manySamples,
		"intervals":    post(modelURL+"/query", `{"interval": 0.9}`),
		"explain":      post(modelURL+"/explain", `{"target": "Many"}`),
		"decide":       post("/v1/models/choice/decide", `{"interval": 0.9}`),
		"simulate":     post(modelURL+"/simulate", `{"rows": 1000000000}`),
		"draws":        post(modelURL+"/draws", `{"count": 1000000}`),
		"predict":      rows("/predict?target=N0", sparse),
		"impute":       rows("/impute", sparse),
		"score":        rows("/score", sparse),
		"evaluate":     rows("/evaluate?target=Many", sparse),
		"search":       asReader(postCSV("/v1/structures?algorithm=mcmc", wide)),
		"classifier":   asReader(postCSV("/v1/structures?target=N0&folds=100", wide)),
		"forecast":     postCSV(dynamic+"/forecast?steps=100000&target=N0", steps),
		"smoothing":    postCSV(dynamic+"/predict?smooth=true&target=N0", steps),
		"likely path":  postCSV(dynamic+"/impute", steps),
		"new states":   postCSV(dynamic+"/samples?unknown=add", steps+"new\n"),
		"new sequence": postCSV(dynamic+"/samples", steps),
	} {
		t.Run(name, func(t *testing.T) { abandon(t, s, request) })
	}
	if version := decode[versioned](t, s.Do(get(dynamic))).Version; version != 1 {
		t.Errorf("an abandoned batch has taken its model to version %d", version)
	}
}

func TestAHundredLongQueriesAreQueuedThenBusyAndLetCheapOnesPass(t *testing.T) {
	t.Parallel()
	const clients, queued = 100, 64
	s := container{budget: 128}.start(t)
	s.Do(defineDense)
	s.Do(create(coin))
	ctx, leave := context.WithCancel(t.Context())
	replies := make(chan servertest.Reply, clients)
	for range clients {
		go func() { replies <- consume(ctx, s, manySamples) }()
	}
	for range clients - cores - queued {
		if reply := <-replies; reply.Status != http.StatusTooManyRequests {
			t.Fatalf("got %d %s, want busy", reply.Status, reply.Body)
		}
	}
	s.Do(get("/healthz"))
	s.Do(rows("/samples", oneRow))
	s.Do(post(modelURL+"/query", "{}"))
	wantServed(t, s, rows("/samples", "X\n?\na\n"))
	awaitMetric(t, s, longWork, cores+queued)
	leave()
	awaitMetric(t, s, longWork, 0)
}

func TestAReadersSearchesStoreNothingAndGiveWayToTheWriter(t *testing.T) {
	t.Parallel()
	const searches = 8 // twice the jobs that may run
	s := container{budget: 128}.start(t)
	s.Do(create(pair))
	ctx, leave := context.WithCancel(t.Context())
	search := asReader(postCSV("/v1/structures?algorithm=mcmc", noise{rows: 500, columns: 400, states: 2}.csv(1)))
	replies := make(chan servertest.Reply, searches)
	for range searches {
		go func() { replies <- consume(ctx, s, search) }()
	}
	awaitMetric(t, s, longWork, searches)
	if jobs := s.Do(get("/v1/jobs")).Body; !strings.Contains(string(jobs), `"jobs":[]`) {
		t.Errorf("the searches are stored: %.300s", jobs)
	}
	wantServed(t, s, rows("/samples", "X,Y\na,\n"))

	// This takes most of the budget, which the searches have to give up.
	wantServed(t, s, postCSV("/v1/structures?algorithm=chow_liu", noise{rows: 450_000, columns: 25, states: 3}.csv(1)))
	if reply := <-replies; reply.Status != http.StatusTooManyRequests {
		t.Errorf("a search got %d %s, want busy", reply.Status, reply.Body)
	}
	leave()
	awaitMetric(t, s, longWork, 0)
	awaitMetric(t, s, reservedBytes, 0)
}
