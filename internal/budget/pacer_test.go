package budget

import (
	"context"
	"slices"
	"testing"
)

func TestShortStepsYieldOnlyWhenDue(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	var pacer Pacer
	for name, take := range map[string]func(step int) error{
		"Spend":      func(int) error { return pacer.Spend(ended, cyclesPerYield/4) },
		"Visit":      func(int) error { return pacer.Visit(ended, cyclesPerYield/cyclesPerCell/4) },
		"YieldEvery": func(step int) error { return YieldEvery(ended, step, 3) },
	} {
		var yielded []int
		for step := range 8 {
			if take(step) != nil {
				yielded = append(yielded, step)
			}
		}
		if !slices.Equal(yielded, []int{3, 7}) {
			t.Errorf("%s yields at the steps %v", name, yielded)
		}
	}
}
