package order

import (
	"context"
	"math"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
)

// vertex is a variable in the graph whose edges join those that share a table.
type vertex struct {
	neighbours []int32 // may still list eliminated ones
	weight     int64
	around     int64   // Σ weight over the neighbours
	fill       int64   // Σ weight × weight over the pairs of neighbours that are not joined
	bias       float64 // multiplies fill when vertices are compared
	score      float64
	degree     int32
	gone       bool
	stale      bool // score is out of date
}

func (x *vertex) addNeighbour(v int32, weight int64) {
	x.neighbours = append(x.neighbours, v)
	x.degree++
	x.around += weight
}

// weigher gives a variable's weight and bias.
type weigher func(v int32) (weight int64, bias float64)

// greedy finds an order by least weighted fill-in (Kjærulff, 1990). It updates each
// vertex's fill as edges come and go, so that the cost is near the number of edges.
type greedy struct {
	vertices []vertex
	edges    edgeSet
	stages   []int32 // by vertex
	stage    int32   // that is being eliminated
	byStage  []int32 // the vertices
	stale    []int32
	ready    []int32 // vertices that had no fill when last seen
	winners  []int32 // a tournament: entry i is the better of entries 2i and 2i+1
}

// run eliminates all variables, or gives up once the buckets hold more than limit cells.
func (g *greedy) run(ctx context.Context, problem *Problem, weigh weigher, limit float64, into *Elimination) error {
	into.reset()
	g.start(problem, weigh)
	for i := range problem.Scopes.Len() {
		if err := budget.YieldEvery(ctx, i, stepsPerYield); err != nil {
			return err
		}
		g.joinAll(problem.Scopes.List(i))
	}
	for step := range g.vertices {
		if err := budget.YieldEvery(ctx, step, stepsPerYield); err != nil {
			return err
		}
		if g.stages[g.byStage[step]] != g.stage {
			g.beginStage(g.byStage[step:])
		}
		v := g.choose()
		neighbours := g.compact(v)
		width := problem.Cells(neighbours)
		if into.Cells+float64(problem.Arity[v])*width > limit {
			into.Cells = math.Inf(1)
			return nil
		}
		into.add(v, problem.Arity[v], neighbours, width)
		g.remove(v)
	}
	return nil
}

// stepsPerYield is a fraction of a millisecond of work.
const stepsPerYield = 255

func (g *greedy) start(problem *Problem, weigh weigher) {
	count := len(problem.Arity)
	g.vertices = model.Resized(g.vertices, count)
	g.winners = model.Resized(g.winners, 2*count)
	g.stale = model.Resized(g.stale, count)
	g.edges.reset(count)
	for v := range int32(count) {
		x := &g.vertices[v]
		*x = vertex{neighbours: x.neighbours[:0], score: math.Inf(1), stale: true}
		x.weight, x.bias = weigh(v)
		g.stale[v], g.winners[count+int(v)] = v, v
	}
	for i := count - 1; i > 0; i-- {
		g.winners[i] = g.winners[2*i]
	}
	g.ready = append(g.ready[:0], g.stale...)
	g.byStage = problem.appendByStage(g.byStage[:0], g.stale)
	g.stages, g.stage = problem.Stage, 0
}

// beginStage lets the vertices of the next stage compete, with which those that are left begin.
func (g *greedy) beginStage(left []int32) {
	g.stage = g.stages[left[0]]
	for i := 0; i < len(left) && g.stages[left[i]] == g.stage; i++ {
		g.changed(left[i])
	}
}

// choose prefers any vertex without fill, which no order can do better than to eliminate now.
func (g *greedy) choose() int32 {
	for len(g.ready) > 0 {
		v := g.ready[len(g.ready)-1]
		g.ready = g.ready[:len(g.ready)-1]
		if x := &g.vertices[v]; !x.gone && x.fill == 0 && g.stages[v] == g.stage {
			return v
		}
	}
	for _, v := range g.stale {
		x := &g.vertices[v]
		x.stale = false
		score := math.Inf(1)
		if !x.gone && g.stages[v] == g.stage {
			score = (float64(x.fill) + 1e-3*float64(x.around)) * x.bias
		}
		if score != x.score {
			x.score = score
			g.replay(v)
		}
	}
	g.stale = g.stale[:0]
	return g.winners[1]
}

// replay plays again the matches that a vertex's score bears on.
func (g *greedy) replay(v int32) {
	for i := (len(g.vertices) + int(v)) / 2; i > 0; i /= 2 {
		winner, rival := g.winners[2*i], g.winners[2*i+1]
		if g.vertices[rival].score < g.vertices[winner].score {
			winner = rival
		}
		if winner == g.winners[i] && winner != v {
			return
		}
		g.winners[i] = winner
	}
}

func (g *greedy) changed(v int32) {
	x := &g.vertices[v]
	if !x.stale {
		x.stale = true
		g.stale = append(g.stale, v)
	}
	if x.fill == 0 && !x.gone {
		g.ready = append(g.ready, v)
	}
}

// compact drops the eliminated vertices from v's neighbours, and returns the rest.
func (g *greedy) compact(v int32) []int32 {
	x := &g.vertices[v]
	if int(x.degree) < len(x.neighbours) {
		kept := x.neighbours[:0]
		for _, n := range x.neighbours {
			if !g.vertices[n].gone {
				kept = append(kept, n)
			}
		}
		x.neighbours = kept
	}
	return x.neighbours
}

func (g *greedy) joinAll(clique []int32) {
	for i, a := range clique {
		for _, b := range clique[:i] {
			if !g.edges.has(a, b) {
				g.join(a, b)
			}
		}
	}
}

func (g *greedy) join(a, b int32) {
	if g.vertices[a].degree > g.vertices[b].degree {
		a, b = b, a
	}
	x, y := &g.vertices[a], &g.vertices[b]
	var common int64
	for _, n := range g.compact(a) {
		if g.edges.has(b, n) {
			shared := &g.vertices[n]
			shared.fill -= x.weight * y.weight
			common += shared.weight
			g.changed(n)
		}
	}
	x.fill += y.weight * (x.around - common)
	y.fill += x.weight * (y.around - common)
	x.addNeighbour(b, y.weight)
	y.addNeighbour(a, x.weight)
	g.edges.add(a, b)
}

// remove joins v's neighbours, which must be compact, and takes v out.
func (g *greedy) remove(v int32) {
	x := &g.vertices[v]
	if x.fill != 0 {
		g.joinAll(x.neighbours)
	}
	x.gone = true
	g.changed(v)
	for _, n := range x.neighbours {
		y := &g.vertices[n]
		y.around -= x.weight
		y.degree--
		y.fill -= x.weight * (y.around - (x.around - y.weight))
		g.changed(n)
	}
}

// edgeSet is a bit matrix, or a map where that would be too large.
type edgeSet struct {
	count  int
	matrix []uint64
	sparse map[[2]int32]bool
}

func (s *edgeSet) reset(count int) {
	const largestMatrix = 1 << 13
	s.count, s.sparse = count, nil
	if count > largestMatrix {
		s.sparse = map[[2]int32]bool{}
		return
	}
	s.matrix = model.Resized(s.matrix, count*count/64+1)
	clear(s.matrix)
}

func (s *edgeSet) has(a, b int32) bool {
	if s.sparse != nil {
		return s.sparse[[2]int32{a, b}]
	}
	bit := uint(int(a)*s.count + int(b))
	return s.matrix[bit/64]>>(bit%64)&1 != 0
}

func (s *edgeSet) add(a, b int32) {
	for range 2 {
		if s.sparse != nil {
			s.sparse[[2]int32{a, b}] = true
		} else {
			bit := uint(int(a)*s.count + int(b))
			s.matrix[bit/64] |= 1 << (bit % 64)
		}
		a, b = b, a
	}
}
