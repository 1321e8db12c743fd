package edit

import (
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// renumber moves a delta's cells to a network that has the same graph, with states appended.
func renumber(delta model.Delta, from, to *model.Network) model.Delta {
	if from.Cells() == to.Cells() {
		return delta
	}
	cells := make([]uint32, len(delta.Cells))
	node := 0
	for i, cell := range delta.Cells {
		for int(cell) >= from.Offset(node+1) {
			node++
		}
		index := int(cell) - from.Offset(node)
		moved, rest, stride := index%from.Arity(node), index/from.Arity(node), to.Arity(node)
		for _, parent := range slices.Backward(from.Nodes[node].Parents) {
			moved += rest % from.Arity(parent) * stride
			rest, stride = rest/from.Arity(parent), stride*to.Arity(parent)
		}
		cells[i] = uint32(to.Offset(node) + moved)
	}
	return model.Delta{Cells: cells, Weights: delta.Weights}
}

// sameNodes reports whether a patch has left a network as it was.
func sameNodes(before, after *model.Network) bool {
	return slices.EqualFunc(before.Nodes, after.Nodes, func(a, b model.Node) bool {
		return len(a.States) == len(b.States) && a.Latent == b.Latent && slices.Equal(a.Cuts, b.Cuts)
	})
}

// extends reports whether a network is an earlier one, at most with states appended.
func extends(later, earlier *model.Network) bool {
	return later == earlier || slices.EqualFunc(later.Nodes, earlier.Nodes, func(a, b model.Node) bool {
		return a.Name == b.Name && slices.Equal(a.Parents, b.Parents) &&
			slices.Equal(a.States[:min(len(a.States), len(b.States))], b.States)
	})
}
