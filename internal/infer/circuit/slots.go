package circuit

import (
	"slices"

	"github.com/bayesd/bayesd/internal/infer/plan"
)

// allocate returns slots that keep their numbers throughout a pass.
func (b *builder) allocate(count int32) span {
	b.slots += count
	return span{b.slots - count, count}
}

// borrow returns slots that other stages use too, after so many that the stage at hand has borrowed.
func (b *builder) borrow(borrowed *int32, count int32) span {
	if *borrowed+count > b.scratch.count {
		b.scratch, *borrowed = b.allocate(2*(*borrowed+count)), 0
	}
	*borrowed += count
	return span{b.scratch.first + *borrowed - count, count}
}

// placeReads gives slots to the cells that a stage has reached, and has its terms name those.
func (b *builder) placeReads(s *stage) {
	s.firstTable = len(b.Tables)
	var borrowed int32
	for i := range b.reads {
		r := &b.reads[i]
		switch r.Kind {
		case plan.Table:
			b.placeTable(s, r, &borrowed)
		case plan.Marginal:
			b.placeMarginal(s, r, b.borrow(&borrowed, r.Extent))
		default:
			b.placeMessage(s, r, &borrowed)
		}
		for _, reached := range r.reached {
			r.numbers[reached.cell] = 0
		}
	}
	s.tables = len(b.Tables) - s.firstTable
}

// rename replaces what each term has in one of its places.
func (s *stage) rename(place int, slot func(reached int32) int32) {
	for at := place; at < len(s.terms); at += s.stride() {
		s.terms[at] = slot(s.terms[at])
	}
}

func (b *builder) placeTable(s *stage, r *read, borrowed *int32) {
	sorted := make([]uint64, len(r.reached)) // a cell of the table, and its place among those reached
	for place, reached := range r.reached {
		sorted[place] = uint64(b.Runner.TableCell(r.index, reached.cell))<<32 | uint64(place)
	}
	slices.Sort(sorted)
	t := Table{Node: int(r.Node), Cells: make([]int32, len(sorted))}
	if s.sums > 0 && !s.neutral { // both passes read it
		t.slots = b.allocate(int32(len(sorted)))
	} else {
		t.slots = b.borrow(borrowed, int32(len(sorted)))
	}
	slots := make([]int32, len(sorted))
	for rank, both := range sorted {
		t.Cells[rank], slots[uint32(both)] = int32(both>>32), t.slots.first+int32(rank)
	}
	s.rename(r.asFactor, func(place int32) int32 { return slots[place] })
	b.Tables = append(b.Tables, t)
	b.work += 4 * len(sorted)
}

func (b *builder) placeMarginal(s *stage, r *read, slots span) {
	s.marginal, s.added, s.scales = slots, append(s.added, slots), make([]float64, slots.count)
	exact := b.Marginal(r.Node)
	for _, reached := range r.reached {
		s.scales[reached.cell] = exact[reached.cell] / reached.mass
	}
	s.rename(r.asSum, func(place int32) int32 { return slots.first + r.reached[place].cell })
}

func (b *builder) placeMessage(s *stage, r *read, borrowed *int32) {
	message := b.allocate(int32(len(r.reached)))
	b.children[r.Node] = child{reached: r.reached, message: message}
	mass := message // a neutral message divides nothing
	if r.asFactor > 0 {
		s.rename(r.asFactor, func(place int32) int32 { return message.first + place })
	}
	if r.asFactor > 0 && r.asSum > 0 {
		mass = b.borrow(borrowed, message.count)
		s.quotients = append(s.quotients, quotient{message, mass})
	}
	if r.asSum > 0 {
		s.added = append(s.added, mass)
		s.rename(r.asSum, func(place int32) int32 { return mass.first + place })
	}
}
