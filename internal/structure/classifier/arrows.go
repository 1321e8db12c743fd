package classifier

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

const (
	maxOtherParents = model.MaxTunedParents - 1
	// pairedRows bounds pairs × rows in the search for arrows; minPaired columns are searched whatever that costs.
	pairedRows = 8 << 20
	minPaired  = 64
	maxPaired  = 256
	// maxTableCells bounds states × classes of any column that the target is a parent of.
	maxTableCells = model.MaxTunedCells / 2
	// tellingGaps is the surprise from which a column's gaps are taken to depend on the class.
	tellingGaps = 5
	// minRelevance is the probability of telling of the target from which a column becomes its child.
	minRelevance = 0.3
)

// family is a child of the target.
type family struct {
	node      int
	parents   []int // beside the target, the most telling first
	surprise  float64
	relevance float64 // the probability that it tells of the target
}

// candidate is a column that may become a family.
type candidate struct {
	family
	coarse *variable
	barren bool // may not be a parent
}

// search grows a k-tree: a column's parents all lie in one earlier family, so no clique is larger than a table.
type search struct {
	*data
	candidates []*candidate // by node
	testers    []tester     // by worker
	whole      *variable    // the one stratum of all rows
	maxParents int
}

// chooseFamilies returns the columns that tell of the target, with their other parents.
func (d *data) chooseFamilies(ctx context.Context, memory *budget.Reservation) ([]family, error) {
	if d.MaxParents == 0 || d.sampled == 0 {
		return nil, nil
	}
	s := &search{data: d, candidates: make([]*candidate, len(d.variables)), maxParents: maxOtherParents}
	s.testers = slices.Repeat([]tester{{weights: d.weights[:d.sampled]}}, parallel.Cores())
	s.whole = &variable{states: 1, cells: make([]model.State, len(d.weights))}
	if d.MaxParents > 0 {
		s.maxParents = min(maxOtherParents, d.MaxParents-1)
	}
	if err := memory.Grow(ctx, 2*int64(d.sampled)*int64(len(d.variables))); err != nil {
		return nil, err
	}
	if err := s.each(ctx, len(d.variables), s.screen); err != nil {
		return nil, err
	}
	ranked := slices.DeleteFunc(slices.Clone(s.candidates), func(c *candidate) bool { return c == nil })
	slices.SortStableFunc(ranked, func(a, b *candidate) int { return cmp.Compare(b.surprise, a.surprise) })
	paired := min(maxPaired, max(minPaired, int(math.Sqrt(float64(2*pairedRows/d.sampled)))))
	if err := s.connect(ctx, ranked[:min(paired, len(ranked))]); err != nil {
		return nil, err
	}
	return relevant(ranked), nil
}

func (s *search) each(ctx context.Context, count int, work func(t *tester, index int)) error {
	return parallel.EachAmong(ctx, len(s.testers), count, func(_ context.Context, worker, index int) error {
		work(&s.testers[worker], index)
		return nil
	})
}

// screen tests a column alone against the target.
func (s *search) screen(t *tester, node int) {
	v := s.variables[node]
	if node == s.Target || v.states < 2 || s.cells(node) > maxTableCells || !s.Allowed(s.Target, node) {
		return
	}
	c := &candidate{family: family{node: node}, coarse: s.coarsened(v, s.sampled)}
	all := tester{weights: s.weights}
	c.surprise = max(t.test(c.coarse, s.strata, s.whole).surprise(), all.test(v, s.strata, s.whole).surprise()-1)
	if v.gaps {
		// A network sums a gap out. Rows whose parent is a gap for a reason would be fitted as if it did not.
		hidden := &variable{states: 2, cells: make([]model.State, s.sampled)}
		for i := range hidden.cells {
			hidden.cells[i] = v.cells[i] / model.Missing
		}
		c.barren = t.test(hidden, s.strata, s.whole).surprise() > tellingGaps
	}
	s.candidates[node] = c
}

// room is the most cells in a table with other parents than the target. It grows with the rows.
func (d *data) room() float64 { return min(24576, max(6144, d.total/8)) }

// cells is the size of the table over the target and some nodes.
func (s *search) cells(nodes ...int) float64 {
	cells := float64(s.label.states)
	for _, node := range nodes {
		cells *= float64(s.variables[node].states)
	}
	return cells
}

// worth is the gain from one more parent, in nats, net of its parameters, the choice among so many, and its cells.
func (s *search) worth(t *tester, child *candidate, parent int, strata *variable) float64 {
	const perParameter, perChoice, perCell = 0.7, 2.2, 0.012
	cells := s.cells(append([]int{child.node, parent}, child.parents...)...)
	if cells > s.room() {
		return 0
	}
	d := t.test(child.coarse, s.candidates[parent].coarse, strata)
	return d.gain - perParameter*d.parameters - perChoice*math.Log(float64(len(s.variables))) - perCell*cells
}

func (s *search) mayLead(from, to int) bool { return !s.candidates[from].barren && s.Allowed(from, to) }

// connect gives columns their parents, in the order of Prim's algorithm from the most telling one.
func (s *search) connect(ctx context.Context, columns []*candidate) error {
	if s.maxParents == 0 {
		return nil
	}
	count := len(columns)
	worths := make([]float64, count*count)
	err := s.each(ctx, count, func(t *tester, i int) {
		for j, other := range columns[:i] {
			worths[i*count+j] = s.worth(t, columns[i], other.node, s.strata)
			worths[j*count+i] = worths[i*count+j]
		}
	})
	if err != nil {
		return err
	}
	var placed []*candidate
	best := make([]float64, count) // of a first parent so far; −1 once placed
	for range columns {
		next := slices.Index(best, slices.Max(best))
		best[next] = -1
		s.addParents(columns[next], placed)
		placed = append(placed, columns[next])
		for i, c := range columns {
			if worth := worths[next*count+i]; best[i] >= 0 && worth > best[i] && s.mayLead(columns[next].node, c.node) {
				best[i], c.parents = worth, []int{columns[next].node}
			}
		}
		if err := budget.Yield(ctx); err != nil {
			return err
		}
	}
	return nil
}

// addParents adds to a first parent those that are worth it, and tests the column against the target given them all.
func (s *search) addParents(c *candidate, placed []*candidate) {
	if len(c.parents) == 0 {
		return
	}
	t := &s.testers[0]
	given := s.candidates[c.parents[0]].coarse
	for len(c.parents) < s.maxParents {
		strata := crossed(s.strata, given, s.sampled)
		best, most := -1, 0.0
		for _, parent := range neighbours(c.parents, placed) {
			if worth := s.worth(t, c, parent, strata); worth > most && s.mayLead(parent, c.node) {
				best, most = parent, worth
			}
		}
		if best < 0 {
			break
		}
		c.parents = append(c.parents, best)
		given = crossed(given, s.candidates[best].coarse, s.sampled)
	}
	c.surprise = max(c.surprise, t.test(c.coarse, s.strata, given).surprise())
}

// neighbours returns the other nodes of the families that hold all the given ones.
func neighbours(nodes []int, families []*candidate) (others []int) {
	for _, f := range families {
		members := append([]int{f.node}, f.parents...)
		rest := slices.DeleteFunc(members, func(node int) bool { return slices.Contains(nodes, node) })
		if len(rest)+len(nodes) == len(f.parents)+1 {
			others = append(others, rest...)
		}
	}
	slices.Sort(others)
	return slices.Compact(others)
}

// relevant keeps the columns that probably tell of the target. Their share is estimated by EM, so a surprise that would
// do among ten columns does not among thousands of noise (Efron's two-groups model, 2008).
func relevant(candidates []*candidate) (families []family) {
	const iterations = 50
	share := 0.5
	for range iterations {
		expected := 0.0
		for _, c := range candidates {
			bayesFactor := math.Exp(0.8*c.surprise - 1)
			c.relevance = 1 / (1 + (1-share)/(share*bayesFactor))
			expected += c.relevance
		}
		share = (expected + 0.1) / float64(len(candidates)+2)
	}
	for _, c := range candidates {
		if c.relevance >= minRelevance {
			families = append(families, c.family)
		}
	}
	return families
}
