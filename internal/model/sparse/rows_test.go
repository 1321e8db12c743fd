package sparse

import (
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"
)

type rowWeights = map[[2]State]float64

const gap State = 0xFFFF

func checkRowSet(t *testing.T, set RowSet, want rowWeights) {
	t.Helper()
	maps.DeleteFunc(want, func(_ [2]State, weight float64) bool { return weight == 0 })
	rows := set.Rows()
	if set.Len() != len(want) || rows.Len() != len(want) {
		t.Errorf("the set has the length %d and %d rows, want %d", set.Len(), rows.Len(), len(want))
	}
	for i, weight := range rows.Weights {
		if row := rows.Row(i); !nearlyEqual([]float64{weight}, []float64{want[[2]State(row)]}) || set.Weight(row) != weight {
			t.Errorf("%v weighs %v, want %v", row, weight, want[[2]State(row)])
		}
	}
}

// changeRowSet applies one random change to a set and to a copy of the map that stands for it.
func changeRowSet(random *rand.Rand, set RowSet, before rowWeights) (RowSet, rowWeights) {
	want, rows, kind := maps.Clone(before), Rows{Width: 2}, random.IntN(5)
	if kind == 0 {
		factor := []float64{1, 0.5, 1e-70, 0}[random.IntN(4)]
		for row := range want {
			want[row] *= factor
		}
		return set.Faded(factor, 0), want
	}
	for range random.IntN(8) {
		row, weight := [2]State{State(random.IntN(4)), gap - State(random.IntN(3))}, float64(random.IntN(3))
		if kind == 1 {
			weight, want[row] = want[row], 0
		} else {
			want[row] += weight
		}
		rows.Cells, rows.Weights = append(rows.Cells, row[:]...), append(rows.Weights, weight)
	}
	if kind == 1 {
		return set.Minus(rows), want
	}
	return set.Plus(rows), want
}

func TestRowSetAgreesWithAMapInEveryVersion(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	sets, wants := []RowSet{{}}, []rowWeights{{}}
	for range 1000 {
		from := max(0, len(sets)-1-random.IntN(3))
		set, want := changeRowSet(random, sets[from], wants[from])
		sets, wants = append(sets, set), append(wants, want)
	}
	for i := range sets {
		checkRowSet(t, sets[i], wants[i])
	}
}

func TestCopiesOfARowSetGrowSideBySide(t *testing.T) {
	base := RowSet{}.Plus(Rows{Width: 2, Cells: []State{9, 9}, Weights: []float64{1}})
	var group sync.WaitGroup
	for branch := range State(4) {
		group.Go(func() {
			set, want := base, rowWeights{{9, 9}: 1}
			for i := range State(500) {
				set, want[[2]State{branch, i}] = set.Plus(Rows{Width: 2, Cells: []State{branch, i}, Weights: []float64{2}}), 2
			}
			checkRowSet(t, set, want)
		})
	}
	group.Wait()
	checkRowSet(t, base, rowWeights{{9, 9}: 1})
}

func TestRetractedRowsDoNotPileUp(t *testing.T) {
	set := RowSet{}.Plus(Rows{Width: 2, Cells: []State{9, 9}, Weights: []float64{1}})
	for i := range State(5000) {
		passing := Rows{Width: 2, Cells: []State{0, i}, Weights: []float64{1}}
		set = set.Plus(passing).Minus(passing)
	}
	checkRowSet(t, set, rowWeights{{9, 9}: 1})
	if held := set.shared.Len(); held > 2000 {
		t.Errorf("the index holds %d rows", held)
	}
}

func TestRowsThatFadeToNothingLeaveTheSet(t *testing.T) {
	set := RowSet{}.Plus(Rows{Width: 2, Cells: []State{0, 0, 1, 1}, Weights: []float64{1e-300, 1}})
	checkRowSet(t, set.Faded(1e-30, 0), rowWeights{{1, 1}: 1e-30})
}

func TestRowMergerKeepsTheOrderOfFirstAppearance(t *testing.T) {
	var merger RowMerger
	row := make([]State, 2)
	for i, state := range []State{3, 1, 3, gap, 1} {
		row[1] = state
		merger.Add(row, float64(i+1))
	}
	if got := merger.Rows(); got.Width != 2 || !slices.Equal(got.Cells, []State{0, 3, 0, 1, 0, gap}) ||
		!slices.Equal(got.Weights, []float64{4, 7, 4}) {
		t.Errorf("got %v", got)
	}
}

func TestAFadingStreamKeepsOnlyRowsThatCount(t *testing.T) {
	var set RowSet
	total := 0.0
	for i := range 3000 {
		total *= 0.9
		set = set.Faded(0.9, total).Plus(Rows{Width: 2, Cells: []State{State(i), gap}, Weights: []float64{1}})
		if lightest := slices.Min(set.Rows().Weights); lightest < total*0x1p-53 {
			t.Fatalf("batch %d left a row of weight %v", i, lightest)
		}
		total++
	}
	// 0.9^n passes 10 × 2^-52 at n = 320, and 10 × 2^-53 at 327.
	if set.Len() < 320 || set.Len() > 328 || set.shared.Len() > 2000 {
		t.Errorf("it holds %d rows, and has %d in its index", set.Len(), set.shared.Len())
	}
}

func TestDifferencesLeadFromOneSetToAnother(t *testing.T) {
	from := RowSet{}.Plus(Rows{Width: 2, Cells: []State{0, 0, 0, 1, 1, 1}, Weights: []float64{1, 2, 1e9}})
	to := from.With(Rows{Width: 2, Cells: []State{0, 1, 1, 1, 1, 0}, Weights: []float64{0, 0.3, 5}})
	for _, other := range []RowSet{to, RowSet{}.Plus(to.Rows())} {
		changed := from.Differences(other)
		if changed.Len() != 3 {
			t.Errorf("the differences are %v", changed)
		}
		checkRowSet(t, from.With(changed), rowWeights{{0, 0}: 1, {1, 1}: 0.3, {1, 0}: 5})
	}
}

func TestASetHoldsRowsOfDifferentLengths(t *testing.T) {
	var merger RowMerger
	for _, row := range [][]State{{1, 2}, {3, 4}, {1, 2, 3, 4}, {1}, {1, 2}, {1, 2, 3, 4}} {
		merger.Add(row, 1)
	}
	var gone Rows
	gone.Append([]State{3, 4}, 1)
	gone.Append([]State{1, 2, 3, 4}, 0.5)
	got := RowSet{}.Plus(merger.Rows()).Minus(gone).Rows()
	want := Rows{Width: 2, Cells: []State{1, 2, 1, 2, 3, 4, 1}, Ends: []int{2, 6, 7}, Weights: []float64{2, 1.5, 1}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}
