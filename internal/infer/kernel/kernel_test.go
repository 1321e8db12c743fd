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
	for _, rows := range []int{1, 3, 17} {
		for width := Lanes; width <= 40; width += Lanes {
			checkMatrix(t, kernels, rows, width)
		}
	}
}

// checkMatrix holds the kernels on matrices to gonum, with a number beyond each result that must stay.
func checkMatrix(t *testing.T, kernels set, rows, width int) {
	t.Helper()
	random := nettest.Random(rows * width)
	vector, adjoint, cells := numbers(random, rows), numbers(random, width), numbers(random, rows*width)
	matrix := mat.NewDense(rows, width, cells)
	var want mat.VecDense

	got := slices.Repeat([]float64{7}, width+1)
	kernels.sumProduct(got[:width], vector, cells)
	want.MulVec(matrix.T(), mat.NewVecDense(rows, vector))
	testkit.Close(t, "sums", got, append(want.RawVector().Data, 7), 1e-13)

	kernels.maxProduct(got[:width], vector, cells)
	for j, largest := range got[:width] {
		column := mat.Col(nil, j, matrix)
		floats.Mul(column, vector)
		testkit.Close(t, "maxima", []float64{largest, got[width]}, []float64{slices.Max(column), 7}, 0)
	}

	got = slices.Repeat([]float64{7}, rows+1)
	sums := append(slices.Clone(cells), 7)
	kernels.backward(got[:rows], vector, cells, adjoint, sums)
	want.Reset()
	want.MulVec(matrix, mat.NewVecDense(width, adjoint))
	testkit.Close(t, "adjoints", got, append(want.RawVector().Data[:rows], 7), 1e-13)
	matrix.RankOne(matrix, 1, mat.NewVecDense(rows, vector), mat.NewVecDense(width, adjoint))
	testkit.Close(t, "outer product", sums, append(cells, 7), 1e-13)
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
