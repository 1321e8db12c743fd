package evaluation

// Rates is a point of a ROC curve: the rates of false and of true positives.
type Rates [2]float64

const (
	mostCurves = 32   // a node with more states gets none
	curveStep  = 0.01 // a corner nearer than this to the one before is left out
)

// rocCurve lowers a threshold through two sorted distributions of scores. It is nil if either is empty.
func rocCurve(positives, negatives []point) []Rates {
	if len(positives) == 0 || len(negatives) == 0 {
		return nil
	}
	sides := [2][]point{negatives, positives}
	totals := [2]float64{totalWeight(negatives), totalWeight(positives)}
	curve := []Rates{{0, 0}}
	var rates Rates
	// Once a side has run out, the curve is straight to its end.
	for len(sides[0]) > 0 && len(sides[1]) > 0 {
		threshold := max(sides[0][len(sides[0])-1].score, sides[1][len(sides[1])-1].score)
		for side, points := range sides {
			if top := points[len(points)-1]; top.score == threshold {
				rates[side] = min(1, rates[side]+top.weight/totals[side])
				sides[side] = points[:len(points)-1]
			}
		}
		if last := curve[len(curve)-1]; rates[0]-last[0]+rates[1]-last[1] >= curveStep {
			curve = append(curve, rates)
		}
	}
	if len(sides[0])+len(sides[1]) == 0 && curve[len(curve)-1] == rates {
		curve = curve[:len(curve)-1]
	}
	return append(curve, Rates{1, 1})
}
