package gaps

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
)

// Expectation is all that EM and the Gibbs sampler see of incomplete data. It is not safe for concurrent use.
type Expectation interface {
	// Expect sets counts to the expected counts under the tables.
	Expect(ctx context.Context, tables, counts infer.FlatTables) (infer.Likelihood, error)
	Likelihood(ctx context.Context, tables infer.FlatTables) (infer.Likelihood, error)
	// Draw sets counts to those of the data with each gap drawn from its posterior.
	Draw(ctx context.Context, tables, counts infer.FlatTables, seed uint64) error
	// Close gives back its memory. Calling it again does nothing.
	Close()
}

// Combination is the Expectation of a weighted sum of sets of rows, plus constant counts.
// Counts may be below 0, as an estimate of a small one can be.
type Combination struct {
	Offset model.Delta

	terms   []Expectation
	factors []float64
	scratch infer.FlatTables
}

// Add adds a term, which the combination closes.
func (c *Combination) Add(term Expectation, factor float64) {
	c.terms = append(c.terms, term)
	c.factors = append(c.factors, factor)
}

// Expect implements Expectation.
func (c *Combination) Expect(ctx context.Context, tables, counts infer.FlatTables) (infer.Likelihood, error) {
	return c.sum(tables, counts, func(term Expectation) (infer.Likelihood, error) {
		return term.Expect(ctx, tables, c.scratch)
	})
}

// Draw implements Expectation.
func (c *Combination) Draw(ctx context.Context, tables, counts infer.FlatTables, seed uint64) error {
	_, err := c.sum(tables, counts, func(term Expectation) (infer.Likelihood, error) {
		seed = infer.Stream(seed, 0)
		return infer.Likelihood{}, term.Draw(ctx, tables, c.scratch, seed)
	})
	return err
}

// Likelihood implements Expectation.
func (c *Combination) Likelihood(ctx context.Context, tables infer.FlatTables) (infer.Likelihood, error) {
	return c.Expect(ctx, tables, infer.NewFlatTables(tables.Network))
}

// sum adds up what pass returns for each term, and the counts that it leaves in scratch.
func (c *Combination) sum(
	tables, counts infer.FlatTables, pass func(term Expectation) (infer.Likelihood, error),
) (infer.Likelihood, error) {
	if c.scratch.Cells == nil {
		c.scratch = infer.NewFlatTables(tables.Network)
	}
	clear(counts.Cells)
	c.Offset.AddTo(counts.Cells, 0)
	total := infer.LikelihoodOf(c.Offset, tables)
	for i, term := range c.terms {
		likelihood, err := pass(term)
		if err != nil {
			return total, err
		}
		likelihood.Guarded *= c.factors[i]
		total = total.Plus(likelihood)
		floats.AddScaled(counts.Cells, c.factors[i], c.scratch.Cells)
	}
	return total, nil
}

// Close implements Expectation.
func (c *Combination) Close() {
	for _, term := range c.terms {
		term.Close()
	}
}
