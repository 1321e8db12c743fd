package analysis

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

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
	mixtures := make([]mixture, len(nodes))
	if err := x.mix(nodes, mixtures); err != nil {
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

// mix takes several states at a time where that repays waking the cores, and adds them in their order.
func (x *explainer) mix(nodes []int, mixtures []mixture) error {
	const fewestNodesToShare = 200
	var states []model.State
	for state, probability := range x.Marginal {
		if probability > 0 {
			states = append(states, model.State(state))
		}
	}
	workers := 1
	if len(nodes) >= fewestNodesToShare {
		workers = parallel.Cores()
	}
	for turn := range slices.Chunk(states, 4*workers) {
		given := make([][][]float64, len(turn))
		err := parallel.EachAmong(x.ctx, workers, len(turn), func(ctx context.Context, _, i int) (err error) {
			evidence := x.evidence
			evidence.Observed = append(slices.Clip(evidence.Observed), model.Assignment{Node: x.target, State: turn[i]})
			given[i], err = subject{x.Posterior, ctx, x.engine}.marginals(evidence, nodes)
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
