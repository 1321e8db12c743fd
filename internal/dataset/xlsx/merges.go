package xlsx

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
)

// merge is a range of cells that all have the value of its upper left one.
type merge struct {
	top, bottom int64
	left, right int
	value       cell
}

// merges is the ranges of a sheet, as its rows go by.
type merges struct {
	below []merge // by their top
	open  []merge // those that have a value, and reach the present row
}

var mergeTag = regexp.MustCompile(`<(?:\w+:)?mergeCell\s+ref\s*=\s*["']([A-Z]+\d+):([A-Z]+\d+)["']`)

// readMerges finds the ranges, which stand after all rows. It only searches for their tags.
func (b *workbook) readMerges(part string) (m merges, err error) {
	in, err := b.openPart(part)
	if err != nil {
		return m, err
	}
	defer in.Close()
	for {
		in.startRecord()
		tag, err := in.buffer.ReadSlice('>')
		if errors.Is(err, io.EOF) {
			slices.SortStableFunc(m.below, func(a, b merge) int { return cmp.Compare(a.top, b.top) })
			return m, nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return m, err
		}
		if !bytes.Contains(tag, []byte("mergeCell")) {
			continue
		}
		if corners := mergeTag.FindSubmatch(tag); corners != nil {
			if err := b.reserve(256); err != nil {
				return m, err
			}
			m.below = append(m.below, mergeOf(corners[1], corners[2]))
		}
	}
}

func mergeOf(first, last []byte) merge {
	left, topText := cutColumn(first)
	right, bottomText := cutColumn(last)
	top, _ := strconv.ParseInt(string(topText), 10, 64)
	bottom, _ := strconv.ParseInt(string(bottomText), 10, 64)
	return merge{top: top, bottom: min(bottom, maxLines), left: left, right: min(right, maxColumns-1)}
}

// reach drops the ranges that end above a line, and reports whether any gives it a value.
func (m *merges) reach(line int64) bool {
	m.open = slices.DeleteFunc(m.open, func(r merge) bool { return r.bottom < line })
	return len(m.open) > 0
}

// fill gives a row the values of the ranges that it crosses, in place of any cells that they hide.
func (m *merges) fill(book *workbook, r *row) error {
	for ; len(m.below) > 0 && m.below[0].top <= r.line; m.below = m.below[1:] {
		opened := m.below[0]
		at, found := slices.BinarySearchFunc(r.cells, opened.left, func(c cell, column int) int { return c.column - column })
		if found && opened.top == r.line {
			opened.value = r.cells[at]
			m.open = append(m.open, opened)
		}
	}
	if !m.reach(r.line) {
		return nil
	}
	var merged []cell
	bytes := 0
	for _, open := range m.open {
		for column := open.left; column <= open.right; column++ {
			c := open.value
			c.column, c.echo = column, column > open.left || r.line < open.bottom
			merged = append(merged, c)
			bytes += 64 + len(c.spelling)
		}
		if len(merged) > maxColumns || open.right < open.left {
			return errors.New("its merged ranges overlap")
		}
	}
	r.cells = append(merged, r.cells...)
	slices.SortStableFunc(r.cells, func(a, b cell) int { return a.column - b.column })
	r.cells = slices.CompactFunc(r.cells, func(a, b cell) bool { return a.column == b.column })
	return book.spend(bytes)
}
