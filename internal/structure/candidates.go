package structure

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/structure/score"
)

// additionsKept is how many of a family's best additions become candidates.
const additionsKept = 12

// parentSets holds the candidate parent sets of one node. A set is a mask over at most 64
// members, and leaves out the required parents, which every set has.
type parentSets struct {
	members    []int
	slots      []uint8     // by node: 1 + its place among the members, or 0
	masks      []uint64    // of the candidates, for quick scans
	candidates []candidate // the best first; always with the empty set
	fresh      []candidate // offered since the last call of settle
}

type candidate struct {
	mask     uint64
	score    float64
	expanded bool
	demand   int32 // how often searches chose it while it was not expanded
}

// bit returns the mask of a node, which is 0 unless it is a member.
func (s *parentSets) bit(node int) uint64 { return 1 << (s.slots[node] - 1) }

// admit returns the mask of a node that it makes a member if there is room.
func (s *parentSets) admit(node int) uint64 {
	if s.slots[node] == 0 && len(s.members) < 64 {
		s.members = append(s.members, node)
		s.slots[node] = uint8(len(s.members))
	}
	return s.bit(node)
}

// best returns the best candidate within allowed, given that none before from is.
func (s *parentSets) best(allowed uint64, from int) int {
	for i, mask := range s.masks[from:] {
		if mask&^allowed == 0 {
			return from + i
		}
	}
	return -1
}

// want notes that a search has use for a candidate. It is safe for concurrent use.
func (s *parentSets) want(choice int) {
	if c := &s.candidates[choice]; !c.expanded {
		atomic.AddInt32(&c.demand, 1)
	}
}

// maskOf returns the mask of a family's parents, or false if they are not all members.
func (s *parentSets) maskOf(parents, required []int) (mask uint64, ok bool) {
	for _, parent := range parents {
		mask |= s.bit(parent)
	}
	return mask, bits.OnesCount64(mask) == len(parents)-len(required)
}

// parentsOf is the inverse of maskOf.
func (s *parentSets) parentsOf(mask uint64, required []int) []int {
	parents := append(make([]int, 0, len(required)+bits.OnesCount64(mask)), required...)
	for ; mask != 0; mask &= mask - 1 {
		parents = append(parents, s.members[bits.TrailingZeros64(mask)])
	}
	slices.Sort(parents)
	return parents
}

// candidateSets holds the candidate parent sets of all nodes.
type candidateSets struct {
	*score.Problem
	byNode []parentSets
	linked []graph.Set // by node: those that it cannot pass in an order without some effect
	held   int         // bytes
}

func newCandidateSets(p *score.Problem) *candidateSets {
	byNode := make([]parentSets, p.Nodes)
	for node := range byNode {
		byNode[node].slots = make([]uint8, p.Nodes)
	}
	linked := graph.NewSets(p.Nodes)
	for child, parents := range p.Required {
		link(linked, child, parents)
	}
	return &candidateSets{Problem: p, byNode: byNode, linked: linked}
}

func link(linked []graph.Set, node int, others []int) {
	for _, other := range others {
		linked[node].Add(other)
		linked[other].Add(node)
	}
}

// absorb makes candidates of the families and their promising neighbours.
func (p *candidateSets) absorb(ctx context.Context, families []*score.Family) error {
	const candidateBytes = 64 // with the room that lists grow into
	count := 2 * additionsKept * len(families)
	for node := range p.byNode {
		count += len(p.byNode[node].candidates)
	}
	if err := p.Memory.Cover(ctx, &p.held, 2*p.Nodes*p.Nodes+candidateBytes*count); err != nil {
		return err
	}
	var pacer budget.Pacer
	for _, f := range families {
		p.offer(f)
		if err := pacer.Spend(ctx, 500+len(p.byNode[f.Child].masks)); err != nil {
			return err
		}
	}
	for node := range p.byNode {
		s := &p.byNode[node]
		if err := pacer.Spend(ctx, 200+len(s.fresh)*(len(s.fresh)+len(s.masks))); err != nil {
			return err
		}
		s.settle(p.Tolerance)
		link(p.linked, node, s.members)
	}
	return nil
}

func (p *candidateSets) offer(f *score.Family) {
	s := &p.byNode[f.Child]
	for _, parent := range f.Parents {
		if !p.IsRequired(parent, f.Child) {
			s.admit(parent)
		}
	}
	mask, ok := s.maskOf(f.Parents, p.Required[f.Child])
	if !ok {
		return
	}
	if at := slices.Index(s.masks, mask); at >= 0 {
		s.candidates[at].expanded = true
	} else {
		s.fresh = append(s.fresh, candidate{mask: mask, score: f.Score, expanded: true})
	}
	for _, parent := range f.Parents {
		if bit := s.bit(parent); bit != 0 {
			s.fresh = append(s.fresh, candidate{mask: mask &^ bit, score: f.Score + f.Gains[parent]})
		}
	}
	for _, node := range f.Ranked[:min(len(f.Ranked), additionsKept)] {
		if f.Gains[node] <= p.Tolerance {
			break
		}
		if bit := s.admit(int(node)); bit != 0 {
			s.fresh = append(s.fresh, candidate{mask: mask | bit, score: f.Score + f.Gains[node]})
		}
	}
}

// settle sorts in the fresh candidates, but for those that are known or no better than a subset.
func (s *parentSets) settle(tolerance float64) {
	slices.SortStableFunc(s.fresh, func(a, b candidate) int {
		return cmp.Compare(bits.OnesCount64(a.mask), bits.OnesCount64(b.mask))
	})
	for _, c := range s.fresh {
		if at := s.best(c.mask, 0); at >= 0 && s.candidates[at].score >= c.score-tolerance {
			if s.masks[at] == c.mask && c.expanded {
				s.candidates[at].expanded = true
			}
			continue
		}
		at, _ := slices.BinarySearchFunc(s.candidates, c.score, func(known candidate, sought float64) int {
			return cmp.Compare(sought, known.score)
		})
		s.candidates, s.masks = slices.Insert(s.candidates, at, c), slices.Insert(s.masks, at, c.mask)
	}
	s.fresh = s.fresh[:0]
}

// wanted returns the families in most demand that are yet to be expanded.
func (p *candidateSets) wanted(most int) []score.Request {
	type wish struct {
		child  int
		mask   uint64
		demand int32
	}
	var wishes []wish
	for child := range p.byNode {
		for i := range p.byNode[child].candidates {
			if c := &p.byNode[child].candidates[i]; c.demand > 0 && !c.expanded {
				wishes = append(wishes, wish{child, c.mask, c.demand})
				c.demand /= 2
			}
		}
	}
	slices.SortFunc(wishes, func(a, b wish) int {
		return cmp.Or(cmp.Compare(b.demand, a.demand), cmp.Compare(a.child, b.child), cmp.Compare(a.mask, b.mask))
	})
	requests := make([]score.Request, min(most, len(wishes)))
	for i, w := range wishes[:len(requests)] {
		parents := p.byNode[w.child].parentsOf(w.mask, p.Required[w.child])
		requests[i] = score.Request{Child: w.child, Parents: parents}
	}
	return requests
}
