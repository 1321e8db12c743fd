package table

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bayesd/bayesd/internal/model"
)

// SampleRecords is how many records that hold something are searched for the header.
const SampleRecords = 50

// Sample is the first records of CSV or of a sheet that hold something.
type Sample struct {
	Records [][]string
	Lines   []int64
}

// HasHeader reports whether a header is expected.
func (t *Task) HasHeader() bool { return t.Header == nil || *t.Header }

// FindHeader returns which record is the header, the ones above being titles,
// and how many of its cells name a node or an option's column.
func (t *Task) FindHeader(records [][]string) (at, known int) {
	if !t.HasHeader() {
		return 0, 0
	}
	if t.Model != nil {
		at, known = headerByNames(t.Model, records)
	}
	if known == 0 {
		return headerByShape(records), 0
	}
	return at, known
}

// Columns is what BindHeader has found.
type Columns struct {
	Used   []bool
	Footer *Footer // nil unless a line of totals is to be skipped
}

// BindHeader gives the consumer the names in one record of a sample, and the lines above it as titles.
// In a table without a header, only the number of the names counts.
func (t *Task) BindHeader(sample Sample, at int, names []string) (Columns, error) {
	if !t.HasHeader() {
		names = make([]string, len(names))
		for i := range names {
			names[i] = "V" + strconv.Itoa(i+1)
		}
	}
	if t.Model == nil && t.Header == nil && mostlyNumbers(names) {
		err := model.Errorf(model.Invalid, "the first line is mostly numbers (%s); pass header=false if "+
			"it is a row of data, or header=true if it names the columns", model.QuoteList(names))
		return Columns{}, OnLine(err.SettledBy("header"), sample.Lines[at])
	}
	if t.Model == nil && t.Header == nil && startsWithUnits(sample.Records[at+1:]) {
		line := sample.Lines[at+1]
		err := model.Errorf(model.Invalid, "line %d has text above every column of numbers, as a row "+
			"of units does; remove it, or pass header=true if it is a row of data", line)
		return Columns{}, OnLine(err.SettledBy("header"), line)
	}
	for i, title := range sample.Records[:at] {
		if t.readsAsRow(title, names, sample.Records[at+1:]) {
			return Columns{}, OnLine(model.Errorf(model.Malformed, "line %d reads as a row of data, but stands above the "+
				"header on line %d; move the header to the top", sample.Lines[i], sample.Lines[at]), sample.Lines[i])
		}
		t.Skip(sample.Lines[i])
	}
	used, err := t.Bind(names)
	if err != nil {
		return Columns{}, OnLine(err, sample.Lines[at])
	}
	columns := Columns{Used: used}
	if t.SkipTotal {
		columns.Footer = newFooter(t.Model, names)
	}
	return columns, nil
}

// mostlyNumbers leaves out the names that programs give columns: 0, 1, 2, ... or 1, 2, 3, ...
func mostlyNumbers(names []string) bool {
	var numbers []string
	words := 0
	for _, name := range names {
		if isNumber(name) {
			numbers = append(numbers, strings.TrimSpace(name))
		} else if !model.IsGap(name) {
			words++
		}
	}
	countsFrom := func(first int) bool {
		for i, number := range numbers {
			if number != strconv.Itoa(first+i) {
				return false
			}
		}
		return true
	}
	return len(numbers) > words && !countsFrom(0) && !countsFrom(1)
}

// readsAsRow reports whether most of what a record has over the nodes' columns could stand in them:
// a state or, without a model, a value that occurs below. A lone cell on a shorter line is a title.
func (t *Task) readsAsRow(record, names []string, below [][]string) bool {
	fitting, other := 0, 0
	for column, cell := range record[:min(len(record), len(names))] {
		switch {
		case IsBlank(cell) || t.Model != nil && !t.Model.Names(names[column]):
		case model.IsGap(cell):
			fitting++
		case t.Model != nil && t.Model.HasState(names[column], cell):
			fitting++
		case t.Model == nil && occursIn(below, column, cell):
			fitting++
		default:
			other++
		}
	}
	return fitting > other && (fitting > 1 || len(record) == len(names))
}

// headerByNames finds the first record that names a node. If that is its only
// cell, it may be a title, and yields to a later record that names several.
func headerByNames(m Model, records [][]string) (at, known int) {
	for i, record := range records {
		count := CountKnown(m, record)
		if count == 0 || known > 0 && count == 1 {
			continue
		}
		if i > 0 && len(records[i-1]) == len(record) && namesOnlyStates(m, record) {
			continue
		}
		at, known = i, count
		if Filled(record) > 1 || IsBlank(record[0]) {
			break
		}
	}
	return at, known
}

// CountKnown returns how many cells of a record name a node or an option's column.
func CountKnown(m Model, record []string) (count int) {
	for _, cell := range record {
		if cell != "" && m.Knows(cell) {
			count++
		}
	}
	return count
}

// namesOnlyStates reports whether a record names nodes only by names that are
// also states of theirs or of its first, as happens where both are numbered.
func namesOnlyStates(m Model, record []string) bool {
	first := slices.IndexFunc(record, m.Names)
	return !slices.ContainsFunc(record, func(cell string) bool {
		return m.Names(cell) && !m.HasState(cell, cell) && !m.HasState(record[first], cell)
	})
}
