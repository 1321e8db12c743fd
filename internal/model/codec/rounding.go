package codec

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/model"
)

// Rounding is a model.Rounding in a backup. Cells are numbered as in a PriorLag.
type Rounding struct {
	Lightest float64   `json:"lightest"`
	Slack    float64   `json:"slack,omitzero"`
	Cells    []uint32  `json:"cells,omitzero"`
	Lost     model.Row `json:"lost,omitzero"`
}

// roundingOf returns nil for what a restore would assume.
func roundingOf(m *model.Model) *Rounding {
	lost := m.Rounding.Lost.Delta()
	if m.Rounding.Lightest == assumedRounding(m).Lightest && m.Rounding.Slack == 0 && len(lost.Cells) == 0 {
		return nil
	}
	return &Rounding{m.Rounding.Lightest, m.Rounding.Slack, lost.Cells, lost.Weights}
}

// assumedRounding is for a model of which only the weights are known.
func assumedRounding(m *model.Model) model.Rounding {
	if m.TotalWeight() == 0 {
		return model.Rounding{}
	}
	rounding := model.Rounding{Lightest: 1}.Noting(m.Counts.Delta().Weights...)
	for _, weight := range m.Incomplete.All() {
		rounding = rounding.Noting(weight)
	}
	return rounding
}

// restore validates r, which may be nil, for a model that has its counts and rows.
func (r *Rounding) restore(m *model.Model) error {
	if r == nil {
		m.Rounding = assumedRounding(m)
		return nil
	}
	valid := model.IsCount(r.Lightest) && model.IsCount(r.Slack) && len(r.Cells) == len(r.Lost)
	for i := 0; valid && i < len(r.Cells); i++ {
		cell := r.Cells[i]
		rises := i == 0 || cell > r.Cells[i-1]
		valid = rises && int64(cell) < int64(m.Network.Cells()) && model.IsCount(math.Abs(r.Lost[i]))
	}
	if !valid {
		return model.Errorf(model.Invalid, `the backup's "rounding" is not as it was exported; restore it, or leave it out`)
	}
	lost := model.Counts{}.Plus(model.Delta{Cells: r.Cells, Weights: r.Lost})
	m.Rounding = model.Rounding{Lightest: r.Lightest, Slack: r.Slack, Lost: lost}
	return nil
}

// rounding writes what is lost as two vectors: its positive part, and its negative part negated.
func (e *encoder) rounding(rounding model.Rounding) {
	e.weight(rounding.Lightest)
	e.weight(rounding.Slack)
	var above, below model.Delta
	lost := rounding.Lost.Delta()
	for i, weight := range lost.Weights {
		if weight > 0 {
			above.Append(lost.Cells[i], weight)
		} else {
			below.Append(lost.Cells[i], -weight)
		}
	}
	e.delta(above)
	e.delta(below)
}

func (d *decoder) rounding(network *model.Network) model.Rounding {
	rounding := model.Rounding{Lightest: d.weight(), Slack: d.weight()}
	above, below := d.delta(network), d.delta(network)
	if d.err == nil {
		floats.Scale(-1, below.Weights)
		rounding.Lost = model.Counts{}.Plus(above).Plus(below)
	}
	return rounding
}
