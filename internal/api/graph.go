package api

import (
	"slices"

	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/model"
)

type graphParams struct {
	Blanket []string `query:"blanket"`
	From    []string `query:"from"`
	To      []string `query:"to"`
	Given   []string `query:"given"`
}

type graphAnswer struct {
	stamp
	Edges     []graphEdge         `json:"edges"`
	Blankets  map[string][]string `json:"blankets,omitempty"`
	Separated *bool               `json:"separated,omitzero"`
}

type graphEdge struct {
	From      string `json:"from"`
	To        string `json:"to"`
	Compelled bool   `json:"compelled"`
}

var graphEdges = model.Derivation[[]graphEdge]{Build: func(n *model.Network) []graphEdge {
	compelled, _ := graph.EquivalenceClass(n)
	isCompelled := make(map[graph.Edge]bool, len(compelled))
	for _, edge := range compelled {
		isCompelled[edge] = true
	}
	var edges []graphEdge
	for child, node := range n.Nodes {
		for _, parent := range node.Parents {
			edges = append(edges, graphEdge{n.Nodes[parent].Name, node.Name, isCompelled[graph.Edge{From: parent, To: child}]})
		}
	}
	return edges
}}

func getGraph(c *call, params *graphParams) (reply, error) {
	p, err := c.snapshot()
	if err != nil {
		return reply{}, err
	}
	network := p.Network
	centres, err := nodesNamed(network, "blanket", params.Blanket)
	if err != nil {
		return reply{}, err
	}
	answer := graphAnswer{stamp: c.stamp, Edges: graphEdges.Of(network), Blankets: map[string][]string{}}
	for _, centre := range centres {
		answer.Blankets[network.Nodes[centre].Name] = namesOf(network, graph.MarkovBlanket(network, centre))
	}
	if answer.Separated, err = params.separated(network); err != nil {
		return reply{}, err
	}
	return streamJSON(answer), nil
}

// separated returns nil if the request does not ask.
func (p *graphParams) separated(network *model.Network) (*bool, error) {
	names := slices.Concat(p.From, p.To, p.Given)
	if len(names) == 0 {
		return nil, nil
	}
	if p.From == nil || p.To == nil {
		return nil, model.Errorf(model.Invalid, `a question of d-separation needs both "from" and "to"`)
	}
	nodes, err := nodesNamed(network, "from, to or given", names)
	if err != nil {
		return nil, err
	}
	to, given := len(p.From), len(p.From)+len(p.To)
	return new(graph.Separated(network, nodes[:to], nodes[to:given], nodes[given:])), nil
}

func namesOf(network *model.Network, nodes []int) []string {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = network.Nodes[node].Name
	}
	return names
}
