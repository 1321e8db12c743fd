// Package evaluation compares the predictions of one node with what rows show.
package evaluation

import (
	"context"
	"math"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

// Predictions are those for some rows, with the truth.
type Predictions struct {
	Truth     []model.State // Missing in a row without the node
	Numbers   []float64     // by row: the number in a binned cell, else NaN; or nil
	Weights   []float64     // or nil
	Failed    []model.Code  // by row
	Marginals []float64     // at row × states + state
	Baseline  []float64     // the marginal without evidence
}

// Losses are weighted means over the compared rows. Each is NaN without any.
type Losses struct {
	Accuracy float64
	LogLoss  float64 // +Inf if a true state had probability 0
	Brier    float64
	RMSE     float64 // NaN unless the node has values
}

// Tenth is the rows whose highest probability lies in one tenth of the scale.
type Tenth struct {
	Probability, Accuracy float64
	Rows                  int64
}

// Outcome is a true state with the one that was most probable.
type Outcome struct{ Truth, Predicted model.State }

// Result is how well a node was predicted.
type Result struct {
	Rows, UnlabelledRows, ImpossibleRows int64
	Losses
	Baseline    Losses
	AUC         []float64 // by state; NaN unless both it and another occur
	ROC         [][]Rates // by state; nil where AUC is NaN, and with more than mostCurves states
	Confusion   map[Outcome]float64
	Calibration []Tenth // without the empty ones
}

// Evaluator takes any number of predictions, in memory that grows with their logarithm.
type Evaluator struct {
	node             *model.Node
	result           Result
	losses, baseline lossSums
	tenths           [10]tenthSums
	scores           [][2]sketch  // by state: its probabilities where it is not the true one, and where it is
	weighed          []weighedRow // of the predictions at hand
	usual            model.State  // the most probable state of their baseline
	pacer            budget.Pacer
	memory           budget.Reservation
}

type weighedRow struct {
	row    int
	weight float64
}

type lossSums struct{ weight, right, logLoss, brier, squares float64 }

type tenthSums struct {
	weight, probability, right float64
	rows                       int64
}

// New returns an Evaluator of a node. Its memory is held until Result.
func New(node *model.Node) *Evaluator {
	empty := sketch{size: summarySize(len(node.States))}
	e := &Evaluator{node: node, scores: slices.Repeat([][2]sketch{{empty, empty}}, len(node.States))}
	e.result.Confusion = map[Outcome]float64{}
	return e
}

// Add takes more rows. It fails on one that was too complex to predict.
func (e *Evaluator) Add(ctx context.Context, p *Predictions) error {
	if err := e.reserve(ctx, len(p.Truth)); err != nil {
		return err
	}
	states := len(e.node.States)
	e.weighed, e.usual = e.weighed[:0], model.MostProbable(p.Baseline)
	for row, truth := range p.Truth {
		switch {
		case truth == model.Missing:
			e.result.UnlabelledRows++
		case p.Failed[row] == model.ImpossibleEvidence:
			e.result.ImpossibleRows++
		case p.Failed[row] != "":
			return model.NodeErrorf(p.Failed[row], e.node.Name,
				"predicting it from one of the rows takes more memory than a query may; send rows with fewer gaps")
		default:
			e.compare(p, row, p.Marginals[row*states:][:states])
		}
		if err := e.pacer.Visit(ctx, 16*states); err != nil {
			return err
		}
	}
	const fewestShared = 1 << 12
	workers := min(parallel.Cores(), 1+len(e.weighed)*states/fewestShared)
	return parallel.EachAmong(ctx, workers, states, func(ctx context.Context, _, state int) error {
		return e.addScores(ctx, p, state)
	})
}

// addScores shows a state's sketches its probability in each row that has weight.
func (e *Evaluator) addScores(ctx context.Context, p *Predictions, state int) error {
	sides := e.scores[state] // a copy, so that the cores write to no common line of their caches
	defer func() { e.scores[state] = sides }()
	for i, own := range e.weighed {
		side := 0
		if state == int(p.Truth[own.row]) {
			side = 1
		}
		sides[side].add(point{p.Marginals[own.row*len(e.scores)+state], own.weight})
		if i%sides[0].size == sides[0].size-1 {
			if err := budget.Yield(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// reserve makes room for so many more rows.
func (e *Evaluator) reserve(ctx context.Context, more int) error {
	const bytesPerOutcome = 128
	rows, states := e.result.Rows+int64(more), int64(len(e.scores))
	falseStates := states * e.scores[0][0].bytes(rows)
	trueStates := min(2*rows*pointBytes, falseStates)
	bytes := falseStates + trueStates + bytesPerOutcome*min(rows, states*states) + 2*pointBytes*int64(more)
	return e.memory.Cover(ctx, bytes)
}

func (e *Evaluator) compare(p *Predictions, row int, marginal []float64) {
	truth, predicted := p.Truth[row], model.MostProbable(marginal)
	tenth := &e.tenths[min(int(10*marginal[predicted]), 9)]
	tenth.rows++
	e.result.Rows++
	weight := 1.0
	if p.Weights != nil {
		weight = p.Weights[row]
	}
	if weight == 0 {
		return
	}
	number := math.NaN()
	if p.Numbers != nil {
		number = p.Numbers[row]
	}
	e.losses.add(e.node, marginal, Outcome{truth, predicted}, number, weight)
	e.baseline.add(e.node, p.Baseline, Outcome{truth, e.usual}, number, weight)
	e.result.Confusion[Outcome{truth, predicted}] += weight
	tenth.weight += weight
	tenth.probability += weight * marginal[predicted]
	if predicted == truth {
		tenth.right += weight
	}
	e.weighed = append(e.weighed, weighedRow{row, weight})
}

func (s *lossSums) add(node *model.Node, marginal []float64, outcome Outcome, number, weight float64) {
	truth := outcome.Truth
	s.weight += weight
	if outcome.Predicted == truth {
		s.right += weight
	}
	s.logLoss -= weight * math.Log(marginal[truth])
	squares := 0.0
	for state, distance := range marginal {
		if state == int(truth) {
			distance--
		}
		squares += distance * distance
	}
	s.brier += weight * squares
	if len(node.Values) > 0 {
		if math.IsNaN(number) {
			number = node.Values[truth]
		}
		miss := node.Mean(marginal) - number
		s.squares += weight * miss * miss
	}
}

func (s *lossSums) means(node *model.Node) Losses {
	losses := Losses{s.right / s.weight, s.logLoss / s.weight, s.brier / s.weight, math.NaN()}
	if len(node.Values) > 0 {
		losses.RMSE = math.Sqrt(s.squares / s.weight)
	}
	return losses
}

// Result ends the evaluation.
func (e *Evaluator) Result(ctx context.Context) (*Result, error) {
	defer e.memory.Release()
	result := e.result
	result.Losses, result.Baseline = e.losses.means(e.node), e.baseline.means(e.node)
	for _, t := range e.tenths {
		if t.rows > 0 {
			result.Calibration = append(result.Calibration, Tenth{t.probability / t.weight, t.right / t.weight, t.rows})
		}
	}
	for _, sides := range e.scores {
		positives, negatives := sides[1].points(), sides[0].points()
		result.AUC = append(result.AUC, chanceAbove(positives, negatives))
		if len(e.scores) <= mostCurves {
			result.ROC = append(result.ROC, rocCurve(positives, negatives))
		}
		if err := budget.Yield(ctx); err != nil {
			return nil, err
		}
	}
	return &result, nil
}
