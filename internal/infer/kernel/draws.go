package kernel

import "math"

// Draws is the number of sets of tables that are worked on at once. A slot is one number for each.
const Draws = 32

// Window is the length of the cycles of variates that Dirichlet reads. Each is followed by its first Draws again.
const Window = 256

// The fastest kernels on slots that the processor has. They need at least one term, row or
// slot, and the vector forms do not check bounds.
var (
	// AddProducts takes a term for each weight. It multiplies the weight by the slots that
	// the term's first factors name, and adds that to the slots that its first sums name.
	AddProducts = fastest.addProducts
	// Summarise adds each of some slots to its summary.
	Summarise = fastest.summarise
	// Dirichlet fills a slot for each cell of some rows, which have so many cells each: its variates over
	// the row's Σ share × variate. A row has one more share and start, for its other cells together.
	// A start is Window × the place of a cycle, plus a place in the cycle, from which turn more are skipped.
	Dirichlet = fastest.dirichlet
)

// Terms lists slots. Those of term i begin at i × Stride in both lists.
type Terms struct {
	Weights               []float64
	Factors, Sums         []int32
	Stride                int
	FactorCount, SumCount int // there is at least one sum
}

// Slot returns the numbers of one slot.
func Slot(values []float64, slot int32) *[Draws]float64 {
	return (*[Draws]float64)(values[int(slot)*Draws:])
}

func addProducts(values []float64, terms *Terms) {
	var product [Draws]float64
	for i, weight := range terms.Weights {
		for draw := range product {
			product[draw] = weight
		}
		for _, slot := range terms.Factors[i*terms.Stride:][:terms.FactorCount] {
			for draw, x := range Slot(values, slot) {
				product[draw] *= x
			}
		}
		for _, slot := range terms.Sums[i*terms.Stride:][:terms.SumCount] {
			sum := Slot(values, slot)
			for draw, x := range &product {
				sum[draw] += x
			}
		}
	}
}

// Root is the function ((x − Origin) × Scale)^¼.
type Root struct{ Origin, Scale float64 }

// Invert returns the x that has a root.
func (r Root) Invert(root float64) float64 { return r.Origin + root*root*root*root/r.Scale }

// Summary is what is kept of many slots.
type Summary struct {
	Least, Greatest [Draws]float64
	Powers          [4][Lanes]float64 // the first four of each number's root less 1, in partial sums
}

// SummaryBytes is the size of a Summary.
const SummaryBytes = 8 * (2*Draws + 4*Lanes)

func summarise(summaries []Summary, roots []Root, slots []float64) {
	for i := range len(slots) / Draws {
		s := &summaries[i]
		for draw, x := range Slot(slots, int32(i)) {
			s.Least[draw], s.Greatest[draw] = min(s.Least[draw], x), max(s.Greatest[draw], x)
			excess, power := math.Sqrt(math.Sqrt((x-roots[i].Origin)*roots[i].Scale))-1, 1.0
			for exponent := range s.Powers {
				power *= excess
				s.Powers[exponent][draw%Lanes] += power
			}
		}
	}
}

// VariateAt returns the place of the variate that lies so many turns after a start.
func VariateAt(start uint32, turn int) int { return int(start/Window) + (int(start)+turn)%Window }

func dirichlet(dst, variates, shares []float64, starts []uint32, rows []int32, turn int) {
	for _, cells := range rows {
		var scale [Draws]float64
		for i, start := range starts[:cells+1] {
			for draw, x := range variates[VariateAt(start, turn):][:Draws] {
				scale[draw] += shares[i] * x
			}
		}
		for draw, total := range &scale {
			scale[draw] = 1 / total
		}
		for _, start := range starts[:cells] {
			for draw, x := range variates[VariateAt(start, turn):][:Draws] {
				dst[draw] = x * scale[draw]
			}
			dst = dst[Draws:]
		}
		shares, starts = shares[cells+1:], starts[cells+1:]
	}
}
