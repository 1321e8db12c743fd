package prune

import (
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// Role is what a question says about a node, and what pruning has found.
type Role uint8

// A question gives the first four roles.
const (
	Observed Role = 1 << iota // in one known state
	Soft                      // its states are weighted
	Forced                    // observed, and cut from its parents
	Asked
	Relevant // it, or something below it, has one of the roles above
	Gathered // as a variable, it is in a group
	entered  // its table is in a group
	harmless // its table cannot make the evidence impossible
)

// Marks is a question, node by node.
type Marks struct {
	Graph  *Graph
	Roles  []Role
	States []model.State // of the observed nodes; the others' are arbitrary
}

// Is reports whether a node has any of the roles.
func (m *Marks) Is(node int, roles Role) bool { return m.Roles[node]&roles != 0 }

// HasVariable reports whether any of the axes is not observed.
func (m *Marks) HasVariable(axes []Axis) bool {
	return slices.ContainsFunc(axes, func(axis Axis) bool { return m.Roles[axis.Node]&Observed == 0 })
}

// MarkAllRelevant is for questions about every table.
func (m *Marks) MarkAllRelevant() {
	for node, arity := range m.Graph.Arities {
		if arity == 1 {
			m.Roles[node] = Observed
		}
		m.Roles[node] |= Relevant
	}
}

// MarkRelevant leaves out the barren nodes: those with nothing observed or asked at or below them.
func (m *Marks) MarkRelevant() {
	roles := m.Roles
	for _, node := range m.Graph.certain { // their tables say nothing about their parents
		roles[node] = Observed | Forced
	}
	for _, arrow := range m.Graph.arrows {
		roles[arrow.parent] |= relevance[roles[arrow.child]]
	}
	for node, role := range roles {
		roles[node] |= relevance[role]
	}
}

// relevance is, by a node's roles, Relevant if they make it and its parents so. A branch would be mispredicted.
var relevance = func() (byRoles [1 << 8]Role) {
	for roles := 1; roles < len(byRoles); roles++ {
		if Role(roles)&Forced == 0 {
			byRoles[roles] = Relevant
		}
	}
	return byRoles
}()
