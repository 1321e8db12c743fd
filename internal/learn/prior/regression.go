package prior

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// regression predicts a row from all its parents: log P(state) is, up to a constant, a weighted sum of features.
type regression struct {
	features     []feature // those of the whole table, then parent by parent
	firstOf      []int     // by parent, and one more: where its features start
	coefficients []float64
	// places are the states', centred on 0. odds are the base rate's, over the uniform distribution.
	places, odds, logOdds []float64
	intercepts            []float64 // the logits before any parent's effect
}

type featureKind int

const (
	baseRate featureKind = iota // its logarithm
	place                       // of the state; with the next and trend, a discrete normal regression
	placeSquared
	trend // the state's place times that of a parent's state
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

var (
	mostRegressed                       = 512.0
	ridge                               = 6.0
	usualBase, usualParent, usualNearby = 0.8, 0.7, 0.2
	orderedNearby                       = 0.5
	placeScale                          = 2.25
	mostPasses, enough                  = 6.0, 0.3
	binaryTrend, exactLOO, binaryScale  = 1.0, 1.0, 1.0
)

// fitRegression returns nil for a table so wide that the cost would no longer follow the counts.
func (w *workspace) fitRegression(sample []*row) *regression {
	if w.width > int(mostRegressed) {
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
	g.odds = make([]float64, w.width)
	w.all.addCentre(g.odds, 1, nothing, w.uniform, basePull)
	for state, probability := range g.odds {
		g.places = append(g.places, placeOf(state, w.width))
		g.logOdds = append(g.logOdds, math.Log(probability))
	}
	g.features = []feature{{kind: baseRate, usual: usualBase}}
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
				usual = orderedNearby
			}
			g.addLift(feature{parent: parent, usual: usual / float64(len(w.parents)), pools: w.nearby(parent)})
		}
		if axis.States > 1 && (w.width > 2 || binaryTrend > 0 && axis.States > 2) {
			g.features = append(g.features, feature{kind: trend, parent: parent})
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
			f.lifts[state][i] = liftOf(e.share, g.odds[e.state])
		}
	}
	g.features = append(g.features, f)
}

// liftOf is log(centre / base rate) for a pool's share of a state, up to a constant.
func liftOf(share, baseRate float64) float64 { return math.Log(1 + share/(parentPull*baseRate)) }

// addFeature adds weight × a feature, given the state of its parent.
func (w *workspace) addFeature(dst []float64, weight float64, f *feature, state int) {
	g := w.regression
	scale := placeScale * float64(w.width) // more states allow sharper rows
	if w.width == 2 {
		scale = binaryScale
	}
	switch f.kind {
	case baseRate:
		floats.AddScaled(dst, weight, g.logOdds)
	case place:
		floats.AddScaled(dst, weight*scale, g.places)
	case placeSquared:
		for i, x := range g.places {
			dst[i] += weight * scale * x * x
		}
	case trend:
		floats.AddScaled(dst, weight*scale*placeOf(state, w.parents[f.parent].States), g.places)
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
	for _, e := range r.entries {
		odds := (max(w.all.shareOf(e.state)-e.share, 0) + basePull/float64(w.width)) / (w.all.mass + basePull)
		dst.row(0)[e.state] = math.Log(odds)
		for f := range g.features {
			if feature := &g.features[f]; feature.kind == lift {
				share := feature.pools[w.state(r.index, feature.parent)].shareOf(e.state)
				if feature.hasOwn {
					share = max(share-e.share, 0)
				}
				dst.row(f)[e.state] = liftOf(share, odds)
			}
		}
	}
}

// predict writes the regression's centre for a row with counts.
func (w *workspace) predict(dst []float64, r *row) {
	coefficients := r.coefficients
	if coefficients == nil {
		coefficients = w.regression.coefficients
	}
	w.features.reset(len(coefficients), w.width)
	w.describe(w.features, r)
	softmax(dst, w.features, coefficients)
}

func softmax(dst []float64, features matrix, coefficients []float64) {
	clear(dst)
	for f, coefficient := range coefficients {
		floats.AddScaled(dst, coefficient, features.row(f))
	}
	exponentiate(dst)
}

// expansion is a log-likelihood to second order in the coefficients.
type expansion struct {
	value    float64
	gradient []float64
	// curvature is the negative Hessian, in its upper triangle.
	curvature []float64
}

func newExpansions(count, size int) []expansion {
	expansions, cells := make([]expansion, count), make([]float64, count*size*(size+1))
	for i := range expansions {
		expansions[i] = expansion{gradient: cells[:size], curvature: cells[size : size*(size+1)]}
		cells = cells[size*(size+1):]
	}
	return expansions
}

// maximise fits the coefficients by Newton's method, and gives each sampled row those that
// one more step would reach without it. Each row counts as log(1 + its total) observations.
func (w *workspace) maximise(sample []*row) {
	g := w.regression
	size := len(g.features)
	var described matrix
	described.reset(len(sample), size*w.width)
	for i, r := range sample {
		w.describe(matrix{described.row(i), w.width}, r)
	}
	for _, f := range g.features {
		g.coefficients = append(g.coefficients, f.usual)
	}
	expansions := newExpansions(len(sample)+2, size)
	total, rest, rows := &expansions[0], &expansions[1], expansions[2:]
	expand := func(coefficients []float64) {
		g.penalise(total, coefficients)
		for i, r := range sample {
			w.expandRow(&rows[i], matrix{described.row(i), w.width}, coefficients, r)
			total.sum(total, 1, &rows[i])
		}
	}
	expand(g.coefficients)
	tried := make([]float64, size)
	for range int(mostPasses) {
		rest.sum(total, 0, total)
		step := rest.solve()
		if floats.Dot(step, total.gradient) < enough {
			break
		}
		const shortest = 1e-3
		length := 1.0
		for length > shortest {
			floats.AddScaledTo(tried, g.coefficients, length, step)
			if w.objective(described, sample, tried) > total.value {
				break
			}
			length /= 3
		}
		if length <= shortest {
			break
		}
		copy(g.coefficients, tried)
		expand(g.coefficients)
	}
	for i, r := range sample {
		rest.sum(total, -1, &rows[i])
		if exactLOO == 0 {
			copy(rest.curvature, total.curvature)
		}
		r.coefficients = slices.Clone(g.coefficients)
		floats.Add(r.coefficients, rest.solve())
	}
}

func (w *workspace) objective(described matrix, sample []*row, coefficients []float64) (value float64) {
	for f, feature := range w.regression.features {
		distance := coefficients[f] - feature.usual
		value -= ridge / 2 * distance * distance
	}
	for i, r := range sample {
		value += w.rowObjective(matrix{described.row(i), w.width}, coefficients, r)
	}
	return value
}

// rowObjective leaves the prediction in the first of centres.
func (w *workspace) rowObjective(features matrix, coefficients []float64, r *row) (value float64) {
	w.centres.reset(2, w.width)
	predicted := w.centres.row(0)
	softmax(predicted, features, coefficients)
	for _, e := range r.entries {
		value += e.observed / r.observed * math.Log(predicted[e.state])
	}
	return value * math.Log1p(r.observed)
}

// penalise sets an expansion to that of the coefficients' normal prior.
func (g *regression) penalise(e *expansion, coefficients []float64) {
	e.value = 0
	clear(e.curvature)
	for f, feature := range g.features {
		distance := coefficients[f] - feature.usual
		e.value -= ridge / 2 * distance * distance
		e.gradient[f] = -ridge * distance
		e.curvature[f*len(coefficients)+f] = ridge
	}
}

func (w *workspace) expandRow(e *expansion, features matrix, coefficients []float64, r *row) {
	e.value = w.rowObjective(features, coefficients, r)
	predicted, weighted := w.centres.row(0), w.centres.row(1)
	size, weight := len(coefficients), math.Log1p(r.observed)
	for f := range size {
		feature := features.row(f)
		mean, seen := floats.Dot(predicted, feature), 0.0
		for _, entry := range r.entries {
			seen += entry.observed / r.observed * feature[entry.state]
		}
		e.gradient[f] = weight * (seen - mean)
		for state, probability := range predicted {
			weighted[state] = weight * probability * (feature[state] - mean)
		}
		for other := f; other < size; other++ {
			e.curvature[f*size+other] = floats.Dot(weighted, features.row(other))
		}
	}
}

// sum sets e to a + factor × b.
func (e *expansion) sum(a *expansion, factor float64, b *expansion) {
	e.value = a.value + factor*b.value
	floats.AddScaledTo(e.gradient, a.gradient, factor, b.gradient)
	floats.AddScaledTo(e.curvature, a.curvature, factor, b.curvature)
}

// solve returns Newton's step, and uses the expansion up.
func (e *expansion) solve() []float64 {
	size := len(e.gradient)
	factor, ok := lapack64.Potrf(blas64.Symmetric{Uplo: blas.Upper, N: size, Stride: size, Data: e.curvature})
	if ok {
		lapack64.Potrs(factor, blas64.General{Rows: size, Cols: 1, Stride: 1, Data: e.gradient})
	} else { // the ridge prevents it, but for rounding
		clear(e.gradient)
	}
	return e.gradient
}
