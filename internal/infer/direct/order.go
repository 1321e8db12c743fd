package direct

import (
	"math"
	"math/bits"

	"github.com/bayesd/bayesd/internal/model"
)

// eliminated is the cost of a variable that has its place in the order.
const eliminated = math.MaxInt32

// findOrder always takes the variable with the smallest bucket next, and lays out the arena.
// It reports whether the buckets are small enough.
func (s *Solver) findOrder() bool {
	count := len(s.variables)
	s.order, s.separators = s.order[:0], s.separators[:0]
	s.connect()
	s.costs = model.Resized(s.costs, (count+3)/4*4)
	model.Fill(s.costs[count:], eliminated)
	for number := range int32(count) {
		s.costs[number] = s.cost(number)
	}
	affordable := count * cellsPerVariable
	if s.oneWay {
		affordable *= 4
	}
	cells, most := int32(0), int32(min(int64(min(affordable, mostCells)), s.MostBytes/8))
	for step := range int32(count) {
		if s.last != none {
			s.costs[s.last] = (mostCells+2)*mostVariables + s.last // after all that are left
		}
		number := cheapest(s.costs)
		v, size := &s.variables[number], s.costs[number]/mostVariables
		if number == s.last {
			size = v.arity
		}
		v.step, v.product, v.width = step, cells, size/v.arity
		cells += size + 2*v.width // with its message and its mass
		if cells > most {
			return false
		}
		s.order = append(s.order, number)
		s.remove(number)
	}
	s.arena = model.Resized(s.arena, int(cells))
	s.Cells += int(cells)
	return true
}

// cheapest returns the variable of the least cost. Inlined, its result would be an address, which the compiler
// finds by branches.
//
//go:noinline
func cheapest(costs []int32) int32 {
	least := int32(eliminated)
	for ; len(costs) >= 4; costs = costs[4:] {
		least = min(min(costs[0], costs[1]), min(costs[2], costs[3]), least)
	}
	return least % mostVariables
}

func (s *Solver) neighboursOf(number int32) []uint64 {
	words := (len(s.variables) + 63) / 64
	return s.neighbours[int(number)*words:][:words]
}

// connect makes neighbours of the variables of each factor. Each is its own neighbour too.
func (s *Solver) connect() {
	s.neighbours = model.Resized(s.neighbours, len(s.variables)*((len(s.variables)+63)/64))
	clear(s.neighbours)
	for number := range int32(len(s.variables)) {
		s.neighboursOf(number)[number>>6] = 1 << (number & 63)
	}
	for i := range s.factors {
		axes := s.axes[s.factors[i].axes.from:s.factors[i].axes.to]
		for _, a := range axes {
			set := s.neighboursOf(a.variable)
			for _, other := range axes {
				set[other.variable>>6] |= 1 << (other.variable & 63)
			}
		}
	}
}

// cost returns mostVariables × the cells of a variable's bucket, up to just past the bound on all, plus its number.
func (s *Solver) cost(number int32) int32 {
	cells := int32(1)
	for i, word := range s.neighboursOf(number) {
		for ; word != 0; word &= word - 1 {
			cells = min(cells*s.variables[64*i+bits.TrailingZeros64(word)].arity, mostCells+1)
		}
	}
	return cells*mostVariables + number
}

// remove makes a variable's neighbours its separator, and neighbours of each other.
func (s *Solver) remove(number int32) {
	set, first := s.neighboursOf(number), int32(len(s.separators))
	word, bit := number>>6, uint64(1)<<(number&63)
	set[word] &^= bit
	s.costs[number] = eliminated
	for i, members := range set {
		for ; members != 0; members &= members - 1 {
			other := int32(64*i + bits.TrailingZeros64(members))
			s.separators = append(s.separators, other)
			theirs := s.neighboursOf(other)
			for at := range theirs {
				theirs[at] |= set[at]
			}
			theirs[word] &^= bit
			s.costs[other] = s.cost(other)
		}
	}
	s.variables[number].separator = span{first, int32(len(s.separators))}
}
