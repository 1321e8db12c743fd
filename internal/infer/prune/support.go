package prune

import (
	"cmp"
	"math/bits"
	"slices"
	"sync"

	"github.com/bayesd/bayesd/internal/model"
)

// Support says where a table is not zero. It numbers those cells, and has for each state of each of the table's
// axes the set of cells with that state. An axis is known by the number of its first state.
type Support struct {
	cells, words int
	lenient      bool     // every state has a cell, so it excludes nothing until a member has lost a state
	sets         []uint64 // words per state, in the order of the family's members
	spans        []span   // by state, if there are several words
	patterns     func() *zeroPatterns
}

// span is the words of a set outside which it is empty.
type span struct{ from, to int32 }

// Supports is Tables that also keep what NewSupport makes of them.
type Supports interface {
	Tables
	Support(node int) *Support
}

// NewSupport indexes a node's table. It returns nil if that would take far more memory than the table.
func NewSupport(network *model.Network, node int, table []float64) *Support {
	g, s, states := GraphOf(network), new(Support), 0
	family := g.Families[node]
	for _, entry := range table {
		if entry > 0 {
			s.cells++
		}
	}
	for _, axis := range family {
		states += int(g.Arities[axis.Node])
	}
	s.words = (s.cells + 63) / 64
	if states == 0 || states*s.words > 4*len(table) {
		return nil
	}
	s.patterns = sync.OnceValue(func() *zeroPatterns { return newZeroPatterns(table, network.Arity(node)) })
	s.sets = make([]uint64, states*s.words)
	s.number(g, family, table)
	s.lenient = true
	for set := range slices.Chunk(s.sets, s.words) {
		used := spanOf(set)
		s.lenient = s.lenient && used.from < used.to
		if s.words > 1 {
			s.spans = append(s.spans, used)
		}
	}
	return s
}

// number goes through the cells by the state of the widest axis, so that its many sets have short spans.
func (s *Support) number(g *Graph, family []Axis, table []float64) {
	widest := slices.MaxFunc(family, func(a, b Axis) int { return cmp.Compare(g.Arities[a.Node], g.Arities[b.Node]) })
	period, number := widest.Stride*g.Arities[widest.Node], 0
	for offset := int32(0); offset < period; offset += widest.Stride {
		for from := offset; int(from) < len(table); from += period {
			for cell := from; cell < from+widest.Stride; cell++ {
				if table[cell] > 0 {
					s.add(g, family, cell, number)
					number++
				}
			}
		}
	}
}

func (s *Support) add(g *Graph, family []Axis, cell int32, number int) {
	first := int32(0)
	for _, axis := range family {
		state := cell / axis.Stride % g.Arities[axis.Node]
		s.sets[int(first+state)*s.words+number/64] |= 1 << (number % 64)
		first += g.Arities[axis.Node]
	}
}

func spanOf(set []uint64) (used span) {
	for used.to = int32(len(set)); used.to > 0 && set[used.to-1] == 0; {
		used.to--
	}
	for used.from < used.to && set[used.from] == 0 {
		used.from++
	}
	return used
}

func count(set []uint64) (members int) {
	for _, word := range set {
		members += bits.OnesCount64(word)
	}
	return members
}

func (s *Support) selectAll(cells []uint64) {
	model.Fill(cells, ^uint64(0))
	cells[s.words-1] >>= uint(-s.cells) % 64
}

// within returns the span of a state's set, and the same words of another.
func (s *Support) within(state int32, other []uint64) (set, part []uint64) {
	used := s.spans[state]
	part = other[used.from:used.to]
	return s.sets[int(state)*s.words+int(used.from):][:len(part)], part
}

// keep leaves those of some cells that have one of these states on an axis. It overwrites spare.
func (s *Support) keep(cells, spare []uint64, axis int32, states []int32) {
	if s.words == 1 {
		var union uint64
		for _, state := range states {
			union |= s.sets[axis+state]
		}
		cells[0] &= union
		return
	}
	clear(spare)
	for _, state := range states {
		set, union := s.within(axis+state, spare)
		for i, word := range set {
			union[i] |= word
		}
	}
	for i, word := range spare[:len(cells)] {
		cells[i] &= word
	}
}

// filter moves to the front those states of an axis that one of some cells has, and counts them.
func (s *Support) filter(cells []uint64, axis int32, states []int32) (kept int32) {
	for _, state := range states {
		var shared uint64
		if s.words == 1 {
			shared = s.sets[axis+state] & cells[0]
		} else {
			set, part := s.within(axis+state, cells)
			for i := 0; i < len(set) && shared == 0; i++ {
				shared = set[i] & part[i]
			}
		}
		states[kept] = state
		kept += int32((shared | -shared) >> 63) // no branch, which would be mispredicted
	}
	return kept
}
