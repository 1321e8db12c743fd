package model

import "math"

// Limits bounds the size of one model.
type Limits struct {
	Nodes          int
	TableCells     int // of all tables together
	IncompleteRows int // distinct ones
}

// MaxStates is the most states that a node can have.
const MaxStates = 65000

// NoLimits admits whatever the data structures can hold. It is for models that
// were admitted before, which must open whatever the limits are now.
var NoLimits = Limits{Nodes: math.MaxInt32, TableCells: math.MaxInt32, IncompleteRows: math.MaxInt32}

// CheckRoom refuses distinct rows that would take a set past the limit.
func (l Limits) CheckRoom(kept RowSet, rows Rows) error {
	if kept.Len()+rows.Len() <= l.IncompleteRows {
		return nil
	}
	added := 0
	for i := range rows.Len() {
		if kept.Weight(rows.Row(i)) == 0 {
			added++
		}
	}
	if added == 0 || kept.Len()+added <= l.IncompleteRows {
		return nil
	}
	return Errorf(TooLarge, "the model would hold %d distinct incomplete rows, and the limit is %d; send fewer, "+
		"retract some, or raise the limit",
		kept.Len()+added, l.IncompleteRows)
}
