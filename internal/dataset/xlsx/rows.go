package xlsx

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/bayesd/bayesd/internal/dataset/table"
)

// The size of a sheet.
const (
	maxLines   = 1 << 20
	maxColumns = 1 << 14
)

// row is the cells of a line that hold something, from left to right.
type row struct {
	line  int64
	cells []cell
}

type cell struct {
	column   int
	spelling []byte // padded; a tag and what decode needs beside it
	result   result
	echo     bool // it belongs to a merged range, and is not at its lower left
}

// The first byte of a cell's spelling.
const (
	textTag    = 't' // before the text
	sharedTag  = 's' // before the number of a shared string
	numberTag  = 'n' // before two bytes of style and the number
	booleanTag = 'b' // before 0 or 1
	unsavedTag = 'f' // alone, for a formula without a result
)

// result is what a cell's formula has saved.
type result byte

const (
	noResult result = iota
	zeroResult
	otherResult
)

// rowReader reads the rows of a sheet.
type rowReader struct {
	book   *workbook
	in     *partReader
	merges merges
	line   int64 // of the last row returned
	stored *row  // the next that the XML holds; nil before the first, and past maxLines after the last
	arena  []byte
	value  []byte
}

func (b *workbook) openRows(part string) (*rowReader, error) {
	merges, err := b.readMerges(part)
	if err != nil {
		return nil, err
	}
	in, err := b.openPart(part)
	return &rowReader{book: b, in: in, merges: merges, stored: &row{}}, err
}

func (r *rowReader) close() { r.in.Close() }

// next returns the next row that holds something, merged ranges filled in, or nil at the end.
func (r *rowReader) next() (*row, error) {
	for {
		if r.stored.line <= r.line {
			if err := r.readRow(); err != nil {
				return nil, err
			}
		}
		found := r.stored
		if r.merges.reach(r.line+1) && found.line > r.line+1 {
			found = &row{line: r.line + 1}
		}
		if found.line > maxLines {
			return nil, nil
		}
		r.line = found.line
		if err := r.merges.fill(r.book, found); err != nil || len(found.cells) > 0 {
			return found, err
		}
	}
}

func (r *rowReader) readRow() error {
	start, err := r.in.seek("row")
	if errors.Is(err, io.EOF) {
		r.stored = &row{line: maxLines + 1}
		return nil
	} else if err != nil {
		return err
	}
	line := r.stored.line + 1
	if number := attribute(start, "r"); number != "" {
		line, _ = strconv.ParseInt(number, 10, 64)
	}
	if line <= r.stored.line || line > maxLines {
		return fmt.Errorf("the row after row %d is out of place", r.stored.line)
	}
	r.stored = &row{line: line, cells: make([]cell, 0, len(r.stored.cells))}
	column := -1
	return r.in.children(func(child xml.StartElement) error {
		if child.Name.Local != "c" {
			return r.in.skip()
		}
		previous := column
		column++
		if name := attribute(child, "r"); name != "" {
			column, _ = cutColumn(name)
		}
		if column <= previous || column >= maxColumns {
			return fmt.Errorf("a cell of row %d is out of place", line)
		}
		return r.readCell(child, column)
	})
}

func attribute(element xml.StartElement, name string) string {
	for i := range element.Attr {
		if element.Attr[i].Name.Local == name {
			return element.Attr[i].Value
		}
	}
	return ""
}

// cutColumn splits a name such as "AB12" into its column, counted from 0, and the rest.
func cutColumn(name string) (column int, rest string) {
	for name != "" && 'a' <= name[0]|0x20 && name[0]|0x20 <= 'z' && column <= maxColumns {
		column = column*26 + int(name[0]|0x20-'a') + 1
		name = name[1:]
	}
	return column - 1, name
}

// readCell adds a cell to the stored row, unless it is empty.
func (r *rowReader) readCell(start xml.StartElement, column int) error {
	kind, style := attribute(start, "t"), attribute(start, "s")
	value, hasValue, hasFormula := r.value[:0], false, false
	err := r.in.children(func(child xml.StartElement) (err error) {
		switch child.Name.Local {
		case "v":
			value, err = r.in.appendText(value[:0])
			value, hasValue = unescape(value), true
		case "is":
			value, err = r.in.appendString(value[:0])
			kind, hasValue = "str", true
		default:
			hasFormula = hasFormula || child.Name.Local == "f"
			err = r.in.skip()
		}
		return err
	})
	if err != nil {
		return err
	}
	r.value = value
	c := cell{column: column}
	if hasFormula && string(value) == "0" {
		c.result = zeroResult
	} else if hasFormula {
		c.result = otherResult
	}
	switch {
	case hasFormula && len(value) == 0 && (kind != "str" || !hasValue):
		c.spelling = r.spell(nil, unsavedTag)
	case len(bytes.TrimSpace(value)) > 0:
		c.spelling, err = r.spellValue(kind, style, value)
	}
	if c.spelling != nil {
		r.stored.cells = append(r.stored.cells, c)
	}
	return err
}

// spellValue returns nil for a blank string.
func (r *rowReader) spellValue(kind, style string, value []byte) ([]byte, error) {
	switch kind {
	case "s":
		index, err := strconv.Atoi(string(bytes.TrimSpace(value)))
		if err != nil || index < 0 || index >= len(r.book.strings.ends) {
			return nil, fmt.Errorf("a cell of row %d refers to a text that is not there", r.stored.line)
		}
		text := r.book.strings.at(index)
		if len(bytes.TrimSpace(text)) == 0 {
			return nil, r.book.spend(len(text))
		}
		return r.spell(bytes.TrimSpace(value), sharedTag), r.book.spend(len(text))
	case "b":
		return r.spell(bytes.TrimSpace(value), booleanTag), nil
	case "", "n":
		index, _ := strconv.ParseUint(cmp.Or(style, "0"), 10, 16)
		return r.spell(bytes.TrimSpace(value), numberTag, byte(index>>8), byte(index)), nil
	}
	return r.spell(value, textTag), nil
}

// spell copies a value after its tag into memory that is never reused, since rows may be held.
func (r *rowReader) spell(value []byte, tag ...byte) []byte {
	if size := len(tag) + len(value) + table.Padding; size > cap(r.arena)-len(r.arena) {
		r.arena = make([]byte, 0, max(size, 4096))
	}
	start := len(r.arena)
	r.arena = append(r.arena, tag...)
	r.arena = append(r.arena, value...)
	return r.arena[start:]
}
