package graph

import (
	"iter"
	"math/bits"
)

// Set is a set of nodes, a bit for each.
type Set []uint64

// NewSet returns an empty set with room for so many nodes.
func NewSet(nodes int) Set { return make(Set, (nodes+63)/64) }

// NewSets returns an empty set for each node.
func NewSets(nodes int) []Set {
	sets := make([]Set, nodes)
	for i := range sets {
		sets[i] = NewSet(nodes)
	}
	return sets
}

// Has reports whether a node is in the set.
func (s Set) Has(node int) bool { return s[node>>6]>>(node&63)&1 != 0 }

// Add puts a node in the set.
func (s Set) Add(node int) { s[node>>6] |= 1 << (node & 63) }

// Remove takes a node out of the set.
func (s Set) Remove(node int) { s[node>>6] &^= 1 << (node & 63) }

// AddAll puts in the nodes of a set with the same room.
func (s Set) AddAll(other Set) {
	for i, word := range other {
		s[i] |= word
	}
}

// All yields the nodes, rising.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(64*i + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// First returns the lowest node, or -1 if the set is empty.
func (s Set) First() int {
	for i, word := range s {
		if word != 0 {
			return 64*i + bits.TrailingZeros64(word)
		}
	}
	return -1
}
