package score

import (
	"context"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/parallel"
	"github.com/bayesd/bayesd/internal/structure/work"
)

// subsetCounter visits sets of nodes depth first. It refines the grouping of the rows by one
// node at each step, so a set takes one pass over the rows whatever its size.
type subsetCounter struct {
	*Counter
	*subsetSums
	groups [][]int32 // by size of the set: each row's group
	labels []int32   // by group and state: 1 + the refined group, or 0
	used   []int     // the labels that are set
}

// subsetSums holds, for each set of nodes, the sums of terms that all families share.
type subsetSums struct {
	largest float64           // the most configurations of a set that is counted
	asCells []float64         // of the set as a whole family; impossible if it was not counted
	asRows  map[int][]float64 // of the set as the parents, by the child's arity; only K2 tells them from asCells
}

// AllFamilies returns the score of each node with each set of parents, less that
// with its required parents alone. It is Impossible for what the rules exclude.
func (p *Problem) AllFamilies(ctx context.Context, report work.Progress) ([]SetTable, error) {
	find := p.allFamilies
	if p.steps != nil {
		find = p.allStepFamilies
	}
	tables, err := find(ctx, report)
	for child, table := range tables {
		floats.AddConst(-*table.At(MaskOfNodes(p.Required[child])), table.Values)
	}
	return tables, err
}

// allFamilies returns the scores themselves.
func (p *Problem) allFamilies(ctx context.Context, report work.Progress) ([]SetTable, error) {
	p, err := p.unpacked(ctx)
	if err != nil {
		return nil, err
	}
	sums, err := p.sumSubsets(ctx, report)
	if err != nil {
		return nil, err
	}
	if err := p.Memory.Grow(ctx, 4*p.Nodes<<p.Nodes); err != nil {
		return nil, err
	}
	tables, c := make([]SetTable, p.Nodes), NewCounter(p)
	bases := make([]float64, p.Nodes)
	for child, required := range p.Required {
		bases[child], err = c.Score(ctx, child, required)
		if err != nil {
			return nil, err
		}
	}
	err = parallel.Each(ctx, p.Nodes, func(_ context.Context, _, child int) error {
		tables[child] = sums.familyScores(p, child, bases[child])
		return nil
	})
	if err != nil {
		return nil, err
	}
	return tables, nil
}

// unpacked returns the problem with its equal rows merged.
func (p *Problem) unpacked(ctx context.Context) (*Problem, error) {
	if p.rowsOf == nil {
		return p, nil
	}
	other := *p
	var err error
	other.sample, err = p.merged(ctx, p.Memory, p.Nodes, p.Rows)
	return &other, err
}

func (p *Problem) sumSubsets(ctx context.Context, report work.Progress) (*subsetSums, error) {
	sums := &subsetSums{largest: p.largestUsefulTable(), asRows: map[int][]float64{}}
	var arities []int
	if p.name == K2 {
		arities = slices.Compact(slices.Sorted(slices.Values(p.Arity)))
	}
	split := max(p.Nodes-10, p.Nodes/2) // a task is the sets that agree on the nodes below this one
	counters := make([]*subsetCounter, min(parallel.Cores(), 1<<split))
	labels := min(int(sums.largest), p.Rows*slices.Max(p.Arity))
	perCounter := (4*p.Nodes+36)*p.Rows + 8*labels
	if err := p.Memory.Grow(ctx, 8*(1+len(arities))<<p.Nodes+len(counters)*perCounter); err != nil {
		return nil, err
	}
	sums.asCells = slices.Repeat([]float64{Impossible}, 1<<p.Nodes)
	for _, arity := range arities {
		sums.asRows[arity] = make([]float64, 1<<p.Nodes)
	}
	step := report.Counting(1 << split)
	return sums, parallel.EachAmong(ctx, len(counters), 1<<split, func(ctx context.Context, worker, set int) error {
		if counters[worker] == nil {
			counters[worker] = newSubsetCounter(p, sums)
		}
		defer step()
		return counters[worker].visitFrom(ctx, set, split)
	})
}

// largestUsefulTable bounds the cells of a table. Under BIC, parents are hopeless once they cost more than the
// child's entropy.
func (p *Problem) largestUsefulTable() float64 {
	if p.penalty == 0 || p.entropy == nil {
		return float64(p.MaxCells)
	}
	largest := 0.0
	for child, arity := range p.Arity {
		affordable := (p.entropy[child] + hopeless) / p.cost(1, max(arity, 2))
		largest = max(largest, (p.Configurations(p.Required[child])+affordable)*float64(arity))
	}
	return min(largest, float64(p.MaxCells))
}

func newSubsetCounter(p *Problem, sums *subsetSums) *subsetCounter {
	c := &subsetCounter{Counter: NewCounter(p), subsetSums: sums}
	for range p.Nodes + 1 {
		c.groups = append(c.groups, make([]int32, p.Rows))
	}
	return c
}

func (c *subsetCounter) fits(size int, configurations float64) bool {
	return size <= c.MaxParents+1 && configurations <= c.largest
}

// visitFrom visits a set, and the sets that add nodes from next on to it.
func (c *subsetCounter) visitFrom(ctx context.Context, set, next int) error {
	nodes := NodesOfMask(set)
	configurations := c.Configurations(nodes)
	if !c.fits(len(nodes), configurations) {
		return nil
	}
	c.table = append(c.table[:0], c.total)
	for size, node := range nodes {
		c.refine(size, len(c.table), node)
	}
	return c.visit(ctx, set, next, configurations)
}

// visit expects the counts of the set's groups in table.
func (c *subsetCounter) visit(ctx context.Context, set, next int, configurations float64) error {
	cell, _ := c.termsOf(configurations, 1)
	c.asCells[set] = cell.sum(c.table)
	for arity, sums := range c.asRows {
		_, row := c.termsOf(configurations, arity)
		sums[set] = row.sum(c.table)
	}
	size, groups := bits.OnesCount(uint(set)), len(c.table)
	for node := next; node < c.Nodes; node++ {
		more := configurations * float64(c.Arity[node])
		if !c.fits(size+1, more) {
			continue
		}
		if err := c.pacer.Spend(ctx, 100+8*c.Rows); err != nil {
			return err
		}
		c.refine(size, groups, node)
		if err := c.visit(ctx, set|1<<node, node+1, more); err != nil {
			return err
		}
	}
	return nil
}

// refine splits the groups of a set of some size by one more node, and leaves their counts in table.
func (c *subsetCounter) refine(size, groups, node int) {
	arity := c.Arity[node]
	if len(c.labels) < groups*arity {
		c.labels = make([]int32, 2*groups*arity)
	}
	labels, used, counts := c.labels, c.used[:0], c.table[:0]
	coarse := c.groups[size]
	fine := c.groups[size+1][:len(coarse)]
	column, weights := c.block.Column(node)[:len(coarse)], c.block.Weights[:len(coarse)]
	for row, group := range coarse {
		key := int(group)*arity + int(column[row])
		if labels[key] == 0 {
			used, counts = append(used, key), append(counts, 0)
			labels[key] = int32(len(counts))
		}
		fine[row] = labels[key] - 1
		counts[labels[key]-1] += weights[row]
	}
	for _, key := range used {
		labels[key] = 0
	}
	c.used, c.table = used, counts
}

func (s *subsetSums) familyScores(p *Problem, child int, base float64) SetTable {
	t := SetTable{child, slices.Repeat([]float64{Impossible}, 1<<(p.Nodes-1))}
	asRows := s.asCells
	if p.name == K2 {
		asRows = s.asRows[p.Arity[child]]
	}
	required, free := MaskOfNodes(p.Required[child]), (1<<p.candidates-1)&^int(p.Barred[child][0])
	*t.At(required) = base
	for extra := free; extra != 0; extra = (extra - 1) & free {
		set := required | extra
		if cells := s.asCells[set|1<<child]; cells != Impossible {
			configurations := 1.0
			for rest := uint(set); rest != 0; rest &= rest - 1 {
				configurations *= float64(p.Arity[bits.TrailingZeros(rest)])
			}
			*t.At(set) = cells - asRows[set] - p.cost(configurations, p.Arity[child])
		}
	}
	return t
}
