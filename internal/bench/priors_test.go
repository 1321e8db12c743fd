package bench

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/servertest"
)

// comparePriors lets a model with alpha 1 and one with a learned prior learn the
// rows of start and take turns at some work, without a disk, and reports the ratio of their times.
func comparePriors(b *testing.B, n network, start []byte, work func(base, path string, round int)) {
	server := servertest.Start(b, servertest.Options{DB: "memory"})
	names := []string{"flat", "learned"}
	for i, prior := range []*model.PriorDefinition{nil, {Learned: new(true)}} {
		definition := n.Definition()
		definition.Prior = prior
		post("/v1/models?name="+names[i], encode(definition)).send(b, server.URL)
		postCSV("/v1/models/"+names[i]+"/samples", start).send(b, server.URL)
	}
	var spent [2]time.Duration
	for round := 0; b.Loop(); round++ {
		for i, name := range names {
			began := time.Now()
			work(server.URL, "/v1/models/"+name, round)
			spent[i] += time.Since(began)
		}
	}
	b.ReportMetric(spent[0].Seconds()*1e3/float64(b.N), "alpha-1-ms")
	b.ReportMetric(float64(spent[1])/float64(spent[0]), "times-alpha-1")
}

// BenchmarkLearnedPriorUpload times 1M rows, and reading the tables.
func BenchmarkLearnedPriorUpload(b *testing.B) {
	n := small(b)
	header, rows, _ := bytes.Cut(n.table(100_000, 0).csv(), []byte("\n"))
	body := slices.Concat(header, []byte("\n"), bytes.Repeat(rows, 10))
	comparePriors(b, n, header, func(base, path string, _ int) {
		postCSV(path+"/samples", body).send(b, base)
		get(path+"/tables").send(b, base)
		remove(path+"/samples").send(b, base)
	})
}

// BenchmarkLearnedPriorStream times 1,000 one-row batches, each followed by a query
// for a root. The fewer rows the model starts with, the more often its prior is estimated.
func BenchmarkLearnedPriorStream(b *testing.B) {
	for i, n := range []network{small(b), large(b)} {
		for _, rows := range []int{1000, 20_000} {
			b.Run(fmt.Sprintf("%s/%d", []string{"small", "large"}[i], rows), func(b *testing.B) {
				compareStreams(b, n, rows)
			})
		}
	}
}

func compareStreams(b *testing.B, n network, rows int) {
	const steps = 1000
	batch, query := n.oneRowBatches(), encode(question{"targets": []string{n.Nodes[n.Order[0]].Name}})
	comparePriors(b, n, n.table(rows, 0).csv(), func(base, path string, round int) {
		for step := range steps {
			row := batch(round*steps + step)
			row.path = path + "/samples"
			row.send(b, base)
			post(path+"/query", query).send(b, base)
		}
	})
}
