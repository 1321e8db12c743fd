// Package prior estimates Dirichlet priors from the counts themselves (empirical Bayes).
//
// The prior of a table row is a mixture of Dirichlet distributions. Each component is centred on what some
// other rows say, and is weighted by how well it has predicted rows that it was not built from. The
// mixture is then reduced to the one Dirichlet prior that gives the same posterior mean.
// docs/priors.md has the method.
package prior

import (
	"context"
	"sync/atomic"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

// Axis is a node of a table's family.
type Axis struct {
	States  int
	Ordered bool // its states are known to be the bins of a number
}

// Table is all that the estimate sees of one node.
type Table struct {
	Parents   []Axis // the last changing fastest
	Child     Axis
	Counts    model.Delta // observed and expected
	FirstCell int         // the number that Counts gives the table's first cell
	// Observed is the part of each weight in Counts that was observed; nil means all of it.
	// Expected counts help to place a prior's centre, but are no evidence for its strength.
	Observed []float64
}

// Prior is the estimate for one table. It is safe for concurrent use.
type Prior struct {
	width int
	// A small table has all its pseudo-counts. A larger one computes them as they
	// are needed, and keeps them unless it is very large. One without counts has none of this.
	whole []float64
	table *table
	pages []atomic.Pointer[[]float64]
}

// Whole returns the prior that has these pseudo-counts, in rows of the given width.
func Whole(alpha []float64, width int) Prior { return Prior{width: width, whole: alpha} }

const (
	mostWholeCells  = 128
	mostCachedCells = 1 << 22
	pageCells       = 16
)

// Estimate returns a prior for each of one model's tables. They are estimated together, since what
// suits most of a model's tables is the best guess for one with few rows. The result depends on
// nothing but the arguments, and the time follows the cells with counts.
func Estimate(ctx context.Context, tables []Table) ([]Prior, error) {
	var memory budget.Reservation
	defer memory.Release()
	priors := make([]Prior, len(tables))
	var counted []*table
	for i, given := range tables {
		if len(given.Counts.Cells) == 0 || given.Child.States == 1 {
			continue
		}
		if err := memory.Grow(ctx, given.bytes()); err != nil {
			return nil, err
		}
		priors[i] = Prior{width: given.Child.States, table: newTable(given)}
		counted = append(counted, priors[i].table)
	}
	poolTwins(counted)
	trials := make([]*trial, len(counted))
	err := parallel.Each(ctx, len(counted), func(_ context.Context, _, i int) error {
		trials[i] = counted[i].prepare()
		return nil
	})
	if err != nil {
		return nil, err
	}
	if err := weigh(ctx, trials); err != nil {
		return nil, err
	}
	return priors, parallel.Each(ctx, len(priors), func(_ context.Context, _, i int) error {
		priors[i].finish()
		return nil
	})
}

// bytes is roughly the memory that the table's estimate takes.
func (t *Table) bytes() int64 {
	const perCount, perPooledCount = 128, 32
	return int64(len(t.Counts.Cells)) * int64(perCount+perPooledCount*len(t.Parents))
}

func (p *Prior) finish() {
	t := p.table
	if t == nil {
		return
	}
	t.mixEmpty()
	if cells := t.height * t.width; cells <= mostWholeCells {
		p.whole, p.table = make([]float64, cells), nil
		t.compute(p.whole, 0)
	} else if cells <= mostCachedCells {
		p.pages = make([]atomic.Pointer[[]float64], (t.height-1)/t.pageRows()+1)
	}
}

func (t *table) pageRows() int { return max(pageCells/t.width, 1) }

// Alpha writes the pseudo-counts of whole table rows, from firstRow on. All are above 0.
func (p *Prior) Alpha(dst []float64, firstRow int) {
	switch {
	case p.whole != nil:
		copy(dst, p.whole[firstRow*p.width:])
	case p.pages != nil:
		pageRows := p.table.pageRows()
		page, skipped := firstRow/pageRows, firstRow%pageRows*p.width
		for ; len(dst) > 0; page++ {
			dst = dst[copy(dst, p.page(page)[skipped:]):]
			skipped = 0
		}
	case p.table != nil:
		p.table.compute(dst, firstRow)
	default:
		model.Fill(dst, 1)
	}
}

func (p *Prior) page(number int) []float64 {
	if cells := p.pages[number].Load(); cells != nil {
		return *cells
	}
	t := p.table
	firstRow := number * t.pageRows()
	cells := make([]float64, min(t.pageRows(), t.height-firstRow)*t.width)
	t.compute(cells, firstRow)
	p.pages[number].Store(&cells)
	return cells
}

// compute is Alpha without the cache.
func (t *table) compute(dst []float64, firstRow int) {
	w := t.newWorkspace()
	defer w.release()
	counted := t.rows[t.firstFrom(firstRow):]
	for index := firstRow; len(dst) > 0; index++ {
		if len(counted) > 0 && counted[0].index == index {
			w.countedAlpha(dst[:t.width], &counted[0])
			widen(dst[:t.width], &counted[0])
			counted = counted[1:]
		} else {
			w.emptyAlpha(dst[:t.width], index)
		}
		dst = dst[t.width:]
	}
}
