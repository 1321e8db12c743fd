package order

import (
	"math/bits"

	"github.com/bayesd/bayesd/internal/model"
)

// MostHinted is the number of variables up to which an order may be hinted, which takes a bit for each pair of them.
const MostHinted = 2048

// follower works out the separators of a given order, at a tenth of the cost of finding one.
type follower struct {
	step []uint32 // by variable
	sets []uint64 // by step, so many words each; all 0 between calls
	used []uint32 // by step: which words of its set may have a bit
}

// follow keeps each bucket's variables as a set of bits, by step, and passes them to
// the bucket of the first that is left.
func (f *follower) follow(problem *Problem, hint []int32, into *Elimination) {
	into.Order = problem.appendByStage(into.Order, hint)
	words := uint32(len(hint)+63) / 64
	f.step, f.used = model.Resized(f.step, len(hint)), model.Resized(f.used, len(hint))
	f.sets = model.Resized(f.sets, len(hint)*int(words))
	clear(f.used)
	for step, v := range into.Order {
		f.step[v] = uint32(step)
	}
	f.enter(&problem.Scopes, words)
	sets, used, order, arities, separators := f.sets, f.used, into.Order, problem.Arity, into.Separators.Items
	for step := range uint32(len(order)) {
		sets[step*words+step/64] &^= 1 << (step % 64)
		width, parent := 1.0, uint32(0)
		for left := used[step]; left != 0; left &= left - 1 {
			i := uint32(bits.TrailingZeros32(left))
			word := sets[step*words+i]
			if word == 0 {
				continue
			}
			if parent == 0 {
				parent = i*64 + uint32(bits.TrailingZeros64(word))
			}
			sets[step*words+i] = 0
			sets[parent*words+i] |= word
			used[parent] |= 1 << i
			for ; word != 0; word &= word - 1 {
				other := order[i*64+uint32(bits.TrailingZeros64(word))]
				separators = append(separators, other)
				width *= float64(arities[other])
			}
		}
		into.Separators.ends = append(into.Separators.ends, int32(len(separators)))
		into.count(arities[order[step]], width)
	}
	into.Separators.Items = separators
}

// enter adds each scope to the set of its first step.
func (f *follower) enter(scopes *Lists, words uint32) {
	steps, sets, used, from := f.step, f.sets, f.used, int32(0)
	for _, to := range scopes.ends {
		first := ^uint32(0)
		for _, v := range scopes.Items[from:to] {
			first = min(first, steps[v])
		}
		for _, v := range scopes.Items[from:to] {
			step := steps[v]
			sets[first*words+step/64] |= 1 << (step % 64)
			used[first] |= 1 << (step / 64 % 32)
		}
		from = to
	}
}
