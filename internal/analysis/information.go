package analysis

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

// measureInformation uses I(T; X) = H(X) − Σ P(t) H(X | t), with one pass over all X for each state t.
func (x *explainer) measureInformation() error {
	s, err := newSituation(x.Network, x.evidence)
	if err != nil {
		return err
	}
	known := slices.Clone(s.set)
	for _, a := range x.evidence.Observed {
		known[a.Node] = true
	}
	for node := range known {
		if !known[node] && node != x.target && s.waitsOn[node] < 0 {
			x.Others = append(x.Others, node)
		}
	}
	x.Information = make([]float64, len(x.Others))
	if x.Entropy == 0 {
		return nil
	}
	connected, err := x.connected(known)
	if err != nil {
		return err
	}
	nodes := slices.DeleteFunc(slices.Clone(x.Others), func(node int) bool { return !connected[node] })
	mixtures, err := x.mixtures(nodes)
	if err != nil {
		return err
	}
	for i, node := range nodes {
		position, _ := slices.BinarySearch(x.Others, node)
		x.Information[position] = min(mixtures[i].information(), x.Entropy)
	}
	return nil
}

// connected marks the nodes that the findings do not separate from the target: the variables
// that its own answer needs, and what lies below them without a known node in between.
func (x *explainer) connected(known []bool) ([]bool, error) {
	question := infer.Question{Evidence: x.evidence, Targets: []int{x.target}, Possible: true}
	needed, err := x.engine.Variables(x.ctx, x.Network, x.Posterior, question)
	connected := make([]bool, len(known))
	for _, node := range needed {
		connected[node] = true
	}
	for _, node := range x.Network.Order {
		for _, parent := range x.Network.Nodes[node].Parents {
			connected[node] = connected[node] || connected[parent] && !known[node]
		}
	}
	return connected, err
}

// mixture adds up a node's distributions given each state of the target.
type mixture struct {
	marginal           []float64
	conditionalEntropy float64
}

func (m *mixture) add(weight float64, distribution []float64) {
	if m.marginal == nil {
		m.marginal = make([]float64, len(distribution))
	}
	floats.AddScaled(m.marginal, weight, distribution)
	m.conditionalEntropy += weight * entropy(distribution)
}

func (m *mixture) information() float64 {
	whole := entropy(m.marginal)
	return max(difference(whole, m.conditionalEntropy, (1+whole)/10), 0)
}

// mixtures divides the work where there are enough nodes to repay planning twice, and waking the cores.
func (x *explainer) mixtures(nodes []int) (mixtures []mixture, err error) {
	const fewestNodesToDivide = 200
	workers, parts := 1, 1
	if len(nodes) >= fewestNodesToDivide {
		workers = parallel.Cores()
		parts, err = x.cheapestParts(x.given(model.State(floats.MaxIdx(x.Marginal))), nodes)
	}
	if err != nil {
		return nil, err
	}
	mixtures = make([]mixture, len(nodes))
	return mixtures, parallel.EachAmong(x.ctx, workers, parts, func(ctx context.Context, _, part int) error {
		from, to := parallel.Share(len(nodes), part, parts)
		return x.mix(ctx, nodes[from:to], mixtures[from:to], max(workers/parts, 1))
	})
}

// cheapestParts returns in how many runs of neighbours to ask for the nodes. A run has fewer ancestors than
// all nodes, and may close far fewer loops, but what the runs share is computed for each. The plans decide.
func (x *explainer) cheapestParts(evidence model.Evidence, nodes []int) (int, error) {
	const parts, leastSaved = 16, 2e6 // about what planning them takes
	workOf := func(targets []int) (float64, error) {
		if err := budget.Yield(x.ctx); err != nil {
			return 0, err
		}
		question := infer.Question{Evidence: evidence, Targets: targets, Possible: true}
		return x.engine.Work(x.ctx, x.Network, x.Posterior, question)
	}
	saved, err := workOf(nodes)
	saved -= leastSaved
	for part := 0; part < parts && saved > 0 && err == nil; part++ {
		from, to := parallel.Share(len(nodes), part, parts)
		var work float64
		work, err = workOf(nodes[from:to])
		saved -= work
	}
	if model.CodeOf(err) == model.TooComplex { // which marginals mends by halving
		return 1, nil
	}
	if saved <= 0 {
		return 1, err
	}
	return parts, err
}

// given returns the evidence with a state of the target.
func (x *explainer) given(state model.State) model.Evidence {
	evidence := x.evidence
	evidence.Observed = append(slices.Clip(evidence.Observed), model.Assignment{Node: x.target, State: state})
	return evidence
}

// mix takes several states at a time, and adds them in their order.
func (x *explainer) mix(ctx context.Context, nodes []int, mixtures []mixture, workers int) error {
	var states []model.State
	for state, probability := range x.Marginal {
		if probability > 0 {
			states = append(states, model.State(state))
		}
	}
	for turn := range slices.Chunk(states, 4*workers) {
		given := make([][][]float64, len(turn))
		err := parallel.EachAmong(ctx, workers, len(turn), func(ctx context.Context, _, i int) (err error) {
			given[i], err = subject{x.Posterior, ctx, x.engine}.marginals(x.given(turn[i]), nodes)
			return err
		})
		if err != nil {
			return err
		}
		for i, state := range turn {
			for position, marginal := range given[i] {
				mixtures[position].add(x.Marginal[state], marginal)
			}
		}
	}
	return nil
}
