package faults

import (
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/servertest"
	"github.com/bayesd/bayesd/internal/testkit"
)

const pair = `{"name": "m", "nodes": [{"name": "X", "states": ["a", "b"]},
	{"name": "Y", "states": ["a", "b"], "parents": ["X"]}]}`

var (
	gappyRows = "X,Y\n" + strings.Repeat("a,a\n", 7) + "a,b\n" + strings.Repeat("a,\n", 10)
	longFits  = []string{"--max-fit-iterations", "1000000000"}
)

// wantFitted waits for the fit of some copies of gappyRows, which has a closed
// form: a gap in a leaf is shared out as the complete rows and the prior predict.
func wantFitted(t *testing.T, s *servertest.Server, minVersion int64, copies float64) {
	t.Helper()
	testkit.Eventually(t, "no row is pending", func() bool { return tablesOf(t, s, minVersion).PendingRows == 0 })
	share := (7*copies + 1) / (8*copies + 2)
	want := []float64{copies * (7 + 10*share), copies * (1 + 10*(1-share))}
	got := tablesOf(t, s, minVersion).Tables["Y"].Counts[0]
	if !slices.EqualFunc(got, want, func(x, y float64) bool { return math.Abs(x-y) < 1e-2 }) {
		t.Errorf("the counts are %v, want %v", got, want)
	}
}

type job struct {
	ID    string  `json:"id"`
	State string  `json:"state"`
	Error problem `json:"error"`
}

func awaitJob(t *testing.T, s *servertest.Server, id, state string) (found job) {
	t.Helper()
	testkit.Eventually(t, "the job is "+state, func() bool {
		found = decode[job](t, s.Do(get("/v1/jobs/"+id)))
		return found.State == state
	})
	return found
}

// startEndlessFit needs a server with longFits. It returns the running job, and the
// model's version: that of a second batch, whose own fit waits behind the job.
func startEndlessFit(t *testing.T, s *servertest.Server) (id string, version int64) {
	t.Helper()
	s.Do(create(pair))
	s.Do(rows("/samples?fit=later", gappyRows))
	endless := `{"max_iterations": 1000000000, "tolerance": 0, "accelerate": false}`
	fit := servertest.Request{Method: http.MethodPost, Path: modelURL + "/fit", Body: endless}
	id = decode[job](t, s.Do(with(fit, "Prefer", "respond-async"))).ID
	awaitJob(t, s, id, "running")
	reply := s.Do(with(rows("/samples", gappyRows), "Prefer", "respond-async"))
	if reply.Status != http.StatusAccepted {
		t.Fatalf("the batch did not wait for a fit: %d %s", reply.Status, reply.Body)
	}
	return id, decode[versioned](t, reply).Version
}

func TestAFitResumesAfterARestart(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*servertest.Server){
		"SIGKILL": (*servertest.Server).Kill,
		"SIGTERM": func(s *servertest.Server) { s.Stop() },
	} {
		t.Run(name, func(t *testing.T) {
			s := servertest.Start(t, servertest.Options{Args: longFits})
			id, version := startEndlessFit(t, s)
			end(s)
			s.Restart()
			if failure := awaitJob(t, s, id, "failed").Error; failure.Code != "unavailable" {
				t.Errorf("the job failed as %q", failure.Code)
			}
			wantFitted(t, s, version, 2)
		})
	}
}

func TestAReplicaTakesOverTheFitOfADeadOne(t *testing.T) {
	t.Parallel()
	_, a, b := startReplicas(t, longFits...)
	id, version := startEndlessFit(t, a)
	a.Kill()
	awaitJob(t, b, id, "failed")
	wantFitted(t, b, version, 2)
}

func TestAFitIsCancelledFromTheOtherReplicaAndTheNextRunsOnce(t *testing.T) {
	t.Parallel()
	_, a, b := startReplicas(t, longFits...)
	id, version := startEndlessFit(t, a)
	queued := func() bool { return metric(t, b, `bayesd_jobs{state="queued"}`) > 0 }
	testkit.Eventually(t, "the other replica wants the fit too", queued)
	b.Do(servertest.Request{Method: http.MethodDelete, Path: "/v1/jobs/" + id})

	done := 0.0
	for _, s := range []*servertest.Server{a, b} {
		awaitJob(t, s, id, "cancelled")
		wantFitted(t, s, version, 2)
		testkit.Eventually(t, "no job is left", func() bool {
			return metric(t, s, `bayesd_jobs{state="queued"}`)+metric(t, s, `bayesd_jobs{state="running"}`) == 0
		})
		done += metric(t, s, `bayesd_fits_total{outcome="done"}`)
	}
	if cancelled := metric(t, a, `bayesd_fits_total{outcome="cancelled"}`); done != 1 || cancelled != 1 {
		t.Errorf("%v fits were done and %v cancelled, want one of each", done, cancelled)
	}
}
