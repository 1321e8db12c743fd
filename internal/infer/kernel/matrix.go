package kernel

// Lanes divides the width of every matrix. A matrix has a row for each number of
// a vector, which is not empty. The vector forms do not check bounds.
const Lanes = 4

// The fastest kernels on matrices that the processor has.
var (
	// SumProduct sets dst[j] = Σ vector[i] × matrix[i][j].
	SumProduct = fastest.sumProduct
	// MaxProduct sets dst[j] = max vector[i] × matrix[i][j], of numbers ≥ 0.
	MaxProduct = fastest.maxProduct
	// Backward is the adjoint of SumProduct. It sets dst[i] = Σ matrix[i][j] × adjoint[j],
	// and adds vector[i] × adjoint[j] to sums[i][j].
	Backward = fastest.backward
)

func sumProduct(dst, vector, matrix []float64) {
	clear(dst)
	for i, x := range vector {
		for j, entry := range matrix[i*len(dst):][:len(dst)] {
			dst[j] += x * entry
		}
	}
}

func maxProduct(dst, vector, matrix []float64) {
	clear(dst)
	for i, x := range vector {
		for j, entry := range matrix[i*len(dst):][:len(dst)] {
			dst[j] = max(dst[j], x*entry)
		}
	}
}

func backward(dst, vector, matrix, adjoint, sums []float64) {
	for i, x := range vector {
		row, rowSums, total := matrix[i*len(adjoint):][:len(adjoint)], sums[i*len(adjoint):][:len(adjoint)], 0.0
		for j, y := range adjoint {
			total += row[j] * y
			rowSums[j] += x * y
		}
		dst[i] = total
	}
}
