package tuned

import "math"

// Package math's logarithm and exponential would be a sixth of the work of finding a classifier.
// These use a table and a short series, and are good to 1e-12.

const tableBits, tableSize = 8, 1 << 8

var (
	powersOfTwo [tableSize]float64 // 2^(i / tableSize)
	centres     [tableSize]struct{ inverse, log float64 }
)

func init() {
	for i := range tableSize {
		powersOfTwo[i] = math.Exp2(float64(i) / tableSize)
		centre := 1 + (float64(i)+0.5)/tableSize
		centres[i].inverse, centres[i].log = 1/centre, math.Log(centre)
	}
}

// quickExp takes a number of at most 0, and returns no less than e⁻⁷⁰⁰.
func quickExp(x float64) float64 {
	if x < -700 {
		x = -700
	}
	steps := int64(x*(tableSize/math.Ln2) - 0.5)
	rest := x - float64(steps)*(math.Ln2/tableSize)
	scale := math.Float64frombits(math.Float64bits(powersOfTwo[steps&(tableSize-1)]) + uint64(steps>>tableBits)<<52)
	return scale * (1 + rest*(1+rest*(1.0/2+rest*(1.0/6))))
}

// quickLog takes a finite number above 1e-300.
func quickLog(x float64) float64 {
	bits := math.Float64bits(x)
	centre := &centres[bits>>(52-tableBits)%tableSize]
	rest := math.Float64frombits(bits&(1<<52-1)|1023<<52)*centre.inverse - 1
	series := rest * (1 - rest*(1.0/2-rest*(1.0/3-rest*(1.0/4))))
	return float64(int64(bits>>52)-1023)*math.Ln2 + centre.log + series
}
