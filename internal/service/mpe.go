package service

import (
	"context"

	"github.com/bayesd/bayesd/internal/analysis"
	"github.com/bayesd/bayesd/internal/api/wire"
)

// MPE returns the most probable state of some nodes together, by default of all.
func (s *Service) MPE(ctx context.Context, p *Snapshot, request *wire.MPERequest) (*wire.MPEAnswer, error) {
	if err := lacksTime(p, "an explanation"); err != nil {
		return nil, err
	}
	targets := request.Targets.OrAll(p.Network)
	evidence, err := analysis.TakeDecisions(p.Network, request.Evidence(), targets)
	if err != nil {
		return nil, err
	}
	states, logProbability, err := s.engine.MostProbable(ctx, p.Network, p, evidence, targets)
	if err != nil {
		return nil, err
	}
	return &wire.MPEAnswer{
		Stamp:          wire.StampOf(p.Model),
		States:         wire.States{Network: p.Network, Nodes: targets, States: states},
		LogProbability: wire.Number(logProbability),
	}, nil
}
