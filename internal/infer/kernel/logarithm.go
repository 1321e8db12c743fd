package kernel

import "math"

// AddLogs is Add for logarithms.
var AddLogs = Pair{Along: addLogs(1), Across: addLogs(0)}

func addLogs(step int) Kernel {
	return func(tile, other []float64, offsets []int32, scale, run int) {
		for i, offset := range offsets {
			for j, x := range tile[i*run:][:run] {
				sum := &other[int(offset)*scale+j*step]
				*sum = LogSum(*sum, x)
			}
		}
	}
}

// LogSum returns log(exp(a) + exp(b)). Unlike floats.LogSumExp, it spends nothing on a negligible term.
func LogSum(a, b float64) float64 {
	const negligible = -40 // its exponential is lost in rounding beside 1
	if a < b {
		a, b = b, a
	}
	if b-a > negligible { // and neither is −∞
		return a + math.Log1p(math.Exp(b-a))
	}
	return a
}
