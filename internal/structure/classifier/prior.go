package classifier

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/model"
)

// BaseRatePrior is the pseudo-count of each state of a node without parents, which is Jeffreys' prior.
const BaseRatePrior = 0.5

// Prior returns the Dirichlet prior that, with the counts of the rows, gives the node's table. It has so many states,
// and is one of so many that the target is a parent of.
//
// A row of n counts gets the total m and the prior m × table − counts. So m sets both the width of intervals and how
// far more rows move the table towards their frequencies. It is n for a table of plain frequencies. A smoothed table is
// as sure as frequencies of rigidity × n rows; less is taken, since intervals must also cover what bins lose. A table
// that has been bent away from its counts, because other columns say the same, would be undone by frequencies. So m
// also grows with χ² of the counts, and with the number of tables that can err together.
func (n *Node) Prior(counts []float64, states, tables int) []float64 {
	const trust, mostForBending, headroom = 0.6, 16, 1.1
	table := n.Table
	bending := max(0, misfit(table, counts, states)-1) * math.Sqrt(float64(tables))
	caution := max(1, trust*n.rigidity) * min(mostForBending, 1+1.5*bending)
	alpha := make([]float64, len(table))
	for at := 0; at < len(table); at += states {
		row, counted := table[at:][:states], counts[at:][:states]
		total := caution * (floats.Sum(counted) + float64(states))
		for state, count := range counted {
			total = max(total, headroom*count/row[state])
		}
		for state, count := range counted {
			alpha[at+state] = shortened(min(model.MaxCount, total*row[state]-count))
		}
	}
	return alpha
}

// misfit is χ² over its degrees of freedom, in which cells count less that expect hardly a row.
func misfit(table, counts []float64, states int) float64 {
	var squares, freedom float64
	for at := 0; at < len(table); at += states {
		total := floats.Sum(counts[at:][:states])
		for cell := at; cell < at+states; cell++ {
			expected := total * table[cell]
			squares += (counts[cell] - expected) * (counts[cell] - expected) / (expected + 0.5)
			freedom += expected * (1 - table[cell]) / (expected + 0.5)
		}
	}
	if freedom <= 0 {
		return 0
	}
	return squares / freedom
}

// shortened keeps four digits of a number above 0, and any before the point, since a prior is stored and sent as text.
func shortened(number float64) float64 {
	scale := 1.0
	for number*scale < 1000 {
		scale *= 10
	}
	return math.Round(number*scale) / scale
}
