package prior

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

func tableOf(parents []int, states int, counts []float64) Table {
	table := Table{Child: Axis{States: states}, Counts: model.DeltaOf(counts)}
	for _, states := range parents {
		table.Parents = append(table.Parents, Axis{States: states})
	}
	return table
}

// randomCounts has empty, light, heavy and fractional rows.
func randomCounts(random *rand.Rand, rows, states int) []float64 {
	counts := make([]float64, rows*states)
	for row := range slices.Chunk(counts, states) {
		scale := []float64{0, 1, 1, 0.37, 40}[random.IntN(5)]
		for state := range row {
			row[state] = scale * float64(random.IntN(3)*random.IntN(1+state))
		}
	}
	return counts
}

func estimate(t *testing.T, tables ...Table) []Prior {
	t.Helper()
	priors, err := Estimate(t.Context(), tables)
	testkit.Must(t, err)
	return priors
}

// alphaOf returns some cells of a prior, having checked them.
func alphaOf(t *testing.T, p *Prior, firstRow, cells int) []float64 {
	t.Helper()
	alpha := make([]float64, cells)
	p.Alpha(alpha, firstRow)
	for cell, a := range alpha {
		if !(a > 1e-150 && a < 1e20) {
			t.Fatalf("cell %d from row %d has the pseudo-count %v", cell, firstRow, a)
		}
	}
	return alpha
}

func predictive(t *testing.T, table Table, counts []float64) [][]float64 {
	t.Helper()
	cells := alphaOf(t, &estimate(t, table)[0], 0, len(counts))
	floats.Add(cells, counts)
	rows := slices.Collect(slices.Chunk(cells, table.Child.States))
	for _, row := range rows {
		normalise(row)
	}
	return rows
}

func logGamma(x float64) float64 {
	y, _ := math.Lgamma(x)
	return y
}

func TestRisingFactorials(t *testing.T) {
	for _, a := range []float64{1e-15, 0.02, 1, 6.9, 7, 400, 1e5} {
		for _, n := range []float64{0, 1e-290, 0.3, 1, 16, 17, 1e4} {
			testkit.Close(t, "rising", []float64{rising(a, n).log()}, []float64{logGamma(a+n) - logGamma(a)}, 1e-8)
		}
	}
}

func TestProportionsSpanAnyRange(t *testing.T) {
	for _, shift := range []float64{0, -1e7, 900} {
		numbers := []scaled{
			{8, shift}, {2, shift}, {4e-100, shift + 100*math.Ln10}, {1e100, shift - 100*math.Ln10},
			{1e-20, shift}, {1, math.Inf(-1)},
		}
		got := make([]float64, len(numbers))
		proportions(got, numbers)
		floats.Div(got, []float64{8, 2, 4, 1, 8 * leastRatio, 8 * leastRatio})
		floats.Scale(1/got[0], got)
		testkit.Close(t, "proportions", got, []float64{1, 1, 1, 1, 1, 1}, 1e-8)
	}
}

// mixtureMean is a row's posterior mean, from a list of every Dirichlet distribution in its prior.
func mixtureMean(w *workspace, counts []float64) []float64 {
	mean := make([]float64, len(counts))
	add := func(weight float64, centre []float64, strength float64, peaked int, peak float64) {
		alpha := floats.ScaleTo(make([]float64, len(counts)), strength, centre)
		alpha[peaked] += peak
		after := floats.AddTo(make([]float64, len(counts)), alpha, counts)
		logLikelihood := logGamma(floats.Sum(alpha)) - logGamma(floats.Sum(after))
		for state := range alpha {
			logLikelihood += logGamma(after[state]) - logGamma(alpha[state])
		}
		floats.AddScaled(mean, weight*math.Exp(logLikelihood)/floats.Sum(after), after)
	}
	for k, c := range w.components {
		if c.peak == 0 {
			add(w.weights[k], w.centres.row(c.source), w.strengthOf(&c), 0, 0)
			continue
		}
		for state, chance := range w.centres.row(c.source) {
			add(w.weights[k]*chance, w.uniform, c.strength, state, c.peak)
		}
	}
	normalise(mean)
	return mean
}

func TestOneDirichletHasTheMeanOfTheMixture(t *testing.T) {
	const states = 5
	random := nettest.Random(1)
	counts := randomCounts(random, 60, states)
	twin := tableOf([]int{3, 4, 5}, states, randomCounts(random, 60, states))
	p := estimate(t, tableOf([]int{3, 4, 5}, states, counts), twin)[0]
	for k := range p.table.components {
		p.table.components[k].dropped = false
	}
	w := p.table.newWorkspace()
	for index := range p.table.height {
		r := &row{index: index}
		if at := p.table.firstFrom(index); at < len(w.rows) && w.rows[at].index == index {
			r = &w.rows[at]
		}
		if slices.Contains(w.peers, r) {
			continue
		}
		r.posterior = nil // as beyond the sample
		own, got := counts[index*states:][:states], make([]float64, states)
		p.table.compute(got, index)
		floats.Add(got, own)
		normalise(got)
		w.findCentres(r)
		testkit.Close(t, "the mean", got, mixtureMean(w, own), 1e-5)
	}
}

func TestACentreOfOtherRowsIgnoresTheRowsOwnStates(t *testing.T) {
	counts := randomCounts(nettest.Random(2), 60, 3)
	var centres [2][]float64
	for i, own := range [][]float64{{0.5, 0, 0}, {0, 0.25, 0.25}} {
		copy(counts, own)
		table := tableOf([]int{6, 10}, 3, counts)
		w := estimate(t, table, tableOf([]int{6, 10}, 3, randomCounts(nettest.Random(3), 60, 3)))[0].table.newWorkspace()
		w.findCentres(&w.rows[0])
		w.features.reset(len(w.regression.features), 3)
		w.describe(w.features, &w.rows[0])
		centres[i] = slices.Concat(w.centres.cells[:3*w.bestGuess()], w.features.cells)
	}
	testkit.Close(t, "centres and features", centres[0], centres[1], 1e-12)
}

func TestAlphaIsTheSameHoweverItIsRead(t *testing.T) {
	for seed, shape := range [][]int{{4}, {3, 2}, {2, 1, 9, 2, 3, 2}, {40, 7}, {3, 5, 600}} {
		random, states, rows := nettest.Random(seed), shape[len(shape)-1], 1
		for _, parent := range shape[:len(shape)-1] {
			rows *= parent
		}
		counts := randomCounts(random, rows, states)
		table := tableOf(shape[:len(shape)-1], states, counts)
		whole := alphaOf(t, &estimate(t, table)[0], 0, len(counts))
		byRow, uncached := estimate(t, table)[0], estimate(t, table)[0]
		uncached.pages = nil
		for _, row := range random.Perm(rows) {
			testkit.Close(t, "one row", alphaOf(t, &byRow, row, states), whole[row*states:][:states], 0)
		}
		testkit.Close(t, "uncached", alphaOf(t, &uncached, 0, len(counts)), whole, 0)
	}
}

func TestExtremeWeightsGiveProperPriors(t *testing.T) {
	weights := []float64{5e-324, 1e-290, 1e-9, 1, 16, 1e9, 1e99}
	for seed := range 150 {
		random := nettest.Random(seed)
		parents, states := []int{1 + random.IntN(4), 1 + random.IntN(6)}, 1+random.IntN(6)
		tables := make([]Table, 2)
		cells := parents[0] * parents[1] * states
		for i := range tables {
			counts, few := make([]float64, cells), weights[random.IntN(len(weights)):][:1]
			if seed%2 == 0 {
				few = weights
			}
			for range random.IntN(2 * cells) {
				counts[random.IntN(cells)] = few[random.IntN(len(few))]
			}
			tables[i] = tableOf(parents, states, counts)
		}
		for _, p := range estimate(t, tables...) {
			alphaOf(t, &p, 0, cells)
		}
	}
}

func TestHugeTablesCostWhatTheyHold(t *testing.T) {
	binary := slices.Repeat([]int{2}, 25)
	for _, shape := range [][]int{{50_000}, {980, 50_000}, {50_000, 980}, {70, 70, 100, 100}, binary} {
		states, cells := shape[len(shape)-1], 1
		for _, size := range shape {
			cells *= size
		}
		table := tableOf(shape[:len(shape)-1], states, nil)
		table.Counts = model.Delta{
			Cells: []uint32{0, 1, uint32(cells / 2), uint32(cells - 1)}, Weights: []float64{1, 2, 1, 9},
		}
		p := estimate(t, table)[0]
		for _, row := range []int{0, cells / states / 3, cells/states - 1} {
			alphaOf(t, &p, row, states)
		}
		if p.whole != nil || len(p.pages) > 1 {
			t.Errorf("%v keeps something of the size of the table", shape)
		}
	}
}

func TestExpectedCountsPlaceTheCentreButAreNoEvidence(t *testing.T) {
	counts := append(slices.Repeat([]float64{90, 10}, 15), 0, 0)
	table := tableOf([]int{16}, 2, counts)
	observed := alphaOf(t, &estimate(t, table)[0], 15, 2)
	table.Observed = make([]float64, len(table.Counts.Cells))
	expected := alphaOf(t, &estimate(t, table)[0], 15, 2)
	if floats.Sum(expected) > 1 || floats.Sum(observed) < 5 || expected[0] < 1.1*expected[1] {
		t.Errorf("an empty row has the prior %v beside observed rows, and %v beside expected ones", observed, expected)
	}
}

func TestAnEmptyBinFollowsItsNeighbours(t *testing.T) {
	const bins = 24
	truth := func(bin int) float64 { return 0.5 + 0.45*math.Cos(4*math.Pi*float64(bin)/bins) }
	var counts []float64
	for bin := range bins {
		counts = append(counts, math.Round(40*truth(bin)), math.Round(40-40*truth(bin)))
	}
	clear(counts[2*6:][:2])
	clear(counts[2*12:][:2])
	table := tableOf([]int{bins}, 2, counts)
	table.Parents[0].Ordered = true
	rows := predictive(t, table, counts)
	testkit.Close(t, "the trough and the crest", []float64{rows[6][0], rows[12][0]}, []float64{truth(6), truth(12)}, 0.2)
}

func TestThreeCleanRowsLeaveARareEventRare(t *testing.T) {
	var counts []float64
	for site := range 20 {
		counts = append(counts, float64(2+site%7), 50_000)
	}
	counts = append(counts, 0, 3)
	if risk := predictive(t, tableOf([]int{21}, 2, counts), counts)[20][0]; risk < 5e-5 || risk > 3e-3 {
		t.Errorf("the risk is %v, where the base rate is 1e-4", risk)
	}
}

func TestAnEstimateCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Estimate(ctx, []Table{tableOf(nil, 2, []float64{1, 2})}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
