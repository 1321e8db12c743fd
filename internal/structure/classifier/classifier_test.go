package classifier

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/testkit"
)

func everyRow(int) bool { return true }

func ordered(states int) Column {
	column := Column{States: states}
	for state := range states {
		column.Numbers = append(column.Numbers, float64(state*state))
	}
	return column
}

// problemOf draws so many rows. The target is the first column.
func problemOf(rows int, columns []Column, draw func(random *rand.Rand) []int) *Problem {
	random := rand.New(rand.NewPCG(7, 7))
	block := model.NewBlock(len(columns), rows)
	block.Len = rows
	for row := range rows {
		for node, state := range draw(random) {
			block.Column(node)[row] = model.State(state)
		}
	}
	return &Problem{Columns: columns, Rows: block, MaxParents: -1, Allowed: func(int, int) bool { return true }}
}

// mixed has an ordered target of 12 states, an ordered column, a label with gaps, and a column that follows all three.
func mixed(t *testing.T, rows int) (*data, family) {
	p := problemOf(rows, []Column{ordered(12), ordered(5), {States: 3}, ordered(6)}, func(random *rand.Rand) []int {
		y, u, v := random.IntN(12), random.IntN(5), random.IntN(3)
		x := (y/3 + u + v + random.IntN(3)) / 2
		if random.IntN(10) == 0 {
			v = int(model.Missing)
		}
		return []int{y, u, v, x}
	})
	d, err := p.gather(t.Context(), everyRow)
	testkit.Must(t, err)
	return d, family{node: 3, parents: []int{1, 2}, relevance: 1}
}

func TestGradientsAreThoseOfTheLoss(t *testing.T) {
	d, first := mixed(t, 150)
	f, err := newFit(t.Context(), d, []family{first, {node: 2, relevance: 0.5}}, new(budget.Reservation))
	testkit.Must(t, err)
	check := func(name string, loss objective, count int) {
		random := rand.New(rand.NewPCG(1, 1))
		x, got := make([]float64, count), make([]float64, count)
		for i := range x {
			x[i] = random.Float64()
		}
		want := fd.Gradient(nil, func(x []float64) float64 {
			value, _ := loss(x, got)
			return value
		}, x, &fd.Settings{Formula: fd.Central})
		_, err := loss(x, got)
		testkit.Must(t, err)
		testkit.Close(t, name, got, want, 1e-5)
	}
	check("exponents", func(x, gradient []float64) (float64, error) { return f.exponentLoss(t.Context(), x, gradient) }, 4)
	count := f.addOffsets()
	f.eachOffsets(func(_ int, o *offsets) { model.Fill(o.steps, 0.1) })
	check("offsets", func(x, gradient []float64) (float64, error) { return f.offsetLoss(t.Context(), x, gradient) }, count)
}

func learned(t *testing.T, p *Problem) []Node {
	t.Helper()
	nodes, err := p.Learn(t.Context(), everyRow)
	testkit.Must(t, err)
	return nodes
}

func TestACutFallsWhereTheClassChanges(t *testing.T) {
	grid := ordered(120)
	grid.Grid = true
	nodes := learned(t, problemOf(3000, []Column{{States: 2}, grid}, func(random *rand.Rand) []int {
		bin := random.IntN(120)
		if random.IntN(4) == 0 {
			bin = 31
		}
		return []int{bin / 113, bin}
	}))
	for _, start := range []int{31, 32, 113} {
		if !slices.Contains(nodes[1].Starts, start) {
			t.Errorf("no bin starts at %d: %v", start, nodes[1].Starts)
		}
	}
}

func parity(random *rand.Rand) []int {
	a, b := random.IntN(2), random.IntN(2)
	return []int{a ^ b, a, b, random.IntN(2)}
}

func TestColumnsThatTellOnlyTogetherAreJoined(t *testing.T) {
	nodes := learned(t, problemOf(400, slices.Repeat([]Column{{States: 2}}, 4), parity))
	if !slices.Equal(nodes[1].Parents, []int{0, 2}) && !slices.Equal(nodes[2].Parents, []int{0, 1}) {
		t.Errorf("got %+v", nodes)
	}
}

func TestConstraintsAreObeyed(t *testing.T) {
	for name, constrain := range map[string]func(p *Problem){
		"one parent": func(p *Problem) { p.MaxParents = 1 },
		"no parents": func(p *Problem) { p.MaxParents = 0 },
		"forbidden":  func(p *Problem) { p.Allowed = func(from, _ int) bool { return from == 0 } },
	} {
		p := problemOf(400, slices.Repeat([]Column{{States: 2}}, 4), parity)
		constrain(p)
		for _, node := range learned(t, p) {
			if len(node.Parents) > 1 || p.MaxParents == 0 && len(node.Parents) > 0 {
				t.Errorf("%s: got the parents %v", name, node.Parents)
			}
		}
	}
}

func TestWideNoiseGetsNoArrows(t *testing.T) {
	const columns = 2000
	nodes := learned(t, problemOf(200, slices.Repeat([]Column{{States: 3}}, columns), func(random *rand.Rand) []int {
		row := make([]int, columns)
		for node := range row {
			row[node] = random.IntN(3)
		}
		row[1] = row[0]
		return row
	}))
	for node := range nodes {
		if child := len(nodes[node].Parents) > 0; child != (node == 1) {
			t.Errorf("column %d has the parents %v", node, nodes[node].Parents)
		}
	}
}
