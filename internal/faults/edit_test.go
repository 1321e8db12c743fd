package faults

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bayesd/bayesd/internal/servertest"
	"github.com/bayesd/bayesd/internal/testkit"
)

const keptPair = `{"name": "m", "keep_rows": true,
	"nodes": [{"name": "A", "states": ["0", "1"]}, {"name": "B", "states": ["0", "1"]}]}`

// edits leave keptPair as it was after each round. Some move cells without changing their number.
var edits = []string{
	`{"nodes": [{"name": "A", "states": ["1", "0"]}]}`,
	`{"nodes": [{"name": "B", "parents": ["A"]}]}`,
	`{"nodes": [{"name": "A", "states": ["0", "1"]}, {"name": "B", "states": ["1", "0"]}]}`,
	`{"nodes": [{"name": "B", "parents": []}, {"name": "A", "parents": ["B"]}]}`,
	`{"nodes": [{"name": "B", "states": ["0", "1"]}, {"name": "A", "parents": []}]}`,
}

// insist repeats a request under a key until it is acknowledged. An edit may overtake it.
func (l *load) insist(request servertest.Request, key string) {
	if _, acknowledged := l.persist(with(request, "Idempotency-Key", key), "conflict"); acknowledged {
		l.acknowledged.Add(1)
	}
}

// killDuringEdits has a writer for each cell of the pair, an editor, and a client that replaces a copy.
func killDuringEdits(t *testing.T, servers ...*servertest.Server) {
	l := &load{t: t, targets: make([]atomic.Pointer[servertest.Server], len(servers))}
	servers[0].Do(create(keptPair))
	for i, s := range servers {
		tablesOf(t, s, 1)
		l.aim(i, s)
	}
	t.Cleanup(l.running.Wait)
	const editor, replacer = 4, 5
	var sent [6]int
	for client := range sent {
		l.running.Go(func() {
			for ; !l.stopping.Load() || sent[client]%len(edits) > 0; sent[client]++ {
				request := rows("/samples", "A,B\n"+strings.Repeat(fmt.Sprintf("%d,%d\n", client/2, client%2), client+1))
				switch client {
				case editor:
					request = patch(edits[sent[client]%len(edits)])
					time.Sleep(10 * time.Millisecond) // or few batches would get through
				case replacer:
					request = servertest.Request{Method: http.MethodPost, Path: modelURL + "/copy?replace=true",
						Body: `{"name": "live"}`}
				}
				l.insist(request, fmt.Sprint(client, "-", sent[client]))
			}
		})
	}
	for kill := range *kills {
		l.awaitProgress()
		victim := kill % len(servers)
		l.crash(victim, servers[victim])
	}
	l.stopping.Store(true)
	l.running.Wait()

	last := decode[versioned](t, servers[0].Do(patch(edits[1]))).Version // counts the kept rows once more
	if want := int64(2 + sent[0] + sent[1] + sent[2] + sent[3] + sent[editor]); last != want {
		t.Errorf("the model is at version %d, want %d", last, want)
	}
	want := []float64{float64(sent[0]), float64(2 * sent[1]), float64(3 * sent[2]), float64(4 * sent[3])}
	for _, s := range servers {
		got := tablesOf(t, s, last).Tables
		testkit.Close(t, "the counts of B", slices.Concat(got["B"].Counts...), want, 0)
		testkit.Close(t, "the counts of A", got["A"].Counts[0], []float64{want[0] + want[1], want[2] + want[3]}, 0)
		if live := decode[versioned](t, s.Do(get("/v1/models/live"))).Version; live != int64(sent[replacer]) {
			t.Errorf("the copy is at version %d after %d replacements", live, sent[replacer])
		}
	}
}

func TestKillsDuringEditsOnSQLiteMisfileNothing(t *testing.T) {
	t.Parallel()
	killDuringEdits(t, servertest.Start(t, servertest.Options{}))
}

func TestKillsDuringEditsOfReplicasMisfileNothing(t *testing.T) {
	t.Parallel()
	_, a, b := startReplicas(t)
	killDuringEdits(t, a, b)
}
