package prior

import (
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/model"
)

// workspace is one goroutine's buffers for one table.
type workspace struct {
	*table
	merger merger

	uniform []float64

	// For the current row.
	centres         matrix    // by source
	strengths       []float64 // by source, where it sets them
	byState         []float64
	features        matrix
	peaks           [peakForms]peak
	divisors        [formsPerOrigin]divisor
	chances         []scaled  // by component
	shares, amounts []float64 // by component, and by source

	// For rows without counts: the index of the last one or −1, its parents' states, and running sums over those.
	last          int
	states        []int
	means, logits matrix
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func (t *table) newWorkspace() *workspace {
	w := workspaces.Get().(*workspace)
	w.table, w.last = t, -1
	w.uniform = model.Resized(w.uniform, t.width)
	model.Fill(w.uniform, 1/float64(t.width))
	return w
}

func (w *workspace) release() {
	w.table = nil
	workspaces.Put(w)
}

// matrix is rows of one width, end to end.
type matrix struct {
	cells []float64
	width int
}

// reset gives the matrix a shape, and all zeros.
func (m *matrix) reset(height, width int) {
	m.cells, m.width = model.Resized(m.cells, height*width), width
	clear(m.cells)
}

func (m *matrix) row(i int) []float64 { return m.cells[i*m.width:][:m.width] }

// The mass with which each centre is drawn towards the one that it falls back on.
const parentPull, twinPull, adjacentPull = 4, 1, 2

// basePull is that mass for the base rate without own: what a few observations have, so that a rare state stays rare.
func (t *table) basePull(own *pool) float64 {
	const observations = 5
	return observations * (max(t.all.mass-own.mass, 0) + 1) / (max(t.all.total-own.total, 0) + 1)
}

// findCentres makes a row the current one.
func (w *workspace) findCentres(r *row) {
	for i := range w.peaks {
		w.peaks[i].factors = w.peaks[i].factors[:0]
	}
	clear(w.divisors[:])
	w.centres.reset(len(w.sources), w.width)
	w.strengths = model.Resized(w.strengths, len(w.sources))
	for i, s := range w.sources {
		centre := w.centres.row(i)
		switch s.origin {
		case fromRegression:
			w.predict(centre, r)
		case fromAdjacent:
			adjacentCentre(centre, r, w.centres.row(w.bestGuess()))
		default:
			w.strengths[i] = w.addPooled(centre, 1, s, r.index, &r.pool, w.centres.row(min(i, baseRateSource)))
		}
	}
}

// addPooled adds weight × the centre of a source that is a pool of rows, for the row with
// this index and these counts. It returns the strength, where the source sets it.
func (w *workspace) addPooled(dst []float64, weight float64, s source, index int, own *pool, base []float64) float64 {
	rows, fallback, pull := nothing, base, 1.0
	switch s.origin {
	case fromUniform:
		own, fallback = nothing, w.uniform
	case fromBaseRate:
		rows, fallback, pull = w.all, w.uniform, w.basePull(own)
	case fromParent:
		rows, pull = w.byParent[s.which][w.state(index, s.which)], parentPull
	case fromTwins:
		if twins, found := w.twins[index]; found {
			rows, pull = twins, twinPull
		}
	case fromPeer:
		if peer := w.peers[s.which]; peer.index != index {
			rows, own = &peer.pool, nothing
		}
	}
	if s.equal {
		return rows.addPosterior(dst, weight, own, fallback)
	}
	rows.addCentre(dst, weight, own, fallback, pull)
	return 0
}

// adjacentCentre gives each state the mean of the row's counts on either side of it, reflected at the ends.
func adjacentCentre(dst []float64, r *row, fallback []float64) {
	floats.AddScaled(dst, adjacentPull, fallback)
	last := len(dst) - 1
	for _, e := range r.entries {
		for _, side := range [2]int{e.state - 1, e.state + 1} {
			if side == 0 || side == last {
				dst[side] += e.observed
			} else if side > 0 && side < last {
				dst[side] += e.observed / 2
			}
		}
	}
	normalise(dst)
}

func normalise(weights []float64) { floats.Scale(1/floats.Sum(weights), weights) }
