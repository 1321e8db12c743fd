// Package score counts complete rows, and scores the families of a network on them.
package score

import (
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/model"
)

// LargestTable is the most cells that a search gives a node's table of its own accord.
const LargestTable = 1 << 20

// Rules says which graphs a search may return.
type Rules struct {
	Nodes      int
	Arity      []int
	Required   graph.DAG
	Barred     []graph.Set // by child: the nodes that a search may neither add as parents nor remove
	MaxParents int
	MaxCells   int // of one table, unless its required parents alone exceed it
}

// NewRules allows every arrow but those of a constant, which says nothing about any node.
func NewRules(arity []int) *Rules {
	n := len(arity)
	r := &Rules{
		Nodes: n, Arity: arity, Required: make(graph.DAG, n), Barred: graph.NewSets(n),
		MaxParents: n, MaxCells: LargestTable,
	}
	for node := range n {
		r.Barred[node].Add(node)
		if arity[node] > 1 {
			continue
		}
		for other := range n {
			r.Barred[node].Add(other)
			r.Barred[other].Add(node)
		}
	}
	return r
}

// Require puts an arrow in every graph.
func (r *Rules) Require(e graph.Edge) {
	if !r.Required.Has(e) {
		r.Required[e.To] = graph.Toggled(r.Required[e.To], e.From)
		r.Barred[e.To].Add(e.From)
	}
}

// IsRequired reports whether every graph has an arrow.
func (r *Rules) IsRequired(parent, child int) bool { return slices.Contains(r.Required[child], parent) }

// Configurations returns the number of joint states of some nodes, which may be past any integer.
func (r *Rules) Configurations(nodes []int) float64 {
	product := 1.0
	for _, node := range nodes {
		product *= float64(r.Arity[node])
	}
	return product
}

// Problem is what every search works on: complete rows, a score and constraints.
type Problem struct {
	*sample
	*Rules
	metric

	// Memory holds the rows as they are laid out, and all that searches on them keep.
	Memory *budget.Shared

	steps      *steps // nil unless the network is dynamic
	candidates int    // the leading nodes, which alone can be parents
}

// NewProblem lays out rows without gaps for counting. ess is BDeu's equivalent sample size.
func NewProblem(
	ctx context.Context, memory *budget.Shared, rules *Rules, rows *model.Block, name string, ess float64,
) (*Problem, error) {
	s, err := newSample(ctx, memory, rules.Arity, rows)
	if err != nil {
		return nil, err
	}
	p := &Problem{sample: s, Rules: rules, metric: newMetric(name, ess, s), Memory: memory, candidates: rules.Nodes}
	return p, p.findEntropies(ctx)
}

// Under returns the problem with other rules for the same nodes.
func (p *Problem) Under(rules *Rules) *Problem {
	other := *p
	other.Rules = rules
	return &other
}

// Likelihood returns the problem with the log-likelihood as its score.
func (p *Problem) Likelihood() *Problem {
	other := *p
	other.metric = newMetric(BIC, 0, p.sample)
	other.penalty = 0
	return &other
}

// Weighted returns the problem on other rows, which are read in place and have Weights.
// Its counters can Score families but not Expand them.
func (p *Problem) Weighted(rows *model.Block) *Problem {
	other := *p
	between := func(from, to int) *sample { return &sample{Rows: to - from, block: rows.Part(from, to-from)} }
	other.sample = between(0, rows.Len)
	if p.steps != nil {
		firsts := p.steps.firsts
		other.steps = &steps{firsts, between(0, firsts), between(firsts, rows.Len)}
	}
	return &other
}

// GraphScore returns the sum of the scores of a graph's families.
func (p *Problem) GraphScore(ctx context.Context, dag graph.DAG) (total float64, err error) {
	c := NewCounter(p)
	for child, parents := range dag {
		score, err := c.Score(ctx, child, parents)
		if err != nil {
			return 0, err
		}
		total += score
	}
	return total, nil
}
