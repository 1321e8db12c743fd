package infer

import (
	"cmp"
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/infer/plan"
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/infer/run"
	"github.com/bayesd/bayesd/internal/model"
)

// Diagram is some open decisions to be taken in turn, for the network's utilities. No finding
// may lie below one of them, and what is known at one may lie below earlier ones only.
type Diagram struct {
	model.Evidence
	Decisions []int
	Known     [][]int // by position: the nodes that are observed before that decision, and are not forgotten
	// What the caller holds, as in a Question.
	HeldTables int
}

// MaxPolicyCells is the number of choices in all policies of a diagram.
const MaxPolicyCells = 1 << 22

// Policy is a decision's state for each configuration of some nodes, the last changing fastest.
type Policy struct {
	Given   []int
	Choices []model.State
}

// PreparedDiagram is a planned Diagram that holds its memory.
type PreparedDiagram struct {
	query     PreparedQuery
	decisions []int
	stages    []int32
	bucketOf  map[int]int // by decision, unless it cannot matter
	choices   run.Choices
}

// stages puts the nodes that are never observed first, then the last decision, then
// what becomes known just before it, and so on back in time.
func (d *Diagram) stages(network *model.Network) []int32 {
	stages, stage := make([]int32, len(network.Nodes)), int32(2*len(d.Decisions))
	for position, decision := range d.Decisions {
		for _, node := range d.Known[position] {
			stages[node] = max(stages[node], stage)
		}
		stages[decision] = stage - 1
		stage -= 2
	}
	return stages
}

// PrepareDiagram plans a diagram and waits for its memory.
func (e *Engine) PrepareDiagram(
	ctx context.Context, network *model.Network, tables Tables, diagram Diagram,
) (*PreparedDiagram, error) {
	question := Question{Evidence: diagram.Evidence, HeldTables: diagram.HeldTables}
	for _, utility := range network.Utilities {
		question.Targets = append(question.Targets, utility.Parents...)
	}
	use := purpose{stages: diagram.stages(network), utilities: true}
	q, err := e.prepare(ctx, network, tables, question, use)
	if model.CodeOf(err) == model.TooComplex {
		return nil, model.Errorf(model.TooComplex, "these decisions need more than the %.4g MB that one query may use; "+
			"take some of them, give them fewer parents, or raise the server's query memory", float64(e.options.QueryBytes)/1e6)
	}
	if err != nil {
		return nil, err
	}
	d := &PreparedDiagram{query: q, decisions: diagram.Decisions, stages: use.stages, bucketOf: map[int]int{}}
	if err := d.makeChoices(); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (d *PreparedDiagram) makeChoices() error {
	q, cells := &d.query, 0
	d.choices = make(run.Choices, len(q.plan.Buckets))
	for i := range q.plan.Buckets {
		b := &q.plan.Buckets[i]
		if !b.Maximises || !b.Distributes {
			continue
		}
		cells += int(b.Width)
		if cells > MaxPolicyCells {
			return model.NodeErrorf(model.TooComplex, q.w.graph.Nodes[b.Node].Name,
				"its policy of %d cases takes all policies past the limit of %d; "+
					"take an earlier decision, observe some of its parents, or give it fewer", b.Width, MaxPolicyCells)
		}
		d.bucketOf[int(b.Node)], d.choices[i] = i, make([]model.State, b.Width)
	}
	return nil
}

// Close frees the diagram's memory.
func (d *PreparedDiagram) Close() { d.query.Close() }

// Nodes returns the nodes whose tables can move an expected utility.
func (d *PreparedDiagram) Nodes() []int32 { return d.query.Nodes() }

// NewTables returns tables of zeros for Nodes alone.
func (d *PreparedDiagram) NewTables() FlatTables { return d.query.NewTables() }

// Optimise finds the best policies, keeps them, and returns their expected utility.
// utilities has the values of each of the network's utility nodes.
func (d *PreparedDiagram) Optimise(tables Tables, utilities [][]float64) (expected float64, err error) {
	runner := &d.query.w.runner
	runner.Utilities = utilities
	_, err = d.query.solve(tables, func() (err error) {
		expected, err = runner.Optimise(d.choices)
		return err
	})
	return expected + d.certainUtility(utilities), err
}

// certainUtility is that of the utility nodes whose parents are all given.
func (d *PreparedDiagram) certainUtility(utilities [][]float64) (sum float64) {
	w := d.query.w
	for i, axes := range w.graph.UtilityAxes {
		if !w.pruner.HasVariable(axes) {
			sum += utilities[i][w.runner.Grid.SelectCell(axes, 0)]
		}
	}
	return sum
}

// Options writes the expected utility of each state of the first decision, taken whatever is known, with
// the later ones following the kept policies. Tables other than those of Nodes are not read.
func (d *PreparedDiagram) Options(tables Tables, utilities [][]float64, options []float64) error {
	q, runner := &d.query, &d.query.w.runner
	runner.Tables, runner.Utilities = tables, utilities
	q.question.weigh(&q.w.pruner.Marks, q.w.weights)
	certain, choices := d.certainUtility(utilities), slices.Clone(d.choices)
	bucket, matters := d.bucketOf[d.decisions[0]]
	if matters {
		choices[bucket] = make([]model.State, len(choices[bucket]))
	}
	return runner.Solve(q.w.ctx, q.plan, oneRow, func() error {
		for state, first := 0, 0; state < len(options); state++ {
			if matters {
				model.Fill(choices[bucket], model.State(state))
			}
			expected, err := runner.Evaluate(choices, first)
			if err != nil {
				return err
			}
			options[state], first = certain+expected, bucket
		}
		return nil
	})
}

// Adopt takes over the policies of the same diagram, as another goroutine has prepared and optimised it.
func (d *PreparedDiagram) Adopt(other *PreparedDiagram) { d.choices = other.choices }

// Policies returns the kept policies, by position. Each is given its nodes in the order in which they become known.
func (d *PreparedDiagram) Policies() []Policy {
	policies := make([]Policy, len(d.decisions))
	for position, decision := range d.decisions {
		policies[position] = Policy{Choices: []model.State{0}}
		if bucket, matters := d.bucketOf[decision]; matters {
			policies[position] = d.policyOf(&d.query.plan.Buckets[bucket], d.choices[bucket])
		}
	}
	return policies
}

func (d *PreparedDiagram) policyOf(b *plan.Bucket, choices []model.State) Policy {
	g, stride := d.query.w.graph, int32(1)
	var axes []prune.Axis
	for _, node := range slices.Backward(d.query.plan.Span(b.Separator)) {
		axes = append(axes, prune.Axis{Node: node, Stride: stride})
		stride *= g.Arities[node]
	}
	slices.SortFunc(axes, func(a, b prune.Axis) int {
		return cmp.Or(cmp.Compare(d.stages[b.Node], d.stages[a.Node]), cmp.Compare(a.Node, b.Node))
	})
	policy := Policy{Choices: make([]model.State, 0, len(choices))}
	for _, axis := range axes {
		policy.Given = append(policy.Given, int(axis.Node))
	}
	var list func(axes []prune.Axis, cell int32)
	list = func(axes []prune.Axis, cell int32) {
		if len(axes) == 0 {
			policy.Choices = append(policy.Choices, choices[cell])
			return
		}
		for state := range g.Arities[axes[0].Node] {
			list(axes[1:], cell+state*axes[0].Stride)
		}
	}
	list(axes, 0)
	return policy
}
