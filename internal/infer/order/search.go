package order

import (
	"context"
	"math"
	"math/bits"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer/splitmix"
)

// Search looks for a cheap elimination order, for as long as that pays. It counts
// work and not time, so the same problem always gets the same order. It reuses its memory.
type Search struct {
	greedy      greedy
	follower    follower
	best, trial Elimination
}

// Effort says how hard to search.
type Effort struct {
	Passes float64 // how often each cell will be visited
	Limit  float64 // an order of far more cells than this is given up
	Trials int     // if above 0: so many orders are tried, whatever they save
}

const (
	// hopelessCells is more than any machine can visit.
	hopelessCells = 1e15
	// trialCellsPerVariable is what one more order costs to find, in bucket cells that take as long to visit.
	trialCellsPerVariable = 1500
	// searchShare is the part of a plan's running time that may go into improving it.
	searchShare = 0.25
	mostTrials  = 200
	// fewTrials is how many are made while no order comes near the limit.
	fewTrials = 4
)

// Find returns an order that is valid until the next call. If hint lists all
// variables and is hard to beat, that is the order, as far as the stages allow.
func (s *Search) Find(ctx context.Context, problem *Problem, hint []int32, effort Effort) (*Elimination, error) {
	s.best.reset()
	if len(hint) == len(problem.Arity) {
		s.follower.follow(problem, hint, &s.best)
	}
	if len(hint) < len(problem.Arity) || s.best.Cells > hopelessCells {
		s.best.Cells = math.Inf(1)
	}
	random := splitmix.Source(0)
	for trial := 0; s.repays(trial, len(problem.Arity), effort); trial++ {
		if err := budget.Yield(ctx); err != nil {
			return nil, err
		}
		weigh, limit := variation(trial, problem.Arity, &random), min(s.best.Cells, hopelessCells)
		if err := s.greedy.run(ctx, problem, weigh, limit, &s.trial); err != nil {
			return nil, err
		}
		if s.trial.Cells < s.best.Cells {
			s.best, s.trial = s.trial, s.best
		}
	}
	return &s.best, nil
}

// repays reports whether the trial with this number is worth making.
func (s *Search) repays(trial, variables int, effort Effort) bool {
	trialCells, runCells := float64(trialCellsPerVariable*variables), effort.Passes*s.best.Cells
	switch {
	case effort.Trials > 0:
		return trial < effort.Trials
	case trial == 0:
		return trialCells < runCells
	case trial >= mostTrials, trial >= fewTrials && s.best.Cells > 100*effort.Limit:
		return false
	}
	return float64(trial)*trialCells < searchShare*runCells
}

// variation returns the weights of one trial: a few plain heuristics, the one that
// does best on published networks first, and then the same with noise.
func variation(trial int, arity []int32, random *splitmix.Source) weigher {
	const heuristics = 4
	return func(v int32) (weight int64, bias float64) {
		weight, bias = int64(arity[v]), 1
		switch trial % heuristics {
		case 0:
			weight = int64(bits.Len64(uint64(weight*weight*weight*weight)) - 1) // 4 × log2
			bias = 1 / float64(weight)
		case 2:
			weight = 1
		case 3:
			bias = 1 / float64(weight)
		}
		if trial >= heuristics {
			bias *= 1 + float64(random.Next()>>11)/(1<<53)
		}
		return weight, bias
	}
}
