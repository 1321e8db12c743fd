package tractable

import (
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/graph"
)

// buckets is what eliminating a graph's nodes in one order takes, kept up to date as
// families change. Nodes go by their step in the order. A family belongs to the bucket of
// its first node, and a bucket passes its other nodes on to the bucket of the first of them.
type buckets struct {
	order     []int32
	step      []int     // by node
	nodeArity []int     // by node
	arity     []float64 // by step
	total     float64   // cells

	joined     [][]int     // as in Bound
	families   [][]int     // by child, and then for each joined set: its steps, rising
	members    [][]int     // by step: the children whose families belong to it
	feeders    [][]int     // by step: the buckets that pass their nodes on to it
	separators []graph.Set // by step: the bucket's other nodes
	cells      []float64   // by step
	stale      graph.Set   // the buckets to work out again
	scratch    graph.Set
}

func newBuckets(arity []int, joined [][]int) *buckets {
	n := len(arity)
	return &buckets{
		step: make([]int, n), nodeArity: arity, arity: make([]float64, n),
		joined: joined, families: make([][]int, n+len(joined)), members: make([][]int, n), feeders: make([][]int, n),
		separators: graph.NewSets(n), cells: make([]float64, n), stale: graph.NewSet(n), scratch: graph.NewSet(n),
	}
}

// reset starts again with an order of all nodes.
func (b *buckets) reset(order []int32, dag graph.DAG) {
	b.order = append(b.order[:0], order...)
	for step, node := range order {
		b.step[node], b.arity[step] = step, float64(b.nodeArity[node])
		b.members[step], b.feeders[step] = b.members[step][:0], b.feeders[step][:0]
		clear(b.separators[step])
		b.stale.Add(step)
	}
	for child, parents := range dag {
		b.place(child, parents)
	}
	for i, nodes := range b.joined {
		b.place(len(dag)+i, nodes)
	}
	b.refresh()
	b.total = floats.Sum(b.cells)
}

func (b *buckets) setParents(child int, parents []int) {
	home := b.families[child][0]
	b.members[home] = without(b.members[home], child)
	b.stale.Add(home)
	b.place(child, parents)
	b.total += b.refresh()
}

func without(list []int, item int) []int {
	at := slices.Index(list, item)
	return slices.Delete(list, at, at+1)
}

func (b *buckets) place(child int, parents []int) {
	family := b.families[child][:0]
	if child < len(b.step) {
		family = append(family, b.step[child])
	}
	for _, parent := range parents {
		family = append(family, b.step[parent])
	}
	if len(family) == 0 {
		return
	}
	slices.Sort(family)
	b.families[child] = family
	b.members[family[0]] = append(b.members[family[0]], child)
	b.stale.Add(family[0])
}

// refresh works out the stale buckets, and those that they change. It returns the cells that this adds.
func (b *buckets) refresh() (added float64) {
	for step := b.stale.First(); step >= 0; step = b.stale.First() {
		b.stale.Remove(step)
		separator := b.scratch
		clear(separator)
		for _, child := range b.members[step] {
			for _, other := range b.families[child] {
				separator.Add(other)
			}
		}
		for _, feeder := range b.feeders[step] {
			separator.AddAll(b.separators[feeder])
		}
		separator.Remove(step)
		cells := b.arity[step]
		for other := range separator.All() {
			cells *= b.arity[other]
		}
		added += cells - b.cells[step]
		b.cells[step] = cells
		if slices.Equal(separator, b.separators[step]) {
			continue
		}
		if next := b.separators[step].First(); next >= 0 {
			b.feeders[next] = without(b.feeders[next], step)
			b.stale.Add(next)
		}
		if next := separator.First(); next >= 0 {
			b.feeders[next] = append(b.feeders[next], step)
			b.stale.Add(next)
		}
		b.separators[step], b.scratch = separator, b.separators[step]
	}
	return added
}

// costOfParent returns the cells that one more parent would add, or any number above most if that is more.
func (b *buckets) costOfParent(child, parent int, most float64) (added float64) {
	passed := b.scratch
	clear(passed)
	passed.Add(b.step[parent])
	for _, step := range b.families[child] {
		passed.Add(step)
	}
	for added <= most {
		step := passed.First()
		passed.Remove(step)
		cells, grown := b.cells[step], false
		for i, word := range b.separators[step] {
			for fresh := passed[i] &^ word; fresh != 0; fresh &= fresh - 1 {
				cells *= b.arity[64*i+bits.TrailingZeros64(fresh)]
				grown = true
			}
			passed[i] |= word
		}
		if !grown {
			break
		}
		added += cells - b.cells[step]
	}
	return added
}
