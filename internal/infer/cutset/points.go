package cutset

import (
	"github.com/bayesd/bayesd/internal/infer/splitmix"
	"github.com/bayesd/bayesd/internal/model"
)

// points gives the samples their random numbers for one step. Each is uniform, and independent of its sample's
// past, so no bias enters. But samples that draw from similar rows get successive multiples of the golden
// ratio from one random start, and so divide among the states more evenly than by chance.
type points struct {
	latest [1 << classBits]uint32 // by class of rows, as a fraction of 2^32
	order  []int32
}

const classBits, goldenRatio = 10, 0x9E3779B9

// restart begins a step. It returns the samples in the order in which they must take it,
// which is random, or else the points of two steps would go together.
func (p *points) restart(samples int, random *splitmix.Source) []int32 {
	for i := 0; i < len(p.latest); i += 2 {
		both := random.Next()
		p.latest[i], p.latest[i+1] = uint32(both), uint32(both>>32)
	}
	p.order = model.Resized(p.order, samples)
	for i := range p.order {
		j := random.Next() >> 32 * uint64(i+1) >> 32
		p.order[i] = p.order[j]
		p.order[j] = int32(i)
	}
	return p.order
}

// next returns a number in [0, 1) for a row with this sum. Rows are classed by their mean state.
func (p *points) next(row []float64, sum float64, random *splitmix.Source) float64 {
	const classesPerState = 32
	if sum == 0 {
		return 0
	}
	moment := 0.0
	for state, x := range row {
		moment += float64(state) * x
	}
	point := &p.latest[uint32(moment/sum*classesPerState)%(1<<classBits)]
	*point += goldenRatio
	return float64(uint64(*point)<<21|random.Next()>>43) / (1 << 53)
}
