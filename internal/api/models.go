package api

import (
	"cmp"
	"io"
	"mime"
	"net/http"
	"slices"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/codec"
	"github.com/bayesd/bayesd/internal/model/edit"
	"github.com/bayesd/bayesd/internal/netfile"
)

type modelSummary struct {
	Name string `json:"name"`
	stamp
	Rows  float64 `json:"rows"`
	Nodes int     `json:"nodes"`
}

func listModels(c *call) (reply, error) {
	var models []modelSummary
	for _, p := range c.Store.List() {
		models = append(models, modelSummary{p.Name, stampOf(p.Model), p.TotalWeight(), len(p.Network.Nodes)})
	}
	return reply{Body: encode(map[string][]modelSummary{"models": models})}, nil
}

func getModel(c *call) (reply, error) {
	p, err := c.snapshot()
	if err != nil {
		return reply{}, err
	}
	return streamJSON(codec.Describe(p.Model)), nil
}

func described(m *model.Model) reply {
	return reply{Stamp: stampOf(m), Body: encode(codec.Describe(m))}
}

func created(m *model.Model) reply {
	r := described(m)
	r.Status, r.Location = http.StatusCreated, "/v1/models/"+m.Name
	return r
}

func noContent(after *model.Model) reply {
	r := reply{Status: http.StatusNoContent}
	if after != nil {
		r.Stamp = stampOf(after)
	}
	return r
}

type createParams struct {
	Name   string `query:"name"`
	Format string `query:"format"`
	fileParams
}

// fileParams apply only to network files.
type fileParams struct {
	Tables   string   `query:"tables" validate:"omitempty,oneof=ignore"`
	Alpha    *float64 `query:"alpha" validate:"omitnil,gte=0"`
	BDeu     *float64 `query:"bdeu" validate:"omitnil,gte=0"`
	Strength *float64 `query:"strength" validate:"omitnil,gte=0"`
}

func createModel(c *call, params *createParams) (reply, error) {
	if err := checkFormat(params.Format, netfile.ReadFormats()); err != nil {
		return reply{}, err
	}
	if params.Format != "" && params.Format != "json" {
		return importModel(c, params)
	}
	if params.fileParams != (fileParams{}) {
		return reply{}, model.Errorf(model.Invalid,
			`"tables", "alpha", "bdeu" and "strength" apply to a network file, which needs "format"; `+
				`a JSON definition holds its own priors`)
	}
	text, err := c.readDocument()
	if err != nil {
		return reply{}, err
	}
	var document codec.Document
	if err := decode(text, &document, c.strictWithFewNodes()); err != nil {
		return reply{}, adviseFormat(err, text)
	}
	if document.Name = cmp.Or(params.Name, document.Name); document.Name == "" {
		return reply{}, model.Errorf(model.Invalid,
			`the model has no name; give "name" in the definition or as a query parameter`)
	}
	edit, err := document.Edit(c.Limits.Model())
	if err != nil {
		return reply{}, err
	}
	return c.edit(document.Name, edit, created)
}

// adviseFormat adds to the error about a body that does not even begin like a definition.
func adviseFormat(err error, text []byte) error {
	if model.CodeOf(err) != model.Malformed || slices.Contains(text[:min(len(text), 8)], '{') {
		return err
	}
	return model.Errorf(model.Malformed, `%v; for a network file, give "format" as one of %s`, err,
		quoteAll(netfile.ReadFormats()))
}

func checkFormat(format string, others []string) error {
	if format != "" && format != "json" && !slices.Contains(others, format) {
		return model.Errorf(model.Invalid, `"format" is %s, but must be one of "json", %s`, model.Quote(format),
			quoteAll(others))
	}
	return nil
}

func importModel(c *call, params *createParams) (reply, error) {
	if params.Name == "" {
		return reply{}, model.Errorf(model.Invalid, `a network file needs the query parameter "name"`)
	}
	if err := model.CheckName(params.Name); err != nil {
		return reply{}, err
	}
	text, err := c.readDocument()
	if err != nil {
		return reply{}, err
	}
	_, media, _ := mime.ParseMediaType(c.request.Header.Get("Content-Type")) // only its charset matters
	options := netfile.Options{Charset: media["charset"], IgnoreTables: params.Tables == "ignore",
		Limits: c.Limits.Model()}
	definition, err := netfile.Read(params.Format, text, options)
	if err != nil {
		return reply{}, err
	}
	if params.Alpha != nil || params.BDeu != nil {
		definition.Prior = &model.PriorDefinition{BDeu: params.BDeu}
		if params.Alpha != nil {
			definition.Prior.Alpha = &model.Numbers{Number: *params.Alpha}
		}
	}
	definition.Strength = cmp.Or(params.Strength, definition.Strength)
	spec, err := model.Compile(definition, options.Limits)
	if err != nil {
		return reply{}, err
	}
	return c.edit(params.Name, edit.Create(spec), created)
}

func patchModel(c *call) (reply, error) {
	var patch edit.Patch
	if err := readLargeRequest(c, &patch); err != nil {
		return reply{}, err
	}
	return c.editNamed(edit.Amend(patch, c.Limits.Model(), nil), described)
}

func deleteModel(c *call) (reply, error) { return c.editNamed(edit.Delete(), noContent) }

func forgetSamples(c *call) (reply, error) { return c.editNamed(edit.Forget(), noContent) }

// editNamed edits the route's model.
func (c *call) editNamed(edit edit.Edit, answer func(after *model.Model) reply) (reply, error) {
	if _, err := c.snapshot(); err != nil {
		return reply{}, err
	}
	c.stamp = stamp{}
	return c.edit(c.name(), edit, answer)
}

type copyRequest struct {
	Name string `json:"name" validate:"required"`
}

func copyModel(c *call) (reply, error) {
	var request copyRequest
	if err := readRequest(c, &request); err != nil {
		return reply{}, err
	}
	if err := model.CheckName(request.Name); err != nil {
		return reply{}, err
	}
	if _, err := c.awaited(); err != nil {
		return reply{}, err
	}
	original, err := c.Newest(c.ctx, c.name())
	if err != nil {
		return reply{}, err
	}
	return c.edit(request.Name, edit.CreateFrom(original.Model), created)
}

type exportParams struct {
	Format string `query:"format"`
}

func exportModel(c *call, params *exportParams) (reply, error) {
	if err := checkFormat(params.Format, netfile.WriteFormats()); err != nil {
		return reply{}, err
	}
	p, err := c.snapshot()
	if err != nil {
		return reply{}, err
	}
	if err := c.beginCopy(p.Network.Cells() + p.Incomplete.Len()*len(p.Network.Nodes)); err != nil {
		return reply{}, err
	}
	if params.Format == "" || params.Format == "json" {
		c.offerAsFile(p.Name + ".json")
		return streamJSON(codec.Backup(p.Model)), nil
	}
	export, err := c.Export(c.ctx, p)
	if err != nil {
		return reply{}, err
	}
	c.offerAsFile(p.Name + "." + netfile.Extension(params.Format))
	write := func(w io.Writer) error { return netfile.Write(w, params.Format, export) }
	return reply{media: netfile.MediaType(params.Format), stream: write}, nil
}

// offerAsFile also keeps a browser from showing users' text as a page of this origin.
func (c *call) offerAsFile(name string) {
	c.response.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}
