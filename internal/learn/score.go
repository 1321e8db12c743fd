package learn

import (
	"context"
	"math"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/infer/dynamic"
	"github.com/bayesd/bayesd/internal/learn/gaps"
	"github.com/bayesd/bayesd/internal/model"
)

// Score says how well the tables predicted some rows.
type Score struct {
	LogLoss    float64 // Σ weight × −log P(row), over the possible rows
	Scored     float64 // their weight
	Impossible float64 // the weight of the rows of probability 0
}

// Plus returns the score of both sets of rows.
func (s Score) Plus(other Score) Score {
	return Score{s.LogLoss + other.LogLoss, s.Scored + other.Scored, s.Impossible + other.Impossible}
}

// MeanLogLoss returns the weighted mean of −log P(row). It is NaN if a row was impossible, or none has weight.
func (s Score) MeanLogLoss() float64 {
	if s.Impossible > 0 {
		return math.NaN()
	}
	return s.LogLoss / s.Scored
}

// ScoreIncomplete scores rows with their gaps summed out. It refuses what CheckFittable does.
func (p *Posterior) ScoreIncomplete(ctx context.Context, engine *infer.Engine, whole model.Rows) (Score, error) {
	var score Score
	if whole.Len() == 0 {
		return score, nil
	}
	if p.Network.Dynamics != nil {
		return p.scoreSequences(ctx, engine, whole)
	}
	var memory budget.Reservation
	defer memory.Release()
	part, rows, err := gaps.Cut(ctx, p.Network, whole, &memory)
	if err != nil {
		return score, err
	}
	if err := memory.Grow(ctx, part.TableBytes(1)+16*int64(rows.Len())); err != nil {
		return score, err
	}
	logs, err := p.logLikelihoods(ctx, engine, part, rows)
	if err == nil {
		err = p.findImpossibleOutside(ctx, part, whole, logs)
	}
	if err != nil {
		return score, err
	}
	possible := model.Rows{Width: whole.Width, Cells: whole.Cells, Weights: make([]float64, whole.Len())}
	for row, weight := range whole.Weights {
		if math.IsInf(logs[row], -1) {
			score.Impossible += weight
			continue
		}
		possible.Weights[row] = weight
		score.Scored += weight
		score.LogLoss += weight * max(-logs[row], 0)
	}
	outside, err := p.countOutside(ctx, part, possible)
	if err != nil {
		return score, err
	}
	loss, err := p.logLoss(ctx, outside)
	score.LogLoss += loss
	return score, err
}

// scoreSequences scores each step given the earlier ones. From an impossible step on, all count as impossible.
func (p *Posterior) scoreSequences(ctx context.Context, engine *infer.Engine, sequences model.Rows) (Score, error) {
	var score Score
	answers, err := dynamic.Model{Engine: engine, Network: p.Network, Tables: p}.Score(ctx, sequences, false)
	if err != nil {
		return score, err
	}
	nodes := len(p.Network.Step().Nodes)
	for i, weight := range sequences.Weights {
		from, to := sequences.Start(i)/nodes+1, sequences.Start(i+1)/nodes
		score.LogLoss += weight * max(-answers.LogLikelihoods[i], 0)
		score.Scored += weight * float64(answers.FailedFrom[i]-from)
		score.Impossible += weight * float64(to-answers.FailedFrom[i])
	}
	if score.Impossible > 0 { // some steps have not been passed
		return score, dynamic.Check(ctx, engine, p.Network, sequences)
	}
	return score, nil
}

// logLikelihoods returns that of each of a part's rows under its share of the predictive tables.
func (p *Posterior) logLikelihoods(
	ctx context.Context, engine *infer.Engine, part *gaps.Part, rows model.Rows,
) ([]float64, error) {
	if err := engine.CheckRows(ctx, part.Network, rows); err != nil {
		return nil, err
	}
	tables, err := part.Gather(ctx, p.Predictive)
	if err != nil {
		return nil, err
	}
	if ignoreParents(tables) {
		return independentLogLikelihoods(ctx, tables, rows)
	}
	logs := make([]float64, rows.Len())
	return logs, gaps.EachBlock(ctx, part.Network, rows, func(ctx context.Context, first int, block *model.Block) error {
		var answers model.Answers
		err := engine.Score(ctx, part.Network, tables, block, &answers)
		copy(logs[first:], answers.LogLikelihoods)
		return err
	})
}

// ignoreParents reports whether each table has the same row throughout, as before a model's first batch.
func ignoreParents(tables infer.FlatTables) bool {
	for node := range tables.Network.Nodes {
		table, width := tables.Table(node), tables.Network.Arity(node)
		if !slices.Equal(table[width:], table[:len(table)-width]) {
			return false
		}
	}
	return true
}

// independentLogLikelihoods needs no inference, since the tables ignore their parents.
func independentLogLikelihoods(ctx context.Context, tables infer.FlatTables, rows model.Rows) ([]float64, error) {
	entries := make([][]float64, rows.Width) // by node, and state + 1, which wraps Missing around to 0
	for node := range entries {
		entries[node] = make([]float64, 1+tables.Network.Arity(node))
		for state, probability := range tables.Table(node)[:tables.Network.Arity(node)] {
			entries[node][state+1] = math.Log(probability)
		}
	}
	logs := make([]float64, rows.Len())
	var pacer budget.Pacer
	for row := range logs {
		total := 0.0
		for node, state := range rows.Row(row) {
			total += entries[node][state+1]
		}
		logs[row] = total
		if err := pacer.Visit(ctx, rows.Width); err != nil {
			return nil, err
		}
	}
	return logs, nil
}

// findImpossibleOutside sets to −∞ the logs of the rows that meet a zero in a table that the part lacks.
func (p *Posterior) findImpossibleOutside(ctx context.Context, part *gaps.Part, rows model.Rows, logs []float64) error {
	var doubtful []int
	for node := range p.Priors {
		if !part.HasTable(node) && !p.Priors[node].Positive {
			doubtful = append(doubtful, node)
		}
	}
	if doubtful == nil {
		return nil
	}
	return gaps.EachBlock(ctx, p.Network, rows, func(_ context.Context, first int, block *model.Block) error {
		zeros := zeroFinder{posterior: p}
		for _, node := range doubtful {
			whole := p.Network.TableSize(node) <= rows.Len()
			zeros.find(block, node, whole, func(row int) { logs[first+row] = math.Inf(-1) })
		}
		return nil
	})
}

// zeroFinder is one goroutine's memory for finding the rows that the predictive tables call impossible.
type zeroFinder struct {
	posterior *Posterior
	cells     []int32
	row       []float64
}

// find calls found with each row that meets a zero in a node's table. whole
// says that the rows are many enough to repay deriving all of that table.
func (z *zeroFinder) find(block *model.Block, node int, whole bool, found func(row int)) {
	p := z.posterior
	whole = whole || !p.Priors[node].Learns()
	if p.Priors[node].Positive || whole && p.Positive(node) {
		return
	}
	var table []float64
	if whole {
		table = p.Table(node)
	}
	z.cells = p.Network.FamilyCells(z.cells, block, node)
	for row, cell := range z.cells {
		if cell >= 0 && (whole && table[cell] == 0 || !whole && z.isZero(node, int(cell))) {
			found(row)
		}
	}
}

// isZero derives at most one row of a table.
func (z *zeroFinder) isZero(node, cell int) bool {
	p, width := z.posterior, z.posterior.Network.Arity(node)
	if p.Counts.At(p.Network.Offset(node)+cell) >= 1 {
		return false
	}
	z.row = model.Resized(z.row, width)
	p.Predictive(z.row, node, cell/width)
	return z.row[cell%width] == 0
}

// logLoss returns Σ count × −log(entry), over the counts and entries above 0.
func (p *Posterior) logLoss(ctx context.Context, counts model.Delta) (loss float64, err error) {
	var entries []float64
	var pacer budget.Pacer
	last, lastLog := 1.0, 0.0 // entries without counts repeat
	for counted := range p.countedRows(counts.All()) {
		entries = model.Resized(entries, len(counted.counts))
		p.Predictive(entries, counted.node, counted.row)
		for state, count := range counted.counts {
			if count <= 0 || entries[state] <= 0 {
				continue
			}
			if entries[state] != last {
				last, lastLog = entries[state], math.Log(entries[state])
			}
			loss -= count * lastLog
		}
		if err := pacer.Visit(ctx, len(entries)); err != nil {
			return 0, err
		}
	}
	return loss, nil
}
