package order

import (
	"math/bits"

	"github.com/bayesd/bayesd/internal/model"
)

// MostHinted is the number of variables up to which an order may be hinted, which takes a bit for each pair of them.
const MostHinted = 2048

// follower works out the separators of a given order, at a tenth of the cost of finding one.
type follower struct {
	step []int32 // by variable
	sets []uint64
}

// follow keeps each bucket's variables as a set of bits, by step, and passes them to
// the bucket of the first that is left.
func (f *follower) follow(problem *Problem, hint []int32, into *Elimination) {
	into.Order = problem.appendByStage(into.Order, hint)
	words := (len(hint) + 63) / 64
	f.step = model.Resized(f.step, len(hint))
	f.sets = model.Resized(f.sets, len(hint)*words)
	clear(f.sets)
	for step, v := range into.Order {
		f.step[v] = int32(step)
	}
	for i := range problem.Scopes.Len() {
		scope, first := problem.Scopes.List(i), int32(len(hint))
		for _, v := range scope {
			first = min(first, f.step[v])
		}
		for _, v := range scope {
			f.sets[int(first)*words+int(f.step[v]/64)] |= 1 << (f.step[v] % 64)
		}
	}
	for step, v := range into.Order {
		set, cells, parent := f.sets[step*words:][:words], float64(problem.Arity[v]), -1
		set[step/64] &^= 1 << (step % 64)
		for i := step / 64; i < words; i++ {
			for word := set[i]; word != 0; word &= word - 1 {
				other := i*64 + bits.TrailingZeros64(word)
				if parent < 0 {
					parent = other
				}
				into.Separators.Items = append(into.Separators.Items, into.Order[other])
				cells *= float64(problem.Arity[into.Order[other]])
			}
			if parent >= 0 {
				f.sets[parent*words+i] |= set[i]
			}
		}
		into.Separators.Close()
		into.Cells += cells
	}
}
