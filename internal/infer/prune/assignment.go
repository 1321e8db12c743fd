package prune

import (
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// assignmentSearch looks briefly for a consistent assignment: states of a group's variables
// under which none of its tables is 0. That shows the group to be possible at a
// fraction of the cost of a plan.
type assignmentSearch struct {
	*Marks
	tables    Tables
	domains   *Domains
	lines     []tableLine
	mostLines int // that have been in use
}

// tableLine is the cells of a table that differ in the state of one member.
type tableLine struct {
	cells  []float64
	stride int32
}

// finds changes the States of the group's variables.
func (s *assignmentSearch) finds(marks *Marks, tables Tables, domains *Domains, group []int32) bool {
	const triesPerVariable = 8
	s.Marks, s.tables, s.domains = marks, tables, domains
	work := 0
	for _, node := range group {
		if s.Roles[node]&Soft != 0 {
			return false
		}
		s.States[node] = model.Missing
		work += triesPerVariable * s.cost(node)
	}
	for at := 0; at >= 0 && work > 0; {
		work -= s.cost(group[at])
		if s.advance(group[at]) {
			at++
		} else {
			at--
		}
		if at == len(group) {
			return true
		}
	}
	return false
}

// cost is that of one try, in which a variable of many children counts for more.
func (s *assignmentSearch) cost(node int32) int { return 1 + len(s.Graph.Children[node])/16 }

// advance moves a variable on to its next state under which none of its
// decided tables is 0, or back to Missing if there is none.
func (s *assignmentSearch) advance(node int32) bool {
	first := int32(s.States[node] + 1) // Missing wraps around to 0
	states := s.Graph.PossibleStates(node, s.domains)
	skipped, _ := slices.BinarySearch(states, first)
	s.States[node], s.lines = 0, s.lines[:0]
	s.addLine(node, node)
	for _, child := range s.Graph.Children[node] {
		s.addLine(int32(child), node)
	}
	s.mostLines = max(s.mostLines, len(s.lines))
states:
	for _, state := range states[skipped:] {
		for _, line := range s.lines {
			if line.cells[state*line.stride] == 0 {
				continue states
			}
		}
		s.States[node] = model.State(state)
		return true
	}
	s.States[node] = model.Missing
	return false
}

// addLine does nothing for a table outside the group, or with a member that has no state yet.
func (s *assignmentSearch) addLine(table, along int32) {
	if s.Roles[table]&(entered|harmless) != entered {
		return
	}
	var cell, stride int32
	for _, axis := range s.Graph.Families[table] {
		state := s.States[axis.Node]
		if state == model.Missing {
			return
		}
		cell += int32(state) * axis.Stride
		if axis.Node == along {
			stride = axis.Stride
		}
	}
	s.lines = append(s.lines, tableLine{s.tables.Table(int(table))[cell:], stride})
}
