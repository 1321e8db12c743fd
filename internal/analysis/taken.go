package analysis

import (
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// TakeDecisions prepares the evidence of a question about some nodes. Decisions in it become
// part of Do. It is Invalid if the nodes or the findings depend on a decision that is still open.
func TakeDecisions(network *model.Network, evidence model.Evidence, asked []int) (model.Evidence, error) {
	if len(network.Decisions) == 0 {
		return evidence, nil
	}
	s, err := newSituation(network, evidence)
	if err != nil {
		return evidence, err
	}
	for _, node := range slices.Concat(findingsOf(s.Evidence), asked) {
		if s.isOpen(node) {
			return evidence, model.NodeErrorf(model.Invalid, network.Nodes[node].Name,
				`it is a decision, and has no probability until it is taken; give its state in "do" or "evidence"`)
		}
		if err := s.checkNotBelowOpen(node, `give that one's state in "do" or "evidence"`); err != nil {
			return evidence, err
		}
	}
	return s.Evidence, nil
}

// situation is a network under some evidence, with the taken decisions in Do.
type situation struct {
	model.Evidence
	network *model.Network
	set     []bool // by node: it is in Do, which cuts the arrows into it
	waitsOn []int  // by node: an open decision that is it or its ancestor, or -1
}

func newSituation(network *model.Network, evidence model.Evidence) (*situation, error) {
	s := &situation{network: network, set: make([]bool, len(network.Nodes)), waitsOn: make([]int, len(network.Nodes))}
	if err := s.sort(evidence); err != nil {
		return nil, err
	}
	for _, a := range s.Do {
		s.set[a.Node] = true
	}
	for _, node := range network.Order {
		s.waitsOn[node] = -1
		for _, parent := range s.arrows(node) {
			s.waitsOn[node] = max(s.waitsOn[node], s.waitsOn[parent])
		}
		if s.isOpen(node) {
			s.waitsOn[node] = node
		}
	}
	return s, nil
}

// sort keeps the evidence, with all that it says of decisions in Do.
func (s *situation) sort(evidence model.Evidence) error {
	s.Do = slices.Clone(evidence.Do)
	for _, a := range evidence.Observed {
		if s.network.Nodes[a.Node].Decision {
			s.Do = append(s.Do, a)
		} else {
			s.Observed = append(s.Observed, a)
		}
	}
	for _, likelihood := range evidence.Likelihoods {
		node := &s.network.Nodes[likelihood.Node]
		if !node.Decision {
			s.Likelihoods = append(s.Likelihoods, likelihood)
			continue
		}
		state, single := onlyState(likelihood.Weights)
		if !single {
			return model.NodeErrorf(model.Invalid, node.Name, "it is a decision, so it is taken in exactly one state; name that")
		}
		s.Do = append(s.Do, model.Assignment{Node: likelihood.Node, State: state})
	}
	return nil
}

// onlyState returns the one state with a weight above 0, if there is exactly one.
func onlyState(weights []float64) (state model.State, single bool) {
	positive := func(weight float64) bool { return weight > 0 }
	first := slices.IndexFunc(weights, positive)
	return model.State(first), first >= 0 && !slices.ContainsFunc(weights[first+1:], positive)
}

// arrows returns the nodes from which an arrow is left to this one.
func (s *situation) arrows(node int) []int {
	if s.set[node] {
		return nil
	}
	return s.network.Nodes[node].Arrows()
}

func (s *situation) isOpen(node int) bool { return s.network.Nodes[node].Decision && !s.set[node] }

func (s *situation) checkNotBelowOpen(node int, advice string) error {
	decision := s.waitsOn[node]
	if decision < 0 {
		return nil
	}
	return model.NodeErrorf(model.Invalid, s.network.Nodes[node].Name, "it depends on the decision %s, which is open; %s",
		model.Quote(s.network.Nodes[decision].Name), advice)
}

// openDecisions returns them in the order in which they are taken: next is
// the first in the definition that has no other among its ancestors.
func (s *situation) openDecisions() (order []int) {
	children, waiting := make([][]int, len(s.set)), make([]int, len(s.set))
	var due, ready []int // nodes whose parents have all passed; ready has the open decisions, falling
	for node := range s.set {
		waiting[node] = len(s.arrows(node))
		for _, parent := range s.arrows(node) {
			children[parent] = append(children[parent], node)
		}
	}
	arrive := func(node int) {
		if !s.isOpen(node) {
			due = append(due, node)
			return
		}
		at, _ := slices.BinarySearchFunc(ready, node, func(a, b int) int { return b - a })
		ready = slices.Insert(ready, at, node)
	}
	for node, parents := range slices.Backward(waiting) {
		if parents == 0 {
			arrive(node)
		}
	}
	for len(due)+len(ready) > 0 {
		var node int
		if len(due) > 0 {
			node, due = due[len(due)-1], due[:len(due)-1]
		} else {
			node, ready = ready[len(ready)-1], ready[:len(ready)-1]
			order = append(order, node)
		}
		for _, child := range slices.Backward(children[node]) {
			waiting[child]--
			if waiting[child] == 0 {
				arrive(child)
			}
		}
	}
	return order
}

// findingsOf returns the nodes that are observed or have a likelihood, rising.
func findingsOf(evidence model.Evidence) (nodes []int) {
	for _, a := range evidence.Observed {
		nodes = append(nodes, a.Node)
	}
	for _, likelihood := range evidence.Likelihoods {
		nodes = append(nodes, likelihood.Node)
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}
