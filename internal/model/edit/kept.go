package edit

import (
	"cmp"
	"context"
	"sync"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
)

// KeptChange is what a batch does to a model's kept rows. It is stored apart
// from the rest of its change, so that no checkpoint has to hold those rows.
type KeptChange struct {
	Fade, Total    float64 // see RowSet.Faded
	Added, Removed model.Rows
}

// Apply returns the rows after the change, which may be nil.
func (c *KeptChange) Apply(kept model.RowSet) model.RowSet {
	if c == nil {
		return kept
	}
	if c.Fade != 1 {
		kept = kept.Faded(c.Fade, c.Total)
	}
	if c.Removed.Len() > 0 {
		kept = kept.Minus(c.Removed)
	}
	return kept.Plus(c.Added)
}

// EffectOnKept returns what a change does to the kept rows: a step, which may be nil, or else that it replaces them.
func EffectOnKept(change Change) (step *KeptChange, replaces bool) {
	switch c := change.(type) {
	case Learning:
		return c.kept, false
	case Retraction:
		return c.kept, false
	case reshaping:
		return nil, c.rewritesRows
	case extension:
		return c.learning.kept, false
	}
	return nil, Supersedes(change)
}

// Keeper notes what a batch needs beyond its counts: its lightest weight and, for a
// model that keeps them, its complete rows. It is safe for concurrent use.
type Keeper struct {
	ctx    context.Context // whose account pays for the rows
	spec   *model.Spec
	limits model.Limits

	lock     sync.Mutex
	rounding model.Rounding
	rows     model.RowMerger
}

// NewKeeper returns a Keeper of rows that are numbered by spec.
func NewKeeper(ctx context.Context, spec *model.Spec, limits model.Limits) *Keeper {
	return &Keeper{ctx: ctx, spec: spec, limits: limits}
}

// KeepsRows reports whether the model keeps its complete rows.
func (k *Keeper) KeepsRows() bool { return k.spec.Definition.KeepRows }

// Add takes note of a block.
func (k *Keeper) Add(block *model.Block) error {
	own := model.Rounding{}.Noting(1)
	if block.Weights != nil {
		own = model.Rounding{}.Noting(block.Weights[:block.Len]...)
	}
	var complete model.Rows
	if k.KeepsRows() {
		complete = completeRows(block, len(k.spec.Network.Nodes))
	}
	return k.add(own, complete)
}

// AddSequences keeps complete sequences, each of which has a step and a weight.
func (k *Keeper) AddSequences(sequences model.Rows) error { return k.add(model.Rounding{}, sequences) }

func (k *Keeper) add(rounding model.Rounding, rows model.Rows) error {
	before, after := k.merge(rounding, rows)
	if after == before {
		return nil
	}
	width := len(k.spec.Network.Step().Nodes)
	_, err := budget.Reserve(k.ctx, 2*model.KeptBytes(after-before, width)) // the batch's copy and the journal's
	return cmp.Or(k.limits.CheckKept(after, width), err)
}

// merge returns the number of distinct rows, or of their steps, before and after.
func (k *Keeper) merge(rounding model.Rounding, rows model.Rows) (before, after int) {
	k.lock.Lock()
	defer k.lock.Unlock()
	held := func() int { return k.spec.Network.Steps(k.rows.Rows().Len(), len(k.rows.Rows().Cells)) }
	k.rounding = k.rounding.Noting(rounding.Lightest)
	before = held()
	for row, weight := range rows.All() {
		k.rows.Add(row, weight)
	}
	return before, held()
}

// Finish completes the batch of the same blocks. No Add may be running or follow.
func (k *Keeper) Finish(batch *model.Batch) {
	batch.Lightest, batch.Kept = k.rounding.Lightest, k.rows.Rows()
}

func completeRows(block *model.Block, width int) model.Rows {
	rows := model.Rows{Width: width, Cells: make([]model.State, 0, block.Len*width)}
	for row := range block.Len {
		longer := block.AppendRow(rows.Cells, row, width)
		hasGap := block.Gaps && model.HasGap(longer[len(rows.Cells):])
		if weight := block.Weight(row); weight > 0 && !hasGap {
			rows.Cells, rows.Weights = longer, append(rows.Weights, weight)
		}
	}
	return rows
}
