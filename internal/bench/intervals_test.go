package bench

import (
	"slices"
	"testing"
	"time"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/servertest"
)

// BenchmarkIntervals times queries with an interval as a multiple of the same without, after 5,000 rows.
// Each has another target, or other evidence on a fifth of the nodes.
func BenchmarkIntervals(b *testing.B) {
	for size, n := range []network{small(b), large(b)} {
		for kind, prior := range []*model.PriorDefinition{nil, {Learned: new(true)}} {
			b.Run([]string{"small", "large"}[size]+"/"+[]string{"alpha-1", "learned"}[kind], func(b *testing.B) {
				server, definition := servertest.Start(b, servertest.Options{DB: "memory"}), n.Definition()
				definition.Prior = prior
				post("/v1/models?name=learned", encode(definition)).send(b, server.URL)
				postCSV(learned+"/samples", n.table(5000, 0).csv()).send(b, server.URL)
				post(learned+"/query", []byte(`{"interval": 0.95}`)).send(b, server.URL)
				for i, name := range []string{"target", "target-observed", "all", "all-observed"} {
					b.Run(name, func(b *testing.B) { compareIntervals(b, server.URL, n, i < 2, i%2 == 1) })
				}
			})
		}
	}
}

func compareIntervals(b *testing.B, base string, n network, oneTarget, observed bool) {
	timeOf := func(asked question) float64 {
		query := post(learned+"/query", encode(asked))
		began := time.Now()
		query.send(b, base)
		return time.Since(began).Seconds() * 1000
	}
	var times, ratios []float64
	for b.Loop() {
		target, evidence := n.evidence(len(times))
		asked := question{}
		if observed {
			asked["evidence"] = evidence
		}
		if oneTarget {
			asked["targets"] = []string{target}
		}
		plain := timeOf(asked)
		asked["interval"] = 0.95
		took := timeOf(asked)
		times, ratios = append(times, took), append(ratios, took/plain)
	}
	slices.Sort(times)
	slices.Sort(ratios)
	b.ReportMetric(times[len(times)/2], "median-ms")
	b.ReportMetric(ratios[len(ratios)/2], "median-x-plain")
	b.ReportMetric(ratios[len(ratios)*9/10], "p90-x-plain")
}
