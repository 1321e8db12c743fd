package model

// Resized returns a slice of the given length that reuses the memory of s if it
// can. Its contents are arbitrary.
func Resized[T any](s []T, length int) []T {
	if length <= cap(s) {
		return s[:length]
	}
	return make([]T, length, max(length, cap(s)+cap(s)/2))
}

// Sum is for rows of tables, which are too short to repay a call to vector code.
func Sum(row []float64) (total float64) {
	for _, x := range row {
		total += x
	}
	return total
}

// Fill sets every element of s.
func Fill[T any](s []T, value T) {
	for i := range s {
		s[i] = value
	}
}

// Normalise writes weights divided by their sum, unless that is 0. It does
// not multiply by the inverse, so that a certain state gets exactly 1.
func Normalise(dst, weights []float64) (done bool) {
	total := Sum(weights)
	if total <= 0 {
		return false
	}
	for i, weight := range weights {
		dst[i] = weight / total
	}
	return true
}

// MostProbable returns the first of the states with the highest probability. Those that differ only by rounding
// are tied, because that depends on the order of the sums, and so on the rows that are answered together.
func MostProbable(marginal []float64) State {
	const beyondRounding = 1 + 1e-12
	best, toBeat := 0, 0.0
	for state, probability := range marginal {
		if probability > toBeat {
			best, toBeat = state, probability*beyondRounding
		}
	}
	return State(best)
}
