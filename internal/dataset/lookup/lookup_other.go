//go:build !amd64 || purego

package lookup

import (
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

func (t *Table) findRows(column *table.Column, rows []uint32, states []model.State) int {
	return t.findPortable(column, rows, states)
}
