package bench

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/bayesd/bayesd/internal/pgtest"
	"github.com/bayesd/bayesd/internal/servertest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// startWith starts a server that has the network's graph as the model "learned".
func startWith(b *testing.B, db string, n network) *servertest.Server {
	server := servertest.Start(b, servertest.Options{DB: db})
	post("/v1/models?name=learned", n.blank()).send(b, server.URL)
	return server
}

func newFile(b *testing.B) string { return filepath.Join(b.TempDir(), "bayesd.db") }

// together sends count calls from so many clients at once.
func together(b *testing.B, base string, clients, count int, numbered func(int) call) {
	var next atomic.Int64
	var group errgroup.Group
	for range clients {
		group.Go(func() (err error) {
			for number := int(next.Add(1)); number <= count && err == nil; number = int(next.Add(1)) {
				c := numbered(number - 1)
				err = c.try(base, bytes.NewReader(c.body), io.Discard)
			}
			return err
		})
	}
	testkit.Must(b, group.Wait())
}

// oneRowBatches returns a function that gives one of many different batches.
func (n network) oneRowBatches() func(int) call {
	rows := n.table(1000, 0)
	batches := make([]call, len(rows)-1)
	for i := range batches {
		batches[i] = postCSV(learned+"/samples", table{rows[0], rows[i+1]}.csv())
	}
	return func(number int) call { return batches[number%len(batches)] }
}

// BenchmarkLongUpload sends millions of rows in one request.
func BenchmarkLongUpload(b *testing.B) {
	const part = 100_000
	n := small(b)
	header, rows, _ := bytes.Cut(n.table(part, 0).csv(), []byte("\n"))
	for _, millions := range []int{1, 10} {
		b.Run(fmt.Sprintf("%dM", millions), func(b *testing.B) {
			server := startWith(b, newFile(b), n)
			for b.Loop() {
				parts := []io.Reader{bytes.NewReader(slices.Concat(header, []byte("\n")))}
				for range millions * 1e6 / part {
					parts = append(parts, bytes.NewReader(rows))
				}
				testkit.Must(b, postCSV(learned+"/samples", nil).try(server.URL, io.MultiReader(parts...), io.Discard))
			}
			b.ReportMetric(float64(millions*len(rows))/part, "wire-MB")
			b.ReportMetric(server.PeakMegabytes(), "peak-MB")
		})
	}
}

// BenchmarkLearnThenAsk times a one-row batch and a query for a root, without a disk.
func BenchmarkLearnThenAsk(b *testing.B) {
	for i, n := range []network{small(b), large(b)} {
		b.Run([]string{"small", "large"}[i], func(b *testing.B) {
			server, batch := startWith(b, "memory", n), n.oneRowBatches()
			postCSV(learned+"/samples", n.table(20_000, 0).csv()).send(b, server.URL)
			query := post(learned+"/query", encode(question{"targets": []string{n.Nodes[n.Order[0]].Name}}))
			for round := 0; b.Loop(); round++ {
				batch(round).send(b, server.URL)
				query.send(b, server.URL)
			}
		})
	}
}

// BenchmarkWriters times one-row batches from one client and from many.
func BenchmarkWriters(b *testing.B) {
	n := small(b)
	for _, database := range []struct {
		name     string
		location func(*testing.B) string
	}{
		{"memory", func(*testing.B) string { return "memory" }},
		{"sqlite", newFile},
		{"postgres", func(b *testing.B) string { return pgtest.Start(b).URL }},
	} {
		for _, clients := range []int{1, 64} {
			b.Run(fmt.Sprintf("%s/%d", database.name, clients), func(b *testing.B) {
				const batches = 2000
				server, batch := startWith(b, database.location(b), n), n.oneRowBatches()
				for b.Loop() {
					together(b, server.URL, clients, batches, batch)
				}
				b.ReportMetric(batches*float64(b.N)/b.Elapsed().Seconds(), "batches/s")
			})
		}
	}
}

// BenchmarkStart times a start after a crash, with a long history or with many models.
func BenchmarkStart(b *testing.B) {
	n := small(b)
	batch, rows := n.oneRowBatches(), n.table(100, 0).csv()
	for _, c := range []struct {
		name string
		fill func(b *testing.B, base string)
	}{
		{"1M-batches", func(b *testing.B, base string) { together(b, base, 64, 1e6, batch) }},
		{"10k-models", func(b *testing.B, base string) {
			blank := n.blank()
			together(b, base, 16, 1e4, func(i int) call { return post(fmt.Sprint("/v1/models?name=m", i), blank) })
			together(b, base, 16, 1e4, func(i int) call { return postCSV(fmt.Sprintf("/v1/models/m%d/samples", i), rows) })
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			file := newFile(b)
			server := startWith(b, file, n)
			c.fill(b, server.URL)
			began := time.Now()
			get("/metrics").send(b, server.URL)
			scrape, stored := time.Since(began), sizeOf(b, file)+sizeOf(b, file+"-wal")
			for b.Loop() {
				server.Kill()
				server.Restart()
			}
			b.ReportMetric(scrape.Seconds()*1e3, "scrape-ms")
			b.ReportMetric(float64(stored)/1e6, "file-MB")
			b.ReportMetric(server.PeakMegabytes(), "peak-MB")
		})
	}
}

func sizeOf(b *testing.B, file string) int64 {
	info, err := os.Stat(file)
	testkit.Must(b, err)
	return info.Size()
}

// BenchmarkFit times an upload with gaps and EM to convergence.
func BenchmarkFit(b *testing.B) {
	n := small(b)
	for _, c := range []struct {
		rows       int
		hide       float64
		accelerate bool
	}{{20_000, 0.2, true}, {200_000, 0.2, true}, {20_000, 0.2, false}, {20_000, 0.7, true}, {20_000, 0.7, false}} {
		b.Run(fmt.Sprintf("rows=%d/hide=%v/accelerate=%v", c.rows, c.hide, c.accelerate), func(b *testing.B) {
			server, rows := startWith(b, newFile(b), n), n.table(c.rows, c.hide).csv()
			var job struct {
				Result struct {
					Iterations float64 `json:"iterations"`
				} `json:"result"`
			}
			for b.Loop() {
				remove(learned+"/samples").send(b, server.URL)
				postCSV(learned+"/samples?fit=later", rows).send(b, server.URL)
				fit := post(learned+"/fit", encode(question{"accelerate": c.accelerate, "max_iterations": 10_000}))
				testkit.Must(b, json.Unmarshal(fit.fetch(b, server.URL), &job))
			}
			b.ReportMetric(job.Result.Iterations, "passes")
			b.ReportMetric(server.PeakMegabytes(), "peak-MB")
		})
	}
}

// BenchmarkQueriesDuring times one client's one-target queries while the server has other work.
func BenchmarkQueriesDuring(b *testing.B) {
	n := small(b)
	target, evidence := n.evidence(0)
	query := post(learned+"/query", encode(question{"targets": []string{target}, "evidence": evidence}))
	for _, c := range []struct {
		name       string
		background call
	}{
		{"nothing", call{}},
		{"uploads", postCSV(learned+"/samples", n.table(200_000, 0).csv())},
		{"fits", post(learned+"/fit", encode(question{"max_iterations": 50, "tolerance": 0}))},
	} {
		b.Run(c.name, func(b *testing.B) {
			server := startWith(b, newFile(b), n)
			postCSV(learned+"/samples?fit=later", n.table(20_000, 0.3).csv()).send(b, server.URL)
			var stopped atomic.Bool
			var other errgroup.Group
			other.Go(func() (err error) {
				for c.background.path != "" && !stopped.Load() && err == nil {
					err = c.background.try(server.URL, bytes.NewReader(c.background.body), io.Discard)
				}
				return err
			})
			for b.Loop() {
				query.send(b, server.URL)
			}
			stopped.Store(true)
			testkit.Must(b, other.Wait())
		})
	}
}
