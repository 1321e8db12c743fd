package service

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/job"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/structure"
)

// Search is a request to find a network for rows.
type Search struct {
	Name    string         // of the model to create, or ""
	Nodes   *model.Network // without arrows
	Rows    *model.Block
	Summary dataset.Summary
	Options structure.Options
}

type searchResult struct {
	Network           model.Definition              `json:"network"`
	Algorithm         string                        `json:"algorithm"`
	Score             Number                        `json:"score"`
	Rows              int64                         `json:"rows"`
	IgnoredColumns    []string                      `json:"ignored_columns"`
	Gaps              string                        `json:"gaps,omitzero"`
	EdgeProbabilities map[string]map[string]float64 `json:"edge_probabilities,omitzero"`
	ChainDisagreement *float64                      `json:"chain_disagreement,omitzero"`
	Model             *createdModel                 `json:"model,omitzero"`
}

type createdModel struct {
	Name        string `json:"name"`
	Version     int64  `json:"version"`
	PendingRows int64  `json:"pending_rows"`
}

// CheckVacant refuses a name that a new model cannot take.
func (s *Service) CheckVacant(name string) error {
	if _, err := s.Store.Get(name); err == nil {
		return model.Errorf(model.Conflict, "the model %s exists; delete it, or choose another name", model.Quote(name))
	}
	return model.CheckName(name)
}

// StartSearch checks a search and starts its job.
func (s *Service) StartSearch(ctx context.Context, search Search) (job.Job, error) {
	if search.Name != "" {
		if err := s.CheckVacant(search.Name); err != nil {
			return job.Job{}, err
		}
	}
	search.Options.Limits = s.Limits.Model()
	if err := structure.Check(search.Nodes, search.Rows, search.Options); err != nil {
		return job.Job{}, err
	}
	cells := int64(search.Rows.Len) * int64(len(search.Nodes.Nodes))
	if !s.structureCells.TryAcquire(cells) {
		return job.Job{}, model.Errorf(model.Busy,
			"the rows of other structure searches fill the limit of %d cells; try again when one has ended", s.Limits.StructureCells)
	}
	task := job.Task{Kind: "structure", Model: search.Name, Run: func(ctx context.Context, report reporter) (jsontext.Value, error) {
		return s.search(ctx, search, report)
	}}
	if search.Name != "" {
		task.Exclusive = fitLock(search.Name)
	}
	started, err := s.Jobs.Start(ctx, task)
	if err != nil {
		s.structureCells.Release(cells)
		return started, err
	}
	go func() {
		s.outcome(started)
		s.structureCells.Release(cells)
	}()
	return started, nil
}

func (s *Service) search(ctx context.Context, search Search, report reporter) (jsontext.Value, error) {
	search.Options.Progress = func(fraction float64) { report(fraction, nil) }
	found, err := structure.Learn(ctx, s.Engine, search.Nodes, search.Rows, search.Options)
	if err != nil {
		return nil, err
	}
	result := searchResult{
		Network: found.Network.Definition(), Algorithm: found.Algorithm, Score: Number(found.Score),
		Rows: search.Summary.Rows, IgnoredColumns: search.Summary.IgnoredColumns, Gaps: found.Gaps,
		EdgeProbabilities: edgesByName(found.Network, found.EdgeProbabilities), ChainDisagreement: found.ChainDisagreement,
	}
	if search.Name != "" {
		if result.Model, err = s.createFound(ctx, search.Name, result.Network, search.Rows); err != nil {
			return nil, err
		}
	}
	return json.Marshal(result, json.Deterministic(true))
}

// createFound creates a model and learns its tables. Once it exists the job has
// succeeded: if the fit does not, its rows stay pending as those of any batch do.
func (s *Service) createFound(ctx context.Context, name string, definition model.Definition, rows *model.Block) (*createdModel, error) {
	spec, err := model.Compile(definition, s.Limits.Model())
	if err != nil {
		return nil, err
	}
	counter := learn.NewCounter(ctx, untrained(spec), s.Limits.IncompleteRows)
	for first, step := 0, spec.Network.BlockRows(); first < rows.Len; first += step {
		part := *rows
		part.Len, part.Cells = min(step, rows.Len-first), rows.Cells[first:]
		if rows.Weights != nil {
			part.Weights = rows.Weights[first:][:part.Len]
		}
		if err := counter.Add(&part); err != nil {
			return nil, err
		}
	}
	batch, _, err := counter.Finish()
	if err != nil {
		return nil, err
	}
	created, err := s.createLearned(ctx, name, spec, batch)
	if err != nil {
		return nil, err
	}
	if created.FitDue() {
		if fitted, err := s.fit(ctx, name, nil, func(float64, jsontext.Value) {}); err == nil {
			return &createdModel{Name: name, Version: fitted.Version}, nil
		}
	}
	return &createdModel{name, created.Version, created.PendingRows()}, nil
}

// edgesByName leaves out the edges of probability 0.
func edgesByName(network *model.Network, probabilities [][]float64) map[string]map[string]float64 {
	if probabilities == nil {
		return nil
	}
	named := make(map[string]map[string]float64, len(probabilities))
	for from, row := range probabilities {
		targets := map[string]float64{}
		for to, probability := range row {
			if probability > 0 {
				targets[network.Nodes[to].Name] = probability
			}
		}
		named[network.Nodes[from].Name] = targets
	}
	return named
}
