package prune

import "slices"

// zeroPatterns sorts a table's rows by the states to which they give more than 0. Most tables have few such patterns.
type zeroPatterns struct {
	ofRow  []int32
	states [][]int32 // by pattern
	size   int       // of all those lists
}

// rows returns those of the table, or 0 for nil.
func (z *zeroPatterns) rows() int {
	if z == nil {
		return 0
	}
	return len(z.ofRow)
}

func newZeroPatterns(table []float64, arity int) *zeroPatterns {
	z := &zeroPatterns{ofRow: make([]int32, 0, len(table)/arity)}
	numbers, key := map[string]int32{}, make([]byte, (arity+7)/8)
	var states []int32
	for row := range slices.Chunk(table, arity) {
		clear(key)
		states = states[:0]
		for state, probability := range row {
			if probability > 0 {
				key[state/8] |= 1 << (state % 8)
				states = append(states, int32(state))
			}
		}
		number, known := numbers[string(key)]
		if !known {
			number = int32(len(z.states))
			numbers[string(key)] = number
			z.states = append(z.states, slices.Clone(states))
			z.size += len(states)
		}
		z.ofRow = append(z.ofRow, number)
	}
	return z
}
