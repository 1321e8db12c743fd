package service

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/bayesd/bayesd/internal/analysis"
	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/learn/uncertainty"
	"github.com/bayesd/bayesd/internal/model"
)

// Room is memory that serves one query after another.
type Room = infer.Room

// Query returns the posterior predictive distribution of some nodes. The answer may lie in the room.
func (s *Service) Query(
	ctx context.Context, p *Snapshot, request *wire.QueryRequest, room *Room,
) (*wire.QueryAnswer, error) {
	if err := lacksTime(p, "a query"); err != nil {
		return nil, err
	}
	query, err := s.queryOf(p.Network, request)
	if err != nil {
		return nil, err
	}
	query.Evidence, err = analysis.TakeDecisions(p.Network, query.Evidence, query.Targets)
	if err != nil {
		return nil, err
	}
	bytes := answerBytes(p.Network, &query)
	if err := hold(ctx, bytes); err != nil {
		return nil, err
	}
	if bytes <= budget.FreeBytes && query.Interval == 0 { // a room is kept outside the budget, and intervals ask again
		query.Room = room
	}
	found, err := uncertainty.Query(ctx, s.engine, p, query)
	if err != nil {
		return nil, err
	}
	answer := &wire.QueryAnswer{
		Stamp:     wire.StampOf(p.Model),
		Method:    "exact",
		Marginals: wire.ByState{Network: p.Network, Nodes: query.Targets, Values: found.Marginals},
	}
	answer.Means = wire.MeansOf(&answer.Marginals)
	if query.Sampling {
		answer.Method = "sampling"
		answer.StandardErrors = &wire.ByState{Network: p.Network, Nodes: query.Targets, Values: found.StandardErrors}
	}
	if query.Joint {
		answer.Joint = &wire.Joint{Nodes: wire.NamesOf(p.Network, query.Targets), Probabilities: found.Joint}
	}
	if query.LogEvidence {
		answer.LogEvidence = new(wire.Number(found.LogEvidence))
	}
	if query.Interval > 0 {
		answer.Intervals = &wire.ByState{Network: p.Network, Nodes: query.Targets, Values: found.Lower, Upper: found.Upper}
		answer.IntervalMethod = found.IntervalMethod
	}
	if len(request.Interventions) > 0 {
		answer.Unidentified, err = unidentified(ctx, p.Network, &query)
	}
	return answer, err
}

// unidentified returns the targets whose answer the nodes that are not latent leave open, or nil if no node is latent.
func unidentified(ctx context.Context, network *model.Network, query *learn.Query) ([]string, error) {
	if !slices.ContainsFunc(network.Nodes, func(node model.Node) bool { return node.Latent }) {
		return nil, nil
	}
	nodes, err := graph.Unidentified(ctx, network, query.Targets, query.Evidence)
	return wire.NamesOf(network, nodes), err
}

const usualSamples = 10000

func (s *Service) queryOf(network *model.Network, request *wire.QueryRequest) (learn.Query, error) {
	query := learn.Query{
		Evidence:    request.Evidence(),
		Targets:     request.Targets.OrAll(network),
		Joint:       request.Joint,
		LogEvidence: request.LogEvidence,
		Interval:    wire.Or(request.Interval, 0),
		Sampling:    request.Method == "sampling",
	}
	if !query.Sampling {
		if request.Samples != nil {
			return query, model.Errorf(model.Invalid, `"samples" applies only with "method": "sampling"`)
		}
		query.Seed = wire.Or(request.Seed, 0) // intervals may need draws, and an exact query repeats its answer
		return query, nil
	}
	query.Samples = request.Samples.Or(min(usualSamples, s.Limits.Samples))
	query.Seed = wire.Or(request.Seed, rand.Uint64())
	return query, checkLimit("samples", query.Samples, s.Limits.Samples, "--max-samples")
}

const floatBytes = 8

// answerBytes estimates what an answer holds while it is sent: the joint as
// numbers, and the rest as text too. It is 0 for a small answer.
func answerBytes(network *model.Network, query *learn.Query) int64 {
	const stateBytes, fewStates = 64, 8 << 10
	states, joint := int64(0), int64(1)
	for _, node := range query.Targets {
		arity := int64(network.Arity(node))
		states += arity
		joint = min(joint*arity, infer.MaxJointCells+1)
	}
	if !query.Joint || joint > infer.MaxJointCells { // which the engine refuses
		joint = 0
	}
	if query.Sampling || query.Interval > 0 {
		states *= 3
	}
	if states+joint < fewStates {
		return 0
	}
	return states*stateBytes + joint*floatBytes
}
