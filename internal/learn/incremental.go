package learn

import (
	"context"
	"math"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/learn/gaps"
	"github.com/bayesd/bayesd/internal/learn/tally"
	"github.com/bayesd/bayesd/internal/model"
)

// FitMemory is what a model's fits pass on to each other, one at a time. Losing it costs one
// full fit. The zero value is ready. Its share of the budget is given back when it is collected.
type FitMemory struct{ cache *Cache[summary] }

func (m *FitMemory) summary() *summary {
	if m == nil || m.cache == nil {
		return nil
	}
	return m.cache.Get()
}

// keep replaces the summary, with nil too.
func (m *FitMemory) keep(ctx context.Context, s *summary) {
	switch {
	case m == nil:
	case s != nil:
		if m.cache == nil {
			m.cache = new(Cache[summary])
			runtime.AddCleanup(m, (*Cache[summary]).Clear, m.cache)
		}
		m.cache.Put(ctx, s, s.bytes())
	case m.cache != nil:
		m.cache.Clear()
	}
}

// summary stands in for the rows of a full fit. Later fits visit only the rows that have come or
// gone since (Neal and Hinton, 1998) and a subsample, which tells how the old rows respond to them.
// Where a subsample would save little, they visit all the old rows, and save preparing them.
type summary struct {
	spec   *model.Spec
	rows   model.RowSet
	fades  model.Product
	weight float64 // of all rows, complete or not
	hidden bool    // some node is

	part         *gaps.Part
	outside      model.Delta
	all          standIn
	sample, twin *standIn         // drawn independently, so that their difference shows their error; or all and nil
	shortfall    float64          // of the sample's log-likelihood
	barren       infer.FlatTables // the counts that a textbook step has beyond a collapsed one
}

// standIn is a subsample of a summary's rows, or without one all of them.
type standIn struct {
	gaps.Subsample
	prepared prepared
}

// summarise returns nil if the rows are too few to repay it. The expectation must be collapsed.
func (e *em) summarise(
	ctx context.Context, engine *infer.Engine, rows model.Rows, tables infer.FlatTables,
) (*summary, error) {
	if !e.problem.MaySubsample(rows) {
		return nil, nil
	}
	memory, err := budget.Reserve(ctx, e.problem.DesignBytes(rows))
	if model.CodeOf(err) == model.TooComplex {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer memory.Release()
	s := &summary{part: e.problem.Part, outside: e.outside, barren: infer.NewFlatTables(tables.Network)}
	likelihood, err := e.expectation.Expect(ctx, tables, s.barren)
	if err != nil {
		return nil, err
	}
	design, err := e.problem.NewDesign(ctx, engine, rows, tables, s.barren)
	if err != nil || likelihood.Impossible {
		return nil, err
	}
	if design == nil {
		s.sample = &s.all
		return s, nil
	}
	s.sample, s.twin = new(standIn), new(standIn)
	for i, standIn := range []*standIn{s.sample, s.twin} {
		subsample, err := design.Subsample(ctx, uint64(1+i))
		if err != nil {
			return nil, err
		}
		standIn.Subsample = *subsample
	}
	s.shortfall = likelihood.Guarded - s.sample.Likelihood.Guarded
	return s, nil
}

// finish takes the model that was fitted, and the counts of a textbook step from the tables of summarise.
func (s *summary) finish(m *model.Model, textbook infer.FlatTables, hidden bool) {
	s.spec, s.rows, s.fades, s.weight, s.hidden = m.Spec, m.Incomplete, m.Fades, m.TotalWeight(), hidden
	floats.SubTo(s.barren.Cells, textbook.Cells, s.barren.Cells)
}

func (s *summary) bytes() int64 {
	bytes := s.part.TableBytes(1) + 12*int64(len(s.outside.Cells))
	if s.twin != nil {
		bytes += s.sample.Bytes() + s.twin.Bytes()
	}
	return bytes
}

// update is a fit of the changes since a summary.
type update struct {
	*summary
	engine         *infer.Engine
	fade           float64
	added, removed model.Rows
}

const (
	// mostAnchors is how often one update passes over all rows before it gives way to a full fit.
	mostAnchors = 6
	// fewChanges is how many rows may come and go whatever the subsample's size.
	fewChanges = 1000
	// mostMoved is the share of the weight that may come and go before the summary's barren counts are outdated.
	mostMoved = 0.05
)

// fitChanges returns nil if too much has changed for the summary to reach the tolerance.
func (p *Posterior) fitChanges(
	ctx context.Context, engine *infer.Engine, options FitOptions, s *summary,
) (*FitResult, error) {
	u := &update{summary: s, engine: engine, fade: p.Fades.Since(s.fades)}
	if !u.findChanges(p) {
		return nil, nil
	}
	outside, err := u.countOutside(ctx, p)
	if err != nil {
		return nil, err
	}
	u.added, u.removed = s.part.Project(u.added), s.part.Project(u.removed)
	var memory budget.Reservation
	defer memory.Release()
	if err := memory.Grow(ctx, s.part.TableBytes(5)); err != nil {
		return nil, err
	}
	e, err := p.newEM(ctx, s.part, outside, options, &memory)
	if err != nil {
		return nil, err
	}
	warm := &starts{posterior: p, problem: e.problem, count: 1, hidden: make([]bool, len(s.part.Network.Nodes))}
	tables, err := warm.tables(ctx, 0)
	if err != nil {
		return nil, err
	}
	result, err := u.converge(ctx, e, &tables)
	if result != nil || err != nil || s.twin == nil {
		return result, err
	}
	all, err := u.open(ctx, &s.all)
	if err != nil {
		return nil, err
	}
	defer all.Close()
	for anchors := 0; anchors < mostAnchors && result == nil && err == nil; anchors++ {
		if anchors == 2 { // a sample that overweighs a row in a rare cell overshoots again after each anchor
			u.sample, u.twin = u.twin, u.sample
		}
		if err := u.anchor(ctx, all, tables); err != nil {
			return nil, err
		}
		result, err = u.converge(ctx, e, &tables)
	}
	return result, err
}

// converge runs EM from the tables, which it replaces. It has no result unless it is within the tolerance.
func (u *update) converge(ctx context.Context, e *em, tables *infer.FlatTables) (result *FitResult, err error) {
	if e.expectation, err = u.expectation(ctx, u.sample, gaps.Collapsed); err != nil {
		return nil, err
	}
	defer e.expectation.Close()
	run := e.newRun(*tables)
	if err := run.converge(ctx); err != nil {
		return nil, err
	}
	*tables = run.tables
	distance, err := u.samplingError(ctx, run)
	if err != nil || !run.converged || distance > e.options.Tolerance {
		return nil, err
	}
	if err := u.addBarren(ctx, run); err != nil {
		return nil, err
	}
	if result, err = e.result(ctx, run); err != nil {
		return nil, err
	}
	result.Incremental = true
	floats.AddConst(u.fade*u.shortfall, result.LogLikelihoods)
	result.FinalLogLikelihood += u.fade * u.shortfall
	return result, nil
}

// open returns the collapsed expectation of a stand-in's rows.
func (u *update) open(ctx context.Context, s *standIn) (gaps.Expectation, error) {
	return s.prepared.borrow(ctx, func() (gaps.Expectation, error) {
		rows := s.Rows
		if s == &u.all {
			memory, err := budget.Reserve(ctx, gaps.RowBytes(u.rows.Len(), len(u.spec.Priors)+len(u.part.Network.Nodes)))
			if err != nil {
				return nil, err
			}
			defer memory.Release()
			rows = u.part.Project(u.rows.Rows())
		}
		return gaps.Prepare(ctx, u.engine, u.part.Network, rows, gaps.Collapsed)
	})
}

// anchor makes the subsamples exact under the tables, by one pass over all the summary's rows.
func (u *update) anchor(ctx context.Context, all gaps.Expectation, tables infer.FlatTables) error {
	counts := infer.NewFlatTables(tables.Network)
	likelihood, err := all.Expect(ctx, tables, counts)
	if err != nil {
		return err
	}
	sample, err := u.anchored(ctx, u.sample, tables, counts)
	if err != nil {
		return err
	}
	twin, err := u.anchored(ctx, u.twin, tables, counts)
	if err != nil {
		return err
	}
	u.sample.Subsample, u.twin.Subsample, u.shortfall = sample, twin, likelihood.Guarded-sample.Likelihood.Guarded
	return nil
}

// anchored returns a copy, so that a failure leaves the summary whole.
func (u *update) anchored(ctx context.Context, s *standIn, tables, counts infer.FlatTables) (gaps.Subsample, error) {
	subsample := s.Subsample
	own, err := u.open(ctx, s)
	if err != nil {
		return subsample, err
	}
	defer own.Close()
	err = subsample.Anchor(ctx, own, tables, counts)
	return subsample, err
}

// findChanges reports whether the rows that have come or gone are few, and within the summary's part.
func (u *update) findChanges(p *Posterior) bool {
	most := max(fewChanges, u.sample.Rows.Len()/2)
	if p.Spec != u.spec || p.Model.Fit == nil || p.Incomplete.Len() > u.rows.Len()+most || u.fade > 1 {
		return false
	}
	if u.hidden && hasDoubled(p.fittedWeight(), p.IncompleteWeight) {
		return false
	}
	before := u.rows.Faded(u.fade, p.TotalWeight())
	changed := before.Differences(p.Incomplete)
	if changed.Len() > most || !u.part.Admits(changed) {
		return false
	}
	u.added.Width, u.removed.Width = changed.Width, changed.Width
	for i, weight := range changed.Weights {
		row := changed.Row(i)
		if gain := weight - before.Weight(row); gain > 0 {
			u.added.Append(row, gain)
		} else {
			u.removed.Append(row, -gain)
		}
	}
	moved := 2*model.Sum(u.removed.Weights) + math.Abs(p.TotalWeight()-u.fade*u.weight)
	return moved < mostMoved*p.TotalWeight()
}

func (u *update) countOutside(ctx context.Context, p *Posterior) (model.Delta, error) {
	added, err := p.countOutside(ctx, u.part, u.added)
	if err != nil {
		return added, err
	}
	removed, err := p.countOutside(ctx, u.part, u.removed)
	held := model.Counts{}.Plus(tally.AddScaled(added, u.fade, u.outside))
	for i, cell := range removed.Cells { // leave no residue of rounding
		if count := held.At(int(cell)); model.Less(count, removed.Weights[i]) == 0 {
			removed.Weights[i] = count
		}
	}
	return held.Minus(removed).Delta(), err
}

// expectation returns that of the changes, plus the collapsed one of a stand-in unless it is nil.
func (u *update) expectation(ctx context.Context, older *standIn, purpose gaps.Purpose) (gaps.Expectation, error) {
	sum := new(gaps.Combination)
	factors := []float64{1, -1}
	for i, rows := range []model.Rows{u.added, u.removed} {
		if rows.Len() == 0 {
			continue
		}
		term, err := gaps.Prepare(ctx, u.engine, u.part.Network, rows, purpose)
		if err != nil {
			sum.Close()
			return nil, err
		}
		sum.Add(term, factors[i])
	}
	if older == nil {
		return sum, nil
	}
	term, err := u.open(ctx, older)
	if err != nil {
		sum.Close()
		return nil, err
	}
	sum.Add(term, u.fade)
	sum.Offset = tally.AddScaled(model.Delta{}, u.fade, older.Offset)
	return sum, nil
}

// expect returns the counts of one pass over an expectation.
func (u *update) expect(
	ctx context.Context, older *standIn, purpose gaps.Purpose, tables infer.FlatTables,
) (infer.FlatTables, error) {
	counts := infer.NewFlatTables(tables.Network)
	expectation, err := u.expectation(ctx, older, purpose)
	if err != nil {
		return counts, err
	}
	defer expectation.Close()
	_, err = expectation.Expect(ctx, tables, counts)
	return counts, err
}

// samplingError estimates how far a run's fixed point is from that of all rows. It repeats the
// last step with the twin. The two differ by √2 times the error of one, which EM then amplifies.
func (u *update) samplingError(ctx context.Context, run *emRun) (float64, error) {
	if u.twin == nil {
		return 0, nil
	}
	tables, err := u.expect(ctx, u.twin, gaps.Collapsed, run.earlier)
	run.em.problem.PseudoCounts(tables, tables)
	run.em.problem.Normalise(tables)
	return floats.Distance(tables.Cells, run.tables.Cells, math.Inf(1)) / math.Sqrt2 * slices.Max(run.inverseRates), err
}

// addBarren gives a run's counts those of the rows in which a node is barren. They
// are shared within each table row as that row predicts, so they move no probability.
func (u *update) addBarren(ctx context.Context, run *emRun) error {
	barren, err := u.expect(ctx, nil, gaps.Textbook, run.tables)
	if err != nil {
		return err
	}
	collapsed, err := u.expect(ctx, nil, gaps.Collapsed, run.tables)
	floats.Sub(barren.Cells, collapsed.Cells)
	floats.AddScaled(barren.Cells, u.fade, u.barren.Cells)
	network := u.part.Network
	for node := range network.Nodes {
		counts, table, width := run.counts.Table(node), run.tables.Table(node), network.Arity(node)
		for at := 0; at < len(table); at += width {
			weight := model.Sum(barren.Table(node)[at : at+width])
			floats.AddScaled(counts[at:at+width], weight, table[at:at+width])
		}
	}
	return err
}
