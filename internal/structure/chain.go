package structure

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/infer/kernel"
	"github.com/bayesd/bayesd/internal/structure/score"
	"github.com/bayesd/bayesd/internal/structure/work"
)

// chain is a Markov chain over graphs. Changes of one arrow reach every graph;
// redrawing the parents of two nodes at once crosses the valleys between good ones.
type chain struct {
	*score.Cache
	byNode             []parentSets
	rng                *rand.Rand
	inverseTemperature float64 // the power to which the posterior is raised
	dag                graph.DAG
	children           graph.Children
	current            []*score.Family
	below              [2]graph.Set // scratch: two nodes' descendants
	stack              []int
	pacer              budget.Pacer

	gain, bestGain float64 // over the first graph
	best           graph.DAG
	samples        int
	seen           map[graph.Edge]int // in how many samples
}

func newChain(candidates *candidateSets, start graph.DAG, rng *rand.Rand) *chain {
	n := candidates.Nodes
	return &chain{
		Cache: score.NewCache(candidates.Problem), byNode: candidates.byNode, rng: rng,
		dag: slices.Clone(start), children: start.Children(), current: make([]*score.Family, n),
		below: [2]graph.Set{graph.NewSet(n), graph.NewSet(n)}, best: start, seen: map[graph.Edge]int{},
	}
}

// sweep takes a fixed number of steps, after which the graph is a sample.
func (c *chain) sweep(ctx context.Context) error {
	for range c.Nodes {
		before := c.Work
		for range 4 + c.Nodes/4 {
			if err := c.changeArrow(ctx, c.rng.IntN(c.Nodes), c.rng.IntN(c.Nodes)); err != nil {
				return err
			}
		}
		if err := c.changeNeighbours(ctx); err != nil {
			return err
		}
		if err := c.pacer.Spend(ctx, c.Work-before); err != nil {
			return err
		}
	}
	return nil
}

// changeNeighbours takes both kinds of step on a node and one of its candidate parents.
func (c *chain) changeNeighbours(ctx context.Context) error {
	node := c.rng.IntN(c.Nodes)
	members := c.byNode[node].members
	if len(members) == 0 {
		return nil
	}
	other := members[c.rng.IntN(1+c.rng.IntN(len(members)))] // the first members are the closest
	if c.rng.IntN(2) == 0 {
		node, other = other, node
	}
	if err := c.changeArrow(ctx, other, node); err != nil {
		return err
	}
	c.redrawPair(node, other)
	return nil
}

// rescue returns to a good graph in the regions where the chain is far below it.
func (c *chain) rescue(ctx context.Context, good graph.DAG) error {
	const far = 10
	own, err := c.FamiliesOf(ctx, c.dag, work.Silent)
	if err != nil {
		return err
	}
	better, err := c.FamiliesOf(ctx, good, work.Silent)
	if err != nil {
		return err
	}
	mended := graphOf(own)
	mended.adopt(graphOf(better), far, c.rng)
	for node, parents := range mended.parents {
		c.gain += mended.scores[node] - own[node].Score
		c.setParents(node, parents)
	}
	return nil
}

func (c *chain) record(counted bool) {
	if c.gain > c.bestGain+c.Tolerance {
		c.best, c.bestGain = slices.Clone(c.dag), c.gain
	}
	if counted {
		c.samples++
		for child, parents := range c.dag {
			for _, parent := range parents {
				c.seen[graph.Edge{From: parent, To: child}]++
			}
		}
	}
}

// gainOf returns the gain of adding or removing an arrow. It expands a family only once a step needs it.
func (c *chain) gainOf(ctx context.Context, from, to int) (float64, error) {
	if c.current[to] == nil {
		f, err := c.Family(ctx, score.Request{Child: to, Parents: c.dag[to]})
		if err != nil {
			return 0, err
		}
		c.current[to] = f
	}
	return c.current[to].Gains[from], nil
}

func (c *chain) setParents(child int, parents []int) {
	c.children.Move(child, c.dag[child], parents)
	c.dag[child], c.current[child] = parents, nil
	c.Work += 300
}

// descend fills a set with a node and its descendants, without the arrows into it and into cut.
func (c *chain) descend(set graph.Set, node, cut int) {
	c.stack = c.children.FindDescendants(set, c.stack, node, cut)
	c.Work += 40 * len(c.stack)
}

// changeArrow is a Metropolis step between the three states of a pair of nodes: it
// proposes to remove the arrow from → to if it is there, and otherwise to have it.
func (c *chain) changeArrow(ctx context.Context, from, to int) error {
	c.Work += 80
	gain, err := c.gainOf(ctx, from, to)
	if err != nil {
		return err
	}
	removing, reversing := slices.Contains(c.dag[to], from), slices.Contains(c.dag[from], to)
	if reversing {
		removal, err := c.gainOf(ctx, to, from)
		if err != nil {
			return err
		}
		gain += removal
	}
	if gain*c.inverseTemperature < -c.rng.ExpFloat64() {
		return nil
	}
	if !removing {
		c.descend(c.below[0], to, from)
		if slices.ContainsFunc(c.dag[from], func(parent int) bool { return parent != to && c.below[0].Has(parent) }) {
			return nil
		}
	}
	if reversing {
		c.setParents(from, graph.Toggled(c.dag[from], to))
	}
	c.setParents(to, graph.Toggled(c.dag[to], from))
	c.gain += gain
	return nil
}

// side is one of the two nodes of a Gibbs step. Its candidates that reach it
// from its own descendants are out; those that hang it below the other node are "tied".
type side struct {
	node       int
	sets       *parentSets
	was        int     // its candidate before the step
	own, other uint64  // the members that descend from it, and from the other node
	free, tied float64 // log weights
}

// redrawPair is a Gibbs step on the parents of two nodes, among their candidates.
// There is no cycle as long as at most one of the two is tied.
func (c *chain) redrawPair(first, second int) {
	a, b := c.sideOf(first), c.sideOf(second)
	if a.was < 0 || b.was < 0 {
		return
	}
	c.descend(c.below[0], first, second)
	c.descend(c.below[1], second, first)
	c.weigh(&a, c.below[0], c.below[1])
	c.weigh(&b, c.below[1], c.below[0])
	neither, onlyA, onlyB := a.free+b.free, a.tied+b.free, a.free+b.tied
	total, draw := kernel.LogSum(kernel.LogSum(neither, onlyA), onlyB), c.rng.Float64()
	tieA := draw < math.Exp(onlyA-total)
	c.redraw(&a, tieA)
	c.redraw(&b, !tieA && (neither == score.Impossible || 1-draw <= math.Exp(onlyB-total)))
}

// sideOf leaves was below 0 if the node is not for a Gibbs step.
func (c *chain) sideOf(node int) side {
	s := side{node: node, sets: &c.byNode[node], was: -1, free: score.Impossible, tied: score.Impossible}
	if mask, ok := s.sets.maskOf(c.dag[node], nil); ok && len(c.Required[node]) == 0 {
		s.was = slices.Index(s.sets.masks, mask)
	}
	c.Work += 50 + len(s.sets.masks)
	return s
}

func (c *chain) weigh(s *side, own, other graph.Set) {
	for slot, member := range s.sets.members {
		if own.Has(member) {
			s.own |= 1 << slot
		}
		if other.Has(member) {
			s.other |= 1 << slot
		}
	}
	for i, mask := range s.sets.masks {
		if mask&s.own != 0 {
			continue
		}
		if weight := s.sets.candidates[i].score * c.inverseTemperature; mask&s.other != 0 {
			s.tied = kernel.LogSum(s.tied, weight)
		} else {
			s.free = kernel.LogSum(s.free, weight)
		}
	}
	c.Work += 500 + 8*len(s.sets.masks)
}

func (c *chain) redraw(s *side, tied bool) {
	total := s.free
	if tied {
		total = s.tied
	}
	choice, draw := s.was, c.rng.Float64()
	for i, mask := range s.sets.masks {
		if mask&s.own == 0 && (mask&s.other != 0) == tied {
			choice = i
			draw -= math.Exp(s.sets.candidates[i].score*c.inverseTemperature - total)
			if draw < 0 {
				break
			}
		}
	}
	if choice != s.was {
		c.gain += s.sets.candidates[choice].score - s.sets.candidates[s.was].score
		c.setParents(s.node, s.sets.parentsOf(s.sets.masks[choice], nil))
	}
}
