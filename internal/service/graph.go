package service

import (
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/analysis"
	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/model"
)

// Graph answers questions about a model's arrows.
func (s *Service) Graph(ctx context.Context, p *Snapshot, params *wire.GraphParams) (*wire.GraphAnswer, error) {
	network := p.Network
	if params.Information || len(slices.Concat(params.Blanket, params.From, params.To, params.Given)) > 0 {
		if err := lacksTime(p, "a question about arrows"); err != nil {
			return nil, err
		}
	}
	centres, err := wire.NodesNamed(network, "blanket", params.Blanket)
	if err != nil {
		return nil, err
	}
	answer := &wire.GraphAnswer{Stamp: wire.StampOf(p.Model), Edges: edges.Of(network), Blankets: map[string][]string{}}
	for _, centre := range centres {
		if err := budget.Yield(ctx); err != nil {
			return nil, err
		}
		answer.Blankets[network.Nodes[centre].Name] = wire.NamesOf(network, graph.MarkovBlanket(network, centre))
	}
	answer.Separated, err = separated(network, params)
	if err == nil && params.Information {
		answer.Edges, err = s.informedEdges(ctx, p)
	}
	return answer, err
}

func (s *Service) informedEdges(ctx context.Context, p *Snapshot) ([]wire.Edge, error) {
	information, err := analysis.ArrowInformation(ctx, s.engine, p)
	if err != nil {
		return nil, err
	}
	all, first := slices.Clone(edges.Of(p.Network)), 0
	for child, arrows := range information {
		for i := range arrows {
			all[first+i].Information = &arrows[i]
		}
		first += len(p.Network.Nodes[child].Arrows())
	}
	return all, nil
}

// edges lists the arrows by child, utility nodes last.
// Those of decisions, of utilities and from the step before are compelled by their meaning.
var edges = model.Derivation[[]wire.Edge]{Build: func(n *model.Network) []wire.Edge {
	compelled, _ := graph.EquivalenceClass(n)
	isCompelled := make(map[graph.Edge]bool, len(compelled))
	for _, edge := range compelled {
		isCompelled[edge] = true
	}
	var all []wire.Edge
	for child, node := range n.Nodes[:len(n.Step().Nodes)] {
		for _, parent := range n.Previous(child) {
			all = append(all, wire.Edge{From: n.Nodes[parent].Name, To: node.Name, Previous: true, Compelled: true})
		}
		for _, parent := range n.Step().Nodes[child].Arrows() {
			compelled := isCompelled[graph.Edge{From: parent, To: child}] || node.Decision || n.Nodes[parent].Decision
			all = append(all, wire.Edge{From: n.Nodes[parent].Name, To: node.Name, Compelled: compelled})
		}
	}
	for _, utility := range n.Utilities {
		for _, parent := range utility.Parents {
			all = append(all, wire.Edge{From: n.Nodes[parent].Name, To: utility.Name, Compelled: true})
		}
	}
	return all
}}

// separated returns nil if the request does not ask.
func separated(network *model.Network, params *wire.GraphParams) (*bool, error) {
	names := slices.Concat(params.From, params.To, params.Given)
	if len(names) == 0 {
		return nil, nil
	}
	if params.From == nil || params.To == nil {
		return nil, model.Errorf(model.Invalid, `a question of d-separation needs both "from" and "to"`)
	}
	nodes, err := wire.NodesNamed(network, "from, to or given", names)
	if err != nil {
		return nil, err
	}
	to, given := len(params.From), len(params.From)+len(params.To)
	return new(graph.Separated(network, nodes[:to], nodes[to:given], nodes[given:])), nil
}
