package budget

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bayesd/bayesd/internal/testkit"
)

// gathering takes so many MiB, one each second.
func gathering(ctx context.Context, mebibytes int) error {
	var memory Reservation
	for range mebibytes {
		if err := memory.Gather(ctx, mebibyte); err != nil {
			return err
		}
		time.Sleep(time.Second)
	}
	return nil
}

func TestBodiesThatTogetherOutgrowThePoolAreAllServed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(Limits{Bytes: 100 * mebibyte, Waiting: 1})
		var all sync.WaitGroup
		for range 16 {
			all.Go(func() {
				ctx, account := pool.Open(t.Context(), Job)
				defer account.Close()
				if err := gathering(ctx, 40); err != nil {
					t.Error(err)
				}
				time.Sleep(time.Minute)
			})
		}
		all.Wait()
	})
}

func TestABodyThatWaitsDelaysNobodyAndEndsWithItsClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(Limits{Bytes: 100 * mebibyte, Waiting: 1})
		testkit.Must(t, gathering(open(t, pool, Job), 60))
		testkit.Must(t, <-reserving(open(t, pool, Spare), 25))
		testkit.Must(t, gathering(open(t, pool, Job), 10)) // neither the leader nor spare work crowds it

		pool = NewPool(Limits{Bytes: 100 * mebibyte, Waiting: 1})
		testkit.Must(t, <-reserving(open(t, pool, Request), 50))
		testkit.Must(t, gathering(open(t, pool, Job), 10))
		ctx, leave := context.WithTimeout(open(t, pool, Job), time.Hour)
		defer leave()
		outcome := make(chan error, 1)
		go func() { outcome <- gathering(ctx, 10) }()
		time.Sleep(time.Minute)
		testkit.Must(t, <-reserving(open(t, pool, Request), 30))
		if err := <-outcome; !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}
