package learn

import (
	"context"

	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
)

// Query asks for the posterior predictive distribution of some nodes.
type Query struct {
	model.Evidence
	Targets     []int
	Joint       bool
	LogEvidence bool
	Interval    float64 // the level of credible intervals, or 0 for none
	Sampling    bool    // estimate from Samples samples, in place of the exact answer
	Samples     int
	Seed        uint64
	Room        *infer.Room // for the marginals, or nil
}

// Answer answers a Query. Lists of lists go by target, then by state.
type Answer struct {
	infer.Result
	Lower, Upper   [][]float64
	IntervalMethod string
}

// Query answers under the predictive tables, which with complete data gives
// exactly the posterior predictive. Package uncertainty adds the intervals.
func (p *Posterior) Query(ctx context.Context, engine *infer.Engine, query Query) (*Answer, error) {
	question := infer.Question{
		Evidence: query.Evidence, Targets: query.Targets, Joint: query.Joint, LogEvidence: query.LogEvidence,
		Room: query.Room,
	}
	answer := new(Answer)
	var err error
	switch {
	case query.Sampling && query.Interval > 0:
		err = model.Errorf(model.Invalid, `"interval" needs the exact method; leave out either it or "method": "sampling"`)
	case query.Sampling:
		answer.Result, err = engine.Estimate(ctx, p.Network, p, question, max(query.Samples, 1), query.Seed)
	default:
		answer.Result, err = engine.Ask(ctx, p.Network, p, question)
	}
	if err != nil {
		return nil, err
	}
	return answer, nil
}

// Answerer answers each row of a block. It is safe for concurrent use.
type Answerer = func(context.Context, *model.Block, *model.Answers) error

// Predictor gives the marginals of the targets, with every cell that is not Missing as evidence.
func (p *Posterior) Predictor(engine *infer.Engine, targets []int) Answerer {
	return func(ctx context.Context, block *model.Block, answers *model.Answers) error {
		return engine.Predict(ctx, p.Network, p, targets, block, answers)
	}
}

// Imputer fills each row's gaps, in place, with their most probable joint states.
func (p *Posterior) Imputer(engine *infer.Engine) Answerer {
	return func(ctx context.Context, block *model.Block, answers *model.Answers) error {
		return engine.Impute(ctx, p.Network, p, block, answers)
	}
}

// Scorer gives each row's log-likelihood, without its weight.
func (p *Posterior) Scorer(engine *infer.Engine) Answerer {
	return func(ctx context.Context, block *model.Block, answers *model.Answers) error {
		return engine.Score(ctx, p.Network, p, block, answers)
	}
}

// Simulator draws rows from the predictive tables. It is safe for concurrent use.
type Simulator struct {
	sampler *infer.Sampler
	network *model.Network
	hide    float64
	seed    uint64
}

// Simulator returns a Simulator of rows given the evidence, each cell blank with probability hide.
func (p *Posterior) Simulator(
	ctx context.Context, engine *infer.Engine, evidence model.Evidence, hide float64, seed uint64,
) (*Simulator, error) {
	sampler, err := engine.NewSampler(ctx, p.Network, p, evidence)
	if err != nil {
		return nil, err
	}
	return &Simulator{sampler, p.Network, hide, seed}, nil
}

// Fill draws the rows of the block with this index. The cells that hiding leaves
// are those that the same seed gives without it.
func (s *Simulator) Fill(index int64, block *model.Block) {
	block.Gaps = false
	s.sampler.Fill(block, infer.Stream(s.seed, uint64(2*index)))
	if s.hide > 0 {
		infer.Hide(block, s.network, s.hide, infer.Stream(s.seed, uint64(2*index+1)))
	}
}

// Close frees the simulator's memory.
func (s *Simulator) Close() { s.sampler.Close() }
