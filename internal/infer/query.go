package infer

import (
	"context"
	"math"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer/plan"
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/infer/run"
	"github.com/bayesd/bayesd/internal/model"
)

// PreparedQuery is a planned Question that holds its memory. It can be answered
// many times, with other tables or other numbers in the likelihoods.
type PreparedQuery struct {
	w        *workspace
	question Question
	plan     *plan.Plan
}

// purpose is what a query is prepared for.
type purpose struct {
	prune.Mode
	stages    []int32 // as in prune.Shape
	once      bool    // under these tables and likelihoods alone, so impossible states may be left out
	tails     bool    // only Answer is called, so the plan may leave out the nodes of prune.CutTails
	utilities bool    // the targets are the parents of the utility nodes, and the stages those of a Diagram
	mostWork  float64 // above which it is TooComplex, or 0
}

// dearWork is the work of a plan that is known to be dear before it runs.
const dearWork = 1e8

// Ask answers a question exactly.
func (e *Engine) Ask(ctx context.Context, network *model.Network, tables Tables, question Question) (Result, error) {
	if question.wantsMost(network) {
		if result, answered, err := e.askWhole(ctx, network, tables, &question); answered || err != nil {
			return result, err
		}
	}
	use := purpose{once: true, tails: len(question.Targets) > 1 && !question.Joint}
	q, err := e.prepare(ctx, network, tables, question, use)
	if err != nil {
		return Result{}, err
	}
	defer q.Close()
	return q.Answer(tables)
}

// Work plans a question, and returns about what Ask would take for both passes, in the unit of Result.Work.
func (e *Engine) Work(ctx context.Context, network *model.Network, tables Tables, question Question) (float64, error) {
	q := PreparedQuery{w: e.workspace(ctx, network, tables), question: question}
	defer q.Close()
	if err := q.prune(tables, purpose{once: true}); err != nil {
		return 0, err
	}
	if err := q.makePlan(0); err != nil {
		return 0, err
	}
	work := q.work()
	for _, b := range q.plan.Buckets {
		if b.Distributes {
			work += float64(b.Size()) * float64(1+b.Operands.Len())
		}
	}
	return work, nil
}

// Prepare plans a question and waits for its memory. Whether the evidence is possible is judged by these tables.
func (e *Engine) Prepare(
	ctx context.Context, network *model.Network, tables Tables, question Question,
) (PreparedQuery, error) {
	return e.prepare(ctx, network, tables, question, purpose{Mode: prune.Mode{Families: question.Families}})
}

func (e *Engine) prepare(
	ctx context.Context, network *model.Network, tables Tables, question Question, use purpose,
) (PreparedQuery, error) {
	q := PreparedQuery{w: e.workspace(ctx, network, tables), question: question}
	q.w.runner.Parallel = use.once
	err := q.prune(tables, use)
	if err == nil {
		err = q.makePlan(use.mostWork)
	}
	if err == nil && q.plan.Work > dearWork {
		err = budget.Admit(ctx)
	}
	if err == nil {
		err = q.w.reserve(q.plan.Memory() + q.plan.Bytes() + q.heldBytes())
	}
	if err != nil {
		q.Close()
	}
	return q, err
}

var errTooMuchWork = model.Errorf(model.TooComplex, "the answer takes too much work")

func (q *PreparedQuery) makePlan(mostWork float64) (err error) {
	q.plan, err = q.w.plan()
	if err == nil && mostWork > 0 && q.plan.Work+workPerOperand*float64(len(q.plan.Operands)) > mostWork {
		return errTooMuchWork
	}
	return err
}

// Costs in the unit of Plan.Work.
const workPerOperand, plannedWorkPerOperand, workPerNode = 50, 500, 30

// work is about that of pruning, planning and collecting.
func (q *PreparedQuery) work() float64 {
	return q.plan.Work + float64(plannedWorkPerOperand*len(q.plan.Operands)+workPerNode*len(q.w.graph.Nodes))
}

// prune leaves the question's shape in the pruner.
func (q *PreparedQuery) prune(tables Tables, use purpose) error {
	w, pruner := q.w, &q.w.pruner
	pruner.Reset(w.graph)
	if err := q.question.mark(&pruner.Marks); err != nil {
		return err
	}
	for node, stage := range use.stages {
		if stage > 0 { // what a decision knows counts, even if it is barren
			pruner.Roles[node] |= prune.Relevant
		}
	}
	pruner.MarkRelevant()
	if use.tails {
		pruner.CutTails()
	}
	if supports, kept := tables.(Supports); kept && use.once {
		possible, err := pruner.ExcludeStates(w.ctx, supports, q.question.Likelihoods)
		if err != nil {
			return err
		}
		if !possible {
			return errImpossible
		}
	}
	if use.tails && pruner.Shape.Domains != nil { // more parents may now count as observed
		pruner.CutTails()
	}
	pruner.EachGroup(tables, q.question.needed(), func() {})
	pruner.ListConstants(tables, q.question.needed())
	pruner.Shape.Mode, pruner.Shape.Stages, pruner.Shape.OneOff = use.Mode, use.stages, q.question.OneOff
	if use.utilities {
		pruner.AskForUtilities()
	}
	for i := 0; q.question.Joint && i < len(q.question.Targets); i++ {
		if node := q.question.Targets[i]; !pruner.Is(node, prune.Observed) {
			pruner.Shape.Joint = append(pruner.Shape.Joint, int32(node))
		}
	}
	w.weights = model.Resized(w.weights, len(pruner.Roles))
	w.runner.Grid, w.runner.Likelihoods = run.Grid{Cells: pruner.States, NodeStep: 1}, w.weights
	return nil
}

func (q *PreparedQuery) heldBytes() int64 {
	const perJointCell = 16 // it, and where it goes
	bytes := q.question.HeldBytes + perJointCell*int64(q.question.jointCells(q.w.graph.Network))
	if q.question.HeldTables > 0 {
		bytes += int64(q.question.HeldTables) * tableBytes(q.w.graph.Network, q.Nodes())
	}
	return bytes
}

// Close frees the query's memory.
func (q *PreparedQuery) Close() { q.w.release() }

// Nodes returns the nodes whose tables can move the marginals.
func (q *PreparedQuery) Nodes() []int32 { return q.w.pruner.Shape.Tables }

// NewTables returns tables of zeros for Nodes alone.
func (q *PreparedQuery) NewTables() FlatTables { return newSomeTables(q.w.graph.Network, q.Nodes()) }

var oneRow = []run.Row{{Weight: 1}}

// logConstant returns the log of the factors of the evidence that involve no variable.
func (q *PreparedQuery) logConstant(tables Tables) float64 {
	logConstant := q.question.weigh(&q.w.pruner.Marks, q.w.weights)
	for _, node := range q.w.pruner.Constants {
		logConstant += math.Log(tables.Table(int(node))[q.observedCell(node)])
	}
	return logConstant
}

// observedCell returns the cell that the evidence selects in a table without a variable.
func (q *PreparedQuery) observedCell(node int32) int32 {
	return q.w.runner.Grid.SelectCell(q.w.graph.Families[node], 0)
}

// solve collects and then calls finish, and returns the log probability of what the plan covers.
func (q *PreparedQuery) solve(tables Tables, finish func() error) (float64, error) {
	logEvidence, runner := q.logConstant(tables), &q.w.runner
	if math.IsInf(logEvidence, -1) {
		return 0, errImpossible
	}
	runner.Tables = tables
	err := runner.Solve(q.w.ctx, q.plan, oneRow, func() error {
		logEvidence += runner.LogZ[0]
		if math.IsInf(logEvidence, -1) {
			return errImpossible
		}
		return finish()
	})
	return logEvidence, err
}

// Answer computes the result under the given tables.
func (q *PreparedQuery) Answer(tables Tables) (Result, error) {
	w, targets := q.w, q.question.Targets
	logEvidence, err := q.solve(tables, w.runner.Distribute)
	if err != nil {
		return Result{}, err
	}
	result := Result{Marginals: q.observedMarginals(), Work: q.work()}
	w.readMarginals(targets, result.Marginals)
	marginalOf := func(node int32) []float64 { return result.Marginals[w.position[node]] }
	if err := w.pruner.FollowTails(w.ctx, tables, marginalOf); err != nil {
		return Result{}, err
	}
	if q.question.Joint {
		result.Joint = q.joint(w.runner.Joint())
	}
	if q.question.LogEvidence {
		result.LogEvidence = logEvidence
	}
	return result, nil
}

// observedMarginals returns the targets' marginals, which are zeros where they are not observed.
func (q *PreparedQuery) observedMarginals() [][]float64 {
	marginals := q.question.Room.blank(q.w.graph, q.question.Targets)
	for i, node := range q.question.Targets {
		if q.w.pruner.Is(node, prune.Observed) {
			marginals[i][q.w.pruner.States[node]] = 1
		}
	}
	return marginals
}

// Families writes the posterior of the family of each of Nodes.
func (q *PreparedQuery) Families(tables Tables, into FlatTables) error {
	clear(into.Cells)
	q.w.runner.Counts = into
	_, err := q.solve(tables, q.w.runner.Distribute)
	return err
}

// joint widens the joint of the free targets by the observed ones.
func (q *PreparedQuery) joint(free []float64) []float64 {
	marks := &q.w.pruner.Marks
	if free == nil {
		free = []float64{1}
	}
	cells, size := make([]int, 1, len(free)), 1
	for _, node := range slices.Backward(q.question.Targets) {
		arity := marks.Graph.Arity(node)
		if marks.Is(node, prune.Observed) {
			for i := range cells {
				cells[i] += int(marks.States[node]) * size
			}
		} else {
			for i := range len(cells) * (arity - 1) {
				cells = append(cells, cells[i]+size)
			}
		}
		size *= arity
	}
	joint := make([]float64, size)
	model.Normalise(free, free)
	for i, cell := range cells {
		joint[cell] = free[i]
	}
	return joint
}

// MostProbable returns the most probable states of some distinct targets together, with the other nodes summed
// out (marginal MAP), and the log of their probability with the evidence. The sums come first in the order.
func (e *Engine) MostProbable(
	ctx context.Context, network *model.Network, tables Tables, evidence model.Evidence, targets []int,
) ([]model.State, float64, error) {
	use := purpose{once: true, Mode: prune.Mode{Maximise: len(targets) == len(network.Nodes)}}
	if !use.Maximise {
		use.stages = make([]int32, len(network.Nodes))
		for _, node := range targets {
			use.stages[node] = 1
		}
	}
	q, err := e.prepare(ctx, network, tables, Question{Evidence: evidence, Targets: targets, LogEvidence: true}, use)
	if model.CodeOf(err) == model.TooComplex {
		return nil, 0, model.Errorf(model.TooComplex, "the most probable states need more than the %.4g MB that one query "+
			`may use; observe more nodes, change the "targets" (few or all are cheapest), or raise the server's query memory`,
			float64(e.options.QueryBytes)/1e6)
	}
	if err != nil {
		return nil, 0, err
	}
	defer q.Close()
	runner := &q.w.runner
	logProbability, err := q.solve(tables, func() error { return runner.Choose(run.ChooseBest) })
	if err != nil {
		return nil, 0, err
	}
	runner.WriteChoices(&runner.Grid)
	states := make([]model.State, len(targets))
	for i, node := range targets {
		states[i] = q.w.pruner.States[node]
	}
	return states, logProbability, nil
}

// Variables returns the unobserved nodes that a question needs, whatever the tables' numbers. It plans nothing.
func (e *Engine) Variables(
	ctx context.Context, network *model.Network, tables Tables, question Question,
) ([]int32, error) {
	q := PreparedQuery{w: e.workspace(ctx, network, tables), question: question}
	defer q.Close()
	err := q.prune(tables, purpose{})
	return slices.Clone(q.w.pruner.Shape.Free), err
}

// Cliques returns the order in which all marginals without evidence eliminate the nodes of several
// states, if no table has a zero, and the cells of all its buckets. A hopeless order has +Inf cells.
func (e *Engine) Cliques(ctx context.Context, network *model.Network) (nodes []int, cells float64, err error) {
	w := e.workspace(ctx, network, nil)
	defer w.release()
	w.pruner.Reset(w.graph)
	everything := Question{Targets: network.Order}
	if err := everything.mark(&w.pruner.Marks); err != nil {
		return nil, 0, err
	}
	w.pruner.MarkRelevant()
	w.pruner.Prune(nil, prune.NeedNoMore)
	elimination, err := w.planner.Order(ctx, w.graph, &w.pruner.Shape, e.options.QueryBytes)
	if err != nil {
		return nil, 0, err
	}
	for _, v := range elimination.Order {
		nodes = append(nodes, int(w.pruner.Shape.Free[v]))
	}
	return nodes, elimination.Cells, nil
}
