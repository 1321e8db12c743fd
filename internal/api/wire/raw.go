package wire

import (
	"strconv"
	"strings"

	"github.com/bayesd/bayesd/internal/dataset/discover"
	"github.com/bayesd/bayesd/internal/model"
)

// RawParams say what becomes of the columns of a table that has no model yet, and which of them is to be predicted.
type RawParams struct {
	Bin    []string `query:"bin"`
	Cuts   []string `query:"cuts"`
	States []string `query:"states"`
	Case   string   `query:"case" validate:"omitempty,oneof=fold keep"`
	Alpha  *float64 `query:"alpha" validate:"omitnil,gte=0,lte=1e100"`
	BDeu   *float64 `query:"bdeu" validate:"omitnil,gte=0,lte=1e100"`
	Target string   `query:"target"`
	Folds  *int     `query:"folds" validate:"omitnil,gte=0,lte=100"`
}

// Prior returns nil unless the parameters give one.
func (p *RawParams) Prior() (*model.PriorDefinition, error) {
	switch {
	case p.Alpha != nil && p.BDeu != nil:
		return nil, model.Errorf(model.Invalid, `give only one of "alpha" and "bdeu"`)
	case p.Alpha != nil:
		return &model.PriorDefinition{Alpha: &model.Numbers{Number: *p.Alpha}}, nil
	case p.BDeu != nil:
		return &model.PriorDefinition{BDeu: p.BDeu}, nil
	}
	return nil, nil
}

// FoldCount returns the folds of the cross-validation, or 0 for none.
func (p *RawParams) FoldCount() (int, error) {
	const usualFolds = 5
	switch folds := Or(p.Folds, 0); {
	case folds == 1:
		return 0, model.Errorf(model.Invalid, `"folds" is 1, which leaves no rows to learn from; give 2 or more, or 0`)
	case p.Target != "":
		return Or(p.Folds, usualFolds), nil
	case folds > 0:
		return 0, model.Errorf(model.Invalid, `"folds" needs a "target", the column whose prediction it evaluates`)
	}
	return 0, nil
}

// Choices returns what "bin", "cuts" and "states" ask for.
func (p *RawParams) Choices() (choices []discover.Choice, err error) {
	for _, text := range p.Bin {
		column, count := splitChoice(text)
		bins, err := strconv.Atoi(count)
		if column == "" || err != nil || bins < 2 {
			return nil, model.Errorf(model.Invalid,
				`"bin" is %s, but must be a column and a number of bins from 2 on, as in "Age:4"`, model.Quote(text))
		}
		choices = append(choices, discover.Choice{Column: column, Bins: bins})
	}
	for _, text := range p.Cuts {
		column, list := splitChoice(text)
		choice := discover.Choice{Column: column}
		for item := range strings.SplitSeq(list, ",") {
			cut, ok := model.ParseNumber(strings.TrimSpace(item))
			if column == "" || !ok {
				return nil, model.Errorf(model.Invalid,
					`"cuts" is %s, but must be a column and rising numbers, as in "Age:18,65"`, model.Quote(text))
			}
			choice.Cuts = append(choice.Cuts, cut)
		}
		choices = append(choices, choice)
	}
	for _, column := range p.States {
		choices = append(choices, discover.Choice{Column: column})
	}
	return choices, nil
}

// splitChoice cuts at the last colon, since a name may hold others. Without one there is no column.
func splitChoice(text string) (column, rest string) {
	colon := strings.LastIndexByte(text, ':')
	return text[:max(0, colon)], text[colon+1:]
}

// Column says what became of a column.
type Column struct {
	Use          discover.Use `json:"use"`
	Reason       string       `json:"reason,omitzero"`
	MissingCells int          `json:"missing_cells,omitzero"`
	UnknownCells int          `json:"unknown_cells,omitzero"`
	Information  *float64     `json:"information,omitzero"`
}

// ColumnsOf describes a table's columns. The information goes by node, and is nil without a target.
func ColumnsOf(table *discover.Table, information []float64) map[string]Column {
	columns := make(map[string]Column, len(table.Columns))
	for name, usage := range table.Columns {
		columns[name] = Column{
			Use: usage.Use, Reason: usage.Reason, MissingCells: usage.MissingCells, UnknownCells: usage.UnknownCells,
		}
	}
	for node := range information {
		name := table.Nodes.Nodes[node].Name
		column := columns[name]
		column.Information = &information[node]
		columns[name] = column
	}
	return columns
}
