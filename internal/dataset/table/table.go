// Package table is what the formats of rows share with those who read and write them.
// A format finds the columns and cells of a body, and passes them to a Consumer, which knows what they mean.
package table

import (
	"bytes"
	"context"
	"encoding/binary"
	"iter"
)

const (
	// MaxRecordBytes bounds one row of CSV or JSON.
	MaxRecordBytes = 16 << 20
	// MaxColumns bounds the columns of a header, and the distinct keys of JSON objects.
	MaxColumns = 1 << 18
	// Padding is the spare capacity that scanned text must have, so that whole words can be loaded at its end.
	Padding = 64
)

// Task is one body for a format to read.
type Task struct {
	Consumer
	Model     Model  // nil if there is none yet
	Header    *bool  // whether there is one; nil if the client has not said
	SkipEmpty bool   // a line of empty cells is no row
	SkipTotal bool   // nor is a last line of totals
	Sheet     string // of a workbook; "" is the first
	MaxBytes  int64  // what the body may inflate to; 0 is no limit
}

// Consumer takes the contents of a body.
type Consumer interface {
	// Bind takes the names of all columns, and says whose cells it wants. JSON objects do without it.
	Bind(names []string) (used []bool, err error)
	// Expect takes the keys of the first JSON object. They say, as a header would, which columns the options mean.
	Expect(keys iter.Seq[string])
	// Read has pieces parsed, on all cores. Their rows follow those of any earlier call.
	Read(ctx context.Context, dialect Dialect, pieces Pieces) error
	// Skip notes a line that holds a title or a total.
	Skip(line int64)
}

// Model is what helps to tell a header from a title, and both from data.
type Model interface {
	// Nodes returns their number.
	Nodes() int
	// Knows reports whether a column names a node, or is named by an option.
	Knows(column string) bool
	// Names reports whether a column names a node.
	Names(column string) bool
	// HasState reports whether a column names a node of which the cell is a state.
	HasState(column, cell string) bool
}

// Dialect is how a format spells its cells. Equal spellings in a column must mean the same.
type Dialect struct {
	Decode       func(cell []byte) (Value, error) // is called concurrently; nil if a cell is its text
	DecimalComma bool                             // a comma in a number is surely a decimal mark
}

// Value is what a cell says.
type Value struct {
	Text   []byte // empty for a null; valid as long as the cell
	Kind   Kind
	Number string        // the exact number behind a workbook's text, or ""
	Other  func() string // gives a second reading, for a cell whose first is no state; or nil
}

// Pieces is a body cut into runs of whole rows.
type Pieces interface {
	// Done reports whether every piece has been taken.
	Done() bool
	// NewParser returns a parser for one goroutine.
	NewParser() Parser
}

// Parser reads one piece after another.
type Parser interface {
	// Take takes the next piece. It overlaps with no other parser's Take, nor with Done.
	Take(ctx context.Context) error
	// Parse passes the rows of that piece to a sink, which is always the same.
	Parse(ctx context.Context, sink Sink) error
	Close()
}

// Sink takes rows, by column or by row. It refuses a bad one with a RowError.
type Sink interface {
	// PutBatch takes rows with the columns of the header, or else with those of the row before, in its order.
	PutBatch(batch *Batch) error
	// PutRow takes the cells that one row has.
	PutRow(cells []Cell) error
	// Key returns a new number for a column of a body without a header, to use in this sink's rows.
	Key(name string) (int, error)
}

// Cell is one cell of a row, as its format spells it.
type Cell struct {
	Column int
	Text   []byte // with Padding
}

// Batch is some rows with the same columns.
type Batch struct {
	Rows     int
	Columns  []Column                    // those that are not used may be empty
	Columnar bool                        // each column has a Text of its own
	Line     func(row, column int) int64 // nil if the format has no lines
}

// Column is the cells of one column in a Batch. Cell i of Text lies strictly
// between Bounds[i] and Bounds[i+1]; a bound before its start is -1, wrapped around.
type Column struct {
	Text   []byte // with Padding
	Bounds []uint32
	Rows   []uint32 // the cell of each row
	// Dictionary is above 0 if rows share cells. It differs between a parser's columns of different Text.
	Dictionary int
}

// Cell returns the cell of a row.
func (c *Column) Cell(row int) []byte {
	i := c.Rows[row]
	return c.Text[c.Bounds[i]+1 : c.Bounds[i+1]]
}

// Repeats returns how many of some rows' cells, from the first on, equal a padded one.
func (c *Column) Repeats(cell []byte, rows []uint32) int {
	text, bounds := c.Text[:cap(c.Text)], c.Bounds
	head, mask := binary.LittleEndian.Uint64(cell[:8]), uint64(1)<<(8*len(cell))-1
	for count, i := range rows {
		start, end := int(bounds[i]+1), int(bounds[i+1])
		if end-start != len(cell) || (binary.LittleEndian.Uint64(text[start:start+8])^head)&mask != 0 ||
			len(cell) > 8 && !bytes.Equal(text[start:end], cell) {
			return count
		}
	}
	return len(rows)
}

// Padded returns text with the capacity for size bytes, or its own, and their Padding.
func Padded(text []byte, size int) []byte {
	size = max(size, len(text)) + Padding
	if cap(text) < size {
		return append(make([]byte, 0, size), text...)
	}
	return text
}
