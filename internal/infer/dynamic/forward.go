package dynamic

import (
	"math"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer/kernel"
	"github.com/bayesd/bayesd/internal/infer/run"
	"github.com/bayesd/bayesd/internal/model"
)

// walker passes messages along sequences, for one goroutine. It holds those of one segment
// at a time, and computes the earlier segments of a long sequence again on its way back.
type walker struct {
	stepper
	guarded bool // a table's 0 counts as a very small number, which matrices know nothing of

	from        int    // the position of the segment's first step
	marks       []mark // of the message that enters the segment, and then of each step's
	cells       []float64
	checkpoints []checkpoint
	work        int // cells visited since it last yielded

	pick       run.Chooser // nil shares mass among all states
	sums       []float64   // shaped like the matrices
	belief     belief
	neighbours stepNeighbours
	asker      asker
}

// mark says where a step's outgoing message is, and how it came about.
type mark struct {
	at, size int32
	inLogs   bool
	direct   bool    // it is not the product of the one before and a matrix, times a number
	divisor  float64 // the reciprocal of that number
	logScale float64 // of all that was divided out in this step
}

// checkpoint is where an earlier segment began.
type checkpoint struct {
	from  int
	entry message
}

// message returns the one that enters the segment's step of this index.
func (w *walker) message(index int) message {
	m := &w.marks[index]
	return message{w.cells[m.at:][:m.size], m.inLogs}
}

// reached returns the position after the last step that has a message.
func (w *walker) reached() int { return w.from + len(w.marks) - 1 }

// begin empties the segment, which a message enters at a position.
func (w *walker) begin(from int, entry message) {
	w.from = from
	copy(w.cells, entry.cells)
	w.marks = append(w.marks[:0], mark{size: int32(len(entry.cells)), inLogs: entry.inLogs})
}

// walkForward passes messages along a sequence, and calls visit after each segment. It returns the
// log-likelihood, which is −∞ if the step at reached is impossible.
func (w *walker) walkForward(sequence int, visit func() error) (logLikelihood float64, err error) {
	from, to := w.span(sequence)
	entry := w.cells[:w.kinds[w.kindAt[from]].inCells]
	model.Fill(entry, 1/float64(len(entry)))
	w.begin(from, message{cells: entry})
	w.checkpoints = w.checkpoints[:0]
	for {
		possible, err := w.fillSegment(to)
		if err == nil && visit != nil {
			err = visit()
		}
		if err != nil || !possible {
			return math.Inf(-1), err
		}
		var segmentScale float64
		for i := range w.marks {
			segmentScale += w.marks[i].logScale
		}
		logLikelihood += segmentScale
		last := w.message(len(w.marks) - 1)
		if w.reached() == to {
			return logLikelihood + last.logSum(), nil
		}
		if w.goal.goesBack() {
			entry := w.message(0)
			w.checkpoints = append(w.checkpoints, checkpoint{w.from, message{slices.Clone(entry.cells), entry.inLogs}})
		}
		w.begin(w.reached(), last)
	}
}

func (g goal) goesBack() bool { return g >= smoothing }

// fillSegment passes messages up to a position, until the segment is full, or to a step that is impossible.
func (w *walker) fillSegment(to int) (possible bool, err error) {
	product := kernel.SumProduct
	if w.goal == imputing {
		product = kernel.MaxProduct
	}
	before := w.message(0)
	end := len(before.cells)
	for _, number := range w.kindAt[w.from:to] {
		k := &w.kinds[number]
		if end+k.padded > len(w.cells) {
			break
		}
		after := w.cells[end:][:k.padded]
		next := mark{at: int32(end), size: int32(k.outCells), divisor: 1, logScale: k.logScale}
		if k.matrix == nil || before.inLogs || w.guarded {
			next.direct = true
			if next.logScale, next.inLogs, err = w.passDirectly(number, before, after); err != nil {
				return false, err
			}
		} else {
			product(after, before.cells, k.matrix)
			if !k.positive || after[0] < narrow { // otherwise no number of it is far below that
				next.settle(after[:k.outCells])
			}
		}
		if next.logScale < -math.MaxFloat64 {
			return false, nil
		}
		w.marks = append(w.marks, next)
		before = message{after[:k.outCells], next.inLogs}
		end += k.padded
		if err := w.spend(k); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (m *mark) settle(cells []float64) {
	m.divisor = slices.Max(cells)
	shift, inLogs := settle(cells, false)
	m.logScale += shift
	m.inLogs, m.direct = inLogs, inLogs
}

// spend notes the work of a step, and yields once in a while.
func (w *walker) spend(k *kind) error {
	w.work += len(k.matrix) + 64
	if w.work < 16*cellsPerYield {
		return nil
	}
	return w.yield()
}

func (w *walker) yield() error {
	w.work = 0
	return budget.Yield(w.ctx)
}

func (w *walker) passDirectly(number int32, before message, after []float64) (logScale float64, inLogs bool, _ error) {
	k := &w.kinds[number]
	clear(after[k.outCells:])
	w.neighbours = stepNeighbours{row: [1]run.Row{{Index: number}}, before: before}
	err := w.solve(k.pattern, passing, w.rows, w.neighbours.row[:], &w.neighbours, func() error {
		logScale, inLogs = w.takeOutgoing(after[:k.outCells], k.pattern, 0)
		return nil
	})
	return logScale, inLogs, err
}

// stepNeighbours is the run.Neighbours of one step.
type stepNeighbours struct {
	row    [1]run.Row
	before message
	mass   []float64
}

func (n *stepNeighbours) Incoming(factor []float64, _ []run.Row, inLogs bool) {
	n.before.write(factor, 1, inLogs)
}

func (n *stepNeighbours) OutgoingMass(mass []float64, _ []run.Row) { copy(mass, n.mass) }
