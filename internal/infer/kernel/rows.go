package kernel

// The fastest kernels on the rows of a tile that the processor has. A row has a number for each cell of a
// separator. There is at least one row of at least one number, and the vector forms do not check bounds.
var (
	// SumRows sets sums to the sum of a tile's rows.
	SumRows = fastest.sumRows
	// Divide sets dst, which may be either of the others, to masses ÷ messages. 0 ÷ 0 is 0.
	Divide = fastest.divide
	// WeighRows sets each row of dst to that of the tile × weights, and adds its sum to the total at its place.
	WeighRows = fastest.weighRows
)

type rowWeigher func(dst, tile, weights, totals []float64, places []int32)

func sumRows(sums, tile []float64) {
	copy(sums, tile)
	for at := len(sums); at < len(tile); at += len(sums) {
		for i, x := range tile[at:][:len(sums)] {
			sums[i] += x
		}
	}
}

func divide(dst, masses, messages []float64) {
	for i := range dst {
		dst[i] = masses[i] / (messages[i] + 1e-300)
	}
}

func weighRows(dst, tile, weights, totals []float64, places []int32) {
	for row, place := range places {
		from, to, sum := tile[row*len(weights):][:len(weights)], dst[row*len(weights):][:len(weights)], 0.0
		for i, weight := range weights {
			to[i] = from[i] * weight
			sum += to[i]
		}
		totals[place] += sum
	}
}
