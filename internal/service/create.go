package service

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	"github.com/bayesd/bayesd/internal/netfile"
	"github.com/bayesd/bayesd/internal/store"
)

// File is a definition, a backup or another program's network file.
type File struct {
	Read    func() ([]byte, error) // called only once the parameters have been accepted
	Charset string                 // of a network file, or ""
}

// Create makes a model of a file.
func (s *Service) Create(ctx context.Context, terms Terms, params *wire.CreateParams, file File) (wire.Receipt, error) {
	if err := checkFormat(params.Format, netfile.ReadFormats()); err != nil {
		return wire.Receipt{}, err
	}
	read := s.readNetworkFile
	if isJSON(params.Format) {
		read = s.readDocument
	}
	name, creation, err := read(ctx, params, file)
	if err != nil {
		return wire.Receipt{}, err
	}
	return s.commit(ctx, terms, name, params.Creating(creation), wire.Created)
}

func isJSON(format string) bool { return format == "" || format == "json" }

func checkFormat(format string, others []string) error {
	if !isJSON(format) && !slices.Contains(others, format) {
		return model.Errorf(model.Invalid,
			`"format" is %s, but must be one of "json", %s`, model.Quote(format), wire.QuoteAll(others))
	}
	return nil
}

func (s *Service) readDocument(
	ctx context.Context, params *wire.CreateParams, file File,
) (name string, _ edit.Edit, _ error) {
	if params.FileParams != (wire.FileParams{}) {
		return "", nil, model.Errorf(model.Invalid, `"tables", "alpha", "bdeu", "learned" and "strength" apply to `+
			`a network file, which needs "format"; a JSON definition holds its own priors`)
	}
	text, err := file.Read()
	if err != nil {
		return "", nil, err
	}
	if err := holdNumbers(ctx, text); err != nil {
		return "", nil, err
	}
	var document wire.Model
	if err := wire.Decode(ctx, text, &document, s.Limits.Nodes); err != nil {
		return "", nil, adviseFormat(err, text)
	}
	document.Name = cmp.Or(params.Name, document.Name)
	if document.Name == "" {
		return "", nil, model.Errorf(model.Invalid,
			`the model has no name; give "name" in the definition or as a query parameter`)
	}
	if params.KeepRows && document.Data != nil && !document.KeepRows {
		return "", nil, model.Errorf(model.Invalid, `"keep_rows" needs the rows behind the backup's counts, which it lacks`)
	}
	document.KeepRows = document.KeepRows || params.KeepRows
	if err := s.holdNoisyTables(ctx, &document.Definition); err != nil {
		return "", nil, err
	}
	creation, err := document.Edit(s.Limits.Model())
	return document.Name, creation, err
}

// givenCellBytes is for a cell as it is read, compiled and sent to the journal, and givenRowBytes for its row.
const givenCellBytes, givenRowBytes = 24, 24

// holdNumbers reserves what a document's numbers take beyond twice their text, which the body has reserved.
func holdNumbers(ctx context.Context, text []byte) error {
	cells, rows := int64(bytes.Count(text, []byte(","))), int64(bytes.Count(text, []byte("[")))
	return hold(ctx, givenCellBytes*cells+givenRowBytes*rows-2*int64(len(text)))
}

// holdTables reserves for tables that a few words may have described.
func holdTables(ctx context.Context, network *model.Network) error {
	var size int64
	for node := range network.Nodes {
		size += givenCellBytes*int64(network.TableSize(node)) + givenRowBytes*int64(network.TableRows(node))
	}
	return hold(ctx, size)
}

func (s *Service) holdNoisyTables(ctx context.Context, definition *model.Definition) error {
	isNoisy := func(node model.NodeDefinition) bool {
		first := cmp.Or(node.Initial, new(model.InitialDefinition))
		return cmp.Or(node.NoisyOr, first.NoisyOr) != nil || cmp.Or(node.NoisyMax, first.NoisyMax) != nil
	}
	if !slices.ContainsFunc(definition.Nodes, isNoisy) {
		return nil
	}
	network, err := definition.Network(s.Limits.Model())
	if err != nil {
		return err
	}
	return holdTables(ctx, network)
}

// adviseFormat adds to the error about a body that does not even begin like a definition.
func adviseFormat(err error, text []byte) error {
	if model.CodeOf(err) != model.Malformed || slices.Contains(text[:min(len(text), 8)], '{') {
		return err
	}
	return model.Errorf(model.Malformed,
		`%v; for a network file, give "format" as one of %s`, err, wire.QuoteAll(netfile.ReadFormats()))
}

func (s *Service) readNetworkFile(
	ctx context.Context, params *wire.CreateParams, file File,
) (name string, _ edit.Edit, _ error) {
	if params.Name == "" {
		return "", nil, model.Errorf(model.Invalid, `a network file needs the query parameter "name"`)
	}
	if err := model.CheckName(params.Name); err != nil {
		return "", nil, err
	}
	text, err := file.Read()
	if err != nil {
		return "", nil, err
	}
	options := netfile.Options{Charset: file.Charset, IgnoreTables: params.Tables == "ignore", Limits: s.Limits.Model()}
	options.BeforeTables = func(network *model.Network) error { return holdTables(ctx, network) }
	options.Yield = func() error { return budget.Yield(ctx) }
	definition, err := netfile.Read(params.Format, text, options)
	if err != nil {
		return "", nil, err
	}
	definition.Prior = cmp.Or(params.Prior(), definition.Prior)
	definition.Strength = cmp.Or(params.Strength, definition.Strength)
	definition.KeepRows = params.KeepRows
	spec, err := model.Compile(definition, options.Limits)
	if err != nil {
		return "", nil, err
	}
	return params.Name, edit.Create(spec), nil
}

// placement says where a job is to put the model that it makes.
type placement struct {
	name string // "" for nowhere
	wire.ReplaceParams
	condition *wire.Condition
}

// createLearned creates a model together with its first rows.
func (s *Service) createLearned(
	ctx context.Context, place placement, spec *model.Spec, batch *model.Batch,
) (*Snapshot, error) {
	if err := learn.CheckFittable(ctx, s.engine, batch); err != nil {
		return nil, err
	}
	creation := place.condition.Guard(place.Creating(edit.CreateLearned(spec, batch, s.Limits.Model())))
	result, err := s.store.Commit(ctx, store.Write{Model: place.name, Edit: creation})
	if err != nil {
		return nil, err
	}
	s.Metrics.Ingested(place.name, batch.Rows, learn.Score{})
	return result.After, nil
}

// untrained returns a model without data that is in no store.
func untrained(spec *model.Spec) *Snapshot { return learn.NewPosterior(&model.Model{Spec: spec}) }
