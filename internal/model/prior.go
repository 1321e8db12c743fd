package model

import (
	"slices"
)

// Prior is a node's Dirichlet prior, kept as compactly as it was given.
type Prior struct {
	Given     []float64 // the cells of the table that the definition gives, or nil
	Fixed     bool      // Given is clamped
	Undecided bool      // Given is neither clamped nor has a strength
	Learned   bool      // the pseudo-counts are estimated from the model's Basis, by package learn
	Tuning    *Tuning   // or nil: how a Learned prior is estimated
	Positive  bool      // the predictive table has no zero, whatever the data

	alpha    []float64 // without Given: one number, one row or all cells
	strength []float64 // with Given: one number, or one per row
}

// Learns reports whether data moves the node's table. If not, the table is Given.
func (p *Prior) Learns() bool { return !p.Fixed && !p.Undecided }

// Alpha writes the pseudo-counts of the table rows from firstRow on into dst,
// which holds whole rows of the given width. They are 0 unless the node learns.
// A Learned prior has 1 here, as it does for a table without counts.
func (p *Prior) Alpha(dst []float64, firstRow, width int) {
	first := firstRow * width
	switch {
	case !p.Learns():
		clear(dst)
	case p.Given != nil:
		for at, row := 0, firstRow; at < len(dst); at, row = at+width, row+1 {
			strength := p.strength[min(row, len(p.strength)-1)]
			for i, probability := range p.Given[first+at : first+at+width] {
				dst[at+i] = strength * probability
			}
		}
	case len(p.alpha) == 1:
		for i := range dst {
			dst[i] = p.alpha[0]
		}
	case len(p.alpha) == width:
		for at := 0; at < len(dst); at += width {
			copy(dst[at:], p.alpha)
		}
	default:
		copy(dst, p.alpha[first:])
	}
}

func (d *Definition) checkDefaults() error {
	if d.Strength != nil && !IsCount(*d.Strength) {
		return Errorf(Invalid, "the model's strength is %v; it must be from 0 to %g", *d.Strength, MaxCount)
	}
	if problem := d.Prior.problem(); problem != "" {
		return Errorf(Invalid, "the model's prior %s", problem)
	}
	if d.Prior != nil && d.Prior.Tuning != nil {
		return Errorf(Invalid, `the model's prior has a "tuning", which belongs to one table; give it on that node`)
	}
	return nil
}

// problem says what is wrong with a prior whatever the node's shape, or nothing.
func (d *PriorDefinition) problem() string {
	switch {
	case d == nil:
		return ""
	case countTrue(d.Alpha != nil, d.BDeu != nil, d.Learned != nil) != 1:
		return `needs exactly one of "alpha", "bdeu" and "learned"`
	case d.Learned != nil && !*d.Learned:
		return `has "learned": false; give "learned": true, or "alpha" or "bdeu" in its place`
	case d.Tuning != nil && d.Learned == nil:
		return `has a "tuning", which goes only with "learned": true`
	case d.BDeu != nil && !IsCount(*d.BDeu), d.Alpha != nil && !d.Alpha.areCounts():
		return "holds a number that is negative or too large; pseudo-counts must be from 0 to 1e100"
	}
	return ""
}

func countTrue(conditions ...bool) (count int) {
	for _, holds := range conditions {
		if holds {
			count++
		}
	}
	return count
}

func (n *Numbers) areCounts() bool {
	bad := func(row Row) bool { return slices.ContainsFunc(row, func(x float64) bool { return !IsCount(x) }) }
	return IsCount(n.Number) && !bad(n.Row) && !slices.ContainsFunc(n.Table, bad)
}

// compilePrior validates a node's prior, and normalises its table in s.Definition.
func (s *Spec) compilePrior(node int) (Prior, error) {
	given := &s.Definition.Nodes[node]
	if given.Kind == DecisionNode || node >= s.Network.Tables() {
		return neutralPrior(len(given.States)), nil
	}
	forms := countTrue(given.Prior != nil, given.Table != nil, given.NoisyOr != nil, given.NoisyMax != nil)
	switch {
	case forms > 1:
		return Prior{}, NodeErrorf(Invalid, given.Name, `give only one of "prior", "table", "noisy_or" and "noisy_max"`)
	case forms == 1 && given.Prior == nil:
		return s.tablePrior(node)
	case given.Fixed || given.Strength != nil:
		return Prior{}, NodeErrorf(Invalid, given.Name, `"fixed" and "strength" apply to a "table", and it has none; `+
			`to keep what it has learned, give its present "probabilities" as the "table"`)
	}
	return s.dirichletPrior(node)
}

func (s *Spec) dirichletPrior(node int) (Prior, error) {
	network, name := s.Network, s.Network.Nodes[node].Name
	prior, what := s.Definition.Nodes[node].Prior, "its alpha"
	if problem := prior.problem(); problem != "" {
		return Prior{}, NodeErrorf(Invalid, name, "its prior %s", problem)
	}
	if prior == nil {
		prior, what = s.Definition.Prior, "the model's alpha"
	}
	var alpha []float64
	switch {
	case prior == nil:
		alpha = []float64{1}
	case prior.Learned != nil:
		learned := Prior{alpha: []float64{1}, Learned: true, Tuning: prior.Tuning, Positive: true}
		return learned, prior.Tuning.check(network, node)
	case prior.BDeu != nil:
		alpha = []float64{*prior.BDeu / float64(network.TableSize(node))}
	case prior.Alpha.Table != nil:
		var err error
		if alpha, err = network.Flatten(node, what, prior.Alpha.Table); err != nil {
			return Prior{}, err
		}
	case prior.Alpha.Row != nil:
		alpha = prior.Alpha.Row
		if len(alpha) != network.Arity(node) {
			return Prior{}, NodeErrorf(Invalid, name, "%s has %d numbers, but needs %d: one per state", what, len(alpha),
				network.Arity(node))
		}
	default:
		alpha = []float64{prior.Alpha.Number}
	}
	return Prior{alpha: alpha, Positive: slices.Min(alpha) > tinyCount}, nil
}

// tinyCount is a pseudo-count above which a cell's probability cannot underflow.
const tinyCount = 1e-150

func (s *Spec) tablePrior(node int) (Prior, error) {
	network, given := s.Network, &s.Definition.Nodes[node]
	table, err := given.table(network, node)
	if err != nil {
		return Prior{}, err
	}
	cells, err := network.Probabilities(node, "its table", table)
	if err != nil {
		return Prior{}, err
	}
	given.Table, given.NoisyOr, given.NoisyMax = TableOf(cells, network.Arity(node)), nil, nil

	prior := Prior{Given: cells, Fixed: given.Fixed}
	switch strength := given.Strength; {
	case strength == nil && s.Definition.Strength == nil:
		prior.Undecided = !given.Fixed
	case strength == nil:
		prior.strength = []float64{*s.Definition.Strength}
	case !strength.areCounts():
		return Prior{}, NodeErrorf(Invalid, given.Name, "its strength must be from 0 to %g", MaxCount)
	case strength.Row == nil && strength.Table == nil:
		prior.strength = []float64{strength.Number}
	case len(strength.Row) == network.TableRows(node):
		prior.strength = strength.Row
	default:
		return Prior{}, NodeErrorf(Invalid, given.Name,
			"its strength must be one number, or a list of %d: one per row of its table",
			network.TableRows(node))
	}
	if smallest := slices.Min(cells); prior.Learns() {
		prior.Positive = smallest*slices.Min(prior.strength) > tinyCount
	} else {
		prior.Positive = smallest > 0
	}
	return prior, nil
}
