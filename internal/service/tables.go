package service

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/dataset/output"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/learn/uncertainty"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

// Tables returns the counts, priors and probabilities of some nodes.
func (s *Service) Tables(ctx context.Context, p *Snapshot, params *wire.TablesParams) (*wire.TablesAnswer, error) {
	const fewestSharedCells = 1 << 15
	var answer *wire.TablesAnswer
	var marginalLikelihood float64
	workers := min(parallel.Cores(), 1+p.Network.Cells()/fewestSharedCells)
	err := parallel.EachAmong(ctx, workers, 2, func(ctx context.Context, _, half int) (err error) {
		if half == 0 {
			answer, err = s.tablesAlone(ctx, p, params)
		} else {
			marginalLikelihood = p.LogMarginalLikelihood()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	answer.LogMarginalLikelihood = marginalLikelihood
	return answer, nil
}

// tablesAlone leaves out the marginal likelihood, which takes a pass over the whole model.
func (s *Service) tablesAlone(ctx context.Context, p *Snapshot, params *wire.TablesParams) (*wire.TablesAnswer, error) {
	named, err := wire.NodesNamed(p.Network, "node", params.Node)
	if err != nil {
		return nil, err
	}
	nodes, err := withTables(p.Network, named)
	if err != nil {
		return nil, err
	}
	copies := int64(3)
	if params.Interval != nil {
		copies += 2
	}
	if err := hold(ctx, copies*floatBytes*wire.CellsOf(p.Network, nodes)); err != nil {
		return nil, err
	}
	answer := &wire.TablesAnswer{Stamp: wire.StampOf(p.Model), Network: p.Network}
	for _, node := range nodes {
		if err := budget.Yield(ctx); err != nil {
			return nil, err
		}
		report := p.Report(node, cmp.Or(learn.Estimate(params.Estimate), learn.Mean))
		answer.Tables = append(answer.Tables, wire.Table{
			Node: node, Counts: report.Counts, Alpha: report.Alpha, Probabilities: report.Probabilities,
		})
	}
	if params.Interval == nil {
		return answer, nil
	}
	return answer, s.addIntervals(ctx, p, answer, *params.Interval)
}

// TableAsCSV returns one node's table with a line per cell.
func (s *Service) TableAsCSV(ctx context.Context, p *Snapshot, params *wire.TablesParams) (wire.Stream, error) {
	if len(params.Node) > 1 || len(params.Node) == 0 && len(p.Network.Nodes) > 1 {
		return wire.Stream{}, model.Errorf(model.Invalid, `CSV holds one table, so name exactly one "node"`)
	}
	answer, err := s.tablesAlone(ctx, p, params)
	if err != nil {
		return wire.Stream{}, err
	}
	table := &answer.Tables[0]
	write := func(w io.Writer) error { return output.WriteCells(ctx, w, answer.Network, table.Node, table.Columns()) }
	return wire.Stream{Write: write}, nil
}

func (s *Service) addIntervals(ctx context.Context, p *Snapshot, answer *wire.TablesAnswer, level float64) error {
	sampler, err := uncertainty.NewSampler(ctx, s.engine, p, 0)
	if err != nil {
		return err
	}
	answer.IntervalMethod = sampler.Method()
	for i := range answer.Tables {
		table := &answer.Tables[i]
		table.Lower, table.Upper, err = sampler.TableIntervals(ctx, table.Node, level)
		if err != nil {
			return err
		}
	}
	return nil
}

// withTables returns the named nodes, or else all that have a table, which a decision has not.
func withTables(network *model.Network, named wire.NodeList) ([]int, error) {
	for _, node := range named {
		if err := network.CheckHasTable(node); err != nil {
			return nil, err
		}
	}
	if len(named) > 0 {
		return named, nil
	}
	if len(network.Decisions) == 0 {
		return named.OrAll(network)[:network.Tables()], nil
	}
	if len(network.Decisions) == len(network.Nodes) {
		return nil, model.Errorf(model.Invalid, "the model has no chance node, and so no table")
	}
	isDecision := func(node int) bool { return network.Nodes[node].Decision }
	return slices.DeleteFunc(slices.Clone(named.OrAll(network)), isDecision), nil
}
