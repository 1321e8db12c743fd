package analysis

import (
	"cmp"
	"context"
	"math"
	"slices"
	"unsafe"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
)

// Sensitivity says how the probability of one state hangs on the tables.
type Sensitivity struct {
	Probability float64
	Parameters  []Parameter // those with the largest derivatives, the largest first
	// Variance has, by node, each table's share of the first-order variance (Van Allen and others, 2008).
	Variance []float64
}

// Parameter is a cell of a predictive table. As it moves, the others of its row keep their
// proportions, or move equally if they are all 0.
type Parameter struct {
	Node, Row, State  int
	Value, Derivative float64
	At                [2]float64 // the answer with the cell at 0 and at 1; NaN if the evidence is then impossible

	unsure bool // it was worked out from derivatives that may have been cut off
}

// SensitivityOf gives the top parameters among all cells, from one pass for each of P(target, evidence) and
// P(not target, evidence). Both are linear in any one cell (Kjærulff and van der Gaag, 2000).
func SensitivityOf(
	ctx context.Context, engine *infer.Engine, p *learn.Posterior,
	evidence model.Evidence, target model.Assignment, top int,
) (*Sensitivity, error) {
	evidence, err := TakeDecisions(p.Network, evidence, []int{target.Node})
	if err != nil {
		return nil, err
	}
	top = min(top, p.Network.Cells())
	memory, err := budget.Reserve(ctx, 4*int64(top)*int64(unsafe.Sizeof(Parameter{}))) // twice as many, as they grow
	if err != nil {
		return nil, err
	}
	defer memory.Release()
	a := sensitivityAnalysis{subject: subject{p, ctx, engine}, evidence: evidence, target: target}
	a.ranking = ranking{top: top, bar: -1}
	a.Variance = make([]float64, len(p.Network.Nodes))
	if err := a.rankCells(); err != nil {
		return nil, err
	}
	a.Parameters = a.ranking.best()
	for i := range a.Parameters {
		if a.Parameters[i].unsure {
			if err := a.askAtEnds(&a.Parameters[i]); err != nil {
				return nil, err
			}
		}
	}
	return &a.Sensitivity, nil
}

type sensitivityAnalysis struct {
	subject
	Sensitivity
	evidence model.Evidence
	target   model.Assignment
	ranking  ranking

	sides [2]side   // the worlds with the target's state, and the others
	row   []float64 // a number for each state of the row at hand
	pacer budget.Pacer
}

// side is a probability, divided by that of the evidence, as a function of the table at hand.
type side struct {
	probability float64
	gradient    []float64 // by cell
	otherRows   []float64 // by row: the part of the probability that goes through the other rows
	// By state of the row at hand: the mean of the gradient over the other states, by their shares.
	otherStates []float64
	terms       []float64 // of a sum over rows or states
}

func (a *sensitivityAnalysis) rankCells() error {
	gradients, err := a.engine.Gradients(a.ctx, a.Network, a.Posterior, a.evidence, a.target)
	if err != nil {
		return err
	}
	defer gradients.Close()
	for i, probability := range gradients.Probability {
		a.sides[i].probability = probability / floats.Sum(gradients.Probability[:])
	}
	a.Probability = a.sides[0].probability
	done := make([]bool, len(a.Network.Nodes))
	for _, set := range a.evidence.Do {
		done[set.Node] = true
	}
	for _, node := range slices.Sorted(slices.Values(gradients.Nodes)) {
		done[node] = true
		for i := range a.sides {
			a.sides[i].gradient = gradients.Tables[i].Table(int(node))
		}
		if err := a.rankTable(int(node)); err != nil {
			return err
		}
	}
	for node := range done {
		if !done[node] && a.Network.Arity(node) > 1 && !a.Network.Nodes[node].Decision {
			a.rankBarren(node)
		}
	}
	return nil
}

// rankBarren offers the cells of a table that the answer does not depend on, while there is room.
func (a *sensitivityAnalysis) rankBarren(node int) {
	width := a.Network.Arity(node)
	for cell := 0; cell < a.Network.TableSize(node) && len(a.ranking.kept) < a.ranking.top; cell++ {
		a.ranking.add(Parameter{
			Node: node, Row: cell / width, State: cell % width, Value: a.Table(node)[cell],
			At: [2]float64{a.Probability, a.Probability},
		})
	}
}

func (a *sensitivityAnalysis) rankTable(node int) error {
	table, width := a.Table(node), a.Network.Arity(node)
	rows := len(table) / width
	memory, err := budget.Reserve(a.ctx, 32*int64(rows))
	if err != nil {
		return err
	}
	defer memory.Release()
	for i := range a.sides {
		s := &a.sides[i]
		s.otherRows, s.terms = model.Resized(s.otherRows, rows), model.Resized(s.terms, rows)
		for row := range rows {
			s.terms[row] = floats.Dot(table[row*width:][:width], s.gradient[row*width:][:width])
		}
		sumOthers(s.otherRows, s.terms)
	}
	for row := range rows {
		if err := a.pacer.Visit(a.ctx, 2*width); err != nil {
			return err
		}
		if a.isReached(row*width, width) || a.ranking.bar < 0 {
			a.rankRow(node, row, table[row*width:][:width])
		}
	}
	return nil
}

// isReached reports whether any of some cells has a derivative.
func (a *sensitivityAnalysis) isReached(first, cells int) bool {
	for cell := first; cell < first+cells; cell++ {
		if a.sides[0].gradient[cell]+a.sides[1].gradient[cell] > 0 {
			return true
		}
	}
	return false
}

// sumOthers sets each of sums to the sum of all terms but its own. It subtracts nothing, so 0 is exact.
func sumOthers(sums, terms []float64) {
	sums, before, after := sums[:len(terms)], 0.0, 0.0
	for i, term := range terms {
		sums[i] = before
		before += term
	}
	for i, term := range slices.Backward(terms) {
		sums[i] += after
		after += term
	}
}

// averageOthers fills otherStates for a row, given the sum of each state's other values.
func (s *side) averageOthers(values, gradient, rest []float64) {
	s.otherStates = model.Resized(s.otherStates, len(values))
	s.terms = model.Resized(s.terms, len(values))
	for state, value := range values {
		s.terms[state] = value * gradient[state]
	}
	sumOthers(s.otherStates, s.terms)
	for state := range values {
		if rest[state] > 0 {
			s.otherStates[state] /= rest[state]
		} else {
			others := floats.Sum(gradient[:state]) + floats.Sum(gradient[state+1:])
			s.otherStates[state] = others / float64(len(values)-1)
		}
	}
}

func (a *sensitivityAnalysis) rankRow(node, row int, values []float64) {
	a.row = model.Resized(a.row, len(values))
	rest, with, without := a.row, &a.sides[0], &a.sides[1]
	sumOthers(rest, values)
	var own [2][]float64
	for i := range a.sides {
		own[i] = a.sides[i].gradient[row*len(values):][:len(values)]
		a.sides[i].averageOthers(values, own[i], rest)
	}
	spread := 0.0
	for state, value := range values {
		// With A and B the two sides, the derivative of A ÷ (A + B) is B·A′ − A·B′, since A + B is 1.
		up := without.probability*own[0][state] + with.probability*without.otherStates[state]
		down := without.probability*with.otherStates[state] + with.probability*own[1][state]
		derivative := difference(up, down, up)
		alone := derivative * rest[state] // the derivative by the cell alone, less its mean over the row
		spread += value * alone * alone
		if math.Abs(derivative) <= a.ranking.bar {
			continue
		}
		parameter := Parameter{Node: node, Row: row, State: state, Value: value, Derivative: derivative}
		parameter.setEnd(0, with.otherRows[row]+with.otherStates[state], without.otherRows[row]+without.otherStates[state])
		parameter.setEnd(1, with.otherRows[row]+own[0][state], without.otherRows[row]+own[1][state])
		a.ranking.add(parameter)
	}
	if spread > 0 && a.Priors[node].Learns() {
		a.PseudoCounts(a.row, node, row)
		a.Variance[node] = finite(a.Variance[node] + spread/(floats.Sum(a.row)+1))
	}
}

func (p *Parameter) setEnd(end int, with, without float64) {
	p.At[end] = with / (with + without)
	p.unsure = p.unsure || with > 0 && without > 0 && infer.Saturated(max(with, without))
}

// askAtEnds replaces a parameter's ends by two queries. The answer is monotonic in between.
func (a *sensitivityAnalysis) askAtEnds(p *Parameter) error {
	memory, err := budget.Reserve(a.ctx, 8*int64(a.Network.TableSize(p.Node)))
	if err != nil {
		return err
	}
	defer memory.Release()
	for end := range p.At {
		tables := withTable{a.Posterior, p.Node, slices.Clone(a.Table(p.Node))}
		width := a.Network.Arity(p.Node)
		moveCell(tables.table[p.Row*width:][:width], p.State, float64(end))
		result, err := a.engine.Ask(a.ctx, a.Network, tables,
			infer.Question{Evidence: a.evidence, Targets: []int{a.target.Node}})
		if model.CodeOf(err) == model.ImpossibleEvidence {
			continue
		}
		if err != nil {
			return err
		}
		p.At[end] = result.Marginals[0][a.target.State]
	}
	if rise := p.At[1] - p.At[0]; !math.IsNaN(rise) {
		p.Derivative = math.Copysign(p.Derivative, rise)
	}
	return nil
}

// moveCell sets one cell of a row as a Parameter moves.
func moveCell(row []float64, state int, value float64) {
	row[state] = 0
	if floats.Sum(row) == 0 {
		model.Fill(row, 1)
		row[state] = 0
	}
	rest := floats.Sum(row)
	for other := range row {
		row[other] = row[other] / rest * (1 - value)
	}
	row[state] = value
}

// withTable is tables of which one is replaced.
type withTable struct {
	infer.Tables
	node  int
	table []float64
}

func (t withTable) Table(node int) []float64 {
	if node == t.node {
		return t.table
	}
	return t.Tables.Table(node)
}

func (t withTable) Positive(node int) bool { return node != t.node && t.Tables.Positive(node) }

// ranking keeps the parameters with the largest derivatives, the earlier of equal ones.
type ranking struct {
	top  int
	kept []Parameter
	bar  float64 // a derivative of this size or less is known not to be among them
}

func (r *ranking) add(p Parameter) {
	r.kept = append(r.kept, p)
	if len(r.kept) > 2*r.top {
		r.kept = r.best()
	}
}

func (r *ranking) best() []Parameter {
	slices.SortFunc(r.kept, func(a, b Parameter) int {
		if x, y := math.Abs(a.Derivative), math.Abs(b.Derivative); x != y {
			return cmp.Compare(y, x)
		}
		return cmp.Or(a.Node-b.Node, a.Row-b.Row, a.State-b.State)
	})
	if len(r.kept) <= r.top {
		return r.kept
	}
	r.bar = math.Abs(r.kept[r.top].Derivative)
	return r.kept[:r.top]
}
