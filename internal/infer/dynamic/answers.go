package dynamic

import (
	"context"
	"math"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
)

// Model is a dynamic network with its tables, and the engine to ask it with.
type Model struct {
	Engine  *infer.Engine
	Network *model.Network
	Tables  infer.Tables
}

// Answers holds what was asked about some sequences. Its memory is reserved until Release, or until the account ends.
type Answers struct {
	// FailedFrom is, by sequence, the position from which its steps have no answer because one is impossible.
	FailedFrom     []int
	LogLikelihoods []float64   // of Score, by sequence: up to FailedFrom
	StepScores     []float64   // of Score, by position: the log-likelihood given the earlier steps
	Marginals      [][]float64 // of Predict, by target: at Place × arity + state

	memory budget.Reservation
}

// Release gives the memory back.
func (a *Answers) Release() { a.memory.Release() }

// answer calls work for each sequence, after a change has given each pattern its question.
func (m Model) answer(
	ctx context.Context, s *series, answers *Answers, change func(row []model.State), template asker,
	work func(w *walker, sequence int) error,
) error {
	c, err := newCrew(ctx, s)
	defer c.close()
	if err == nil && change != nil {
		err = s.findQuestions(ctx, change)
	}
	if err == nil {
		answers.FailedFrom, err = reserved[int](ctx, answers, s.sequences.Len())
	}
	if err != nil {
		return err
	}
	for _, w := range c.walkers {
		w.asker = template
	}
	return c.walk(ctx, m.Tables, func(w *walker, shard int) error {
		for sequence := c.shards[shard][0]; sequence < c.shards[shard][1]; sequence++ {
			_, answers.FailedFrom[sequence] = s.span(sequence)
			if err := work(w, sequence); err != nil {
				return err
			}
		}
		return w.answerAsked()
	})
}

func reserved[T int | float64](ctx context.Context, answers *Answers, count int) ([]T, error) {
	if err := answers.memory.Grow(ctx, 8*int64(count)); err != nil {
		return nil, err
	}
	return make([]T, count), nil
}

// Score returns the log-likelihood of each sequence, and with perStep that of each step.
func (m Model) Score(ctx context.Context, sequences model.Rows, perStep bool) (_ *Answers, err error) {
	s, answers := newSeries(m.Engine, m.Network, sequences, scoring), new(Answers)
	if answers.LogLikelihoods, err = reserved[float64](ctx, answers, sequences.Len()); err != nil {
		return nil, err
	}
	if perStep {
		if answers.StepScores, err = reserved[float64](ctx, answers, len(sequences.Cells)/s.nodes); err != nil {
			return nil, err
		}
	}
	return answers, m.answer(ctx, s, answers, nil, asker{}, func(w *walker, sequence int) error {
		_, err := w.walkForward(sequence, func() error {
			if perStep {
				w.scoreSegment(answers.StepScores[w.from:])
			}
			return nil
		})
		answers.LogLikelihoods[sequence], answers.FailedFrom[sequence] = w.logLikelihood, w.reached()
		return err
	})
}

func (w *walker) scoreSegment(scores []float64) {
	before := w.message(0).logSum()
	for index := 1; index < len(w.marks); index++ {
		after := w.message(index).logSum()
		scores[index-1] = min(w.marks[index].logScale+after-before, 0)
		before = after
	}
}

// Question asks for the marginals of some nodes at each step. They are given all
// cells of the earlier steps, and the cells of their own.
type Question struct {
	Targets []int
	Hide    bool // but not those of the targets in their own
	Smooth  bool // and those of the later steps; not with Hide
	Last    int  // if above 0, only so many steps at the end of each sequence are answered
}

// Place returns where the marginals of a step are, in a sequence whose steps end before the position to.
func (q *Question) Place(sequence, position, to int) int {
	if q.Last == 0 {
		return position
	}
	return (sequence+1)*q.Last - (to - position)
}

// Predict answers a question about each step.
func (m Model) Predict(ctx context.Context, sequences model.Rows, q Question) (_ *Answers, err error) {
	s := newSeries(m.Engine, m.Network, sequences, filtering)
	s.targets = slices.Compact(slices.Sorted(slices.Values(q.Targets)))
	p := &prediction{Question: q, Answers: &Answers{Marginals: make([][]float64, len(q.Targets))}, series: s}
	places := len(sequences.Cells) / s.nodes
	if q.Last > 0 {
		places = sequences.Len() * q.Last
	}
	p.byNode = make([][]float64, s.nodes)
	for i, node := range q.Targets {
		if p.byNode[node] == nil {
			if p.byNode[node], err = reserved[float64](ctx, p.Answers, places*m.Network.Arity(node)); err != nil {
				return nil, err
			}
		}
		p.Marginals[i] = p.byNode[node]
	}
	if q.Smooth {
		s.goal = smoothing
		return p.Answers, m.answer(ctx, s, p.Answers, func([]model.State) {}, asker{answer: p.write}, p.smooth)
	}
	template := asker{answer: p.write}
	if q.Hide {
		template.hidden = q.Targets
	}
	closing := func(row []model.State) {
		row[len(row)-1] |= closes
		for _, node := range template.hidden {
			row[node] = model.Missing
		}
	}
	return p.Answers, m.answer(ctx, s, p.Answers, closing, template, p.filter)
}

type prediction struct {
	Question
	*Answers
	*series
	byNode [][]float64
}

// filter also asks about a step that is impossible, since without its targets it may not be.
func (p *prediction) filter(w *walker, sequence int) error {
	first, to := p.span(sequence)
	if p.Last > 0 {
		first = to - p.Last
	}
	possible, err := w.walkForward(sequence, func() error {
		for position := max(w.from, first); position < w.reached(); position++ {
			if err := w.ask(sequence, position, w.message(position-w.from), nil); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || possible {
		return err
	}
	p.FailedFrom[sequence] = w.reached()
	if w.reached() < first {
		return nil
	}
	p.FailedFrom[sequence]++
	return w.ask(sequence, w.reached(), w.message(len(w.marks)-1), nil)
}

func (p *prediction) smooth(w *walker, sequence int) error {
	possible, err := w.walkForward(sequence, nil)
	if err != nil || !possible {
		p.FailedFrom[sequence], _ = p.span(sequence)
		return err
	}
	return w.walkBack(1, func(position, index int, mass []float64) error {
		return w.ask(sequence, position, w.message(index), mass)
	})
}

// write stores the marginals of the batch just collected.
func (p *prediction) write(w *walker) error {
	if err := w.runner.Distribute(); err != nil {
		return err
	}
	batch := w.runner.Batch
	places := make([]int, len(batch))
	for i, row := range batch {
		step, states := &w.asker.steps[row.Index], w.asker.row(row.Index)
		_, to := p.span(step.sequence)
		places[i] = p.Place(step.sequence, step.position, to)
		mayFail := step.position == p.FailedFrom[step.sequence]-1
		if mayFail && math.IsInf(w.runner.LogZ[i]+w.logConstant(step.question, states), -1) {
			p.FailedFrom[step.sequence]--
		}
		for _, node := range p.targets {
			if states[node] != model.Missing {
				p.byNode[node][places[i]*p.network.Arity(node)+int(states[node])] = 1
			}
		}
	}
	w.runner.EachMarginal(func(node int32, marginal []float64) {
		arity := len(marginal) / len(batch)
		for i, place := range places {
			own, total := p.byNode[node][place*arity:][:arity], 0.0
			for state := range own {
				own[state] = marginal[state*len(batch)+i]
				total += own[state]
			}
			for state := range own {
				own[state] /= total
			}
		}
	})
	return nil
}
