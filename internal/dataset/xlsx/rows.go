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
	stored *row  // the next that the XML holds; on line 0 before the first, and past maxLines after the last
	column int   // of its last cell
	arena  []byte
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
	r.column = -1
	return r.readCells()
}

// storedCell is a cell as the XML has it.
type storedCell struct {
	name, kind, style    []byte
	value                []byte
	hasValue, hasFormula bool
}

// readCells reads up to the end of a row.
func (r *rowReader) readCells() error {
	for {
		var c storedCell
		if r.in.takePlainCell(&c) {
			if err := r.add(&c); err != nil {
				return err
			}
			continue
		}
		token, err := r.in.token()
		switch token := token.(type) {
		case xml.StartElement:
			err = r.readCell(token)
		case xml.EndElement:
			return nil
		}
		if err != nil {
			return err
		}
	}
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
func cutColumn(name []byte) (column int, rest []byte) {
	for len(name) > 0 && 'a' <= name[0]|0x20 && name[0]|0x20 <= 'z' && column <= maxColumns {
		column = column*26 + int(name[0]|0x20-'a') + 1
		name = name[1:]
	}
	return column - 1, name
}

func (r *rowReader) readCell(start xml.StartElement) error {
	if start.Name.Local != "c" {
		return r.in.skip()
	}
	var c storedCell
	c.name, c.kind, c.style = []byte(attribute(start, "r")), []byte(attribute(start, "t")), []byte(attribute(start, "s"))
	err := r.in.children(func(child xml.StartElement) (err error) {
		switch child.Name.Local {
		case "v":
			c.value, err = r.in.appendText(nil)
			c.value, c.hasValue = unescape(c.value), true
		case "is":
			c.value, err = r.in.appendString(nil)
			c.kind, c.hasValue = []byte("inlineStr"), true
		default:
			c.hasFormula = c.hasFormula || child.Name.Local == "f"
			err = r.in.skip()
		}
		return err
	})
	if err != nil {
		return err
	}
	return r.add(&c)
}

// add puts a cell into the stored row, unless it is empty.
func (r *rowReader) add(stored *storedCell) (err error) {
	c := cell{column: r.column + 1}
	if len(stored.name) > 0 {
		c.column, _ = cutColumn(stored.name)
	}
	if c.column <= r.column || c.column >= maxColumns {
		return fmt.Errorf("a cell of row %d is out of place", r.stored.line)
	}
	r.column = c.column
	if stored.hasFormula && string(stored.value) == "0" {
		c.result = zeroResult
	} else if stored.hasFormula {
		c.result = otherResult
	}
	isText := stored.hasValue && (string(stored.kind) == "str" || string(stored.kind) == "inlineStr")
	switch {
	case stored.hasFormula && len(stored.value) == 0 && !isText:
		c.spelling = r.spell(nil, unsavedTag)
	case len(bytes.TrimSpace(stored.value)) > 0:
		c.spelling, err = r.spellValue(stored)
	}
	if c.spelling != nil {
		r.stored.cells = append(r.stored.cells, c)
	}
	return err
}

// spellValue returns nil for a blank string.
func (r *rowReader) spellValue(stored *storedCell) ([]byte, error) {
	trimmed := bytes.TrimSpace(stored.value)
	switch string(stored.kind) {
	case "s":
		index, err := strconv.Atoi(string(trimmed))
		if err != nil || index < 0 || index >= len(r.book.strings.ends) {
			return nil, fmt.Errorf("a cell of row %d refers to a text that is not there", r.stored.line)
		}
		text := r.book.strings.at(index)
		if len(bytes.TrimSpace(text)) == 0 {
			return nil, r.book.spend(len(text))
		}
		return r.spell(trimmed, sharedTag), r.book.spend(len(text))
	case "b":
		return r.spell(trimmed, booleanTag), nil
	case "", "n":
		index, _ := strconv.ParseUint(cmp.Or(string(stored.style), "0"), 10, 16)
		return r.spell(trimmed, numberTag, byte(index>>8), byte(index)), nil
	}
	return r.spell(stored.value, textTag), nil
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
