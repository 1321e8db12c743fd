// Package plan turns the shape of a question into a Plan: a flat program of
// strided kernels, which states its memory before it runs.
package plan

import (
	"slices"
	"unsafe"

	"github.com/bayesd/bayesd/internal/infer/prune"
)

// Plan is a flat program over one arena of numbers. In a batched plan each arena
// cell is a vector, with a number per row.
type Plan struct {
	prune.Mode
	Buckets  []Bucket // children before parents
	Operands []Operand
	Indexes  []int32      // what the spans of buckets and operands refer to
	Observed []prune.Axis // the observed axes of the tables

	Cells    int     // in the arena
	FirstSum int     // the arena's cells from here on are sums, which start at 0
	Scratch  int     // cells for the tiles that a pass holds at one time
	Work     float64 // cells visited by the kernels in collecting
}

// Span is a part of one of a plan's arrays.
type Span struct{ From, To int32 }

// Len returns the number of elements.
func (s Span) Len() int { return int(s.To - s.From) }

// Bucket eliminates one variable. Its cells are the possible states of that variable (the
// slowest axis) by those of its separator, the variables that share a table or
// message with it. A pass multiplies the operands together one tile at a time, in the
// processor's nearest cache. The cells are stored only while they fit in a farther one.
type Bucket struct {
	Node        int32
	Arity       int32
	Width       int32 // cells of the separator; 1 for the root of a tree
	Tile        int32 // cells in a tile: all of the bucket, or a divisor of Width
	Message     int32 // arena: what collecting sends to the parent
	Mass        int32 // arena: a second number for each cell of the separator, such as its marginal
	Product     int32 // arena: where collecting leaves the cells for distributing, or Nowhere
	Operands    Span  // a Marginal is the last
	Separator   Span  // of Indexes: its nodes, the last changing fastest
	Maximises   bool  // its message is of maxima, not of sums
	Neutral     bool  // its message is all ones, because it only sums a table over its own node
	Outlet      bool  // it eliminates nothing, and its message is what is left over the shape's Outgoing
	Distributes bool  // it has a mass: it or a bucket below it has sums or a utility
}

// Size returns the number of cells.
func (b *Bucket) Size() int { return int(b.Arity) * int(b.Width) }

// IsRoot reports whether the bucket is the last of its tree.
func (b *Bucket) IsRoot() bool { return b.Separator.Len() == 0 }

// Kind says what an operand holds.
type Kind uint8

// The kinds of operand.
const (
	Table    Kind = iota
	Message       // from a child
	Weights       // of a soft variable's states
	Marginal      // of a wanted variable
	Joint
	Utility  // a utility node's values, read in place
	Incoming // the factor from the step before
)

// Operand is an array over some of a bucket's variables, always including the
// one that it eliminates: a factor of the bucket, a sum taken from it, or both.
//
// Cell c of tile t goes with the operand's cell Outer[t] + Inner[c/Run], plus
// c%Run unless the operand is constant across a run.
type Operand struct {
	Kind     Kind
	Factor   bool
	Across   bool  // constant across a run
	Node     int32 // of a message, the bucket that sends it; of a utility, its place in the network's
	Run      int32
	Inner    Span  // of Indexes
	Outer    Span  // of Indexes; empty if the bucket is one tile, and Indexes begins with its 0
	Extent   int32 // one more than the last cell
	Observed Span  // a table's observed axes
	Gathered Span  // of Indexes: the table cells behind a table that is copied into the arena
	Values   int32 // arena: the factor, or Nowhere if it is read from a table
	Sums     int32 // arena: where distributing adds the marginal, or Nowhere
}

// Nowhere is the arena offset of what is not in the arena.
const Nowhere = -1

// Span returns a part of Indexes.
func (p *Plan) Span(s Span) []int32 { return p.Indexes[s.From:s.To] }

// HasSums reports whether the second pass adds to an operand, in the arena or in the caller's tables.
func (p *Plan) HasSums(o *Operand) bool { return o.Sums != Nowhere || o.Kind == Table && p.Families }

// OuterOffset returns what the tile with this index adds to the cells of an operand.
func (p *Plan) OuterOffset(o *Operand, index int) int32 { return p.Indexes[int(o.Outer.From)+index] }

// CellOf returns the cell of an operand that goes with a cell of its bucket.
func (p *Plan) CellOf(b *Bucket, o *Operand, cell int) int {
	at := 0
	if o.Outer.Len() > 0 {
		at = int(p.Indexes[int(o.Outer.From)+cell/int(b.Tile)])
		cell %= int(b.Tile)
	}
	if o.Run > 1 {
		if !o.Across {
			at += cell % int(o.Run)
		}
		cell /= int(o.Run)
	}
	return at + int(p.Indexes[int(o.Inner.From)+cell])
}

// BatchRows returns the number of rows to run at once: as many as keep the arena in cache.
func (p *Plan) BatchRows() int {
	if !p.Batched {
		return 1
	}
	return min(max(16384/max(p.Cells, 1), 32), 128) &^ 7
}

// Memory returns the bytes that running the plan takes.
func (p *Plan) Memory() int64 { return 8 * int64(p.Cells+p.Scratch) * int64(p.BatchRows()) }

// Bytes returns the size of the plan itself.
func (p *Plan) Bytes() int64 {
	bytes := int(unsafe.Sizeof(*p)) + 4*len(p.Indexes) + 8*len(p.Observed)
	bytes += len(p.Buckets) * int(unsafe.Sizeof(Bucket{}))
	bytes += len(p.Operands) * int(unsafe.Sizeof(Operand{}))
	return int64(bytes)
}

// Clone returns a copy that shares no memory with a planner.
func (p *Plan) Clone() *Plan {
	c := *p
	c.Buckets, c.Operands = slices.Clone(p.Buckets), slices.Clone(p.Operands)
	c.Indexes, c.Observed = slices.Clone(p.Indexes), slices.Clone(p.Observed)
	return &c
}
