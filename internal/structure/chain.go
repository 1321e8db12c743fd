package structure

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/bayesd/bayesd/internal/infer/kernel"
)

// chain is a Markov chain over graphs. Changes of one arrow reach every graph;
// redrawing the parents of two nodes at once crosses the valleys between good ones.
type chain struct {
	*scorer
	menus    []menu
	rng      *rand.Rand
	coldness float64 // the power to which the posterior is raised
	graph    dag
	children [][]int
	current  []*family
	below    [2]bitset // scratch: two nodes' descendants
	stack    []int

	gain, bestGain float64 // over the first graph
	best           dag
	samples        int
	seen           map[Edge]int // in how many samples
}

func newChain(p *pool, start dag, rng *rand.Rand) *chain {
	return &chain{scorer: newScorer(p.problem), menus: p.menus, rng: rng, graph: slices.Clone(start), children: start.children(),
		current: make([]*family, p.nodes), below: [2]bitset{newBitset(p.nodes), newBitset(p.nodes)}, best: start, seen: map[Edge]int{}}
}

// run sweeps for about so much work. A sweep is a fixed number of steps, and ends in a sample.
func (c *chain) run(ctx context.Context, work int, counted bool) {
	for until := c.work + work; c.work < until && ctx.Err() == nil; {
		for step := 0; step < c.nodes && ctx.Err() == nil; step++ {
			for range 4 + c.nodes/4 {
				c.changeArrow(c.rng.IntN(c.nodes), c.rng.IntN(c.nodes))
			}
			node := c.rng.IntN(c.nodes)
			if members := c.menus[node].members; len(members) > 0 {
				// The first members are the closest, so favour them.
				other := members[c.rng.IntN(1+c.rng.IntN(len(members)))]
				if c.rng.IntN(2) == 0 {
					node, other = other, node
				}
				c.changeArrow(other, node)
				c.redrawPair(node, other)
			}
		}
		c.record(counted)
	}
}

// rescue returns to a good graph in the regions where the chain is far below it.
func (c *chain) rescue(good dag) {
	const far = 10
	scored := func(graph dag) scoredGraph {
		families := make([]*family, len(graph))
		for node, parents := range graph {
			families[node] = c.family(node, parents)
		}
		return graphOf(families)
	}
	before := scored(c.graph)
	after := before
	after.adopt(scored(good), far, c.rng)
	for node, parents := range after.parents {
		c.gain += after.scores[node] - before.scores[node]
		c.setParents(node, parents)
	}
}

func (c *chain) record(counted bool) {
	if c.gain > c.bestGain+c.metric.tolerance {
		c.best, c.bestGain = slices.Clone(c.graph), c.gain
	}
	if counted {
		c.samples++
		for child, parents := range c.graph {
			for _, parent := range parents {
				c.seen[Edge{parent, child}]++
			}
		}
	}
}

// gains expands a node's family only once a step needs it.
func (c *chain) gains(node int) []float64 {
	if c.current[node] == nil {
		c.current[node] = c.family(node, c.graph[node])
	}
	return c.current[node].gains
}

func (c *chain) setParents(child int, parents []int) {
	for _, parent := range c.graph[child] {
		at := slices.Index(c.children[parent], child)
		c.children[parent] = slices.Delete(c.children[parent], at, at+1)
	}
	for _, parent := range parents {
		c.children[parent] = append(c.children[parent], child)
	}
	c.graph[child], c.current[child] = parents, nil
	c.work += 300
}

// descend fills a set with a node and its descendants, without the arrows into it and into cut.
func (c *chain) descend(set bitset, node, cut int) {
	clear(set)
	set.add(node)
	c.stack = append(c.stack[:0], node)
	for i := 0; i < len(c.stack); i++ {
		for _, child := range c.children[c.stack[i]] {
			if child != cut && !set.has(child) {
				set.add(child)
				c.stack = append(c.stack, child)
			}
		}
	}
	c.work += 40 * len(c.stack)
}

// changeArrow is a Metropolis step between the three states of a pair of nodes: it
// proposes to remove the arrow from → to if it is there, and otherwise to have it.
func (c *chain) changeArrow(from, to int) {
	c.work += 80
	gain := c.gains(to)[from]
	removing, reversing := slices.Contains(c.graph[to], from), slices.Contains(c.graph[from], to)
	if reversing {
		gain += c.gains(from)[to]
	}
	if gain*c.coldness < -c.rng.ExpFloat64() {
		return
	}
	if !removing {
		c.descend(c.below[0], to, from)
		if slices.ContainsFunc(c.graph[from], func(parent int) bool { return parent != to && c.below[0].has(parent) }) {
			return
		}
	}
	if reversing {
		c.setParents(from, toggled(c.graph[from], to))
	}
	c.setParents(to, toggled(c.graph[to], from))
	c.gain += gain
}

// side is one of the two nodes of a Gibbs step. Its candidates that reach it
// from its own descendants are out; those that hang it below the other node are "tied".
type side struct {
	node       int
	menu       *menu
	was        int     // its candidate before the step
	own, other uint64  // the members that descend from it, and from the other node
	free, tied float64 // log weights
}

// redrawPair is a Gibbs step on the parents of two nodes, among the candidates of their
// menus. There is no cycle as long as at most one of the two is tied.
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
	c.redraw(&b, !tieA && (neither == impossible || 1-draw <= math.Exp(onlyB-total)))
}

// sideOf leaves was below 0 if the node is not for a Gibbs step.
func (c *chain) sideOf(node int) side {
	s := side{node: node, menu: &c.menus[node], was: -1, free: impossible, tied: impossible}
	if mask, ok := s.menu.maskOf(c.graph[node], nil); ok && len(c.required[node]) == 0 {
		s.was = slices.Index(s.menu.masks, mask)
	}
	c.work += 50 + len(s.menu.masks)
	return s
}

func (c *chain) weigh(s *side, own, other bitset) {
	for slot, member := range s.menu.members {
		if own.has(member) {
			s.own |= 1 << slot
		}
		if other.has(member) {
			s.other |= 1 << slot
		}
	}
	for i, mask := range s.menu.masks {
		if mask&s.own != 0 {
			continue
		}
		if weight := s.menu.candidates[i].score * c.coldness; mask&s.other != 0 {
			s.tied = kernel.LogSum(s.tied, weight)
		} else {
			s.free = kernel.LogSum(s.free, weight)
		}
	}
	c.work += 500 + 8*len(s.menu.masks)
}

func (c *chain) redraw(s *side, tied bool) {
	total := s.free
	if tied {
		total = s.tied
	}
	choice, draw := s.was, c.rng.Float64()
	for i, mask := range s.menu.masks {
		if mask&s.own == 0 && (mask&s.other != 0) == tied {
			choice = i
			if draw -= math.Exp(s.menu.candidates[i].score*c.coldness - total); draw < 0 {
				break
			}
		}
	}
	if choice != s.was {
		c.gain += s.menu.candidates[choice].score - s.menu.candidates[s.was].score
		c.setParents(s.node, s.menu.parentsOf(s.menu.masks[choice], nil))
	}
}
