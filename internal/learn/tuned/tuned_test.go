package tuned

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/testkit"
)

func TestSpreadIsAGeometricKernel(t *testing.T) {
	const stride, states, decay = 2, 4, 0.6
	cells := []float64{1, 0, 0, 2, 5, 0, 3, 1, 7, 8} // the last two stand for gaps
	want := slices.Clone(cells)
	for cell := range stride * states {
		want[cell] = 0
		for other := cell % stride; other < stride*states; other += stride {
			want[cell] += cells[other] * math.Pow(decay, math.Abs(float64(cell-other))/stride)
		}
	}
	spread(cells, stride, Axis{States: states, Length: states + 1}, decay)
	testkit.Close(t, "cells", cells, want, 1e-12)
}

// mixed is a family of a node, an ordered parent and a label with gaps, and the counts of 200 rows.
func mixed() (Family, []float64) {
	f := Family{Class: Axis{12, 12, true}, Axes: []Axis{{6, 6, true}, {5, 5, true}, {3, 4, false}}}
	counts, random := make([]float64, 12*f.Size()), rand.New(rand.NewPCG(7, 7))
	for range 200 {
		y, u, v := random.IntN(12), random.IntN(5), random.IntN(4)
		counts[((y*4+v)*5+u)*6+(y/3+u+v%3+random.IntN(3))/2]++
	}
	return f, counts
}

func TestLeavingOutIsEstimatingWithoutTheRow(t *testing.T) {
	f, counts := mixed()
	estimateFrom := func(fewer []float64) *estimator {
		e := f.newEstimator(counts, true)
		for i, entry := range e.entries { // the base rate is held
			e.last.leftPooled[i] = e.shares[entry.Cell%len(e.shares)]
			copy(e.last.leftByClass[12*i:], slices.Repeat(e.last.leftPooled[i:i+1], 12))
		}
		for depth := range f.Axes {
			e.Axes = f.Axes[:depth+1]
			e.collect(fewer)
			e.smoothing = smoothing{width: 0.2, classWidth: 0.1, strength: 3, pooling: 0.3}
			e.apply()
			e.last = e.distribution()
		}
		return e
	}
	all := estimateFrom(counts)
	ratios := all.ratios()
	shifts := all.shifts(ratios)
	for i := 0; i < len(all.entries); i += 17 {
		entry, fewer := all.entries[i], slices.Clone(counts)
		fewer[entry.Class*f.Size()+entry.Cell]--
		without := estimateFrom(fewer).ratios()
		for class := range 12 {
			cell := class*f.Size() + entry.Cell
			testkit.Close(t, "ratio", []float64{ratios[cell] + shifts[class*len(all.entries)+i]}, without[cell:][:1], 1e-12)
		}
	}
}

func TestShiftsChangeNoRatio(t *testing.T) {
	f, counts := mixed()
	with, without := f.Estimate(counts, true), f.Estimate(counts, false)
	testkit.Close(t, "ratios", without.Levels[2].Ratios, with.Levels[2].Ratios, 0)
}

func TestPriorAndCountsGiveTheTable(t *testing.T) {
	table := Table{probabilities: []float64{0.7, 0.3 - 1e-9, 1e-9, 0.2, 0.3, 0.5, 0.2, 0.3, 0.5}, states: 3, sureness: 1}
	counts := []float64{5, 30, 1, 0, 0, 0, 200, 300, 500}
	cells := table.Alpha(counts)
	if slices.Min(cells) <= 0 || cells[8] > counts[8]/5 {
		t.Fatalf("got the prior %v", cells)
	}
	floats.Add(cells, counts)
	for row := range slices.Chunk(cells, 3) {
		floats.Scale(1/floats.Sum(row), row)
	}
	testkit.Close(t, "table", cells, table.probabilities, 1e-12)
}

func TestQuickFunctionsAgreeWithPackageMath(t *testing.T) {
	for x := -680.0; x <= 0; x += 0.0137 {
		exp := math.Exp(x)
		testkit.Close(t, "errors", []float64{quickExp(x)/exp - 1, quickLog(exp) - x, quickLog(1/exp) + x},
			[]float64{0, 0, 0}, 1e-12)
	}
}
