package service

import (
	"context"
	"unsafe"

	"github.com/bayesd/bayesd/internal/analysis"
	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/model"
)

// Explain says what each finding does to a node's marginal, and what is worth observing next.
func (s *Service) Explain(ctx context.Context, p *Snapshot, request *wire.ExplainRequest) (*wire.ExplainAnswer, error) {
	if err := lacksTime(p, "an explanation"); err != nil {
		return nil, err
	}
	network, target := p.Network, int(*request.Target)
	found, err := analysis.Explain(ctx, s.engine, p, request.Evidence(), target)
	if err != nil {
		return nil, err
	}
	states := network.Nodes[target].States
	answer := &wire.ExplainAnswer{
		Stamp:       wire.StampOf(p.Model),
		Marginal:    wire.Named(states, found.Marginal),
		Entropy:     found.Entropy,
		Conflict:    found.Conflict,
		Information: wire.Named(wire.NamesOf(network, found.Others), found.Information),
	}
	for i, finding := range found.Findings {
		answer.Without.Add(network.Nodes[finding].Name, wire.Named(states, found.Without[i]))
	}
	return answer, hold(ctx, floatBytes*int64(len(found.Findings))*int64(len(states)))
}

const usualParameters = 20

// Sensitivity says which cells and tables move the probability of a state most.
func (s *Service) Sensitivity(
	ctx context.Context, p *Snapshot, request *wire.SensitivityRequest,
) (*wire.SensitivityAnswer, error) {
	if err := lacksTime(p, "a sensitivity"); err != nil {
		return nil, err
	}
	network := p.Network
	target, err := request.State.Of(network, int(*request.Target))
	if err != nil {
		return nil, err
	}
	top := min(request.Top.Or(usualParameters), network.Cells())
	if err := hold(ctx, int64(top)*int64(unsafe.Sizeof(wire.Parameter{}))); err != nil {
		return nil, err
	}
	found, err := analysis.SensitivityOf(ctx, s.engine, p, request.Evidence(), target, top)
	if err != nil {
		return nil, err
	}
	answer := &wire.SensitivityAnswer{
		Stamp:       wire.StampOf(p.Model),
		Probability: found.Probability,
		Parameters:  make([]wire.Parameter, len(found.Parameters)),
	}
	for i, parameter := range found.Parameters {
		answer.Parameters[i] = parameterOf(&network.Nodes[parameter.Node], parameter)
	}
	for node, variance := range found.Variance {
		if p.Priors[node].Learns() {
			answer.Variance.Add(network.Nodes[node].Name, variance)
		}
	}
	return answer, nil
}

func parameterOf(node *model.Node, p analysis.Parameter) wire.Parameter {
	return wire.Parameter{
		Node: node.Name, Row: p.Row, State: node.States[p.State],
		Value: p.Value, Derivative: p.Derivative, At0: wire.Number(p.At[0]), At1: wire.Number(p.At[1]),
	}
}
