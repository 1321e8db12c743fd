package infer

import (
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/model"
)

type (
	// Tables gives the probability tables of a network.
	Tables = prune.Tables
	// Support says where a table is not zero.
	Support = prune.Support
	// Supports is Tables that also keep what NewSupport makes of them. Questions on them leave out impossible states.
	Supports = prune.Supports
)

// NewSupport indexes a node's table. It returns nil if that would take far more memory than the table.
func NewSupport(network *model.Network, node int, table []float64) *Support {
	return prune.NewSupport(network, node, table)
}

// FlatTables is Tables laid end to end, by the network's cell.
type FlatTables struct {
	Network *model.Network
	Cells   []float64
	offsets []int32 // by node, if only some nodes have a table
}

// NewFlatTables returns tables of zeros.
func NewFlatTables(network *model.Network) FlatTables {
	return FlatTables{Network: network, Cells: make([]float64, network.Cells())}
}

// newSomeTables returns tables of zeros for some nodes alone.
func newSomeTables(network *model.Network, nodes []int32) FlatTables {
	offsets, cells := make([]int32, len(network.Nodes)), 0
	for _, node := range nodes {
		offsets[node] = int32(cells)
		cells += network.TableSize(int(node))
	}
	return FlatTables{Network: network, Cells: make([]float64, cells), offsets: offsets}
}

// tableBytes returns the size of some nodes' tables.
func tableBytes(network *model.Network, nodes []int32) (bytes int64) {
	for _, node := range nodes {
		bytes += 8 * int64(network.TableSize(int(node)))
	}
	return bytes
}

// Table implements Tables.
func (t FlatTables) Table(node int) []float64 {
	offset := t.Network.Offset(node)
	if t.offsets != nil {
		offset = int(t.offsets[node])
	}
	return t.Cells[offset:][:t.Network.TableSize(node)]
}

// Positive implements Tables.
func (FlatTables) Positive(int) bool { return false }
