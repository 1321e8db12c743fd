package classifier

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/learn/tuned"
	"github.com/bayesd/bayesd/internal/model"
)

// axis is one dimension of a table.
type axis struct {
	*variable
	length int // its states, and in a parent with gaps one more, which stands in for summing it out
}

func (a axis) smoothed() tuned.Axis {
	return tuned.Axis{States: a.states, Length: a.length, Ordered: a.ordered()}
}

// table is a family's table in the making. Its cells go by class, by the parents from last to first, and by state:
//
//	P(x | class, parents) ∝ P(x | parents) × exp(Σ over levels of exponent × ratio + offset)
type table struct {
	family
	classes    int
	axes       []axis // the node, then its parents
	size       int    // cells of one class
	levels     []*level
	firstLevel int       // among those of all tables
	logBase    []float64 // log P(x | parents)

	entries []tuned.Entry
	entryOf []int32 // by sampled row; len(entries) where the node is a gap
	visited []int   // the first cell of each row whose parents' states occur, with any class

	probabilities []float64
	logs          []float64 // of the probabilities, or else a sum over rows by cell
	scores        []float64 // by class and entry, and 0 for a gap; or else a sum over rows
}

// level is what the node says of the class, given only its first few parents, and how far that is heeded.
type level struct {
	tuned.Level
	size     int // cells of one class
	exponent float64
	offsets  *offsets // nil until the exponents are fitted
}

func (d *data) newTable(f family) *table {
	node := d.variables[f.node]
	t := &table{family: f, classes: d.label.states, axes: []axis{{node, node.states}}, size: node.states}
	for _, parent := range f.parents {
		a := axis{d.variables[parent], d.variables[parent].states}
		if a.gaps {
			a.length++
		}
		t.axes = append(t.axes, a)
		t.size *= a.length
	}
	return t
}

// bytes bounds the memory that a table takes while it is fitted to so many sampled rows, of so many in all.
func (t *table) bytes(sampled, rows int) int64 {
	cells := int64(t.classes * t.size)
	entries := min(cells, int64(rows))
	return 8*(40*cells+int64(t.classes*(len(t.axes)+3))*entries) + 4*int64(sampled)
}

// count returns the count of each cell, and leaves in entryOf the cell of each sampled row, or −1.
func (t *table) count(d *data) []float64 {
	counts := make([]float64, t.classes*t.size)
	t.entryOf = make([]int32, d.sampled)
	for row, class := range d.label.cells {
		cell := -1
		if t.axes[0].cells[row] != model.Missing {
			cell = int(class)
			for _, a := range slices.Backward(t.axes) {
				cell = cell*a.length + min(int(a.cells[row]), a.states)
			}
			counts[cell] += d.weights[row]
		}
		if row < d.sampled {
			t.entryOf[row] = int32(cell)
		}
	}
	return counts
}

// estimate counts the rows, and finds the entries and levels.
func (t *table) estimate(d *data) {
	counts := t.count(d)
	family := tuned.Family{Class: axis{d.label, t.classes}.smoothed()}
	for _, a := range t.axes {
		family.Axes = append(family.Axes, a.smoothed())
	}
	estimate := family.Estimate(counts, true)
	t.entries, t.logBase = estimate.Entries, estimate.LogBase
	for _, l := range estimate.Levels {
		t.levels = append(t.levels, &level{Level: l, size: len(l.Ratios) / t.classes})
	}
	numbers := make([]int32, 1+len(counts)) // by cell + 1
	for e, entry := range t.entries {
		numbers[1+entry.Class*t.size+entry.Cell] = int32(e)
	}
	numbers[0] = int32(len(t.entries))
	for row, cell := range t.entryOf {
		t.entryOf[row] = numbers[1+cell]
	}
	occurs := make([]bool, t.size/t.axes[0].states)
	for _, entry := range t.entries {
		occurs[entry.Cell/t.axes[0].states] = true
	}
	for row := range t.classes * len(occurs) {
		if occurs[row%len(occurs)] {
			t.visited = append(t.visited, row*t.axes[0].states)
		}
	}
	t.probabilities, t.logs = make([]float64, len(counts)), make([]float64, len(counts))
	t.scores = make([]float64, t.classes*(len(t.entries)+1))
}

// part returns the i-th of so many equal parts.
func part(numbers []float64, i, parts int) []float64 {
	size := len(numbers) / parts
	return numbers[i*size:][:size]
}

// straighten makes the table the estimate from its counts.
func (t *table) straighten() {
	for _, l := range t.levels {
		l.exponent, l.offsets = 0, nil
	}
	t.levels[len(t.levels)-1].exponent = 1
}

// sumLevels sets logs, before they are normalised.
func (t *table) sumLevels() {
	for logs := range slices.Chunk(t.logs, t.size) {
		copy(logs, t.logBase)
	}
	for _, l := range t.levels {
		tuned.AddRepeated(t.logs, l.exponent, l.Ratios, t.classes)
		if l.offsets != nil {
			tuned.AddRepeated(t.logs, 1, l.offsets.cells(), t.classes)
		}
	}
}

// build computes the visited probabilities, and as scores their logarithms without the entry's own row. Those of a
// later class are less those of the first, whose rows then need no pass.
func (t *table) build() {
	t.sumLevels()
	states := t.axes[0].states
	for _, at := range t.visited {
		logs := t.logs[at:][:states]
		floats.AddConst(-tuned.Softmax(t.probabilities[at:][:states], logs), logs)
	}
	for class := range t.classes {
		scores, logs := part(t.scores, class, t.classes), part(t.logs, class, t.classes)
		for e, entry := range t.entries {
			scores[e] = logs[entry.Cell]
		}
		scores[len(t.entries)] = 0
		for _, l := range t.levels {
			floats.AddScaled(scores[:len(t.entries)], l.exponent, part(l.Shifts, class, t.classes))
		}
		if class > 0 {
			floats.Sub(scores, part(t.scores, 0, t.classes))
		}
	}
}

// sumRows sets the scores of one class to the sums, by entry, of numbers by class and sampled row.
func (t *table) sumRows(byRow []float64, class int) {
	byEntry, numbers := part(t.scores, class, t.classes), part(byRow, class, t.classes)
	clear(byEntry)
	entryOf := t.entryOf[:len(numbers)]
	const few = 32 // entries, whose additions would each wait for the last
	if len(byEntry) <= few {
		var sums [few][4]float64
		for row, e := range entryOf {
			sums[uint32(e)%few][row%4] += numbers[row]
		}
		for e := range byEntry {
			byEntry[e] = floats.Sum(sums[e][:])
		}
		return
	}
	for row, e := range entryOf {
		byEntry[e] += numbers[row]
	}
}

// sumEntries sets logs to the sums of the scores by cell.
func (t *table) sumEntries() {
	clear(t.logs)
	for class := range t.classes {
		byEntry, byCell := part(t.scores, class, t.classes), part(t.logs, class, t.classes)
		for e, entry := range t.entries {
			byCell[entry.Cell] += byEntry[e]
		}
	}
}

// differentiate takes the loss's derivatives by the rows' logits. It leaves those by the entries' scores in scores,
// and those by the cells' logarithms, before they are normalised, in logs.
func (t *table) differentiate(residuals []float64) {
	first := part(t.scores, 0, t.classes)
	clear(first)
	for class := 1; class < t.classes; class++ { // a row's residuals add up to 0
		t.sumRows(residuals, class)
		floats.Sub(first, part(t.scores, class, t.classes))
	}
	t.sumEntries()
	states := t.axes[0].states
	for _, at := range t.visited {
		row := t.logs[at:][:states]
		floats.AddScaled(row, -floats.Sum(row), t.probabilities[at:][:states])
	}
}

// exponentSlope is the loss's derivative by a level's exponent, after differentiate.
func (t *table) exponentSlope(l *level) (slope float64) {
	for class := range t.classes {
		slope += floats.Dot(part(t.scores, class, t.classes)[:len(t.entries)], part(l.Shifts, class, t.classes))
		for slice := range slices.Chunk(part(t.logs, class, t.classes), l.size) {
			slope += floats.Dot(slice, part(l.Ratios, class, t.classes))
		}
	}
	return slope
}

// rigidity is that of a model.Tuning. Leaving each row out loses about a nat for each parameter (Stone, 1977).
func (t *table) rigidity(rates []float64) float64 {
	contrasts := 1 - 1/float64(t.classes)
	parameters := 0.0
	for _, l := range t.levels {
		for e, entry := range t.entries {
			lost := -l.Shifts[entry.Class*len(t.entries)+e]
			for class, rate := range rates {
				lost += rate * l.Shifts[class*len(t.entries)+e]
			}
			parameters += l.exponent * entry.Count * lost
		}
		if l.offsets != nil {
			parameters += contrasts * l.offsets.determined() / 2 // they overlap
		}
	}
	return contrasts * float64(len(t.visited)*(t.axes[0].states-1)) / max(parameters, 0.1)
}

// withoutGaps returns cells as a network has them: without the rows in which a parent is a gap.
func (t *table) withoutGaps(cells []float64) []float64 {
	states, kept := t.axes[0].states, make([]float64, 0, len(cells))
	for row := range len(cells) / states {
		rest, gap := row, false
		for _, a := range t.axes[1:] {
			gap = gap || rest%a.length == a.states
			rest /= a.length
		}
		if !gap {
			kept = append(kept, cells[row*states:][:states]...)
		}
	}
	return kept
}

// finish returns the probabilities.
func (t *table) finish() []float64 {
	t.sumLevels()
	cells := t.withoutGaps(t.logs)
	tuned.Normalise(cells, t.axes[0].states)
	return cells
}

// tuning returns what leads from the counts to the probabilities.
func (t *table) tuning(d *data) *model.Tuning {
	tuning := &model.Tuning{Ordered: t.axes[0].ordered(), Rows: d.total}
	tuning.Rigidity = rounded(max(1, t.rigidity(d.label.shares())), hundredths)
	for depth, l := range t.levels {
		level := model.TuningLevel{Ordered: d.label.ordered(), Exponent: rounded(l.exponent, thousandths)}
		if depth > 0 {
			level.Parent, level.Ordered = len(t.levels)-depth, t.axes[depth].ordered()
		}
		tuning.Levels = append(tuning.Levels, level)
	}
	last := t.levels[len(t.levels)-1]
	if last.offsets == nil {
		return tuning
	}
	clear(t.logs)
	for _, l := range t.levels {
		tuned.AddRepeated(t.logs, 1, l.offsets.cells(), t.classes)
	}
	tuning.Offsets, tuning.Ratios = t.roundedTable(t.logs, thousandths), t.roundedTable(last.Ratios, hundredths)
	return tuning
}

func (t *table) roundedTable(cells []float64, parts float64) model.Table {
	cells = t.withoutGaps(cells)
	for i, number := range cells {
		cells[i] = rounded(number, parts)
	}
	return model.TableOf(cells, t.axes[0].states)
}

const hundredths, thousandths = 100, 1000

// rounded keeps so many parts of 1, since a definition is stored and sent as text. Adding 0 makes 0 of −0.
func rounded(number, parts float64) float64 { return math.Round(parts*number)/parts + 0 }
