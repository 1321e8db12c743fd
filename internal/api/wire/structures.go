package wire

import (
	"strconv"
	"strings"

	"github.com/bayesd/bayesd/internal/model"
)

// StructureParams says how to find a network for rows.
type StructureParams struct {
	ColumnParams
	ReplaceParams
	KeepRows          bool     `query:"keep_rows"`
	Name              string   `query:"name"`
	Algorithm         string   `query:"algorithm"`
	Score             string   `query:"score"`
	ESS               *float64 `query:"ess" validate:"omitnil,gt=0"`
	MaxParents        *int     `query:"max_parents" validate:"omitnil,gte=0"`
	Order             []string `query:"order"`
	Class             string   `query:"class"`
	Seed              uint64   `query:"seed"`
	Require           []string `query:"require"`
	Forbid            []string `query:"forbid"`
	EdgeProbabilities bool     `query:"edge_probabilities"`
	Tractable         *bool    `query:"tractable"`
	Bin               []string `query:"bin"`
	Case              string   `query:"case" validate:"omitempty,oneof=fold keep"`
}

// StructureResult is the result of a search's job.
type StructureResult struct {
	Network   model.Definition `json:"network"`
	Algorithm string           `json:"algorithm"`
	Score     Number           `json:"score"`
	Rows      int64            `json:"rows"`
	Reading
	Gaps              string                        `json:"gaps,omitzero"`
	EdgeProbabilities map[string]map[string]float64 `json:"edge_probabilities,omitzero"`
	ChainDisagreement *float64                      `json:"chain_disagreement,omitzero"`
	Model             *CreatedModel                 `json:"model,omitzero"`
}

// CreatedModel is the model that a search has made.
type CreatedModel struct {
	Name        string `json:"name"`
	Version     int64  `json:"version"`
	PendingRows int64  `json:"pending_rows"`
}

// Bins returns the number of bins that "bin" gives each column.
func (p *StructureParams) Bins() (map[string]int, error) {
	bins := map[string]int{}
	for _, text := range p.Bin {
		colon := strings.LastIndexByte(text, ':')
		count, err := strconv.Atoi(text[colon+1:])
		if colon < 1 || err != nil || count < 2 {
			return nil, model.Errorf(model.Invalid,
				`"bin" is %s, but must be a column and a number of bins from 2 on, as in "Age:4"`, model.Quote(text))
		}
		column := text[:colon]
		if bins[column] != 0 {
			return nil, model.Errorf(model.Invalid, `"bin" names the column %s twice; name it once`, model.Quote(column))
		}
		bins[column] = count
	}
	return bins, nil
}

// ParseArrow reads "A->B". A name may hold an arrow too, so the first few are each tried as the separator.
func ParseArrow(nodes *model.Network, param, text string) (from, to int, err error) {
	const arrow, mostArrows = "->", 8
	err = model.Errorf(model.Invalid,
		`%q is %s, but must be an arrow between two columns, as in "A->B"`, param, model.Quote(text))
	parts := strings.SplitN(text, arrow, mostArrows+1)
	for at := 1; at < len(parts) && err != nil; at++ {
		from, err = nodes.NodeNamed(strings.Join(parts[:at], arrow))
		if err == nil {
			to, err = nodes.NodeNamed(strings.Join(parts[at:], arrow))
		}
	}
	return from, to, err
}

// EdgesByName returns the probabilities of arrows without those that are 0, or nil for nil.
func EdgesByName(network *model.Network, probabilities [][]float64) map[string]map[string]float64 {
	if probabilities == nil {
		return nil
	}
	named := make(map[string]map[string]float64, len(probabilities))
	for from, row := range probabilities {
		targets := map[string]float64{}
		for to, probability := range row {
			if probability > 0 {
				targets[network.Nodes[to].Name] = probability
			}
		}
		named[network.Nodes[from].Name] = targets
	}
	return named
}
