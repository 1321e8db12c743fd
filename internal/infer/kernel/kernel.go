// Package kernel is the arithmetic of inference: the loops that pair a tile of a
// bucket with an array over some of its axes. The build tag purego leaves out the assembly.
package kernel

import "github.com/bayesd/bayesd/internal/model"

// A Kernel pairs consecutive runs of a tile with places in another array: run
// number i of the tile goes with other[offsets[i]*scale]. There must be at least
// one offset, and the vector kernels do not check bounds.
type Kernel func(tile, other []float64, offsets []int32, scale, run int)

// SameOffset makes a Kernel pair every run of a tile with the same place. It is never written.
var SameOffset [model.MaxStates]int32

// Pair is one operation in its two forms.
type Pair struct {
	Along  Kernel // the place is a run of the same length
	Across Kernel // the place is one number, for the whole run
}

// The fastest kernels that the processor has.
var (
	Fill     = fastest.fill     // tile = other
	Multiply = fastest.multiply // tile *= other
	Add      = fastest.add      // other += tile
)

type set struct {
	fill, multiply, add    Pair
	sumProduct, maxProduct product
	backward               productAdjoint
	sumRows                func(sums, tile []float64)
	divide                 func(dst, masses, messages []float64)
	weighRows              rowWeigher
	addProducts            func(values []float64, terms *Terms)
	summarise              func(summaries []Summary, roots []Root, slots []float64)
	dirichlet              func(dst, variates, shares []float64, starts []uint32, rows []int32, turn int)
}

var portable = set{
	fill:       Pair{fillAlong, fillAcross},
	multiply:   Pair{multiplyAlong, multiplyAcross},
	add:        Pair{addAlong, addAcross},
	sumProduct: sumProduct,
	maxProduct: maxProduct,
	backward:   backward,
	sumRows:    sumRows,
	divide:     divide,
	weighRows:  weighRows,

	addProducts: addProducts,
	summarise:   summarise,
	dirichlet:   dirichlet,
}

var fastest = func() set {
	if vector, available := vectorKernels(); available {
		return vector
	}
	return portable
}()

func fillAlong(tile, other []float64, offsets []int32, scale, run int) {
	for i, offset := range offsets {
		copy(tile[i*run:][:run], other[int(offset)*scale:])
	}
}

func fillAcross(tile, other []float64, offsets []int32, scale, run int) {
	for i, offset := range offsets {
		cells, x := tile[i*run:][:run], other[int(offset)*scale]
		for j := range cells {
			cells[j] = x
		}
	}
}

func multiplyAlong(tile, other []float64, offsets []int32, scale, run int) {
	for i, offset := range offsets {
		cells := tile[i*run:][:run]
		for j, x := range other[int(offset)*scale:][:run] {
			cells[j] *= x
		}
	}
}

func multiplyAcross(tile, other []float64, offsets []int32, scale, run int) {
	for i, offset := range offsets {
		cells, x := tile[i*run:][:run], other[int(offset)*scale]
		for j := range cells {
			cells[j] *= x
		}
	}
}

func addAlong(tile, other []float64, offsets []int32, scale, run int) {
	for i, offset := range offsets {
		sums := other[int(offset)*scale:][:run]
		for j, x := range tile[i*run:][:run] {
			sums[j] += x
		}
	}
}

func addAcross(tile, other []float64, offsets []int32, scale, run int) {
	for i, offset := range offsets {
		sum := 0.0
		for _, x := range tile[i*run:][:run] {
			sum += x
		}
		other[int(offset)*scale] += sum
	}
}
