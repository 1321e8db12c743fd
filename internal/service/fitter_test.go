package service

import (
	"context"
	"math"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/job"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	"github.com/bayesd/bayesd/internal/pgtest"
	"github.com/bayesd/bayesd/internal/service/fitting"
	"github.com/bayesd/bayesd/internal/testkit"
)

// blockFits keeps a model's fits queued until the returned function is called.
func (f *fixture) blockFits(name string) (release func()) {
	running, released := make(chan struct{}), make(chan struct{})
	run := func(ctx context.Context, _ job.Reporter) (jsontext.Value, error) {
		close(running)
		select {
		case <-released:
		case <-ctx.Done():
		}
		return jsontext.Value("{}"), nil
	}
	_, err := f.jobs.Start(f.t.Context(), job.Task{Kind: "block", Exclusive: fitting.Lock(name), Run: run})
	f.must(err)
	<-running
	return func() { close(released) }
}

func (f *fixture) fitPending() job.Job {
	f.t.Helper()
	started, err := f.fits.Pending(f.t.Context(), "m")
	f.must(err)
	return started
}

func (f *fixture) fitWith(name string, options learn.FitOptions) job.Job {
	f.t.Helper()
	started, err := f.fits.Start(f.t.Context(), name, &fitting.Options{FitOptions: options})
	f.must(err)
	return started
}

func (f *fixture) result(started job.Job) (result wire.FitResult) {
	f.t.Helper()
	ended := f.await(f.t.Context(), started, time.Minute)
	if ended.State != job.Done {
		f.t.Fatalf("the job is %s: %v", ended.State, ended.Error)
	}
	f.must(json.Unmarshal(ended.Result, &result))
	return result
}

func (f *fixture) fitJobs() (count int) {
	jobs, err := f.jobs.List(f.t.Context())
	f.must(err)
	for _, j := range jobs {
		if j.Kind == "fit" {
			count++
		}
	}
	return count
}

// settle lets every timer run out. It is for a test on synctest's clock.
func settle() {
	time.Sleep(10 * time.Minute)
	synctest.Wait()
}

func (f *fixture) expectFresh(name string) {
	f.t.Helper()
	settle()
	if p := f.get(name); p.Model.Fit == nil || p.FitDue() {
		f.t.Fatalf("%s has no fresh fit", name)
	}
}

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
				want := f.get("m").TotalWeight() + 3
				patient := Terms{Wait: new(time.Minute)}
				_, err := f.Learn(t.Context(), patient, f.get("m"), csv(incompleteRows), &wire.SamplesParams{})
				f.must(err)
				fitted := f.get("m").Model.Fit.Expected
				if got := fitted.At(0) + fitted.At(1); got < want-1e-6 {
					t.Errorf("the fit holds %v rows, but %v were committed before it was asked for", got, want)
				}
			}
		})
	}
	writers.Wait()
}

func TestAStreamOfCompleteRowsIsRefreshedAtAPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := open(t, "memory").create("m")
		f.learn("m", incompleteRows, false)
		const seconds = 10
		for range 50 * seconds {
			f.learn("m", completeRows, false)
			time.Sleep(time.Second / 50)
		}
		f.expectFresh("m")
		if jobs := f.fitJobs(); jobs < seconds || jobs > seconds+1 {
			t.Errorf("%d fits ran in %d s", jobs, seconds)
		}
	})
}

func TestARestartResumesOnlyTheFitsThatAreDue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		database := filepath.Join(t.TempDir(), "bayesd.db")
		f := open(t, database).create("due").create("later")
		f.Drain()
		f.learn("due", incompleteRows, false)
		f.learn("later", incompleteRows, true)
		f.close()

		f = open(t, database)
		f.expectFresh("due")
		if pending := f.get("later").PendingRows(); pending != 3 {
			t.Errorf("%d rows are pending, want 3", pending)
		}
	})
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
	synctest.Test(t, func(t *testing.T) {
		f := open(t, "memory").create("m")
		release := f.blockFits("m")
		f.learn("m", incompleteRows, false)
		_, err := f.jobs.Cancel(t.Context(), f.fitPending().ID)
		f.must(err)
		release()
		settle()
		if f.fitJobs() != 1 || f.get("m").PendingRows() != 3 {
			t.Fatalf("%d jobs left %d rows pending", f.fitJobs(), f.get("m").PendingRows())
		}
		f.learn("m", completeRows, false)
		f.expectFresh("m")
	})
}

func TestAFitThatCannotSucceedIsTriedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		database := filepath.Join(t.TempDir(), "bayesd.db")
		f := open(t, database).create("m")
		f.Drain()
		f.learn("m", incompleteRows, false)
		f.close()

		f = open(t, database, func(l *Limits) { l.QueryBytes = 1 })
		settle()
		if f.fitJobs() != 1 || f.get("m").PendingRows() != 3 {
			t.Errorf("%d jobs left %d rows pending", f.fitJobs(), f.get("m").PendingRows())
		}
	})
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
	synctest.Test(t, func(t *testing.T) {
		f := open(t, "memory", func(l *Limits) { l.RunningJobs, l.QueuedJobs = 1, 1 }).create("m").create("other")
		release := f.blockFits("other")
		f.fitWith("other", learn.DefaultFitOptions)
		f.learn("m", incompleteRows, false)
		if _, err := f.fits.Pending(t.Context(), "m"); model.CodeOf(err) != model.Busy {
			t.Fatalf("got %v", err)
		}
		release()
		f.expectFresh("m")
	})
}

func TestAVoidFitBeginsAgain(t *testing.T) {
	f := open(t, "memory").create("m")
	f.learn("m", incompleteRows+",0\n", true)
	retract := sync.OnceFunc(func() {
		_, err := f.Retract(t.Context(), Terms{}, f.get("m"), csv(incompleteRows), &wire.BatchParams{})
		f.must(err)
	})
	f.Drain() // so that no refresh does the work
	options := &fitting.Options{FitOptions: learn.FitOptions{MaxIterations: 3, Restarts: 1}}
	_, err := f.fits.Fit(t.Context(), "m", options, func(float64, jsontext.Value) { retract() })
	f.must(err)
	if expected := f.get("m").Model.Fit.Expected; math.Abs(expected.At(0)+expected.At(1)-1) > 1e-9 {
		t.Errorf("the fit holds %v rows, want 1", expected.At(0)+expected.At(1))
	}
}

func TestARunningFitShowsItsTraceAndEndsWithItsModel(t *testing.T) {
	f := open(t, "memory").create("m")
	f.learn("m", incompleteRows, true)
	started := f.fitWith("m", endless)
	testkit.Eventually(t, "a partial result", func() bool {
		running, err := f.jobs.Get(t.Context(), started.ID)
		var partial wire.FitResult
		return err == nil && json.Unmarshal(running.Result, &partial) == nil && len(partial.LogLikelihoods) > 0
	})
	f.edit("m", edit.Delete())
	ended := f.await(t.Context(), started, time.Minute)
	if ended.State != job.Failed || ended.Error.Code != model.NotFound {
		t.Errorf("the job is %s: %v", ended.State, ended.Error)
	}
}

func TestDrainingEndsTheWaitForAJob(t *testing.T) {
	f := open(t, "memory").create("m")
	f.blockFits("m")
	started := f.fitWith("m", learn.DefaultFitOptions)
	f.Drain()
	if got := f.await(t.Context(), started, time.Hour); got.State != job.Queued {
		t.Errorf("the job is %s", got.State)
	}
}
