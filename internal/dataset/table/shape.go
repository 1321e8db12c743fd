package table

import (
	"slices"
	"strings"

	"github.com/bayesd/bayesd/internal/model"
)

// headerByShape finds the first record that has a name over every column in
// use, the index aside. What stands above it must be sparser, and it must not
// look like the rows below; otherwise the first record with several cells is the header.
func headerByShape(records [][]string) int {
	width, _ := CommonWidth(records)
	fullestTitle := 0
	for i, record := range records {
		if len(record) == width && namesAll(records[i:]) {
			if i == 0 {
				return 0
			}
			standsOut := Filled(record) > fullestTitle || Filled(record) == fullestTitle && len(records[i-1]) != width
			if standsOut && !mayBeRow(records, i) {
				return i
			}
			break
		}
		fullestTitle = max(fullestTitle, Filled(record))
	}
	first := slices.IndexFunc(records, func(record []string) bool { return Filled(record) > 1 })
	if width > 1 && first > 0 && !mayBeRow(records, first) {
		return first
	}
	return 0
}

// CommonWidth returns the most frequent number of cells, the largest of several, and its frequency.
func CommonWidth(records [][]string) (width, count int) {
	counts := map[int]int{}
	for _, record := range records {
		counts[len(record)]++
		if c := counts[len(record)]; c > count || c == count && len(record) > width {
			width, count = len(record), c
		}
	}
	return width, count
}

// IsBlank reports whether a cell holds nothing but space.
func IsBlank(cell string) bool { return strings.TrimSpace(cell) == "" }

// Filled counts the cells that are not blank.
func Filled(record []string) (count int) {
	for _, cell := range record {
		if !IsBlank(cell) {
			count++
		}
	}
	return count
}

// Margin returns the first column in which some record holds something.
func Margin(records [][]string) int {
	for column := range records[0] {
		if holdsSomething(records, column) {
			return column
		}
	}
	return 0
}

func holdsSomething(records [][]string, column int) bool {
	return slices.ContainsFunc(records, func(record []string) bool {
		return column < len(record) && !IsBlank(record[column])
	})
}

// namesAll reports whether the first record has a cell over each column in use, but for the first of those.
func namesAll(records [][]string) bool {
	for column := Margin(records) + 1; column < len(records[0]); column++ {
		if IsBlank(records[0][column]) && holdsSomething(records, column) {
			return false
		}
	}
	return true
}

// mayBeRow reports whether a record under a sparser one may be data under a
// header that lacks a name. In a short table no cell need recur, so there it
// takes a word above a column of numbers to tell.
func mayBeRow(records [][]string, at int) bool {
	const shortTable = 10
	above, record, below := records[at-1], records[at], records[at+1:]
	if resembles(record, below) {
		return true
	}
	if len(below) >= shortTable || len(above) != len(record) || 2*Filled(above) < len(record) {
		return false
	}
	for column, cell := range record {
		holdsWord := func(row []string) bool { return column >= len(row) || !isNumber(row[column]) }
		if !IsBlank(cell) && !isNumber(cell) && len(below) > 0 && !slices.ContainsFunc(below, holdsWord) {
			return false
		}
	}
	return Filled(above) > 1 || slices.ContainsFunc(record, isNumber)
}

// isNumber also accepts a decimal comma.
func isNumber(cell string) bool {
	_, ok := model.ParseNumber(strings.Replace(strings.TrimSpace(cell), ",", ".", 1))
	return ok
}

// resembles reports whether a record looks like data: it is all numbers, or a cell recurs in its column.
func resembles(record []string, below [][]string) bool {
	numbers := 0
	for column, cell := range record {
		if !IsBlank(cell) && occursIn(below, column, cell) {
			return true
		}
		if isNumber(cell) {
			numbers++
		}
	}
	return numbers == Filled(record)
}

func occursIn(records [][]string, column int, cell string) bool {
	return slices.ContainsFunc(records,
		func(record []string) bool { return column < len(record) && record[column] == cell })
}

// startsWithUnits reports whether the first of many rows has no number, and words above columns that
// are otherwise numbers: above several of them, or above one while it has nothing else.
func startsWithUnits(rows [][]string) bool {
	const fewRows = 5
	if len(rows) <= fewRows || slices.ContainsFunc(rows[0], isNumber) {
		return false
	}
	units := 0
	for column, cell := range rows[0] {
		numbers, words := 0, 0
		for _, row := range rows[1:] {
			if column < len(row) && isNumber(row[column]) {
				numbers++
			} else if column < len(row) && !model.IsGap(row[column]) {
				words++
			}
		}
		if !model.IsGap(cell) && words == 0 && numbers >= fewRows {
			units++
		}
	}
	return units > 1 || units == 1 && Filled(rows[0]) == 1 && len(rows[0]) > 1
}
