package prior

import (
	"fmt"
	"math"
	"slices"
	"sort"
)

// table is a Table, and what has been estimated for it.
type table struct {
	parents       []Axis
	child         Axis
	width, height int   // states, and configurations of the parents
	strides       []int // by parent, in rows
	rows          []row // those with counts, by rising index

	all      *pool
	byParent [][]*pool     // by parent and state: the rows that have this state
	twins    map[int]*pool // by row: that row of all tables of this shape; nil if there is no other
	peers    []*row        // the heaviest rows

	regression *regression // or nil
	sources    []source
	components []component
	weights    []float64 // by component
	empty      emptyMixture
}

// row is a table row with counts.
type row struct {
	pool
	index  int
	counts []float64 // by entry, observed and expected
	// A row of the sample has its posterior weight of each component, and
	// the regression's centre, both from fits to the rest of the sample.
	posterior, predicted []float64
}

// mostEvidence bounds the total of a row or pool, beyond which log-gamma differences drown in rounding.
const mostEvidence = 1e7

func newTable(given Table) *table {
	t := &table{parents: given.Parents, child: given.Child, width: given.Child.States, height: 1}
	t.strides = make([]int, len(t.parents))
	for parent, axis := range slices.Backward(t.parents) {
		t.strides[parent] = t.height
		t.height *= axis.States
	}
	cells, observed := given.Counts.Cells, given.Observed
	if observed == nil {
		observed = given.Counts.Weights
	}
	entries := make([]entry, len(cells))
	t.rows = make([]row, 0, min(len(cells), t.height))
	for from, to := 0, 0; from < len(cells); from = to {
		index := (int(cells[from]) - given.FirstCell) / t.width
		first := given.FirstCell + index*t.width
		for ; to < len(cells) && int(cells[to]) < first+t.width; to++ {
			entries[to] = entry{int(cells[to]) - first, observed[to], given.Counts.Weights[to]}
		}
		t.rows = append(t.rows, row{pool: poolOfRow(entries[from:to]), index: index, counts: given.Counts.Weights[from:to]})
	}
	return t
}

// poolOfRow takes entries whose share is still their count.
func poolOfRow(entries []entry) pool {
	var total, observed float64
	for _, e := range entries {
		total += e.share
		observed += e.observed
	}
	p := pool{entries: entries, observed: min(observed, mostEvidence), total: min(total, mostEvidence)}
	p.mass = math.Log1p(p.total)
	for i := range entries {
		entries[i].share = entries[i].share / total * p.mass
		if observed > mostEvidence {
			entries[i].observed *= mostEvidence / observed
		}
	}
	return p
}

// state returns a parent's state in a row.
func (t *table) state(index, parent int) int {
	return index / t.strides[parent] % t.parents[parent].States
}

// firstFrom returns the position in rows of the first with at least this index.
func (t *table) firstFrom(index int) int {
	return sort.Search(len(t.rows), func(i int) bool { return t.rows[i].index >= index })
}

// prepare does all that needs no other table, and returns how well each component predicts a sample of the rows.
func (t *table) prepare() *trial {
	w := t.newWorkspace()
	defer w.release()
	sample := t.sample()
	if len(t.parents) > 0 {
		t.poolRows(&w.merger)
		t.choosePeers()
		t.regression = w.fitRegression(sample)
	}
	t.listComponents()
	trial := newTrial(t, sample)
	for i, r := range sample {
		w.findCentres(r)
		w.likelihoods(trial.likelihoods[i], r)
	}
	return trial
}

// A sample has about sampledCells cells, but keeps its number of rows within bounds.
const sampledCells, fewestSampled, mostSampled = 1000, 20, 128

// sample returns the rows to which the table's weights are fitted. A hash
// of the index chooses them, so that the choice changes little as rows are added.
func (t *table) sample() []*row {
	var observed []*row
	for i := range t.rows {
		if t.rows[i].observed > 0 {
			observed = append(observed, &t.rows[i])
		}
	}
	chance := min(max(sampledCells/float64(t.width), fewestSampled), mostSampled) / float64(len(observed))
	return slices.DeleteFunc(observed, func(r *row) bool { return hashFraction(r.index) >= chance })
}

// hashFraction spreads indexes evenly from 0 to 1, whatever their pattern.
func hashFraction(index int) float64 {
	const golden = 0x9E3779B97F4A7C15
	x := uint64(index+1) * golden
	x = (x ^ x>>32) * golden
	x = (x ^ x>>32) * golden
	return float64(x>>11) / (1 << 53)
}

func (t *table) poolRows(m *merger) {
	for i := range t.rows {
		m.add(&t.rows[i].pool)
	}
	t.all = m.sum()
	t.byParent = make([][]*pool, len(t.parents))
	next := make([]int, len(t.rows)) // links the rows that have one state, counting from 1
	for parent, axis := range t.parents {
		first := make([]int, axis.States)
		for i := range t.rows {
			state := t.state(t.rows[i].index, parent)
			next[i], first[state] = first[state], i+1
		}
		t.byParent[parent] = make([]*pool, axis.States)
		for state, i := range first {
			for ; i > 0; i = next[i-1] {
				m.add(&t.rows[i-1].pool)
			}
			t.byParent[parent][state] = m.sum()
		}
	}
}

const mostPeers = 8

// choosePeers compares totals roughly, since replicas may differ in the last digits of faded counts.
func (t *table) choosePeers() {
	for i := range t.rows {
		r := &t.rows[i]
		at := len(t.peers)
		for at > 0 && float32(t.peers[at-1].observed) < float32(r.observed) {
			at--
		}
		if at < mostPeers && r.observed > 0 {
			t.peers = slices.Insert(t.peers[:min(len(t.peers), mostPeers-1)], at, r)
		}
	}
}

// poolTwins pools, row by row, the tables that have the same shape.
func poolTwins(tables []*table) {
	byShape := map[string][]*table{}
	for _, t := range tables {
		if len(t.parents) > 0 {
			shape := fmt.Sprint(t.parents, t.child)
			byShape[shape] = append(byShape[shape], t)
		}
	}
	var m merger
	for _, alike := range byShape {
		if len(alike) == 1 {
			continue
		}
		byIndex, twins := map[int][]*pool{}, map[int]*pool{}
		for _, t := range alike {
			t.twins = twins
			for i := range t.rows {
				r := &t.rows[i]
				byIndex[r.index] = append(byIndex[r.index], &r.pool)
			}
		}
		for index, rows := range byIndex {
			for _, r := range rows {
				m.add(r)
			}
			twins[index] = m.sum()
		}
	}
}
