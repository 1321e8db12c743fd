package analysis

import (
	"math"
	"slices"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// answerAt enumerates the answer with one cell moved. It is NaN if the evidence is then impossible.
func (c questionCase) answerAt(target model.Assignment, p Parameter, value float64) float64 {
	net, width := c.net, c.net.Arity(p.Node)
	net.Tables = slices.Clone(net.Tables)
	net.Tables[p.Node] = slices.Clone(net.Tables[p.Node])
	row := net.Tables[p.Node][p.Row*width:][:width]
	for state, before := range row {
		row[state] = (1 - value) / float64(width-1)
		if p.Value < 1 {
			row[state] = (1 - value) * before / (1 - p.Value)
		}
	}
	row[p.State] = value
	if worlds := net.Enumerate(c.evidence); worlds.Total > 0 {
		return worlds.Joint(target.Node)[target.State]
	}
	return math.NaN()
}

// slopeAt is a finite difference of the second order, towards the middle.
func (c questionCase) slopeAt(target model.Assignment, p Parameter) float64 {
	step := math.Copysign(1e-8, 0.5-p.Value)
	at := func(steps float64) float64 { return c.answerAt(target, p, p.Value+steps*step) }
	return (4*at(1) - 3*at(0) - at(2)) / (2 * step)
}

// variance is Σ over rows of [Σ d² ÷ θ − (Σ d)²] ÷ (m + 1), with d = P(cell, target) − P(target) × P(cell).
func (c questionCase) variance(target model.Assignment, node int) (sum float64) {
	q, d := c.worlds.Joint(target.Node)[target.State], make([]float64, c.net.TableSize(node))
	for i, row := range c.worlds.Rows {
		deviation := -q
		if row[target.Node] == target.State {
			deviation++
		}
		d[c.net.Cell(node, row)] += deviation * c.worlds.Weights[i] / c.worlds.Total
	}
	for first := 0; first < len(d); first += c.net.Arity(node) {
		total := 0.0
		for cell := first; cell < first+c.net.Arity(node); cell++ {
			if theta := c.net.Tables[node][cell]; theta > 0 {
				sum += d[cell] * d[cell] / theta
			}
			total += d[cell]
		}
		sum -= total * total
	}
	return sum / (strength + 1)
}

func TestSensitivitiesAgreeWithEnumerationAndFiniteDifferences(t *testing.T) {
	shape := nettest.Shape{Nodes: 5, FewestStates: 1, MostStates: 3, MostParents: 3, Zeros: 0.35}
	eachQuestion(t, 200, shape, func(t *testing.T, c questionCase) {
		target := model.Assignment{Node: c.random.IntN(len(c.net.Nodes))}
		target.State = model.State(c.random.IntN(c.net.Arity(target.Node)))
		all, err := SensitivityOf(t.Context(), testEngine, c.p, c.evidence, target, math.MaxInt)
		testkit.Must(t, err)
		testkit.Close(t, "answer", []float64{all.Probability}, c.worlds.Joint(target.Node)[target.State:][:1], 1e-11)
		cells, variance := 0, make([]float64, len(c.net.Nodes))
		for node := range c.net.Nodes {
			if c.net.Arity(node) == 1 ||
				slices.ContainsFunc(c.evidence.Do, func(a model.Assignment) bool { return a.Node == node }) {
				continue
			}
			cells += c.net.TableSize(node)
			if c.p.Priors[node].Learns() {
				variance[node] = c.variance(target, node)
			}
		}
		testkit.Close(t, "variance", all.Variance, variance, 1e-11)
		if len(all.Parameters) != cells {
			t.Fatalf("%d parameters for %d cells", len(all.Parameters), cells)
		}
		for i, p := range all.Parameters {
			if i > 0 && math.Abs(p.Derivative) > math.Abs(all.Parameters[i-1].Derivative) {
				t.Fatalf("parameter %d is out of order", i)
			}
			if cells > 150 && i%(cells/5) != 0 {
				continue
			}
			testkit.Close(t, "ends", p.At[:], []float64{c.answerAt(target, p, 0), c.answerAt(target, p, 1)}, 1e-10)
			if c.net.Nodes[p.Node].Name != faint { // whose cells are far smaller than any step
				testkit.Close(t, "derivative", []float64{p.Derivative}, []float64{c.slopeAt(target, p)}, 1e-5)
			}
		}
		top := c.random.IntN(8)
		few, err := SensitivityOf(t.Context(), testEngine, c.p, c.evidence, target, top)
		testkit.Must(t, err)
		same := func(a, b Parameter) bool { return a.Derivative == b.Derivative }
		if !slices.EqualFunc(few.Parameters, all.Parameters[:min(top, cells)], same) {
			t.Errorf("the top %d are %v", top, few.Parameters)
		}
	})
}

func TestSensitivityBeyondTheRangeOfAFloat(t *testing.T) {
	never := math.NaN()
	for name, c := range map[string]struct {
		prior             model.Row
		forFirst, against int
		ends              []float64 // of the class's first cell, and of the first witness's
	}{
		"balanced":            {model.Row{0.3, 0.7}, 500, 500, []float64{0.6, 0.2, 0.6, (3*0.2 + 0.7*0.6) / 3.7}},
		"one-sided":           {model.Row{0.3, 0.7}, 0, 500, []float64{0.6, 0.2, 0.6, 0.6}},
		"against a certainty": {model.Row{1, 0}, 0, 500, []float64{0.6, 0.2, never, 0.2}},
	} {
		p, evidence := witnesses(t, c.prior, c.forFirst, c.against)
		target := model.Assignment{Node: len(p.Priors) - 1}
		got, err := SensitivityOf(t.Context(), testEngine, p, evidence, target, math.MaxInt)
		testkit.Must(t, err)
		var ends []float64
		for node := range 2 {
			at := slices.IndexFunc(got.Parameters, func(p Parameter) bool { return p.Node == node && p.Row+p.State == 0 })
			ends = append(ends, got.Parameters[at].At[:]...)
		}
		testkit.Close(t, name, ends, c.ends, 1e-9)
	}
}
