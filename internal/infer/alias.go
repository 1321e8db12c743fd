package infer

import (
	"math/bits"

	"github.com/bayesd/bayesd/internal/infer/splitmix"
	"github.com/bayesd/bayesd/internal/model"
)

// aliasSlot is one of the equally likely slots of a row in Walker's alias method, which draws from
// any number of states in constant time. Its upper 48 bits are the chance that the slot gives its own
// state, and its lower 16 the state that it gives otherwise.
type aliasSlot uint64

// aliasBuilder is the memory for making rows of slots (Vose, 1991).
type aliasBuilder struct {
	shares []float64     // in slots, that are still to be given out
	states []model.State // from the front those with less than a slot, from the back the others
}

// appendRow appends a slot for each weight. A state of weight 0 can never be drawn.
func (b *aliasBuilder) appendRow(slots []aliasSlot, weights []float64) []aliasSlot {
	arity, total := len(weights), model.Sum(weights)
	b.shares, b.states = model.Resized(b.shares, arity), model.Resized(b.states, arity)
	shares, states, poor, rich := b.shares, b.states, 0, arity
	for state, weight := range weights {
		slots = append(slots, aliasSlot(state))
		shares[state] = weight / total * float64(arity)
		if shares[state] < 1 {
			states[poor] = model.State(state)
			poor++
		} else {
			rich--
			states[rich] = model.State(state)
		}
	}
	row := slots[len(slots)-arity:]
	for poor > 0 && rich < arity {
		taker, giver := states[poor-1], states[rich]
		row[taker] = aliasSlot(int64(shares[taker]*(1<<48)))<<16 | aliasSlot(giver)
		shares[giver] -= 1 - shares[taker]
		if shares[giver] < 1 {
			states[poor-1] = giver
			rich++
		} else {
			poor--
		}
	}
	return slots
}

// drawAliased draws a state for each of the rows of slots that begin at the given cells.
// Two draws share a random word, and each has its own half as the leading bits.
func drawAliased[Cell uint16 | int32](
	states []model.State, cells []Cell, slots []aliasSlot, arity uint64, random splitmix.Source,
) splitmix.Source {
	states = states[:len(cells)]
	for i := 1; i < len(cells); i += 2 {
		word := random.Next()
		states[i-1] = pick(slots, uint64(cells[i-1]), arity, word)
		states[i] = pick(slots, uint64(cells[i]), arity, bits.RotateLeft64(word, 32))
	}
	if last := len(cells) - 1; last%2 == 0 {
		states[last] = pick(slots, uint64(cells[last]), arity, random.Next())
	}
	return random
}

func pick(slots []aliasSlot, first, arity, word uint64) model.State {
	own, fraction := bits.Mul64(word, arity)
	state := uint64(slots[first+own])
	if fraction|0xFFFF < state {
		state = own
	}
	return model.State(state)
}
