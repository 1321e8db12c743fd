package uncertainty

import (
	"context"
	"encoding/binary"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
)

// Predictor is the posterior's Predictor, and also gives each row the intervals that a query with its cells would get.
// Rows that agree in the cells which the targets depend on share one query.
func Predictor(engine *infer.Engine, p *learn.Posterior, targets []int, level float64) learn.Answerer {
	predict := p.Predictor(engine, targets)
	rows := &rowIntervals{engine: engine, posterior: p, targets: targets, level: level}
	bytes := 200 + 6*len(p.Network.Nodes)
	for _, target := range targets {
		bytes += 3 * (24 + 8*p.Network.Arity(target))
	}
	rows.known, _ = lru.New[string, *learn.Answer](1 + budget.FreeBytes/bytes) // fails only for a size ≤ 0
	return func(ctx context.Context, block *model.Block, answers *model.Answers) error {
		if err := predict(ctx, block, answers); err != nil {
			return err
		}
		return rows.fill(ctx, block, answers)
	}
}

// rowIntervals is what the blocks of one body share.
type rowIntervals struct {
	engine    *infer.Engine
	posterior *learn.Posterior
	targets   []int
	level     float64
	known     *lru.Cache[string, *learn.Answer] // by evidence; nil if it is too complex
}

func (r *rowIntervals) fill(ctx context.Context, block *model.Block, answers *model.Answers) error {
	answers.Lower, answers.Upper = shapedLike(answers.Marginals), shapedLike(answers.Marginals)
	border := borderFinder{network: r.posterior.Network, block: block, seenIn: make([]int, len(r.posterior.Priors))}
	var pacer budget.Pacer
	var key []byte
	for row := range block.Len {
		if answers.Failed[row] != "" {
			continue
		}
		observed := border.find(row, r.targets)
		key = key[:0]
		for _, a := range observed {
			key = binary.AppendUvarint(key, uint64(a.Node)<<16|uint64(a.State))
		}
		answer, err := r.answerTo(ctx, string(key), observed)
		if err != nil {
			return err
		}
		setIntervals(answers, row, answer)
		if err := pacer.Visit(ctx, len(border.gaps)+len(observed)); err != nil {
			return err
		}
	}
	return nil
}

func (r *rowIntervals) answerTo(ctx context.Context, key string, observed []model.Assignment) (*learn.Answer, error) {
	if answer, found := r.known.Get(key); found {
		return answer, nil
	}
	if err := budget.Yield(ctx); err != nil {
		return nil, err
	}
	query := learn.Query{Evidence: model.Evidence{Observed: observed}, Targets: r.targets, Interval: r.level}
	answer, err := Query(ctx, r.engine, r.posterior, query)
	if err != nil && model.CodeOf(err) != model.TooComplex {
		return nil, err
	}
	r.known.Add(key, answer)
	return answer, nil
}

// borderFinder finds the observed cells of a row that separate some nodes from all its other ones.
type borderFinder struct {
	network *model.Network
	block   *model.Block
	seenIn  []int // by node: 1 + the last row in which it was reached

	gaps     []int
	observed []model.Assignment
}

// find spreads from each gap to its Markov blanket. Its result is valid until the next call.
func (f *borderFinder) find(row int, targets []int) []model.Assignment {
	f.gaps, f.observed = f.gaps[:0], f.observed[:0]
	f.reach(row, targets)
	for next := 0; next < len(f.gaps); next++ {
		gap := f.gaps[next]
		f.reach(row, f.network.Nodes[gap].Parents)
		f.reach(row, f.network.Children[gap])
		for _, child := range f.network.Children[gap] {
			f.reach(row, f.network.Nodes[child].Parents)
		}
	}
	return f.observed
}

func (f *borderFinder) reach(row int, nodes []int) {
	for _, node := range nodes {
		if f.seenIn[node] == 1+row {
			continue
		}
		f.seenIn[node] = 1 + row
		if state := f.block.Column(node)[row]; state == model.Missing {
			f.gaps = append(f.gaps, node)
		} else {
			f.observed = append(f.observed, model.Assignment{Node: node, State: state})
		}
	}
}

func shapedLike(lists [][]float64) [][]float64 {
	like := make([][]float64, len(lists))
	for i, list := range lists {
		like[i] = make([]float64, len(list))
	}
	return like
}

func setIntervals(answers *model.Answers, row int, answer *learn.Answer) {
	if answer == nil {
		answers.Failed[row] = model.TooComplex
		return
	}
	for i, lower := range answer.Lower {
		copy(answers.Lower[i][row*len(lower):], lower)
		copy(answers.Upper[i][row*len(lower):], answer.Upper[i])
	}
}
