package dynamic

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/infer/run"
	"github.com/bayesd/bayesd/internal/model"
)

// transfer is a kind's transfer matrix under the present tables: the probability of the step's
// cells and of each outgoing state (a column), given each incoming state (a row).
type transfer struct {
	matrix   []float64 // no row sums to more than 1; nil if messages are passed directly
	logScale float64   // of what the matrix was divided by
	bits     int       // no cell is below 2 to the minus this, which is noBound if one is 0 or there is no matrix
	place    int       // in the cells of all matrices
}

const noBound = 1 << 20

// tabulation is some kinds of one pattern that have a place for a matrix.
type tabulation struct {
	*pattern
	rows []run.Row
}

// matrices is the transfer matrices of a series, end to end.
type matrices struct {
	cells       []float64
	tabulations []tabulation
}

// mostCellsPerStep bounds a matrix by the steps that it serves. Tests set it to 0 to pass all directly.
var mostCellsPerStep = 64

// newMatrices gives a place to each kind whose matrix is small or often used, up to a bound on memory.
func (s *stepper) newMatrices(ctx context.Context) (*matrices, error) {
	const mostKindsTogether = 1024
	m, size := new(matrices), 0
	pays, filling := map[*pattern]bool{}, map[*pattern]int{}
	for number := range s.kinds {
		k := &s.kinds[number]
		cells := k.inCells * k.padded
		if cells > mostCellsPerStep*k.steps || int64(size+cells) > s.limit/8/8 {
			continue
		}
		if _, known := pays[k.pattern]; !known {
			var err error
			if pays[k.pattern], err = s.matrixPays(k.pattern); err != nil {
				return nil, err
			}
		}
		if !pays[k.pattern] {
			continue
		}
		at, open := filling[k.pattern]
		if !open || len(m.tabulations[at].rows) == mostKindsTogether {
			at = len(m.tabulations)
			filling[k.pattern] = at
			m.tabulations = append(m.tabulations, tabulation{pattern: k.pattern})
		}
		m.tabulations[at].rows = append(m.tabulations[at].rows, run.Row{Index: int32(number)})
		k.place = size
		size += cells
	}
	if err := s.memory.Grow(ctx, 8*int64(size)); err != nil {
		return nil, err
	}
	m.cells = make([]float64, size)
	return m, nil
}

// matrixPays reports whether a product with a matrix is cheaper than a plan, as it is not where the interface
// factorises.
func (s *stepper) matrixPays(p *pattern) (bool, error) {
	const planOverhead, kernelAdvantage = 1024, 4
	direct, err := s.plan(p, passing)
	if err != nil {
		return false, err
	}
	if float64(p.inCells*p.padded) > planOverhead+kernelAdvantage*direct.Work {
		return false, nil
	}
	_, err = s.plan(p, tabulating)
	if model.CodeOf(err) == model.TooComplex {
		return false, nil
	}
	return true, err
}

// tabulate works out the matrices of some kinds. One that is all 0 or not narrow gets none.
func (s *stepper) tabulate(t tabulation, cells []float64) error {
	dense := make([]float64, t.inCells*t.outCells)
	return s.solve(t.pattern, tabulating, s.rows, t.rows, nil, func() error {
		for i, row := range s.runner.Batch {
			k := &s.kinds[row.Index]
			logScale, inLogs := s.takeOutgoing(dense, t.pattern, i)
			k.matrix, k.bits = nil, noBound
			if inLogs || math.IsInf(logScale, -1) {
				continue
			}
			k.matrix = cells[k.place:][:t.inCells*t.padded]
			k.logScale = logScale + math.Log(float64(t.outCells))
			if least := slices.Min(dense); least > 0 {
				k.bits = -math.Ilogb(least / float64(t.outCells))
			}
			for in := range t.inCells {
				to := k.matrix[in*t.padded:][:t.outCells]
				floats.ScaleTo(to, 1/float64(t.outCells), dense[in*t.outCells:][:t.outCells])
			}
		}
		return nil
	})
}

// count adds to the counts those of some kinds, from the mass that each cell of their matrices has had.
func (s *stepper) count(t tabulation, masses []float64, pick run.Chooser) error {
	var rows []run.Row
	for _, row := range t.rows {
		k := &s.kinds[row.Index]
		row.Weight = floats.Sum(masses[k.place:][:len(k.matrix)])
		if row.Weight > 0 {
			rows = append(rows, row)
			s.countConstants(t.pattern, s.row(row.Index), row.Weight)
		}
	}
	neighbours := &matrixMasses{s.series, masses}
	return s.solve(t.pattern, tabulating, s.rows, rows, neighbours, func() error { return s.divide(pick) })
}

// matrixMasses is the run.Neighbours of a tabulation, whose outlet is over both interfaces.
type matrixMasses struct {
	*series
	masses []float64
}

func (*matrixMasses) Incoming([]float64, []run.Row, bool) {}

func (m *matrixMasses) OutgoingMass(mass []float64, batch []run.Row) {
	for i, row := range batch {
		k := &m.kinds[row.Index]
		for in := range k.inCells {
			own := message{cells: m.masses[k.place+in*k.padded:][:k.outCells]}
			own.write(mass[in*k.outCells*len(batch)+i:], len(batch), false)
		}
	}
}
