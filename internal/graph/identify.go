package graph

import (
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
)

// Unidentified returns the targets whose distribution, given the evidence and its
// interventions, does not follow from the graph and the distribution of the nodes
// that are not latent. A latent target is always among them.
//
// It decides what IDC does (Shpitser and Pearl, 2006), in Tian's terms. Among the ancestors
// of the target and the findings, without the arrows out of nodes of known state, only the
// target's connected component bears on the answer. The answer is identified if the
// factor of each of its districts is: each set of nodes that latent parents join.
func Unidentified(ctx context.Context, n *model.Network, targets []int, evidence model.Evidence) ([]int, error) {
	q := newCausalQuery(n, evidence)
	unidentified := []int{}
	for _, target := range targets {
		identified, err := q.identified(ctx, target)
		if err != nil {
			return nil, err
		}
		if !identified {
			unidentified = append(unidentified, target)
		}
	}
	return unidentified, nil
}

// causalQuery is what the targets of one query share.
type causalQuery struct {
	*model.Network
	set      Set // by an intervention
	known    Set // set, or observed in one state
	findings Set
	above    Set // the findings and their ancestors, once the arrows into set nodes are cut
	doubtful Set // the districts of the set nodes; no other factor can lack a formula
}

func newCausalQuery(n *model.Network, evidence model.Evidence) *causalQuery {
	size := len(n.Nodes)
	q := &causalQuery{Network: n, set: NewSet(size), known: NewSet(size)}
	var set, findings []int
	for _, a := range evidence.Do {
		set = append(set, a.Node)
		q.set.Add(a.Node)
		q.known.Add(a.Node)
	}
	for _, a := range evidence.Observed {
		findings = append(findings, a.Node)
		q.known.Add(a.Node)
	}
	for _, l := range evidence.Likelihoods {
		findings = append(findings, l.Node)
	}
	_, q.findings = q.flood(findings, never, never)
	_, q.above = q.flood(findings, func(e Edge) bool { return !q.set.Has(e.From) }, never)
	_, q.doubtful = q.flood(set, q.confounds, q.confounds)
	return q
}

func never(Edge) bool { return false }

func (q *causalQuery) isLatent(node int) bool { return q.Nodes[node].Latent }

func (q *causalQuery) confounds(e Edge) bool { return q.isLatent(e.From) }

// flood returns the nodes reached from some, against the arrows that up admits and along those that down does.
func (q *causalQuery) flood(from []int, up, down func(Edge) bool) (nodes []int, reached Set) {
	reached = NewSet(len(q.Nodes))
	reach := func(node int) {
		if !reached.Has(node) {
			reached.Add(node)
			nodes = append(nodes, node)
		}
	}
	for _, node := range from {
		reach(node)
	}
	for i := 0; i < len(nodes); i++ {
		node := nodes[i]
		for _, parent := range q.Nodes[node].Parents {
			if up(Edge{parent, node}) {
				reach(parent)
			}
		}
		for _, child := range q.Children[node] {
			if down(Edge{node, child}) {
				reach(child)
			}
		}
	}
	return nodes, reached
}

func (q *causalQuery) identified(ctx context.Context, target int) (bool, error) {
	if q.isLatent(target) || q.known.Has(target) {
		return !q.isLatent(target), nil
	}
	open := func(e Edge) bool { return !q.known.Has(e.From) }
	component, inComponent := q.flood([]int{target}, open, func(e Edge) bool { return open(e) && q.above.Has(e.To) })
	if slices.ContainsFunc(component, q.namesLatentState) {
		return false, budget.Yield(ctx)
	}
	settled := NewSet(len(q.Nodes))
	for _, node := range component {
		if !q.doubtful.Has(node) || settled.Has(node) {
			continue
		}
		district, inDistrict := q.district([]int{node}, inComponent)
		settled.AddAll(inDistrict)
		hedged, err := q.hasHedge(ctx, district, inDistrict)
		if hedged || err != nil {
			return false, err
		}
	}
	return true, budget.Yield(ctx)
}

// namesLatentState reports whether a node's factor depends on what the evidence
// says of a latent node, whose states no data can tell apart.
func (q *causalQuery) namesLatentState(node int) bool {
	isKnownLatent := func(parent int) bool { return q.isLatent(parent) && q.known.Has(parent) }
	return q.isLatent(node) && q.findings.Has(node) || slices.ContainsFunc(q.Nodes[node].Parents, isKnownLatent)
}

// district returns the nodes within a set that latent parents join to the given ones, those parents included.
func (q *causalQuery) district(nodes []int, within Set) ([]int, Set) {
	down := func(e Edge) bool { return q.confounds(e) && within.Has(e.To) }
	return q.flood(nodes, q.confounds, down)
}

// hasHedge narrows the whole district around some nodes to their ancestors in it, and those
// to their district, in turn. If more than the nodes remains, their factor is not identified.
func (q *causalQuery) hasHedge(ctx context.Context, nodes []int, inNodes Set) (bool, error) {
	around := q.doubtful
	for {
		if err := budget.Yield(ctx); err != nil {
			return false, err
		}
		_, ancestors := q.flood(nodes, func(e Edge) bool { return around.Has(e.From) }, never)
		_, narrowed := q.district(nodes, ancestors)
		if slices.Equal(narrowed, around) {
			return !slices.Equal(around, inNodes), nil
		}
		around = narrowed
	}
}
