package service

import (
	"context"
	"time"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/job"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
)

// Learn adds rows to a model, and waits for the fit if any are incomplete.
func (s *Service) Learn(
	ctx context.Context, terms Terms, seen *Snapshot, rows Rows, params *wire.SamplesParams,
) (wire.Receipt, error) {
	if err := seen.CheckLearnable(); err != nil {
		return wire.Receipt{}, err
	}
	count := s.count
	if params.Unknown == "add" {
		count = s.countWithNewStates
	}
	counted, err := count(ctx, seen, rows, params.Reading())
	if err != nil {
		return wire.Receipt{}, err
	}
	gaps, err := counted.against.ScoreIncomplete(ctx, s.engine, counted.batch.Incomplete)
	if err != nil {
		return wire.Receipt{}, err
	}
	score := counted.score.Plus(gaps)
	later := params.Fit == "later"
	answer := counted.answer
	answer.LogLoss = new(wire.Number(score.MeanLogLoss()))
	answer.AwaitsFit = counted.batch.Incomplete.Len() > 0 && !later
	fade, limits := wire.Or(params.Fade, 1), s.Limits.Model()
	learning := edit.Learn(seen.Model, counted.batch, fade, later, limits)
	if counted.against != seen {
		report := func(added map[string][]string) { answer.AddedStates = added }
		learning = edit.LearnWithStates(seen.Model, counted.batch, fade, later, limits, report)
	}
	receipt, err := s.commit(ctx, terms, seen.Name, learning, answer.Receipt)
	if err != nil || receipt.Repeated {
		return receipt, err
	}
	s.Metrics.Ingested(seen.Name, counted.batch.Rows, score)
	if !answer.AwaitsFit {
		return receipt, nil
	}
	return s.remember(ctx, terms.Key, s.awaitFit(ctx, terms, seen.Name, answer)), nil
}

// batchWait is how long a batch waits for its fit unless it says otherwise.
const batchWait = 5 * time.Second

// awaitFit cannot fail, since the rows are committed. If no job can be started
// now, the fit is left to the background.
func (s *Service) awaitFit(ctx context.Context, terms Terms, name string, answer wire.BatchAnswer) wire.Receipt {
	started, err := s.fits.Pending(ctx, name)
	if err != nil {
		return answer.Receipt(nil)
	}
	fit := s.await(ctx, started, wire.Or(terms.Wait, batchWait))
	if fitted, err := s.store.Get(name); err == nil && fit.State == job.Done {
		answer.AwaitsFit = false
		return answer.Receipt(fitted.Model)
	}
	answer.Job = &fit
	return answer.Receipt(nil)
}

// Retract subtracts rows from a model.
func (s *Service) Retract(
	ctx context.Context, terms Terms, seen *Snapshot, rows Rows, params *wire.BatchParams,
) (wire.Receipt, error) {
	counted, err := s.count(ctx, seen, rows, params)
	if err != nil {
		return wire.Receipt{}, err
	}
	retraction := edit.Retract(seen.Model, counted.batch, params.Weight != "")
	return s.commit(ctx, terms, seen.Name, retraction, counted.answer.Receipt)
}

// Forget takes all data from a model.
func (s *Service) Forget(ctx context.Context, terms Terms, seen *Snapshot) (wire.Receipt, error) {
	return s.commit(ctx, terms, seen.Name, edit.Forget(), wire.NoContent)
}

// countedRows is the rows of one request, counted but not yet committed.
type countedRows struct {
	against *Snapshot // that they were read and scored by
	batch   *model.Batch
	score   learn.Score // of the complete rows
	answer  wire.BatchAnswer
}

// batcher turns blocks into a batch with all that its model needs. Add is safe for concurrent use.
type batcher struct {
	counts *learn.Counter
	keeper *edit.Keeper
}

func (s *Service) newBatcher(ctx context.Context, seen *Snapshot) batcher {
	return batcher{learn.NewCounter(ctx, seen, s.Limits.IncompleteRows), edit.NewKeeper(ctx, seen.Spec, s.Limits.Model())}
}

func (b batcher) Add(block *model.Block) error {
	if err := b.counts.Add(block); err != nil {
		return err
	}
	return b.keeper.Add(block)
}

func (b batcher) Finish() (*model.Batch, learn.Score, error) {
	batch, score, err := b.counts.Finish()
	if err == nil {
		b.keeper.Finish(batch)
	}
	return batch, score, err
}

// count reads rows to their end, against one version of a model.
func (s *Service) count(
	ctx context.Context, seen *Snapshot, rows Rows, params *wire.BatchParams,
) (*countedRows, error) {
	if params.Continues {
		if err := needsTime(seen, `"continues"`); err != nil {
			return nil, err
		}
	}
	if err := seen.EstimatePriors(ctx); err != nil {
		return nil, err
	}
	source, err := s.openFor(seen, rows, &params.ColumnParams)
	if err != nil {
		return nil, err
	}
	batches := s.newBatcher(ctx, seen)
	var summary dataset.Summary
	if seen.Network.Dynamics != nil {
		summary, err = countSequences(ctx, source, seen.Network, params, batches)
	} else {
		summary, err = dataset.Read(ctx, source, seen.Network, params.Options(), batches.Add)
	}
	if err != nil {
		return nil, err
	}
	batch, score, err := batches.Finish()
	if err != nil {
		return nil, err
	}
	answer := wire.BatchAnswer{Rows: batch.Rows, IncompleteRows: batch.IncompleteRows, Reading: wire.ReadingOf(summary)}
	return &countedRows{seen, batch, score, answer}, nil
}
