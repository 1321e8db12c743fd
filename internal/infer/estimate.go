package infer

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/infer/run"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

const (
	// dearSampledCells is the number of cells that is known to be dear to draw.
	dearSampledCells = 2e7
	// The samples are tallied in shares that do not depend on the number of cores, and so neither does the rounding.
	mostShares, mostTalliedCells = 64, 1 << 23
)

// Estimate answers a question by likelihood weighting (Shachter and Peot, 1990),
// which needs no more memory than the tables do.
func (e *Engine) Estimate(
	ctx context.Context, network *model.Network, tables Tables, question Question, samples int, seed uint64,
) (Result, error) {
	q := PreparedQuery{w: e.workspace(ctx, network, tables), question: question}
	defer q.Close()
	if err := q.prune(tables, purpose{}); err != nil {
		return Result{}, err
	}
	logConstant := q.logConstant(tables)
	if math.IsInf(logConstant, -1) {
		return Result{}, errImpossible
	}
	if float64(samples)*float64(1+len(q.Nodes())) > dearSampledCells {
		if err := budget.Admit(ctx); err != nil {
			return Result{}, err
		}
	}
	drawn := make([]bool, len(network.Nodes))
	for _, node := range q.w.pruner.Shape.Free {
		drawn[node] = true
	}
	sampler := Sampler{given: givenStates(&q.w.pruner.Marks)}
	defer sampler.Close()
	if err := sampler.addTables(q.w, func(node int) bool { return drawn[node] }); err != nil {
		return Result{}, err
	}
	tally, err := tallySamples(&q, &sampler, samples, seed)
	if err != nil {
		return Result{}, err
	}
	return tally.result(&q, logConstant-math.Log(float64(samples)))
}

func tallySamples(q *PreparedQuery, sampler *Sampler, samples int, seed uint64) (*weightedTally, error) {
	network, states := q.w.graph.Network, 0
	for _, node := range q.question.Targets {
		states += network.Arity(node)
	}
	sums, blockRows := 1+states+int(q.question.jointCells(network)), network.BlockRows()
	blocks := (samples-1)/blockRows + 1
	tallies := make([]weightedTally, min(blocks, mostShares, 1+mostTalliedCells/sums))
	weighers := make([]blockWeigher, min(len(tallies), parallel.Cores()))
	bytes := 8*len(tallies)*(sums+states) + len(weighers)*blockRows*(2*len(network.Nodes)+40)
	if err := q.w.reserve(int64(bytes)); err != nil {
		return nil, err
	}
	err := parallel.EachAmong(q.w.ctx, len(weighers), len(tallies), func(ctx context.Context, worker, share int) error {
		tally, weigher := &tallies[share], &weighers[worker]
		*tally = weightedTally{logUnit: -math.MaxFloat64, sums: make([]float64, sums), squares: make([]float64, 1+states)}
		if weigher.block == nil {
			weigher.block, weigher.rows = model.NewBlock(len(network.Nodes), blockRows), firstRows(nil, blockRows)
		}
		from, to := parallel.Share(blocks, share, len(tallies))
		for index := from; index < to; index++ {
			if err := budget.Yield(ctx); err != nil {
				return err
			}
			weigher.block.Len = min(blockRows, samples-index*blockRows)
			sampler.Fill(weigher.block, Stream(seed, uint64(index)))
			tally.add(q, weigher.block, weigher.logWeights(q.w))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i := range tallies[1:] {
		tallies[0].merge(&tallies[i+1])
	}
	return &tallies[0], nil
}

// blockWeigher is one goroutine's memory for samples.
type blockWeigher struct {
	block   *model.Block
	rows    []run.Row
	product rowProduct
}

// logWeights returns the log probability of the evidence given each row of the block.
func (b *blockWeigher) logWeights(w *workspace) []float64 {
	grid, rows := run.GridOf(b.block), b.rows[:b.block.Len]
	b.product.reset(model.Resized(b.product.logs, len(rows)))
	for _, node := range w.pruner.Shape.Tables {
		if w.pruner.Is(int(node), prune.Observed) {
			b.product.multiply(&grid, w.runner.Tables.Table(int(node)), w.graph.Families[node], rows)
		}
	}
	for _, node := range w.pruner.Shape.Soft {
		b.product.multiply(&grid, w.weights[node], []prune.Axis{{Node: node, Stride: 1}}, rows)
	}
	b.product.finish()
	return b.product.logs
}

// weightedTally sums the weights of samples, and their squares, by the states of
// the targets. Weights are relative to the largest so far, so none underflows.
type weightedTally struct {
	logUnit       float64
	sums, squares []float64 // the total, then each state of each target; sums then has the joint
}

func (t *weightedTally) raiseUnit(logUnit float64) {
	if logUnit > t.logUnit {
		factor := math.Exp(t.logUnit - logUnit)
		floats.Scale(factor, t.sums)
		floats.Scale(factor*factor, t.squares)
		t.logUnit = logUnit
	}
}

// add takes in a block, whose log weights it overwrites.
func (t *weightedTally) add(q *PreparedQuery, block *model.Block, weights []float64) {
	t.raiseUnit(floats.Max(weights))
	for row, logWeight := range weights {
		weights[row] = math.Exp(logWeight - t.logUnit)
	}
	t.sums[0] += floats.Sum(weights)
	t.squares[0] += floats.Dot(weights, weights)
	first := 1
	for _, node := range q.question.Targets {
		for row, state := range block.Column(node) {
			t.sums[first+int(state)] += weights[row]
			t.squares[first+int(state)] += weights[row] * weights[row]
		}
		first += q.w.graph.Arity(node)
	}
	if !q.question.Joint {
		return
	}
	for row, weight := range weights {
		cell := 0
		for _, node := range q.question.Targets {
			cell = cell*q.w.graph.Arity(node) + int(block.Column(node)[row])
		}
		t.sums[first+cell] += weight
	}
}

func (t *weightedTally) merge(other *weightedTally) {
	t.raiseUnit(other.logUnit)
	other.raiseUnit(t.logUnit)
	floats.Add(t.sums, other.sums)
	floats.Add(t.squares, other.squares)
}

// result gives each estimate p the larger of two standard errors: the usual
// √Σ w²(x − p)² ÷ Σ w, which is 0 when one sample has all the weight, and that of a
// proportion among n = (Σ w)² ÷ Σ w² effective samples, with one more for and against.
func (t *weightedTally) result(q *PreparedQuery, logFactor float64) (Result, error) {
	total, squares := t.sums[0], t.squares[0]
	if total == 0 {
		return Result{}, model.Errorf(model.TooComplex,
			`no sample agreed with the evidence, so it is impossible or very rare; `+
				`ask for more "samples", or use "method": "exact"`)
	}
	targets, effective := q.question.Targets, total*total/squares
	result := Result{Marginals: blankMarginals(q.w.graph, targets), StandardErrors: blankMarginals(q.w.graph, targets)}
	first := 1
	for i, marginal := range result.Marginals {
		normalise(marginal, t.sums[first:][:len(marginal)])
		for state, p := range marginal {
			if !q.w.pruner.Is(targets[i], prune.Observed) {
				usual := (t.squares[first+state]*(1-2*p) + squares*p*p) / (total * total)
				shrunk := (p*effective + 1) / (effective + 2)
				result.StandardErrors[i][state] = math.Sqrt(min(max(usual, shrunk*(1-shrunk)/effective), 0.25))
			}
		}
		first += len(marginal)
	}
	if q.question.Joint {
		result.Joint = slices.Clone(t.sums[first:])
		normalise(result.Joint, result.Joint)
	}
	if q.question.LogEvidence {
		result.LogEvidence = logFactor + t.logUnit + math.Log(total)
	}
	return result, nil
}
