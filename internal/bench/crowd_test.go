package bench

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/servertest"
)

// crowd has so many clients repeat a request until leave is called. With stall they read none of the answer.
func crowd(b *testing.B, s *servertest.Server, clients int, request servertest.Request, stall bool) (leave func()) {
	ctx, cancel := context.WithCancel(b.Context())
	var all sync.WaitGroup
	for range clients {
		all.Go(func() {
			for ctx.Err() == nil {
				response, err := s.Open(ctx, request)
				if err != nil {
					return
				}
				if stall || response.StatusCode != http.StatusOK {
					<-ctx.Done()
				}
				_, _ = io.Copy(io.Discard, response.Body) // it may be cut off
				_ = response.Body.Close()
			}
		})
	}
	time.Sleep(time.Second) // until they are all under way
	return func() {
		cancel()
		all.Wait()
	}
}

func csvRequest(path string, body []byte) servertest.Request {
	return servertest.Request{Method: http.MethodPost, Path: path, Body: string(body), ContentType: "text/csv"}
}

func jsonRequest(path, body string) servertest.Request {
	return servertest.Request{Method: http.MethodPost, Path: path, Body: body}
}

// BenchmarkBesideACrowd times cheap requests, by the clients that keep the server busy meanwhile.
func BenchmarkBesideACrowd(b *testing.B) {
	const readToken = "the token that may read"
	n := small(b)
	binary := nettest.Shape{Nodes: 22, FewestStates: 2, MostStates: 2}.Definition(nettest.Random(*seed))
	dense := nettest.Shape{Nodes: 300, FewestStates: 2, MostStates: 3, MostParents: 5}.Definition(nettest.Random(*seed))
	search := csvRequest("/v1/structures?algorithm=mcmc", large(b).table(200, 0).csv())
	search.Header = http.Header{"Authorization": {"Bearer " + readToken}}
	for _, load := range []struct {
		name    string
		most    int
		request servertest.Request
		stall   bool
	}{
		{"samples", 100, jsonRequest("/v1/models/dense/query", `{"method": "sampling", "samples": 100000000}`), false},
		{"searches", 10, search, false},
		{"slow readers", 20, jsonRequest(other+"/query", `{"joint": true}`), true},
	} {
		b.Run(load.name, func(b *testing.B) {
			bySize(b, []int{0, load.most / 10, load.most}, func(b *testing.B, clients int) time.Duration {
				s := servertest.Start(b, servertest.Options{
					Token: "the token that may write", Env: []string{"BAYESD_READ_TOKEN=" + readToken},
				})
				s.Do(jsonRequest("/v1/models?name=learned", string(n.blank())))
				s.Do(jsonRequest("/v1/models?name=other", string(encode(binary))))
				s.Do(jsonRequest("/v1/models?name=dense", string(encode(dense))))
				defer crowd(b, s, clients, load.request, load.stall)()
				return timeCheapRequests(b, s, n)
			})
		})
	}
}

// timeCheapRequests reports the median and 99th percentile of each kind, and returns the median of a write.
func timeCheapRequests(b *testing.B, s *servertest.Server, n network) time.Duration {
	requests := map[string]servertest.Request{
		"healthz": {Method: http.MethodGet, Path: "/healthz"},
		"query":   jsonRequest(learned+"/query", "{}"),
		"write":   csvRequest(learned+"/samples", n.table(1, 0).csv()),
		"gaps":    csvRequest(learned+"/samples", n.table(1, 0.2).csv()),
	}
	times := map[string][]time.Duration{}
	for b.Loop() {
		for kind, request := range requests {
			time.Sleep(time.Millisecond) // so that it finds the processors taken
			began := time.Now()
			s.Do(request)
			times[kind] = append(times[kind], time.Since(began))
		}
	}
	for kind, taken := range times {
		slices.Sort(taken)
		b.ReportMetric(taken[len(taken)/2].Seconds()*1000, kind+"-ms")
		b.ReportMetric(taken[len(taken)*99/100].Seconds()*1000, kind+"-p99-ms")
	}
	b.ReportMetric(s.PeakMegabytes(), "peak-MB")
	return times["write"][b.N/2]
}

// BenchmarkSearchesAtOnce times each of so many searches that are uploaded together, and outgrow the budget.
func BenchmarkSearchesAtOnce(b *testing.B) {
	upload := postCSV("/v1/structures?algorithm=chow_liu", small(b).table(100_000, 0).csv())
	bySize(b, []int{2, 20}, func(b *testing.B, clients int) time.Duration {
		s := servertest.Start(b, servertest.Options{Args: []string{"--max-total-query-bytes", "128MiB"}})
		for b.Loop() {
			together(b, s.URL, clients, clients, func(int) call { return upload })
		}
		b.ReportMetric(s.PeakMegabytes(), "peak-MB")
		return b.Elapsed() / time.Duration(b.N*clients)
	})
}

// BenchmarkUploadToAHugeModel times the same 100,000 rows, by the cells of the model.
func BenchmarkUploadToAHugeModel(b *testing.B) {
	const states = 7000
	rows := table{{"X", "Y"}}
	for row := range 100_000 {
		rows = append(rows, []string{fmt.Sprint("s", row%700), fmt.Sprint("s", row%states)})
	}
	upload := postCSV(learned+"/samples", rows.csv())
	bySize(b, []int{4_900_000, 49_000_000}, func(b *testing.B, cells int) time.Duration {
		s := startDefined(b, encode(model.Definition{Nodes: []model.NodeDefinition{
			{Name: "X", States: numbered("s", cells/states)},
			{Name: "Y", States: numbered("s", states), Parents: []string{"X"}},
		}}))
		took := medianOf(b, s.URL, func(int) call { return upload })
		b.ReportMetric(s.PeakMegabytes(), "peak-MB")
		return took
	})
}
