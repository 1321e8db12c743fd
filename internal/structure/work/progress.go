// Package work reports the progress of a structure search.
package work

import (
	"sync"
	"sync/atomic"
)

// Progress takes the fraction of a job that is done. It is safe for concurrent use.
type Progress func(fraction float64)

// Silent is the Progress that nobody hears of.
func Silent(float64) {}

// NewProgress passes each rise of a hundredth or more on to report, which may be nil.
func NewProgress(report func(float64)) Progress {
	if report == nil {
		return Silent
	}
	var mutex sync.Mutex
	var last float64
	return func(fraction float64) {
		mutex.Lock()
		defer mutex.Unlock()
		fraction = min(fraction, 1)
		if fraction >= last+0.01 {
			last = fraction
			report(fraction)
		}
	}
}

// Part returns the progress of a step that spans the given fractions of the job.
func (p Progress) Part(from, to float64) Progress {
	return func(fraction float64) { p(from + min(fraction, 1)*(to-from)) }
}

// Counting returns a function to call after each of so many equal steps.
func (p Progress) Counting(steps int) func() {
	var done atomic.Int64
	return func() { p(float64(done.Add(1)) / float64(steps)) }
}
