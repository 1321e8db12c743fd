package classifier

import (
	"math"
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// smallXLogX spares most logarithms of unweighted counts.
var smallXLogX = func() (table [1024]float64) {
	for x := 1; x < len(table); x++ {
		table[x] = float64(x) * math.Log(float64(x))
	}
	return table
}()

func xLogX(x float64) float64 {
	if x <= 0 {
		return 0
	}
	if x < float64(len(smallXLogX)) && x == math.Trunc(x) {
		return smallXLogX[int(x)]
	}
	return x * math.Log(x)
}

// dependence is the outcome of a G-test.
type dependence struct {
	gain       float64 // in log-likelihood, from letting one variable depend on the other
	pearson    float64 // half of χ², which is near the gain unless counts are small
	parameters float64 // that this takes, not counting states that do not occur
}

// surprise is about −log of the chance of so great a gain between unrelated variables, and 0 for a usual one. Small
// counts inflate one statistic or the other, so the lesser counts. Its cube root is normal (Wilson and Hilferty, 1931).
func (d dependence) surprise() float64 {
	if d.parameters <= 0 {
		return 0
	}
	variance := 2 / (9 * d.parameters)
	excess := max(0, math.Cbrt(2*min(d.gain, d.pearson)/d.parameters)-1+variance)
	return excess * excess / (2 * variance)
}

// tester tests in the first rows of variables, one for each of its weights.
type tester struct {
	weights        []float64
	counts, margin []float64
}

// test measures how two variables depend on each other within strata, in the rows that show all three.
func (t *tester) test(a, b, strata *variable) (d dependence) {
	size := a.states * b.states
	t.counts = model.Resized(t.counts, size*strata.states)
	t.margin = model.Resized(t.margin, a.states)
	clear(t.counts)
	rows := len(t.weights)
	as, bs, ss := a.cells[:rows], b.cells[:rows], strata.cells[:rows]
	counts, width := t.counts, a.states
	for i, weight := range t.weights {
		if max(as[i], bs[i], ss[i]) != model.Missing {
			counts[int(ss[i])*size+int(bs[i])*width+int(as[i])] += weight
		}
	}
	for stratum := range slices.Chunk(counts, size) {
		t.add(&d, stratum)
	}
	return d
}

// add adds the test of one stratum's counts.
func (t *tester) add(d *dependence, counts []float64) {
	clear(t.margin)
	var total, rows, columns float64
	for row := range slices.Chunk(counts, len(t.margin)) {
		sum := 0.0
		for column, count := range row {
			sum += count
			t.margin[column] += count
			d.gain += xLogX(count)
		}
		total += sum
		rows += min(1, sum)
		d.gain -= xLogX(sum)
	}
	for _, sum := range t.margin {
		columns += min(1, sum)
		d.gain -= xLogX(sum)
	}
	d.gain += xLogX(total)
	d.pearson += t.pearson(counts, total)
	d.parameters += max(0, rows-1) * max(0, columns-1)
}

// pearson returns half of χ² of a stratum, whose margin has been summed.
func (t *tester) pearson(counts []float64, total float64) float64 {
	ratios := 0.0
	for row := range slices.Chunk(counts, len(t.margin)) {
		sum, squares := 0.0, 0.0
		for column, count := range row {
			if count > 0 {
				sum += count
				squares += count * count / t.margin[column]
			}
		}
		if sum > 0 {
			ratios += squares / sum
		}
	}
	return max(0, total-1) * (ratios - 1) / 2
}
