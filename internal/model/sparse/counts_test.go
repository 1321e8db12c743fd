package sparse

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestCountsAgreeWithADenseVectorInEveryVersion(t *testing.T) {
	const length = 2*shelfCells + 100
	random := rand.New(rand.NewPCG(7, 8))
	versions, dense := []Counts{{}}, [][]float64{make([]float64, length)}
	for range 300 {
		from := max(0, len(versions)-1-random.IntN(3))
		counts, want, change := versions[from], slices.Clone(dense[from]), make([]float64, length)
		switch random.IntN(4) {
		case 0:
			factor := []float64{1, 0.9, 0.5, 1e-40, 0}[random.IntN(5)]
			for cell := range want {
				want[cell] *= factor
			}
			counts = counts.Faded(factor)
		case 1:
			for cell := random.IntN(2); cell < length; cell += 2 {
				change[cell], want[cell] = 2*want[cell], 0
			}
			counts = counts.Minus(DeltaOf(change))
		default:
			for range 20 {
				change[random.IntN(1+random.IntN(length))] = random.Float64()
			}
			for cell := range want {
				want[cell] += change[cell]
			}
			counts = counts.Plus(DeltaOf(change))
		}
		versions, dense = append(versions, counts), append(dense, want)
	}
	for i, counts := range versions {
		first, want := random.IntN(length), dense[i]
		got := make([]float64, length-first)
		counts.AddTo(got, first)
		delta, wantDelta := counts.Delta(), DeltaOf(want)
		if !nearlyEqual(got, want[first:]) || counts.At(first) != got[0] || counts.At(10*length) != 0 ||
			!slices.Equal(delta.Cells, wantDelta.Cells) || !nearlyEqual(delta.Weights, wantDelta.Weights) {
			t.Fatalf("version %d differs", i)
		}
	}
}

func TestEndlessFadingApproachesTheGeometricSum(t *testing.T) {
	var counts Counts
	for range 5000 {
		counts = counts.Faded(0.5).Plus(DeltaOf([]float64{1}))
	}
	if got := counts.At(0); !nearlyEqual([]float64{got}, []float64{2}) {
		t.Errorf("got %v", got)
	}
}

func TestSumEntriesMergesAndDropsZeros(t *testing.T) {
	got := SumEntries([]Entry{{9, 1}, {2, 0}, {5, 0}, {9, 2}, {5, 4}})
	if !slices.Equal(got.Cells, []uint32{5, 9}) || !slices.Equal(got.Weights, []float64{4, 3}) {
		t.Errorf("got %v", got)
	}
}

func nearlyEqual(got, want []float64) bool { return floats.EqualApprox(got, want, 1e-12) }
