package model

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/model/decimal"
)

// Table has a row per configuration of a node's parents, the last changing
// fastest, and in each row a number per state.
type Table []Row

// TableOf views cells as rows of the given width, without copying them.
func TableOf(cells []float64, width int) Table {
	table := make(Table, len(cells)/width)
	for i := range table {
		table[i] = cells[i*width : (i+1)*width : (i+1)*width]
	}
	return table
}

// MarshalJSONTo implements json.MarshalerTo. It writes what the library would, in less time.
func (t Table) MarshalJSONTo(out *jsontext.Encoder) error {
	if err := out.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	text := make([]byte, 0, 128)
	for i, row := range t {
		if i == 0 || !slices.Equal(row, t[i-1]) {
			text = decimal.AppendList(append(text[:0], '['), row)
			text = append(text, ']')
		}
		if err := out.WriteValue(text); err != nil {
			return err
		}
	}
	return out.WriteToken(jsontext.EndArray)
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom. Whatever is not rows of one width, of
// plain decimals, goes the slower way of a list of rows, which also words the faults.
func (t *Table) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	cells, width := decimal.Rows(bytes.TrimLeft(in.UnreadBuffer(), ": \t\r\n"))
	if width == 0 {
		return json.UnmarshalDecode(in, (*[]Row)(t))
	}
	*t = TableOf(cells, width)
	_, err := in.ReadValue()
	return err
}
