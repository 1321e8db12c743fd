package discover

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/bayesd/bayesd/internal/model"
)

// labels are the distinct values of a column, in the order of their first appearance.
type labels struct {
	texts   []string  // each one's most frequent spelling, or the first of several
	counts  []float64 // of rows, a heavier one counting as its weight
	ofCodes []int
}

func (c *column) labels(ctx context.Context, rows *model.Block, foldCase bool) *labels {
	key := model.Canonical
	if foldCase {
		key = model.Folded
	}
	counts := make([]float64, len(c.spellings))
	for row, code := range paced(ctx, c.cells) {
		if code != model.Missing {
			counts[code] += max(1, rows.Weight(row))
		}
	}
	l := &labels{}
	byKey := map[string]int{}
	var commonest []float64
	pointed := c.hasDecimalCommas()
	for code, s := range c.spellings {
		text := s.cell.Text
		if pointed {
			text = s.cell.WithDecimalPoint()
		}
		text = cmp.Or(model.Tidy(text), text)
		label, found := byKey[key(text)]
		if !found {
			label = len(l.texts)
			byKey[key(text)] = label
			l.texts, l.counts, commonest = append(l.texts, text), append(l.counts, 0), append(commonest, 0)
		}
		if counts[code] > commonest[label] {
			l.texts[label], commonest[label] = text, counts[code]
		}
		l.counts[label] += counts[code]
		l.ofCodes = append(l.ofCodes, label)
	}
	return l
}

// hasDecimalCommas reports whether every comma in the column is a decimal mark, unlike those of
// a list such as 1,2,3, and no number has a point, which might then separate thousands.
func (c *column) hasDecimalCommas() bool {
	return !slices.ContainsFunc(c.spellings, func(s spelling) bool {
		_, isNumber := model.ParseNumber(strings.TrimSpace(s.cell.Text))
		return isNumber && strings.Contains(s.cell.Text, ".") || strings.Contains(s.cell.WithDecimalPoint(), ",")
	})
}

// sort returns the labels in natural order, and turns codes into places in it.
func (l *labels) sort(ctx context.Context, cells []model.State) []string {
	states := slices.SortedFunc(slices.Values(l.texts), NaturalOrder)
	places := make(map[string]model.State, len(states))
	for place, state := range states {
		places[state] = model.State(place)
	}
	stateOf := make([]model.State, len(l.ofCodes))
	for code, label := range l.ofCodes {
		stateOf[code] = places[l.texts[label]]
	}
	for row, code := range paced(ctx, cells) {
		if code != model.Missing {
			cells[row] = stateOf[code]
		}
	}
	return states
}

func (c *column) caseProblem() *model.Error {
	seen := make(map[string]string, len(c.node.States))
	for _, state := range c.node.States {
		folded := model.Folded(state)
		if other, found := seen[folded]; found {
			return refuse(c.name, "holds %s and %s, which differ only in letter case; "+
				"pass case=fold to make them one state, or case=keep to make them two",
				model.Quote(other), model.Quote(state)).SettledBy("case")
		}
		seen[folded] = state
	}
	return nil
}

// StateNumbers returns a node's values, or else the numbers that its states spell. It is nil unless all of them do.
func StateNumbers(node *model.Node) []float64 {
	if node.Values != nil {
		return node.Values
	}
	numbers := make([]float64, len(node.States))
	for state, name := range node.States {
		number, ok := model.ParseNumber(name)
		if !ok {
			return nil
		}
		numbers[state] = number
	}
	return numbers
}

// NaturalOrder puts numbers first, by value, and then text without regard to case, its runs of digits by value.
func NaturalOrder(a, b string) int {
	rank := func(text string) float64 {
		if number, ok := model.ParseNumber(text); ok {
			return number
		}
		return math.Inf(1)
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), compareRuns(strings.ToLower(a), strings.ToLower(b)),
		strings.Compare(a, b))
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
