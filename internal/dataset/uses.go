package dataset

import (
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// columnUses records what the columns of one header or object are for, to find duplicates and absences.
// Each has a round of its own, so that nothing needs to be cleared.
type columnUses struct {
	round       int64
	nodes, kept []use
	weight      use
}

// use is the last column that had one purpose.
type use struct {
	column *field
	round  int64
	named  int64 // the last round in which any column, even an ignored one, had it
}

// start forgets all columns.
func (u *columnUses) start(b *binder) {
	u.round++
	u.nodes, u.kept = atLeast(u.nodes, b.Nodes()), atLeast(u.kept, len(b.options.Keep))
}

func (u *columnUses) names(node int) bool { return u.nodes[node].named == u.round }

// appendAbsent appends the nodes whose states no column gives.
func (u *columnUses) appendAbsent(absent []int) []int {
	for node, last := range u.nodes {
		if last.round != u.round || last.column.node == none {
			absent = append(absent, node)
		}
	}
	return absent
}

// add refuses a duplicate column.
func (u *columnUses) add(b *binder, f *field) error {
	if f.names != none {
		node := &u.nodes[f.names]
		node.named = u.round
		if !f.ignored && !node.take(u.round, f) {
			return table.InColumn(model.NodeErrorf(model.Invalid, b.nodeName(f.names),
				"the columns %s and %s both name it; remove or rename one",
				model.Quote(node.column.name), model.Quote(f.name)), f.name)
		}
	}
	if f.weight && !u.weight.take(u.round, f) {
		return duplicateError(u.weight.column, f, "weight")
	}
	if f.keep != none && !u.kept[f.keep].take(u.round, f) {
		return duplicateError(u.kept[f.keep].column, f, b.keepOption(f.keep))
	}
	return nil
}

// take reports whether a column is the first of its round.
func (u *use) take(round int64, f *field) bool {
	if u.round == round {
		return false
	}
	u.round, u.column = round, f
	return true
}

func duplicateError(first, second *field, option string) error {
	return table.InColumn(model.Errorf(model.Invalid, "the columns %s and %s both match one %q; remove or rename one",
		model.Quote(first.name), model.Quote(second.name), option), second.name)
}

// atLeast extends a slice with zero values to the given length.
func atLeast[T any](s []T, length int) []T {
	if len(s) < length {
		return append(s, make([]T, length-len(s))...)
	}
	return s
}
