package uncertainty

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"sync"

	"gonum.org/v1/gonum/mathext"

	"github.com/bayesd/bayesd/internal/infer/kernel"
	"github.com/bayesd/bayesd/internal/infer/splitmix"
)

// Gamma variates are not computed, but read from shuffled cycles of quantiles. In each block of so many
// draws a cell goes once round a cycle, from a start of its own: a Latin hypercube (McKay, Beckman and
// Conover, 1979). Where one cell decides an answer, as in the skewed ones, its tails are then all but exact.
const strata = kernel.Window

const (
	// cycles is their number for each shape. They interleave, so that each aligned run of them is stratified too.
	cycleBits, cycles = 4, 1 << cycleBits
	cycleLength       = strata + kernel.Draws
	// There are 2^shapeBits shapes in each octave. The nearest one's deviation is off by at most 3%.
	shapeBits                   = 3
	lowestOctave, highestOctave = -20, 56
	shapes                      = (highestOctave - lowestOctave) << shapeBits
	droppedBits, firstShape     = 52 - shapeBits, (1023 + lowestOctave) << shapeBits // of a float
	// mostStratifiedLevel is the highest whose tails the cycles resolve.
	mostStratifiedLevel = 0.999
)

// variates has the cycles of each shape, divided by the shape. Only those that have been needed take memory.
var (
	variates  [shapes * cycles * cycleLength]float64
	tabulated [shapes]sync.Once
)

// gammaShape is one of the tabulated shapes.
type gammaShape uint16

// nearestShape finds it by the leading bits of a float.
func nearestShape(shape float64) gammaShape {
	index := min(max(int((math.Float64bits(shape)+1<<(droppedBits-1))>>droppedBits)-firstShape, 0), shapes-1)
	tabulated[index].Do(gammaShape(index).tabulate)
	return gammaShape(index)
}

func (g gammaShape) cycle(number int) int { return (int(g)*cycles + number) * cycleLength }

func (g gammaShape) tabulate() {
	shape := math.Float64frombits(uint64(firstShape+int(g)) << droppedBits)
	quantile := 0.0
	for i := range cycles * strata {
		quantile = gammaQuantile(shape, (float64(i)+0.5)/(cycles*strata), quantile)
		number := bits.Reverse8(uint8(i%cycles)) >> (8 - cycleBits)
		variates[g.cycle(int(number))+i/cycles] = quantile / shape
	}
	random := rand.New(rand.NewPCG(1, uint64(g)))
	for number := range cycles {
		cycle := variates[g.cycle(number):][:cycleLength]
		random.Shuffle(strata, func(i, j int) { cycle[i], cycle[j] = cycle[j], cycle[i] })
		copy(cycle[strata:], cycle)
	}
}

// start returns where a cell's variates of a block begin, as kernel.Dirichlet takes it. Cells differ by their key.
func (g gammaShape) start(key uint64, block int) uint32 {
	number := (int(key%cycles) ^ block) % cycles
	rotation := uint32(splitmix.Scramble(key+uint64(block))%strata) &^ (kernel.Lanes - 1) // aligned loads are faster
	return uint32(g.cycle(number)*strata) + rotation
}

// gammaQuantile is Newton's method from a lower bound. The log of the distribution function is concave in
// log x, so it never overshoots. From a neighbouring quantile that is many times quicker than gonum's inverse.
func gammaQuantile(shape, p, below float64) float64 {
	if shape >= 10 { // its cube root is all but normal (Wilson and Hilferty, 1931)
		root := 1 - 1/(9*shape) + mathext.NormalQuantile(p)/math.Sqrt(9*shape)
		return shape * root * root * root
	}
	logGamma, _ := math.Lgamma(shape)
	logX := (math.Log(p*shape) + logGamma) / shape // of the lower tail's x^shape ÷ Γ(shape + 1), another bound
	if logX < -10 {
		return max(math.Exp(logX), smallestDraw)
	}
	logX = max(logX, math.Log(below))
	for step := 1.0; step > 1e-2; logX += step {
		x := math.Exp(logX)
		tail := mathext.GammaIncReg(shape, x)
		step = math.Log(p/tail) * tail / math.Exp(shape*logX-x-logGamma)
	}
	return math.Exp(logX)
}
