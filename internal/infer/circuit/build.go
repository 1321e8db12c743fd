package circuit

import (
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer/plan"
	"github.com/bayesd/bayesd/internal/infer/run"
	"github.com/bayesd/bayesd/internal/infer/splitmix"
	"github.com/bayesd/bayesd/internal/model"
)

// Question is a plan for marginals that has been collected for one row, and what is known of it.
type Question struct {
	Plan     *plan.Plan
	Runner   *run.Runner
	Marginal func(node int32) []float64 // of a wanted variable
	Varies   func(node int32) bool      // whether its table differs between the sets
	Resolution
	Seed uint64
}

// builder goes from the roots to the leaves. The cells that it keeps of a bucket reach some cells of
// its children's separators, and only those are looked at.
type builder struct {
	Question
	Circuit
	chooser chooser
	memory  *budget.Reservation
	pacer   budget.Pacer

	children []child // by bucket
	scratch  span    // for what a stage needs only while it runs

	// Of the bucket at hand.
	reads   []read
	lifts   []float64 // by state
	steps   []int32
	numbers []int32 // all 0 between buckets
	weights []float64
	terms   []int32
}

// child is what a parent has decided about a bucket.
type child struct {
	reached []reach
	message span
}

// reach is a cell of an operand that some kept cells go with.
type reach struct {
	cell int32
	mass float64 // their probability in the circuit
	lift float64 // Σ mass × the part of their lift that comes from outside the operand
}

// read is an operand that the terms of a stage name.
type read struct {
	*plan.Operand
	index   int32
	scores  []float64 // by cell: the expected score of the targets in or below it, if there are any
	steps   []int32   // by state of the bucket's variable: how much further its cell lies
	at      int32     // its cell for the first state and the separator's cell at hand
	numbers []int32   // by cell: 1 + its place among reached, or 0
	reached []reach
	// The places in a term that name it, or 0.
	asFactor, asSum int
}

// Build returns a question's circuit, and grows a reservation by its memory. It overwrites the runner's sums.
func Build(ctx context.Context, q Question, memory *budget.Reservation) (*Circuit, error) {
	q.Runner.EachMarginal(func(node int32, scores []float64) { score(scores, q.Marginal(node)) })
	if err := q.Runner.ExpectScores(); err != nil {
		return nil, err
	}
	b := &builder{Question: q, memory: memory, children: make([]child, len(q.Plan.Buckets))}
	b.chooser = chooser{Resolution: q.within(q.Plan), random: splitmix.Source(q.Seed)}
	for i := len(q.Plan.Buckets) - 1; i >= 0; i-- {
		bucket, own := &q.Plan.Buckets[i], b.children[i]
		if bucket.Neutral && !bucket.Distributes {
			continue
		}
		if bucket.IsRoot() {
			own = child{reached: []reach{{mass: 1}}, message: b.allocate(1)}
		}
		if err := b.addStage(ctx, bucket, own); err != nil {
			return nil, err
		}
		b.children[i] = child{}
	}
	built := b.Circuit
	return &built, nil
}

func (b *builder) addStage(ctx context.Context, bucket *plan.Bucket, own child) error {
	s := stage{message: own.message, neutral: bucket.Neutral, root: bucket.IsRoot(), node: bucket.Node}
	b.listReads(bucket, &s)
	b.weights, b.terms = b.weights[:0], b.terms[:0]
	heaviest, reserved := 0, 0
	for i, separator := range own.reached {
		b.addTerms(bucket, &s, separator, own.message.first+int32(i))
		if separator.mass > own.reached[heaviest].mass {
			heaviest = i
		}
		if err := b.pacer.Visit(ctx, int(bucket.Arity)*bucket.Operands.Len()); err != nil {
			return err
		}
		const bytesPerName, step = 4 + 24, 256 << 10 // a name has at most a reach
		if bytes := 8*len(b.weights) + bytesPerName*len(b.terms); bytes >= reserved+step || i == len(own.reached)-1 {
			if err := b.memory.Grow(ctx, int64(bytes-reserved)); err != nil {
				return err
			}
			reserved = bytes
		}
	}
	s.heaviest = own.message.first + int32(heaviest)
	s.weights, s.terms = slices.Clone(b.weights), slices.Clone(b.terms)
	b.placeReads(&s)
	b.stages = append(b.stages, s)
	if !s.neutral {
		b.work += len(s.weights) * (1 + s.factors)
	}
	if s.sums > 0 {
		b.work += len(s.terms)
	}
	return nil
}

// listReads finds the operands that vary or have sums. The others are part of the terms' weights.
func (b *builder) listReads(bucket *plan.Bucket, s *stage) {
	b.reads = b.reads[:0]
	cells := 0
	for i := bucket.Operands.From; i < bucket.Operands.To; i++ {
		r := read{Operand: &b.Plan.Operands[i], index: i, scores: b.Runner.Scores(i)}
		if r.Kind == plan.Message && r.Factor || r.Kind == plan.Table && b.Varies(r.Node) {
			s.factors++
			r.asFactor = s.factors
		}
		if r.asFactor > 0 || r.scores != nil {
			b.reads = append(b.reads, r)
			cells += int(r.Extent)
		}
	}
	arity := int(bucket.Arity)
	b.numbers = model.Resized(b.numbers, cells)
	b.steps, b.lifts = model.Resized(b.steps, arity*len(b.reads)), model.Resized(b.lifts, arity)
	numbers := b.numbers
	for i := range b.reads {
		r := &b.reads[i]
		if r.scores != nil {
			s.sums++
			r.asSum = s.factors + s.sums
		}
		r.numbers, numbers = numbers[:r.Extent], numbers[r.Extent:]
		r.steps = b.steps[i*arity:][:arity]
		first := b.Plan.CellOf(bucket, r.Operand, 0)
		for state := range r.steps {
			r.steps[state] = int32(b.Plan.CellOf(bucket, r.Operand, state*int(bucket.Width)) - first)
		}
	}
}

// addTerms adds the cells that are kept for one cell of the separator. They name places in each read's reached.
func (b *builder) addTerms(bucket *plan.Bucket, s *stage, separator reach, slot int32) {
	model.Fill(b.lifts, separator.lift/separator.mass)
	for i := range b.reads {
		r := &b.reads[i]
		r.at = int32(b.Plan.CellOf(bucket, r.Operand, int(separator.cell)))
		for state := 0; r.scores != nil && state < len(r.steps); state++ {
			b.lifts[state] += r.scores[r.at+r.steps[state]]
		}
	}
	weights := b.Runner.Conditional(bucket, int(separator.cell), 0)
	b.chooser.choose(weights, b.lifts, separator.mass)
	for state, weight := range weights {
		mass := weight * separator.mass
		if !(mass > 0) {
			continue
		}
		b.weights = append(b.weights, weight)
		b.terms = slices.Grow(b.terms, s.stride())[:len(b.terms)+s.stride()]
		term := b.terms[len(b.terms)-s.stride():]
		for i := range b.reads {
			r := &b.reads[i]
			place := r.reach(r.at+r.steps[state], mass, b.lifts[state])
			term[r.asFactor], term[r.asSum] = place, place
		}
		term[0] = slot
	}
}

// reach notes a kept cell, and returns the place of the operand's cell among those reached.
func (r *read) reach(cell int32, mass, lift float64) int32 {
	if r.numbers[cell] == 0 {
		r.reached = append(r.reached, reach{cell: cell})
		r.numbers[cell] = int32(len(r.reached))
	}
	place := r.numbers[cell] - 1
	if r.scores != nil {
		lift -= r.scores[cell]
	}
	r.reached[place].mass += mass
	r.reached[place].lift += mass * lift
	return place
}
