package uncertainty

import (
	"math"

	"github.com/bayesd/bayesd/internal/infer/circuit"
	"github.com/bayesd/bayesd/internal/infer/kernel"
	"github.com/bayesd/bayesd/internal/model"
)

// resolutionFor returns that of a circuit for so many states of targets. A sampled cell of a bucket adds to the
// variance as much as a table's cell of that probability has, so larger tables need a finer sample,
// even one among many small ones. So do fixed tables: an answer that rests on them may be narrower than the blur.
// Where the states are many, each also gains from the cells that are kept for the others.
func resolutionFor(spec *model.Spec, states int) circuit.Resolution {
	var meanCells, mostCells, fixedShare float64
	for node := range spec.Priors {
		cells, nodes := float64(spec.Network.TableSize(node)), float64(len(spec.Priors))
		meanCells, mostCells = meanCells+cells/nodes, max(mostCells, cells)
		if !spec.Priors[node].Learns() {
			fixedShare += 1 / nodes
		}
	}
	return circuit.Resolution{
		Common: min(max(300*meanCells, 20*mostCells, 3000, 800_000*fixedShare), 400_000),
		Rare:   min(max(20_000/float64(states), 40), 400),
	}
}

// drawRange returns the draws that symmetric answers need, and as many as cost about
// 20 plain queries. Narrow and wide intervals need more for the same precision.
func (a *drawnAnswers) drawRange() (fewest, affordable int) {
	const plainQueries, mostBlocks = 20, 32
	// In the unit of infer.Result.Work.
	const perRequest, perState, perSlot, perDrawnState = 3e5, 250, 10, 150
	level, states := a.query.Interval, float64(len(a.skews))
	blocks := 2 * max(min(0.05/(1-level), 100), min(0.8/level, 8), 1)
	if a.completions != nil { // draws of gaps are not stratified
		blocks *= 2
	}
	plain := perRequest + a.answer.Work + perState*states
	perBlock := (perSlot*float64(a.circuit.Work()) + perDrawnState*states) * strata / kernel.Draws
	return wholeBlocks(blocks * strata), strata * int(min(plainQueries*plain/perBlock, mostBlocks))
}

// skewOf returns how many times further one end lies from the answer than the other, or 0 if they hardly differ.
func skewOf(lower, answer, upper float64) float64 {
	const negligibleWidth, mostSkew = 1e-9, 20
	if upper-lower < negligibleWidth {
		return 0
	}
	below, above := answer-lower, upper-answer
	return min(max(below, above)/max(min(below, above), 0), mostSkew)
}

// drawsForSkews adds draws until hardly any end is likely to be off by more than the tolerance, as
// far as they are affordable. Beyond that it goes on to twice the fewest, until few are.
func drawsForSkews(skews []float64, fewest, affordable int) int {
	// An end's standard error, as a share of the width, is about errorOfFewest × skew with the fewest draws.
	const tolerance, errorOfFewest, hardlyAny, few = 0.15, 0.02, 1e-5, 1e-3
	draws := fewest
	for ; draws < max(affordable, 2*fewest); draws += strata * (1 + draws/strata/4) {
		misses, bound := 0.0, tolerance/errorOfFewest*math.Sqrt(float64(draws)/float64(fewest)/2)
		for _, skew := range skews {
			misses += math.Erfc(bound/skew) / float64(len(skews))
		}
		if misses < hardlyAny || misses < few && draws >= affordable {
			return draws
		}
	}
	return max(affordable, 2*fewest)
}
