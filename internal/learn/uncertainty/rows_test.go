package uncertainty

import (
	"slices"
	"testing"

	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// With so many rows the intervals come from the delta method, which does not depend on the plan.
func TestRowsGetTheIntervalsOfTheirQueries(t *testing.T) {
	random := nettest.Random(2)
	truth := nettest.Shape{Nodes: 10, FewestStates: 2, MostStates: 2, MostParents: 2}.Net(random)
	p, targets := learned(t, withAlpha(truth.Network, 20), truth.Sample(random, 500, 0)), []int{3, 6}
	rows := truth.Sample(random, 200, 0.3)
	for _, row := range rows {
		row[3] = model.Missing
	}
	var answers model.Answers
	testkit.Must(t, Predictor(engine, p, targets, 0.9)(t.Context(), nettest.Block(rows), &answers))
	for i, row := range rows {
		query := learn.Query{Evidence: nettest.Observing(row), Targets: targets, Interval: 0.9}
		want, err := Query(t.Context(), engine, p, query)
		testkit.Must(t, err)
		for j := range targets {
			got := slices.Concat(answers.Lower[j][2*i:][:2], answers.Upper[j][2*i:][:2])
			testkit.Close(t, want.IntervalMethod, got, slices.Concat(want.Lower[j], want.Upper[j]), 1e-9)
		}
	}
}
