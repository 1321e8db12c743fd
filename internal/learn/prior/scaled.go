package prior

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// scaled is the positive number factor × exp(exponent). Logarithms are much of
// an estimate's cost, and products of few and small counts need none in this form.
type scaled struct{ factor, exponent float64 }

func (s scaled) log() float64 { return s.exponent + math.Log(s.factor) }

// roughLog is at most log 2 above the logarithm.
func (s scaled) roughLog() float64 {
	_, power := math.Frexp(s.factor)
	return s.exponent + float64(power)*math.Ln2
}

// rising returns Γ(a+n) / Γ(a).
func rising(a, n float64) scaled {
	const mostMultiplied = 16
	if n > mostMultiplied || n != math.Trunc(n) {
		after, before := gamma(a+n), gamma(a)
		return scaled{after.factor / before.factor, after.exponent - before.exponent}
	}
	factor := 1.0
	for i := 0.0; i < n; i++ {
		factor *= a + i
	}
	return scaled{factor, 0}
}

// gamma returns Γ(x). Stirling's series is good to 1e-9 where it is used.
func gamma(x float64) scaled {
	if x < 7 {
		return scaled{math.Gamma(x), 0}
	}
	const rootOfTwoPi = math.Sqrt2 * math.SqrtPi
	inverse := 1 / x
	square := inverse * inverse
	return scaled{rootOfTwoPi, (x-0.5)*math.Log(x) - x + inverse*(1.0/12-square*(1.0/360-square*(1.0/1260)))}
}

// No weight is less than leastRatio times the largest, so that nothing is ruled out.
const leastLogRatio, leastRatio = -30, 9.357622968840175e-14

// proportions writes weights in proportion to the numbers. The largest is from a half to 1.
func proportions(dst []float64, numbers []scaled) {
	top := math.Inf(-1)
	for i, number := range numbers {
		dst[i] = number.roughLog()
		if dst[i] > top {
			top = dst[i]
		}
	}
	exponent, scale, largest := math.NaN(), 0.0, 0.0
	for i, number := range numbers {
		if dst[i]-top < leastLogRatio-1 {
			dst[i] = 0
			continue
		}
		if number.exponent != exponent {
			exponent, scale = number.exponent, math.Exp(number.exponent-top)
		}
		dst[i] = number.factor * scale
		if dst[i] > largest {
			largest = dst[i]
		}
	}
	for i, weight := range dst {
		if weight < leastRatio*largest {
			dst[i] = leastRatio * largest
		}
	}
}

// exponentiate turns logarithms into weights that sum to 1, and returns their sum before that.
func exponentiate(logs []float64) scaled {
	largest, total := slices.Max(logs), 0.0
	for i, x := range logs {
		switch {
		case x == largest:
			logs[i] = 1
		case x-largest > leastLogRatio:
			logs[i] = math.Exp(x - largest)
		default:
			logs[i] = leastRatio
		}
		total += logs[i]
	}
	floats.Scale(1/total, logs)
	return scaled{total, largest}
}
