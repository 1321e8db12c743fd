package bench

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/servertest"
)

// BenchmarkCompleteSequences learns 1M rows of the small network as plain rows, and as one
// sequence of a model in which every node also depends on its own last state.
func BenchmarkCompleteSequences(b *testing.B) {
	n := small(b)
	header, rows, _ := bytes.Cut(n.table(100_000, 0).csv(), []byte("\n"))
	body := slices.Concat(header, []byte("\n"), bytes.Repeat(rows, 10))
	for _, kind := range []string{"rows", "steps"} {
		b.Run(kind, func(b *testing.B) {
			definition := n.Definition()
			for i := 0; i < len(definition.Nodes) && kind == "steps"; i++ {
				definition.Nodes[i].Previous = []string{definition.Nodes[i].Name}
			}
			server := servertest.Start(b, servertest.Options{})
			post("/v1/models?name=learned", encode(definition)).send(b, server.URL)
			for b.Loop() {
				postCSV(learned+"/samples", body).send(b, server.URL)
			}
			b.ReportMetric(server.PeakMegabytes(), "peak-MB")
		})
	}
}

// BenchmarkHiddenSequences uploads steps of a hidden Markov model of 8 states, and fits it by ten plain steps of EM.
func BenchmarkHiddenSequences(b *testing.B) {
	const (
		hidden = `{"nodes": [{"name": "State", "states": ["0", "1", "2", "3", "4", "5", "6", "7"], "previous": ["State"],
			"latent": true}, {"name": "Seen", "states": ["0", "1", "2", "3", "4"], "parents": ["State"]}]}`
		tenSteps = `{"max_iterations": 10, "tolerance": 0, "accelerate": false, "restarts": 1}`
	)
	for _, size := range [][2]int{{1, 1e6}, {1, 1e7}, {1e5, 10}, {1e6, 1}} {
		b.Run(fmt.Sprintf("%d of %d steps", size[0], size[1]), func(b *testing.B) {
			body, random := []byte("id,Seen\n"), nettest.Random(*seed)
			for row := range size[0] * size[1] {
				body = fmt.Appendf(body, "%d,%d\n", row%size[0], random.IntN(5))
			}
			server := servertest.Start(b, servertest.Options{})
			post("/v1/models?name=learned", []byte(hidden)).send(b, server.URL)
			for b.Loop() {
				remove(learned+"/samples").send(b, server.URL)
				postCSV(learned+"/samples?sequence=id&fit=later", body).send(b, server.URL)
				post(learned+"/fit", []byte(tenSteps)).send(b, server.URL)
			}
			b.ReportMetric(server.PeakMegabytes(), "peak-MB")
		})
	}
}
