package score

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/structure/work"
)

// steps makes a Problem that of a dynamic network. The first half of its nodes are those
// of a step, and the second half the same one step before, which have no score. A node
// without parents among those has one table for all rows. Any other has one over all
// its parents for the later steps, and one over those in its own step for the first.
type steps struct {
	firsts       int // the leading rows, which begin a sequence
	first, later *sample
}

// SplitSteps makes the problem a dynamic one. rows must be those that it was made from.
func (p *Problem) SplitSteps(ctx context.Context, rows *model.Block, firsts int) error {
	first, err := newSample(ctx, p.Memory, p.Arity, rows.Part(0, firsts))
	if err != nil {
		return err
	}
	later, err := newSample(ctx, p.Memory, p.Arity, rows.Part(firsts, rows.Len))
	p.steps = &steps{firsts, first, later}
	return err
}

// Transitions returns the ordinary problem on the rows that have a step before. Of an ordinary one, that is itself.
func (p *Problem) Transitions() *Problem {
	if p.steps == nil {
		return p
	}
	return p.on(p.steps.later, p.Nodes)
}

// on returns the ordinary problem on a sample, in which only so many nodes can be parents.
func (p *Problem) on(s *sample, candidates int) *Problem {
	other := *p
	other.sample, other.steps, other.candidates = s, nil, candidates
	return &other
}

// parts returns the ordinary problems whose scores make up a dynamic one's.
func (p *Problem) parts() (all, first, later *Problem) {
	first = p.on(p.steps.first, p.Nodes/2)
	first.entropy = nil // a parent that is hopeless here may repay that later
	return p.on(p.sample, p.Nodes/2), first, p.Transitions()
}

// stepCounters count for a dynamic problem.
type stepCounters struct {
	width             int // nodes in a step
	all, first, later *Counter
}

func newStepCounters(p *Problem) *stepCounters {
	all, first, later := p.parts()
	return &stepCounters{p.Nodes / 2, NewCounter(all), NewCounter(first), NewCounter(later)}
}

// split parts some parents into those of the child's own step and those of the one before.
func (c *stepCounters) split(parents []int) (own, previous []int) {
	at, _ := slices.BinarySearch(parents, c.width)
	return parents[:at], parents[at:]
}

func (c *stepCounters) score(ctx context.Context, child int, parents []int) (float64, error) {
	own, previous := c.split(parents)
	if child >= c.width {
		return 0, nil
	}
	if len(previous) == 0 {
		return c.all.Score(ctx, child, own)
	}
	first, err := c.first.Score(ctx, child, own)
	if err != nil {
		return 0, err
	}
	later, err := c.later.Score(ctx, child, parents)
	return first + later, err
}

func (c *stepCounters) expand(ctx context.Context, r Request) (*Family, error) {
	if r.Child >= c.width {
		return &Family{Request: r, Gains: slices.Repeat([]float64{Impossible}, 2*c.width)}, nil
	}
	own, previous := c.split(r.Parents)
	f, err := c.later.Expand(ctx, r)
	if err != nil {
		return nil, err
	}
	first, err := c.first.Expand(ctx, Request{r.Child, own})
	if err != nil {
		return nil, err
	}
	f.Score += first.Score
	f.work += first.work
	floats.Add(f.Gains[:c.width], first.Gains[:c.width])
	switch {
	case len(previous) == 0:
		all, err := c.all.Expand(ctx, r)
		if err != nil {
			return nil, err
		}
		copy(f.Gains[:c.width], all.Gains)
		floats.AddConst(f.Score-all.Score, f.Gains[c.width:])
		f.Score = all.Score
		f.work += all.work
	case len(previous) == 1 && f.Gains[previous[0]] != Impossible:
		whole, err := c.all.Score(ctx, r.Child, own)
		if err != nil {
			return nil, err
		}
		f.Gains[previous[0]] = whole - f.Score
	}
	f.Ranked = f.Ranked[:0]
	for node, gain := range f.Gains {
		if gain != Impossible && !slices.Contains(r.Parents, node) {
			f.Ranked = append(f.Ranked, int32(node))
		}
	}
	f.rank()
	return f, nil
}

// allStepFamilies is allFamilies for a dynamic problem.
func (p *Problem) allStepFamilies(ctx context.Context, report work.Progress) ([]SetTable, error) {
	all, first, later := p.parts()
	ownStep := 1<<(p.Nodes/2) - 1
	within := *p.Rules // the rules without what they require of the step before
	within.Required = make(graph.DAG, p.Nodes)
	for child, required := range p.Required {
		within.Required[child] = NodesOfMask(MaskOfNodes(required) & ownStep)
	}
	var tables [3][]SetTable
	for i, part := range []*Problem{later, first.Under(&within), all.Under(&within)} {
		var err error
		tables[i], err = part.allFamilies(ctx, report.Part(float64(i)/3, float64(i+1)/3))
		if err != nil {
			return nil, err
		}
	}
	scores, atFirst, atAll := tables[0], tables[1], tables[2]
	for child := range p.Nodes / 2 {
		for set := range 1 << p.Nodes {
			switch score := scores[child].At(set); {
			case set>>child&1 != 0:
			case set > ownStep:
				*score += *atFirst[child].At(set & ownStep)
			case len(within.Required[child]) == len(p.Required[child]):
				*score = *atAll[child].At(set)
			}
		}
		if err := budget.Yield(ctx); err != nil {
			return nil, err
		}
	}
	return scores, nil
}
