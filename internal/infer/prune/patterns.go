package prune

import "slices"

// zeroPatterns sorts a table's rows by the states to which they give more than 0. Most tables have few such patterns.
type zeroPatterns struct {
	count   int
	ofRow   []int32
	members []member
}

// member says that a pattern has a state.
type member struct{ pattern, state int32 }

// size returns the number of entries in both lists, or 0 for nil.
func (z *zeroPatterns) size() int {
	if z == nil {
		return 0
	}
	return len(z.ofRow) + len(z.members)
}

func newZeroPatterns(table []float64, arity int) *zeroPatterns {
	z := &zeroPatterns{ofRow: make([]int32, 0, len(table)/arity)}
	numbers, key := map[string]int32{}, make([]byte, (arity+7)/8)
	for row := range slices.Chunk(table, arity) {
		clear(key)
		before, next := len(z.members), int32(len(numbers))
		for state, probability := range row {
			if probability > 0 {
				key[state/8] |= 1 << (state % 8)
				z.members = append(z.members, member{next, int32(state)})
			}
		}
		number, known := numbers[string(key)]
		if known {
			z.members = z.members[:before]
		} else {
			number, numbers[string(key)] = next, next
		}
		z.ofRow = append(z.ofRow, number)
	}
	z.count = len(numbers)
	return z
}
