// Package tabular finds the definition of a model for a raw table, and measures how well it predicts a target.
package tabular

import (
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/analysis/evaluation"
	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/dataset/discover"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/structure"
)

// Search is a table and how to find a model for it.
type Search struct {
	Engine  *infer.Engine
	Table   *discover.Table
	Options structure.Options
	// Classify seeks the network that predicts the table's target best, in place of that with the best score. Of the
	// Options it obeys MaxParents and Forbid. The table may then have grids.
	Classify  bool
	Prior     *model.PriorDefinition // nil leaves it to the data
	Sequences *model.Rows            // the table's rows as sequences, to find a dynamic network; or nil
	Folds     int                    // of the cross-validation of a target; 0 for none
}

// Found is what a Search has found.
type Found struct {
	*structure.Result
	Definition  model.Definition
	Rows        *model.Block       // in the definition's states
	Information []float64          // by node: about the target, if there is one
	Evaluation  *evaluation.Result // or nil
}

// Run searches. The memory of the rows that it returns stays reserved until the account ends.
func (s *Search) Run(ctx context.Context) (*Found, error) {
	if s.Table.Target < 0 {
		return s.searchAll(ctx, s.Options)
	}
	var found *Found
	var evaluated *evaluation.Result
	var err error
	if s.Folds > 0 {
		if evaluated, err = s.crossValidate(ctx); err != nil {
			return nil, err
		}
	}
	if s.Classify {
		found, err = s.classifyAll(ctx)
	} else {
		found, err = s.searchAll(ctx, s.optionsOfStep(s.Folds))
	}
	if err != nil {
		return nil, err
	}
	found.Evaluation = evaluated
	found.Information, err = evaluation.Information(ctx, found.Network, found.Rows, s.Table.Target)
	return found, err
}

// optionsOfStep reports the progress of one search as that of a fold, or after those, of the search in all rows.
func (s *Search) optionsOfStep(step int) structure.Options {
	options := s.Options
	options.Progress = func(fraction float64) {
		if s.Options.Progress != nil {
			s.Options.Progress((float64(step) + fraction) / float64(s.Folds+1))
		}
	}
	return options
}

func (s *Search) searchAll(ctx context.Context, options structure.Options) (*Found, error) {
	var result *structure.Result
	var err error
	if s.Sequences != nil {
		result, err = structure.LearnDynamic(ctx, s.Engine, s.Table.Nodes, *s.Sequences, options)
	} else {
		result, err = structure.Learn(ctx, s.Engine, s.Table.Nodes, s.Table.Rows, options)
	}
	if err != nil {
		return nil, err
	}
	return &Found{Result: result, Definition: s.define(result.Network), Rows: s.Table.Rows}, nil
}

func (s *Search) define(network *model.Network) model.Definition {
	definition := network.Definition()
	definition.Prior = s.Prior
	if s.Prior == nil {
		definition.Prior = &model.PriorDefinition{Learned: new(true)}
	}
	if skipped := s.Table.Summary.IgnoredColumns; len(skipped) > 0 {
		definition.Ignore = slices.Clone(skipped)
	}
	return definition
}

// selectRows copies the chosen rows within a reservation.
func (s *Search) selectRows(
	ctx context.Context, memory *budget.Reservation, chosen func(row int) bool, starts [][]int,
) (*model.Block, error) {
	if err := memory.Grow(ctx, int64(s.Table.Rows.Len)*int64(2*len(starts)+16)); err != nil {
		return nil, err
	}
	return s.Table.Select(s.rowsWhere(chosen), starts), nil
}

func (s *Search) rowsWhere(chosen func(row int) bool) (rows []int) {
	for row := range s.Table.Rows.Len {
		if chosen(row) {
			rows = append(rows, row)
		}
	}
	return rows
}
