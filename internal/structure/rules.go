package structure

import (
	"math"
	"slices"

	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/structure/score"
)

// freeRules keeps a graph within the limits on a model, and to nothing else.
func freeRules(net *model.Network, limits model.Limits) *score.Rules {
	r := score.NewRules(net.Arities())
	r.MaxCells = min(r.MaxCells, limits.TableCells/r.Nodes)
	return r
}

// newRules returns the constraints of the options, or says why they cannot all be met.
// The nodes beyond so many columns are those of the step before.
func newRules(net *model.Network, columns int, o Options) (*score.Rules, error) {
	r := freeRules(net, o.Limits)
	if o.MaxParents >= 0 {
		r.MaxParents = min(r.Nodes, o.MaxParents)
	}
	excluded := graph.NewSets(r.Nodes)
	for _, e := range o.Forbid {
		excluded[e.To].Add(e.From)
	}
	later := graph.NewSet(r.Nodes)
	for _, node := range slices.Backward(o.Order) {
		excluded[node].AddAll(later)
		later.Add(node)
	}
	for node := range excluded {
		if node >= columns {
			model.Fill(excluded[node], math.MaxUint64)
		}
		r.Barred[node].AddAll(excluded[node])
	}
	for _, e := range o.requiredArrows(columns) {
		if e.To >= columns {
			return nil, model.NodeErrorf(model.Invalid, net.Nodes[e.To].Name, "no arrow can lead into the step before")
		}
		if excluded[e.To].Has(e.From) {
			return nil, o.contradiction(net, e)
		}
		r.Require(e)
	}
	return r, o.checkRequired(net, r)
}

// requiredArrows returns those that the user or the class calls for.
func (o Options) requiredArrows(nodes int) []graph.Edge {
	arrows := slices.Clone(o.Require)
	for node := range nodes {
		if o.Class >= 0 && node != o.Class {
			arrows = append(arrows, graph.Edge{From: o.Class, To: node})
		}
	}
	return arrows
}

// parentsByShape is the most parents under the algorithms that give graphs one shape, whatever their score.
var parentsByShape = map[string]int{algorithmNaiveBayes: 1, algorithmChowLiu: 1, algorithmTAN: 2}

func (o Options) checkRequired(net *model.Network, r *score.Rules) error {
	if _, err := withArrows(net, r.Required, o.Limits); err != nil {
		return err
	}
	shapeLimit, shaped := parentsByShape[o.Algorithm]
	for node, parents := range r.Required {
		switch name := net.Nodes[node].Name; {
		case len(parents) > r.MaxParents:
			return model.NodeErrorf(model.Invalid, name,
				"the arrows required into it number %d, and max_parents is %d; raise max_parents", len(parents), r.MaxParents)
		case shaped && len(parents) > shapeLimit:
			return model.NodeErrorf(model.Invalid, name, "the arrows required into it number %d, and %s allows %d; "+
				"require fewer, or use algorithm=auto", len(parents), o.Algorithm, shapeLimit).SettledBy("algorithm")
		}
	}
	return nil
}

func (o Options) contradiction(net *model.Network, e graph.Edge) error {
	need, obstacle := "is required", "runs against the order"
	if !slices.Contains(o.Require, e) {
		need = "is part of " + o.Algorithm
	}
	if slices.Contains(o.Forbid, e) {
		obstacle = "is forbidden"
	}
	return invalid("the arrow %s -> %s %s, but %s; drop one of the two",
		model.Quote(net.Nodes[e.From].Name), model.Quote(net.Nodes[e.To].Name), need, obstacle)
}
