package infer

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/infer/run"
	"github.com/bayesd/bayesd/internal/model"
)

// Predict fills answers with the marginals of the targets, given each row's cells.
func (e *Engine) Predict(
	ctx context.Context, network *model.Network, tables Tables, targets []int, block *model.Block, answers *model.Answers,
) error {
	w := e.workspace(ctx, network, tables)
	defer w.release()
	answers.Marginals = model.Resized(answers.Marginals, len(targets))
	for i, node := range targets {
		arity := network.Arity(node)
		marginals := model.Resized(answers.Marginals[i], arity*block.Len)
		clear(marginals)
		for row, state := range block.Column(node) {
			if state != model.Missing || arity == 1 {
				marginals[row*arity+int(state)%arity] = 1
			}
		}
		answers.Marginals[i] = marginals
	}
	position, runner := w.positions(targets), &w.runner
	write := func(node int32, marginal []float64) {
		rows, all := len(runner.Batch), answers.Marginals[position[node]]
		arity := len(marginal) / rows
		for i, row := range runner.Batch {
			own := all[int(row.Index)*arity:][:arity]
			for state := range own {
				own[state] = marginal[state*rows+i]
			}
			model.Normalise(own, own)
		}
	}
	question := rowQuestion{targets: targets, solved: func(row int32, _ float64) {
		w.direct.Marginals(w.pruner.Shape.Wanted, func(node int32) []float64 {
			arity := int(w.graph.Arities[node])
			return answers.Marginals[position[node]][int(row)*arity:][:arity]
		})
	}}
	if !slices.ContainsFunc(network.Order, func(node int) bool { return !tables.Positive(node) }) {
		question.needed = prune.NeedNoMore
	}
	return question.answer(w, block, answers, func() error {
		err := runner.Distribute()
		runner.EachMarginal(write)
		return err
	})
}

// Score fills answers with the log probability of each row's cells.
func (e *Engine) Score(
	ctx context.Context, network *model.Network, tables Tables, block *model.Block, answers *model.Answers,
) error {
	w := e.workspace(ctx, network, tables)
	defer w.release()
	question := rowQuestion{needed: prune.NeedProbability, solved: w.product.MultiplyRow}
	return question.answer(w, block, answers, func() error { return nil })
}

// Impute fills the gaps of each row with their most probable joint states.
func (e *Engine) Impute(
	ctx context.Context, network *model.Network, tables Tables, block *model.Block, answers *model.Answers,
) error {
	w := e.workspace(ctx, network, tables)
	defer w.release()
	question := rowQuestion{Mode: prune.Mode{Maximise: true}, solved: func(row int32, _ float64) {
		w.direct.Choose(func(node int32, state model.State) { *w.runner.Grid.At(row, node) = state })
	}}
	return question.fillGaps(w, run.ChooseBest, block, answers)
}

// DrawGaps fills the gaps of each row with a draw from their joint posterior.
func (e *Engine) DrawGaps(
	ctx context.Context, network *model.Network, tables Tables, random *rand.Rand,
	block *model.Block, answers *model.Answers,
) error {
	w := e.workspace(ctx, network, tables)
	defer w.release()
	return new(rowQuestion).fillGaps(w, run.ChooseAtRandom(random), block, answers)
}

func (q *rowQuestion) fillGaps(w *workspace, pick run.Chooser, block *model.Block, answers *model.Answers) error {
	for node, arity := range w.graph.Arities {
		if arity == 1 {
			clear(block.Column(node))
		}
	}
	q.targets = w.graph.Order
	return q.answer(w, block, answers, func() error {
		err := w.runner.Choose(pick)
		w.runner.WriteChoices(&w.runner.Grid)
		return err
	})
}

// answer runs the question on a block, calling finish after collecting for each batch. It
// fills Failed, and LogLikelihoods with that of whatever parts the question needs.
func (q *rowQuestion) answer(w *workspace, block *model.Block, answers *model.Answers, finish func() error) error {
	runner := &w.runner
	runner.Grid = run.GridOf(block)
	w.direct.Tables, w.direct.Maximise, w.direct.MostBytes = runner.Tables, q.Maximise, w.engine.options.QueryBytes
	answers.Failed = model.Resized(answers.Failed, block.Len)
	clear(answers.Failed)
	answers.LogLikelihoods = model.Resized(answers.LogLikelihoods, block.Len)
	w.product.Reset(answers.LogLikelihoods)
	w.rows = firstRows(w.rows, block.Len)
	err := w.schedule.divide(w, q, w.rows, func(node int32, rows []run.Row) {
		table, axes := runner.Tables.Table(int(node)), w.graph.Families[node]
		if q.needed == prune.NeedProbability {
			w.product.Multiply(&runner.Grid, table, axes, rows)
		} else {
			w.product.FindZeros(&runner.Grid, table, axes, rows)
		}
	})
	visit := func() error {
		for i, row := range runner.Batch {
			answers.LogLikelihoods[row.Index] += runner.LogZ[i]
		}
		return finish()
	}
	for i := 0; i < len(w.schedule.tasks) && err == nil; i++ {
		err = w.schedule.tasks[i].answer(w, answers, visit)
	}
	if q.needed == prune.NeedProbability {
		w.product.Finish()
	}
	for row, logLikelihood := range answers.LogLikelihoods {
		if math.IsInf(logLikelihood, -1) {
			answers.Failed[row] = model.ImpossibleEvidence
		}
	}
	return err
}

// firstRows lists so many rows of weight 1, in the memory of rows.
func firstRows(rows []run.Row, count int) []run.Row {
	rows = model.Resized(rows, count)
	for i := range rows {
		rows[i] = run.Row{Index: int32(i), Weight: 1}
	}
	return rows
}

// answer fails the task's rows alone if they are past the limit.
func (t *task) answer(w *workspace, answers *model.Answers, visit func() error) (err error) {
	p := t.plan
	if p == nil {
		p, err = w.engine.plan(w.ctx, &w.planner, w.graph, &t.shape)
	}
	if err == nil {
		err = w.solve(p, t.rows, visit)
	}
	if model.CodeOf(err) != model.TooComplex {
		return err
	}
	for _, row := range t.rows {
		answers.Failed[row.Index] = model.TooComplex
	}
	return nil
}
