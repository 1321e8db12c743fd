package exact

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer/kernel"
	"github.com/bayesd/bayesd/internal/parallel"
	"github.com/bayesd/bayesd/internal/structure/score"
	"github.com/bayesd/bayesd/internal/structure/work"
)

// negligible is the logarithm of a term, relative to its sum, below which it is skipped.
const negligible = -50

// posterior sums the weight exp(score) over all graphs by inclusion and exclusion
// (Tian and He, 2009). Let A(v, U) be the weight of v's parent sets within U, H(U)
// that of the graphs on U, and R(U) that of the ways to give parents to all other
// nodes. With ± being + for a non-empty T of odd size, and T apart from U,
//
//	H(S) = Σ over U + T = S of ± H(U) Π A(v, U)
//	R(U) = Σ over T of ± R(U + T) Π A(v, U)
//
// with products over v in T. Each term is the weight of some of the graphs in its
// sum, so cancellation is mild. All three are kept as logarithms.
type posterior struct {
	within   []score.SetTable // A
	forward  []float64        // H
	backward []float64        // R
	shares   []score.SetTable // by v and U: the terms of R(U) whose T has v, over R(U)
}

// edgeProbabilities takes the scores of all families, and overwrites them.
func edgeProbabilities(ctx context.Context, scores []score.SetTable, report work.Progress) ([][]float64, error) {
	n := len(scores)
	p := &posterior{
		within: scores, forward: make([]float64, 1<<n), backward: make([]float64, 1<<n), shares: make([]score.SetTable, n),
	}
	err := parallel.Each(ctx, n, func(ctx context.Context, _, node int) error {
		p.shares[node] = score.SetTable{Node: node, Values: make([]float64, 1<<(n-1))}
		return p.within[node].Accumulate(ctx, kernel.LogSum)
	})
	if err != nil {
		return nil, err
	}
	err = parallel.Each(ctx, 2, func(ctx context.Context, _, pass int) error {
		if pass == 0 {
			return p.sumForward(ctx)
		}
		return p.sumBackward(ctx, report)
	})
	if err != nil {
		return nil, err
	}
	probabilities := slices.Collect(slices.Chunk(make([]float64, n*n), n))
	return probabilities, parallel.Each(ctx, n, func(_ context.Context, _, child int) error {
		for parent, probability := range p.parentProbabilities(child) {
			probabilities[parent][child] = min(max(probability, 0), 1)
		}
		return nil
	})
}

// extension is a set U + T, with log Π A(v, U).
type extension struct {
	set    int
	weight float64
}

// extensions lists each U + T. Bit i of its index says whether T has the i-th node outside U.
func (p *posterior) extensions(set int, list []extension) []extension {
	list = append(list[:0], extension{set, 0})
	for node, table := range p.within {
		if set>>node&1 == 0 {
			weight := *table.At(set)
			for _, e := range list {
				list = append(list, extension{e.set | 1<<node, e.weight + weight})
			}
		}
	}
	return list
}

func signedTerm(index int, logarithm float64) float64 {
	if logarithm > negligible { // false for the NaN of a sum without graphs
		return float64(bits.OnesCount(uint(index))&1*2-1) * math.Exp(logarithm)
	}
	return 0
}

// termCycles is the work of one signedTerm.
const termCycles = 40

func (p *posterior) sumForward(ctx context.Context) error {
	scale, err := bestOrders(ctx, p.within) // H(S) is from 1 to |S|! times this
	if err != nil {
		return err
	}
	var list []extension
	var pacer budget.Pacer
	p.forward[0] = 1
	for set := range p.forward {
		own := scale[set] + math.Log(p.forward[set])
		p.forward[set] = own
		if own == score.Impossible {
			continue
		}
		list = p.extensions(set, list)
		for i := 1; i < len(list); i++ {
			p.forward[list[i].set] += signedTerm(i, own+list[i].weight-scale[list[i].set])
		}
		if err := pacer.Spend(ctx, termCycles*len(list)); err != nil {
			return err
		}
	}
	return nil
}

func (p *posterior) sumBackward(ctx context.Context, report work.Progress) error {
	var pacer budget.Pacer
	all := len(p.backward) - 1
	terms, done := make([]float64, all+1), 0
	var list []extension
	for set := all - 1; set >= 0; set-- {
		list = p.extensions(set, list)
		scale := score.Impossible
		for i := 1; i < len(list); i <<= 1 {
			scale = max(scale, list[i].weight+p.backward[list[i].set])
		}
		terms[0] = 0
		for i := 1; i < len(list); i++ {
			terms[i] = signedTerm(i, list[i].weight+p.backward[list[i].set]-scale)
		}
		outside := score.NodesOfMask(all &^ set)
		for i := len(outside) - 1; i >= 0; i-- { // sum out one node at a time
			share := 0.0
			for j, term := range terms[1<<i : 2<<i] {
				share += term
				terms[j] += term
			}
			*p.shares[outside[i]].At(set) = share
		}
		for _, node := range outside {
			*p.shares[node].At(set) /= terms[0]
		}
		p.backward[set] = scale + math.Log(terms[0])
		done += len(list)
		if set%256 == 0 {
			report(float64(done) / math.Pow(3, float64(len(p.within))))
		}
		if err := pacer.Spend(ctx, termCycles*len(list)); err != nil {
			return err
		}
	}
	return nil
}

// parentProbabilities weighs each U by the probability that it is the child's non-descendants.
func (p *posterior) parentProbabilities(child int) []float64 {
	probabilities := make([]float64, len(p.within))
	for set := range p.forward {
		closed := p.forward[set] + p.backward[set] - p.backward[0]
		if set>>child&1 != 0 || closed < negligible || *p.within[child].At(set) == score.Impossible {
			continue
		}
		weight := math.Exp(closed) * *p.shares[child].At(set)
		for rest := set; rest != 0; rest &= rest - 1 {
			parent := bits.TrailingZeros(uint(rest))
			probabilities[parent] -= weight * math.Expm1(*p.within[child].At(set ^ 1<<parent)-*p.within[child].At(set))
		}
	}
	return probabilities
}
