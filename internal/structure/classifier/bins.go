package classifier

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/model"
)

const (
	// heapShare is the share of the rows from which a fine bin stays one of its own.
	heapShare = 0.1
	// Within these bounds, many classes leave room for fewer bins.
	minBins, maxBins = 10, 32
)

// binned merges the fine bins of a grid. It cuts around heaps, then where the classes clearly change, and then evenly.
func (d *data) binned(grid *variable) *variable {
	h := newHistogram(grid.counts)
	h.countClasses(grid, d.strata, d.weights)
	edges := []int{0, grid.states}
	for bin, count := range grid.counts {
		if count > heapShare*h.below[grid.states] {
			edges = append(edges, bin, bin+1)
		}
	}
	slices.Sort(edges)
	bins := int(min(maxBins, 2.5*math.Cbrt(d.total), max(minBins, math.Sqrt(d.room()/3/float64(d.label.states)))))
	bins = max(bins, 4)
	edges = refine(slices.Compact(edges), bins, h.telling)
	edges = refine(edges, bins, h.even)
	return grid.merged(edges[:len(edges)-1], len(grid.cells))
}

// coarsened returns the first rows of a variable, its states merged into a few if they have an order. Tests of
// dependence have more power on those.
func (d *data) coarsened(v *variable, rows int) *variable {
	bins := int(min(8, max(3, math.Pow(d.total, 0.22))))
	if !v.ordered() || v.states <= bins {
		return v
	}
	edges := refine([]int{0, v.states}, bins, newHistogram(v.counts).even)
	return v.merged(edges[:len(edges)-1], rows)
}

// cut divides a range of bins before one of them. The zero value is no cut.
type cut struct {
	at   int
	gain float64
}

// refine adds the best cut that find offers in any range, until there are enough bins or it offers none.
func refine(edges []int, bins int, find func(from, to int) cut) []int {
	offers := make([]cut, len(edges)-1)
	for i := range offers {
		offers[i] = find(edges[i], edges[i+1])
	}
	for len(offers) < bins {
		best := 0
		for i, offer := range offers {
			if offer.gain > offers[best].gain {
				best = i
			}
		}
		at := offers[best].at
		if at == 0 {
			break
		}
		offers = slices.Replace(offers, best, best+1, find(edges[best], at), find(at, edges[best+1]))
		edges = slices.Insert(edges, best+1, at)
	}
	return edges
}

// histogram has the weight below each edge of some bins.
type histogram struct {
	below   []float64
	classes int
	byClass []float64 // at edge × classes + class
}

func newHistogram(counts []float64) *histogram {
	h := &histogram{below: make([]float64, len(counts)+1)}
	floats.CumSum(h.below[1:], counts)
	return h
}

func (h *histogram) countClasses(v, label *variable, weights []float64) {
	h.classes = label.states
	h.byClass = make([]float64, len(h.below)*h.classes)
	for i, bin := range v.cells {
		if bin != model.Missing {
			h.byClass[(int(bin)+1)*h.classes+int(label.cells[i])] += weights[i]
		}
	}
	for i := h.classes; i < len(h.byClass); i++ {
		h.byClass[i] += h.byClass[i-h.classes]
	}
}

func (h *histogram) weight(from, to, class int) float64 {
	return h.byClass[to*h.classes+class] - h.byClass[from*h.classes+class]
}

// logLikelihood is that of the classes in a range, under their shares in it.
func (h *histogram) logLikelihood(from, to int) float64 {
	sum := -xLogX(h.below[to] - h.below[from])
	for class := range h.classes {
		sum += xLogX(h.weight(from, to, class))
	}
	return sum
}

// telling returns the cut that says most about the class, if that is more than the best of so many says by chance.
func (h *histogram) telling(from, to int) (best cut) {
	present := 0.0
	for class := range h.classes {
		if h.weight(from, to, class) > 0 {
			present++
		}
	}
	if present < 2 {
		return best
	}
	toBeat := h.logLikelihood(from, to) + math.Log(float64(to-from)) + present + 1
	for at := from + 1; at < to; at++ {
		if gain := h.logLikelihood(from, at) + h.logLikelihood(at, to) - toBeat; gain > best.gain {
			best = cut{at, gain}
		}
	}
	return best
}

// even returns the cut whose lighter side is heaviest.
func (h *histogram) even(from, to int) (best cut) {
	for at := from + 1; at < to; at++ {
		if gain := min(h.below[at]-h.below[from], h.below[to]-h.below[at]); gain > best.gain {
			best = cut{at, gain}
		}
	}
	return best
}
