// Package learn counts rows, and turns counts and Dirichlet priors into tables
// and posterior predictive answers. EM does so for rows with gaps.
package learn

import (
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/learn/gaps"
	"github.com/bayesd/bayesd/internal/learn/prior"
	"github.com/bayesd/bayesd/internal/model"
)

// Posterior is one version of a model with what follows from it. Each table is
// derived when it is first needed. It is safe for concurrent use.
type Posterior struct {
	*model.Model
	allocate sync.Once
	nodes    []derivedNode
	learned  atomic.Pointer[[]prior.Prior] // by node
	observed *observations                 // see withFirstPriors

	derivedCells atomic.Int64
	reserved     atomic.Bool // by a request that is running
}

// derivedNode is derived once, so that requests which arrive together do not each allocate a table.
type derivedNode struct {
	derive   sync.Once
	cells    []float64
	positive bool

	index   sync.Once
	support *infer.Support
}

// NewPosterior returns the posterior of a model. It computes nothing.
func NewPosterior(m *model.Model) *Posterior { return &Posterior{Model: m} }

// Table returns a node's posterior predictive table, which must not be changed.
func (p *Posterior) Table(node int) []float64 {
	if prior := &p.Priors[node]; !prior.Learns() {
		return prior.Given
	}
	return p.derived(node).cells
}

// Positive reports whether a node's predictive table holds no zero.
func (p *Posterior) Positive(node int) bool {
	prior := &p.Priors[node]
	return prior.Positive || prior.Learns() && p.derived(node).positive
}

// Support implements infer.Supports.
func (p *Posterior) Support(node int) *infer.Support {
	derived := p.node(node)
	derived.index.Do(func() { derived.support = infer.NewSupport(p.Network, node, p.Table(node)) })
	return derived.support
}

func (p *Posterior) node(node int) *derivedNode {
	p.allocate.Do(func() { p.nodes = make([]derivedNode, len(p.Priors)) })
	return &p.nodes[node]
}

func (p *Posterior) derived(node int) *derivedNode {
	derived := p.node(node)
	derived.derive.Do(func() {
		derived.cells = make([]float64, p.Network.TableSize(node))
		p.Predictive(derived.cells, node, 0)
		p.derivedCells.Add(int64(len(derived.cells)))
		derived.positive = p.Priors[node].Positive || !slices.Contains(derived.cells, 0)
	})
	return derived
}

// Predictive writes whole rows of a node's predictive table, from firstRow on.
func (p *Posterior) Predictive(dst []float64, node, firstRow int) {
	p.PseudoCounts(dst, node, firstRow)
	p.normalise(dst, node, firstRow)
}

// PseudoCounts writes prior plus counts, observed and expected, for whole rows of a node's table.
func (p *Posterior) PseudoCounts(dst []float64, node, firstRow int) {
	p.CompleteCounts(dst, node, firstRow)
	p.addExpected(dst, node, firstRow)
}

// CompleteCounts is PseudoCounts without the incomplete rows.
func (p *Posterior) CompleteCounts(dst []float64, node, firstRow int) {
	p.Alpha(dst, node, firstRow)
	p.Counts.AddTo(dst, p.FirstCell(node, firstRow))
}

// Alpha writes the prior's pseudo-counts for whole rows of a node's table. They are read nowhere else.
func (p *Posterior) Alpha(dst []float64, node, firstRow int) {
	if p.Priors[node].Learned {
		p.learnedPrior(node).Alpha(dst, firstRow)
		return
	}
	p.Priors[node].Alpha(dst, firstRow, p.Network.Arity(node))
}

func (p *Posterior) addExpected(dst []float64, node, firstRow int) {
	if fit := p.Model.Fit; fit != nil {
		fit.Expected.AddTo(dst, p.FirstCell(node, firstRow))
	}
}

// FirstCell returns the network's cell at which a row of a node's table starts.
func (p *Posterior) FirstCell(node, row int) int {
	return p.Network.Offset(node) + row*p.Network.Arity(node)
}

// normalise turns whole rows of pseudo-counts into probabilities. A node that
// does not learn keeps its table, and so does a row without any pseudo-count;
// if none was given, that row is uniform.
func (p *Posterior) normalise(cells []float64, node, firstRow int) {
	prior, width := &p.Priors[node], p.Network.Arity(node)
	if !prior.Learns() {
		gaps.Default(cells, prior, firstRow, width)
		return
	}
	for at := 0; at < len(cells); at += width {
		if row := cells[at : at+width]; !model.Normalise(row, row) {
			gaps.Default(row, prior, firstRow+at/width, width)
		}
	}
}

// countedRow is a row of a node's table with its counts.
type countedRow struct {
	node, row int
	counts    []float64
}

// countedRows yields each table row in which some of the cells, which must rise, fall. It reuses the counts.
func (p *Posterior) countedRows(cells iter.Seq2[int, float64]) iter.Seq[countedRow] {
	return func(yield func(countedRow) bool) {
		var open countedRow
		first := 0
		for cell, count := range cells {
			if cell >= first+len(open.counts) {
				if open.counts != nil && !yield(open) {
					return
				}
				for cell >= p.Network.Offset(open.node+1) {
					open.node++
				}
				width := p.Network.Arity(open.node)
				open.row = (cell - p.Network.Offset(open.node)) / width
				open.counts = model.Resized(open.counts, width)
				clear(open.counts)
				first = p.FirstCell(open.node, open.row)
			}
			open.counts[cell-first] = count
		}
		if open.counts != nil {
			yield(open)
		}
	}
}
