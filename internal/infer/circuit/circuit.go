// Package circuit answers one question under many sets of tables that lie around its own.
//
// It keeps those cells of a plan's buckets that matter to some answer, and a weighted sample of
// the others, as sums of products. Each table cell and message enters as its ratio to its value
// under the question's tables. So the answers are exact under those, and the sample only
// blurs how they respond to other tables.
package circuit

import (
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer/kernel"
	"github.com/bayesd/bayesd/internal/model"
)

// Circuit is a program over slots, each of which has a number for each of kernel.Draws sets of tables.
type Circuit struct {
	Tables []Table
	stages []stage // parents before children
	slots  int32
	work   int
}

// Table is the cells that a circuit reads of a node's table.
type Table struct {
	Node  int
	Cells []int32 // rising
	slots span
}

// span is some consecutive slots.
type span struct{ first, count int32 }

func (s span) of(values []float64) []float64 {
	return values[int(s.first)*kernel.Draws:][:int(s.count)*kernel.Draws]
}

// stage is what is kept of a bucket. A term lists its slot in the message, its factors, and its sums.
type stage struct {
	weights       []float64 // by term: the probability of its cell, given the separator
	terms         []int32
	factors, sums int
	firstTable    int
	tables        int

	// message holds what collecting sends. The parent's distributing replaces that by mass ÷ message.
	message  span
	heaviest int32 // the most probable slot of the message
	neutral  bool  // the message is all ones
	root     bool

	added     []span // the slots of the sums
	quotients []quotient
	marginal  span
	node      int32
	scales    []float64 // by state: the exact marginal over that of the kept cells
}

// quotient is a child's message and its mass.
type quotient struct{ message, mass span }

// Work returns the number of slots that one pass reads or writes.
func (c *Circuit) Work() int { return c.work }

// PassBytes returns the memory of a Pass.
func (c *Circuit) PassBytes() int64 { return 8 * kernel.Draws * int64(c.slots) }

// A Drawer fills a slot for each cell of one of the circuit's Tables: its drawn value over the question's.
type Drawer func(dst []float64, table int) error

// Pass is one goroutine's memory for running a circuit.
type Pass struct {
	circuit *Circuit
	values  []float64
	shifts  map[*stage]*[kernel.Draws]float64 // of the stages that are in logarithms
	piece   kernel.Terms
	totals  [kernel.Draws]float64
	pacer   budget.Pacer
}

// NewPass returns a Pass that works in so many lent numbers, whatever they hold.
func (c *Circuit) NewPass(lend func(numbers int) []float64) *Pass {
	return &Pass{circuit: c, values: lend(kernel.Draws * int(c.slots)), shifts: map[*stage]*[kernel.Draws]float64{}}
}

// Run answers under kernel.Draws sets of tables. It calls visit
// with the marginal of each unobserved target, a slot for each state.
func (p *Pass) Run(ctx context.Context, draw Drawer, visit func(node int32, marginal []float64)) error {
	clear(p.shifts)
	stages := p.circuit.stages
	for i := len(stages) - 1; i >= 0; i-- {
		s := &stages[i]
		if s.neutral {
			continue
		}
		if err := p.drawTables(s, draw); err != nil {
			return err
		}
		if err := p.collect(ctx, s); err != nil {
			return err
		}
	}
	for i := range stages {
		s := &stages[i]
		if s.sums == 0 {
			continue
		}
		if s.neutral {
			if err := p.drawTables(s, draw); err != nil {
				return err
			}
		}
		if err := p.distribute(ctx, s); err != nil {
			return err
		}
		if s.scales != nil {
			visit(s.node, p.marginal(s))
		}
	}
	return nil
}

func (p *Pass) drawTables(s *stage, draw Drawer) error {
	for table := s.firstTable; table < s.firstTable+s.tables; table++ {
		if err := draw(p.circuit.Tables[table].slots.of(p.values), table); err != nil {
			return err
		}
	}
	return nil
}

func (s *stage) stride() int { return 1 + s.factors + s.sums }

// collecting is the terms as they add up to the message.
func (s *stage) collecting() kernel.Terms {
	return kernel.Terms{
		Weights: s.weights, Stride: s.stride(), Factors: s.terms[1:], FactorCount: s.factors, Sums: s.terms, SumCount: 1,
	}
}

// distributing is the terms as they share out the mass.
func (s *stage) distributing() kernel.Terms {
	return kernel.Terms{
		Weights: s.weights, Stride: s.stride(),
		Factors: s.terms, FactorCount: 1 + s.factors, Sums: s.terms[1+s.factors:], SumCount: s.sums,
	}
}

func (p *Pass) collect(ctx context.Context, s *stage) error {
	message := s.message.of(p.values)
	clear(message)
	if err := p.addProducts(ctx, s.collecting()); err != nil || !p.nearsUnderflow(s) {
		return err
	}
	clear(message)
	shift, err := p.shiftFor(ctx, s.collecting())
	if err != nil {
		return err
	}
	p.shifts[s] = shift
	return p.addProductsInLogs(ctx, s.collecting(), shift)
}

func (p *Pass) distribute(ctx context.Context, s *stage) error {
	if root := s.message.of(p.values); s.root && s.neutral {
		model.Fill(root, 1)
	} else if s.root {
		kernel.Divide(root, ones, root)
	}
	for _, slots := range s.added {
		clear(slots.of(p.values))
	}
	var err error
	if shift := p.shifts[s]; shift != nil {
		err = p.addProductsInLogs(ctx, s.distributing(), shift)
	} else {
		err = p.addProducts(ctx, s.distributing())
	}
	for _, q := range s.quotients {
		message := q.message.of(p.values)
		kernel.Divide(message, q.mass.of(p.values), message)
	}
	return err
}

var ones = slices.Repeat([]float64{1}, kernel.Draws)

// addProducts runs the terms in pieces, between which it may yield.
func (p *Pass) addProducts(ctx context.Context, terms kernel.Terms) error {
	const slotsPerPiece, cyclesPerSlot = 1 << 14, 20
	piece := &p.piece
	*piece = terms
	for from, step := 0, 1+slotsPerPiece/terms.Stride; from < len(terms.Weights); from += step {
		piece.Weights = terms.Weights[from:min(from+step, len(terms.Weights))]
		piece.Factors, piece.Sums = terms.Factors[from*terms.Stride:], terms.Sums[from*terms.Stride:]
		kernel.AddProducts(p.values, piece)
		if err := p.pacer.Spend(ctx, cyclesPerSlot*terms.Stride*len(piece.Weights)); err != nil {
			return err
		}
	}
	return nil
}

// marginal scales a stage's sums to the exact marginal, and normalises them.
func (p *Pass) marginal(s *stage) []float64 {
	marginal := s.marginal.of(p.values)
	for state := range s.scales {
		kernel.Multiply.Across(marginal[state*kernel.Draws:], s.scales[state:], kernel.SameOffset[:1], 0, kernel.Draws)
	}
	totals := p.totals[:]
	kernel.SumRows(totals, marginal)
	kernel.Divide(totals, ones, totals)
	kernel.Multiply.Along(marginal, totals, kernel.SameOffset[:len(s.scales)], 0, kernel.Draws)
	return marginal
}
