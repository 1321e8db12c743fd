package service

import (
	"context"
	"math"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/job"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	"github.com/bayesd/bayesd/internal/pgtest"
	"github.com/bayesd/bayesd/internal/store"
)

// blockFits keeps a model's fits queued until the returned function is called.
func (f *fixture) blockFits(name string) (release func()) {
	running, released := make(chan struct{}), make(chan struct{})
	_, err := f.Jobs.Start(f.t.Context(), job.Task{Kind: "block", Exclusive: fitLock(name), Run: func(ctx context.Context, _ reporter) (jsontext.Value, error) {
		close(running)
		select {
		case <-released:
		case <-ctx.Done():
		}
		return jsontext.Value("{}"), nil
	}})
	f.must(err)
	<-running
	return func() { close(released) }
}

func (f *fixture) fitPending() job.Job {
	f.t.Helper()
	started, err := f.FitPending(f.t.Context(), "m")
	f.must(err)
	return started
}

func (f *fixture) fitWith(name string, options learn.FitOptions) job.Job {
	f.t.Helper()
	started, err := f.Fit(f.t.Context(), f.get(name), FitRequest{FitOptions: options})
	f.must(err)
	return started
}

func (f *fixture) result(started job.Job) (result FitResult) {
	f.t.Helper()
	ended := f.Await(f.t.Context(), started, time.Minute)
	if ended.State != job.Done {
		f.t.Fatalf("the job is %s: %v", ended.State, ended.Error)
	}
	f.must(json.Unmarshal(ended.Result, &result))
	return result
}

func (f *fixture) fitJobs() (count int) {
	jobs, err := f.Jobs.List(f.t.Context())
	f.must(err)
	for _, j := range jobs {
		if j.Kind == "fit" {
			count++
		}
	}
	return count
}

func (f *fixture) awaitFresh(name string) {
	f.t.Helper()
	f.eventually("a fresh fit", func() bool { return f.get(name).Model.Fit != nil && !f.get(name).FitDue() })
}

// quiet is longer than any first refresh takes to begin.
const quiet = shortestRest + 2*settleTime

var endless = learn.FitOptions{MaxIterations: math.MaxInt32, Restarts: 1}

func TestBatchesShareTheQueuedFit(t *testing.T) {
	f := open(t, "memory").create("m")
	release := f.blockFits("m")
	f.learn("m", incompleteRows, false)
	first := f.fitPending()
	var batches sync.WaitGroup
	for range 8 {
		batches.Go(func() {
			f.learn("m", incompleteRows, false)
			if shared := f.fitPending(); shared.ID != first.ID {
				t.Error("a batch got a job of its own")
			}
		})
	}
	batches.Wait()
	release()
	if result, p := f.result(first), f.get("m"); result.Version != p.Version || p.PendingRows() != 0 || f.fitJobs() != 1 {
		t.Errorf("%+v left %d rows pending, in %d jobs", result, p.PendingRows(), f.fitJobs())
	}
}

func TestEachBatchGetsAFitThatIncludesIt(t *testing.T) {
	f := open(t, "memory").create("m")
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for range 10 {
				committed, err := f.Learn(t.Context(), store.Write{}, f.count("m", incompleteRows), 1, false)
				f.must(err)
				f.result(f.fitPending())
				fitted := f.get("m").Model.Fit.Expected
				if got, want := fitted.At(0)+fitted.At(1), committed.After.TotalWeight(); got < want-1e-6 {
					t.Errorf("the fit holds %v rows, but %v were committed before it was asked for", got, want)
				}
			}
		})
	}
	writers.Wait()
}

func TestAStreamOfCompleteRowsIsRefreshedAtAPace(t *testing.T) {
	t.Parallel()
	f := open(t, "memory").create("m")
	f.learn("m", incompleteRows, false)
	began := time.Now()
	for time.Since(began) < quiet {
		f.learn("m", completeRows, false)
		time.Sleep(time.Millisecond)
	}
	f.awaitFresh("m")
	if jobs, most := f.fitJobs(), 1+int(time.Since(began)/shortestRest); jobs > most {
		t.Errorf("%d fits ran, and at most %d should have", jobs, most)
	}
}

func TestARestartResumesOnlyTheFitsThatAreDue(t *testing.T) {
	t.Parallel()
	database := filepath.Join(t.TempDir(), "bayesd.db")
	f := open(t, database).create("due").create("later")
	f.Drain()
	f.learn("due", incompleteRows, false)
	f.learn("later", incompleteRows, true)
	f.close()

	f = open(t, database)
	f.awaitFresh("due")
	time.Sleep(2 * settleTime)
	if pending := f.get("later").PendingRows(); pending != 3 {
		t.Errorf("%d rows are pending, want 3", pending)
	}
}

func TestAQueuedAutomaticFitLeavesAnExplicitOneStanding(t *testing.T) {
	f := open(t, "memory").create("m")
	release := f.blockFits("m")
	f.learn("m", incompleteRows, true)
	explicit := f.fitWith("m", learn.FitOptions{MaxIterations: 1, Restarts: 1})
	f.learn("m", incompleteRows, false)
	automatic := f.fitPending()
	release()
	want, other := f.result(explicit), f.result(automatic)
	if p := f.get("m"); p.Version != want.Version || p.Model.Fit.Converged {
		t.Errorf("%+v was replaced by %+v", want, other)
	}
}

func TestACancelledFitWaitsForTheNextChange(t *testing.T) {
	t.Parallel()
	f := open(t, "memory").create("m")
	release := f.blockFits("m")
	f.learn("m", incompleteRows, false)
	_, err := f.Jobs.Cancel(t.Context(), f.fitPending().ID)
	f.must(err)
	release()
	time.Sleep(quiet)
	if f.fitJobs() != 1 || f.get("m").PendingRows() != 3 {
		t.Fatalf("%d jobs left %d rows pending", f.fitJobs(), f.get("m").PendingRows())
	}
	f.learn("m", completeRows, false)
	f.awaitFresh("m")
}

func TestAFitThatCannotSucceedIsTriedOnce(t *testing.T) {
	t.Parallel()
	database := filepath.Join(t.TempDir(), "bayesd.db")
	f := open(t, database).create("m")
	f.Drain()
	f.learn("m", incompleteRows, false)
	f.close()

	f = open(t, database, func(l *Limits) { l.QueryBytes = 1 })
	f.eventually("a fit", func() bool { return f.fitJobs() > 0 })
	time.Sleep(quiet)
	if f.fitJobs() != 1 || f.get("m").PendingRows() != 3 {
		t.Errorf("%d jobs left %d rows pending", f.fitJobs(), f.get("m").PendingRows())
	}
}

func TestReplicasComputeAFitOnce(t *testing.T) {
	t.Parallel()
	database := pgtest.Start(t).URL
	a, b := open(t, database).create("m"), open(t, database)
	release := a.blockFits("m")
	a.learn("m", incompleteRows, false)
	here, there := a.fitPending(), b.fitPending()
	release()
	first, second := a.result(here), b.result(there)
	if first.Version != 3 || second.Version != 3 || (first.Iterations > 0) == (second.Iterations > 0) {
		t.Errorf("the replicas' jobs gave %+v and %+v", first, second)
	}
}

func TestAFitThatFoundNoRoomIsTriedAgain(t *testing.T) {
	t.Parallel()
	f := open(t, "memory", func(l *Limits) { l.RunningJobs, l.QueuedJobs = 1, 1 }).create("m").create("other")
	release := f.blockFits("other")
	f.fitWith("other", learn.DefaultFitOptions)
	f.learn("m", incompleteRows, false)
	if _, err := f.FitPending(t.Context(), "m"); model.CodeOf(err) != model.Busy {
		t.Fatalf("got %v", err)
	}
	release()
	f.awaitFresh("m")
}

func TestAVoidFitBeginsAgain(t *testing.T) {
	f := open(t, "memory").create("m")
	f.learn("m", incompleteRows+",0\n", true)
	retract := sync.OnceFunc(func() {
		_, err := f.Retract(t.Context(), store.Write{}, f.count("m", incompleteRows), false)
		f.must(err)
	})
	f.Drain() // so that no refresh does the work
	_, err := f.fit(t.Context(), "m", &FitRequest{FitOptions: learn.FitOptions{MaxIterations: 3, Restarts: 1}}, func(float64, jsontext.Value) { retract() })
	f.must(err)
	if expected := f.get("m").Model.Fit.Expected; math.Abs(expected.At(0)+expected.At(1)-1) > 1e-9 {
		t.Errorf("the fit holds %v rows, want 1", expected.At(0)+expected.At(1))
	}
}

func TestARunningFitShowsItsTraceAndEndsWithItsModel(t *testing.T) {
	f := open(t, "memory").create("m")
	f.learn("m", incompleteRows, true)
	started := f.fitWith("m", endless)
	f.eventually("a partial result", func() bool {
		running, err := f.Jobs.Get(t.Context(), started.ID)
		var partial FitResult
		return err == nil && json.Unmarshal(running.Result, &partial) == nil && len(partial.LogLikelihoods) > 0
	})
	f.edit("m", edit.Delete())
	if ended := f.Await(t.Context(), started, time.Minute); ended.State != job.Failed || ended.Error.Code != model.NotFound {
		t.Errorf("the job is %s: %v", ended.State, ended.Error)
	}
}

func TestDrainingEndsTheWaitForAJob(t *testing.T) {
	f := open(t, "memory").create("m")
	f.blockFits("m")
	started := f.fitWith("m", learn.DefaultFitOptions)
	f.Drain()
	if got := f.Await(t.Context(), started, time.Hour); got.State != job.Queued {
		t.Errorf("the job is %s", got.State)
	}
}
