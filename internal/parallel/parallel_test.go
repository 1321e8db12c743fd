package parallel

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestWorkersShareEverythingOnceAndSurviveAPanic(t *testing.T) {
	visits := make([]int, 100)
	err := Workers(t.Context(), 7, func(_ context.Context, worker int) error {
		for from, to := Share(len(visits), worker, 7); from < to; from++ {
			visits[from]++
		}
		if worker == 3 {
			panic("on purpose")
		}
		return nil
	})
	if err == nil || !strings.Contains(err.Error(), "on purpose") || slices.Min(visits) != 1 || slices.Max(visits) != 1 {
		t.Errorf("got %v after the visits %v", err, visits)
	}
}

func TestEachVisitsEveryIndexOnce(t *testing.T) {
	for _, count := range []int{0, 1, 1000} {
		visits := make([]int, count)
		err := EachAmong(t.Context(), 5, count, func(_ context.Context, _, index int) error {
			visits[index]++
			return nil
		})
		if err != nil || !slices.Equal(visits, slices.Repeat([]int{1}, count)) {
			t.Errorf("got %v after the visits %v", err, visits)
		}
	}
}

func TestTheFirstFailureStopsTheOthers(t *testing.T) {
	failure := errors.New("on purpose")
	err := Workers(t.Context(), 3, func(ctx context.Context, worker int) error {
		if worker == 2 {
			return failure
		}
		<-ctx.Done()
		return ctx.Err()
	})
	if !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}
