package faults

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/bayesd/bayesd/internal/servertest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// counts is the oracle: the weight of each state of the model's one node.
type counts map[string]float64

// history is what clients were told, by version.
type history struct {
	t       *testing.T
	mutex   sync.Mutex
	changes map[int64]func(counts)
	reads   []tables
}

// change sends a request, which a racing one may cause to be refused with one of the codes.
func (h *history) change(s *servertest.Server, request servertest.Request, effect func(counts), codes ...string) {
	reply, err := s.Try(request)
	if err != nil || reply.Status/100 != 2 {
		if err != nil || !slices.Contains(codes, decode[problem](h.t, reply).Code) {
			h.t.Errorf("%s %s: %v %s", request.Method, request.Path, err, reply.Body)
		}
		return
	}
	version := decode[versioned](h.t, reply).Version
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.changes[version] != nil {
		h.t.Errorf("two changes have version %d", version)
	}
	h.changes[version] = effect
}

func (h *history) read(s *servertest.Server) {
	reply, err := s.Try(get(modelURL + "/tables"))
	if err != nil || reply.Status != http.StatusOK && reply.Status != http.StatusNotFound {
		h.t.Errorf("reading: %v %s", err, reply.Body)
	} else if reply.Status == http.StatusOK {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		h.reads = append(h.reads, decode[tables](h.t, reply))
	}
}

// changeRows learns, fades or retracts one row, whose state may not exist yet.
func (h *history) changeRows(s *servertest.Server, random *rand.Rand) {
	state := []string{"a", "b", "c", "d"}[random.IntN(4)]
	route, fade, weight := "/samples?weight=w", 1.0, 4.0
	switch random.IntN(4) {
	case 0:
		route, fade = route+"&fade=0.75", 0.75
	case 1:
		route, weight = "/retractions?weight=w", -1
	}
	h.change(s, rows(route, fmt.Sprintf("X,w\n%s,%v\n", state, math.Abs(weight))), func(c counts) {
		for name := range c {
			c[name] *= fade
		}
		if _, exists := c[state]; !exists || c[state]+weight < -1e-9 {
			h.t.Errorf("%s changed %q by %v in %v", route, state, weight, c)
		}
		c[state] += weight
	}, "not_found", "conflict", "unknown_state")
}

// verify replays the changes in the order of their versions, and holds each read to that.
func (h *history) verify() {
	now, after := counts{}, map[int64]counts{}
	for _, version := range slices.Sorted(maps.Keys(h.changes)) {
		h.changes[version](now)
		after[version] = maps.Clone(now)
	}
	for _, read := range h.reads {
		got := counts{}
		for i, state := range read.Tables["X"].States {
			got[state] = read.Tables["X"].Counts[0][i]
		}
		if want := after[read.Version]; !maps.EqualFunc(got, want, func(x, y float64) bool { return math.Abs(x-y) < 1e-9 }) {
			h.t.Fatalf("version %d was read as %v, want %v", read.Version, got, want)
		}
	}
	h.t.Logf("%d reads agree with %d changes", len(h.reads), len(h.changes))
}

func TestRacingChangesOnTwoReplicasHaveOneOrder(t *testing.T) {
	t.Parallel()
	_, a, b := startReplicas(t)
	replicas := []*servertest.Server{a, b}
	h := &history{t: t, changes: map[int64]func(counts){}}
	var rounds atomic.Int64
	var stopping atomic.Bool
	var clients sync.WaitGroup
	stop := func() { stopping.Store(true); clients.Wait() }
	defer stop()
	for client := range 6 {
		clients.Go(func() {
			for random := rand.New(rand.NewPCG(uint64(client), 0)); !stopping.Load(); rounds.Add(1) {
				h.changeRows(replicas[client%2], random)
				h.read(replicas[random.IntN(2)])
			}
		})
	}
	pause := func() {
		goal := rounds.Load() + 30
		testkit.Eventually(t, "the clients have gone on", func() bool { return rounds.Load() >= goal })
	}
	appendStates := func(states string) servertest.Request {
		body := `{"nodes": [{"name": "X", "states": ["a", "b", ` + states + `]}]}`
		return servertest.Request{Method: http.MethodPatch, Path: modelURL, Body: body}
	}
	for life := range 6 {
		one, other := replicas[life%2], replicas[1-life%2]
		if life > 0 {
			other.Do(servertest.Request{Method: http.MethodDelete, Path: modelURL})
		}
		h.change(one, create(coin), func(c counts) { clear(c); c["a"], c["b"] = 0, 0 })
		pause()
		h.change(other, appendStates(`"c"`), func(c counts) { c["c"] = 0 })
		pause()
		h.change(one, appendStates(`"c", "d"`), func(c counts) { c["d"] = 0 })
		pause()
	}
	stop()

	last := slices.Max(slices.Collect(maps.Keys(h.changes)))
	a.Restart()
	h.reads = append(h.reads, tablesOf(t, a, last), tablesOf(t, b, last))
	h.verify()
}
