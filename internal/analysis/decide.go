package analysis

import (
	"context"
	"math"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

// Problem asks how to take the decisions that the evidence leaves open.
type Problem struct {
	model.Evidence
	ValueOf  []int   // nodes whose value of information is asked for
	Interval float64 // the level of credible intervals, or 0 for none
	Seed     uint64
}

// Strategy answers a Problem.
type Strategy struct {
	ExpectedUtility float64
	Decisions       []int          // the open ones, in their order
	Policies        []infer.Policy // of those
	Marginals       [][]float64    // by node, under the policies

	// These are of the first open decision.
	Options            []float64 // by state: its expected utility
	ValueOfInformation []float64 // of each of ValueOf
	Risks              []Risk    // by state, with an interval
	IntervalMethod     string
}

// Decide finds the policies with the highest expected utility, when nothing is forgotten.
func Decide(ctx context.Context, engine *infer.Engine, p *learn.Posterior, problem Problem) (*Strategy, error) {
	s, err := newSituation(p.Network, problem.Evidence)
	if err != nil {
		return nil, err
	}
	d := decider{subject: subject{p, ctx, engine}, problem: problem}
	d.Decisions = s.openDecisions()
	if err := d.check(s); err != nil {
		return nil, err
	}
	d.diagram = infer.Diagram{Evidence: s.Evidence, Decisions: d.Decisions}
	for _, decision := range d.Decisions {
		d.diagram.Known = append(d.diagram.Known, p.Network.Nodes[decision].Known)
	}
	for _, utility := range p.Network.Utilities {
		d.utilities = append(d.utilities, utility.Values)
	}
	for _, step := range []func() error{d.optimise, d.followPolicies, d.valueInformation} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return &d.Strategy, nil
}

type decider struct {
	subject
	Strategy
	problem   Problem
	diagram   infer.Diagram
	utilities [][]float64
	sizes     []float64 // by option: the expected size of its utilities, to which its rounding is relative
}

func (d *decider) check(s *situation) error {
	if len(d.Decisions) == 0 && (len(d.problem.ValueOf) > 0 || d.problem.Interval > 0) {
		return model.Errorf(model.Invalid, `"value_of" and "interval" are about the first open decision, and none is open; `+
			`leave them out, or leave a decision out of "evidence" and "do"`)
	}
	for _, node := range slices.Concat(findingsOf(s.Evidence), d.problem.ValueOf) {
		if s.isOpen(node) {
			return model.NodeErrorf(model.Invalid, d.Network.Nodes[node].Name,
				`it is an open decision, so there is nothing to learn of it; leave it out of "value_of"`)
		}
		const advice = `it cannot be known before that is taken, so give that one's state in "do" or "evidence"`
		if err := s.checkNotBelowOpen(node, advice); err != nil {
			return err
		}
	}
	return nil
}

func (d *decider) optimise() error {
	prepared, err := d.engine.PrepareDiagram(d.ctx, d.Network, d.Posterior, d.diagram)
	if err != nil {
		return err
	}
	defer prepared.Close()
	expected, err := prepared.Optimise(d.Posterior, d.utilities)
	d.ExpectedUtility = finite(expected)
	if err != nil || len(d.Decisions) == 0 {
		return err
	}
	d.Policies = prepared.Policies()
	d.Options = make([]float64, d.Network.Arity(d.Decisions[0]))
	if err := options(prepared, d.Posterior, d.utilities, d.Options); err != nil {
		return err
	}
	if len(d.problem.ValueOf) > 0 || d.problem.Interval > 0 {
		err = d.measureSizes(prepared)
	}
	if err == nil && d.problem.Interval > 0 {
		err = d.measureRisks(prepared)
	}
	return err
}

// options is PreparedDiagram.Options with finite results.
func options(prepared *infer.PreparedDiagram, tables infer.Tables, utilities [][]float64, into []float64) error {
	err := prepared.Options(tables, utilities, into)
	for state, expected := range into {
		into[state] = finite(expected)
	}
	return err
}

func (d *decider) measureSizes(prepared *infer.PreparedDiagram) error {
	var memory budget.Reservation
	defer memory.Release()
	sizes := make([][]float64, len(d.utilities))
	for i, values := range d.utilities {
		if err := memory.Grow(d.ctx, 8*int64(len(values))); err != nil {
			return err
		}
		sizes[i] = make([]float64, len(values))
		for cell, value := range values {
			sizes[i][cell] = math.Abs(value)
		}
	}
	d.sizes = make([]float64, len(d.Options))
	return options(prepared, d.Posterior, sizes, d.sizes)
}

// valueInformation solves the diagram again for each node, with that node known from the start.
func (d *decider) valueInformation() error {
	if len(d.problem.ValueOf) == 0 {
		return nil
	}
	d.ValueOfInformation = make([]float64, len(d.problem.ValueOf))
	size := d.sizes[slices.Index(d.Options, slices.Max(d.Options))]
	return parallel.Each(d.ctx, len(d.problem.ValueOf), func(ctx context.Context, _, i int) error {
		informed := d.diagram
		informed.Known = slices.Clone(informed.Known)
		informed.Known[0] = append(slices.Clip(informed.Known[0]), d.problem.ValueOf[i])
		prepared, err := d.engine.PrepareDiagram(ctx, d.Network, d.Posterior, informed)
		if err != nil {
			return err
		}
		defer prepared.Close()
		expected, err := prepared.Optimise(d.Posterior, d.utilities)
		d.ValueOfInformation[i] = max(difference(finite(expected), d.ExpectedUtility, size), 0)
		return err
	})
}

// followPolicies takes the marginals from the network in which each open decision is a chance node that obeys its
// policy.
func (d *decider) followPolicies() error {
	network, tables := d.Network, infer.Tables(d.Posterior)
	if len(d.Decisions) > 0 {
		var cells int64
		for position, policy := range d.Policies {
			cells += int64(len(policy.Choices)) * int64(d.Network.Arity(d.Decisions[position]))
		}
		memory, err := budget.Reserve(d.ctx, 8*cells)
		if err != nil {
			return err
		}
		defer memory.Release()
		network, tables, err = d.obedientNetwork()
		if err != nil {
			return err
		}
	}
	question := infer.Question{Evidence: d.diagram.Evidence, Possible: true, OneOff: network != d.Network}
	all := make([]int, len(network.Nodes))
	for node := range all {
		all[node] = node
	}
	return inParts(all, func(part []int) error {
		question.Targets = part
		result, err := d.engine.Ask(d.ctx, network, tables, question)
		d.Marginals = append(d.Marginals, result.Marginals...)
		return err
	})
}

func (d *decider) obedientNetwork() (*model.Network, infer.Tables, error) {
	nodes, tables := slices.Clone(d.Network.Nodes), obedientTables{d.Posterior, make([][]float64, len(d.Network.Nodes))}
	for _, set := range d.diagram.Do { // its arrows could form a cycle with those of a policy
		nodes[set.Node].Parents, nodes[set.Node].Known = nil, nil
	}
	for position, policy := range d.Policies {
		decision := d.Decisions[position]
		states := nodes[decision].States
		nodes[decision] = model.Node{Name: nodes[decision].Name, States: states, Parents: policy.Given}
		tables.policies[decision] = make([]float64, len(policy.Choices)*len(states))
		for row, choice := range policy.Choices {
			tables.policies[decision][row*len(states)+int(choice)] = 1
		}
	}
	network, err := model.NewNetwork(nodes, model.NoLimits)
	return network, tables, err
}

// obedientTables has the policies as tables.
type obedientTables struct {
	*learn.Posterior
	policies [][]float64 // by node
}

func (t obedientTables) Table(node int) []float64 {
	if t.policies[node] != nil {
		return t.policies[node]
	}
	return t.Posterior.Table(node)
}

func (t obedientTables) Positive(node int) bool {
	return t.policies[node] == nil && t.Posterior.Positive(node)
}

func (t obedientTables) Support(node int) *infer.Support {
	if t.policies[node] != nil {
		return nil
	}
	return t.Posterior.Support(node)
}
