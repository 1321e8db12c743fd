package prior

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// pool is the sum of some table rows. It has their observed counts, which are all that matters if the rows
// are equal. If they are only alike, a heavy row must not drown the others, so it also has their
// frequencies, each row's weighted by log(1 + its total).
type pool struct {
	entries  []entry // by rising state
	observed float64 // the sum of the entries' observed
	total    float64 // with the expected counts
	mass     float64 // the sum of their shares
}

type entry struct {
	state    int
	observed float64
	share    float64
}

// nothing is the pool of no rows.
var nothing = &pool{}

// addCentre adds weight × the frequencies of the pool without own, which is a part of
// it. They are drawn towards fallback as if that had been seen with a mass of pull.
func (p *pool) addCentre(dst []float64, weight float64, own *pool, fallback []float64, pull float64) {
	weight /= max(p.mass-own.mass, 0) + pull
	floats.AddScaled(dst, weight*pull, fallback)
	owned := own.entries
	for _, e := range p.entries {
		if len(owned) > 0 && owned[0].state == e.state {
			e.share = max(e.share-owned[0].share, 0)
			owned = owned[1:]
		}
		dst[e.state] += weight * e.share
	}
}

// addPosterior adds weight × the posterior mean after the observed counts of the
// pool without own, given a prior of strength 1 at fallback. It returns the posterior's strength.
func (p *pool) addPosterior(dst []float64, weight float64, own *pool, fallback []float64) (strength float64) {
	strength = max(p.observed-own.observed, 0) + 1
	weight /= strength
	floats.AddScaled(dst, weight, fallback)
	owned := own.entries
	for _, e := range p.entries {
		if len(owned) > 0 && owned[0].state == e.state {
			e.observed = max(e.observed-owned[0].observed, 0)
			owned = owned[1:]
		}
		dst[e.state] += weight * e.observed
	}
	return min(strength, mostEvidence)
}

// shareOf returns the share of one state.
func (p *pool) shareOf(state int) float64 {
	at, found := slices.BinarySearchFunc(p.entries, state, func(e entry, state int) int { return e.state - state })
	if !found {
		return 0
	}
	return p.entries[at].share
}

// merger adds up pools, in time that follows their entries. The zero value is empty.
type merger struct {
	places []int // by state: its place in added.entries, counting from 1, or 0
	added  pool
}

func (m *merger) add(p *pool) {
	m.added.observed += p.observed
	m.added.total += p.total
	m.added.mass += p.mass
	for _, e := range p.entries {
		if e.state >= len(m.places) {
			m.places = append(m.places, make([]int, e.state+1-len(m.places))...)
		}
		if place := m.places[e.state]; place > 0 {
			m.added.entries[place-1].observed += e.observed
			m.added.entries[place-1].share += e.share
		} else {
			m.added.entries = append(m.added.entries, e)
			m.places[e.state] = len(m.added.entries)
		}
	}
}

// sum returns what has been added, and empties the merger.
func (m *merger) sum() *pool {
	if len(m.added.entries) == 0 {
		return nothing
	}
	total := m.added
	total.entries = slices.Clone(total.entries)
	slices.SortFunc(total.entries, func(a, b entry) int { return a.state - b.state })
	for _, e := range total.entries {
		m.places[e.state] = 0
	}
	m.added = pool{entries: m.added.entries[:0]}
	return &total
}
