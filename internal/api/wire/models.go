package wire

import (
	"io"
	"net/http"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/codec"
	"github.com/bayesd/bayesd/internal/model/edit"
)

// Model is a definition, the description of a model, or its backup.
type Model = codec.Document

// WriteModel is Write for a Model, whose tables it spells faster.
func WriteModel(w io.Writer, m *Model) error { return codec.WriteJSON(w, m, encoding) }

// Patch is a change of a model's definition.
type Patch = edit.Patch

// Condition is the versions on which a change may be made.
type Condition = edit.Condition

// ModelList is all models.
type ModelList struct {
	Models []ModelSummary `json:"models"`
}

// ModelSummary is a model in a list.
type ModelSummary struct {
	Name string `json:"name"`
	Stamp
	Rows  float64 `json:"rows"`
	Nodes int     `json:"nodes"`
}

// CreateParams says what the body of a new model is.
type CreateParams struct {
	Name     string `query:"name"`
	Format   string `query:"format"`
	KeepRows bool   `query:"keep_rows"`
	ReplaceParams
	FileParams
}

// ReplaceParams are those of every route that creates a model.
type ReplaceParams struct {
	Replace bool `query:"replace"`
}

// Creating returns an edit that creates a model as the parameters say.
func (p ReplaceParams) Creating(creation edit.Edit) edit.Edit {
	if p.Replace {
		return edit.Replacing(creation)
	}
	return creation
}

// FileParams apply only to network files.
type FileParams struct {
	Tables   string   `query:"tables" validate:"omitempty,oneof=ignore"`
	Alpha    *float64 `query:"alpha" validate:"omitnil,gte=0"`
	BDeu     *float64 `query:"bdeu" validate:"omitnil,gte=0"`
	Learned  *bool    `query:"learned"`
	Strength *float64 `query:"strength" validate:"omitnil,gte=0"`
}

// Prior returns the prior that the parameters give, or nil.
func (p *FileParams) Prior() *model.PriorDefinition {
	if p.Alpha == nil && p.BDeu == nil && p.Learned == nil {
		return nil
	}
	prior := &model.PriorDefinition{BDeu: p.BDeu, Learned: p.Learned}
	if p.Alpha != nil {
		prior.Alpha = &model.Numbers{Number: *p.Alpha}
	}
	return prior
}

// CopyRequest names a copy.
type CopyRequest struct {
	Name string `json:"name" validate:"required"`
}

// ExportParams names the format of an export.
type ExportParams struct {
	Format string `query:"format"`
}

// Described returns the receipt of a change that answers with the model.
func Described(m *model.Model) Receipt {
	return Receipt{Stamp: StampOf(m), Model: new(codec.Describe(m))}
}

// Created returns the receipt of a new model.
func Created(m *model.Model) Receipt {
	r := Described(m)
	r.Status = http.StatusCreated
	r.Location = "/v1/models/" + m.Name
	return r
}

// NoContent returns a receipt without a body. after is nil if the model was deleted.
func NoContent(after *model.Model) Receipt {
	r := Receipt{Status: http.StatusNoContent}
	if after != nil {
		r.Stamp = StampOf(after)
	}
	return r
}
