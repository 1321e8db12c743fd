package direct

import "math"

// liveState is a state of a bucket's variable that has weight.
type liveState struct {
	offset int32 // in a factor
	first  int32 // of its cells in the bucket
	weight float64
}

// multiply multiplies a bucket's cells, of which each state has width so far, by a factor that
// may span more of the separator. The first factor, at a width of 0, starts from the weights.
func (s *Solver) multiply(v *variable, f *factor, offsets []int32, stride int32, width int) {
	product, weights := s.productOf(v), s.weightsOf(v)
	for i, index := range s.indexesIn(f, v) {
		cells, values := product[i*int(v.width):][:len(offsets)], f.values[index*stride:]
		switch {
		case weights[i] == 0:
			clear(cells)
		case width == 0:
			gatherScaled(cells, values, offsets, weights[i])
		default:
			multiplyGathered(cells, width, values, offsets)
		}
	}
	s.Cells += len(weights) * len(offsets)
}

func gatherScaled(cells, values []float64, offsets []int32, scale float64) {
	for cell, offset := range offsets[:len(cells)] {
		cells[cell] = scale * values[offset]
	}
}

// multiplyGathered repeats the first width cells, so it overwrites those last.
func multiplyGathered(cells []float64, width int, values []float64, offsets []int32) {
	cells = cells[:len(offsets)]
	at := 0
	for cell := len(offsets) - 1; cell >= 0; cell-- {
		if at == 0 {
			at = width
		}
		at--
		cells[cell] = cells[at] * values[offsets[cell]]
	}
}

func (s *Solver) liveStates(v *variable, f *factor, stride int32) []liveState {
	live, weights := s.live[:0], s.weightsOf(v)
	for i, index := range s.indexesIn(f, v) {
		if weights[i] > 0 {
			live = append(live, liveState{index * stride, int32(i) * v.width, weights[i]})
		}
	}
	s.live, s.Cells = live, s.Cells+len(live)*int(v.width)
	return live
}

// sumWeighted is multiply and fold for a bucket's only factor, without keeping the product.
func sumWeighted(message, values []float64, offsets []int32, live []liveState) {
	clear(message)
	for ; len(live) >= 4; live = live[4:] { // four at once share the work on a cell, and mostly its cache line
		addFourGathered(message, values, offsets, (*[4]liveState)(live))
	}
	for _, state := range live {
		values := values[state.offset:]
		for cell, offset := range offsets[:len(message)] {
			message[cell] += state.weight * values[offset]
		}
	}
}

func addFourGathered(sums, values []float64, offsets []int32, states *[4]liveState) {
	a, b, c, d := states[0], states[1], states[2], states[3]
	for cell, offset := range offsets[:len(sums)] {
		some := a.weight*values[a.offset+offset] + b.weight*values[b.offset+offset]
		others := c.weight*values[c.offset+offset] + d.weight*values[d.offset+offset]
		sums[cell] += some + others
	}
}

// sumProducts is sumWeighted for the last of several factors.
func sumProducts(message, product []float64, width int, values []float64, offsets []int32, live []liveState) {
	clear(message)
	for ; len(live) >= 4; live = live[4:] {
		addFourProducts(message, product, width, values, offsets, (*[4]liveState)(live))
	}
	for _, state := range live {
		addProducts(message, product[state.first:][:width], values[state.offset:], offsets)
	}
}

func addFourProducts(sums, product []float64, width int, values []float64, offsets []int32, states *[4]liveState) {
	a, b := product[states[0].first:][:width], product[states[1].first:][:width]
	c, d := product[states[2].first:][:width], product[states[3].first:][:width]
	at := 0
	for cell, offset := range offsets[:len(sums)] {
		some := a[at]*values[states[0].offset+offset] + b[at]*values[states[1].offset+offset]
		others := c[at]*values[states[2].offset+offset] + d[at]*values[states[3].offset+offset]
		sums[cell] += some + others
		at++
		if at == width {
			at = 0
		}
	}
}

// addProducts repeats the cells along the sums.
func addProducts(sums, cells, values []float64, offsets []int32) {
	at := 0
	for cell, offset := range offsets[:len(sums)] {
		sums[cell] += cells[at] * values[offset]
		at++
		if at == len(cells) {
			at = 0
		}
	}
}

// fold sums a bucket's cells over its variable, or takes their maxima.
func (s *Solver) fold(message, product []float64) {
	clear(message)
	for ; len(product) > 0; product = product[len(message):] {
		cells := product[:len(message)]
		if s.Maximise {
			for cell, x := range cells {
				message[cell] = math.Float64frombits(max(magnitude(message[cell]), magnitude(x)))
			}
			continue
		}
		for cell, x := range cells {
			message[cell] += x
		}
	}
}

// magnitude returns the bits of a number without the sign that a 0 may have. They are ordered as the numbers are.
func magnitude(x float64) uint64 { return math.Float64bits(x) &^ (1 << 63) }
