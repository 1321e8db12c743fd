package bench

import (
	"math"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// BenchmarkSearches times finding a network for 20,000 rows, and compares it with the true one.
func BenchmarkSearches(b *testing.B) {
	n := small(b)
	rows := n.table(20_000, 0)
	for _, algorithm := range []string{"hill_climb", "tabu", "auto"} {
		b.Run(algorithm, func(b *testing.B) {
			server, search := startWith(b, newFile(b), n), postCSV("/v1/structures?algorithm="+algorithm, rows.csv())
			for b.Loop() {
				search.send(b, server.URL)
			}
			search.path += "&name=other"
			search.send(b, server.URL)
			found, truth := edgesOf(b, server.URL, other), edgesOf(b, server.URL, learned)
			b.ReportMetric(rows.bic(found)-rows.bic(truth), "BIC-over-true")
			b.ReportMetric(float64(structuralDistance(found, truth)), "SHD")
		})
	}
}

// BenchmarkWideStructure finds a network for 200 columns by 100,000 rows.
func BenchmarkWideStructure(b *testing.B) {
	n := networkFrom(b, "", nettest.Shape{Nodes: 200, FewestStates: 2, MostStates: 5, MostParents: 3, Window: 20})
	server, search := startWith(b, newFile(b), n), postCSV("/v1/structures", n.table(100_000, 0).csv())
	for b.Loop() {
		search.send(b, server.URL)
	}
	b.ReportMetric(server.PeakMegabytes(), "peak-MB")
}

type edge struct {
	From      string `json:"from"`
	To        string `json:"to"`
	Compelled bool   `json:"compelled"`
}

func edgesOf(b *testing.B, base, model string) []edge {
	var graph struct {
		Edges []edge `json:"edges"`
	}
	testkit.Must(b, json.Unmarshal(get(model+"/graph").fetch(b, base), &graph))
	return graph.Edges
}

// structuralDistance counts the pairs of nodes that two equivalence classes join differently.
func structuralDistance(x, y []edge) (distance int) {
	heads := map[[2]string][2]string{} // by pair, in x and in y: the node that the arrow points to, or "either"
	for graph, edges := range [][]edge{x, y} {
		for _, e := range edges {
			pair := [2]string{min(e.From, e.To), max(e.From, e.To)}
			head := heads[pair]
			head[graph] = "either"
			if e.Compelled {
				head[graph] = "to " + e.To
			}
			heads[pair] = head
		}
	}
	for _, head := range heads {
		if head[0] != head[1] {
			distance++
		}
	}
	return distance
}

// bic scores a graph on the states that the table shows.
func (t table) bic(edges []edge) (score float64) {
	for _, node := range t[0] {
		var parents []string
		parameters := float64(len(t.count(node)) - 1)
		for _, e := range edges {
			if e.To == node {
				parents, parameters = append(parents, e.From), parameters*float64(len(t.count(e.From)))
			}
		}
		for _, count := range t.count(append(parents, node)...) {
			score += count * math.Log(count)
		}
		for _, count := range t.count(parents...) {
			score -= count * math.Log(count)
		}
		score -= parameters / 2 * math.Log(float64(len(t)-1))
	}
	return score
}

// count returns how often each combination of some columns' cells occurs.
func (t table) count(columns ...string) map[string]float64 {
	keys, counts := make([]string, len(t)-1), map[string]float64{}
	for _, name := range columns {
		column := slices.Index(t[0], name)
		for i, row := range t[1:] {
			keys[i] += row[column] + "\n"
		}
	}
	for _, key := range keys {
		counts[key]++
	}
	return counts
}
