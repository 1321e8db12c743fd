package prior

import "math"

// origin is where the centre of a component comes from. None includes the row whose prior it is.
type origin int

const (
	fromUniform    origin = iota
	fromBaseRate          // all rows
	fromParent            // the rows that share one parent's state
	fromTwins             // the same row of the other tables of this shape
	fromRegression        // all parents together
	fromAdjacent          // the row's own counts of the states on either side
	fromPeer              // one other row
	origins
)

// source is one of the centres that a table's rows have.
type source struct {
	origin origin
	which  int // the parent or the peer
	// equal takes the row to be the same as those of the origin, and not only
	// alike. Their observed counts are then its prior, and set the strength.
	equal bool
}

// component is one part of a row's prior: a Dirichlet distribution at a source's centre.
type component struct {
	source   int
	strength float64 // unless the source sets it
	// peak, if above 0, makes it a mixture itself: one state, drawn from the
	// centre, has this much more than the others, which share strength evenly.
	peak float64

	kind  int     // components of one kind share a weight throughout the model
	usual float64 // the weight before any data, up to a factor
}

var (
	centredStrengths = []float64{0.05, 0.3, 1.8, 11, 65, 390}
	// uniformAlphas are for each cell, and peakRatios are the others' pseudo-counts over the peak's.
	uniformAlphas = []float64{0.025, 0.15, 0.4, 0.9, 2.5, 15}
	peakRatios    = []float64{0.25, 0.07, 0.014, 0.003}

	usualWeights = [origins]float64{
		fromUniform: 10, fromBaseRate: 1, fromParent: 1, fromTwins: 1, fromRegression: 2, fromAdjacent: 1, fromPeer: 5,
	}
	usualStrength, strengthSpread = 4.0, 3.0
	usualAlpha, alphaSpread       = 0.75, 1.5
	usualPeak, usualEqual         = 0.2, 1.0
	peakFloor                     = 5.0
	orderedBonus                  = 5.0
)

// formsPerOrigin is room for the kinds of one origin: its strengths, its peaks, and equality.
const (
	firstPeakForm  = 6
	equalForm      = 10
	formsPerOrigin = 11
	kinds          = int(origins) * formsPerOrigin
)

// baseRateSource is the place of the source on which most others fall back. That of fromUniform is 0.
const baseRateSource = 1

func (t *table) listComponents() {
	t.addSource(source{origin: fromUniform}, 1)
	if len(t.parents) > 0 {
		t.addPool(fromBaseRate, 0, 1)
	}
	if len(t.parents) > 1 {
		for parent := range t.parents {
			t.addPool(fromParent, parent, len(t.parents))
		}
	}
	if t.twins != nil {
		t.addPool(fromTwins, 0, 1)
	}
	if len(t.peers) > 1 {
		for peer := range t.peers {
			t.addSource(source{fromPeer, peer, true}, len(t.peers))
		}
	}
	if t.regression != nil {
		t.addSource(source{origin: fromRegression}, 1)
	}
	if t.width > 3 {
		t.addSource(source{origin: fromAdjacent}, 1)
	}
}

func (t *table) addPool(origin origin, which, among int) {
	t.addSource(source{origin, which, false}, among)
	t.addSource(source{origin, which, true}, among)
}

// addSource adds one of so many sources of its origin, and its components.
func (t *table) addSource(s source, among int) {
	weight := usualWeights[s.origin] / float64(among)
	if s.origin == fromAdjacent && t.child.Ordered {
		weight *= orderedBonus
	}
	add := func(form int, strength, peak, usual float64) {
		kind := int(s.origin)*formsPerOrigin + form
		t.components = append(t.components, component{len(t.sources), strength, peak, kind, weight * usual})
	}
	width := float64(t.width)
	switch {
	case s.equal:
		add(equalForm, 0, 0, usualEqual)
	case s.origin == fromUniform:
		for form, alpha := range uniformAlphas {
			add(form, alpha*width, 0, logNormal(alpha/usualAlpha, alphaSpread))
		}
	default:
		for form, strength := range centredStrengths {
			add(form, strength, 0, logNormal(strength/usualStrength, strengthSpread))
		}
	}
	if s.origin == fromUniform || s.origin == fromRegression {
		for form, ratio := range peakRatios {
			add(firstPeakForm+form, peakFloor*math.Sqrt(2*width), peakFloor/ratio, usualPeak)
		}
	}
	t.sources = append(t.sources, s)
}

// logNormal is a bell in log x, with its top of 1 at x = 1.
func logNormal(x, spread float64) float64 {
	z := math.Log(x) / spread
	return math.Exp(-z * z / 2)
}
