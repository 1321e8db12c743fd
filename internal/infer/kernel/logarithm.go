package kernel

import "math"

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
