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

// Circuit returns the circuit of a question, and sets an empty reservation to its memory. If it and a
// pass would take more than a query may, or than there is, its common cells are sampled more coarsely.
func (e *Engine) Circuit(
	ctx context.Context, network *model.Network, tables Tables, asked DrawnQuestion, memory *budget.Reservation,
) (built *circuit.Circuit, err error) {
	const alwaysAllowed, coarsest = 64 << 20, 10_000
	allowed := max(e.options.QueryBytes, alwaysAllowed)
	question := Question{Evidence: asked.Evidence, Targets: asked.Targets, Possible: true}
	q, err := e.prepare(ctx, network, tables, question, purpose{once: true})
	if err != nil {
		return nil, err
	}
	defer q.Close()
	position := q.w.positions(asked.Targets)
	collected := circuit.Question{
		Plan: q.plan, Runner: &q.w.runner, Varies: asked.Varies, Seed: asked.Seed, Resolution: asked.Resolution,
		Marginal: func(node int32) []float64 { return asked.Marginals[position[node]] },
	}
	_, err = q.solve(tables, func() error {
		for ; ; collected.Common /= 3 {
			built, err = circuit.Build(ctx, collected, memory)
			if err == nil {
				err = checkRoom(ctx, built.PassBytes())
			}
			tooLarge := model.CodeOf(err) == model.TooComplex || err == nil && memory.Bytes()+built.PassBytes() > allowed
			if !tooLarge || collected.Common < coarsest {
				return err
			}
			memory.Release()
		}
	})
	return built, err
}

func checkRoom(ctx context.Context, bytes int64) error {
	trial, err := budget.Reserve(ctx, bytes)
	trial.Release()
	return err
}

// WithPass lends memory, within the budget, for running a circuit.
func (e *Engine) WithPass(
	ctx context.Context, network *model.Network, c *circuit.Circuit, use func(*circuit.Pass) error,
) error {
	w := e.workspace(ctx, network, nil)
	defer w.release()
	if err := w.reserve(c.PassBytes()); err != nil {
		return err
	}
	return use(c.NewPass(w.runner.LendArena))
}
