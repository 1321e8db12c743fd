package wire

import (
	"github.com/bayesd/bayesd/internal/analysis/evaluation"
	"github.com/bayesd/bayesd/internal/model"
)

// EvaluateParams asks how well one node is predicted in rows.
type EvaluateParams struct {
	RowParams
	Target string `query:"target" validate:"required"`
}

// EvaluateAnswer answers EvaluateParams.
type EvaluateAnswer struct {
	Stamp
	Evaluation
	Reading
}

// Evaluation says how well a node was predicted.
type Evaluation struct {
	Rows           int64 `json:"rows"`
	UnlabelledRows int64 `json:"unlabelled_rows"`
	ImpossibleRows int64 `json:"impossible_rows"`
	Losses
	AUC         map[string]Number             `json:"auc"`
	ROC         map[string][]evaluation.Rates `json:"roc,omitempty"`
	Baseline    Losses                        `json:"baseline"`
	Confusion   map[string]map[string]Number  `json:"confusion"`
	Calibration []Tenth                       `json:"calibration"`
}

// Losses are those of one way to predict.
type Losses struct {
	Accuracy Number  `json:"accuracy"`
	LogLoss  Number  `json:"log_loss"`
	Brier    Number  `json:"brier"`
	RMSE     *Number `json:"rmse,omitzero"`
}

// Tenth is the rows whose highest probability lies in one tenth of the scale.
type Tenth struct {
	Probability Number `json:"probability"`
	Accuracy    Number `json:"accuracy"`
	Rows        int64  `json:"rows"`
}

// fullConfusion is the most states whose confusion also lists the outcomes that did not occur.
const fullConfusion = 32

// EvaluationOf names the states in the result for a node.
func EvaluationOf(node *model.Node, result *evaluation.Result) *Evaluation {
	e := &Evaluation{
		Rows:           result.Rows,
		UnlabelledRows: result.UnlabelledRows,
		ImpossibleRows: result.ImpossibleRows,
		Losses:         lossesOf(node, result.Losses),
		AUC:            map[string]Number{},
		ROC:            map[string][]evaluation.Rates{},
		Baseline:       lossesOf(node, result.Baseline),
		Confusion:      map[string]map[string]Number{},
	}
	for state, name := range node.States {
		e.AUC[name] = Number(result.AUC[state])
		e.Confusion[name] = map[string]Number{}
		if len(node.States) <= fullConfusion {
			for _, predicted := range node.States {
				e.Confusion[name][predicted] = 0
			}
		}
	}
	for state, curve := range result.ROC {
		if curve != nil {
			e.ROC[node.States[state]] = curve
		}
	}
	for outcome, weight := range result.Confusion {
		e.Confusion[node.States[outcome.Truth]][node.States[outcome.Predicted]] = Number(weight)
	}
	for _, tenth := range result.Calibration {
		e.Calibration = append(e.Calibration, Tenth{Number(tenth.Probability), Number(tenth.Accuracy), tenth.Rows})
	}
	return e
}

func lossesOf(node *model.Node, losses evaluation.Losses) Losses {
	named := Losses{Accuracy: Number(losses.Accuracy), LogLoss: Number(losses.LogLoss), Brier: Number(losses.Brier)}
	if len(node.Values) > 0 {
		named.RMSE = new(Number(losses.RMSE))
	}
	return named
}
