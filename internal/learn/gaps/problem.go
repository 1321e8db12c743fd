package gaps

import (
	"context"

	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
)

// Problem is what is known of a Part's tables without the incomplete rows.
type Problem struct {
	*Part
	Alpha    infer.FlatTables
	Complete infer.FlatTables // the counts of the complete rows
	Defaults infer.FlatTables // the given tables, or else uniform ones

	priors []model.Prior
}

// ProblemTables is the number of sets of tables that a Problem holds.
const ProblemTables = 3

// TableBytes returns the memory of so many sets of the part's tables.
func (p *Part) TableBytes(sets int) int64 { return 8 * int64(sets) * int64(p.Network.Cells()) }

// NewProblem gathers a model's share of a part. The caller reserves its memory.
func NewProblem(ctx context.Context, part *Part, m *model.Model, alpha Reader) (*Problem, error) {
	p := &Problem{Part: part, priors: m.Priors}
	err := p.GatherAlpha(ctx, alpha)
	if err != nil {
		return nil, err
	}
	if p.Complete, err = part.Gather(ctx, CountsReader(m.Network, m.Counts)); err != nil {
		return nil, err
	}
	p.Defaults, err = part.Gather(ctx, func(dst []float64, node, firstRow int) {
		Default(dst, &m.Priors[node], firstRow, m.Network.Arity(node))
	})
	for node := range part.nodes {
		if !part.nodes[node].hasTable {
			clear(p.Complete.Table(node))
		}
	}
	return p, err
}

// GatherAlpha replaces the prior.
func (p *Problem) GatherAlpha(ctx context.Context, alpha Reader) (err error) {
	p.Alpha, err = p.Gather(ctx, alpha)
	for node := range p.nodes {
		if !p.nodes[node].hasTable {
			clear(p.Alpha.Table(node))
		}
	}
	return err
}

// Default writes what whole rows of a table predict without any pseudo-count.
func Default(dst []float64, prior *model.Prior, firstRow, width int) {
	if prior.Given == nil {
		model.Fill(dst, 1/float64(width))
	} else {
		copy(dst, prior.Given[firstRow*width:])
	}
}

// CountsReader reads counts that go by the network's cell.
func CountsReader(network *model.Network, counts model.Counts) Reader {
	return func(dst []float64, node, firstRow int) {
		clear(dst)
		counts.AddTo(dst, network.Offset(node)+firstRow*network.Arity(node))
	}
}

// Learns reports whether data moves a node's table. If not, that is the default one.
func (p *Problem) Learns(node int) bool {
	return p.nodes[node].hasTable && p.priors[p.nodes[node].origin].Learns()
}

// IsGiven reports whether a node's default table comes from the definition.
func (p *Problem) IsGiven(node int) bool { return p.priors[p.nodes[node].origin].Given != nil }

// PseudoCounts sets dst to the prior plus the complete rows plus counts of the incomplete ones.
func (p *Problem) PseudoCounts(dst, counts infer.FlatTables) {
	for cell, count := range counts.Cells {
		dst.Cells[cell] = p.Alpha.Cells[cell] + p.Complete.Cells[cell] + max(count, 0)
	}
}

// Normalise turns pseudo-counts into probabilities. A row without any gets its default.
func (p *Problem) Normalise(tables infer.FlatTables) {
	for node := range p.nodes {
		table, defaults, width := tables.Table(node), p.Defaults.Table(node), p.Network.Arity(node)
		if !p.Learns(node) {
			copy(table, defaults)
			continue
		}
		for at := 0; at < len(table); at += width {
			if row := table[at : at+width]; !model.Normalise(row, row) {
				copy(table[at:at+width], defaults[at:])
			}
		}
	}
}
