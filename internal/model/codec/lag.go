package codec

import "github.com/bayesd/bayesd/internal/model"

// PriorLag is a model.Lag in a backup. Cells are numbered from 0 through all tables, in the order of the nodes.
type PriorLag struct {
	Drift  float64   `json:"drift"`
	Cells  []uint32  `json:"cells"`
	Counts model.Row `json:"counts"`
}

func priorLagOf(m *model.Model) *PriorLag {
	lag := m.Lag()
	if lag.Drift == 0 {
		return nil
	}
	return &PriorLag{lag.Drift, lag.Counts.Cells, lag.Counts.Weights}
}

// lag validates p, which may be nil.
func (p *PriorLag) lag(network *model.Network) (model.Lag, error) {
	if p == nil {
		return model.Lag{}, nil
	}
	if p.Drift == 0 || !model.IsCount(p.Drift) || len(p.Cells) != len(p.Counts) {
		return model.Lag{}, model.Errorf(model.Invalid,
			`the backup's prior_lag needs a "drift" above 0, and as many "counts" as "cells"`)
	}
	for i, cell := range p.Cells {
		if int64(cell) >= int64(network.Cells()) || i > 0 && cell <= p.Cells[i-1] || !model.IsCount(p.Counts[i]) {
			return model.Lag{}, model.Errorf(model.Invalid,
				"entry %d of the backup's prior_lag is wrong; cells must rise and stay below %d, and counts be from 0 to %g",
				i+1, network.Cells(), model.MaxCount)
		}
	}
	return model.Lag{Drift: p.Drift, Counts: model.Delta{Cells: p.Cells, Weights: p.Counts}}, nil
}
