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

	kind    int     // components of one kind share a weight throughout the model
	usual   float64 // the weight before any data, up to a factor
	dropped bool    // it has earned too little to be tried on the rows beyond the sample
}

// The grids of components, and their weights before any data. The
// results depend little on these numbers; docs/priors.md says how they were chosen.
var (
	centredStrengths = [strengthForms]float64{0.05, 0.3, 1.8, 11, 65, 390}
	uniformAlphas    = [strengthForms]float64{0.025, 0.15, 0.4, 0.9, 2.5, 15} // for each cell
	peaks            = [peakForms]float64{16, 57, 290, 1300}

	usualWeights = [origins]float64{
		fromUniform: 10, fromBaseRate: 0.7, fromParent: 1.5, fromTwins: 1, fromRegression: 2, fromAdjacent: 1, fromPeer: 5,
	}
)

const (
	usualStrength, strengthSpread = 4, 3 // of a log-normal bell over centredStrengths
	usualAlpha, alphaSpread       = 0.75, 1.5
	usualPeak                     = 0.2
	belowPeak                     = 4 // the pseudo-count of each of two states; less for each of more
	orderedFactor                 = 5 // by which fromAdjacent is likelier for bins
)

// A kind is an origin and a form: one of the strengths, one of the peaks, or equality.
const (
	strengthForms, peakForms = 6, 4
	firstPeakForm            = strengthForms
	equalForm                = firstPeakForm + peakForms
	formsPerOrigin           = equalForm + 1
	kinds                    = int(origins) * formsPerOrigin
)

// The places of the sources on which others fall back.
const uniformSource, baseRateSource = 0, 1

// listComponents lists the sources in the order on which poolSource and bestGuess rely.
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

// poolSource returns the first of the two sources of a pool. They come in the order base rate, parents, twins.
func poolSource(pool int) int { return baseRateSource + 2*pool }

func (t *table) twinSource() int {
	if len(t.parents) == 1 {
		return poolSource(1)
	}
	return poolSource(1 + len(t.parents))
}

// bestGuess returns the source on which fromAdjacent falls back: the regression, the base rate or the uniform one.
func (t *table) bestGuess() int {
	switch {
	case t.regression == nil:
		return min(len(t.parents), baseRateSource)
	case t.sources[len(t.sources)-1].origin == fromAdjacent:
		return len(t.sources) - 2
	}
	return len(t.sources) - 1
}

func (t *table) addPool(origin origin, which, among int) {
	t.addSource(source{origin, which, false}, among)
	t.addSource(source{origin, which, true}, among)
}

// addSource adds one of so many sources of its origin, and its components.
func (t *table) addSource(s source, among int) {
	weight := usualWeights[s.origin] / float64(among)
	if s.origin == fromAdjacent && t.child.Ordered {
		weight *= orderedFactor
	}
	add := func(form int, strength, peak, usual float64) {
		t.components = append(t.components, component{
			source: len(t.sources), strength: strength, peak: peak,
			kind: int(s.origin)*formsPerOrigin + form, usual: weight * usual,
		})
	}
	width := float64(t.width)
	switch {
	case s.equal:
		add(equalForm, 0, 0, 1)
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
		for form, peak := range peaks {
			add(firstPeakForm+form, belowPeak*math.Sqrt(2*width), peak, usualPeak)
		}
	}
	t.sources = append(t.sources, s)
}

// logNormal is a bell in log x, with its top of 1 at x = 1.
func logNormal(x, spread float64) float64 {
	z := math.Log(x) / spread
	return math.Exp(-z * z / 2)
}
