package faults

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bayesd/bayesd/internal/servertest"
	"github.com/bayesd/bayesd/internal/testkit"
)

const (
	writers = 8
	ledger  = `{"name": "m", "nodes": [{"name": "Writer", "states": ["0", "1", "2", "3", "4", "5", "6", "7"]}]}`
)

// load is writers that each repeat a batch, under its key, until it is acknowledged.
// A writer's n-th batch weighs n, so a lost batch and a doubled one do not cancel.
type load struct {
	t            *testing.T
	targets      []atomic.Pointer[servertest.Server] // nil while that server is down
	acknowledged atomic.Int64
	retries      atomic.Int64
	stopping     atomic.Bool
	running      sync.WaitGroup
	versions     [writers][]int64 // of each writer's receipts
}

func startLoad(t *testing.T, servers ...*servertest.Server) *load {
	t.Helper()
	l := &load{t: t, targets: make([]atomic.Pointer[servertest.Server], len(servers))}
	servers[0].Do(create(ledger))
	for i, s := range servers {
		tablesOf(t, s, 1)
		l.aim(i, s)
	}
	t.Cleanup(l.running.Wait)
	for writer := range writers {
		l.running.Go(func() {
			for n := 1; !l.stopping.Load() && l.deliver(writer, n); n++ {
				l.acknowledged.Add(1)
			}
		})
	}
	return l
}

// aim gives the writers a copy of the server's handle, whose URL a restart changes.
func (l *load) aim(target int, s *servertest.Server) { l.targets[target].Store(new(*s)) }

// crash kills a server and starts it again.
func (l *load) crash(target int, s *servertest.Server) {
	l.t.Helper()
	l.targets[target].Store(nil)
	s.Kill()
	s.Restart()
	l.aim(target, s)
}

// persist sends a request to each server in turn until it is answered with 2xx, and reports whether it was.
// It goes on after no answer, after a code that says to try again, and after the codes given.
func (l *load) persist(request servertest.Request, passing ...string) (servertest.Reply, bool) {
	passing = append(passing, "unavailable", "in_progress", "busy")
	deadline := time.Now().Add(2 * patience)
	for attempt := rand.IntN(len(l.targets)); l.t.Context().Err() == nil; attempt++ {
		if s := l.targets[attempt%len(l.targets)].Load(); s != nil {
			reply, err := s.Try(request)
			if err == nil && reply.Status/100 == 2 {
				return reply, true
			}
			if err == nil && !slices.Contains(passing, decode[problem](l.t, reply).Code) || time.Now().After(deadline) {
				l.t.Errorf("%s %s: %v %d %.300s", request.Method, request.Path, err, reply.Status, reply.Body)
				break
			}
			l.retries.Add(1)
			if reply.Status == http.StatusTooManyRequests {
				time.Sleep(100 * time.Millisecond)
			}
		}
		time.Sleep(5 * time.Millisecond)
	}
	return servertest.Reply{}, false
}

// deliver reports whether a writer's n-th batch was acknowledged.
func (l *load) deliver(writer, n int) bool {
	batch := rows("/samples?weight=w", fmt.Sprintf("Writer,w\n%d,%d\n", writer, n))
	reply, acknowledged := l.persist(with(batch, "Idempotency-Key", fmt.Sprint(writer, "-", n)))
	if acknowledged {
		l.versions[writer] = append(l.versions[writer], decode[versioned](l.t, reply).Version)
	}
	return acknowledged
}

func (l *load) awaitProgress() {
	l.t.Helper()
	goal := l.acknowledged.Load() + 2*writers
	testkit.Eventually(l.t, "more batches are acknowledged", func() bool { return l.acknowledged.Load() >= goal })
}

// audit lets the writers finish, and holds every server to their receipts.
func (l *load) audit() {
	l.t.Helper()
	l.awaitProgress()
	l.stopping.Store(true)
	l.running.Wait()
	versions := slices.Sorted(slices.Values(slices.Concat(l.versions[:]...)))
	for i, version := range versions {
		if version != int64(i+2) {
			l.t.Fatalf("receipt %d in order has version %d, want %d: a batch was lost or doubled", i, version, i+2)
		}
	}
	var want []float64
	for _, receipts := range l.versions {
		want = append(want, float64(len(receipts)*(len(receipts)+1)/2))
	}
	last := versions[len(versions)-1]
	for i := range l.targets {
		got := tablesOf(l.t, l.targets[i].Load(), last)
		if counts := got.Tables["Writer"].Counts[0]; got.Version != last || !slices.Equal(counts, want) {
			l.t.Errorf("server %d has %v at version %d, want %v at %d", i, counts, got.Version, want, last)
		}
	}
	l.t.Logf("%d batches, %d retries", len(versions), l.retries.Load())
}
