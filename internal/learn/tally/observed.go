package tally

import (
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/learn/gaps"
	"github.com/bayesd/bayesd/internal/model"
)

// StepTables returns the nodes in whose tables a dynamic network counts first steps, or later ones.
func StepTables(network *model.Network, first bool) []int {
	if first {
		return network.Dynamics.Initial
	}
	return network.Step().Order
}

// Observed returns the counts of the wanted tables, from the rows or steps that observe their families wholly.
func Observed(
	ctx context.Context, network *model.Network, rows model.Rows, wanted func(node int) bool,
) (model.Delta, error) {
	if rows.Len() == 0 || !slices.ContainsFunc(network.Order, wanted) {
		return model.Delta{}, nil
	}
	t := New(network)
	defer t.Release()
	add := t.addRows
	if network.Dynamics != nil {
		add = t.addSequences
	}
	if err := add(ctx, rows, wanted); err != nil {
		return model.Delta{}, err
	}
	return t.Delta(ctx)
}

func filtered(nodes []int, wanted func(node int) bool) []int {
	return slices.DeleteFunc(slices.Clone(nodes), func(node int) bool { return !wanted(node) })
}

func (t *Tally) addRows(ctx context.Context, rows model.Rows, wanted func(node int) bool) error {
	nodes := filtered(t.network.Order, wanted)
	block := model.NewBlock(rows.Width, min(t.network.BlockRows(), rows.Len()))
	for first := 0; first < rows.Len(); first += block.Len {
		if err := budget.Yield(ctx); err != nil {
			return err
		}
		gaps.FillBlock(block, rows, first)
		if err := t.Add(ctx, block, block.Weights, nodes); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tally) addSequences(ctx context.Context, sequences model.Rows, wanted func(node int) bool) error {
	nodes := len(t.network.Step().Nodes)
	room := min(t.network.BlockRows(), len(sequences.Cells)/nodes)
	first, later := t.newSteps(true, room, wanted), t.newSteps(false, room, wanted)
	for sequence, weight := range sequences.All() {
		steps := first
		if t.network.Dynamics.Continues(sequence) {
			steps = later
		}
		for at := nodes; at < len(sequence); at += nodes {
			if err := steps.add(ctx, sequence[at-nodes:at], sequence[at:at+nodes], weight); err != nil {
				return err
			}
			steps = later
		}
	}
	if err := first.flush(ctx); err != nil {
		return err
	}
	return later.flush(ctx)
}

// steps gathers first steps, or later ones, into blocks for a tally.
type steps struct {
	tally *Tally
	nodes []int
	block *model.Block
}

func (t *Tally) newSteps(first bool, room int, wanted func(node int) bool) *steps {
	block := model.NewBlock(len(t.network.Nodes), room)
	block.Weights, block.Gaps = make([]float64, room), true
	return &steps{t, filtered(StepTables(t.network, first), wanted), block}
}

func (s *steps) add(ctx context.Context, before, step []model.State, weight float64) error {
	dynamics, block := s.tally.network.Dynamics, s.block
	row := block.Cells[block.Len:]
	for node, state := range step {
		row[node*block.Stride] = state
		row[dynamics.Initial[node]*block.Stride] = state
	}
	for _, node := range dynamics.Interface {
		row[dynamics.Before[node]*block.Stride] = before[node]
	}
	block.Weights[block.Len] = weight
	block.Len++
	if block.Len < block.Stride {
		return nil
	}
	return s.flush(ctx)
}

func (s *steps) flush(ctx context.Context) error {
	if err := s.tally.Add(ctx, s.block, s.block.Weights[:s.block.Len], s.nodes); err != nil {
		return err
	}
	s.block.Len = 0
	return budget.Yield(ctx)
}
