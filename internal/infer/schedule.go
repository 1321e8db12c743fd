package infer

import (
	"slices"
	"unsafe"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer/plan"
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/infer/run"
	"github.com/bayesd/bayesd/internal/model"
)

// rowQuestion is what is asked of each of many rows.
type rowQuestion struct {
	prune.Mode
	targets   []int
	needed    prune.Need
	allTables bool // barren nodes count too
	repeated  bool // it will be run many times, and only the sum over the rows matters
	// solved follows the workspace's direct solver, with a row and the result of collecting for a group.
	// If it is nil, every group gets a plan.
	solved func(row int32, total float64)
}

// markRow begins the question for one row.
func (q *rowQuestion) markRow(w *workspace, row int32) {
	p, grid := &w.pruner, &w.runner.Grid
	p.Reset(w.graph)
	cells, step := grid.Cells[int(row)*grid.RowStep:], grid.NodeStep
	roles, states := p.Roles, p.States[:len(p.Roles)]
	for node := range roles {
		state := cells[node*step]
		states[node], roles[node] = state, prune.Observed*prune.Role(1-run.IsGap(state))
	}
	q.mark(&p.Marks)
}

func (q *rowQuestion) mark(marks *prune.Marks) {
	for _, node := range q.targets {
		marks.Roles[node] |= prune.Asked
	}
	if q.allTables {
		marks.MarkAllRelevant()
	} else {
		marks.MarkRelevant()
	}
}

// byColumn reports whether the rows are a block, in which each table counts only if it is relevant.
func (q *rowQuestion) byColumn(w *workspace) bool { return w.runner.Grid.RowStep == 1 && !q.allTables }

// solveDirectly reports whether the group that the pruner's shape holds could do without a plan.
func (q *rowQuestion) solveDirectly(w *workspace, row int32) bool {
	if q.solved == nil {
		return false
	}
	total, solved := w.direct.Collect(&w.pruner.Marks, &w.pruner.Shape)
	if solved {
		q.solved(row, total)
	}
	return solved
}

// task is a shape and the rows to run it on.
type task struct {
	shape prune.Shape
	rows  []run.Row
	plan  *plan.Plan // nil until it is kept
}

// schedule divides the work on many rows into tasks, in one of two ways.
//
// Shared: one plan for all rows, in which every node with a gap anywhere is a
// variable and observed states enter as weights of 0 and 1. It does more
// arithmetic, but vectorised and without planning, which wins on small networks.
//
// Grouped: the gaps of each row fall into groups that observed nodes separate
// (Refaat, Choi and Darwiche, 2014). Most groups are tiny and recur across rows,
// and each distinct one is a task, unless it is small enough to be solved on the spot.
type schedule struct {
	tasks   []task
	pattern []prune.Role        // of each node, in all rows together
	byKey   map[prune.Key]int32 // a group's task
	merged  map[prune.Key]int32 // a group with its surrounding states → its row in that task

	highest  []model.State // by row, of one family
	complete []run.Row     // those that show all of it

	reservation budget.Reservation
	unreserved  int // bytes that it has grown by since it last reserved
}

const (
	// fewestBatchRows is the number of rows from which running them side by side pays.
	fewestBatchRows = 4
	// largestMerged is the size above which a group hardly ever recurs with the same surroundings.
	largestMerged = 4
	// cellsPerYield is a fraction of a millisecond of work on rows.
	cellsPerYield = 1 << 13
)

// constantVisitor is told of a table that has no variable in some rows.
type constantVisitor func(node int32, rows []run.Row)

// divide fills the schedule for the grid of the workspace's runner, whose rows must be listed from the first on.
func (s *schedule) divide(w *workspace, q *rowQuestion, rows []run.Row, constant constantVisitor) error {
	s.tasks = s.tasks[:0]
	if len(rows) == 0 {
		return nil
	}
	shared, err := s.share(w, q, rows)
	if err != nil {
		return err
	}
	if !shared {
		return s.group(w, q, rows, constant)
	}
	for i, node := range w.pruner.Constants {
		if err := budget.YieldEvery(w.ctx, i, 8*cellsPerYield/len(rows)); err != nil {
			return err
		}
		constant(node, rows)
	}
	return nil
}

// forget gives back the schedule's memory, but for a little that the next one reuses.
func (s *schedule) forget() {
	const mostKeptTasks = 4096
	if cap(s.tasks) > mostKeptTasks {
		s.tasks, s.byKey, s.merged = nil, nil, nil
	}
	s.reservation.Release()
}

func (s *schedule) group(w *workspace, q *rowQuestion, rows []run.Row, constant constantVisitor) error {
	if s.byKey == nil {
		s.byKey, s.merged = map[prune.Key]int32{}, map[prune.Key]int32{}
	}
	defer clear(s.byKey)
	defer clear(s.merged)
	byColumn := q.byColumn(w)
	completes, err := q.startCompleter(w, rows)
	if err == nil && byColumn && !completes {
		err = s.findConstants(w, q, rows, constant)
	}
	if err != nil {
		return err
	}
	var pacer budget.Pacer
	for i, row := range rows {
		const cyclesPerNode, cyclesPerCell = 128, 8
		if err := pacer.Spend(w.ctx, cyclesPerNode*len(w.graph.Arities)+cyclesPerCell*w.direct.Cells); err != nil {
			return err
		}
		w.direct.Cells = 0
		q.markRow(w, row.Index)
		visit := func() {
			if !q.solveDirectly(w, row.Index) {
				s.addGroup(w, q, row)
			}
			w.pruner.Shape.Reset()
		}
		if !completes {
			w.pruner.EachGroup(w.runner.Tables, q.needed, visit)
		} else if err := q.eachDoubtfulGroup(w, i, len(rows), visit); err != nil {
			return err
		}
		if !byColumn {
			w.pruner.ListConstants(w.runner.Tables, q.needed)
		}
		for _, node := range w.pruner.Constants {
			constant(node, rows[i:i+1])
		}
		if err := s.reserve(w); err != nil {
			return err
		}
	}
	for i := range s.tasks {
		t := &s.tasks[i]
		t.shape.Mode = q.Mode
		t.shape.Batched = len(t.rows) >= fewestBatchRows
	}
	return nil
}

// findConstants finds the rows of a block that show all of each table's family. Row by row, that is a
// branch to mispredict for each table.
func (s *schedule) findConstants(w *workspace, q *rowQuestion, rows []run.Row, constant constantVisitor) error {
	if q.needed == prune.NeedNoMore {
		return nil
	}
	grid := &w.runner.Grid
	s.highest, s.complete = model.Resized(s.highest, len(rows)), model.Resized(s.complete, len(rows))
	highest, complete := s.highest, s.complete[:len(s.highest)]
	for node, family := range w.graph.Families {
		if err := budget.YieldEvery(w.ctx, node, 8*cellsPerYield/len(rows)); err != nil {
			return err
		}
		if w.graph.Arities[node] == 1 || q.needed == prune.NeedPossibility && w.runner.Tables.Positive(node) {
			continue
		}
		clear(highest)
		for _, axis := range family {
			for row, state := range grid.Cells[int(axis.Node)*grid.NodeStep:][:len(highest)] {
				highest[row] = max(highest[row], state)
			}
		}
		count := 0
		for row, state := range highest {
			complete[count] = rows[row]
			count += 1 - int(run.IsGap(state))
		}
		if count > 0 {
			constant(int32(node), complete[:count])
		}
	}
	return nil
}

// reserve charges the budget for the schedule's growth, in large steps.
func (s *schedule) reserve(w *workspace) error {
	const step, spareCapacity = 256 << 10, 2
	if s.unreserved < step {
		return nil
	}
	bytes := spareCapacity * int64(s.unreserved)
	s.unreserved = 0
	return s.reservation.Grow(w.ctx, bytes)
}

// addTask adds a task with a copy of a shape, reusing the memory of an earlier one.
func (s *schedule) addTask(shape *prune.Shape) *task {
	s.tasks = slices.Grow(s.tasks, 1)[:len(s.tasks)+1]
	t := &s.tasks[len(s.tasks)-1]
	t.shape.Copy(shape)
	t.rows, t.plan = t.rows[:0], nil
	s.unreserved += int(unsafe.Sizeof(*t)) + 4*(len(shape.Free)+len(shape.Tables)+len(shape.Wanted))
	return t
}

// addGroup adds a row to the task of the group that the pruner's shape holds.
func (s *schedule) addGroup(w *workspace, q *rowQuestion, row run.Row) {
	shape := &w.pruner.Shape
	key := shape.Key(w.graph)
	number, known := s.byKey[key]
	if !known {
		number = int32(len(s.tasks))
		s.byKey[key] = number
		s.addTask(shape)
	}
	t := &s.tasks[number]
	if q.repeated && len(shape.Free) <= largestMerged {
		for _, table := range shape.Tables {
			for _, axis := range w.graph.Families[table] {
				key = w.graph.WithState(key, axis.Node, *w.runner.Grid.At(row.Index, axis.Node))
			}
		}
		if equal, found := s.merged[key]; found {
			t.rows[equal].Weight += row.Weight
			return
		}
		s.merged[key] = int32(len(t.rows))
		s.unreserved += int(unsafe.Sizeof(key))
	}
	t.rows = append(t.rows, row)
	s.unreserved += int(unsafe.Sizeof(row))
}

// share schedules one plan for all rows, if that is the cheaper way.
func (s *schedule) share(w *workspace, q *rowQuestion, rows []run.Row) (bool, error) {
	s.pattern = model.Resized(s.pattern, len(w.graph.Arities))
	for node := range s.pattern {
		if err := budget.YieldEvery(w.ctx, node, 32*cellsPerYield/len(rows)); err != nil {
			return false, err
		}
		s.pattern[node] = roleIn(&w.runner.Grid, int32(node), len(rows))
	}
	hasGaps := func(role prune.Role) bool { return role != prune.Observed }
	if q.Maximise && slices.ContainsFunc(s.pattern, hasGaps) {
		return false, nil // the plan decides between equal maxima, so it must not depend on other rows
	}
	samePattern, affordable := !slices.Contains(s.pattern, prune.Soft), 0.0
	if !samePattern {
		affordable = groupedCost(w, q, rows)
	}
	pruner := &w.pruner
	pruner.Reset(w.graph)
	copy(pruner.Roles, s.pattern)
	q.mark(&pruner.Marks)
	pruner.Prune(w.runner.Tables, q.needed)
	pruner.Shape.Mode = q.Mode
	pruner.Shape.Batched = len(rows) >= fewestBatchRows || !samePattern
	if !samePattern && float64(len(pruner.Shape.Tables))*leastWorkPerTable > affordable {
		return false, nil
	}
	p, err := w.plan()
	if model.CodeOf(err) == model.TooComplex {
		return false, nil
	}
	if err != nil || !samePattern && (!p.Batched || p.Work > affordable) {
		return false, err
	}
	t := s.addTask(&pruner.Shape)
	t.rows, t.plan = append(t.rows, rows...), p
	s.unreserved += len(rows) * int(unsafe.Sizeof(rows[0]))
	return true, s.reserve(w)
}

// roleIn returns the role of a node in the first so many rows of a grid taken together.
func roleIn(grid *run.Grid, node int32, rows int) prune.Role {
	if grid.NodeStep > 1 { // a block, which has no barren marks
		column := grid.Cells[int(node)*grid.NodeStep:][:rows]
		if !model.HasGap(column) {
			return prune.Observed
		}
		if slices.Min(column[:min(rows, 16)]) < run.Barren {
			return prune.Soft
		}
	}
	gaps := 0
	for row := range int32(rows) {
		gaps += int(run.IsGap(*grid.At(row, node)))
	}
	switch gaps {
	case 0:
		return prune.Observed
	case rows:
		return 0
	}
	return prune.Soft
}

// Costs for one row, in the unit of Plan.Work: one cell of a vector kernel.
const (
	leastWorkPerTable     = 20
	groupedWorkPerNode    = 50
	groupedWorkPerGap     = 2500
	repeatedWorkPerGap    = 300 // against a shared plan's three passes
	rowsSampledForTheCost = 8
)

// groupedCost estimates the work per row of the grouped way.
func groupedCost(w *workspace, q *rowQuestion, rows []run.Row) float64 {
	samples, gaps := min(len(rows), rowsSampledForTheCost), 0
	for i := range samples {
		q.markRow(w, rows[i*len(rows)/samples].Index)
		w.pruner.Prune(w.runner.Tables, q.needed)
		gaps += len(w.pruner.Shape.Free)
	}
	perRow := float64(gaps) / float64(samples)
	if q.repeated {
		return perRow * repeatedWorkPerGap
	}
	return perRow*groupedWorkPerGap + float64(len(w.graph.Arities))*groupedWorkPerNode
}
