package discover

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/decimal"
)

const (
	// gridBins is about the number of fine bins in a grid; gridTails more halve each of the outer two again and again.
	gridBins, gridTails = 128, 6
	// sampledNumbers is the size of the sample in which cuts are found by default.
	sampledNumbers = 1 << 16
)

// bin makes the column a node with cuts and values.
func (c *column) bin(ctx context.Context, numbers []float64, rows *model.Block, role role) error {
	var cuts []float64
	switch {
	case c.choice == nil:
		cuts = defaultCuts(ctx, numbers, rows, role)
	case c.choice.Cuts != nil:
		cuts = c.choice.Cuts
	default:
		values := weighted(ctx, numbers, rows, 1)
		if err := sortByValue(ctx, values); err != nil {
			return err
		}
		cuts = quantileCuts(values, c.choice.Bins)
	}
	means, weights := make([]float64, len(cuts)+1), make([]float64, len(cuts)+1)
	for bin := range means {
		means[bin] = middle(cuts, bin)
	}
	for row, number := range paced(ctx, numbers) {
		c.cells[row] = model.Missing
		if !math.IsNaN(number) {
			bin := model.Bin(cuts, number)
			c.cells[row] = bin
			addToMean(&means[bin], &weights[bin], number, rows.Weight(row))
		}
	}
	c.Use, c.node = Binned, binnedNode(c.name, cuts, means)
	switch {
	case role.target:
		c.rowNumbers = numbers
	case role.grid && c.choice == nil:
		c.binWeights = weights
	}
	return nil
}

// addToMean keeps the mean of equal numbers exact, and does not overflow.
func addToMean(mean, total *float64, number, weight float64) {
	if *total == 0 && weight > 0 {
		*mean = number
	}
	*total += weight
	if weight > 0 {
		share := weight / *total
		*mean += number*share - *mean*share
	}
}

// middle is the value of a bin without rows.
func middle(cuts []float64, bin int) float64 {
	if len(cuts) == 0 {
		return 0
	}
	return cuts[max(0, bin-1)]/2 + cuts[min(bin, len(cuts)-1)]/2
}

func binnedNode(name string, cuts, means []float64) model.Node {
	const trustedDigits = 13 // of a sum
	node := model.Node{Name: name, States: binNames(cuts, means[0]), Cuts: cuts}
	for _, mean := range means {
		node.Values = append(node.Values, rounded(mean, trustedDigits))
	}
	return node
}

// weighted returns a random share of the numbers, with their weights.
func weighted(ctx context.Context, numbers []float64, rows *model.Block, share float64) (values []weightedValue) {
	random := rand.New(rand.NewPCG(1, 1))
	for row, number := range paced(ctx, numbers) {
		if !math.IsNaN(number) && (share >= 1 || random.Float64() < share) {
			values = append(values, weightedValue{number, rows.Weight(row)})
		}
	}
	return values
}

// defaultCuts makes more bins the more rows there are: few for a search among all columns, whose tables multiply them,
// more for a target, and a grid for the columns that predict it.
func defaultCuts(ctx context.Context, numbers []float64, rows *model.Block, role role) []float64 {
	count := 0.0
	for _, number := range paced(ctx, numbers) {
		if !math.IsNaN(number) {
			count++
		}
	}
	values := weighted(ctx, numbers, rows, sampledNumbers/count)
	switch {
	case role.target:
		return evenCuts(values, min(16, max(3, 1.2*math.Cbrt(count))), int(min(4, math.Log10(count)-1)))
	case role.grid:
		return evenCuts(values, gridBins, gridTails)
	}
	return evenCuts(values, min(10, max(3, math.Pow(count, 0.2))), 0)
}

// evenCuts gives each heap, a value that many rows share, a bin of its own, and the other values their share of the
// bins, of equal weight. It halves the outer ones so many more times.
func evenCuts(values []weightedValue, bins float64, tails int) (cuts []float64) {
	rows := len(values)
	values, total := distinctValues(values)
	heap := max(0.1, 2/float64(len(values)), 4.5/float64(rows)) * total
	rest := 0.0
	for _, v := range values {
		if v.weight < heap {
			rest += v.weight
		}
	}
	if rest > 0 {
		bins = max(2, math.Round(bins*rest/total))
	}
	var marks []float64 // the weights, heaps aside, that are to lie below the cuts
	for k := 1.0; k < bins; k++ {
		marks = append(marks, rest*k/bins)
	}
	for k := range tails {
		tail := math.Ldexp(rest/bins, -1-k)
		marks = append(marks, tail, rest-tail)
	}
	slices.Sort(marks)
	below := 0.0 // the weight up to the middle of a value
	for i, v := range values {
		light := v.weight
		if v.weight >= heap {
			light = 0
		}
		passed, _ := slices.BinarySearch(marks, below+light/2)
		if i > 0 && (passed > 0 || max(v.weight, values[i-1].weight) >= heap) {
			cuts = append(cuts, roundBetween(values[i-1].value, v.value))
		}
		marks = marks[passed:]
		below += light
	}
	return cuts
}

// distinctValues sorts values and merges equal ones. It leaves out those without weight.
func distinctValues(values []weightedValue) (distinct []weightedValue, total float64) {
	slices.SortFunc(values, func(a, b weightedValue) int { return cmp.Compare(a.value, b.value) })
	for _, v := range values {
		total += v.weight
		if last := len(distinct) - 1; last >= 0 && distinct[last].value == v.value {
			distinct[last].weight += v.weight
		} else if v.weight > 0 {
			distinct = append(distinct, v)
		}
	}
	return distinct, total
}

// rounded keeps so many digits of a number, where floats can do that exactly, and otherwise all of them.
func rounded(number float64, digits int) float64 {
	const mostDigits, mostExactPower = 15, 22
	decimals := float64(digits-1) - math.Floor(math.Log10(math.Abs(number)))
	if digits > mostDigits || math.Abs(decimals) > mostExactPower {
		return number
	}
	scale := math.Pow10(int(math.Abs(decimals)))
	if decimals < 0 {
		return math.Round(number/scale) * scale
	}
	return math.Round(number*scale) / scale
}

// roundBetween returns a number above low and at most high: their middle in as few digits as will do, or else high if
// that is shorter.
func roundBetween(low, high float64) float64 {
	for digits := 1; ; digits++ {
		if centre := rounded(low/2+high/2, digits); low < centre && centre <= high {
			return centre
		}
		if rounded(high, digits) == high {
			return high
		}
	}
}

type weightedValue struct{ value, weight float64 }

// quantileCuts cuts sorted values at the first with k/bins of the weight
// below it, for each k. Equal values stay together, so there may be fewer bins.
func quantileCuts(values []weightedValue, bins int) (cuts []float64) {
	total := 0.0
	for _, v := range values {
		total += v.weight
	}
	below, passed, lastStep := 0.0, 0.0, 0
	for i, v := range values {
		if i > 0 && v.value > values[i-1].value {
			lastStep = i
			if k := math.Floor(below*float64(bins)/total + 1e-9); k > passed && len(cuts) < bins-1 {
				cuts, passed = append(cuts, v.value), k
			}
		}
		below += v.weight
	}
	// Where the largest value holds a whole share, no value has the last quantile below it.
	if top := values[lastStep].value; lastStep > 0 && passed < float64(bins-1) && !slices.Contains(cuts, top) {
		cuts = append(cuts, top)
	}
	return cuts
}

// binNames names the bins between cuts. Without cuts, all values are the given one.
func binNames(cuts []float64, only float64) []string {
	text := func(x float64) string { return string(decimal.Append(nil, x)) }
	if len(cuts) == 0 {
		return []string{text(only)}
	}
	names := []string{"<" + text(cuts[0])}
	for i := 1; i < len(cuts); i++ {
		names = append(names, "["+text(cuts[i-1])+", "+text(cuts[i])+")")
	}
	return append(names, ">="+text(cuts[len(cuts)-1]))
}
