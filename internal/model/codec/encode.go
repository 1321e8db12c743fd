// Package codec has the stored forms of models: the journal's entries and the JSON backup.
package codec

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
)

// Each stored value begins with a tag that names its layout. A layout never
// changes: a new one takes a new tag, and the old one stays readable.
const (
	tagModel         = 1
	tagLearning      = 2
	tagRetraction    = 3
	tagRedefinition  = 4
	tagFitting       = 5
	tagModel2        = 6
	tagLearning2     = 7
	tagKept          = 8
	tagFitting2      = 9
	tagRedefinition2 = 10
	tagKeptSequences = 11
)

// AppendChange appends the encoding of a change that does not supersede, of a model with this network.
// Replay reads a run of them.
func AppendChange(dst []byte, change edit.Change, network *model.Network) ([]byte, error) {
	e := encoder{bytes: dst, stepCells: stepCells(network)}
	switch c := change.(type) {
	case edit.Learning:
		e.integer(tagLearning2)
		e.weight(c.Fade)
		e.flag(c.FitLater)
		e.batch(c.Batch)
		e.weight(c.Batch.Lightest)
	case edit.Retraction:
		e.integer(tagRetraction)
		e.batch(c.Batch)
	case edit.Redefinition:
		e.integer(tagRedefinition2)
		e.changedDefinition(c.Spec.Definition, c.Changed)
	case edit.Fitting:
		e.integer(tagFitting2)
		e.delta(c.Expected)
		e.flag(c.Converged)
		e.integer(c.Input)
		e.integer(c.Pending)
		e.rows(c.Before)
	}
	return e.bytes, e.err
}

// Encode returns the whole model, except for its name, version and kept rows. Loader.Decode reads it.
func Encode(m *model.Model) ([]byte, error) {
	e := encoder{stepCells: stepCells(m.Network)}
	for _, n := range []int64{tagModel2, m.Born, m.Last.Defined, m.Last.Changed, m.Last.FitWanted, m.Last.FitVoided,
		m.Last.Fitted, m.Pending, m.Received, m.Fades.Exponent} {
		e.integer(n)
	}
	e.weight(m.Fades.Fraction)
	e.weight(m.CompleteWeight)
	e.weight(m.IncompleteWeight)
	e.flag(m.Faded)
	e.definition(&m.Definition)
	e.delta(m.Counts.Delta())
	e.rows(m.Incomplete.Rows())
	e.flag(m.Fit != nil)
	if m.Fit != nil {
		e.delta(m.Fit.Expected.Delta())
		e.flag(m.Fit.Converged)
		e.integer(m.Fit.Version)
		e.rows(m.Incomplete.Differences(m.Fit.Rows))
	}
	lag := m.Lag()
	e.weight(lag.Drift)
	e.delta(lag.Counts)
	e.rounding(m.Rounding)
	return e.bytes, e.err
}

type encoder struct {
	bytes     []byte
	err       error
	stepCells int
}

// stepCells returns the number of cells in each step of a network's sequences, or 0 if it is not dynamic.
func stepCells(network *model.Network) int {
	if network.Dynamics == nil {
		return 0
	}
	return len(network.Step().Nodes)
}

func (e *encoder) integer(n int64) { e.bytes = binary.AppendUvarint(e.bytes, uint64(n)) }

func (e *encoder) flag(set bool) {
	if set {
		e.integer(1)
	} else {
		e.integer(0)
	}
}

// weight writes a whole number n as the integer n + 1, and any other as 0 and its 8 bytes.
func (e *encoder) weight(x float64) {
	if x >= 0 && x < 1<<53 && x == math.Trunc(x) {
		e.integer(int64(x) + 1)
	} else {
		e.bytes = binary.LittleEndian.AppendUint64(append(e.bytes, 0), math.Float64bits(x))
	}
}

// delta writes each cell as the number of cells skipped before it.
func (e *encoder) delta(delta model.Delta) {
	e.bytes = slices.Grow(e.bytes, 3*len(delta.Cells))
	e.integer(int64(len(delta.Cells)))
	next := uint32(0)
	for i, cell := range delta.Cells {
		e.integer(int64(cell - next))
		e.weight(delta.Weights[i])
		next = cell + 1
	}
}

// rows writes each state plus 1, which wraps Missing around to 0.
// A sequence also has the number of its steps, with the step before.
func (e *encoder) rows(rows model.Rows) {
	e.bytes = slices.Grow(e.bytes, len(rows.Cells)+2*rows.Len())
	e.integer(int64(rows.Len()))
	for i, weight := range rows.Weights {
		e.weight(weight)
		if e.stepCells > 0 {
			e.integer(int64(len(rows.Row(i)) / e.stepCells))
		}
		for _, state := range rows.Row(i) {
			e.integer(int64(state + 1))
		}
	}
}

func (e *encoder) batch(batch *model.Batch) {
	e.delta(batch.Complete)
	e.weight(batch.CompleteWeight)
	e.rows(batch.Incomplete)
	e.integer(batch.IncompleteRows)
}

func (e *encoder) definition(definition *model.Definition) {
	var text bytes.Buffer
	e.err = WriteJSON(&text, definition)
	e.integer(int64(text.Len()))
	e.bytes = append(e.bytes, text.Bytes()...)
}

// changedDefinition writes a definition with only its changed nodes, then the number of all, and the place of each.
func (e *encoder) changedDefinition(definition model.Definition, changed []int) {
	all := definition.Nodes
	definition.Nodes = nil
	for _, place := range changed {
		definition.Nodes = append(definition.Nodes, all[place])
	}
	e.definition(&definition)
	e.integer(int64(len(all)))
	for _, place := range changed {
		e.integer(int64(place))
	}
}
