package prune

import (
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// Pruner turns the marks of a question into a shape. It reuses its memory. A caller
// resets it, gives roles, marks what is relevant, may exclude states, and then prunes.
type Pruner struct {
	Marks
	Shape     Shape
	Constants []int32 // nodes whose tables matter but have no free member
	Tails     []int32 // see CutTails; children first

	consistency consistency
	search      assignmentSearch
}

// Reset begins a question in which no node has a role.
func (p *Pruner) Reset(g *Graph) {
	p.Graph = g
	p.Roles = model.Resized(p.Roles, len(g.Arities))
	p.States = model.Resized(p.States, len(g.Arities))
	clear(p.Roles)
	p.Constants, p.Tails = p.Constants[:0], p.Tails[:0]
	p.Shape.Reset()
}

// Forget drops what would keep a model in memory.
func (p *Pruner) Forget() {
	p.Graph, p.consistency.graph, p.search.tables = nil, nil, nil
	clear(p.search.lines[:p.search.mostLines])
	p.search.mostLines = 0
}

// ExcludeStates finds the states that the evidence and the zeros of the relevant tables
// rule out, so the shape then holds only under these tables and likelihoods. A node
// with one state left becomes observed. It reports whether the evidence may be possible.
func (p *Pruner) ExcludeStates(ctx context.Context, tables Supports, likelihoods []model.Likelihood) (bool, error) {
	if !p.consistency.start(&p.Marks, tables) {
		return true, nil
	}
	p.Shape.Domains = &p.consistency.Domains
	return p.consistency.enforce(ctx, tables, likelihoods)
}

// Need says which parts of a network to keep, beside those with an asked node.
type Need uint8

// The parts that can be needed.
const (
	NeedPossibility Need = iota // those that could make the evidence impossible
	NeedProbability             // all
	NeedNoMore
)

// Prune fills the shape with the relevant nodes. It drops those groups of them,
// separated by observed nodes, that are not needed. It does not read States.
func (p *Pruner) Prune(tables Tables, needed Need) {
	p.eachGroup(tables, needed, false, func() {})
	p.ListConstants(tables, needed)
}

// EachGroup is Prune without the Constants, and calls visit each time it has added a group to the shape. It also
// drops a group that might be impossible if it finds a consistent assignment for it.
func (p *Pruner) EachGroup(tables Tables, needed Need, visit func()) {
	p.eachGroup(tables, needed, needed == NeedPossibility, visit)
}

// VisitGroup is EachGroup for NeedPossibility and the group of one node, if that is a variable in no group yet.
func (p *Pruner) VisitGroup(node int32, tables Tables, visit func()) {
	if p.Roles[node].isUngathered() && p.addGroup(node, tables, NeedPossibility, true) {
		visit()
	}
}

// CountUngathered returns the number of variables that are in no group yet.
func (p *Pruner) CountUngathered() (count int) {
	for _, role := range p.Roles {
		if role.isUngathered() {
			count++
		}
	}
	return count
}

func (r Role) isUngathered() bool { return r&(Relevant|Observed|Gathered) == Relevant }

func (p *Pruner) eachGroup(tables Tables, needed Need, search bool, visit func()) {
	seed := Relevant
	if needed == NeedNoMore {
		seed |= Asked
	}
	for node := range p.Roles {
		if p.Roles[node]&(seed|Observed|Gathered) == seed && p.addGroup(int32(node), tables, needed, search) {
			visit()
		}
	}
}

// addGroup adds a variable's group to the shape, if it is needed.
func (p *Pruner) addGroup(node int32, tables Tables, needed Need, search bool) (added bool) {
	s := &p.Shape
	firstFree, firstTable := len(s.Free), len(s.Tables)
	p.gather(node)
	group, keep := s.Free[firstFree:], true
	if !slices.ContainsFunc(group, p.isAsked) {
		keep = p.isNeeded(needed, tables, s.Tables[firstTable:]...)
		if keep && search {
			keep = !p.search.finds(&p.Marks, tables, s.Domains, group)
		}
	}
	if keep {
		p.listRoles(group)
	} else {
		s.Free, s.Tables = s.Free[:firstFree], s.Tables[:firstTable]
	}
	return keep
}

// ListConstants follows EachGroup.
func (p *Pruner) ListConstants(tables Tables, needed Need) {
	for node := 0; node < len(p.Roles) && needed != NeedNoMore; node++ {
		if p.Roles[node]&(Relevant|Forced|entered) == Relevant && p.isNeeded(needed, tables, int32(node)) {
			p.Constants = append(p.Constants, int32(node))
		}
	}
}

// AskForUtilities makes the pruned shape ask for the utility nodes, in place of marginals. Their parents must be Asked.
func (p *Pruner) AskForUtilities() {
	p.Shape.Wanted = p.Shape.Wanted[:0]
	for i, axes := range p.Graph.UtilityAxes {
		if p.HasVariable(axes) {
			p.Shape.Utilities = append(p.Shape.Utilities, int32(i))
		}
	}
}

func (p *Pruner) listRoles(group []int32) {
	for _, node := range group {
		if p.Roles[node]&Soft != 0 {
			p.Shape.Soft = append(p.Shape.Soft, node)
		}
		if p.isAsked(node) {
			p.Shape.Wanted = append(p.Shape.Wanted, node)
		}
	}
}

func (p *Pruner) isAsked(node int32) bool { return p.Roles[node]&Asked != 0 }

func (p *Pruner) isNeeded(needed Need, tables Tables, nodes ...int32) bool {
	if needed != NeedPossibility {
		return needed == NeedProbability
	}
	for _, node := range nodes {
		if p.Roles[node]&harmless == 0 && !tables.Positive(int(node)) {
			return true
		}
	}
	return false
}

// gather adds to the shape a variable and all that share tables with it, directly or not.
func (p *Pruner) gather(first int32) {
	s := &p.Shape
	p.Roles[first] |= Gathered
	s.Free = append(s.Free, first)
	for next := len(s.Free) - 1; next < len(s.Free); next++ {
		node := s.Free[next]
		p.enter(node)
		for _, child := range p.Graph.Children[node] {
			p.enter(int32(child))
		}
	}
}

func (p *Pruner) enter(table int32) {
	if p.Roles[table]&(Relevant|Forced|entered) != Relevant {
		return
	}
	p.Roles[table] |= entered
	p.Shape.Tables = append(p.Shape.Tables, table)
	for _, axis := range p.Graph.Families[table] {
		if p.Roles[axis.Node]&(Observed|Gathered) == 0 {
			p.Roles[axis.Node] |= Gathered
			p.Shape.Free = append(p.Shape.Free, axis.Node)
		}
	}
}
