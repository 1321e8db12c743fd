package infer

import (
	"context"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer/circuit"
	"github.com/bayesd/bayesd/internal/model"
)

// DrawnQuestion asks how marginals move when some of the tables are drawn around their values.
type DrawnQuestion struct {
	model.Evidence // which must be possible
	Targets        []int
	Marginals      [][]float64 // by target, under the tables themselves
	Varies         func(node int32) bool
	Resolution     circuit.Resolution
	Seed           uint64
}

// Circuit returns the circuit of a question, and grows a reservation by its memory.
func (e *Engine) Circuit(
	ctx context.Context, network *model.Network, tables Tables, asked DrawnQuestion, memory *budget.Reservation,
) (built *circuit.Circuit, err error) {
	question := Question{Evidence: asked.Evidence, Targets: asked.Targets, Possible: true}
	q, err := e.prepare(ctx, network, tables, question, purpose{once: true})
	if err != nil {
		return nil, err
	}
	defer q.Close()
	position := q.w.positions(asked.Targets)
	_, err = q.solve(tables, func() error {
		built, err = circuit.Build(ctx, circuit.Question{
			Plan: q.plan, Runner: &q.w.runner, Varies: asked.Varies, Seed: asked.Seed, Resolution: asked.Resolution,
			Marginal: func(node int32) []float64 { return asked.Marginals[position[node]] },
		}, memory)
		return err
	})
	return built, err
}

// WithPass lends memory, within the budget, for running a circuit.
func (e *Engine) WithPass(
	ctx context.Context, network *model.Network, c *circuit.Circuit, use func(*circuit.Pass) error,
) error {
	w := e.workspace(ctx, network, nil)
	defer w.release()
	if err := w.reserve(8 * int64(c.PassNumbers())); err != nil {
		return err
	}
	return use(c.NewPass(w.runner.LendArena(c.PassNumbers())))
}
