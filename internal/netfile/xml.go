package netfile

import (
	"strings"
	"unicode"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/decimal"
	"github.com/bayesd/bayesd/internal/netfile/scan"
)

// xmlList is the text of an element that lists numbers or names, not yet read.
type xmlList struct {
	at   int
	text string
}

func listOf(x *scan.XML, e scan.Element) *xmlList { return &xmlList{e.At, x.List()} }

// numbers reads the list, which may hold no more than most. A nil list is empty.
func (list *xmlList) numbers(t *table, most int) []float64 {
	return list.numbersOf(t.Source, t.definition.Name, most)
}

// numbersOf is numbers for a node without a table.
func (list *xmlList) numbersOf(s *scan.Source, node string, most int) (numbers []float64) {
	if list == nil {
		return nil
	}
	numbers = make([]float64, 0, min(most, len(list.text)/2+1))
	for rest := list.text; rest != ""; rest = strings.TrimLeftFunc(rest, unicode.IsSpace) {
		s.Pace()
		number, length, ok := firstNumber(rest)
		if !ok {
			s.Fail(list.at, model.NodeErrorf(model.Malformed, node, "expected a number, but found %s",
				model.Quote(rest[:length])))
		} else if len(numbers) == most {
			s.Refuse(list.at, node, "a list has more than the %d numbers that it needs; check its states and parents", most)
		}
		if !s.OK() {
			return nil
		}
		numbers, rest = append(numbers, number), rest[length:]
	}
	return numbers
}

// firstNumber reads the text up to the first space, which may end in a comma.
func firstNumber(text string) (number float64, length int, ok bool) {
	number, read := decimal.Prefix(text)
	length = len(text)
	if more := strings.IndexFunc(text[read:], unicode.IsSpace); more >= 0 {
		length = read + more
	}
	if length == read {
		return number, length, true
	}
	number, ok = model.ParseNumber(strings.TrimSuffix(text[:length], ","))
	return number, length, ok
}
