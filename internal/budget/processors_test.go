package budget

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/testkit"
)

// compute stands for so many steps of a millisecond, on the test's own clock.
func compute(ctx context.Context, steps int, step func()) error {
	defer Idle(ctx)
	for range steps {
		if err := Yield(ctx); err != nil {
			return err
		}
		step()
		time.Sleep(time.Millisecond)
	}
	return nil
}

func TestDearWorkSharesTheCoresAndYoungWorkGoesFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(Limits{Waiting: 100})
		var steps, spareSteps atomic.Int64
		var running sync.WaitGroup
		for range Cores() + 50 {
			ctx := open(t, pool, Request)
			running.Go(func() { testkit.Must(t, compute(ctx, 1000, func() { steps.Add(1) })) })
		}
		time.Sleep(100 * time.Millisecond * time.Duration(Cores()+50) / time.Duration(Cores()))
		spare := open(t, pool, Spare)
		running.Go(func() { testkit.Must(t, compute(spare, 100, func() { spareSteps.Add(1) })) })

		before, began := steps.Load(), time.Now()
		testkit.Must(t, compute(open(t, pool, Request), 20, func() {}))
		elapsed := time.Since(began).Milliseconds()
		if elapsed > 45 {
			t.Errorf("20 steps of young work took %d ms", elapsed)
		}
		if done := steps.Load() - before; done > (elapsed+1)*int64(Cores()) {
			t.Errorf("%d steps were done in %d ms on %d cores", done, elapsed, Cores())
		}
		if spareSteps.Load() > 2 {
			t.Errorf("spare work did %d steps while others waited", spareSteps.Load())
		}
		running.Wait()
	})
}

func TestDearWorkPastTheQueueIsBusyButJobsAreNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(Limits{Waiting: 1})
		ctx, first := pool.Open(t.Context(), Request)
		testkit.Must(t, Admit(ctx))
		for range Cores() {
			testkit.Must(t, Admit(open(t, pool, Request)))
		}
		wantCode(t, Admit(open(t, pool, Request)), model.Busy)
		wantCode(t, compute(open(t, pool, Request), 100, func() {}), model.Busy)
		testkit.Must(t, compute(open(t, pool, Request), 10, func() {}))
		first.Close()
		testkit.Must(t, Admit(open(t, pool, Request)))
		testkit.Must(t, compute(open(t, pool, Job), 100, func() {}))
	})
}

func TestBlockedHoldersLoseTheirTurnAndWaitersCanLeave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(Limits{Waiting: 1})
		overdue := func(ctx context.Context) context.Context {
			testkit.Must(t, Yield(ctx))
			return ctx
		}
		leaving, leave := context.WithTimeout(open(t, pool, Job), lease/2)
		defer leave()
		turns := []context.Context{overdue(leaving), overdue(open(t, pool, Job))}
		for range Cores() {
			turns = append(turns, overdue(open(t, pool, Job)))
		}
		time.Sleep(slice)
		for _, holder := range turns[2:] {
			testkit.Must(t, Yield(holder))
		}
		began := time.Now()
		if err := Yield(turns[0]); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		testkit.Must(t, Yield(turns[1]))
		if waited := time.Since(began); waited != lease {
			t.Errorf("waited %v", waited)
		}
	})
}
