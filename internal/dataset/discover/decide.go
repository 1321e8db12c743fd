package discover

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
)

// maxLabels is the most distinct values of text that are never taken for ids or free text.
const maxLabels = 20

// role is what a column is for.
type role struct {
	target bool // it is to be predicted
	grid   bool // otherwise, it may become a grid
}

// outcome is what became of a column.
type outcome struct {
	Usage
	node       model.Node
	problem    *model.Error
	rowNumbers []float64 // of a binned target
	binWeights []float64 // of a grid
}

func (c *column) skip(format string, args ...any) {
	c.Usage = Usage{Use: Skipped, Reason: fmt.Sprintf(format, args...)}
}

// decide sets the outcome, turns the cells into the node's states, and frees the rest.
func (c *column) decide(ctx context.Context, rows *model.Block, role role, letterCase string) error {
	c.cells = padded(c.cells, rows.Len, model.Missing)
	switch {
	case len(c.spellings) == 0:
		c.skip("it has no values")
	case c.choice.binned() || c.holdsMeasurements():
		if err := c.decideNumbers(ctx, rows, role); err != nil {
			return err
		}
	case c.choice != nil && c.overflowed:
		c.problem = refuse(c.name, "has more values than the %d states that a node can have; ignore it", model.MaxStates)
	case c.uncoded != nil && c.stray != nil:
		c.skip("it has thousands of different numbers, but also many words, such as %s", model.Quote(c.stray.text))
	case c.overflowed || c.uncoded != nil:
		c.skip("it has thousands of different values, not all of them numbers, as ids or free text do")
	default:
		c.decideLabels(ctx, rows, role, letterCase)
	}
	if c.Use != Skipped && model.HasGap(c.cells) {
		for _, state := range paced(ctx, c.cells) {
			if state == model.Missing {
				c.MissingCells++
			}
		}
	}
	if role.target && c.problem == nil {
		c.problem = c.targetProblem(ctx, rows)
	}
	c.codes, c.spellings, c.uncoded = nil, nil, nil
	return budget.Yield(ctx)
}

// holdsMeasurements reports whether the column has too many numbers for a state each, and few words or none.
func (c *column) holdsMeasurements() bool {
	if !c.mayBeNumbers() {
		return false
	}
	if c.words > 0 {
		return c.distinctNumbers() > maxLabels
	}
	return c.distinctNumbers() > maxNumberStates
}

func (c *column) decideNumbers(ctx context.Context, rows *model.Block, role role) error {
	switch {
	case c.stray != nil && c.choice != nil:
		c.problem = refuse(c.name, "holds %s in row %d, and only numbers can be binned; correct it, or leave the cell empty",
			model.Quote(c.stray.text), c.stray.row+1)
		c.problem.Row = int64(c.stray.row + 1)
		return nil
	case c.ambiguity != "":
		c.problem = refuse(c.name, "cannot be binned, since %s", c.ambiguity)
		return nil
	}
	numbers, words := c.numbers(ctx)
	if c.choice == nil && countsRows(numbers) {
		c.skip("it counts the rows")
		return nil
	}
	if words > 0 {
		c.UnknownCells = words
		c.Reason = fmt.Sprintf("cells that are no numbers, such as %s, were taken as gaps", model.Quote(c.stray.text))
	}
	return c.bin(ctx, numbers, rows, role)
}

// countsRows reports whether the numbers are whole and consecutive, in any order.
func countsRows(numbers []float64) bool {
	first := slices.Min(numbers) // NaN with a gap
	seen := make([]bool, len(numbers))
	for _, number := range numbers {
		place := number - first
		if number != math.Trunc(number) || !(place < float64(len(seen))) || seen[int(place)] {
			return false
		}
		seen[int(place)] = true
	}
	return true
}

func (c *column) decideLabels(ctx context.Context, rows *model.Block, role role, letterCase string) {
	labels := c.labels(ctx, rows, letterCase == "fold")
	if c.choice == nil {
		c.Reason = labels.nearlyNumbers()
		if reason := labels.unusable(); reason != "" {
			c.skip("%s", cmp.Or(c.Reason, reason+", such as "+model.Quote(labels.texts[0])))
			return
		}
	}
	c.Use, c.node = States, model.Node{Name: c.name, States: labels.sort(ctx, c.cells)}
	if role.target {
		c.node.Values = StateNumbers(&c.node)
	}
	if letterCase == "" {
		c.problem = c.caseProblem()
	}
}

// unusable says why new rows would seldom show these labels, or nothing.
func (l *labels) unusable() string {
	const sampled = 200
	sample := l.texts[:min(len(l.texts), sampled)]
	dates, words := 0, 0
	for _, text := range sample {
		if dateOrTime.MatchString(text) {
			dates++
		}
		words += len(strings.Fields(text))
	}
	var rows float64
	var seenOnce int
	for _, count := range l.counts {
		rows += count
		if count == 1 {
			seenOnce++
		}
	}
	switch {
	case 10*dates >= 9*len(sample):
		return "it holds dates or times"
	case len(l.texts) <= maxLabels:
		return ""
	case words >= 4*len(sample) && 2*seenOnce > len(l.texts):
		return "it holds free text"
	case 3*float64(len(l.texts)) > rows:
		return "few rows share a value, as with ids"
	}
	return ""
}

// nearlyNumbers says what keeps many labels that look like numbers from being binned, or nothing.
func (l *labels) nearlyNumbers() string {
	alike, obstacle := 0, ""
	for _, text := range l.texts {
		if quantity.MatchString(text) && !dateOrTime.MatchString(text) {
			alike++
		}
		if _, isNumber := model.ParseNumber(text); !isNumber {
			obstacle = cmp.Or(obstacle, text)
		}
	}
	if alike <= maxNumberStates || 5*alike < 4*len(l.texts) || obstacle == "" {
		return ""
	}
	return fmt.Sprintf("it looks like numbers, but %s is none; to have it binned, write plain numbers and empty cells",
		model.Quote(obstacle))
}

// targetProblem says why the column cannot be predicted, or is nil.
func (c *column) targetProblem(ctx context.Context, rows *model.Block) *model.Error {
	switch {
	case len(c.spellings) == 0:
		return refuse(c.name, `is the "target", but has no values; send rows that show it`)
	case c.Use == Skipped:
		return refuse(c.name,
			`is the "target", but %s; choose another, or pass it as "states" or "bin" too`, c.Reason).SettledBy("states")
	}
	seen := make([]bool, len(c.node.States))
	distinct, labelled := 0, 0.0
	for row, state := range paced(ctx, c.cells) {
		if state == model.Missing || rows.Weight(row) == 0 {
			continue
		}
		labelled += max(1, rows.Weight(row))
		if !seen[state] {
			seen[state] = true
			distinct++
		}
	}
	switch {
	case distinct < 2:
		return refuse(c.name, `is the "target", but is the same in all rows that show it and have a weight, `+
			"so there is nothing to predict; send rows in which it differs")
	case c.choice == nil && c.node.Values == nil && distinct > 3 && float64(distinct) == labelled:
		return refuse(c.name, `is the "target", but no two rows share a value, as with ids; `+
			`choose another, or pass it as "states" too`).SettledBy("states")
	}
	return nil
}
