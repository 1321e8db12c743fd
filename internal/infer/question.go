package infer

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/model"
)

// Question asks for the posterior of some nodes.
type Question struct {
	model.Evidence
	Targets     []int
	Joint       bool // also the joint of the targets, the last changing fastest
	LogEvidence bool // also the log probability of the evidence
	Families    bool // prepare for PreparedQuery.Families
	// Possible promises that the evidence has a probability above 0, which spares the check.
	Possible bool
	// OneOff says that the network will be asked nothing else, so that nothing is kept for it.
	OneOff bool
	// What the caller holds while it asks, which the memory budget is to cover too.
	HeldTables int // sets of tables for PreparedQuery.Nodes
	HeldBytes  int64
	Room       *Room // for Result.Marginals, or nil
}

// Result answers a Question.
type Result struct {
	Marginals      [][]float64 // by target
	Joint          []float64
	LogEvidence    float64
	StandardErrors [][]float64 // of an estimate, shaped like Marginals
	Work           float64     // what an exact answer cost, in cells of a vector kernel
}

// MaxJointCells is the size of the largest joint that can be asked for.
const MaxJointCells = 1 << 22

var errImpossible = model.Errorf(model.ImpossibleEvidence,
	"the evidence has probability 0 under this model; remove some of it, or give the model a prior without zeros")

// mark gives the nodes their roles, and the observed ones their states.
func (q *Question) mark(marks *prune.Marks) error {
	clear(marks.States)
	for _, a := range q.Observed {
		marks.Roles[a.Node], marks.States[a.Node] = prune.Observed, a.State
	}
	for _, likelihood := range q.Likelihoods {
		marks.Roles[likelihood.Node] |= prune.Soft
	}
	for _, a := range q.Do {
		if marks.Roles[a.Node] != 0 {
			return model.NodeErrorf(model.Invalid, marks.Graph.Nodes[a.Node].Name,
				`it is in "do", which sets it, and so cannot also have "evidence" or a "likelihood"; keep one of them`)
		}
		marks.Roles[a.Node], marks.States[a.Node] = prune.Observed|prune.Forced, a.State
	}
	for _, node := range q.Targets {
		marks.Roles[node] |= prune.Asked
	}
	if cells := q.jointCells(marks.Graph.Network); cells > MaxJointCells {
		return model.Errorf(model.TooComplex,
			`the joint of these %d targets has %.4g cells, and the limit is %d; name fewer "targets"`,
			len(q.Targets), cells, MaxJointCells)
	}
	return nil
}

// jointCells is 0 unless the joint is asked for.
func (q *Question) jointCells(network *model.Network) float64 {
	if !q.Joint {
		return 0
	}
	cells := 1.0
	for _, node := range q.Targets {
		cells *= float64(network.Arity(node))
	}
	return cells
}

func (q *Question) needed() prune.Need {
	switch {
	case q.LogEvidence:
		return prune.NeedProbability
	case q.Possible:
		return prune.NeedNoMore
	}
	return prune.NeedPossibility
}

// weigh sets byNode to the product of each node's likelihoods, scaled to a maximum of 1.
// It returns the logarithm of all that was divided out.
func (q *Question) weigh(marks *prune.Marks, byNode [][]float64) (logScale float64) {
	for _, likelihood := range q.Likelihoods {
		byNode[likelihood.Node] = byNode[likelihood.Node][:0]
	}
	for _, likelihood := range q.Likelihoods {
		node := likelihood.Node
		if len(byNode[node]) == 0 {
			byNode[node] = append(byNode[node], likelihood.Weights...)
		} else {
			floats.Mul(byNode[node], likelihood.Weights)
		}
		weights := byNode[node]
		scale := floats.Max(weights)
		if marks.Is(node, prune.Observed) {
			scale = weights[marks.States[node]]
		}
		if scale == 0 {
			return math.Inf(-1)
		}
		for state := range weights {
			weights[state] /= scale
		}
		logScale += math.Log(scale)
	}
	return logScale
}

// Room is memory for marginals that serves one question after another. The nil Room allocates each time.
type Room struct {
	marginals [][]float64
	cells     []float64
}

// blank returns zeros for each state of some nodes, in place of what it returned before.
func (r *Room) blank(g *prune.Graph, nodes []int) [][]float64 {
	if r == nil {
		return blankMarginals(g, nodes)
	}
	clear(r.cells) // the rest of its capacity has been cleared before
	states := 0
	for _, node := range nodes {
		states += int(g.Arities[node])
	}
	r.marginals, r.cells = model.Resized(r.marginals, len(nodes)), model.Resized(r.cells, states)
	cells := r.cells
	for i, node := range nodes {
		arity := g.Arities[node]
		r.marginals[i], cells = cells[:arity:arity], cells[arity:]
	}
	return r.marginals
}

func blankMarginals(g *prune.Graph, nodes []int) [][]float64 { return new(Room).blank(g, nodes) }
