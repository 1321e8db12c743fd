package kernel

// Lanes divides the width of every matrix.
const Lanes = 4

// The fastest kernels on chains of matrices that the processor has. A chain is the matrices that begin at some
// places, of which there is at least one. In a longer one they are square, but for the zeros that pad their
// rows. The vector forms do not check bounds.
var (
	// SumProduct multiplies a vector by each matrix in turn, and writes every product to dst, a width apart.
	SumProduct = fastest.sumProduct
	// MaxProduct is SumProduct with maxima in place of sums, of numbers ≥ 0.
	MaxProduct = fastest.maxProduct
	// Backward is the adjoint of SumProduct, whose vectors lie a width apart. From the last matrix to the first,
	// it adds vector[i] × adjoint[j] to sums[i][j], sets spare[i] = Σ matrix[i][j] × adjoint[j], and swaps the two.
	Backward = fastest.backward
)

type (
	product        func(dst, vector, matrices []float64, places []int32, width int)
	productAdjoint func(adjoint, spare, vectors, matrices, sums []float64, places []int32, rows, width int)
)

func sumProduct(dst, vector, matrices []float64, places []int32, width int) {
	for _, place := range places {
		result := dst[:width]
		clear(result)
		for i, x := range vector {
			for j, entry := range matrices[int(place)+i*width:][:width] {
				result[j] += x * entry
			}
		}
		vector, dst = dst[:min(len(vector), width)], dst[width:]
	}
}

func maxProduct(dst, vector, matrices []float64, places []int32, width int) {
	for _, place := range places {
		result := dst[:width]
		clear(result)
		for i, x := range vector {
			for j, entry := range matrices[int(place)+i*width:][:width] {
				result[j] = max(result[j], x*entry)
			}
		}
		vector, dst = dst[:min(len(vector), width)], dst[width:]
	}
}

func backward(adjoint, spare, vectors, matrices, sums []float64, places []int32, rows, width int) {
	for step := len(places) - 1; step >= 0; step-- {
		for i, x := range vectors[step*width:][:rows] {
			first := int(places[step]) + i*width
			row, rowSums, total := matrices[first:][:width], sums[first:][:width], 0.0
			for j, y := range adjoint[:width] {
				total += row[j] * y
				rowSums[j] += x * y
			}
			spare[i] = total
		}
		adjoint, spare = spare, adjoint
	}
}
