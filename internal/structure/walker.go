package structure

import (
	"context"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/graph"
)

// ordering is an order of the nodes in which each has its best candidate among the nodes before it.
type ordering struct {
	order    []int
	position []int    // by node
	allowed  []uint64 // by node: the members of its parent sets that come before it
	choice   []int    // by node: its candidate
	score    float64
}

func (o *ordering) copyFrom(from *ordering) {
	o.order, o.position = append(o.order[:0], from.order...), append(o.position[:0], from.position...)
	o.allowed, o.choice = append(o.allowed[:0], from.allowed...), append(o.choice[:0], from.choice...)
	o.score = from.score
}

// walker is an iterated local search over orders (Lee and van Beek, 2017). It reads
// the candidates and counts no rows; it leaves word of the candidates that it would like expanded.
type walker struct {
	*candidateSets
	ordering
	saved   ordering
	rng     *rand.Rand
	pending []int // the nodes whose place is in doubt
	queued  []bool
	gains   []float64 // by position: of moving the node at hand there
	group   []int
	cycles  int
	pacer   budget.Pacer
	stalled int // kicks since the last gain
}

func newWalker(p *candidateSets, rng *rand.Rand) *walker {
	n := p.Nodes
	return &walker{candidateSets: p, rng: rng, queued: make([]bool, n), gains: make([]float64, n),
		ordering: ordering{position: make([]int, n), allowed: make([]uint64, n), choice: make([]int, n)}}
}

// startFrom puts the walker in an order that fits the graph.
func (w *walker) startFrom(dag graph.DAG) {
	w.order, w.stalled = dag.RandomOrder(w.rng), 0
}

// walk takes in the candidates as they are now, and searches for so much work.
func (w *walker) walk(ctx context.Context, cycles int) error {
	w.cycles, w.score = 0, 0
	for at, node := range w.order {
		w.position[node] = at
	}
	for node := range w.byNode {
		sets := &w.byNode[node]
		w.allowed[node] = 0
		for slot, member := range sets.members {
			if w.position[member] < w.position[node] {
				w.allowed[node] |= 1 << slot
			}
		}
		w.choice[node] = sets.best(w.allowed[node], 0)
		w.score += sets.candidates[w.choice[node]].score
		w.doubt(node)
	}
	if err := w.descend(ctx); err != nil {
		return err
	}
	for w.cycles < cycles {
		w.saved.copyFrom(&w.ordering)
		for range 1 + w.rng.IntN(3) {
			w.kick()
		}
		if err := w.descend(ctx); err != nil {
			return err
		}
		w.cycles += 4*w.Nodes + 200
		w.stalled++
		if w.score > w.saved.score+w.Tolerance {
			w.stalled = 0
		} else if w.score < w.saved.score-w.Tolerance {
			w.copyFrom(&w.saved)
		}
	}
	return nil
}

func (w *walker) doubt(node int) {
	if !w.queued[node] {
		w.queued[node], w.pending = true, append(w.pending, node)
	}
}

// descend moves doubted nodes, in random order, to their best places until none is in doubt.
func (w *walker) descend(ctx context.Context) error {
	for steps := 0; len(w.pending) > 0; steps++ {
		pick, last := w.rng.IntN(len(w.pending)), len(w.pending)-1
		node := w.pending[pick]
		w.pending[pick], w.pending = w.pending[last], w.pending[:last]
		w.byNode[node].want(w.choice[node])
		to, better := w.bestPlace(node)
		w.move(node, to, better && steps < 100*w.Nodes) // gains as small as the tolerance could go round for ever
		w.queued[node] = false
		if err := w.pacer.Spend(ctx, 1000+20*w.Nodes); err != nil {
			return err
		}
	}
	return nil
}

// bestPlace returns one of a node's best positions, at random, and whether it beats the present one.
func (w *walker) bestPlace(node int) (position int, better bool) {
	w.gains[w.position[node]] = 0
	first, last := w.slide(node, -1), w.slide(node, 1)
	gains := w.gains[first : last+1]
	best := 0.0
	for _, gain := range gains {
		if gain > best {
			best = gain
		}
	}
	w.group = w.group[:0]
	for i, gain := range gains {
		if gain >= best-w.Tolerance/2 {
			w.group = append(w.group, first+i)
		}
	}
	return w.group[w.rng.IntN(len(w.group))], best > w.Tolerance
}

// blocked reports whether a required arrow keeps node from passing other.
func (w *walker) blocked(node, other int) bool {
	return w.IsRequired(other, node) || w.IsRequired(node, other)
}

// slide fills gains on one side of a node, and returns the farthest position that it can reach.
func (w *walker) slide(node, step int) int {
	own := &w.byNode[node]
	allowed, choice, gain := w.allowed[node], w.choice[node], 0.0
	at := w.position[node] + step
	for linked := w.linked[node]; at >= 0 && at < w.Nodes; at += step {
		other := w.order[at]
		w.gains[at] = gain
		if !linked.Has(other) {
			continue
		}
		if w.blocked(node, other) {
			break
		}
		if bit := own.bit(other); bit != 0 {
			allowed ^= bit
			next := w.rechoose(own, choice, allowed, bit)
			gain += own.candidates[next].score - own.candidates[choice].score
			choice = next
		}
		if sets := &w.byNode[other]; sets.slots[node] != 0 {
			next := w.rechoose(sets, w.choice[other], w.allowed[other]^sets.bit(node), sets.bit(node))
			gain += sets.candidates[next].score - sets.candidates[w.choice[other]].score
		}
		w.gains[at] = gain
		w.cycles += 40
	}
	w.cycles += 12 * step * (at - w.position[node])
	return at - step
}

// rechoose returns a node's best candidate now that one bit of allowed has changed.
func (w *walker) rechoose(sets *parentSets, choice int, allowed, bit uint64) int {
	from := 0
	if allowed&bit == 0 {
		if sets.masks[choice]&bit == 0 {
			return choice
		}
		from = choice
	}
	next := sets.best(allowed, from)
	w.cycles += 50 + next - from
	if next != choice {
		sets.want(next)
	}
	return next
}

// move takes a node to a position, or as near as required arrows let it. With
// doubting, it doubts the nodes at both ends of every arrow that changes.
func (w *walker) move(node, to int, doubting bool) {
	own, at, step := &w.byNode[node], w.position[node], 1
	if to < at {
		step = -1
	}
	w.cycles += 10 * step * (to - at)
	for linked := w.linked[node]; at != to; at += step {
		other := w.order[at+step]
		if linked.Has(other) && w.blocked(node, other) {
			break
		}
		w.order[at], w.position[other] = other, at
		if !linked.Has(other) {
			continue
		}
		w.allowed[node] ^= own.bit(other)
		if sets := &w.byNode[other]; sets.slots[node] != 0 {
			w.allowed[other] ^= sets.bit(node)
			w.choose(other, w.rechoose(sets, w.choice[other], w.allowed[other], sets.bit(node)), doubting)
		}
	}
	w.order[at], w.position[node] = node, at
	w.choose(node, own.best(w.allowed[node], 0), doubting)
}

func (w *walker) choose(node, choice int, doubting bool) {
	if choice == w.choice[node] {
		return
	}
	sets := &w.byNode[node]
	before, after := &sets.candidates[w.choice[node]], &sets.candidates[choice]
	w.choice[node] = choice
	w.score += after.score - before.score
	if doubting {
		w.doubt(node)
		for mask := before.mask | after.mask; mask != 0; mask &= mask - 1 {
			w.doubt(sets.members[bits.TrailingZeros64(mask)])
		}
	}
}

// kick moves a node anywhere or turns one of its arrows round, next to the last kick if there
// was one. The child's ancestors come along, or the parent's descendants, so that the
// other arrows can stay (the "tuck" of Lam, Andrews and Ramsey, 2022).
func (w *walker) kick() {
	child := w.rng.IntN(w.Nodes)
	if len(w.pending) > 0 {
		child = w.pending[w.rng.IntN(len(w.pending))]
	}
	sets := &w.byNode[child]
	mask := sets.masks[w.choice[child]]
	if mask == 0 || w.rng.IntN(4) == 0 {
		w.move(child, w.rng.IntN(w.Nodes), true)
		return
	}
	for range w.rng.IntN(bits.OnesCount64(mask)) {
		mask &= mask - 1
	}
	parent := sets.members[bits.TrailingZeros64(mask)]
	if w.rng.IntN(2) == 0 {
		w.tuck(child, parent, -1)
	} else {
		w.tuck(parent, child, 1)
	}
}

// tuck moves a node just past the pivot, which lies in the direction of step, with all between them that it is tied to.
func (w *walker) tuck(node, pivot, step int) {
	w.group = append(w.group[:0], node)
	for at := w.position[node] + step; at != w.position[pivot]; at += step {
		other := w.order[at]
		if slices.ContainsFunc(w.group, func(member int) bool { return w.chosen(other, member) || w.chosen(member, other) }) {
			w.group = append(w.group, other)
		}
		w.cycles += 15 * len(w.group)
	}
	for _, member := range slices.Backward(w.group) {
		w.move(member, w.position[pivot], true)
	}
}

func (w *walker) chosen(parent, child int) bool {
	sets := &w.byNode[child]
	return sets.masks[w.choice[child]]&sets.bit(parent) != 0
}

// graph returns the walker's graph and the score of each family.
func (w *walker) graph() scoredGraph {
	g := scoredGraph{make(graph.DAG, w.Nodes), make([]float64, w.Nodes)}
	for node, choice := range w.choice {
		sets := &w.byNode[node]
		g.parents[node] = sets.parentsOf(sets.masks[choice], w.Required[node])
		g.scores[node] = sets.candidates[choice].score
	}
	return g
}
