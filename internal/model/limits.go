package model

import "math"

// Limits bounds the size of one model.
type Limits struct {
	Nodes          int
	TableCells     int   // of all tables together
	IncompleteRows int   // distinct ones
	KeptBytes      int64 // of the complete rows that it keeps
}

// MaxStates is the most states that a node can have.
const MaxStates = 65000

// NoLimits admits whatever the data structures can hold. It is for models that
// were admitted before, which must open whatever the limits are now.
var NoLimits = Limits{Nodes: math.MaxInt32, TableCells: math.MaxInt32, IncompleteRows: math.MaxInt32,
	KeptBytes: math.MaxInt64}

// CheckIncomplete refuses so many distinct incomplete rows, or steps of such sequences, if they are past the limit.
func (l Limits) CheckIncomplete(rows int) error {
	if rows <= l.IncompleteRows {
		return nil
	}
	return Errorf(TooLarge, "the model would hold %d distinct incomplete rows, and the limit is %d; "+
		"send fewer, retract some, or raise the limit", rows, l.IncompleteRows)
}

// KeptBytes returns about the memory that so many distinct rows take in a RowSet.
func KeptBytes(rows, width int) int64 {
	const weightAndIndex = 48
	return int64(rows) * (2*int64(width) + weightAndIndex)
}

// CheckKept refuses so many distinct kept rows of a width if they are past the limit.
func (l Limits) CheckKept(rows, width int) error {
	if KeptBytes(rows, width) <= l.KeptBytes {
		return nil
	}
	return Errorf(TooLarge, "the model would keep %d or more distinct complete rows, and the limit of %d bytes holds %d; "+
		`send fewer, retract some, raise the limit, or use a model without "keep_rows"`,
		rows, l.KeptBytes, l.KeptBytes/KeptBytes(1, width))
}
