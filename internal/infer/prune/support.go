package prune

import (
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// Support says where a table is not zero. It numbers those cells, and has for
// each state of each of the table's axes the set of cells with that state.
type Support struct {
	cells, words int
	lenient      bool     // every state has a cell, so it excludes nothing until a member has lost a state
	sets         []uint64 // words per state, in the order of the family's members
}

// Supports is Tables that also keep what NewSupport makes of them.
type Supports interface {
	Tables
	Support(node int) *Support
}

// NewSupport indexes a node's table. It returns nil if that would take far more memory than the table.
func NewSupport(network *model.Network, node int, table []float64) *Support {
	g, s, states := GraphOf(network), new(Support), 0
	for _, entry := range table {
		if entry > 0 {
			s.cells++
		}
	}
	for _, axis := range g.Families[node] {
		states += int(g.Arities[axis.Node])
	}
	s.words = (s.cells + 63) / 64
	if states*s.words > 4*len(table) {
		return nil
	}
	s.sets = make([]uint64, states*s.words)
	number := 0
	for cell, entry := range table {
		if entry == 0 {
			continue
		}
		first := int32(0)
		for _, axis := range g.Families[node] {
			state := int32(cell) / axis.Stride % g.Arities[axis.Node]
			s.sets[int(first+state)*s.words+number/64] |= 1 << (number % 64)
			first += g.Arities[axis.Node]
		}
		number++
	}
	s.lenient = true
	for set := range slices.Chunk(s.sets, s.words) {
		s.lenient = s.lenient && slices.Max(set) > 0
	}
	return s
}
