package service

import (
	"cmp"
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	"github.com/bayesd/bayesd/internal/netfile"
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
	name, creation, err := read(params, file)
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

func (s *Service) readDocument(params *wire.CreateParams, file File) (name string, _ edit.Edit, _ error) {
	if params.FileParams != (wire.FileParams{}) {
		return "", nil, model.Errorf(model.Invalid, `"tables", "alpha", "bdeu", "learned" and "strength" apply to `+
			`a network file, which needs "format"; a JSON definition holds its own priors`)
	}
	text, err := file.Read()
	if err != nil {
		return "", nil, err
	}
	var document wire.Model
	if err := wire.Decode(text, &document, s.Limits.Nodes); err != nil {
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
	creation, err := document.Edit(s.Limits.Model())
	return document.Name, creation, err
}

// adviseFormat adds to the error about a body that does not even begin like a definition.
func adviseFormat(err error, text []byte) error {
	if model.CodeOf(err) != model.Malformed || slices.Contains(text[:min(len(text), 8)], '{') {
		return err
	}
	return model.Errorf(model.Malformed,
		`%v; for a network file, give "format" as one of %s`, err, wire.QuoteAll(netfile.ReadFormats()))
}

func (s *Service) readNetworkFile(params *wire.CreateParams, file File) (name string, _ edit.Edit, _ error) {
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
