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
	stops   []int  // the positions of the nodes that are linked to the one at hand, rising
	spans   []span // where that node may go, rising
	group   []int
	marks   graph.Set // scratch
	cycles  int
	pacer   budget.Pacer
	stalled int // kicks since the last gain
}

// span is neighbouring positions, to each of which moving a node gains alike.
type span struct {
	first, count int
	gain         float64
}

func newWalker(p *candidateSets, rng *rand.Rand) *walker {
	n := p.Nodes
	return &walker{candidateSets: p, rng: rng, queued: make([]bool, n), marks: graph.NewSet(n),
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

// findStops fills stops, and returns how many of them lie before the node.
func (w *walker) findStops(node int) (before int) {
	clear(w.marks)
	for other := range w.linked[node].All() {
		w.marks.Add(w.position[other])
	}
	w.stops = w.stops[:0]
	for at := range w.marks.All() {
		w.stops = append(w.stops, at)
	}
	before, _ = slices.BinarySearch(w.stops, w.position[node])
	return before
}

// bestPlace returns one of a node's best positions, at random, and whether it beats the present one.
func (w *walker) bestPlace(node int) (position int, better bool) {
	before := w.findStops(node)
	w.spans = w.spans[:0]
	w.slide(node, before-1, -1)
	slices.Reverse(w.spans)
	w.spans = append(w.spans, span{first: w.position[node], count: 1})
	w.slide(node, before, 1)
	best := 0.0
	for _, s := range w.spans {
		if s.gain > best {
			best = s.gain
		}
	}
	ties, count := w.spans[:0], 0
	for _, s := range w.spans {
		if s.gain >= best-w.Tolerance/2 {
			ties, count = append(ties, s), count+s.count
		}
	}
	pick := w.rng.IntN(count)
	for pick >= ties[0].count {
		pick, ties = pick-ties[0].count, ties[1:]
	}
	return ties[0].first + pick, best > w.Tolerance
}

// blocked reports whether a required arrow keeps node from passing other.
func (w *walker) blocked(node, other int) bool {
	return w.IsRequired(other, node) || w.IsRequired(node, other)
}

// slide appends the spans on one side of a node, from the nearest stop on that side and as far as it can reach.
func (w *walker) slide(node, stop, step int) {
	own := &w.byNode[node]
	allowed, choice, gain := w.allowed[node], w.choice[node], 0.0
	from, end := w.position[node]+step, max(-1, step*w.Nodes) // the open span's first position, and one past the last
	closeAt := func(at int) {
		if at != from {
			w.spans = append(w.spans, span{min(from, at+1), step * (at - from), gain})
		}
		from = at
	}
	for ; stop >= 0 && stop < len(w.stops); stop += step {
		other := w.order[w.stops[stop]]
		if w.blocked(node, other) {
			end = w.stops[stop]
			break
		}
		closeAt(w.stops[stop])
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
		w.cycles += 40
	}
	closeAt(end)
	w.cycles += 12 * step * (end - w.position[node])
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
	order, position, linked := w.order, w.position, w.linked[node]
	for ; at != to; at += step {
		other := order[at+step]
		isLinked := linked.Has(other)
		if isLinked && w.blocked(node, other) {
			break
		}
		order[at], position[other] = other, at
		if !isLinked {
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
	copy(w.marks, w.linked[node])
	for at := w.position[node] + step; at != w.position[pivot]; at += step {
		other := w.order[at]
		isTied := func(member int) bool { return w.chosen(other, member) || w.chosen(member, other) }
		if w.marks.Has(other) && slices.ContainsFunc(w.group, isTied) {
			w.group = append(w.group, other)
			w.marks.AddAll(w.linked[other])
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
