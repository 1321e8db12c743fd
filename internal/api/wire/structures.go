package wire

import (
	"strings"

	"github.com/bayesd/bayesd/internal/model"
)

// StructureParams says how to find a network for rows.
type StructureParams struct {
	ColumnParams
	RawParams
	ReplaceParams
	Dynamic           bool     `query:"dynamic"`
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
}

// StructureResult is the result of a search's job.
type StructureResult struct {
	Network    model.Definition  `json:"network"`
	Columns    map[string]Column `json:"columns"`
	Evaluation *Evaluation       `json:"evaluation,omitzero"`
	Algorithm  string            `json:"algorithm"`
	Score      Number            `json:"score"`
	Rows       int64             `json:"rows"`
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

// Classifies reports whether the search is for the network that predicts the target best. It is not if any parameter
// asks for what only a search by score gives.
func (p *StructureParams) Classifies() bool {
	byScore := p.Score != "" || p.ESS != nil || p.EdgeProbabilities || len(p.Require)+len(p.Order) > 0
	return p.Target != "" && (p.Algorithm == "" || p.Algorithm == "auto") && !byScore
}

// CheckDynamic refuses the parameters that do not go with or without a search for a dynamic network.
func (p *StructureParams) CheckDynamic() error {
	switch {
	case !p.Dynamic && p.Sequence != "":
		return model.Errorf(model.Invalid, `"sequence" needs "dynamic=true"`)
	case p.Dynamic && p.Target != "":
		return model.Errorf(model.Invalid, `"dynamic" does not go with "target"; `+
			"evaluate the model that it finds on other sequences")
	}
	return nil
}

// ClassColumn returns the class of the searches that have one, which is the target by default.
func (p *StructureParams) ClassColumn() string {
	if p.Class == "" && (p.Algorithm == "tan" || p.Algorithm == "naive_bayes") {
		return p.Target
	}
	return p.Class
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
