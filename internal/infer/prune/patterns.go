package prune

// zeroPatterns sorts a table's rows by the states to which they give more than 0. Most tables have few such patterns.
// They form a trie, in which the first has no state, and each other has one more than an earlier one.
type zeroPatterns struct {
	ofRow []int32
	all   []pattern
}

type pattern struct{ shorter, lastState int32 }

// size returns the number of entries in both lists, or 0 for nil.
func (z *zeroPatterns) size() int {
	if z == nil {
		return 0
	}
	return len(z.ofRow) + len(z.all)
}

func newZeroPatterns(table []float64, arity int) *zeroPatterns {
	z := &zeroPatterns{ofRow: make([]int32, len(table)/arity), all: make([]pattern, 1)}
	longer := []int32{0} // by pattern: the newest that has one state more
	for state := range arity {
		firstNew := int32(len(z.all))
		for row, shorter := range z.ofRow {
			if table[row*arity+state] == 0 {
				continue
			}
			if longer[shorter] < firstNew {
				longer[shorter] = int32(len(z.all))
				z.all, longer = append(z.all, pattern{shorter, int32(state)}), append(longer, 0)
			}
			z.ofRow[row] = longer[shorter]
		}
	}
	return z
}

// unite sets each pattern's rows to those of all its states.
func (z *zeroPatterns) unite(byPattern, byState []rowSet) {
	byPattern[0] = 0
	for i, p := range z.all[1:] {
		byPattern[1+i] = byPattern[p.shorter] | byState[p.lastState]
	}
}

// spread adds each pattern's rows to those of all its states. It overwrites the former.
func (z *zeroPatterns) spread(byState, byPattern []rowSet) {
	all := z.all[:len(byPattern)]
	for i := len(all) - 1; i > 0; i-- {
		rows, p := byPattern[i], all[i]
		byState[p.lastState] |= rows
		byPattern[p.shorter] |= rows
	}
}
