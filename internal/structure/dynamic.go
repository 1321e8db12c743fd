package structure

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/structure/score"
	"github.com/bayesd/bayesd/internal/structure/work"
)

// WithStepBefore returns the nodes of a step, and then each again as X@-1, without
// arrows. The arrows in a dynamic search's options and edge probabilities go by these.
func WithStepBefore(step *model.Network) (*model.Network, error) {
	definition := step.Definition()
	if _, err := definition.TwoSlices(); err != nil { // for the names that a dynamic model cannot have
		return nil, err
	}
	nodes := slices.Concat(step.Nodes, step.Nodes)
	for node := range nodes {
		nodes[node].Parents = nil
		if node >= len(step.Nodes) {
			nodes[node].Name += model.BeforeSuffix
		}
	}
	return model.NewNetwork(nodes, model.NoLimits)
}

// CheckDynamic makes the refusals of LearnDynamic that do not depend on the rows.
func CheckDynamic(step *model.Network, options Options) error {
	_, err := newDynamicTask(nil, step, options)
	return err
}

func newDynamicTask(engine *infer.Engine, step *model.Network, options Options) (*task, error) {
	net, err := WithStepBefore(step)
	if err != nil {
		return nil, err
	}
	options.Limits.Nodes = model.NoLimits.Nodes
	t := &task{engine: engine, net: net, step: step, options: options.withDefaults()}
	return t, t.validate()
}

// LearnDynamic is Learn for sequences, as model.Dynamics lays them out. It also finds
// parents in the step before, and the network is dynamic if any node has gained one.
func LearnDynamic(
	ctx context.Context, engine *infer.Engine, step *model.Network, sequences model.Rows, options Options,
) (*Result, error) {
	t, err := newDynamicTask(engine, step, options)
	if err != nil {
		return nil, err
	}
	var memory budget.Shared
	defer memory.Release()
	rows, err := t.pairSteps(ctx, &memory, sequences)
	if err != nil {
		return nil, err
	}
	if err := checkRows(len(t.net.Nodes), rows); err != nil {
		return nil, err
	}
	return t.learn(ctx, rows)
}

// pairSteps returns a row for each step that shows anything, with the step before beside it.
// The first steps come first. No score reads their other half, which is gaps only if there are others.
func (t *task) pairSteps(ctx context.Context, memory *budget.Shared, sequences model.Rows) (*model.Block, error) {
	width := len(t.step.Nodes)
	room := len(sequences.Cells)/width - sequences.Len()
	if err := memory.Grow(ctx, room*(4*width+8)); err != nil {
		return nil, err
	}
	rows := model.NewBlock(2*width, room)
	rows.Weights = make([]float64, 0, room)
	var pacer budget.Pacer
	add := func(step, before []model.State, weight float64) error {
		if weight == 0 || slices.Min(step) == model.Missing {
			return nil
		}
		for node, state := range step {
			rows.Cells[node*room+rows.Len], rows.Cells[(width+node)*room+rows.Len] = state, before[node]
		}
		rows.Len++
		rows.Weights = append(rows.Weights, weight)
		return pacer.Spend(ctx, 20*width)
	}
	unread := make([]model.State, width)
	for i := range sequences.Len() {
		if model.HasGap(sequences.Row(i)[width:]) {
			rows.Gaps = true
			model.Fill(unread, model.Missing)
			break
		}
	}
	for i, weight := range sequences.Weights {
		if err := add(sequences.Row(i)[width:2*width], unread, weight); err != nil {
			return nil, err
		}
	}
	t.firsts = rows.Len
	for i, weight := range sequences.Weights {
		for cells := sequences.Row(i)[width:]; len(cells) > width; cells = cells[width:] {
			if err := add(cells[width:2*width], cells[:width], weight); err != nil {
				return nil, err
			}
		}
	}
	return rows, nil
}

// dynamicNetwork returns the nodes of a step with the arrows of a graph over it and the step before.
func (t *task) dynamicNetwork(dag graph.DAG) (*model.Network, error) {
	definition := t.step.Definition()
	for child := range definition.Nodes {
		node := &definition.Nodes[child]
		node.Parents = nil
		for _, parent := range dag[child] {
			if parent < t.columns() {
				node.Parents = append(node.Parents, t.step.Nodes[parent].Name)
			} else {
				node.Previous = append(node.Previous, t.step.Nodes[parent-t.columns()].Name)
			}
		}
	}
	return definition.Network(t.options.Limits)
}

// interfaceOf returns the nodes of the step before that have children.
func (t *task) interfaceOf(dag graph.DAG) (nodes []int) {
	for node, children := range dag.Children() {
		if node >= t.columns() && len(children) > 0 {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// messages returns what a step takes in and hands on: the interface, and the same nodes in the step itself.
func (t *task) messages(before []int) [][]int {
	own := make([]int, len(before))
	for i, node := range before {
		own[i] = node - t.columns()
	}
	return [][]int{before, own}
}

// fitDynamic keeps the most useful part of the interface, as far as its messages leave
// room for the other cliques, and then fits the graph to the bound around it.
func (t *task) fitDynamic(
	ctx context.Context, p *score.Problem, dag graph.DAG, report work.Progress,
) (graph.DAG, error) {
	bound := t.bound()
	cells, err := bound.Cells(ctx, dag)
	if err != nil || cells <= bound.Limit {
		return dag, err
	}
	kept, err := t.bestInterface(ctx, p, dag, bound.Limit)
	if err != nil {
		return nil, err
	}
	rules, narrowed := *p.Rules, make(graph.DAG, p.Nodes)
	dropped := graph.NewSet(p.Nodes)
	for node := t.columns(); node < p.Nodes; node++ {
		if !slices.Contains(kept, node) {
			dropped.Add(node)
		}
	}
	rules.Barred = graph.NewSets(p.Nodes)
	for child := range dag {
		rules.Barred[child].AddAll(p.Barred[child])
		rules.Barred[child].AddAll(dropped)
		narrowed[child] = slices.DeleteFunc(slices.Clone(dag[child]), dropped.Has)
	}
	p = p.Under(&rules)
	narrowed, err = climb(ctx, score.NewCache(p), narrowed, greedy, report.Part(0, 0.3))
	if err != nil {
		return nil, err
	}
	bound.Joined = t.messages(kept)
	return bound.Fit(ctx, p, narrowed, report.Part(0.3, 1))
}

// bestInterface takes the nodes that are required, and then those whose arrows gain most for their states.
func (t *task) bestInterface(ctx context.Context, p *score.Problem, dag graph.DAG, limit float64) ([]int, error) {
	worth, counter := make([]float64, p.Nodes), score.NewCounter(p)
	for _, e := range dag.Edges() {
		if e.From < t.columns() {
			continue
		}
		gain, err := counter.ArrowGain(ctx, e, dag[e.To])
		if err != nil {
			return nil, err
		}
		worth[e.From] += gain / math.Log(float64(max(p.Arity[e.From], 2)))
	}
	candidates, kept := t.interfaceOf(dag), t.interfaceOf(p.Required)
	slices.SortStableFunc(candidates, func(a, b int) int { return cmp.Compare(worth[b], worth[a]) })
	for _, node := range candidates {
		// Each node is swapped for its successor in a clique that holds the rest; half the limit is for that.
		wider := graph.Toggled(kept, node)
		swaps := p.Configurations(wider) * float64(p.Arity[node]*(len(wider)+2))
		if len(wider) > len(kept) && swaps <= limit/2 {
			kept = wider
		}
	}
	return kept, nil
}
