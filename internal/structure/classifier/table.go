package classifier

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/model"
)

// axis is one dimension of a table.
type axis struct {
	*variable
	length int // its states, and in a parent with gaps one more, which stands in for summing it out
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

	entries []entry
	entryOf []int32 // by sampled row; len(entries) where the node is a gap
	visited []int   // the first cell of each row whose parents' states occur, with any class

	probabilities []float64
	logs          []float64 // of the probabilities, or else a sum over rows by cell
	scores        []float64 // by class and entry, and 0 for a gap; or else a sum over rows
}

// entry is a cell with a count. All its rows fare alike.
type entry struct {
	class, cell int
	count       float64
}

// level is what the node says of the class, given only its first few parents.
type level struct {
	size     int       // cells of one class
	ratios   []float64 // log P(x | class, parents) − log P(x | parents)
	shifts   []float64 // by class and entry: how the ratio changes when one of the entry's rows is left out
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

// count finds the entries, and returns the count of each cell.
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
	numbers := make([]int32, 1+len(counts)) // by cell + 1
	for cell, count := range counts {
		if count > 0 {
			numbers[1+cell] = int32(len(t.entries))
			t.entries = append(t.entries, entry{cell / t.size, cell % t.size, count})
		}
	}
	numbers[0] = int32(len(t.entries))
	for row, cell := range t.entryOf {
		t.entryOf[row] = numbers[1+cell]
	}
	occurs := make([]bool, t.size/t.axes[0].states)
	for _, entry := range t.entries {
		occurs[entry.cell/t.axes[0].states] = true
	}
	for row := range t.classes * len(occurs) {
		if occurs[row%len(occurs)] {
			t.visited = append(t.visited, row*t.axes[0].states)
		}
	}
	t.probabilities, t.logs = make([]float64, len(counts)), make([]float64, len(counts))
	t.scores = make([]float64, t.classes*(len(t.entries)+1))
	return counts
}

// part returns the i-th of so many equal parts.
func part(numbers []float64, i, parts int) []float64 {
	size := len(numbers) / parts
	return numbers[i*size:][:size]
}

// fold sums, class by class, over the slowest axes of src, which dst lacks.
func fold(dst, src []float64, classes int) {
	clear(dst)
	for class := range classes {
		sum := part(dst, class, classes)
		for slice := range slices.Chunk(part(src, class, classes), len(sum)) {
			floats.Add(sum, slice)
		}
	}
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
	for class := range t.classes {
		logs := part(t.logs, class, t.classes)
		copy(logs, t.logBase)
		for _, l := range t.levels {
			for slice := range slices.Chunk(logs, l.size) {
				floats.AddScaled(slice, l.exponent, part(l.ratios, class, t.classes))
				if l.offsets != nil {
					floats.Add(slice, part(l.offsets.cells(), class, t.classes))
				}
			}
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
		floats.AddConst(-softmax(t.probabilities[at:][:states], logs), logs)
	}
	for class := range t.classes {
		scores, logs := part(t.scores, class, t.classes), part(t.logs, class, t.classes)
		for e, entry := range t.entries {
			scores[e] = logs[entry.cell]
		}
		scores[len(t.entries)] = 0
		for _, l := range t.levels {
			floats.AddScaled(scores[:len(t.entries)], l.exponent, part(l.shifts, class, t.classes))
		}
		if class > 0 {
			floats.Sub(scores, part(t.scores, 0, t.classes))
		}
	}
}

// softmax sets dst to the normalised exponentials of logs, and returns the logarithm of their sum.
func softmax(dst, logs []float64) float64 {
	top, sum := floats.Max(logs), 0.0
	for i, log := range logs {
		dst[i] = 1
		if log != top {
			dst[i] = math.Exp(log - top)
		}
		sum += dst[i]
	}
	floats.Scale(1/sum, dst)
	return top + math.Log(sum)
}

// sumRows sets the scores of one class to the sums, by entry, of numbers by class and sampled row.
func (t *table) sumRows(byRow []float64, class int) {
	byEntry, numbers := part(t.scores, class, t.classes), part(byRow, class, t.classes)
	clear(byEntry)
	for row, e := range t.entryOf[:len(numbers)] {
		byEntry[e] += numbers[row]
	}
}

// sumEntries sets logs to the sums of the scores by cell.
func (t *table) sumEntries() {
	clear(t.logs)
	for class := range t.classes {
		byEntry, byCell := part(t.scores, class, t.classes), part(t.logs, class, t.classes)
		for e, entry := range t.entries {
			byCell[entry.cell] += byEntry[e]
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
		slope += floats.Dot(part(t.scores, class, t.classes)[:len(t.entries)], part(l.shifts, class, t.classes))
		for slice := range slices.Chunk(part(t.logs, class, t.classes), l.size) {
			slope += floats.Dot(slice, part(l.ratios, class, t.classes))
		}
	}
	return slope
}

// rigidity is that of a Node. Leaving each row out loses about a nat for each parameter (Stone, 1977).
func (t *table) rigidity(rates []float64) float64 {
	contrasts := 1 - 1/float64(t.classes)
	parameters := 0.0
	for _, l := range t.levels {
		for e, entry := range t.entries {
			lost := -l.shifts[entry.class*len(t.entries)+e]
			for class, rate := range rates {
				lost += rate * l.shifts[class*len(t.entries)+e]
			}
			parameters += l.exponent * entry.count * lost
		}
		if l.offsets != nil {
			parameters += contrasts * l.offsets.determined() / 2 // they overlap
		}
	}
	return contrasts * float64(len(t.visited)*(t.axes[0].states-1)) / max(parameters, 0.1)
}

// finish returns the probabilities as a network has them, without the rows for gaps.
func (t *table) finish() (cells []float64) {
	const leastProbability = 1e-12
	t.sumLevels()
	states := t.axes[0].states
	for row := range len(t.probabilities) / states {
		rest, gap := row, false
		for _, a := range t.axes[1:] {
			gap = gap || rest%a.length == a.states
			rest /= a.length
		}
		if !gap {
			probabilities := t.probabilities[row*states:][:states]
			softmax(probabilities, t.logs[row*states:][:states])
			cells = append(cells, probabilities...)
		}
	}
	floats.AddConst(leastProbability, cells)
	return cells
}
