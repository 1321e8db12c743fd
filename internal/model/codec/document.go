package codec

import (
	"errors"
	"math"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/model"
)

// Document is a model as JSON. With FormatVersion and Data it is a backup.
// Without them it is a definition, and the fields that describe data are ignored on the way in.
type Document struct {
	// first, so that a newer format is refused before its unknown fields are
	FormatVersion BackupFormat `json:"format_version,omitzero"`
	Name          string       `json:"name"`
	model.Definition
	Version     int64            `json:"version"`
	Rows        float64          `json:"rows"`
	PendingRows int64            `json:"pending_rows"`
	Fit         *model.FitStatus `json:"fit,omitzero"`
	Data        *Data            `json:"data,omitzero"`
}

// Data is what a backup holds beyond the definition.
type Data struct {
	CompleteWeight float64 `json:"complete_weight"`
	// a table's total is not CompleteWeight, after an added node, a carry, or rounding in retractions
	Uneven            bool      `json:"uneven,omitzero"`
	Faded             bool      `json:"faded"`
	FitDue            bool      `json:"fit_due"`
	IncompleteWeights model.Row `json:"incomplete_weights"` // one per distinct incomplete row
	// the weights with which the fit took those rows in, unless they are the same
	FittedWeights   model.Row  `json:"fitted_weights,omitzero"`
	PriorLag        *PriorLag  `json:"prior_lag,omitzero"`
	IncompleteSteps []int      `json:"incomplete_steps,omitzero"` // of a dynamic model: the steps of each of those
	KeptWeights     model.Row  `json:"kept_weights,omitzero"`     // one per distinct kept row
	KeptSteps       []int      `json:"kept_steps,omitzero"`       // of a dynamic model
	Rounding        *Rounding  `json:"rounding,omitzero"`
	Nodes           []NodeData `json:"nodes"` // in the order of the definition
}

// NodeData is one node's part of a backup.
type NodeData struct {
	Name             string      `json:"name"`
	Counts           model.Table `json:"counts"`
	ExpectedCounts   model.Table `json:"expected_counts,omitzero"` // exactly if there is a fit
	IncompleteStates StateColumn `json:"incomplete_states"`
	KeptStates       StateColumn `json:"kept_states,omitzero"`
}

// BackupFormat is the version of the backup's format.
type BackupFormat int

const backupFormat BackupFormat = 2

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (f *BackupFormat) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if err := json.UnmarshalDecode(in, (*int)(f)); err != nil {
		return err
	}
	return f.check()
}

func (f BackupFormat) check() error {
	switch {
	case f > backupFormat:
		return model.Errorf(model.Invalid,
			"the backup has format_version %d, and this release reads up to %d; restore it with a newer bayesd", f, backupFormat)
	case f < 1:
		return model.Errorf(model.Invalid,
			`a backup needs the "format_version" that it was exported with, which is at least 1`)
	}
	return nil
}

// StateColumn is a node's state in each of some rows. JSON has each as its
// index from 0, or as null where it is Missing.
type StateColumn []model.State

// MarshalJSONTo implements json.MarshalerTo.
func (c StateColumn) MarshalJSONTo(out *jsontext.Encoder) error {
	if err := out.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	for _, state := range c {
		token := jsontext.Null
		if state != model.Missing {
			token = jsontext.Uint(uint64(state))
		}
		if err := out.WriteToken(token); err != nil {
			return err
		}
	}
	return out.WriteToken(jsontext.EndArray)
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (c *StateColumn) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if token, err := in.ReadToken(); err != nil {
		return err
	} else if token.Kind() != '[' {
		return errors.New("expected a list of state indexes")
	}
	*c = StateColumn{}
	for in.PeekKind() != ']' {
		state, err := readState(in)
		if err != nil {
			return err
		}
		*c = append(*c, state)
	}
	_, err := in.ReadToken()
	return err
}

func readState(in *jsontext.Decoder) (model.State, error) {
	value, err := in.ReadValue()
	if err != nil || value.Kind() == 'n' {
		return model.Missing, err
	}
	index, ok := model.ParseNumber(string(value))
	if !ok || index < 0 || index >= model.MaxStates || index != math.Trunc(index) {
		return model.Missing, errors.New("expected the index of a state, or null")
	}
	return model.State(index), nil
}

// Describe returns the model without its data.
func Describe(m *model.Model) Document {
	return Document{Name: m.Name, Definition: m.Definition, Version: m.Version,
		Rows: m.TotalWeight(), PendingRows: m.Pending, Fit: m.FitStatus()}
}

// Backup returns the whole model.
func Backup(m *model.Model) Document {
	network, width := m.Network, len(m.Network.Step().Nodes)
	rows, fitted := backupRows(m)
	data := &Data{CompleteWeight: m.CompleteWeight, Faded: m.Faded, FitDue: m.FitDue(), PriorLag: priorLagOf(m),
		IncompleteWeights: rows.Weights, FittedWeights: fitted, Nodes: make([]NodeData, network.Tables())}
	for node := range data.Nodes {
		part := NodeData{Name: network.Nodes[node].Name, Counts: tableOf(m, m.Counts, node)}
		if node < width {
			part.IncompleteStates = columnOf(rows, node, width)
		}
		if m.Fit != nil {
			part.ExpectedCounts = tableOf(m, m.Fit.Expected, node)
		}
		data.Nodes[node] = part
	}
	data.IncompleteSteps = stepsOf(network, rows)
	data.Uneven = data.unevenNode(network) != nil
	data.Rounding = roundingOf(m)
	data.addKept(m)
	document := Describe(m)
	document.FormatVersion, document.Data = backupFormat, data
	return document
}

// stepsOf returns the number of steps in each sequence, or nil unless the network is dynamic.
func stepsOf(network *model.Network, rows model.Rows) (steps []int) {
	if network.Dynamics == nil {
		return nil
	}
	for sequence := range rows.All() {
		steps = append(steps, network.Steps(1, len(sequence)))
	}
	return steps
}

// backupRows returns the incomplete rows, and at weight 0 those that only the fit still has.
func backupRows(m *model.Model) (rows model.Rows, fitted []float64) {
	rows = m.Incomplete.Rows()
	if m.Fit == nil {
		return rows, nil
	}
	changed := m.Incomplete.Differences(m.Fit.Rows)
	if changed.Len() == 0 {
		return rows, nil
	}
	for i := range changed.Len() {
		if m.Incomplete.Weight(changed.Row(i)) == 0 {
			rows.Append(changed.Row(i), 0)
		}
	}
	for i := range rows.Len() {
		fitted = append(fitted, m.Fit.Rows.Weight(rows.Row(i)))
	}
	return rows, fitted
}

// unevenNode returns the first node whose counts, with those of its first table, do not sum to the complete weight.
func (d *Data) unevenNode(network *model.Network) *NodeData {
	for node := range network.Step().Nodes {
		counts := d.Nodes[node].Counts
		if dynamics := network.Dynamics; dynamics != nil && dynamics.Initial[node] != node {
			counts = slices.Concat(counts, d.Nodes[dynamics.Initial[node]].Counts)
		}
		if !sumsTo(counts, d.CompleteWeight) {
			return &d.Nodes[node]
		}
	}
	return nil
}

// columnOf returns a node's state in each row, or in each step of each sequence.
func columnOf(rows model.Rows, node, width int) StateColumn {
	column := make(StateColumn, len(rows.Cells)/width)
	for i := range column {
		column[i] = rows.Cells[i*width+node]
	}
	return column
}

func tableOf(m *model.Model, counts model.Counts, node int) model.Table {
	cells := make([]float64, m.Network.TableSize(node))
	counts.AddTo(cells, m.Network.Offset(node))
	return model.TableOf(cells, m.Network.Arity(node))
}

func sumsTo(t model.Table, want float64) bool {
	sum := 0.0
	for _, row := range t {
		sum += floats.Sum(row)
	}
	return math.Abs(sum-want) <= 1e-6*want
}
