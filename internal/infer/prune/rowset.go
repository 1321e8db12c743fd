package prune

import "github.com/bayesd/bayesd/internal/model"

// CompletedRows is the number of rows that a Completer takes at once.
const CompletedRows = 64

// rowSet has a bit for each of those rows: four rows in turn have the same place in its four quarters.
type rowSet uint64

const allRows = ^rowSet(0)

// gapBit is set in model.Missing, and in no state of a node that a Completer takes.
const gapBit = 15

// bit is 1 if the set has a row.
func (s rowSet) bit(row int) int32 {
	place := uint(row)%4*16 + uint(row)/4
	return int32(s>>(place%CompletedRows)) & 1
}

// splitByState sets, for each state, the rows of a column that have it or a gap, and returns those with a gap.
// It halves the sets by one bit of the states after another. Rows past the column's end have the first state.
func splitByState(domain []rowSet, column []model.State) (gaps rowSet) {
	var states [CompletedRows]model.State
	copy(states[:], column)
	domain[0], gaps = allRows, rowsWithBit(&states, gapBit)
	for bit := 0; 1<<bit < len(domain); bit++ {
		with, higher := rowsWithBit(&states, bit), domain[1<<bit:]
		for state := range min(1<<bit, len(higher)) {
			higher[state] = domain[state] & with
			domain[state] &^= with
		}
	}
	for state := range domain {
		domain[state] |= gaps
	}
	return gaps
}

// rowsWithBit reads four states as one word.
func rowsWithBit(states *[CompletedRows]model.State, bit int) (rows rowSet) {
	const lowestOfEach = 0x0001_0001_0001_0001
	for i := len(states) - 4; i >= 0; i -= 4 {
		four := rowSet(states[i]) | rowSet(states[i+1])<<16 | rowSet(states[i+2])<<32 | rowSet(states[i+3])<<48
		rows = rows<<1 | four>>(bit&15)&lowestOfEach
	}
	return rows
}
