package model

import (
	"bytes"
	"slices"

	"github.com/bayesd/bayesd/internal/model/sparse"
)

// State is the index of one of a node's states, or Missing.
type State = sparse.State

// Missing is the State of a cell without a value.
const Missing State = 0xFFFF

// HasGap reports whether any of the states is Missing.
func HasGap(states []State) bool {
	first := bytes.IndexByte(BytesOf(states), 0xFF) // vectorised, and rarely part of anything else
	return first >= 0 && slices.Contains(states[first/2:], Missing)
}

// Block is some rows of data, a column per node.
type Block struct {
	Len     int
	Stride  int       // from the start of one column to the next, at least Len
	Cells   []State   // the state of node v in row r is Cells[v*Stride+r]
	Weights []float64 // one per row, or nil if each is 1
	Gaps    bool      // false promises that no cell is Missing
}

// NewBlock returns an empty block with room for the given number of rows.
func NewBlock(nodes, room int) *Block {
	return &Block{Stride: room, Cells: make([]State, nodes*room)}
}

// Column returns a node's state in each row.
func (b *Block) Column(node int) []State { return b.Cells[node*b.Stride:][:b.Len] }

// Part returns a view of at most so many rows, from first on.
func (b *Block) Part(first, rows int) *Block {
	part := *b
	part.Len, part.Cells = min(rows, b.Len-first), b.Cells[first:]
	if b.Weights != nil {
		part.Weights = b.Weights[first:][:part.Len]
	}
	return &part
}

// Weight returns a row's weight.
func (b *Block) Weight(row int) float64 {
	if b.Weights == nil {
		return 1
	}
	return b.Weights[row]
}

// BlockRows is the number of rows in a full block of a network: enough to repay
// the work per block, and few enough to stay in a core's cache.
func (n *Network) BlockRows() int { return max(64, min(4096, 1<<17/len(n.Nodes))) }

// Answers holds what was asked about each row of a block. Only the fields of
// that question are filled, and only for rows that have not failed.
type Answers struct {
	Failed         []Code      // by row: "", ImpossibleEvidence or TooComplex
	Marginals      [][]float64 // by target: at row × arity + state
	Lower, Upper   [][]float64 // the ends of their credible intervals, likewise
	LogLikelihoods []float64   // by row
}

// AppendRow appends the states that so many nodes have in one row.
func (b *Block) AppendRow(states []State, row, nodes int) []State {
	for node := range nodes {
		states = append(states, b.Cells[node*b.Stride+row])
	}
	return states
}
