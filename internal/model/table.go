package model

import (
	"bytes"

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
