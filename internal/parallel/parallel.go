// Package parallel spreads work over the cores.
package parallel

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/bayesd/bayesd/internal/budget"
)

// Cores returns the number of goroutines among which to divide work. It may change while the process runs.
func Cores() int { return budget.Cores() }

// Workers calls work for each worker from 0 to count−1 at the same time. The first
// to fail ends the others' context, and its error is returned.
func Workers(ctx context.Context, count int, work func(ctx context.Context, worker int) error) error {
	if count <= 1 {
		return Recovering(func() error { return work(ctx, 0) })
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var failure error
	var failed sync.Once
	run := func(ctx context.Context, worker int) {
		defer budget.Idle(ctx)
		if err := Recovering(func() error { return work(ctx, worker) }); err != nil {
			failed.Do(func() { failure = err })
			cancel()
		}
	}
	var others sync.WaitGroup
	for worker := 1; worker < count; worker++ {
		others.Go(func() { run(budget.Fork(ctx), worker) })
	}
	run(ctx, 0)
	others.Wait()
	return failure
}

// Each calls work for each index below count, on all cores, and yields between calls.
func Each(ctx context.Context, count int, work func(ctx context.Context, worker, index int) error) error {
	return EachAmong(ctx, Cores(), count, work)
}

// EachAmong is Each on at most so many workers, for callers that keep something for each worker.
func EachAmong(
	ctx context.Context, workers, count int, work func(ctx context.Context, worker, index int) error,
) error {
	var taken atomic.Int64
	return Workers(ctx, min(workers, count), func(ctx context.Context, worker int) error {
		for {
			index := int(taken.Add(1)) - 1
			if index >= count {
				return nil
			}
			if err := budget.Yield(ctx); err != nil {
				return err
			}
			if err := work(ctx, worker, index); err != nil {
				return err
			}
		}
	})
}

// Share returns the part of count things that falls to one of several workers.
func Share(count, worker, workers int) (from, to int) {
	return count * worker / workers, count * (worker + 1) / workers
}

// Recovering turns a panic into an error, since one in a goroutine would end the process.
func Recovering(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}
