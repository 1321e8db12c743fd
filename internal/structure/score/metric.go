package score

import (
	"context"
	"math"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/learn"
)

// The names of the scores.
const (
	BIC  = "bic"
	BDeu = "bdeu"
	K2   = "k2"
)

// hopeless is a loss of score past which a family has no share in any posterior.
const hopeless = 40

// metric is a decomposable score. A family's share of it is
//
//	Σ f(count of a cell of its table) − Σ g(total of a row) − penalty × free parameters
//
// where f and g are n log n for BIC, and learn.LogRisingFactorial of the prior counts otherwise.
type metric struct {
	Tolerance float64 // differences below it are rounding errors

	name    string
	ess     float64
	penalty float64
	nLogN   term      // under BIC
	entropy []float64 // under BIC, by node: minus its log-likelihood without parents; nil rules nothing out
}

func newMetric(name string, ess float64, s *sample) metric {
	m := metric{name: name, ess: ess, Tolerance: 1e-12 * (1 + s.total*math.Log(max(s.total, 1)))}
	if name == BIC {
		m.penalty = math.Log(max(s.total, 1)) / 2
		m.nLogN = newTerm(0, min(s.Rows+1, 1<<16))
	}
	return m
}

func (p *Problem) findEntropies(ctx context.Context) error {
	if p.name != BIC {
		return nil
	}
	p.entropy = make([]float64, p.Nodes)
	var pacer budget.Pacer
	for node, states := range p.Arity {
		p.entropy[node] = p.nLogN.of(p.total) - p.nLogN.sum(p.marginal(node, states))
		if err := pacer.Spend(ctx, p.Rows); err != nil {
			return err
		}
	}
	return nil
}

// priorCounts returns the prior count of a cell and of a row of a table. Both are 0 under BIC.
func (m *metric) priorCounts(configurations float64, arity int) (cell, row float64) {
	switch m.name {
	case BDeu:
		return m.ess / (configurations * float64(arity)), m.ess / configurations
	case K2:
		return 1, float64(arity)
	}
	return 0, 0
}

func (m *metric) cost(configurations float64, arity int) float64 {
	return m.penalty * configurations * float64(arity-1)
}

// term is n log n if alpha is 0, and otherwise learn.LogRisingFactorial(alpha, n).
type term struct {
	alpha float64
	table []float64 // its values at the first whole numbers
}

func newTerm(alpha float64, tabulated int) term {
	t := term{alpha, make([]float64, tabulated)}
	for n := 1; n < tabulated; n++ {
		t.table[n] = t.compute(float64(n))
	}
	return t
}

func (t *term) compute(n float64) float64 {
	if t.alpha == 0 {
		return n * math.Log(n)
	}
	return learn.LogRisingFactorial(t.alpha, n)
}

func (t *term) ofWhole(n int32) float64 {
	if int(n) < len(t.table) {
		return t.table[n]
	}
	return t.compute(float64(n))
}

func (t *term) of(n float64) float64 {
	if whole := int(n); float64(whole) == n && whole < len(t.table) {
		return t.table[whole]
	}
	return t.compute(n)
}

func (t *term) sum(counts []float64) (sum float64) {
	for _, n := range counts {
		sum += t.of(n)
	}
	return sum
}
