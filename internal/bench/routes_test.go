package bench

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"testing"

	"github.com/bayesd/bayesd/internal/netfile"
	"github.com/bayesd/bayesd/internal/servertest"
)

// BenchmarkRoutes times every route in every format, each on a new server with
// its default settings. x-floor is the time over that of moving the same bytes
// to and from a server that does nothing.
func BenchmarkRoutes(b *testing.B) {
	for _, size := range []struct {
		name    string
		network func(*testing.B) network
	}{{"small", small}, {"large", large}} {
		b.Run(size.name, func(b *testing.B) {
			n := size.network(b)
			s := suite{network: n, training: sync.OnceValue(func() []byte { return n.table(5000, 0).csv() })}
			b.Run("one", func(b *testing.B) {
				s.program(b)
				s.models(b)
				s.questions(b)
			})
			const usualCells = 1_000_000
			for _, times := range []int{1, 10} {
				b.Run(fmt.Sprintf("%dx", times), func(b *testing.B) { s.rows(b, times*usualCells/len(n.Nodes)) })
			}
		})
	}
}

type suite struct {
	network
	training func() []byte
}

// The model that every case finds, with tables learned from some rows, and one that a case may create.
const learned, other = "/v1/models/learned", "/v1/models/other"

// timed is the calls of one case, which take turns, and what undoes each off the clock.
type timed struct {
	calls []call
	undo  []call
}

func just(c call, undo ...call) timed { return timed{[]call{c}, undo} }

func (s suite) time(b *testing.B, name string, prepare func(b *testing.B, base string) timed) {
	b.Run(name, func(b *testing.B) {
		server := servertest.Start(b, servertest.Options{DB: b.TempDir() + "/bayesd.db"})
		post("/v1/models?name=learned", s.blank()).send(b, server.URL)
		postCSV(learned+"/samples", s.training()).send(b, server.URL)
		t, round, answerBytes := prepare(b, server.URL), 0, 0
		for ; b.Loop(); round++ {
			answerBytes = t.calls[round%len(t.calls)].send(b, server.URL)
			for _, c := range t.undo {
				b.StopTimer()
				c.send(b, server.URL)
				b.StartTimer()
			}
		}
		each := b.Elapsed().Seconds() / float64(round)
		b.ReportMetric(each/floor(b, t.calls[0].body, answerBytes).Seconds(), "x-floor")
		b.ReportMetric(float64(len(t.calls[0].body)+answerBytes)/1e6, "wire-MB")
		b.ReportMetric(server.PeakMegabytes(), "peak-MB")
	})
}

func (s suite) fixed(b *testing.B, name string, c call, undo ...call) {
	s.time(b, name, func(*testing.B, string) timed { return just(c, undo...) })
}

func (s suite) program(b *testing.B) {
	for _, path := range []string{"healthz", "readyz", "openapi.yaml", "metrics", "v1/limits", "v1/models", "v1/jobs"} {
		s.fixed(b, url.PathEscape(path), get("/"+path))
	}
	s.fixed(b, "console", get("/"))
}

func (s suite) models(b *testing.B) {
	s.fixed(b, "create", post("/v1/models?name=other", encode(s.definition)), remove(other))
	s.fixed(b, "get", get(learned))
	s.fixed(b, "graph", get(learned+"/graph"))
	s.fixed(b, "patch", call{method: http.MethodPatch, path: learned, body: []byte(`{"prior":{"alpha":2}}`)})
	s.fixed(b, "forget", remove(learned+"/samples"))
	copying := post(learned+"/copy", []byte(`{"name":"other"}`))
	s.fixed(b, "copy", copying, remove(other))
	s.time(b, "delete", func(b *testing.B, base string) timed {
		copying.send(b, base)
		return just(remove(other), copying)
	})
	s.fixed(b, "tables", get(learned+"/tables"))
	s.fixed(b, "tables-interval", get(learned+"/tables?interval=0.95"))
	for _, format := range append(netfile.WriteFormats(), "json") {
		s.fixed(b, "export-"+format, get(learned+"/export?format="+format))
	}
	for _, format := range append(netfile.ReadFormats(), "json") {
		s.time(b, "import-"+format, func(b *testing.B, base string) timed {
			file := get(learned+"/export?format="+format).fetch(b, base)
			return just(post("/v1/models?name=other&format="+format, file), remove(other))
		})
	}
	s.fixed(b, "samples-one-row", postCSV(learned+"/samples", s.table(1, 0).csv()))
}

// question is the JSON of a request that is made of evidence and other fields.
type question map[string]any

// questions sends new evidence each time, so that no plan is reused.
func (s suite) questions(b *testing.B) {
	for _, c := range []struct {
		name, route string
		oneTarget   bool
		fields      question
	}{
		{"query-target", "query", true, nil},
		{"query-all", "query", false, nil},
		{"query-target-interval", "query", true, question{"interval": 0.95}},
		{"query-all-interval", "query", false, question{"interval": 0.95}},
		{"mpe", "mpe", false, nil},
		{"simulate-given-evidence", "simulate", false, question{"rows": 1000}},
	} {
		s.time(b, c.name, func(*testing.B, string) (t timed) {
			for number := range 400_000 / len(s.Nodes) {
				target, evidence := s.evidence(number)
				request := question{"evidence": evidence}
				if maps.Copy(request, c.fields); c.oneTarget {
					request["targets"] = []string{target}
				}
				t.calls = append(t.calls, post(learned+"/"+c.route, encode(request)))
			}
			return t
		})
	}
}

func (s suite) rows(b *testing.B, rows int) {
	complete := sync.OnceValue(func() table { return s.table(rows, 0) })
	gappy := sync.OnceValue(func() table { return s.table(rows, 0.2) })
	for _, format := range bodyFormats {
		s.time(b, "samples-"+format.name, func(b *testing.B, _ string) timed {
			c := format.call(b, complete())
			c.method, c.path = http.MethodPost, learned+"/samples"+c.path
			return just(c)
		})
	}
	s.time(b, "retractions", func(b *testing.B, base string) timed {
		adding := postCSV(learned+"/samples", complete().csv())
		adding.send(b, base)
		return just(postCSV(learned+"/retractions", adding.body), adding)
	})
	s.answers(b, "", complete)
	s.answers(b, "-gaps", gappy)
	for _, format := range answerFormats {
		simulate := post(learned+"/simulate", encode(question{"rows": rows}))
		simulate.accept = format.media
		s.fixed(b, "simulate-"+format.name, simulate)
	}
	s.fixed(b, "draws", post(learned+"/draws", encode(question{"count": max(rows*len(s.Nodes)/s.Cells()/10, 1)})))
	s.time(b, "samples-gaps-fit-later", func(*testing.B, string) timed {
		return just(postCSV(learned+"/samples?fit=later", gappy().csv()), remove(learned+"/samples"))
	})
	s.time(b, "fit-5-steps", func(b *testing.B, base string) timed {
		postCSV(learned+"/samples?fit=later", gappy().csv()).send(b, base)
		return just(post(learned+"/fit", encode(question{"max_iterations": 5, "tolerance": 0, "accelerate": false})))
	})
	s.time(b, "structures", func(*testing.B, string) timed { return just(postCSV("/v1/structures", complete().csv())) })
}

func (s suite) answers(b *testing.B, suffix string, rows func() table) {
	hub := slices.MaxFunc(s.Order, func(x, y int) int { return len(s.Children[x]) - len(s.Children[y]) })
	for _, route := range [][2]string{
		{"predict", "predict?target=" + url.QueryEscape(s.Nodes[hub].Name)},
		{"impute", "impute"},
		{"score", "score?per_row=true"},
	} {
		for _, format := range answerFormats {
			s.time(b, route[0]+suffix+"-"+format.name, func(*testing.B, string) timed {
				c := postCSV(learned+"/"+route[1], rows().csv())
				c.accept = format.media
				return just(c)
			})
		}
	}
}
