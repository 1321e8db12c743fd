package budget

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/testkit"
)

const mebibyte = 1 << 20

func open(t *testing.T, pool *Pool, class Class) context.Context {
	ctx, account := pool.Open(t.Context(), class)
	t.Cleanup(account.Close)
	return ctx
}

// reserving asks for so many MiB of the pool's, and returns once that has succeeded, failed or begun to wait.
func reserving(ctx context.Context, mebibytes int64) chan error {
	outcome := make(chan error, 1)
	go func() {
		_, err := Reserve(ctx, FreeBytes+mebibytes*mebibyte)
		outcome <- err
	}()
	synctest.Wait()
	return outcome
}

func wantCode(t *testing.T, err error, code model.Code) {
	t.Helper()
	if err == nil || model.CodeOf(err) != code {
		t.Errorf("got %v, want %s", err, code)
	}
}

func TestMemoryIsGrantedThenQueuedInOrderThenRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(Limits{Bytes: 10 * mebibyte, Waiting: 2})
		ctx, holder := pool.Open(t.Context(), Request)
		testkit.Must(t, <-reserving(ctx, 8))
		large := reserving(open(t, pool, Request), 7)
		small := reserving(open(t, pool, Request), 1)
		wantCode(t, <-reserving(open(t, pool, Request), 1), model.Busy)
		wantCode(t, <-reserving(open(t, pool, Request), 11), model.TooComplex)
		testkit.Must(t, <-reserving(open(t, pool, Request), 0))
		if len(large)+len(small) > 0 {
			t.Fatal("a reservation did not wait for its place")
		}
		holder.Close()
		testkit.Must(t, errors.Join(<-large, <-small))
		if got := pool.Stats(); got != (Stats{ReservedBytes: 8 * mebibyte}) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestSmallReservationsAddUpAndAreGivenBackOnce(t *testing.T) {
	pool := NewPool(Limits{Bytes: 10 * mebibyte, Waiting: 1})
	ctx, account := pool.Open(t.Context(), Request)
	var held Reservation
	for range 12 {
		testkit.Must(t, held.Grow(ctx, mebibyte))
	}
	wantCode(t, held.Grow(ctx, 1), model.TooComplex)
	account.Close()
	held.Release()
	if got := pool.Stats(); got != (Stats{}) {
		t.Errorf("got %+v", got)
	}
}

func TestOfHoldersThatWaitForEachOtherTheSmallestGivesUpAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(Limits{Bytes: 12 * mebibyte, Waiting: 3})
		large := open(t, pool, Job)
		small, account := pool.Open(t.Context(), Request)
		testkit.Must(t, errors.Join(<-reserving(large, 7), <-reserving(small, 5)))
		newcomer := reserving(open(t, pool, Request), 4)
		refused, granted := reserving(small, 1), reserving(large, 1)
		if len(refused) == 0 {
			t.Fatal("both still wait")
		}
		wantCode(t, <-refused, model.Busy)
		account.Close()
		testkit.Must(t, <-granted)
		if len(newcomer) > 0 {
			t.Error("a newcomer went ahead of a holder")
		}
	})
}

func TestAHolderDoesNotWaitForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(Limits{Bytes: 10 * mebibyte, Waiting: 2})
		holder := open(t, pool, Job)
		testkit.Must(t, errors.Join(<-reserving(holder, 5), <-reserving(open(t, pool, Request), 5)))
		wantCode(t, <-reserving(holder, 1), model.Busy)
	})
}

func TestAWaiterThatLeavesLetsTheNextIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(Limits{Bytes: 10 * mebibyte, Waiting: 2})
		testkit.Must(t, <-reserving(open(t, pool, Request), 8))
		leaving, leave := context.WithCancel(open(t, pool, Request))
		large := reserving(leaving, 7)
		small := reserving(open(t, pool, Request), 1)
		leave()
		if err := <-large; !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		testkit.Must(t, <-small)
	})
}

func TestCachesGiveWayOldestFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(Limits{Bytes: 10 * mebibyte, Waiting: 1})
		ctx := open(t, pool, Request)
		evicted := make(chan string, 3)
		Cache(ctx, 4*mebibyte, func() { evicted <- "older" })
		newer := Cache(ctx, 4*mebibyte, func() { evicted <- "newer" })
		testkit.Must(t, <-reserving(ctx, 5))
		if len(evicted) != 1 || <-evicted != "older" {
			t.Error("not just the older cache was evicted")
		}
		if Cache(ctx, 6*mebibyte, nil) != nil {
			t.Error("a cache was let in past the limit")
		}
		newer.Release()
		if got := pool.Stats(); got != (Stats{ReservedBytes: 5 * mebibyte}) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestSpareWorkGivesUpItsMemoryAndWaitsForNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(Limits{Bytes: 10 * mebibyte, Waiting: 2})
		spare, holder := pool.Open(t.Context(), Spare)
		testkit.Must(t, <-reserving(spare, 8))
		wantCode(t, <-reserving(open(t, pool, Spare), 3), model.Busy)
		testkit.Must(t, <-reserving(open(t, pool, Job), 2))
		testkit.Must(t, spare.Err())

		fit := reserving(open(t, pool, Job), 5)
		wantCode(t, context.Cause(spare), model.Busy)
		holder.Close()
		testkit.Must(t, <-fit)
	})
}

func TestSpareWorkFillsOnlyItsOwnQueueAndAPromiseIsKept(t *testing.T) {
	pool := NewPool(Limits{Waiting: 1})
	for _, class := range []Class{Spare, Request} {
		for range Cores() + 1 {
			testkit.Must(t, Admit(open(t, pool, class)))
		}
		wantCode(t, Admit(open(t, pool, class)), model.Busy)
	}
	begun := open(t, pool, Request)
	Promise(begun)
	testkit.Must(t, Admit(begun))
}
