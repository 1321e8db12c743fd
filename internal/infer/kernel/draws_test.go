package kernel

import (
	"math"
	"slices"
	"testing"

	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

func eachSet(t *testing.T, check func(t *testing.T, kernels set)) {
	t.Helper()
	t.Run("portable", func(t *testing.T) { check(t, portable) })
	t.Run("fastest", func(t *testing.T) { check(t, fastest) })
}

func TestAddProducts(t *testing.T) {
	eachSet(t, func(t *testing.T, kernels set) {
		for factors := range 4 {
			const slots, count = 10, 7
			random, sums := nettest.Random(factors), 1+factors%3
			values, list := numbers(random, slots*Draws), make([]int32, count*(factors+sums+1))
			for i := range list {
				list[i] = random.Int32N(slots)
			}
			terms := Terms{numbers(random, count), list[1:], list[1+factors:], factors + sums + 1, factors, sums}
			want := slices.Clone(values)
			for at := range count * Draws {
				own, draw, product := list[at/Draws*terms.Stride:], at%Draws, terms.Weights[at/Draws]
				for _, slot := range own[1:][:factors] {
					product *= Slot(want, slot)[draw]
				}
				for _, slot := range own[1+factors:][:sums] {
					Slot(want, slot)[draw] += product
				}
			}
			kernels.addProducts(values, &terms)
			testkit.Close(t, "slots", values, want, 1e-12)
		}
	})
}

func TestQuotientsMayReplaceTheirDivisors(t *testing.T) {
	eachSet(t, func(t *testing.T, kernels set) {
		divisors := slices.Repeat([]float64{2, 0, 1e-200, 8}, 3*Draws/4)
		kernels.divide(divisors[:2*Draws], slices.Repeat([]float64{1, 0, 3e-200, 0}, 2*Draws/4), divisors)
		want := slices.Repeat([]float64{0.5, 0, 3, 0}, 2*Draws/4)
		want = append(want, slices.Repeat([]float64{2, 0, 0, 8}, Draws/4)...)
		testkit.Close(t, "quotients", divisors, want, 1e-15)
	})
}

func TestSummarise(t *testing.T) {
	eachSet(t, func(t *testing.T, kernels set) {
		random, roots := nettest.Random(1), []Root{{0, 3}, {5, -0.5}}
		got := make([]Summary, 3)
		got[1].Least[5] = 9
		first, second := numbers(random, 2*Draws), numbers(random, 2*Draws)
		kernels.summarise(got, roots, first)
		kernels.summarise(got, roots, second)
		if got[1].Least[5] != min(first[Draws+5], second[Draws+5]) || got[0].Greatest[30] != max(first[30], second[30]) ||
			got[2] != (Summary{}) {
			t.Errorf("the extremes are %v", got)
		}
		for i, root := range roots {
			for power, sums := range got[i].Powers {
				want := 0.0
				for _, x := range slices.Concat(first[i*Draws:][:Draws], second[i*Draws:][:Draws]) {
					want += math.Pow(math.Pow((x-root.Origin)*root.Scale, 0.25)-1, float64(1+power))
				}
				testkit.Close(t, "powers", []float64{sums[0] + sums[1] + sums[2] + sums[3]}, []float64{want}, 1e-12)
			}
		}
	})
}

func TestDirichlet(t *testing.T) {
	eachSet(t, func(t *testing.T, kernels set) {
		random, rows, cycles := nettest.Random(1), []int32{1, 3}, []int{0, 300, 600, 0, 300, 600}
		variates, shares, starts := numbers(random, 900), numbers(random, len(cycles)), make([]uint32, len(cycles))
		for part, cycle := range cycles {
			starts[part] = uint32(cycle*Window + 50*part)
		}
		got, want := make([]float64, 5*Draws), make([]float64, 5*Draws)
		kernels.dirichlet(got, variates, shares, starts, rows, 96)
		for draw := range Draws {
			variate := func(part int) float64 { return variates[cycles[part]+(50*part+96)%Window+draw] }
			weighted := func(part int) float64 { return shares[part] * variate(part) }
			want[draw] = variate(0) / (weighted(0) + weighted(1))
			for cell := 1; cell < 4; cell++ {
				want[cell*Draws+draw] = variate(cell+1) / (weighted(2) + weighted(3) + weighted(4) + weighted(5))
			}
		}
		testkit.Close(t, "ratios", got, want, 1e-12)
	})
}
