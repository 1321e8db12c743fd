package netfile

import (
	"strings"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/netfile/scan"
)

// xmlList is the text of an element that lists numbers or names, not yet read.
type xmlList struct {
	at   int
	text string
}

func listOf(x *scan.XML, e scan.Element) *xmlList { return &xmlList{e.At, x.Content()} }

// numbers reads the list, which may hold no more than most. A nil list is empty.
func (list *xmlList) numbers(t *table, most int) []float64 {
	return list.numbersOf(t.Source, t.definition.Name, most)
}

// numbersOf is numbers for a node without a table.
func (list *xmlList) numbersOf(s *scan.Source, node string, most int) (numbers []float64) {
	if list == nil {
		return nil
	}
	for text := range strings.FieldsSeq(list.text) {
		number, ok := model.ParseNumber(strings.TrimSuffix(text, ","))
		if !ok {
			s.Fail(list.at, model.NodeErrorf(model.Malformed, node, "expected a number, but found %s", model.Quote(text)))
		} else if len(numbers) == most {
			s.Refuse(list.at, node, "a list has more than the %d numbers that it needs; check its states and parents", most)
		}
		if !s.OK() {
			return nil
		}
		numbers = append(numbers, number)
	}
	return numbers
}
