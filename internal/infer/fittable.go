package infer

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/infer/run"
	"github.com/bayesd/bayesd/internal/model"
)

// CheckRows returns TooComplex if the E-step of one of the rows is past the limit of one query.
func (e *Engine) CheckRows(ctx context.Context, network *model.Network, rows model.Rows) error {
	const fewRows = 256
	w := e.workspace(ctx, network, nil)
	defer w.release()
	w.runner.Grid = run.Grid{Cells: rows.Cells, RowStep: rows.Width, NodeStep: 1}
	check := gapCheck{w: w, limit: float64(e.options.QueryBytes), fitting: map[prune.Key]bool{}}
	if rows.Len() > fewRows { // one look at the whole network may spare a look at each
		check.err = check.measureWhole()
	}
	question := rowQuestion{allTables: true}
	for row := 0; row < rows.Len() && check.err == nil && !check.allFit(); row++ {
		check.err = budget.YieldEvery(w.ctx, row, cellsPerYield/rows.Width)
		question.markRow(w, int32(row))
		w.pruner.EachGroup(nil, prune.NeedProbability, func() {
			if check.err == nil {
				check.err = check.group(&w.pruner.Shape)
			}
			w.pruner.Shape.Reset()
		})
	}
	return check.err
}

// gapCheck holds groups of gaps to a limit on memory.
type gapCheck struct {
	w       *workspace
	limit   float64
	fitting map[prune.Key]bool
	err     error
}

// wholeNeeds holds the bytes that a row without any observed cell needs, once that has been worked out.
var wholeNeeds = model.Derivation[*atomic.Pointer[float64]]{
	Build: func(*model.Network) *atomic.Pointer[float64] { return new(atomic.Pointer[float64]) },
}

func (c *gapCheck) measureWhole() error {
	w, whole := c.w, wholeNeeds.Of(c.w.graph.Network)
	if whole.Load() != nil {
		return nil
	}
	need, err := w.planner.Need(w.ctx, w.graph, prune.WholeShape(w.graph), 0)
	if err == nil {
		whole.Store(&need)
	}
	return err
}

// allFit reports that the network is known to be so simple that any gaps fit.
func (c *gapCheck) allFit() bool {
	const margin = 4 // a greedy order may do worse on a part than on the whole
	whole := wholeNeeds.Of(c.w.graph.Network).Load()
	return whole != nil && *whole < c.limit/margin
}

func (c *gapCheck) group(shape *prune.Shape) error {
	w, bytes := c.w, 32.0 // bounds the messages and masses of any order
	for _, node := range shape.Free {
		bytes *= float64(w.graph.Arities[node])
	}
	if bytes < c.limit {
		return nil
	}
	if err := c.measureWhole(); err != nil {
		return err
	}
	key := shape.Key(w.graph)
	if c.allFit() || c.fitting[key] {
		return nil
	}
	need, err := w.planner.Need(w.ctx, w.graph, shape, w.engine.options.QueryBytes)
	if err != nil {
		return err
	}
	if need <= c.limit {
		c.fitting[key] = true
		return nil
	}
	var names []string
	for _, node := range slices.Sorted(slices.Values(shape.Free)) {
		names = append(names, w.graph.Nodes[node].Name)
	}
	return model.Errorf(model.TooComplex,
		"a row leaves %d connected nodes unobserved (%s), and learning from it needs more than the %.4g MB "+
			"that one query may use; observe more of them, leave the row out, or raise the server's query memory",
		len(names), model.QuoteList(names), c.limit/1e6)
}
