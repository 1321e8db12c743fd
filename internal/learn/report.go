package learn

import (
	"math"
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// Estimate names a way to turn a row of counts into probabilities.
type Estimate string

// The estimates.
const (
	Mean Estimate = "mean" // the posterior mean, which is the posterior predictive
	MLE  Estimate = "mle"  // maximum likelihood, without the prior
	MAP  Estimate = "map"  // the posterior mode
)

// TableReport is what is known of one node's table, each field laid out like the
// table. A row is NaN where its estimate does not exist.
type TableReport struct {
	Counts        []float64 // observed and expected
	Alpha         []float64 // nil if the node does not learn
	Probabilities []float64
}

// Report describes a node's table.
func (p *Posterior) Report(node int, estimate Estimate) TableReport {
	size, width := p.Network.TableSize(node), p.Network.Arity(node)
	report := TableReport{Counts: make([]float64, size), Probabilities: p.Table(node)}
	p.Counts.AddTo(report.Counts, p.FirstCell(node, 0))
	p.addExpected(report.Counts, node, 0)
	if !p.Priors[node].Learns() {
		return report
	}
	report.Alpha = make([]float64, size)
	p.Alpha(report.Alpha, node, 0)
	if estimate != MLE && estimate != MAP {
		return report
	}
	report.Probabilities = slices.Clone(report.Counts)
	for at := 0; at < size; at += width {
		row := report.Probabilities[at : at+width]
		if estimate == MAP {
			modeWeights(row, report.Alpha[at:])
		}
		total := model.Sum(row)
		for state := range row {
			row[state] /= total // 0 ÷ 0 is the NaN of an estimate that does not exist
		}
	}
	return report
}

// modeWeights replaces counts by numbers in proportion to the Dirichlet's mode. A
// state without any pseudo-count is outside the distribution. One with less than
// 1 makes the density unbounded, and then there is no mode.
func modeWeights(counts, alpha []float64) {
	possible, last := 0, 0
	for state := range counts {
		if total := counts[state] + alpha[state]; total > 0 {
			possible++
			last = state
			counts[state] = total - 1
		}
	}
	if possible == 1 {
		counts[last] = 1
	} else if slices.Min(counts) < 0 {
		model.Fill(counts, math.NaN())
	}
}

// RowTotals returns the sum of the prior and the counts in each row of a node's table, or nil if it does not learn.
func (p *Posterior) RowTotals(node int) []float64 {
	if !p.Priors[node].Learns() {
		return nil
	}
	totals, cells := make([]float64, p.Network.TableRows(node)), make([]float64, p.Network.Arity(node))
	for row := range totals {
		p.PseudoCounts(cells, node, row)
		totals[row] = model.Sum(cells)
	}
	return totals
}
