package graph

import (
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// MarkovBlanket returns a node's parents, its children and their other parents, rising.
func MarkovBlanket(n *model.Network, node int) []int {
	blanket := slices.Concat(n.Nodes[node].Parents, n.Children[node])
	for _, child := range n.Children[node] {
		blanket = append(blanket, n.Nodes[child].Parents...)
	}
	slices.Sort(blanket)
	return slices.DeleteFunc(slices.Compact(blanket), func(member int) bool { return member == node })
}

// Separated reports whether given d-separates the nodes a from the nodes b. A given
// node is separated from every node, and no other node is separated from itself.
func Separated(n *model.Network, a, b, given []int) bool {
	ball := newBall(n)
	for _, node := range given {
		ball.known.Add(node)
		ball.bounces.Add(node)
	}
	for _, node := range a {
		ball.visit(node, true)
	}
	return !slices.ContainsFunc(b, ball.wentDown.Has)
}

// Swayed returns the nodes whose distribution, given the evidence, can depend on the tables of some nodes.
func Swayed(n *model.Network, evidence model.Evidence, byTable func(node int) bool) Set {
	ball := newBall(n)
	for _, a := range slices.Concat(evidence.Observed, evidence.Do) {
		ball.known.Add(a.Node)
	}
	for _, a := range evidence.Observed {
		ball.bounces.Add(a.Node)
	}
	for _, likelihood := range evidence.Likelihoods {
		ball.bounces.Add(likelihood.Node)
	}
	for node := range n.Nodes {
		if n.Arity(node) == 1 {
			ball.known.Add(node)
		}
	}
	for node := range n.Nodes {
		if byTable(node) {
			ball.visit(node, false) // a table is as one more parent
		}
	}
	return ball.wentDown
}

// ball is Bayes-ball (Shachter, 1998). It goes down from each node that it reaches and that is not known.
type ball struct {
	network          *model.Network
	known            Set // their states are
	bounces          Set // they have a finding, which ties their parents together
	wentUp, wentDown Set
}

func newBall(n *model.Network) *ball {
	size := len(n.Nodes)
	return &ball{n, NewSet(size), NewSet(size), NewSet(size), NewSet(size)}
}

func (b *ball) visit(node int, fromChild bool) {
	rises := fromChild && !b.known.Has(node) || !fromChild && b.bounces.Has(node)
	if rises && !b.wentUp.Has(node) {
		b.wentUp.Add(node)
		for _, parent := range b.network.Nodes[node].Parents {
			b.visit(parent, true)
		}
	}
	if !b.known.Has(node) && !b.wentDown.Has(node) {
		b.wentDown.Add(node)
		for _, child := range b.network.Children[node] {
			b.visit(child, false)
		}
	}
}
