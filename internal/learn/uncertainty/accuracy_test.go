package uncertainty

import (
	"flag"
	"os"
	"slices"
	"testing"

	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/netfile"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

var (
	networkFile = flag.String("network", "", "a BIF file for BenchmarkAccuracy, in place of a generated network")
	plainDraws  = flag.Int("draws", 20_000, "behind the intervals that BenchmarkAccuracy takes as true")
)

// BenchmarkAccuracy holds the intervals of all nodes, after 5,000 rows and with a fifth of the nodes observed, to
// those of independent draws and exact queries. It reports the ends' errors in percent of their widths.
func BenchmarkAccuracy(b *testing.B) {
	random := nettest.Random(11)
	truth := nettest.Shape{Nodes: 40, FewestStates: 2, MostStates: 4, MostParents: 3, Window: 6, Zeros: 0.3}.Net(random)
	if *networkFile != "" {
		text, err := os.ReadFile(*networkFile)
		testkit.Must(b, err)
		definition, err := netfile.Read("bif", text, netfile.Options{Limits: model.NoLimits})
		testkit.Must(b, err)
		truth = nettest.NetOf(definition)
	}
	rows := truth.Sample(random, 5000, 0)
	for kind, prior := range []model.PriorDefinition{{Alpha: &model.Numbers{Number: 1}}, {Learned: new(true)}} {
		b.Run([]string{"alpha-1", "learned"}[kind], func(b *testing.B) {
			definition := truth.Definition()
			definition.Prior = &prior
			p := learned(b, definition, rows)
			var shares []float64
			for b.Loop() {
				query := learn.Query{Evidence: nettest.Observing(truth.Sample(random, 1, 0.8)[0])}
				query.Targets, query.Interval = truth.Order, 0.95
				got, err := Query(b.Context(), engine, p, query)
				testkit.Must(b, err)
				want := plainly(b, p, query, *plainDraws)
				shares = append(shares, errorsOf(got, &want)...)
			}
			slices.Sort(shares)
			within, _ := slices.BinarySearch(shares, 0.15)
			b.ReportMetric(100*shares[len(shares)/2], "median-%")
			b.ReportMetric(100*shares[len(shares)-1], "worst-%")
			b.ReportMetric(100*float64(len(shares)-within)/float64(len(shares)), "%-of-ends-off-by-15")
		})
	}
}
