package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/servertest"
)

// Each benchmark here runs at sizes ten times apart, and reports its time as a multiple of that at the smallest.

// bySize runs measure, which returns the time of one operation, at each size.
func bySize(b *testing.B, sizes []int, measure func(b *testing.B, size int) time.Duration) {
	var smallest time.Duration
	for _, size := range sizes {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			took := measure(b, size)
			if size == sizes[0] {
				smallest = took
			}
			b.ReportMetric(took.Seconds()*1000, "median-ms")
			if smallest > 0 {
				b.ReportMetric(float64(took)/float64(smallest), "x-smallest")
			}
		})
	}
}

// medianOf times one call in each round, and not what prepare does to make it.
func medianOf(b *testing.B, base string, prepare func(round int) call) time.Duration {
	var times []time.Duration
	for b.Loop() {
		b.StopTimer()
		next := prepare(len(times))
		b.StartTimer()
		began := time.Now()
		next.send(b, base)
		times = append(times, time.Since(began))
	}
	slices.Sort(times)
	return times[len(times)/2]
}

func startDefined(b *testing.B, definition []byte) *servertest.Server {
	server := servertest.Start(b, servertest.Options{})
	post("/v1/models?name=learned", definition).send(b, server.URL)
	return server
}

// batch returns the header and one of the batches into which the rows after the first so many fall.
func (t table) batch(skipped, size, number int) []byte {
	rest := t[1+skipped:]
	first := number * size % (len(rest) - size)
	return slices.Concat(t[:1], rest[first:first+size]).csv()
}

// BenchmarkOneMoreGap times one row with gaps and its fit, and the draws after that, by the rows that came before.
func BenchmarkOneMoreGap(b *testing.B) {
	n := small(b)
	for _, timed := range []string{"row", "draws"} {
		b.Run(timed, func(b *testing.B) {
			bySize(b, []int{1000, 10_000, 100_000}, func(b *testing.B, stored int) time.Duration {
				server, rows := startWith(b, newFile(b), n), n.table(stored+2000, 0.2)
				postCSV(learned+"/samples", rows[:1+stored].csv()).send(b, server.URL)
				return medianOf(b, server.URL, func(round int) call {
					row := postCSV(learned+"/samples", rows.batch(stored, 1, round))
					if timed == "row" {
						return row
					}
					row.send(b, server.URL)
					return post(learned+"/draws", []byte(`{"count": 1}`))
				})
			})
		})
	}
}

// BenchmarkFadingStream times a batch of 10 rows with gaps and its fit, by the batches that came before.
func BenchmarkFadingStream(b *testing.B) {
	n := small(b)
	rows := n.table(100_000, 0.2)
	bySize(b, []int{800, 8000}, func(b *testing.B, batches int) time.Duration {
		server := startWith(b, newFile(b), n)
		for number := range batches {
			postCSV(learned+"/samples?fade=0.9&fit=later", rows.batch(0, 10, number)).send(b, server.URL)
		}
		began := time.Now()
		server.Restart()
		restart := time.Since(began)
		defer b.ReportMetric(restart.Seconds()*1000, "restart-ms")
		return medianOf(b, server.URL, func(round int) call {
			return postCSV(learned+"/samples?fade=0.9", rows.batch(0, 10, batches+round))
		})
	})
}

func numbered(prefix string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint(prefix, i)
	}
	return names
}

// BenchmarkManyStates times the intervals of a node whose state one row leaves open, by its states.
func BenchmarkManyStates(b *testing.B) {
	for name, ask := range map[string]call{
		"tables": get(learned + "/tables?interval=0.95"),
		"query":  post(learned+"/query", []byte(`{"targets": ["X"], "interval": 0.95}`)),
	} {
		b.Run(name, func(b *testing.B) {
			bySize(b, []int{5000, 50_000}, func(b *testing.B, states int) time.Duration {
				server := startDefined(b, encode(model.Definition{Nodes: []model.NodeDefinition{
					{Name: "X", States: numbered("s", states)},
					{Name: "Y", States: numbered("s", 2), Parents: []string{"X"}},
				}}))
				return medianOf(b, server.URL, func(int) call {
					postCSV(learned+"/samples", []byte("X,Y\n,s1\n")).send(b, server.URL)
					return ask
				})
			})
		})
	}
}

// BenchmarkFirstGap times the first incomplete row of a chain and its fit, by the nodes.
func BenchmarkFirstGap(b *testing.B) {
	for _, gaps := range []string{"one", "all but one"} {
		b.Run(gaps, func(b *testing.B) {
			bySize(b, []int{10_000, 100_000}, func(b *testing.B, nodes int) time.Duration {
				var chain model.Definition
				names := numbered("n", nodes)
				for i, name := range names {
					node := model.NodeDefinition{Name: name, States: numbered("s", 2), Parents: names[max(i-1, 0):i]}
					chain.Nodes = append(chain.Nodes, node)
				}
				row := slices.Repeat([]string{"s0"}, nodes)
				row[nodes/2] = ""
				if gaps != "one" {
					clear(row[:nodes-1])
				}
				server := startDefined(b, encode(chain))
				return medianOf(b, server.URL, func(int) call {
					remove(learned).send(b, server.URL)
					post("/v1/models?name=learned", encode(chain)).send(b, server.URL)
					return postCSV(learned+"/samples", table{names, row}.csv())
				})
			})
		})
	}
}
