package prune

// Shape is all that a plan depends on. It holds no observed states and no table
// values, so one plan serves other evidence on the same nodes and outlives learning.
type Shape struct {
	Free      []int32 // the variables to eliminate; any other member of a table is observed
	Tables    []int32 // the nodes whose tables take part; each has a free member
	Soft      []int32 // free variables whose states are weighted
	Wanted    []int32 // free variables whose marginals are asked for
	Joint     []int32 // free variables whose joint is asked for, the last changing fastest
	Utilities []int32 // the utility nodes that take part; each has a free parent
	// A step of a dynamic network has a factor over the free variables Incoming, and leaves one over
	// Outgoing, which are not eliminated. Such a shape has no Key, and no domains or stages.
	Incoming, Outgoing []int32
	Domains            *Domains // the free variables' possible states, or nil for all
	// Stages, by node, constrains the order: lower stages are eliminated first, the even
	// ones by sums and the odd ones by maxima. It is nil where any order will do.
	Stages []int32
	// OneOff says that the network is asked only this, so a default order would not pay. It is no part of the key.
	OneOff bool
	Mode
}

// Mode is what a plan computes.
type Mode struct {
	Maximise bool // take maxima in place of all sums
	Families bool // the marginal of each table's family is asked for
	Gradient bool // derivatives are asked for: by the weights, and with Families by the tables
	Batched  bool // run many rows at once, the row being the fastest axis
}

// Reset empties the shape, and keeps its memory.
func (s *Shape) Reset() {
	*s = Shape{Free: s.Free[:0], Tables: s.Tables[:0], Soft: s.Soft[:0], Wanted: s.Wanted[:0], Joint: s.Joint[:0]}
}

// Copy makes s equal to a shape that has no joint, utilities, domains or stages.
func (s *Shape) Copy(from *Shape) {
	s.Free = append(s.Free[:0], from.Free...)
	s.Tables = append(s.Tables[:0], from.Tables...)
	s.Soft = append(s.Soft[:0], from.Soft...)
	s.Wanted = append(s.Wanted[:0], from.Wanted...)
	s.Mode = from.Mode
}

// Maximises reports whether a variable is eliminated by maxima.
func (s *Shape) Maximises(node int32) bool {
	return s.Maximise || s.Stages != nil && s.Stages[node]%2 == 1
}

// Key identifies the shape among those of all networks.
func (s *Shape) Key(g *Graph) (k Key) {
	lists := [...][]int32{asFree: s.Free, asTable: s.Tables, asSoft: s.Soft, asWanted: s.Wanted, asUtility: s.Utilities}
	allWanted := len(s.Wanted) == len(s.Free)
	if allWanted {
		lists[asWanted] = nil
	}
	for capacity, nodes := range lists {
		for _, node := range nodes {
			k = g.with(k, node, capacity, 0)
		}
	}
	for position, node := range s.Joint {
		k = g.with(k, node, asJoint, position)
	}
	if s.Stages != nil {
		for _, node := range s.Free {
			k = g.with(k, node, asStaged, int(s.Stages[node]))
		}
	}
	if s.Domains != nil {
		k = s.Domains.addTo(k, s.Free)
	}
	for flag, set := range [...]bool{s.Maximise, s.Families, s.Gradient, s.Batched, allWanted} {
		if set {
			k = g.with(k, 0, asMode, flag)
		}
	}
	return k
}

// WholeShape returns the shape of a row without any observed cell.
func WholeShape(g *Graph) *Shape {
	var p Pruner
	p.Reset(g)
	p.MarkAllRelevant()
	p.Prune(nil, NeedProbability)
	return &p.Shape
}
