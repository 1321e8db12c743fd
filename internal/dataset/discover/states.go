package discover

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/bayesd/bayesd/internal/dataset/output"
	"github.com/bayesd/bayesd/internal/model"
)

func (c *foundColumn) categoricalNode(rows *model.Block) (model.Node, error) {
	key := model.Canonical
	if c.discovery.options.Case == "fold" {
		key = model.Folded
	}
	counts, observed := make([]int, len(c.spellings)), 0.0
	for row, code := range c.cells {
		if code != model.Missing {
			counts[code]++
			observed += max(1, rows.Weight(row))
		}
	}
	// Each state is named by its most frequent spelling, or the first of several.
	keys, commonest := make([]string, len(c.spellings)), map[string]int{}
	for code, spelling := range c.spellings {
		c.spellings[code] = cmp.Or(tidy(spelling), spelling)
		keys[code] = key(c.spellings[code])
		if best, found := commonest[keys[code]]; !found || counts[code] > counts[best] {
			commonest[keys[code]] = code
		}
	}
	if distinct := float64(len(commonest)); distinct >= 10 && distinct > 0.9*observed || distinct >= 100 && distinct > 0.5*observed {
		return model.Node{}, c.tooManyValues(len(commonest))
	}
	node, stateOf := model.Node{Name: c.name}, map[string]model.State{}
	for state, code := range slices.SortedFunc(maps.Values(commonest), func(a, b int) int { return naturalOrder(c.spellings[a], c.spellings[b]) }) {
		node.States, stateOf[keys[code]] = append(node.States, c.spellings[code]), model.State(state)
	}
	states := make([]model.State, len(keys))
	for code, key := range keys {
		states[code] = stateOf[key]
	}
	for row, code := range c.cells {
		if code != model.Missing {
			c.cells[row] = states[code]
		}
	}
	return node, c.checkCase(node.States)
}

func (c *foundColumn) checkCase(states []string) error {
	if c.discovery.options.Case != "" {
		return nil
	}
	seen := make(map[string]string, len(states))
	for _, state := range states {
		folded := model.Folded(state)
		if other, found := seen[folded]; found {
			return refuse(c.name, "in the column %s, %s and %s differ only in letter case; "+
				"pass case=fold to make them one state, or case=keep to make them two",
				model.Quote(c.name), model.Quote(other), model.Quote(state))
		}
		seen[folded] = state
	}
	return nil
}

// naturalOrder puts numbers first, by value, and then text without regard to case, its runs of digits by value.
func naturalOrder(a, b string) int {
	rank := func(text string) float64 {
		if number, ok := model.ParseNumber(text); ok {
			return number
		}
		return math.Inf(1)
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), compareRuns(strings.ToLower(a), strings.ToLower(b)), strings.Compare(a, b))
}

func compareRuns(a, b string) int {
	for a != "" && b != "" {
		restA, restB := strings.TrimLeft(a, "0123456789"), strings.TrimLeft(b, "0123456789")
		order := cmp.Compare(a[0], b[0])
		if len(restA) < len(a) && len(restB) < len(b) {
			x, y := strings.TrimLeft(a[:len(a)-len(restA)], "0"), strings.TrimLeft(b[:len(b)-len(restB)], "0")
			order = cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y))
		} else {
			restA, restB = a[1:], b[1:]
		}
		if order != 0 {
			return order
		}
		a, b = restA, restB
	}
	return cmp.Compare(len(a), len(b))
}

func (c *foundColumn) binnedNode(bins int, rows *model.Block) model.Node {
	var values []weightedValue
	for row, number := range c.numbers {
		if !math.IsNaN(number) {
			values = append(values, weightedValue{number, rows.Weight(row)})
		}
	}
	if len(values) == 0 {
		return model.Node{}
	}
	node := model.Node{Name: c.name, Cuts: quantileCuts(values, bins)}
	node.States = binNames(node.Cuts, values[0].value)
	c.cells = slices.Repeat([]model.State{model.Missing}, rows.Len)
	for row, number := range c.numbers {
		if !math.IsNaN(number) {
			c.cells[row] = model.Bin(node.Cuts, number)
		}
	}
	return node
}

type weightedValue struct{ value, weight float64 }

// quantileCuts sorts the values, and cuts at the first with k/bins of the weight
// below it, for each k. Equal values stay together, so there may be fewer bins.
func quantileCuts(values []weightedValue, bins int) (cuts []float64) {
	slices.SortFunc(values, func(a, b weightedValue) int { return cmp.Compare(a.value, b.value) })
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
	text := func(x float64) string { return string(output.AppendNumber(nil, x)) }
	if len(cuts) == 0 {
		return []string{text(only)}
	}
	names := []string{"<" + text(cuts[0])}
	for i := 1; i < len(cuts); i++ {
		names = append(names, "["+text(cuts[i-1])+", "+text(cuts[i])+")")
	}
	return append(names, ">="+text(cuts[len(cuts)-1]))
}
