package uncertainty

import (
	"context"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/infer/dynamic"
	"github.com/bayesd/bayesd/internal/infer/kernel"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
)

// StepIntervals is the ends of credible intervals, laid out like the Marginals of dynamic.Answers.
type StepIntervals struct{ Lower, Upper [][]float64 }

// OfSteps returns the intervals of a question's marginals, by asking it under each of many drawn
// sets of tables. Their memory stays reserved until the account ends.
func OfSteps(
	ctx context.Context, engine *infer.Engine, p *learn.Posterior,
	sequences model.Rows, question dynamic.Question, marginals [][]float64, level float64,
) (StepIntervals, error) {
	sampler, err := NewSampler(ctx, engine, p, 0)
	if err != nil {
		return StepIntervals{}, err
	}
	nodes := make([]int32, len(p.Network.Nodes))
	for node := range nodes {
		nodes[node] = int32(node)
	}
	stratified, err := sampler.Stratified(ctx, nodes, level)
	if err != nil {
		return StepIntervals{}, err
	}
	draws, cells := sampler.StratifiedDraws(level), 0
	for _, own := range marginals {
		cells += len(own)
	}
	if _, err := budget.Reserve(ctx, 2*8*int64(cells)); err != nil {
		return StepIntervals{}, err
	}
	drawn := newSummaries(marginals, level)
	memory, err := budget.Reserve(ctx, drawn.bytes(draws)+8*int64(kernel.Draws*cells+p.Network.Cells()))
	if err != nil {
		return StepIntervals{}, err
	}
	defer memory.Release()
	drawn.extend(draws)
	slots := make([]float64, kernel.Draws*cells)
	tables := infer.NewFlatTables(p.Network)
	asked := dynamic.Model{Engine: engine, Network: p.Network, Tables: tables}
	for index := range draws {
		for node := range p.Network.Nodes {
			if err := stratified.Draw(index, node, tables.Table(node)); err != nil {
				return StepIntervals{}, err
			}
		}
		answers, err := asked.Predict(ctx, sequences, question)
		if err != nil {
			return StepIntervals{}, err
		}
		err = eachCell(ctx, marginals, 1, func(number, target, cell int) {
			slot := kernel.Slot(slots, int32(number))
			slot[index%kernel.Draws] = answers.Marginals[target][cell]
			if (index+1)%kernel.Draws == 0 {
				drawn.add(index, number, slot[:])
			}
		})
		answers.Release()
		if err != nil {
			return StepIntervals{}, err
		}
	}
	found, reader := StepIntervals{shapedLike(marginals), shapedLike(marginals)}, drawn.reader()
	return found, eachCell(ctx, marginals, draws/drawn.group, func(number, target, cell int) {
		found.Lower[target][cell], found.Upper[target][cell] = reader.interval(number)
	})
}

// eachCell numbers the cells of the marginals end to end. A visit takes some work, as Pacer.Visit counts it.
func eachCell(ctx context.Context, marginals [][]float64, work int, visit func(number, target, cell int)) error {
	var pacer budget.Pacer
	number := 0
	for target := range marginals {
		for cell := range marginals[target] {
			visit(number, target, cell)
			number++
			if err := pacer.Visit(ctx, work); err != nil {
				return err
			}
		}
	}
	return nil
}
