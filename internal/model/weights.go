package model

import "github.com/bayesd/bayesd/internal/model/sparse"

// A model keeps its weights in the types of package sparse, which are known everywhere by these names.
type (
	// Counts is an immutable vector of weights by cell.
	Counts = sparse.Counts
	// Delta is the non-zero weights that a batch adds to a Counts.
	Delta = sparse.Delta
	// Entry is one term of a Delta.
	Entry = sparse.Entry
	// Rounding tells a rounding residue from a light row.
	Rounding = sparse.Rounding
	// Rows is a list of weighted rows.
	Rows = sparse.Rows
	// RowIndex numbers distinct rows.
	RowIndex = sparse.RowIndex
	// RowMerger collects rows, adding up the weights of equal ones.
	RowMerger = sparse.RowMerger
	// RowSet is an immutable set of weighted rows.
	RowSet = sparse.RowSet
)

// DeltaOf returns the non-zero entries of a dense vector.
func DeltaOf(dense []float64) Delta { return sparse.DeltaOf(dense) }

// SumEntries adds up entries in any order, which it sorts.
func SumEntries(entries []Entry) Delta { return sparse.SumEntries(entries) }

// Less returns held − taken, or 0 if no more than a rounding residue would be left.
func Less(held, taken float64) float64 { return sparse.Less(held, taken) }

// BytesOf views numbers as the bytes that they have in this process.
func BytesOf[T uint16 | uint32 | float64](numbers []T) []byte { return sparse.BytesOf(numbers) }
