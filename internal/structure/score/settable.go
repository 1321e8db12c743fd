package score

import (
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/graph"
)

// SetTable holds a number for one node and each set of the other nodes.
type SetTable struct {
	Node   int
	Values []float64
}

// At returns the entry of a set, given as a mask over all nodes.
func (t SetTable) At(set int) *float64 {
	below := 1<<t.Node - 1
	return &t.Values[set&below|set>>1&^below]
}

// Accumulate replaces each entry by the combination of the entries of all its subsets.
func (t SetTable) Accumulate(ctx context.Context, combine func(a, b float64) float64) error {
	for bit := 1; bit < len(t.Values); bit <<= 1 {
		if err := budget.Yield(ctx); err != nil {
			return err
		}
		for set := bit; set < len(t.Values); set = (set + 1) | bit {
			t.Values[set] = combine(t.Values[set], t.Values[set^bit])
		}
	}
	return nil
}

// MaskOfNodes returns a set of nodes as a bit for each.
func MaskOfNodes(nodes []int) (set int) {
	for _, node := range nodes {
		set |= 1 << node
	}
	return set
}

// NodesOfMask is the inverse of MaskOfNodes.
func NodesOfMask(set int) []int { return slices.Collect(graph.Set{uint64(set)}.All()) }
