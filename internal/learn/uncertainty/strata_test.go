package uncertainty

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/bayesd/bayesd/internal/infer/kernel"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

func variatesOf(shape float64, key uint64, draws int) (drawn []float64) {
	for index := range draws {
		drawn = append(drawn, shape*variates[kernel.VariateAt(nearestShape(shape).start(key, index/strata), index)])
	}
	return drawn
}

func TestEachRunOfBlocksTakesEachStratumOfTheGammaDistribution(t *testing.T) {
	// The last shapes lie between tabulated ones.
	tolerances := map[float64]float64{0.0625: 0, 1: 0, 3: 0, 10: 1e-3, 1024: 0, 0.3: 0.012, 17: 0.012, 5e4: 0.012}
	for shape, tolerance := range tolerances {
		for _, draws := range []int{strata, 4 * strata, cycles * strata} {
			got, want := slices.Sorted(slices.Values(variatesOf(shape, 77, draws))), make([]float64, draws)
			for i, x := range got {
				got[i], want[i] = distuv.Gamma{Alpha: shape, Beta: 1}.CDF(x), (float64(i)+0.5)/float64(draws)
			}
			testkit.Close(t, "probabilities", got, want, tolerance+0.5/float64(draws))
		}
	}
}

func TestCellsOfOneShapeAreUncorrelated(t *testing.T) {
	if r := stat.Correlation(variatesOf(5, 16, 2048), variatesOf(5, 32, 2048), nil); math.Abs(r) > 0.1 {
		t.Errorf("two cells correlate by %v", r)
	}
}

// One draw in a thousand has all the mass of such a cell, and many such cells must still add up.
func TestTinyShapesAddUp(t *testing.T) {
	const cells, shape, draws = 1000, 1e-3, 1024
	sums, random := make([]float64, draws), nettest.Random(1)
	for range cells {
		floats.Add(sums, variatesOf(shape, random.Uint64(), draws))
	}
	lower, upper := SampleInterval(sums, 0.9)
	testkit.Close(t, "ends of Gamma(1)", []float64{lower, upper}, []float64{-math.Log(0.95), -math.Log(0.05)}, 0.3)
}
