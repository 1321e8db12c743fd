package store

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	mt "github.com/bayesd/bayesd/internal/model/modeltest"
	"github.com/bayesd/bayesd/internal/pgtest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// namedRow is a row as a user has it: states by the names of nodes.
type namedRow struct {
	cells    map[string]string
	weight   float64
	complete bool            // when it came, or since
	carried  map[string]bool // the nodes whose counts no longer hold it
}

// history makes random changes to the model "m", and by hand to a plain list of rows.
type history struct {
	*rand.Rand
	t       *testing.T
	servers []*server // on one database
	keeps   bool
	nodes   []model.NodeDefinition
	rows    []namedRow
	names   int
}

func (h *history) newName() string {
	h.names++
	return fmt.Sprint("n", h.names)
}

func (h *history) newNode() model.NodeDefinition {
	node := model.NodeDefinition{Name: h.newName()}
	for range 1 + h.IntN(3) {
		node.States = append(node.States, h.newName())
	}
	for _, parent := range h.Perm(len(h.nodes))[:h.IntN(min(len(h.nodes), 2)+1)] {
		node.Parents = append(node.Parents, h.nodes[parent].Name)
	}
	return node
}

func (h *history) anyNode() *model.NodeDefinition { return &h.nodes[h.IntN(len(h.nodes))] }

func (h *history) anyServer() *server { return h.servers[h.IntN(len(h.servers))] }

func (h *history) current(s *server) *model.Model {
	testkit.Must(h.t, s.Refresh(h.t.Context()))
	p, err := s.Get("m")
	testkit.Must(h.t, err)
	return p.Model
}

func predictive(m *model.Model, node int) []float64 { return learn.NewPosterior(m).Table(node) }

func (h *history) try(patch edit.Patch) error {
	return h.anyServer().try("m", edit.Amend(patch, model.NoLimits, predictive))
}

func (h *history) patchNode(patch edit.NodePatch) {
	testkit.Must(h.t, h.try(edit.Patch{Nodes: []edit.NodePatch{patch}}))
}

// replace makes a model of another network take the name.
func (h *history) replace() {
	h.nodes, h.rows, h.keeps = nil, nil, h.IntN(3) > 0
	for range 4 {
		h.nodes = append(h.nodes, h.newNode())
	}
	spec, err := model.Compile(model.Definition{KeepRows: h.keeps, Nodes: slices.Clone(h.nodes)}, model.NoLimits)
	testkit.Must(h.t, err)
	h.anyServer().do("m", edit.Replacing(edit.Create(spec)))
}

func (h *history) coded(row namedRow) []model.State {
	states := make([]model.State, len(h.nodes))
	for i, node := range h.nodes {
		states[i] = model.State(slices.Index(node.States, row.cells[node.Name]))
	}
	return states
}

// countsOf counts the complete rows by hand.
func (h *history) countsOf(rows []namedRow) (counts []float64) {
	statesOf := map[string][]string{}
	for _, node := range h.nodes {
		statesOf[node.Name] = node.States
	}
	for _, node := range h.nodes {
		family, size := append(slices.Clone(node.Parents), node.Name), 1
		for _, name := range family {
			size *= len(statesOf[name])
		}
		table := make([]float64, size)
		for _, row := range rows {
			if !row.complete || row.cells[node.Name] == "" || row.carried[node.Name] {
				continue
			}
			cell := 0
			for _, name := range family {
				cell = cell*len(statesOf[name]) + slices.Index(statesOf[name], row.cells[name])
			}
			table[cell] += row.weight
		}
		counts = append(counts, table...)
	}
	return counts
}

// batchOf is for rows that are complete exactly if they have every node.
func (h *history) batchOf(m *model.Model, rows []namedRow) *model.Batch {
	batch := &model.Batch{Network: m.Network, Complete: model.DeltaOf(h.countsOf(rows))}
	var kept, incomplete model.RowMerger
	for _, row := range rows {
		if row.complete {
			batch.CompleteWeight += row.weight
			kept.Add(h.coded(row), row.weight)
		} else {
			batch.IncompleteRows++
			incomplete.Add(h.coded(row), row.weight)
		}
	}
	batch.Incomplete = incomplete.Rows()
	if h.keeps {
		batch.Kept = kept.Rows()
	}
	return batch
}

func (h *history) newRows() []namedRow {
	rows := make([]namedRow, h.IntN(6))
	for i := range rows {
		cells := map[string]string{}
		for _, node := range h.nodes {
			if h.IntN(40) > 0 {
				cells[node.Name] = node.States[h.IntN(len(node.States))]
			}
		}
		rows[i] = namedRow{cells, []float64{1, 0.3, 200}[h.IntN(3)], len(cells) == len(h.nodes), map[string]bool{}}
	}
	return rows
}

func (h *history) learn() {
	fade := []float64{1, 1, 1, 0.9}[h.IntN(4)]
	for i := range h.rows {
		h.rows[i].weight *= fade
	}
	seen, rows := h.current(h.anyServer()), h.newRows()
	h.anyServer().do("m", edit.Learn(seen, h.batchOf(seen, rows), fade, false, model.NoLimits))
	h.rows = append(h.rows, rows...)
}

// learnNewState has another request append a state while the rows are being read.
func (h *history) learnNewState() {
	seen, index := h.current(h.anyServer()), h.IntN(len(h.nodes))
	node, label := &h.nodes[index], h.newName()
	before := slices.Clip(node.States)
	grown, err := edit.WithStates(seen, map[int][]string{index: {label}}, model.NoLimits)
	testkit.Must(h.t, err)
	node.States = slices.Concat(before, []string{label})
	rows := h.newRows()
	batch := h.batchOf(grown, rows)
	if meanwhile := []string{"", label, h.newName()}[h.IntN(3)]; meanwhile != "" {
		h.patchNode(edit.NodePatch{Name: node.Name, States: append(before, meanwhile)})
		node.States = slices.Compact(append(before, meanwhile, label))
	}
	h.anyServer().do("m", edit.LearnWithStates(seen, batch, 1, false, model.NoLimits, func(map[string][]string) {}))
	h.rows = append(h.rows, rows...)
}

func (h *history) retract() {
	if len(h.rows) == 0 {
		return
	}
	at := h.IntN(len(h.rows))
	row := h.rows[at]
	if row.complete && len(row.cells) < len(h.nodes) && !h.keeps || len(row.carried) > 0 {
		return // the counts do not tell such a row
	}
	row.complete = len(row.cells) == len(h.nodes)
	twin := func(other namedRow) bool { return !other.complete && maps.Equal(other.cells, row.cells) }
	if h.rows[at].complete && slices.ContainsFunc(h.rows, twin) {
		return // either might be meant
	}
	seen := h.current(h.anyServer())
	h.anyServer().do("m", edit.Retract(seen, h.batchOf(seen, []namedRow{row}), true))
	h.rows = slices.Delete(h.rows, at, at+1)
}

func (h *history) add() {
	if node := h.newNode(); len(h.nodes) < 6 {
		testkit.Must(h.t, h.try(edit.Patch{Add: []model.NodeDefinition{node}}))
		h.nodes = append(h.nodes, node)
	}
}

func (h *history) remove() {
	if len(h.nodes) < 3 {
		return
	}
	gone := h.anyNode().Name
	testkit.Must(h.t, h.try(edit.Patch{Remove: []string{gone}}))
	h.nodes = slices.DeleteFunc(h.nodes, func(node model.NodeDefinition) bool { return node.Name == gone })
	for i, node := range h.nodes {
		h.nodes[i].Parents = slices.DeleteFunc(slices.Clone(node.Parents), func(name string) bool { return name == gone })
	}
	for i, row := range h.rows {
		delete(row.cells, gone)
		h.rows[i].complete = row.complete || len(row.cells) == len(h.nodes)
	}
}

func (h *history) swapNames() {
	a, b := h.anyNode().Name, h.anyNode().Name
	swap := map[string]string{a: b, b: a}
	testkit.Must(h.t, h.try(edit.Patch{Rename: swap}))
	for i, node := range h.nodes {
		h.nodes[i].Name, h.nodes[i].Parents = cmp.Or(swap[node.Name], node.Name), nil
		for _, parent := range node.Parents {
			h.nodes[i].Parents = append(h.nodes[i].Parents, cmp.Or(swap[parent], parent))
		}
	}
	for i, row := range h.rows {
		h.rows[i].cells, h.rows[i].carried = withKeysSwapped(row.cells, swap), withKeysSwapped(row.carried, swap)
	}
}

func withKeysSwapped[T any](values map[string]T, swap map[string]string) map[string]T {
	swapped := map[string]T{}
	for name, value := range values {
		swapped[cmp.Or(swap[name], name)] = value
	}
	return swapped
}

// changeStates renames or merges one, perhaps adds one, and shuffles them.
func (h *history) changeStates() {
	node := h.anyNode()
	from := node.States[h.IntN(len(node.States))]
	to := []string{h.newName(), node.States[0]}[h.IntN(2)]
	states := slices.DeleteFunc(slices.Clone(node.States), func(state string) bool { return state == from || state == to })
	states = append(states, []string{to, h.newName()}[:1+h.IntN(2)]...)
	h.Shuffle(len(states), func(i, j int) { states[i], states[j] = states[j], states[i] })
	h.patchNode(edit.NodePatch{Name: node.Name, RenameStates: map[string]string{from: to}, States: states})
	node.States = states
	for _, row := range h.rows {
		if row.cells[node.Name] == from {
			row.cells[node.Name] = to
		}
	}
}

func (h *history) isAncestor(ancestor, name string) bool {
	node := h.nodes[slices.IndexFunc(h.nodes, func(node model.NodeDefinition) bool { return node.Name == name })]
	return name == ancestor || slices.ContainsFunc(node.Parents, func(p string) bool { return h.isAncestor(ancestor, p) })
}

// changeParents gives a node any parents that make no cycle.
func (h *history) changeParents() {
	node := h.anyNode()
	parents := []string{}
	for _, other := range h.Perm(len(h.nodes)) {
		if name := h.nodes[other].Name; h.IntN(2) == 0 && !h.isAncestor(node.Name, name) {
			parents = append(parents, name)
		}
	}
	gains := slices.ContainsFunc(parents, func(name string) bool { return !slices.Contains(node.Parents, name) })
	counted := func(row namedRow) bool { return row.complete && row.cells[node.Name] != "" && !row.carried[node.Name] }
	patch := edit.NodePatch{Name: node.Name, Parents: parents}
	if gains && !h.keeps && slices.ContainsFunc(h.rows, counted) {
		wantCode(h.t, h.try(edit.Patch{Nodes: []edit.NodePatch{patch}}), model.Conflict)
		h.carry(node, parents)
		return
	}
	h.patchNode(patch)
	node.Parents = parents
	for i, row := range h.rows {
		if h.keeps && counted(row) && slices.ContainsFunc(parents, func(p string) bool { return row.cells[p] == "" }) {
			h.rows[i].complete = false
		}
	}
}

func (h *history) carry(node *model.NodeDefinition, gained []string) {
	parents := slices.Compact(slices.Sorted(slices.Values(slices.Concat([]string(node.Parents), gained))))
	err := h.try(edit.Patch{Nodes: []edit.NodePatch{{Name: node.Name, Parents: parents, Carry: new(5.0)}}})
	if slices.ContainsFunc(h.rows, func(row namedRow) bool { return !row.complete }) {
		wantCode(h.t, err, model.Conflict)
		return
	}
	testkit.Must(h.t, err)
	// Without its given table, the node can take any later edit.
	h.patchNode(edit.NodePatch{Name: node.Name,
		PriorPatch: edit.PriorPatch{Prior: &model.PriorDefinition{BDeu: new(1.0)}}})
	node.Parents = parents
	for _, row := range h.rows {
		row.carried[node.Name] = true
	}
}

func (h *history) restart() {
	at := h.IntN(len(h.servers))
	h.servers[at] = h.servers[at].restart()
}

func (h *history) restore() {
	create, err := mt.DocumentEdit(mt.BackupText(h.t, h.current(h.anyServer())), model.NoLimits)
	testkit.Must(h.t, err)
	h.anyServer().do("m", edit.Replacing(create))
}

func (h *history) check(after string) {
	var kept, incomplete model.RowMerger
	total := 0.0
	for _, row := range h.rows {
		total += row.weight
		if !row.complete {
			incomplete.Add(h.coded(row), row.weight)
		} else if h.keeps {
			kept.Add(h.coded(row), row.weight)
		}
	}
	for _, s := range h.servers {
		m := h.current(s)
		counts := make([]float64, m.Network.Cells())
		m.Counts.AddTo(counts, 0)
		testkit.Close(h.t, "the counts after "+after, counts, h.countsOf(h.rows), 1e-9)
		testkit.Close(h.t, "the total after "+after, []float64{m.TotalWeight()}, []float64{total}, 1e-9)
		h.wantRows("the incomplete rows after "+after, m.Incomplete, incomplete.Rows())
		h.wantRows("the kept rows after "+after, m.Kept, kept.Rows())
		if h.t.Failed() {
			h.t.FailNow()
		}
	}
}

func (h *history) wantRows(what string, got model.RowSet, want model.Rows) {
	var weights []float64
	for row := range want.All() {
		weights = append(weights, got.Weight(row))
	}
	testkit.Close(h.t, what, weights, want.Weights, 1e-9)
	if got.Len() != want.Len() {
		h.t.Errorf("%s are %v, want %v", what, got.Rows(), want)
	}
}

func runHistory(t *testing.T, steps int, servers ...*server) {
	h := &history{Rand: rand.New(rand.NewPCG(uint64(steps), 1)), t: t, servers: servers}
	moves := map[string]func(){
		"a batch": h.learn, "a second batch": h.learn, "a new state": h.learnNewState, "a retraction": h.retract,
		"an added node": h.add, "a removed node": h.remove, "swapped names": h.swapNames, "other states": h.changeStates,
		"other parents": h.changeParents, "more parents": h.changeParents,
	}
	names := slices.Sorted(maps.Keys(moves))
	for step := range steps {
		switch chance := h.IntN(20); {
		case step%30 == 0:
			h.replace()
		case chance == 0:
			h.restart()
		case chance == 1:
			h.restore()
		}
		name := names[h.IntN(len(names))]
		moves[name]()
		h.check(fmt.Sprint(name, " in step ", step))
	}
}

func TestAnyRunOfEditsLeavesTheCountsOfTheEditedRows(t *testing.T) {
	t.Parallel()
	t.Run("memory", func(t *testing.T) { runHistory(t, 10000, open(t, "memory")) })
	t.Run("SQLite", func(t *testing.T) { runHistory(t, 900, open(t, sqliteFile(t))) })
}

func testEditsOnReplicas(t *testing.T, url string, _ *pgtest.Proxy) {
	runHistory(t, 300, open(t, url), open(t, url))
}

func TestKeptRowsAreNotRewrittenByGrowthCheckpointsOrSmallBatches(t *testing.T) {
	const many = 50000
	written := 0
	s := open(t, sqliteFile(t), Options{OnCommit: func(_, bytes int, _ time.Duration, _ error) { written += bytes }})
	definition := model.Definition{KeepRows: true}
	for node := range 16 {
		definition.Nodes = append(definition.Nodes, model.NodeDefinition{Name: fmt.Sprint(node), States: []string{"0", "1"}})
	}
	spec, err := model.Compile(definition, model.NoLimits)
	testkit.Must(t, err)
	blank := s.do("m", edit.Create(spec)).Model
	learnNumbers := func(first, count int) { // a row holds the bits of its number
		counts, rows := make([]float64, 32), model.Rows{Width: 16}
		for number := first; number < first+count; number++ {
			row := make([]model.State, 16)
			for node := range row {
				row[node] = model.State(number >> node & 1)
				counts[2*node+int(row[node])]++
			}
			rows.Append(row, 1)
		}
		batch := &model.Batch{Network: blank.Network, Complete: model.DeltaOf(counts), CompleteWeight: float64(count)}
		batch.Kept = rows
		s.do("m", edit.Learn(blank, batch, 1, false, model.NoLimits))
	}
	for first := 0; first < many; first += many / 50 {
		learnNumbers(first, many/50)
	}
	if once := 17 * many; written > once*11/10 {
		t.Errorf("a growing set of %d bytes wrote %d", once, written)
	}
	history, checkpoints := written, s.Stats().Checkpoints
	for i := range 100 {
		learnNumbers(many+i, 1)
	}
	s.do("m", edit.Amend(edit.Patch{Nodes: []edit.NodePatch{{Name: "1", Parents: []string{"0"}}}}, model.NoLimits, nil))
	if s.Stats().Checkpoints < checkpoints+5 || written-history > history/20 {
		t.Errorf("after %d bytes of rows, small changes wrote %d, with %+v", history, written-history, s.Stats())
	}
	const quarter = (many + 100) / 4
	s.restart().holds("m", 152, 2*quarter, 2*quarter, quarter, quarter, quarter, quarter)
}
