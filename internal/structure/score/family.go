package score

import (
	"context"
	"math"
	"slices"
)

// Impossible is the gain of a change that the rules bar, or that is hopeless.
var Impossible = math.Inf(-1)

// Family is a node with its parents, scored together with every change of one parent.
type Family struct {
	Request
	Score  float64
	Gains  []float64 // by node: of adding it, or of removing it if it is a parent
	Ranked []int32   // the nodes that can be added, the greatest gain first; of those without a gain, only the best
	work   int       // what scoring it took, in about processor cycles
}

// Expand scores a family and all its neighbours from one grouping of the rows.
func (c *Counter) Expand(ctx context.Context, r Request) (*Family, error) {
	if c.bySteps != nil {
		return c.bySteps.expand(ctx, r)
	}
	f := &Family{Request: r, Gains: slices.Repeat([]float64{Impossible}, c.Nodes)}
	if c.isHuge(r.Child, r.Parents) { // only required parents come to this
		var err error
		f.work = 200 * c.Rows
		f.Score, err = c.scoreSparse(ctx, r.Child, r.Parents)
		return f, err
	}
	grouped, cycles, err := c.count(ctx, r)
	if err != nil {
		return nil, err
	}
	f.Score = c.scoreTable(c.table, c.Arity[r.Child], 1)
	f.work = cycles + len(c.table)*(1+len(r.Parents))*c.termWork()/2 + 300*c.Nodes
	if err := c.scoreRemovals(ctx, f); err != nil {
		return nil, err
	}
	f.Ranked = c.additions(f)
	if grouped {
		if err := c.scoreAtOnce(ctx, f); err != nil {
			return nil, err
		}
	}
	if err := c.scoreOneByOne(ctx, f, !grouped); err != nil {
		return nil, err
	}
	f.rank()
	return f, nil
}

// rankedLosses is how many additions without a gain stay ranked. Only a tabu search takes any, and only the best.
const rankedLosses = 32

func (f *Family) rank() {
	order := func(a, b int32) int {
		switch gainA, gainB := f.Gains[a], f.Gains[b]; {
		case gainA > gainB:
			return -1
		case gainA < gainB:
			return 1
		}
		return int(a - b)
	}
	gaining, losing := f.Ranked[:0], make([]int32, 0, rankedLosses+1)
	for _, node := range f.Ranked {
		if f.Gains[node] > 0 {
			gaining = append(gaining, node)
		} else if len(losing) < rankedLosses || f.Gains[node] > f.Gains[losing[rankedLosses-1]] {
			at, _ := slices.BinarySearchFunc(losing, node, order)
			losing = slices.Insert(losing, at, node)
			losing = losing[:min(len(losing), rankedLosses)]
		}
	}
	slices.SortFunc(gaining, order)
	f.Ranked = append(f.Ranked[:len(gaining)], losing...)
}

// clearOther makes other so many zeros, which take some work to fill and score.
func (c *Counter) clearOther(ctx context.Context, cells, cycles int) error {
	if err := c.Memory.Cover(ctx, &c.heldForOther, 12*cells); err != nil {
		return err
	}
	c.other = zeroed(c.other, cells)
	return c.pacer.Spend(ctx, cycles)
}

// termWork is the usual work of one count's term.
func (c *Counter) termWork() int {
	if c.name == BIC {
		return 8
	}
	return 20
}

func (c *Counter) scoreRemovals(ctx context.Context, f *Family) error {
	stride := c.Arity[f.Child]
	for _, parent := range slices.Backward(f.Parents) {
		arity := c.Arity[parent]
		if !c.Barred[f.Child].Has(parent) {
			if err := c.clearOther(ctx, len(c.table)/arity, 4*len(c.table)); err != nil {
				return err
			}
			for run := range len(c.table) / stride {
				sums := c.other[run/arity*stride:][:stride]
				for i, n := range c.table[run*stride:][:stride] {
					sums[i] += n
				}
			}
			f.Gains[parent] = c.scoreTable(c.other, c.Arity[f.Child], 1) - f.Score
		}
		stride *= arity
	}
	return nil
}

// additions lists the nodes that may join the parents. Under BIC it leaves out
// those that cost more than the entropy left in the child, or than their own.
func (c *Counter) additions(f *Family) []int32 {
	if len(f.Parents) >= c.MaxParents {
		return nil
	}
	cost := c.cost(c.Configurations(f.Parents), c.Arity[f.Child])
	nodes := make([]int32, 0, c.Nodes)
	for node, arity := range c.Arity[:c.candidates] {
		if c.Barred[f.Child].Has(node) || len(c.table)*arity > c.MaxCells || slices.Contains(f.Parents, node) {
			continue
		}
		if cost > 0 && c.entropy != nil && cost*float64(arity-1) > min(-f.Score-cost, c.entropy[node])+hopeless {
			continue
		}
		nodes = append(nodes, int32(node))
	}
	return nodes
}

func (c *Counter) columnWork(node int32) int {
	return 5*c.Rows + len(c.table)*c.Arity[node]*c.termWork()/2
}

// scoreAtOnce scores the additions that are packed, if that is less work than one by one.
func (c *Counter) scoreAtOnce(ctx context.Context, f *Family) error {
	oneByOne := 0
	for _, node := range f.Ranked {
		if c.isPacked(int(node)) {
			oneByOne += c.columnWork(node)
		}
	}
	atOnce := c.planBits(f)
	if atOnce >= oneByOne {
		return nil
	}
	f.work += atOnce
	return c.scorePacked(ctx, f)
}

// scoreOneByOne scores the additions that are left.
func (c *Counter) scoreOneByOne(ctx context.Context, f *Family, numbered bool) error {
	for _, node := range f.Ranked {
		if f.Gains[node] != Impossible {
			continue
		}
		if !numbered {
			c.number(f.Request)
			numbered = true
		}
		if err := c.clearOther(ctx, len(c.table)*c.Arity[node], c.columnWork(node)); err != nil {
			return err
		}
		f.Gains[node] = c.scoreColumn(f.Child, int(node)) - f.Score
		f.work += c.columnWork(node)
	}
	return nil
}

// scoreColumn scores the family at hand with one more parent, counting in other.
func (c *Counter) scoreColumn(child, parent int) float64 {
	arity, table := c.Arity[parent], c.other
	column, weights := c.block.Column(parent)[:len(c.index)], c.block.Weights[:len(c.index)]
	for row, cell := range c.index {
		table[int(cell)*arity+int(column[row])] += weights[row]
	}
	return c.scoreTable(table, c.Arity[child], arity)
}
