//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func vectorKernels() (kernels set, available bool) {
	return set{
		fill:       Pair{fillAlongAVX2, fillAcrossAVX2},
		multiply:   Pair{multiplyAlongAVX2, multiplyAcrossAVX2},
		add:        Pair{addAlongAVX2, addAcrossAVX2},
		sumProduct: sumProductAVX2,
		maxProduct: maxProductAVX2,
		backward:   backwardAVX2,
		sumRows:    sumRowsAVX2,
		divide:     divideAVX2,
		weighRows:  weighRowsAVX2,

		addProducts: addProductsAVX2,
		summarise:   summariseAVX2,
		dirichlet:   dirichletAVX2,
	}, cpu.X86.HasAVX2
}

//go:noescape
func addProductsAVX2(values []float64, terms *Terms)

//go:noescape
func summariseAVX2(summaries []Summary, roots []Root, slots []float64)

//go:noescape
func dirichletAVX2(dst, variates, shares []float64, starts []uint32, rows []int32, turn int)

//go:noescape
func sumProductAVX2(dst, vector, matrices []float64, places []int32, width int)

//go:noescape
func maxProductAVX2(dst, vector, matrices []float64, places []int32, width int)

//go:noescape
func backwardAVX2(adjoint, spare, vectors, matrices, sums []float64, places []int32, rows, width int)

//go:noescape
func sumRowsAVX2(sums, tile []float64)

//go:noescape
func divideAVX2(dst, masses, messages []float64)

//go:noescape
func weighRowsAVX2(dst, tile, weights, totals []float64, places []int32)

//go:noescape
func fillAlongAVX2(tile, other []float64, offsets []int32, scale, run int)

//go:noescape
func fillAcrossAVX2(tile, other []float64, offsets []int32, scale, run int)

//go:noescape
func multiplyAlongAVX2(tile, other []float64, offsets []int32, scale, run int)

//go:noescape
func multiplyAcrossAVX2(tile, other []float64, offsets []int32, scale, run int)

//go:noescape
func addAlongAVX2(tile, other []float64, offsets []int32, scale, run int)

//go:noescape
func addAcrossAVX2(tile, other []float64, offsets []int32, scale, run int)
