package xlsx

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/xuri/excelize/v2"

	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// numberFormat is how a style shows a number.
type numberFormat struct {
	id    int
	code  string // "" for one that is built in
	kind  formatKind
	width int // to which a whole number is padded with zeros
}

// formatKind is what a format says a number is.
type formatKind int

const (
	plainFormat formatKind = iota
	percentFormat
	dateFormat
	clockFormat
	elapsedFormat
)

var (
	elapsedCode = regexp.MustCompile(`\[(h+|m+|s+)\]`)
	// literalCode matches the parts of a format that show nothing of the number: text, spacing, colours, locales.
	literalCode = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]`)
)

// newNumberFormat knows the built-in formats from ECMA-376, part 1, 18.8.30.
func newNumberFormat(id int, code string) numberFormat {
	f := numberFormat{id: id, code: code}
	code = strings.ToLower(code)
	bare := literalCode.ReplaceAllString(code, "")
	within := func(low, high int) bool { return code == "" && low <= id && id <= high }
	switch {
	case within(46, 46) || elapsedCode.MatchString(code):
		f.kind = elapsedFormat
	case within(18, 21) || within(45, 47) || strings.ContainsAny(bare, "hs") && !strings.ContainsAny(bare, "yd"):
		f.kind = clockFormat
	case within(14, 22) || within(27, 36) || within(50, 58) || within(71, 81) || strings.ContainsAny(bare, "ymd"):
		f.kind = dateFormat
	case within(9, 10) || strings.Contains(bare, "%"):
		f.kind = percentFormat
	case strings.Trim(code, "0") == "":
		f.width = min(len(code), 255)
	}
	return f
}

func (b *workbook) readFormats(part string) error {
	if b.parts[part] == nil {
		return nil
	}
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var content struct {
		Custom []format `xml:"numFmts>numFmt"`
		Styles []format `xml:"cellXfs>xf"`
	}
	err := b.decodePart(part, &content)
	byID := map[int]numberFormat{}
	for _, custom := range content.Custom {
		byID[custom.ID] = newNumberFormat(custom.ID, custom.Code)
	}
	for _, style := range content.Styles[:min(len(content.Styles), math.MaxUint16)] {
		if _, known := byID[style.ID]; !known {
			byID[style.ID] = newNumberFormat(style.ID, "")
		}
		b.formats = append(b.formats, byID[style.ID])
	}
	return err
}

// text returns what a cell says, or nothing for a formula without a result.
func (b *workbook) text(spelling []byte) string {
	value, _ := b.decode(spelling)
	return string(value.Text)
}

// decode is for one goroutine at a time, which is all that a sheet has.
func (b *workbook) decode(spelling []byte) (table.Value, error) {
	if len(spelling) == 0 {
		return table.Value{}, nil
	}
	switch rest := spelling[1:]; spelling[0] {
	case unsavedTag:
		return table.Value{}, errUnsaved()
	case sharedTag:
		index, _ := strconv.Atoi(string(rest))
		return table.Value{Text: b.strings.at(index)}, nil
	case booleanTag:
		if string(rest) == "0" || string(rest) == "false" {
			return table.Value{Text: []byte("FALSE"), Other: func() string { return "0" }}, nil
		}
		return table.Value{Text: []byte("TRUE"), Other: func() string { return "1" }}, nil
	case numberTag:
		var format numberFormat
		if style := int(binary.BigEndian.Uint16(rest)); style < len(b.formats) {
			format = b.formats[style]
		}
		return b.numberValue(string(rest[2:]), format), nil
	default:
		return table.Value{Text: rest}, nil
	}
}

// numberValue reads a number as what its format says it is, but never rounded as that shows it.
func (b *workbook) numberValue(stored string, format numberFormat) table.Value {
	x, ok := model.ParseNumber(stored)
	if !ok {
		return table.Value{Text: []byte(stored)}
	}
	const lastDay = 2958465 // of the year 9999
	isTime := format.kind >= dateFormat && 0 <= x && x < lastDay+1
	value := table.Value{Number: stored}
	switch {
	case isTime:
		value = table.Value{Text: b.appendTime(nil, x, format.kind)}
	case format.kind == percentFormat:
		value.Text = append(appendRounded(nil, 100*x), '%')
	case strings.Trim(stored, "0123456789") == "": // it may be an id, whose every digit counts
		value.Text = fmt.Appendf(nil, "%0*s", format.width, stored)
	default:
		value.Text = appendRounded(nil, x)
	}
	if format.id != 0 {
		value.Other = func() string {
			shown := b.shown.of(x, format, b.date1904)
			if digits := significantDigits(shown); isTime || digits == "" || digits == significantDigits(string(value.Text)) {
				return shown
			}
			return ""
		}
	}
	return value
}

// appendRounded keeps the 15 digits that Excel shows of the 17 that it stores.
func appendRounded(dst []byte, x float64) []byte {
	if x != math.Trunc(x) {
		x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 15, 64), 64)
	}
	return jsontext.AppendFloat(dst, x, 64)
}

// significantDigits returns "0" for zeros alone, and "" for text without digits.
func significantDigits(text string) string {
	digits := strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, text)
	return cmp.Or(strings.Trim(digits, "0"), digits[:min(1, len(digits))])
}

// appendTime takes days since the workbook's epoch, to the millisecond.
func (b *workbook) appendTime(dst []byte, days float64, kind formatKind) []byte {
	const millisPerHour, millisPerDay = 3_600_000, 86_400_000
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if b.date1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if days < 61 { // Excel counts a 29 February 1900
		epoch = epoch.AddDate(0, 0, 1)
	}
	millis := int64(math.Round(days * millisPerDay))
	t := time.UnixMilli(epoch.UnixMilli() + millis).UTC()
	switch {
	case kind == elapsedFormat:
		return t.AppendFormat(fmt.Appendf(dst, "%02d", millis/millisPerHour), ":04:05.999")
	case kind == clockFormat && days < 1:
		return t.AppendFormat(dst, table.ClockLayout)
	}
	return table.AppendTime(dst, t)
}

// shownText has the library show numbers, in a cell of a workbook of its own.
type shownText struct {
	book   *excelize.File
	styles map[int]int // by the format's id
}

// of returns "" for a format that the library cannot apply.
func (s *shownText) of(x float64, format numberFormat, date1904 bool) (text string) {
	const sheet, cell = "Sheet1", "A1"
	defer func() { _ = recover() }()
	if s.book == nil {
		s.book, s.styles = excelize.NewFile(), map[int]int{}
		_ = s.book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &date1904})
	}
	if _, known := s.styles[format.id]; !known && len(s.styles) < 256 && len(format.code) < 256 {
		style := excelize.Style{NumFmt: format.id}
		if format.code != "" {
			style = excelize.Style{CustomNumFmt: &format.code}
		}
		s.styles[format.id], _ = s.book.NewStyle(&style) // or else the plain one
	}
	if s.book.SetCellFloat(sheet, cell, x, -1, 64) == nil &&
		s.book.SetCellStyle(sheet, cell, cell, s.styles[format.id]) == nil {
		text, _ = s.book.GetCellValue(sheet, cell)
	}
	return strings.TrimSpace(text)
}
