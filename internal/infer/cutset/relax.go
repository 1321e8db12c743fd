package cutset

import (
	"cmp"
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer/order"
)

// relaxation is a product in which some variables are split into copies, each with some of their
// factors. Eliminating it is mini-bucket elimination (Choi, Chavira and Darwiche, 2007).
type relaxation struct {
	product
	original []int32   // by copy; the copies are numbered in the order of elimination
	splits   [][]int32 // the copies of each variable that has several

	messageCells, bucketCells float64 // in all
}

// relax splits as little as keeps the messages of an order within so many cells, or about those of the factors.
func relax(ctx context.Context, p *product, sequence []int32, cells float64) (*relaxation, error) {
	problem := p.problem(nil, nil)
	for bound := mostBucketCells; ; bound /= 2 {
		r, err := splitBuckets(ctx, p, problem, sequence, bound)
		if err != nil || r.messageCells <= cells && r.bucketCells <= mostBucketCells || bound < 2 {
			return r, err
		}
	}
}

// mostBucketCells is as many as take about as long to propagate over as the default samples take.
const mostBucketCells = 1e7

// splitter eliminates variables in symbols. The factors that have been multiplied into one message form a set.
type splitter struct {
	problem *order.Problem
	sets    partition
	scopes  [][]int32 // by set
}

// splitBuckets gives a variable a copy for each part of its bucket, where a part has at most bound cells.
func splitBuckets(
	ctx context.Context, p *product, problem *order.Problem, sequence []int32, bound float64,
) (*relaxation, error) {
	r, s := new(relaxation), splitter{problem: problem, sets: numbers(len(p.factors))}
	factorsOf := make([][]int32, len(p.arities))
	for i, f := range p.factors {
		r.factors = append(r.factors, factor{axes: slices.Clone(f.axes), cells: f.cells})
		s.scopes = append(s.scopes, slices.Clone(problem.Scopes.List(i)))
		for _, axis := range f.axes {
			factorsOf[axis.Node] = append(factorsOf[axis.Node], int32(i))
		}
	}
	copyOf := make([]int32, len(p.factors)) // by set
	for _, v := range sequence {
		if err := budget.Yield(ctx); err != nil {
			return nil, err
		}
		var copies []int32
		for _, set := range s.miniBuckets(factorsOf[v], bound) {
			copyOf[set] = int32(len(r.original))
			copies = append(copies, copyOf[set])
			r.original = append(r.original, v)
			r.arities = append(r.arities, p.arities[v])
			r.bucketCells += problem.Cells(s.scopes[set])
			s.scopes[set] = slices.DeleteFunc(s.scopes[set], func(other int32) bool { return other == v })
			r.messageCells += problem.Cells(s.scopes[set])
		}
		if len(copies) > 1 {
			r.splits = append(r.splits, copies)
		}
		for _, i := range factorsOf[v] {
			axis := slices.Index(problem.Scopes.List(int(i)), v)
			r.factors[i].axes[axis].Node = copyOf[s.sets.find(i)]
		}
	}
	return r, nil
}

// miniBuckets joins the sets of some factors, the largest first and each where it first fits.
func (s *splitter) miniBuckets(factors []int32, bound float64) (parts []int32) {
	const mostTried = 32
	var sets []int32
	for _, i := range factors {
		sets = append(sets, s.sets.find(i))
	}
	slices.SortFunc(sets, func(a, b int32) int {
		return cmp.Or(cmp.Compare(s.problem.Cells(s.scopes[b]), s.problem.Cells(s.scopes[a])), cmp.Compare(a, b))
	})
	for _, set := range slices.Compact(sets) {
		tried := parts[:min(len(parts), mostTried)]
		if !slices.ContainsFunc(tried, func(part int32) bool { return s.absorb(part, set, bound) }) {
			parts = append(parts, set)
		}
	}
	return parts
}

// absorb joins a set to a part, unless that would grow past the bound.
func (s *splitter) absorb(part, set int32, bound float64) bool {
	union := s.scopes[part]
	for _, v := range s.scopes[set] {
		if !slices.Contains(union, v) {
			union = append(union, v)
		}
	}
	if len(union) > len(s.scopes[part]) && s.problem.Cells(union) > bound {
		return false
	}
	s.scopes[part] = union
	s.sets.join(part, set)
	return true
}
