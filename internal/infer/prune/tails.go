package prune

import "slices"

// CutTails makes irrelevant, and appends to Tails, the barren nodes whose marginals follow from that of
// one parent: those with no other parent that is unobserved, and only such nodes below them.
func (p *Pruner) CutTails() {
	const needed = entered // by a table below; no group has been gathered yet
	g, roles := p.Graph, p.Roles
	for _, node := range slices.Backward(g.Order) {
		role := roles[node]
		roles[node] &^= needed
		if role&(Relevant|Forced) != Relevant {
			continue
		}
		parents := g.Families[node][1:]
		if role&(Asked|Observed|Soft|needed) == Asked && p.haveOneMarginal(parents) {
			roles[node] &^= Relevant
			p.Tails = append(p.Tails, int32(node))
			continue
		}
		for _, axis := range parents {
			roles[axis.Node] |= needed
		}
	}
}

// haveOneMarginal reports whether all of some nodes are observed, but for one that is asked.
func (p *Pruner) haveOneMarginal(axes []Axis) bool {
	variables := 0
	for _, axis := range axes {
		switch p.Roles[axis.Node] & (Observed | Asked) {
		case 0:
			return false
		case Asked:
			variables++
		}
	}
	return variables <= 1
}
