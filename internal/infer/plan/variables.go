package plan

import (
	"context"
	"math"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer/order"
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/model"
)

// variables is a shape as an ordering problem. Its variables are numbered by their
// position in Shape.Free. Its scopes are those of the tables, the joint and the utilities.
type variables struct {
	order.Problem
	graph    *prune.Graph
	shape    *prune.Shape
	number   []int32   // by node: 1 + its variable, or 0
	numbered []int32   // the nodes whose number is not 0
	spacings []spacing // by variable
}

// spacing says that a variable's possible states are lowest, lowest + gap, ... The gap is -1 if they are uneven.
type spacing struct{ lowest, gap int32 }

func spacingOf(states []int32) spacing {
	gap := states[1] - states[0]
	for i := 2; i < len(states); i++ {
		if states[i]-states[i-1] != gap {
			return spacing{states[0], -1}
		}
	}
	return spacing{states[0], gap}
}

// of returns a node's variable, or -1 if it is none.
func (vs *variables) of(node int32) int32 { return vs.number[node] - 1 }

func (vs *variables) jointScope() []int32 { return vs.Scopes.List(len(vs.shape.Tables)) }

func (vs *variables) utilityScope(i int) []int32 { return vs.Scopes.List(len(vs.shape.Tables) + 1 + i) }

func (vs *variables) incomingScope() []int32 { return vs.utilityScope(len(vs.shape.Utilities)) }

func (vs *variables) outgoingScope() []int32 { return vs.utilityScope(len(vs.shape.Utilities) + 1) }

func (vs *variables) start(g *prune.Graph, s *prune.Shape) {
	vs.graph, vs.shape = g, s
	if len(vs.number) < len(g.Arities) {
		vs.number = make([]int32, len(g.Arities))
	}
	for _, node := range vs.numbered {
		vs.number[node] = 0
	}
	vs.numbered = append(vs.numbered[:0], s.Free...)
	vs.addVariables()
	if len(s.Wanted) == 1 && s.Stages == nil { // with it at the root, collecting alone answers
		vs.Stage[vs.of(s.Wanted[0])] = 1
	}
	for _, node := range s.Tables {
		vs.addScope(g.Families[node])
	}
	vs.addNodes(s.Joint)
	for _, utility := range s.Utilities {
		vs.addScope(g.UtilityAxes[utility])
	}
	vs.addNodes(s.Incoming)
	vs.addNodes(s.Outgoing)
	for _, v := range vs.outgoingScope() {
		vs.Stage[v] = 2
	}
}

func (vs *variables) addNodes(nodes []int32) {
	for _, node := range nodes {
		vs.Scopes.Items = append(vs.Scopes.Items, vs.of(node))
	}
	vs.Scopes.Close()
}

func (vs *variables) addScope(axes []prune.Axis) {
	for _, axis := range axes {
		if v := vs.of(axis.Node); v >= 0 {
			vs.Scopes.Items = append(vs.Scopes.Items, v)
		}
	}
	vs.Scopes.Close()
}

func (vs *variables) addVariables() {
	s, count := vs.shape, len(vs.shape.Free)
	vs.Arity, vs.Stage = model.Resized(vs.Arity, count), model.Resized(vs.Stage, count)
	vs.spacings = model.Resized(vs.spacings, count)
	vs.Scopes.Reset()
	clear(vs.Stage)
	for v, node := range s.Free {
		vs.number[node], vs.Arity[v], vs.spacings[v] = int32(v+1), vs.graph.Arities[node], spacing{gap: 1}
		if s.Domains != nil && s.Domains.Narrowed(node) {
			vs.Arity[v], vs.spacings[v] = s.Domains.Size[node], spacingOf(s.Domains.States(node))
		}
		if s.Stages != nil {
			vs.Stage[v] = s.Stages[node]
		}
	}
}

// appendHint appends the variables in the network's default order, unless they are too few of its nodes to scan for.
func (vs *variables) appendHint(ctx context.Context, hint []int32) ([]int32, error) {
	if nodes := len(vs.graph.Arities); vs.shape.OneOff || nodes > order.MostHinted || 20*len(vs.Arity) < nodes {
		return hint, nil
	}
	usual := defaultOrders.Of(vs.graph.Network)
	if err := usual.find(ctx, vs.graph); err != nil {
		return hint, err
	}
	for _, node := range usual.nodes {
		if v := vs.of(node); v >= 0 {
			hint = append(hint, v)
		}
	}
	return hint, nil
}

// DefaultCells returns the cells of all buckets in a network's default order, or +Inf if it has none.
func DefaultCells(ctx context.Context, g *prune.Graph) (float64, error) {
	if len(g.Arities) > order.MostHinted {
		return math.Inf(1), nil
	}
	usual := defaultOrders.Of(g.Network)
	if err := usual.find(ctx, g); err != nil {
		return 0, err
	}
	return usual.cells, nil
}

// defaultOrder is a network's nodes in a good order for eliminating all of them, or
// none. Following it is all the search that a cheap question is worth.
type defaultOrder struct {
	searching chan struct{} // holds a value while somebody searches
	found     chan struct{} // closed once the rest is set
	nodes     []int32
	cells     float64
}

var defaultOrders = model.Derivation[*defaultOrder]{Build: func(*model.Network) *defaultOrder {
	return &defaultOrder{searching: make(chan struct{}, 1), found: make(chan struct{})}
}}

// find searches on first use. If that is cancelled, the next caller takes over.
func (d *defaultOrder) find(ctx context.Context, g *prune.Graph) error {
	select {
	case <-d.found:
		return nil
	default:
	}
	budget.Idle(ctx)
	select {
	case <-d.found:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case d.searching <- struct{}{}:
	}
	var whole variables
	whole.start(g, prune.WholeShape(g))
	effort := order.Effort{Passes: 250, Limit: 1e4} // it serves many questions, but only cheap ones
	elimination, err := new(order.Search).Find(ctx, &whole.Problem, nil, effort)
	if err != nil {
		<-d.searching
		return err
	}
	if !math.IsInf(elimination.Cells, 1) {
		for _, v := range elimination.Order {
			d.nodes = append(d.nodes, whole.shape.Free[v])
		}
	}
	d.cells = elimination.Cells
	close(d.found)
	return nil
}
