package dynamic

import (
	"slices"

	"github.com/bayesd/bayesd/internal/infer/run"
	"github.com/bayesd/bayesd/internal/model"
)

// asker collects steps whose messages are known. Each is then a question of its own, and
// those of a pattern are answered together, with the step as the fastest axis.
type asker struct {
	hidden []int // nodes whose cells are no evidence
	// answer is called after collecting for a batch, whose rows are numbered as steps is.
	answer func(w *walker) error

	steps   []askedStep
	grid    run.Grid
	numbers []float64
	rows    []run.Row
}

type askedStep struct {
	question           *pattern
	sequence, position int
	before             message
	mass               []float64
}

// ask queues a step. It copies the message and the mass, which are those that its question takes.
func (w *walker) ask(sequence, position int, before message, mass []float64) error {
	const mostSteps, mostNumbers = 512, 1 << 15
	a, width := &w.asker, w.rows.RowStep
	first := len(a.grid.Cells)
	a.grid.Cells = slices.Grow(a.grid.Cells, width)[:first+width]
	w.fillRow(a.grid.Cells[first:], position, a.hidden)
	before.cells = a.keep(before.cells)
	question := w.kinds[w.kindAt[position]].question
	a.steps = append(a.steps, askedStep{question, sequence, position, before, a.keep(mass)})
	if len(a.steps) < mostSteps && len(a.numbers)+len(a.grid.Cells) < mostNumbers {
		return nil
	}
	return w.answerAsked()
}

func (a *asker) keep(numbers []float64) []float64 {
	a.numbers = append(a.numbers, numbers...)
	return a.numbers[len(a.numbers)-len(numbers):]
}

// answerAsked answers the steps that are queued.
func (w *walker) answerAsked() error {
	a := &w.asker
	a.grid.RowStep, a.grid.NodeStep = w.rows.RowStep, 1
	a.rows = a.rows[:0]
	for i := range a.steps {
		a.rows = append(a.rows, run.Row{Index: int32(i), Weight: 1})
	}
	questionOf := func(row run.Row) *pattern { return a.steps[row.Index].question }
	slices.SortStableFunc(a.rows, func(x, y run.Row) int { return questionOf(x).number - questionOf(y).number })
	for rows := a.rows; len(rows) > 0; {
		question := questionOf(rows[0])
		count := slices.IndexFunc(rows, func(row run.Row) bool { return questionOf(row) != question })
		if count < 0 {
			count = len(rows)
		}
		if err := w.solve(question, asking, a.grid, rows[:count], a, func() error { return a.answer(w) }); err != nil {
			return err
		}
		rows = rows[count:]
	}
	a.steps, a.grid.Cells, a.numbers = a.steps[:0], a.grid.Cells[:0], a.numbers[:0]
	return nil
}

// row returns the states of a queued step.
func (a *asker) row(index int32) []model.State {
	return a.grid.Cells[int(index)*a.grid.RowStep:][:a.grid.RowStep]
}

// Incoming implements run.Neighbours.
func (a *asker) Incoming(factor []float64, batch []run.Row, inLogs bool) {
	for i, row := range batch {
		a.steps[row.Index].before.write(factor[i:], len(batch), inLogs)
	}
}

// OutgoingMass implements run.Neighbours.
func (a *asker) OutgoingMass(mass []float64, batch []run.Row) {
	for i, row := range batch {
		message{cells: a.steps[row.Index].mass}.write(mass[i:], len(batch), false)
	}
}
