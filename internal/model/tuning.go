package model

import (
	"math"
	"slices"
)

// A table with a Tuning is estimated whole, so it has at most so many parents and cells.
const (
	MaxTunedParents = 4
	MaxTunedCells   = 1 << 21
)

// Tuning bends a learned prior so that the node predicts one of its parents, the class, well beside the class's other
// children. The predictive table is then, normalised,
//
//	P(x | other parents) × exp(Σ over levels of exponent × ratio + offset)
//
// where a level's ratio is log P(x | class, parents so far) − log P(x | parents so far), from the smoothed counts.
type Tuning struct {
	Ordered bool          `json:"ordered,omitzero"` // neighbouring states of the node are alike
	Levels  []TuningLevel `json:"levels"`           // one for each parent, the class first

	// Offsets were fitted to rows whose last level had the Ratios, and hold as far as the counts still agree with those.
	Offsets Table `json:"offsets,omitzero"`
	Ratios  Table `json:"ratios,omitzero"`

	// Rigidity is the table's free cells over the parameters that rows of so much weight determined.
	Rigidity float64 `json:"rigidity"`
	Rows     float64 `json:"rows"`
}

// TuningLevel adds one parent to those of the levels before it.
type TuningLevel struct {
	Parent   int     `json:"parent"` // its place among the node's parents
	Ordered  bool    `json:"ordered,omitzero"`
	Exponent float64 `json:"exponent"`
}

// check accepts nil.
func (t *Tuning) check(network *Network, node int) error {
	const largest = 1e6
	if t == nil {
		return nil
	}
	name, parents := network.Nodes[node].Name, len(network.Nodes[node].Parents)
	if !network.MayBeTuned(node) {
		return NodeErrorf(Invalid, name, `a "tuning" is for a table of 1 to %d parents and at most %d cells, `+
			`in a model that is not dynamic; leave it out`, MaxTunedParents, MaxTunedCells)
	}
	for place := range parents {
		hasPlace := func(level TuningLevel) bool { return level.Parent == place }
		if len(t.Levels) != parents || !slices.ContainsFunc(t.Levels, hasPlace) {
			return NodeErrorf(Invalid, name, `its "tuning" needs one level for each "parent" from 0 to %d`, parents-1)
		}
	}
	tooLarge := func(number float64) bool { return !(math.Abs(number) <= largest) }
	if slices.ContainsFunc(t.Levels, func(level TuningLevel) bool { return tooLarge(level.Exponent) }) {
		return NodeErrorf(Invalid, name, `the exponents of its "tuning" must be within ±%g`, largest)
	}
	if !IsCount(t.Rigidity) || !IsCount(t.Rows) {
		return NodeErrorf(Invalid, name, `the "rigidity" and "rows" of its "tuning" must be from 0 to %g`, MaxCount)
	}
	if t.Offsets == nil && t.Ratios == nil {
		return nil
	}
	rows, states := network.TableRows(node), network.Arity(node)
	misfits := func(row Row) bool { return len(row) != states || slices.ContainsFunc(row, tooLarge) }
	for _, table := range []Table{t.Offsets, t.Ratios} {
		if len(table) != rows || slices.ContainsFunc(table, misfits) {
			return NodeErrorf(Invalid, name, `the "offsets" and "ratios" of its "tuning" each need %d rows of %d numbers `+
				`within ±%g`, rows, states, largest)
		}
	}
	return nil
}

// MayBeTuned reports whether a node's table is of a shape that a Tuning serves.
func (n *Network) MayBeTuned(node int) bool {
	parents := len(n.Nodes[node].Parents)
	return n.Dynamics == nil && parents > 0 && parents <= MaxTunedParents && n.TableSize(node) <= MaxTunedCells
}
