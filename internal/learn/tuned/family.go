// Package tuned estimates the tables of a class's children from their counts, smoothed and bent by a model.Tuning.
// Package classifier finds the tunings, and docs/predicting.md has the method.
package tuned

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// BaseRatePrior is the pseudo-count of each state of a node without parents, which is Jeffreys' prior.
	BaseRatePrior = 0.5
	// MaxWeight bounds the rows' total weight, so that priors and penalties still count beside it.
	MaxWeight = 1e9
)

// Axis is one dimension of a table.
type Axis struct {
	States  int
	Length  int  // its states, and in a parent with gaps one more, which stands in for summing it out
	Ordered bool // some states are nearer to each other than others
}

// Family is the shape of a table. Its cells go by class, and then by the Axes from last to first.
type Family struct {
	Class Axis
	Axes  []Axis // the node, then its other parents
}

// Size returns the number of cells of one class.
func (f Family) Size() int {
	size := 1
	for _, a := range f.Axes {
		size *= a.Length
	}
	return size
}

// Fold sums, class by class, over the slowest axes of src, which dst lacks.
func Fold(dst, src []float64, classes int) {
	clear(dst)
	short, long := len(dst)/classes, len(src)/classes
	for class := range classes {
		for slice := range slices.Chunk(src[class*long:][:long], short) {
			floats.Add(dst[class*short:][:short], slice)
		}
	}
}

// AddRepeated adds factor × src, class by class, along the slowest axes of dst, which src lacks.
func AddRepeated(dst []float64, factor float64, src []float64, classes int) {
	short, long := len(src)/classes, len(dst)/classes
	for class := range classes {
		for slice := range slices.Chunk(dst[class*long:][:long], short) {
			floats.AddScaled(slice, factor, src[class*short:][:short])
		}
	}
}

// Softmax sets dst to the normalised exponentials of logs, and returns the logarithm of their sum.
func Softmax(dst, logs []float64) float64 {
	top, sum := logs[0], 0.0
	for _, log := range logs[1:] {
		top = max(top, log)
	}
	dst = dst[:len(logs)]
	for i, log := range logs {
		dst[i] = quickExp(log - top)
		sum += dst[i]
	}
	scale := 1 / sum
	for i := range dst {
		dst[i] *= scale
	}
	return top + quickLog(sum)
}

// Normalise turns rows of logarithms into probabilities, all above 0.
func Normalise(cells []float64, states int) {
	const leastProbability = 1e-12
	for row := range slices.Chunk(cells, states) {
		Softmax(row, row)
	}
	floats.AddConst(leastProbability, cells)
}
