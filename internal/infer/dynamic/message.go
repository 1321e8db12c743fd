package dynamic

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/infer/kernel"
)

// narrow bounds how far apart the numbers of a plain message or a transfer matrix are, zeros
// aside. Chains of their products then cannot underflow, so a 0 is always a true one.
const narrow = 1e-60

var logNarrow = math.Log(narrow)

// message is a factor over the unobserved nodes of an interface.
type message struct {
	cells  []float64
	inLogs bool
}

// settle scales numbers to a maximum of 1, and returns the log of the scale, which is −∞ if all
// are 0. It leaves them plain if they are narrow, and otherwise as logarithms.
func settle(cells []float64, inLogs bool) (logScale float64, nowInLogs bool) {
	largest := slices.Max(cells)
	if inLogs {
		return largest, settleLogs(cells, largest)
	}
	if largest == 0 {
		return math.Inf(-1), false
	}
	logScale = math.Log(largest)
	isWide := slices.ContainsFunc(cells, func(x float64) bool { return x > 0 && x < largest*narrow })
	for i, x := range cells {
		cells[i] = x / largest
		if isWide {
			cells[i] = math.Log(x) - logScale
		}
	}
	return logScale, isWide
}

func settleLogs(cells []float64, largest float64) (inLogs bool) {
	if math.IsInf(largest, -1) {
		return true
	}
	floats.AddConst(-largest, cells)
	if slices.ContainsFunc(cells, func(x float64) bool { return x < logNarrow && !math.IsInf(x, -1) }) {
		return true
	}
	for i, x := range cells {
		cells[i] = math.Exp(x)
	}
	return false
}

// logSum returns the log of the sum of its numbers.
func (m message) logSum() float64 {
	if !m.inLogs {
		return math.Log(floats.Sum(m.cells))
	}
	sum := math.Inf(-1)
	for _, x := range m.cells {
		sum = kernel.LogSum(sum, x)
	}
	return sum
}

// write stores its numbers, or their logarithms, at every stride-th place of dst.
func (m message) write(dst []float64, stride int, inLogs bool) {
	for i, x := range m.cells {
		switch {
		case inLogs && !m.inLogs:
			x = math.Log(x)
		case !inLogs && m.inLogs:
			x = math.Exp(x)
		}
		dst[i*stride] = x
	}
}
