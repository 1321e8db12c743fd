package gaps

import (
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/infer/dynamic"
	"github.com/bayesd/bayesd/internal/model"
)

// Purpose says what an Expectation of rows is for.
type Purpose uint8

const (
	// Textbook counts every row in every table.
	Textbook Purpose = iota
	// Collapsed gives a node no counts from rows that show nothing at or below it. That leaves
	// the fixed points of EM and the posterior as they are, and both are reached sooner.
	// Sequences are not collapsed.
	Collapsed
	// Drawing is Collapsed, with draws that do not depend on the number of cores.
	Drawing
)

type preparedRows struct {
	*infer.Expectation
	memory budget.Reservation
}

// Check returns TooComplex if the E-step of one of the rows is past the limit of one query.
func Check(ctx context.Context, engine *infer.Engine, network *model.Network, rows model.Rows) error {
	if network.Dynamics != nil {
		return dynamic.Check(ctx, engine, network, rows)
	}
	return engine.CheckRows(ctx, network, rows)
}

// CopyBytes returns the memory of a copy of a set of rows.
func CopyBytes(network *model.Network, rows model.RowSet) int64 {
	if network.Dynamics == nil {
		return RowBytes(rows.Len(), len(network.Nodes))
	}
	return 2*int64(rows.MostCells()) + 16*int64(rows.Len())
}

// Bytes returns the memory of rows.
func Bytes(rows model.Rows) int64 {
	return 2*int64(len(rows.Cells)) + 8*int64(rows.Len()+len(rows.Ends))
}

// Prepare returns the Expectation of rows or sequences, which must not change while it is open.
func Prepare(
	ctx context.Context, engine *infer.Engine, network *model.Network, rows model.Rows, purpose Purpose,
) (Expectation, error) {
	if network.Dynamics != nil {
		expectation, err := dynamic.NewExpectation(ctx, engine, network, rows)
		if err != nil {
			return nil, err
		}
		return expectation, nil
	}
	p := new(preparedRows)
	if purpose != Textbook { // the engine marks barren cells in the rows
		if err := p.memory.Grow(ctx, 2*int64(len(rows.Cells))); err != nil {
			return nil, err
		}
		rows.Cells = slices.Clone(rows.Cells)
	}
	options := infer.ExpectationOptions{Collapse: purpose != Textbook, Reproducible: purpose == Drawing}
	var err error
	p.Expectation, err = engine.NewExpectation(ctx, network, rows, options)
	if err != nil {
		p.memory.Release()
		return nil, err
	}
	return p, nil
}

func (p *preparedRows) Close() {
	p.Expectation.Close()
	p.memory.Release()
}

// Detach is infer.Expectation.Detach for what Prepare has made of rows that are no sequences.
func Detach(expectation Expectation) int64 {
	p := expectation.(*preparedRows)
	bytes := p.Detach() + p.memory.Bytes()
	p.memory.Release()
	return bytes
}

// ExpectOnce sets counts to the expected counts of rows under the tables.
func ExpectOnce(
	ctx context.Context, engine *infer.Engine, rows model.Rows, purpose Purpose, tables, counts infer.FlatTables,
) (infer.Likelihood, error) {
	expectation, err := Prepare(ctx, engine, tables.Network, rows, purpose)
	if err != nil {
		return infer.Likelihood{}, err
	}
	defer expectation.Close()
	return expectation.Expect(ctx, tables, counts)
}

// Cut returns the part that the gaps of some rows reach, and the rows in its terms.
// It adds the memory of those to a reservation.
func Cut(
	ctx context.Context, network *model.Network, rows model.Rows, memory *budget.Reservation,
) (*Part, model.Rows, error) {
	part, err := NewPart(ctx, network, rows)
	if err == nil && part.Network != network {
		err = memory.Grow(ctx, RowBytes(rows.Len(), len(part.nodes)))
	}
	if err != nil {
		return nil, rows, err
	}
	return part, part.Project(rows), nil
}
