package service

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/dataset/discover"
	"github.com/bayesd/bayesd/internal/dataset/sequence"
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/job"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	"github.com/bayesd/bayesd/internal/service/fitting"
	"github.com/bayesd/bayesd/internal/service/stepwise"
	"github.com/bayesd/bayesd/internal/structure"
	"github.com/bayesd/bayesd/internal/structure/tabular"
)

// search is a request to find a network for rows.
type search struct {
	place          placement
	keepRows       bool
	ends           *model.Network // the nodes that arrows may join
	sequenceColumn string
	ids            table.Kept // by row, with that column
	tabular.Search
}

// FindStructure runs a job that finds a network for rows, and with a name makes a model of it.
func (s *Service) FindStructure(
	ctx context.Context, terms Terms, rows Rows, params *wire.StructureParams,
) (wire.Receipt, error) {
	place := placement{params.Name, params.ReplaceParams, terms.Condition}
	if terms.Key == nil { // with a key, the model may be the work of this request's own job
		if err := s.checkPlace(ctx, place); err != nil {
			return wire.Receipt{}, err
		}
	}
	class := budget.Job
	if terms.ReadOnly {
		class = budget.Spare
	}
	account := s.jobs.OpenAccount(ctx, class)
	defer account.Abandon()
	request, err := s.readSearch(account.Context, rows, params)
	if err != nil {
		return wire.Receipt{}, account.Explain(err)
	}
	request.place = place
	task := job.Task{Kind: "structure", Model: params.Name, Account: account}
	task.Run = func(ctx context.Context, report job.Reporter) (jsontext.Value, error) {
		return s.search(ctx, request, report)
	}
	if params.Name != "" {
		task.Exclusive = fitting.Lock(params.Name)
	}
	ignored := request.Table.Summary.IgnoredColumns
	if terms.ReadOnly {
		done, err := job.RunInRequest(task)
		return wire.JobAnswer{Job: done}.Receipt(ignored), err
	}
	return s.runJob(ctx, terms, ignored, func() (job.Job, error) {
		if err := s.checkPlace(ctx, place); err != nil {
			return job.Job{}, err
		}
		return s.jobs.Start(ctx, task)
	})
}

// checkPlace refuses a name that a new model cannot take.
func (s *Service) checkPlace(ctx context.Context, place placement) error {
	if place.name == "" && place.Replace {
		return model.Errorf(model.Invalid, `"replace" needs the "name" of the model to replace`)
	}
	if place.name == "" {
		return nil
	}
	if err := s.checkCondition(ctx, place.condition, place.name); err != nil {
		return err
	}
	if _, err := s.store.Get(place.name); err == nil && !place.Replace {
		return edit.NameTaken(place.name)
	}
	return model.CheckName(place.name)
}

func (s *Service) readSearch(ctx context.Context, rows Rows, params *wire.StructureParams) (*search, error) {
	if err := params.CheckDynamic(); err != nil {
		return nil, err
	}
	request := &search{keepRows: params.KeepRows, sequenceColumn: params.Sequence}
	reading := dataset.Options{Weight: params.Weight, Ignore: params.Ignore}
	reading.Steps, reading.Sequence, reading.IDs = params.Dynamic, params.Sequence, &request.ids
	request.Engine, request.Classify = s.engine, params.Classifies()
	var err error
	if request.Prior, err = params.Prior(); err != nil {
		return nil, err
	}
	if request.Folds, err = params.FoldCount(); err != nil {
		return nil, err
	}
	choices, err := params.Choices()
	if err != nil {
		return nil, err
	}
	source, err := s.open(rows, &params.ColumnParams)
	if err != nil {
		return nil, err
	}
	request.Table, err = discover.Read(ctx, source, discover.Options{
		Read:     reading,
		Choices:  choices,
		Case:     params.Case,
		Target:   params.Target,
		Grids:    request.Classify && request.Prior == nil, // many bins need the priors that smooth them
		Limits:   s.Limits.Model(),
		MaxCells: int64(s.Limits.StructureCells),
	})
	if err != nil {
		return nil, err
	}
	request.ends = request.Table.Nodes
	if params.Dynamic {
		if request.ends, err = structure.WithStepBefore(request.Table.Nodes); err != nil {
			return nil, err
		}
	}
	if request.Options, err = s.searchOptions(request, params); err != nil {
		return nil, err
	}
	if params.Dynamic {
		return request, request.gatherSequences(ctx)
	}
	return request, structure.Check(request.Table.Nodes, request.Table.Rows, request.Options)
}

func (r *search) gatherSequences(ctx context.Context) error {
	if err := structure.CheckDynamic(r.Table.Nodes, r.Options); err != nil {
		return err
	}
	sequences, err := sequence.Sort(ctx, r.source(), r.Table.Nodes, sequence.Options{Column: r.sequenceColumn})
	if err != nil {
		return err
	}
	gathered, err := sequences.Gather(ctx, 0)
	if err == nil {
		r.Sequences = &gathered.Rows
	}
	return err
}

func (r *search) source() sequence.Source {
	return sequence.InMemory{Rows: r.Table.Rows, IDs: &r.ids, BlockRows: r.Table.Nodes.BlockRows()}
}

func (s *Service) searchOptions(request *search, params *wire.StructureParams) (structure.Options, error) {
	nodes := request.Table.Nodes
	options := structure.Options{
		Algorithm:         params.Algorithm,
		Score:             params.Score,
		ESS:               wire.Or(params.ESS, 1),
		MaxParents:        wire.Or(params.MaxParents, -1),
		Class:             -1,
		Seed:              params.Seed,
		EdgeProbabilities: params.EdgeProbabilities,
		Intractable:       !wire.Or(params.Tractable, true),
		Limits:            s.Limits.Model(),
	}
	var err error
	if class := params.ClassColumn(); class != "" {
		if options.Class, err = nodes.NodeNamed(class); err != nil {
			return options, err
		}
	}
	if options.Order, err = wire.NodesNamed(nodes, "order", params.Order); err != nil {
		return options, err
	}
	if options.Require, err = arrows(request.ends, "require", params.Require); err != nil {
		return options, err
	}
	options.Forbid, err = arrows(request.ends, "forbid", params.Forbid)
	return options, err
}

func arrows(nodes *model.Network, param string, texts []string) ([]graph.Edge, error) {
	var list []graph.Edge
	for _, text := range texts {
		from, to, err := wire.ParseArrow(nodes, param, text)
		if err != nil {
			return nil, err
		}
		list = append(list, graph.Edge{From: from, To: to})
	}
	return list, nil
}

func (s *Service) search(ctx context.Context, request *search, report job.Reporter) (jsontext.Value, error) {
	request.Options.Progress = func(fraction float64) { report(fraction, nil) }
	found, err := request.Run(ctx)
	if err != nil {
		return nil, err
	}
	result := wire.StructureResult{
		Network:           found.Definition,
		Columns:           wire.ColumnsOf(request.Table, found.Information),
		Algorithm:         found.Algorithm,
		Score:             wire.Number(found.Score),
		Rows:              request.Table.Summary.Rows,
		Reading:           wire.ReadingOf(request.Table.Summary),
		Gaps:              found.Gaps,
		EdgeProbabilities: wire.EdgesByName(request.ends, found.EdgeProbabilities),
		ChainDisagreement: found.ChainDisagreement,
	}
	if found.Evaluation != nil {
		result.Evaluation = wire.EvaluationOf(&found.Network.Nodes[request.Table.Target], found.Evaluation)
	}
	result.Network.KeepRows = request.keepRows
	if request.sequenceColumn != "" && !result.Network.IsDynamic() { // its rows proved independent
		result.Network.Ignore = append(result.Network.Ignore, request.sequenceColumn)
	}
	if request.place.name != "" {
		result.Model, err = s.createFound(ctx, request, result.Network, found.Rows)
		if err != nil {
			return nil, err
		}
	}
	return wire.Encode(result), nil
}

// createFound creates a model and learns its tables. Once it exists the job has
// succeeded: if the fit does not, its rows stay pending as those of any batch do.
func (s *Service) createFound(
	ctx context.Context, request *search, definition model.Definition, rows *model.Block,
) (*wire.CreatedModel, error) {
	spec, err := model.Compile(definition, s.Limits.Model())
	if err != nil {
		return nil, err
	}
	batches := s.newBatcher(ctx, untrained(spec))
	if spec.Network.Dynamics != nil {
		err = stepwise.Count(ctx, request.source(), spec.Network, sequence.Options{Column: request.sequenceColumn},
			batches.counts, batches.keeper)
	} else {
		for first, step := 0, spec.Network.BlockRows(); first < rows.Len && err == nil; first += step {
			err = batches.Add(rows.Part(first, step))
		}
	}
	if err != nil {
		return nil, err
	}
	batch, _, err := batches.Finish()
	if err != nil {
		return nil, err
	}
	name := request.place.name
	created, err := s.createLearned(ctx, request.place, spec, batch)
	if err != nil {
		return nil, err
	}
	if created.FitDue() {
		if fitted, err := s.fits.Fit(ctx, name, fitting.Automatic(nil), job.IgnoreProgress); err == nil {
			return &wire.CreatedModel{Name: name, Version: fitted.Version}, nil
		}
	}
	return &wire.CreatedModel{Name: name, Version: created.Version, PendingRows: created.PendingRows()}, nil
}
