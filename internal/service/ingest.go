package service

import (
	"context"

	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	"github.com/bayesd/bayesd/internal/store"
)

// Upload is the rows of one request, counted but not yet committed.
type Upload struct {
	*model.Batch
	IgnoredColumns []string

	seen  *model.Model
	score learn.Score
}

// Count reads rows to their end, against one version of a model.
func (s *Service) Count(ctx context.Context, seen *learn.Posterior, source dataset.Source, options dataset.Options) (*Upload, error) {
	counter := learn.NewCounter(ctx, seen, s.Limits.IncompleteRows)
	summary, err := dataset.Read(ctx, source, seen.Network, options, counter.Add)
	if err != nil {
		return nil, err
	}
	upload := &Upload{IgnoredColumns: summary.IgnoredColumns, seen: seen.Model}
	upload.Batch, upload.score, err = counter.Finish()
	return upload, err
}

// Learn commits an upload, after fading what was learned before. write holds
// the key and the receipt, if any.
func (s *Service) Learn(ctx context.Context, write store.Write, upload *Upload, fade float64, fitLater bool) (store.Result, error) {
	if err := learn.CheckFittable(ctx, s.Engine, upload.Batch); err != nil {
		return store.Result{}, err
	}
	write.Model, write.Edit = upload.seen.Name, edit.Learn(upload.seen, upload.Batch, fade, fitLater, s.Limits.Model())
	result, err := s.Store.Commit(ctx, write)
	if err == nil && !result.Repeated {
		s.Metrics.ingested(write.Model, upload.Rows, upload.score)
	}
	return result, err
}

// Retract subtracts an upload. write holds the key and the receipt, if any.
func (s *Service) Retract(ctx context.Context, write store.Write, upload *Upload, weighted bool) (store.Result, error) {
	write.Model, write.Edit = upload.seen.Name, edit.Retract(upload.seen, upload.Batch, weighted)
	return s.Store.Commit(ctx, write)
}

// createLearned creates a model together with its first rows.
func (s *Service) createLearned(ctx context.Context, name string, spec *model.Spec, batch *model.Batch) (*learn.Posterior, error) {
	if err := learn.CheckFittable(ctx, s.Engine, batch); err != nil {
		return nil, err
	}
	result, err := s.Store.Commit(ctx, store.Write{Model: name, Edit: edit.CreateLearned(spec, batch, s.Limits.Model())})
	if err != nil {
		return nil, err
	}
	s.Metrics.ingested(name, batch.Rows, learn.Score{})
	return result.After, nil
}

// untrained returns a model without data that is in no store.
func untrained(spec *model.Spec) *learn.Posterior {
	return learn.NewPosterior(&model.Model{Spec: spec})
}
