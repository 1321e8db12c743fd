package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// checkPair holds both forms of an operation to its definition on one pair of numbers.
func checkPair(t *testing.T, name string, pair Pair, define func(tile, other *float64)) {
	t.Helper()
	random := nettest.Random(1)
	for step, kernel := range []Kernel{pair.Across, pair.Along} {
		for run := 1; run < 40; run++ {
			offsets, scale := make([]int32, 1+random.IntN(6)), random.IntN(4)
			tile, other := numbers(random, len(offsets)*run+8), numbers(random, 40+run)
			wantTile, wantOther := slices.Clone(tile), slices.Clone(other)
			for i := range offsets {
				offsets[i] = random.Int32N(10)
				for j := range run {
					define(&wantTile[i*run+j], &wantOther[int(offsets[i])*scale+j*step])
				}
			}
			kernel(tile, other, offsets, scale, run)
			what := fmt.Sprintf("%s with step %d, run %d", name, step, run)
			testkit.Close(t, what, slices.Concat(tile, other), slices.Concat(wantTile, wantOther), 1e-13)
		}
	}
}

func checkSet(t *testing.T, kernels set) {
	t.Helper()
	checkPair(t, "fill", kernels.fill, func(tile, other *float64) { *tile = *other })
	checkPair(t, "multiply", kernels.multiply, func(tile, other *float64) { *tile *= *other })
	checkPair(t, "add", kernels.add, func(tile, other *float64) { *other += *tile })
	for width := 1; width < 30; width++ {
		checkRows(t, kernels, 1+width%4, width)
		checkRows(t, kernels, 5, width)
	}
	for width := Lanes; width <= 40; width += Lanes {
		for _, rows := range []int{1, 3, 17} {
			checkChain(t, kernels, rows, width, 1)
		}
		checkChain(t, kernels, width-width%3, width, 3)
	}
}

// checkRows holds the kernels on rows to their definitions, with a number beyond each result that must stay.
func checkRows(t *testing.T, kernels set, rows, width int) {
	t.Helper()
	random := nettest.Random(rows * width)
	tile, weights, places := numbers(random, rows*width), numbers(random, width), make([]int32, rows)
	sums, weighed, totals := numbers(random, width+1), numbers(random, len(tile)+1), numbers(random, 3)
	wantSums, wantWeighed, wantTotals := slices.Clone(sums), slices.Clone(weighed), slices.Clone(totals)
	clear(wantSums[:width])
	for i, x := range tile {
		places[i/width] = int32(i / width % 2 * 2)
		wantSums[i%width] += x
		wantWeighed[i] = x * weights[i%width]
		wantTotals[places[i/width]] += wantWeighed[i]
	}
	kernels.sumRows(sums[:width], tile)
	kernels.weighRows(weighed, tile, weights, totals, places)
	testkit.Close(t, "rows", slices.Concat(sums, weighed, totals), slices.Concat(wantSums, wantWeighed, wantTotals), 1e-13)

	want := slices.Clone(sums)
	floats.Div(want[:width], weights)
	sums[width/2], weights[width/2], want[width/2] = 0, 0, 0
	kernels.divide(sums[:width], sums, weights)
	testkit.Close(t, "quotients", sums, want, 0)
}

// checkChain holds the kernels on matrices to gonum, with a number beyond each result that must stay.
func checkChain(t *testing.T, kernels set, rows, width, length int) {
	t.Helper()
	random := nettest.Random(rows * width)
	vectors, cells := numbers(random, length*max(rows, width)), numbers(random, 2*rows*width)
	places := []int32{int32(rows * width), 0, int32(rows * width)}[:length]
	matrixAt := func(cells []float64,
		place int32) *mat.Dense {
		return mat.NewDense(rows, width, cells[place:][:rows*width])
	}

	for kernel, fold := range map[*product]func([]float64) float64{
		&kernels.sumProduct: floats.Sum, &kernels.maxProduct: floats.Max,
	} {
		got, want := slices.Repeat([]float64{7}, length*width+1), []float64(nil)
		(*kernel)(got, vectors[:rows], cells, places, width)
		vector := vectors
		for _, place := range places {
			for j := range width {
				column := mat.Col(nil, j, matrixAt(cells, place))
				want = append(want, fold(floats.MulTo(column, column, vector[:rows])))
			}
			vector = want[len(want)-width:]
		}
		testkit.Close(t, "products", got, append(want, 7), 1e-13)
	}

	adjoint, spare := numbers(random, width), append(make([]float64, max(rows, width)), 7)
	clear(adjoint[min(rows, width):])
	want, wantSums, sums := slices.Clone(adjoint), slices.Clone(cells), slices.Clone(cells)
	kernels.backward(adjoint, spare, vectors, cells, sums, places, rows, width)
	for step, place := range slices.Backward(places) {
		after, before := mat.NewVecDense(width, want[:width]), make([]float64, max(rows, width))
		outer := matrixAt(wantSums, place)
		outer.RankOne(outer, 1, mat.NewVecDense(rows, vectors[step*width:][:rows]), after)
		mat.NewVecDense(rows, before[:rows]).MulVec(matrixAt(cells, place), after)
		want = before
	}
	testkit.Close(t, "adjoints and sums", slices.Concat(spare, sums), slices.Concat(want, []float64{7}, wantSums), 1e-13)
}

func numbers(random *rand.Rand, count int) []float64 {
	cells := make([]float64, count)
	for i := range cells {
		cells[i] = random.Float64()
	}
	return cells
}

func TestPortableKernels(t *testing.T) { checkSet(t, portable) }

func TestVectorKernels(t *testing.T) {
	vector, available := vectorKernels()
	if !available {
		t.Skip("this build or processor has no vector kernels")
	}
	checkSet(t, vector)
}

func TestAddLogs(t *testing.T) {
	checkPair(t, "add logs", AddLogs, func(tile, other *float64) { *other = math.Log(math.Exp(*other) + math.Exp(*tile)) })
}

func TestLogSum(t *testing.T) {
	never := math.Inf(-1)
	got := []float64{
		LogSum(math.Log(2), math.Log(3)), LogSum(-2000, -2000), LogSum(never, -5), math.Exp(LogSum(never, never)),
	}
	testkit.Close(t, "sums", got, []float64{math.Log(5), math.Ln2 - 2000, -5, 0}, 1e-14)
}
