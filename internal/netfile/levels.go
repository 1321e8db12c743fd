package netfile

import (
	"strconv"
	"strings"
)

// levelNames names states after their numbers, or after the intervals between the numbers.
func levelNames(levels []float64, intervals bool) []string {
	names := make([]string, len(levels))
	for i, level := range levels {
		names[i] = strings.TrimPrefix(strconv.FormatFloat(level, 'f', -1, 64), "+")
	}
	if !intervals || len(names) == 0 {
		return names
	}
	for i := range names[1:] {
		names[i] += " to " + names[i+1]
	}
	return names[:len(names)-1]
}

// cutsOf returns the inner ends of intervals, or nil unless these are finite and strictly rising.
func cutsOf(ends []float64) []float64 {
	for i := 1; i < len(ends); i++ {
		if ends[i] <= ends[i-1] {
			return nil
		}
	}
	if len(ends) < 3 {
		return nil
	}
	return ends[1 : len(ends)-1]
}
