package analysis

import (
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/learn/uncertainty"
	"github.com/bayesd/bayesd/internal/parallel"
)

// Risk is how one option fares over the posterior of the tables.
type Risk struct {
	Lower, Upper    float64 // of its expected utility
	ProbabilityBest float64
	ExpectedLoss    float64 // against the best option of each draw
}

// measureRisks evaluates all options under each drawn set of tables, keeping the policies of best.
func (d *decider) measureRisks(best *infer.PreparedDiagram) error {
	sampler, err := uncertainty.NewSampler(d.ctx, d.engine, d.Posterior, d.problem.Seed)
	if err != nil {
		return err
	}
	draws, count := sampler.StratifiedDraws(d.problem.Interval), len(d.Options)
	memory, err := budget.Reserve(d.ctx, 8*int64(draws)*int64(count+1))
	if err != nil {
		return err
	}
	defer memory.Release()
	drawn, workers := make([]float64, draws*count), parallel.Cores() // by draw, then by option
	err = parallel.Workers(d.ctx, workers, func(ctx context.Context, worker int) error {
		from, to := parallel.Share(draws, worker, workers)
		return d.drawOptions(ctx, best, sampler, from, drawn[from*count:to*count])
	})
	if err != nil {
		return err
	}
	d.Risks, d.IntervalMethod = make([]Risk, count), sampler.Method()
	for draw := range slices.Chunk(drawn, count) {
		d.compare(draw, float64(draws))
	}
	own := make([]float64, draws)
	for option := range d.Risks {
		if err := budget.Yield(d.ctx); err != nil {
			return err
		}
		for index := range own {
			own[index] = drawn[index*count+option] / 2 // so that no difference overflows
		}
		risk := &d.Risks[option]
		lower, upper := uncertainty.SampleInterval(own, d.problem.Interval)
		risk.Lower, risk.Upper = finite(2*lower), finite(2*upper)
		risk.ProbabilityBest /= float64(draws)
	}
	return nil
}

// drawOptions fills drawn with the options' expected utilities in the draws from first on.
func (d *decider) drawOptions(
	ctx context.Context, best *infer.PreparedDiagram, sampler *uncertainty.Sampler, first int, drawn []float64,
) error {
	diagram := d.diagram
	diagram.HeldTables = 1
	prepared, err := d.engine.PrepareDiagram(ctx, d.Network, d.Posterior, diagram)
	if err != nil {
		return err
	}
	defer prepared.Close()
	prepared.Adopt(best)
	stratified, err := sampler.Stratified(ctx, prepared.Nodes(), d.problem.Interval)
	if err != nil {
		return err
	}
	tables := prepared.NewTables()
	for i := range len(drawn) / len(d.Options) {
		for _, node := range prepared.Nodes() {
			if i > 0 && !d.Priors[node].Learns() {
				continue
			}
			if err := stratified.Draw(first+i, int(node), tables.Table(int(node))); err != nil {
				return err
			}
		}
		if err := options(prepared, tables, d.utilities, drawn[i*len(d.Options):][:len(d.Options)]); err != nil {
			return err
		}
	}
	return nil
}

// compare adds one of so many draws to the risks. Options within rounding of the best share its win.
func (d *decider) compare(draw []float64, draws float64) {
	best, winners := slices.Index(draw, slices.Max(draw)), 0.0
	loss := func(option int) float64 {
		return difference(draw[best], draw[option], max(d.sizes[best], d.sizes[option]))
	}
	for option := range draw {
		if loss(option) == 0 {
			winners++
		}
	}
	for option := range draw {
		risk := &d.Risks[option]
		risk.ExpectedLoss = finite(risk.ExpectedLoss + loss(option)/draws)
		if loss(option) == 0 {
			risk.ProbabilityBest += 1 / winners
		}
	}
}
