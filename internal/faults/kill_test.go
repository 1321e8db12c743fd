package faults

import (
	"flag"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/bayesd/bayesd/internal/servertest"
)

var kills = flag.Int("kills", 5, "how often each TestKills test kills a server")

func killUnderLoad(t *testing.T, servers ...*servertest.Server) {
	l := startLoad(t, servers...)
	random := rand.New(rand.NewPCG(1, 2))
	for range *kills {
		l.awaitProgress()
		time.Sleep(time.Duration(random.Int64N(int64(100 * time.Millisecond))))
		victim := random.IntN(len(servers))
		l.crash(victim, servers[victim])
	}
	l.audit()
	if l.retries.Load() == 0 {
		t.Error("no kill met a request")
	}
}

func TestKillsOnSQLiteLoseAndDoubleNothing(t *testing.T) {
	t.Parallel()
	killUnderLoad(t, servertest.Start(t, servertest.Options{}))
}

func TestKillsOfReplicasLoseAndDoubleNothing(t *testing.T) {
	t.Parallel()
	_, a, b := startReplicas(t)
	killUnderLoad(t, a, b)
}
