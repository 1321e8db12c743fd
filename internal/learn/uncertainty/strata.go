package uncertainty

import (
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/mathext"

	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/infer/splitmix"
)

// In each block of so many draws, a cell's gamma variate takes each of as many equally likely
// values once, in an order of its own: a Latin hypercube (McKay, Beckman and Conover, 1979).
// Where one cell decides an answer, as in the skewed ones, its tails are then all but exact.
const strata = 256

const (
	// Quantiles are tabulated for 2^shapeBits shapes in each octave, and scaled to those between.
	shapeBits                   = 4
	lowestOctave, highestOctave = -24, 10
	// mostStratifiedLevel is the highest whose tails the strata resolve.
	mostStratifiedLevel = 0.99
	// leastStratifiedShape is what a row's largest pseudo-count must reach, so that its variates do not all underflow.
	leastStratifiedShape = 0.02
)

// gammaStrata is the quantiles of one gamma distribution.
type gammaStrata struct {
	shape   float64
	middles [strata]float64
	// tops divides the last stratum again. It holds all the mass of a tiny shape, which its middle would miss.
	tops [32]float64
}

var strataByShape [(highestOctave - lowestOctave) << shapeBits]atomic.Pointer[gammaStrata]

// strataNear returns those of the tabulated shape that is nearest, by the leading bits of a float.
func strataNear(shape float64) *gammaStrata {
	const dropped, first = 52 - shapeBits, (1023 + lowestOctave) << shapeBits
	index := min(max(int((math.Float64bits(shape)+1<<(dropped-1))>>dropped)-first, 0), len(strataByShape)-1)
	found := strataByShape[index].Load()
	if found == nil {
		found = newGammaStrata(math.Float64frombits(uint64(first+index) << dropped))
		strataByShape[index].Store(found)
	}
	return found
}

func newGammaStrata(shape float64) *gammaStrata {
	g, x := &gammaStrata{shape: shape}, max(shape-4*math.Sqrt(shape), 0)
	for i := range g.middles {
		x = gammaQuantile(shape, (float64(i)+0.5)/strata, x)
		g.middles[i] = x
	}
	x = g.middles[strata-2]
	for i := range g.tops {
		x = gammaQuantile(shape, 1-(1-(float64(i)+0.5)/float64(len(g.tops)))/strata, x)
		g.tops[i] = x
	}
	return g
}

// gammaQuantile is Newton's method from a lower bound. The log of the distribution function is concave in
// log x, so it never overshoots. From a neighbouring quantile that is many times quicker than gonum's inverse.
func gammaQuantile(shape, p, below float64) float64 {
	logGamma, _ := math.Lgamma(shape)
	logX := (math.Log(p*shape) + logGamma) / shape // of the lower tail's x^shape ÷ Γ(shape + 1), another bound
	if logX < -20 {
		return max(math.Exp(logX), smallestDraw)
	}
	logX = max(logX, math.Log(below))
	for step := 1.0; step > 1e-4; logX += step {
		x := math.Exp(logX)
		tail := mathext.GammaIncReg(shape, x)
		step = math.Log(p/tail) * tail / math.Exp(shape*logX-x-logGamma)
	}
	return math.Exp(logX)
}

// orders is permutations of the strata. Each also serves with any bits of its index flipped.
var orders = sync.OnceValue(func() *[512][strata]uint8 {
	all, random := new([512][strata]uint8), rand.New(rand.NewPCG(1, 2))
	for i := range all {
		for at, stratum := range random.Perm(strata) {
			all[i][at] = uint8(stratum)
		}
	}
	return all
})

// stratifier draws gamma variates for some draws of one block.
type stratifier struct {
	orders *[512][strata]uint8
	seed   uint64
	draws  []uint8 // their places in the block
}

func (s *stratifier) begin(seed uint64, draws []infer.Draw) {
	s.orders, s.seed = orders(), infer.Stream(seed, uint64(draws[0].Index/strata))
	s.draws = s.draws[:0]
	for _, draw := range draws {
		s.draws = append(s.draws, uint8(draw.Index%strata))
	}
}

// fill writes a variate for each draw. Those of different keys are independent.
func (s *stratifier) fill(dst []float64, shape float64, key int) {
	if shape == 0 {
		clear(dst)
		return
	}
	g, hash := strataNear(shape), splitmix.Scramble(s.seed+uint64(key)*0x9e3779b97f4a7c15)
	order, flipped := &s.orders[hash%uint64(len(s.orders))], uint8(hash>>16)
	scale, shift, top := shape/g.shape, 0.0, g.tops[hash>>32%uint64(len(g.tops))]
	if shape >= 1<<highestOctave { // all but normal
		scale = math.Sqrt(scale)
		shift = shape - scale*g.shape
	} else if scale < 0.5 { // below the table; the variates must stay above 0
		scale = 0.5
	}
	dst = dst[:len(s.draws)]
	for i, draw := range s.draws {
		stratum := order[draw^flipped]
		x := g.middles[stratum]
		if stratum == strata-1 {
			x = top
		}
		dst[i] = shift + scale*x
	}
}
