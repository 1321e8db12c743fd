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
	matrices []float64
	guarded  bool // a table's 0 counts as a very small number, which matrices know nothing of

	from          int     // the position of the segment's first step
	marks         []mark  // of the message that enters the segment, and then of each step's
	places        []int32 // by step: of its matrix
	cells         []float64
	checkpoints   []checkpoint
	logLikelihood float64 // of the sequence, up to reached
	pacer         budget.Pacer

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
	chained  int32   // how many products with matrices lead to it in one chain; 0 if it came about otherwise
	divisor  float64 // of the last of those products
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

// walkForward passes messages along a sequence, and calls visit after each segment. It reports whether
// it came to the end; if not, the step at reached is impossible. It sets logLikelihood.
func (w *walker) walkForward(sequence int, visit func() error) (possible bool, err error) {
	from, to := w.span(sequence)
	entry := w.cells[:w.kinds[w.kindAt[from]].inCells]
	model.Fill(entry, 1/float64(len(entry)))
	w.begin(from, message{cells: entry})
	w.checkpoints, w.logLikelihood = w.checkpoints[:0], 0
	for {
		possible, err = w.fillSegment(to)
		if err == nil && visit != nil {
			err = visit()
		}
		var segmentScale float64
		for i := range w.marks {
			segmentScale += w.marks[i].logScale
		}
		w.logLikelihood += segmentScale
		last := w.message(len(w.marks) - 1)
		if err != nil || !possible || w.reached() == to {
			w.logLikelihood += last.logSum()
			return possible, err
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
	for w.reached() < to {
		first := len(w.marks)
		number, last := w.kindAt[w.reached()], &w.marks[first-1]
		k, at := &w.kinds[number], int(last.at)+padded(int(last.size))
		if at+k.padded > len(w.cells) {
			break
		}
		if k.matrix == nil || last.inLogs || w.guarded {
			err = w.passDirectly(number, at)
		} else {
			w.passChain(w.kindAt[w.reached():to], at)
		}
		if err == nil {
			err = w.spend(k, len(w.marks)-first)
		}
		if err != nil || math.IsInf(w.marks[len(w.marks)-1].logScale, -1) {
			w.marks = w.marks[:first]
			return false, err
		}
	}
	return true, nil
}

// mostChainedBits bounds by how many powers of two a chain of products may shrink a message.
const mostChainedBits = 400

// passChain multiplies the last message by the matrix of the first of some kinds, and by those
// of as many more as have its shape and cannot underflow. Then it scales the result.
func (w *walker) passChain(kinds []int32, at int) {
	k, first := &w.kinds[kinds[0]], len(w.marks)
	kinds = kinds[:min(len(kinds), (len(w.cells)-at)/k.padded)]
	if k.inCells != k.outCells || k.bits > mostChainedBits {
		kinds = kinds[:1]
	}
	marks, places := w.marks[first:first+len(kinds)], w.places[first-1:][:len(kinds)]
	steps, bits := 0, 0
	for _, number := range kinds {
		next := &w.kinds[number]
		bits += next.bits
		if steps > 0 && (bits > mostChainedBits || next.pattern != k.pattern) {
			break
		}
		m := &marks[steps]
		m.at, m.size, m.logScale = int32(at+steps*k.padded), int32(k.outCells), next.logScale
		m.inLogs, m.chained, m.divisor = false, int32(steps+1), 1
		places[steps] = int32(next.place)
		steps++
	}
	product := kernel.SumProduct
	if w.goal == imputing {
		product = kernel.MaxProduct
	}
	product(w.cells[at:], w.message(first-1).cells, w.matrices, places[:steps], k.padded)
	w.marks = w.marks[:first+steps]
	marks[steps-1].settle(w.message(first + steps - 1).cells)
}

func (m *mark) settle(cells []float64) {
	m.divisor = slices.Max(cells)
	shift, inLogs := settle(cells, false)
	m.logScale += shift
	if inLogs {
		m.inLogs, m.chained = true, 0
	}
}

// spend notes the work of some steps of a kind, and yields once in a while.
func (w *walker) spend(k *kind, steps int) error {
	return w.pacer.Spend(w.ctx, steps*(len(k.matrix)+64))
}

func (w *walker) passDirectly(number int32, at int) error {
	k, next := &w.kinds[number], mark{at: int32(at)}
	next.size = int32(k.outCells)
	w.neighbours = stepNeighbours{row: [1]run.Row{{Index: number}}, before: w.message(len(w.marks) - 1)}
	err := w.solve(k.pattern, passing, w.rows, w.neighbours.row[:], &w.neighbours, func() error {
		next.logScale, next.inLogs = w.takeOutgoing(w.cells[at:][:k.outCells], k.pattern, 0)
		return nil
	})
	w.marks = append(w.marks, next)
	return err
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
