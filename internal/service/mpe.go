package service

import (
	"context"

	"github.com/bayesd/bayesd/internal/api/wire"
)

// MPE returns the most probable state of all nodes together.
func (s *Service) MPE(ctx context.Context, p *Snapshot, request *wire.MPERequest) (*wire.MPEAnswer, error) {
	states, logProbability, err := p.MPE(ctx, s.engine, request.Evidence())
	if err != nil {
		return nil, err
	}
	return &wire.MPEAnswer{
		Stamp:          wire.StampOf(p.Model),
		States:         wire.States{Network: p.Network, Nodes: wire.NodeList{}.OrAll(p.Network), States: states},
		LogProbability: wire.Number(logProbability),
	}, nil
}
