package prior

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// regression predicts a row from all its parents: log P(state) is, up to a constant, a weighted sum of features.
type regression struct {
	features     []feature // those of the whole table, then parent by parent
	firstOf      []int     // by parent, and one more: where its features start
	coefficients []float64
	intercepts   []float64 // the logits before any parent's effect

	places, baseRate, logBaseRate []float64 // by state
}

type featureKind int

const (
	logBaseRate featureKind = iota
	place                   // of the state in its node's order; with the next two, a normal regression on the places
	placeSquared
	trend // the state's place times that of a parent's state
	same  // whether the state is the parent's, which has as many
	lift  // log of the frequency in some pool of rows over the base rate
)

type feature struct {
	kind   featureKind
	parent int
	usual  float64 // the coefficient before any data

	pools  []*pool     // of a lift, by the parent's state
	lifts  [][]float64 // their values, by entry; other states have 0
	hasOwn bool        // a row is part of its own pool
}

const (
	mostRegressed = 512 // states
	// The coefficients' normal prior: its precision, and its means other than 0.
	ridge                                                 = 3
	usualBase, usualParent, usualNearby, usualNearbyOfBin = 0.8, 0.7, 0.2, 0.5
	// The scales of the features that are no logarithms, and so how large an effect that prior allows them.
	placeScale, sameScale = 3, 3
)

// fitRegression returns nil for a table so wide that the cost would no longer follow the counts.
func (w *workspace) fitRegression(sample []*row) *regression {
	if w.width > mostRegressed {
		return nil
	}
	g := &regression{}
	w.regression = g
	w.listFeatures()
	w.maximise(sample)
	g.intercepts = make([]float64, w.width)
	for f := range g.firstOf[0] {
		w.addFeature(g.intercepts, g.coefficients[f], &g.features[f], 0)
	}
	return g
}

func (w *workspace) listFeatures() {
	g := w.regression
	g.baseRate = make([]float64, w.width)
	w.all.addCentre(g.baseRate, 1, nothing, w.uniform, w.basePull(nothing))
	for state, probability := range g.baseRate {
		g.places = append(g.places, placeOf(state, w.width))
		g.logBaseRate = append(g.logBaseRate, math.Log(probability))
	}
	g.features = []feature{{kind: logBaseRate, usual: usualBase}}
	if w.width > 2 {
		g.features = append(g.features, feature{kind: place}, feature{kind: placeSquared})
	}
	for parent, axis := range w.parents {
		g.firstOf = append(g.firstOf, len(g.features))
		if len(w.parents) > 1 {
			g.addLift(feature{parent: parent, usual: usualParent, pools: w.byParent[parent], hasOwn: true})
		}
		if axis.States > 2 {
			usual := usualNearby
			if axis.Ordered {
				usual = usualNearbyOfBin
			}
			g.addLift(feature{parent: parent, usual: usual / float64(len(w.parents)), pools: w.nearby(parent)})
		}
		if axis.States > 1 && (w.width > 2 || axis.States > 2) {
			g.features = append(g.features, feature{kind: trend, parent: parent})
		}
		if axis.States == w.width && w.width > 2 {
			g.features = append(g.features, feature{kind: same, parent: parent})
		}
	}
	g.firstOf = append(g.firstOf, len(g.features))
}

// placeOf spreads so many states, at least 2, evenly from −1 to 1.
func placeOf(state, states int) float64 { return 2*float64(state)/float64(states-1) - 1 }

// nearby pools, for each state of a parent, the rows that have one of the two beside it.
func (w *workspace) nearby(parent int) []*pool {
	own := w.byParent[parent]
	pools := make([]*pool, len(own))
	for state := range own {
		if state > 0 {
			w.merger.add(own[state-1])
		}
		if state+1 < len(own) {
			w.merger.add(own[state+1])
		}
		pools[state] = w.merger.sum()
	}
	return pools
}

func (g *regression) addLift(f feature) {
	f.kind, f.lifts = lift, make([][]float64, len(f.pools))
	for state, p := range f.pools {
		f.lifts[state] = make([]float64, len(p.entries))
		for i, e := range p.entries {
			f.lifts[state][i] = liftOf(e.share, g.baseRate[e.state])
		}
	}
	g.features = append(g.features, f)
}

// liftOf is log(centre / base rate) for a pool's share of a state, up to a constant.
func liftOf(share, baseRate float64) float64 {
	if share == 0 {
		return 0
	}
	return math.Log(1 + share/(parentPull*baseRate))
}

// addFeature adds weight × a feature, given the state of its parent.
func (w *workspace) addFeature(dst []float64, weight float64, f *feature, state int) {
	g := w.regression
	scale := placeScale * float64(w.width) // more states allow sharper rows
	if w.width == 2 {
		scale = 1
	}
	switch f.kind {
	case logBaseRate:
		floats.AddScaled(dst, weight, g.logBaseRate)
	case place:
		floats.AddScaled(dst, weight*scale, g.places)
	case placeSquared:
		for i, x := range g.places {
			dst[i] += weight * scale * x * x
		}
	case trend:
		floats.AddScaled(dst, weight*scale*placeOf(state, w.parents[f.parent].States), g.places)
	case same:
		dst[state] += weight * sameScale
	case lift:
		for i, e := range f.pools[state].entries {
			dst[e.state] += weight * f.lifts[state][i]
		}
	}
}

// addEffect adds what the state of one parent does to the logits of a row without counts.
func (w *workspace) addEffect(logits []float64, parent, state int) {
	g := w.regression
	for f := g.firstOf[parent]; f < g.firstOf[parent+1]; f++ {
		w.addFeature(logits, g.coefficients[f], &g.features[f], state)
	}
}

// describe writes a row's features, with its own counts left out, to a matrix of zeros.
func (w *workspace) describe(dst matrix, r *row) {
	g := w.regression
	for f := range g.features {
		feature := &g.features[f]
		w.addFeature(dst.row(f), 1, feature, w.state(r.index, feature.parent))
	}
	pull := w.basePull(nothing)
	for _, e := range r.entries {
		baseRate := (max(w.all.shareOf(e.state)-e.share, 0) + pull/float64(w.width)) / (w.all.mass + pull)
		for f := range g.features {
			switch feature := &g.features[f]; feature.kind {
			case logBaseRate:
				dst.row(f)[e.state] = math.Log(baseRate)
			case lift:
				share := feature.pools[w.state(r.index, feature.parent)].shareOf(e.state)
				if feature.hasOwn {
					share = max(share-e.share, 0)
				}
				dst.row(f)[e.state] = liftOf(share, baseRate)
			}
		}
	}
}

// predict writes the regression's centre for a row with counts.
func (w *workspace) predict(dst []float64, r *row) {
	if r.predicted != nil {
		copy(dst, r.predicted)
		return
	}
	w.features.reset(len(w.regression.features), w.width)
	w.describe(w.features, r)
	softmax(dst, w.features, w.regression.coefficients)
}

func softmax(dst []float64, features matrix, coefficients []float64) {
	combine(dst, features, coefficients)
	exponentiate(dst)
}

// combine writes the logits.
func combine(dst []float64, features matrix, coefficients []float64) {
	clear(dst)
	for f, coefficient := range coefficients {
		floats.AddScaled(dst, coefficient, features.row(f))
	}
}
