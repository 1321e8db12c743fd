package bench

import (
	"maps"
	"testing"
	"time"

	"github.com/bayesd/bayesd/internal/nettest"
)

type analysisRequest struct {
	Target      string            `json:"target,omitzero"`
	State       string            `json:"state,omitzero"`
	Top         int               `json:"top,omitzero"`
	Targets     []string          `json:"targets,omitzero"`
	Evidence    map[string]string `json:"evidence"`
	Joint       bool              `json:"joint,omitzero"`
	LogEvidence bool              `json:"log_evidence,omitzero"`
}

func (r analysisRequest) to(route string) call { return post(other+"/"+route, encode(r)) }

// BenchmarkAnalysis asks about ten random targets, each with 20 findings. x-faster is the time of the
// queries that give the numbers of explain, over its own. x-marginals is the time of sensitivity over
// that of a query for all marginals. It differentiates by every cell, and lists 20 of them, or all.
func BenchmarkAnalysis(b *testing.B) {
	for name, network := range map[string]func(*testing.B) network{"small": small, "large": large} {
		b.Run(name, func(b *testing.B) {
			n := network(b)
			var explain, singly, sensitivity, listing, marginals []call
			for number := range 10 {
				asked := n.withFindings(number, 20)
				explain, singly = append(explain, asked.to("explain")), append(singly, n.queriesFor(asked)...)
				marginals = append(marginals, analysisRequest{Evidence: asked.Evidence}.to("query"))
				target, _ := n.FindNode(asked.Target)
				asked.State = n.Nodes[target].States[0]
				sensitivity = append(sensitivity, asked.to("sensitivity"))
				asked.Top = n.Cells()
				listing = append(listing, asked.to("sensitivity"))
			}
			base := startWith(b, "memory", n).URL
			post("/v1/models?name=other", encode(n.definition)).send(b, base)
			groups := [][]call{explain, singly, sensitivity, listing, marginals}
			spent := make([]float64, len(groups))
			for _, c := range explain { // the first questions also index the tables
				c.send(b, base)
			}
			for b.Loop() {
				for i, calls := range groups {
					began := time.Now()
					for _, c := range calls {
						c.send(b, base)
					}
					spent[i] += time.Since(began).Seconds()
				}
			}
			b.ReportMetric(1e3*spent[0]/float64(b.N*len(explain)), "explain-ms")
			b.ReportMetric(spent[1]/spent[0], "x-faster")
			b.ReportMetric(1e3*spent[2]/float64(b.N*len(explain)), "sensitivity-ms")
			b.ReportMetric(spent[2]/spent[4], "x-marginals")
			b.ReportMetric(spent[3]/spent[4], "x-marginals-listing-all")
		})
	}
}

// withFindings observes so many nodes of a sampled row, and takes another for the target.
func (n network) withFindings(number, count int) analysisRequest {
	random := nettest.Random(number)
	row, order := n.Sample(random, 1, 0)[0], random.Perm(len(n.Nodes))
	asked := analysisRequest{Target: n.Nodes[order[0]].Name, Evidence: map[string]string{}}
	for _, node := range order[1 : 1+count] {
		asked.Evidence[n.Nodes[node].Name] = n.Nodes[node].States[row[node]]
	}
	return asked
}

// queriesFor returns the queries behind an explanation: the answer; for each finding, the answer
// without it and its own probability; and for each other node, its joint with the target.
func (n network) queriesFor(asked analysisRequest) []call {
	target := []string{asked.Target}
	queries := []analysisRequest{{Targets: target, Evidence: asked.Evidence, LogEvidence: true}}
	for _, name := range n.NodeNames() {
		if _, found := asked.Evidence[name]; found {
			rest := maps.Clone(asked.Evidence)
			delete(rest, name)
			queries = append(queries, analysisRequest{Targets: target, Evidence: rest}, analysisRequest{Targets: []string{name}})
		} else if name != asked.Target {
			pair := []string{asked.Target, name}
			queries = append(queries, analysisRequest{Targets: pair, Evidence: asked.Evidence, Joint: true})
		}
	}
	calls := make([]call, len(queries))
	for i, query := range queries {
		calls[i] = query.to("query")
	}
	return calls
}
