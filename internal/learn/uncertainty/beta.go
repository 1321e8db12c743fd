package uncertainty

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/bayesd/bayesd/internal/learn"
)

// betaInterval returns the equal-tailed interval of Beta(a, b). If a or b is 0, it is a point.
func betaInterval(a, b, level float64) (lower, upper float64) {
	switch {
	case a <= 0:
		return 0, 0
	case b <= 0:
		return 1, 1
	case a > b: // a quantile near 0 has more digits than one near 1
		lower, upper = betaInterval(b, a, level)
		return 1 - upper, 1 - lower
	}
	lower, upper = betaQuantile(a, b, (1-level)/2), betaQuantile(a, b, (1+level)/2)
	return min(lower, upper), upper // at a tiny level they differ by less than their errors
}

// betaQuantile is for 0 < a ≤ b. The library's continued fraction fails for tiny
// and huge parameters, where the limiting forms are exact to many digits.
func betaQuantile(a, b, p float64) float64 {
	if a > 1e5 { // the normal distribution with the Cornish-Fisher term for skew
		n, z := a+b, mathext.NormalQuantile(p)
		deviation := math.Sqrt(a / n * (b / n) / (n + 1))
		skew := 2 * (b - a) / (n + 2) / (n * deviation)
		return min(max(a/n+deviation*(z+skew*(z*z-1)/6), 0), 1)
	}
	if b < 1e-20 { // all the mass is at the ends
		if p < b/(a+b) {
			return 0
		}
		return 1
	}
	// While bx is tiny, the lower tail is x^a ÷ (a B(a, b)).
	logGamma, _ := math.Lgamma(a + 1)
	if logX := (math.Log(p) + logGamma - learn.LogRisingFactorial(b, a)) / a; logX+math.Log1p(b) < -40 {
		return math.Exp(logX)
	}
	if most := 1e6 * max(a, 1); b > most { // from there on, −log(1 − x) × (b + (a − 1)/2) is Gamma(a)
		gamma := -math.Log1p(-solveBeta(a, most, p)) * (most + (a-1)/2)
		return -math.Expm1(-gamma / (b + (a-1)/2))
	}
	return solveBeta(a, b, p)
}

// solveBeta is Halley's method on the logarithm of the nearer tail, as a function of
// t = logit(x), in which it is concave. gonum's own inverse fails far out in the tails.
func solveBeta(a, b, p float64) float64 {
	const lowest, highest, mostSteps = -700, 37, 200
	closeEnough := 1e-3 * min(math.Sqrt(1/a+1/b), 1) // the last step leaves an error of about its cube
	logBeta, goal, direction := mathext.Lbeta(a, b), math.Log(min(p, 1-p)), math.Copysign(1, 0.5-p)
	low, high := float64(lowest), float64(highest)
	t := min(max(roughLogit(a, b, p), low), high)
	for range mostSteps {
		x := 1 / (1 + math.Exp(-t))
		tail := mathext.RegIncBeta(a, b, x)
		if tail < p {
			low = t
		} else {
			high = t
		}
		if direction < 0 {
			tail = 1 - tail
		}
		slope := direction * math.Exp(a*t+(a+b)*math.Log1p(-x)-logBeta) / tail
		step := (goal - math.Log(tail)) / slope
		step /= min(max(1+step*(a-(a+b)*x-slope)/2, 0.5), 2)
		t += step
		if !(t >= low && t <= high) {
			t, step = (low+high)/2, (high-low)*1e6 // a halving converges far more slowly
		}
		if math.Abs(step) <= closeEnough {
			break
		}
	}
	if t < lowest+1 {
		return 0
	}
	return 1 / (1 + math.Exp(-t))
}

// roughLogit is the Cornish-Fisher expansion of the quantile of logit(x), whose cumulants are polygamma functions.
func roughLogit(a, b, p float64) float64 {
	u, v, z := 1/max(a-0.5, a/2), 1/max(b-0.5, b/2), mathext.NormalQuantile(p)
	return math.Log(v/u) + z*math.Sqrt(u+v) + (v-u)*(z*z-1)/6
}
