package service

import (
	"context"
	"io"
	"math/rand/v2"

	"github.com/bayesd/bayesd/internal/analysis"
	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/dataset/output"
	"github.com/bayesd/bayesd/internal/infer/dynamic"
	"github.com/bayesd/bayesd/internal/learn/uncertainty"
	"github.com/bayesd/bayesd/internal/parallel"
)

// Simulate draws rows from the predictive tables.
func (s *Service) Simulate(
	ctx context.Context, p *Snapshot, request *wire.SimulateRequest, format wire.Format,
) (wire.Stream, error) {
	rows := request.Rows.Or(0)
	if err := checkLimit("rows", rows, s.Limits.SimulatedRows, "--max-simulated-rows"); err != nil {
		return wire.Stream{}, err
	}
	seed := wire.Or(request.Seed, rand.Uint64())
	if p.Network.Dynamics != nil || request.Sequences != nil {
		return s.simulateSequences(ctx, p, request, seed, format)
	}
	evidence, err := analysis.TakeDecisions(p.Network, request.Evidence(), p.Network.Decisions)
	if err != nil {
		return wire.Stream{}, err
	}
	simulator, err := p.Simulator(ctx, s.engine, evidence, request.Hide, seed)
	if err != nil {
		return wire.Stream{}, err
	}
	write := func(w io.Writer) error {
		return output.WriteRows(ctx, w, format, p.Network, int64(rows), simulator.Fill)
	}
	return wire.Stream{Write: write, Close: simulator.Close}, nil
}

func (s *Service) simulateSequences(
	ctx context.Context, p *Snapshot, request *wire.SimulateRequest, seed uint64, format wire.Format,
) (wire.Stream, error) {
	if err := needsTime(p, `"sequences"`); err != nil {
		return wire.Stream{}, err
	}
	if given := request.Evidence(); len(given.Observed)+len(given.Likelihoods)+len(given.Do) > 0 {
		return wire.Stream{}, lacksTime(p, "evidence for a simulation")
	}
	steps, sequences := max(request.Rows.Or(0), 1), request.Sequences.Or(1)
	if err := checkLimit("sequences", sequences, s.Limits.SimulatedRows/steps, "--max-simulated-rows"); err != nil {
		return wire.Stream{}, err
	}
	simulator := dynamic.NewSimulator(p.Network, p, int64(steps), request.Hide, seed)
	rows := int64(request.Rows.Or(0)) * int64(sequences)
	return wire.Stream{Write: func(w io.Writer) error {
		return output.WriteSteps(ctx, w, format, p.Network.Step(), rows, int64(steps), simulator.Fill)
	}}, nil
}

// Draws draws tables from the posterior.
func (s *Service) Draws(ctx context.Context, p *Snapshot, request *wire.DrawsRequest) (wire.Stream, error) {
	nodes, err := withTables(p.Network, request.Nodes)
	if err != nil {
		return wire.Stream{}, err
	}
	answer := &wire.DrawsAnswer{
		Stamp:   wire.StampOf(p.Model),
		Network: p.Network,
		Nodes:   nodes,
		Count:   request.Count.Or(1),
	}
	if err := checkLimit("count", answer.Count, s.Limits.Draws, "--max-draws"); err != nil {
		return wire.Stream{}, err
	}
	sampler, err := uncertainty.NewSampler(ctx, s.engine, p, wire.Or(request.Seed, rand.Uint64()))
	if err != nil {
		return wire.Stream{}, err
	}
	answer.Draw = sampler.Draw
	answer.IntervalMethod = sampler.Method()
	largest := 0
	for _, node := range answer.Nodes {
		largest = max(largest, p.Network.TableSize(node))
	}
	writers := min(parallel.Cores()+1, answer.Count*len(answer.Nodes)) // each has one table, and reserves its text
	if err := hold(ctx, int64(writers)*int64(largest)*floatBytes); err != nil {
		return wire.Stream{}, err
	}
	return wire.Stream{Write: func(w io.Writer) error { return answer.Write(ctx, w) }}, nil
}
