package model

import "slices"

// FamilyCell returns the cell of a node's table that a row falls in, or -1 if the row has a gap in that family.
func (n *Network) FamilyCell(row []State, node int) int {
	configuration := 0
	for _, parent := range n.Nodes[node].Parents {
		if row[parent] == Missing {
			return -1
		}
		configuration = configuration*n.Arity(parent) + int(row[parent])
	}
	if row[node] == Missing {
		return -1
	}
	return configuration*n.Arity(node) + int(row[node])
}

// FamilyStates is the inverse of FamilyCell: it sets, in row, the states that a node and its parents have in a cell.
func (n *Network) FamilyStates(row []State, node, cell int) {
	row[node] = State(cell % n.Arity(node))
	configuration := cell / n.Arity(node)
	for _, parent := range slices.Backward(n.Nodes[node].Parents) {
		row[parent] = State(configuration % n.Arity(parent))
		configuration /= n.Arity(parent)
	}
}

// FamilyCells is FamilyCell for each row of a block. It reuses dst.
func (n *Network) FamilyCells(dst []int32, block *Block, node int) []int32 {
	return FamilyCells(dst, block, node, n.Nodes[node].Parents, n.Arity)
}

// FamilyCells is Network.FamilyCells for any parents.
func FamilyCells(dst []int32, block *Block, node int, parents []int, arity func(node int) int) []int32 {
	dst = Resized(dst, block.Len)
	own := block.Column(node)[:len(dst)]
	stride := int32(arity(node))
	if len(parents) == 0 {
		for row := range dst {
			dst[row] = int32(own[row])
		}
	}
	for i := len(parents) - 1; i >= 0; i-- {
		column := block.Column(parents[i])[:len(dst)]
		if i == len(parents)-1 {
			for row := range dst {
				dst[row] = int32(own[row]) + stride*int32(column[row])
			}
		} else {
			for row := range dst {
				dst[row] += stride * int32(column[row])
			}
		}
		stride *= int32(arity(parents[i]))
	}
	if block.Gaps {
		markGaps(dst, own)
		for _, parent := range parents {
			markGaps(dst, block.Column(parent))
		}
	}
	return dst
}

// markGaps sets cells to -1 where column is Missing, without a branch to mispredict.
func markGaps(cells []int32, column []State) {
	for row, state := range column[:len(cells)] {
		cells[row] |= -((int32(state) + 1) >> 16)
	}
}
