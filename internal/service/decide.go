package service

import (
	"context"

	"github.com/bayesd/bayesd/internal/analysis"
	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/learn"
)

// Decide returns the best policies for the open decisions, and how sure the data makes the first.
func (s *Service) Decide(ctx context.Context, p *Snapshot, request *wire.DecideRequest) (*wire.DecideAnswer, error) {
	if err := lacksTime(p, "a decision"); err != nil {
		return nil, err
	}
	network, all := p.Network, wire.NodeList{}.OrAll(p.Network)
	if err := hold(ctx, answerBytes(network, &learn.Query{Targets: all})); err != nil {
		return nil, err
	}
	found, err := analysis.Decide(ctx, s.engine, p, analysis.Problem{
		Evidence: request.Evidence(), ValueOf: request.ValueOf, Interval: wire.Or(request.Interval, 0), Seed: request.Seed,
	})
	if err != nil {
		return nil, err
	}
	answer := &wire.DecideAnswer{
		Stamp:              wire.StampOf(p.Model),
		ExpectedUtility:    found.ExpectedUtility,
		Marginals:          wire.ByState{Network: network, Nodes: all, Values: found.Marginals},
		ValueOfInformation: wire.Named(wire.NamesOf(network, request.ValueOf), found.ValueOfInformation),
		IntervalMethod:     found.IntervalMethod,
	}
	for position, policy := range found.Policies {
		const stringBytes = 16
		if err := hold(ctx, stringBytes*int64(len(policy.Choices))); err != nil {
			return nil, err
		}
		decision, choices := &network.Nodes[found.Decisions[position]], make([]string, len(policy.Choices))
		for i, state := range policy.Choices {
			choices[i] = decision.States[state]
		}
		answer.Policies.Add(decision.Name, wire.Policy{Given: wire.NamesOf(network, policy.Given), Choices: choices})
	}
	if len(found.Decisions) == 0 {
		return answer, nil
	}
	first := &network.Nodes[found.Decisions[0]]
	answer.Decision, answer.Options = first.Name, wire.Named(first.States, found.Options)
	for state, risk := range found.Risks {
		answer.Intervals.Add(first.States[state], [2]float64{risk.Lower, risk.Upper})
		answer.ProbabilityBest.Add(first.States[state], risk.ProbabilityBest)
		answer.ExpectedLoss.Add(first.States[state], risk.ExpectedLoss)
	}
	return answer, nil
}
