package api

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/service"
)

type queryAnswer struct {
	Marginals   map[string]map[string]float64 `json:"marginals"`
	LogEvidence float64                       `json:"log_evidence"`
}

func TestEveryFormOfEvidence(t *testing.T) {
	s := newSite(t).withModels()
	// Each case has P(evidence, no rain) and P(evidence, rain), worked out from the lawn's tables.
	for given, joint := range map[string][2]float64{
		`"evidence":{"Grass":"damp"}`:                            {0.8 * 0.3, 0.2 * 0.25},
		`"evidence":{" grass":"DAMP","Hose":null,"Rain":"NA"}`:   {0.8 * 0.3, 0.2 * 0.25},
		`"evidence":{"Gr\u0061ss":"\"wet\"","Hose":1.0}`:         {0.8 * 0.15, 0.2 * 0.45},
		`"evidence":{"Grass":["damp","damp"]}`:                   {0.8 * 0.3, 0.2 * 0.25},
		`"evidence":{"Grass":["dry","damp"]}`:                    {0.8 * 0.85, 0.2 * 0.35},
		`"evidence":{"Rain":true}`:                               {0, 0.2},
		`"evidence":{"Grass":"damp"},"do":{"Hose":1}`:            {0.8 * 0.6, 0.2 * 0.1},
		`"likelihood":{"Rain":{"true":4,"false":0.5}}`:           {0.4, 0.8},
		`"likelihood":{"Hose":{"0":2,"1":0}},"do":{"Rain":null}`: {0.8, 0.2},
	} {
		answer := decoded[queryAnswer](s.ok("POST "+lawn+"/query", `{"targets":["rain"],"log_evidence":true,`+given+"}"))
		total := joint[0] + joint[1]
		if len(answer.Marginals) != 1 || !near(answer.Marginals["Rain"]["true"], joint[1]/total) ||
			!near(answer.LogEvidence, math.Log(total)) {
			t.Errorf("%s gave %+v", given, answer)
		}
	}
	s.ok("POST "+lawn+"/mpe", `{"evidence":{"Grass":"\"wet\""}}`).
		holds(`"states":{"Rain":"false","Hose":"1","Grass":"\"wet\""}`)
	s.do("POST "+lawn+"/query", `{"evidence":{"Rain":false,"Hose":0,"Grass":"damp"}}`).refused(model.ImpossibleEvidence)
}

// star defines a class with many children, and observes all of them.
func star(children int) (definition, evidence string) {
	var nodes, observed []string
	for i := range children {
		nodes = append(nodes, fmt.Sprintf(`{"name":"Feature%d","states":["on","off"],"parents":["Class"]}`, i))
		observed = append(observed, fmt.Sprintf(`"Feature%d":"on"`, i))
	}
	return `{"name":"star","nodes":[{"name":"Class","states":["a","b"]},` + strings.Join(nodes, ",") + "]}",
		`"evidence":{` + strings.Join(observed, ",") + "}"
}

func TestEvidenceOnThousandsOfNodes(t *testing.T) {
	s := newSite(t)
	definition, evidence := star(5000)
	s.ok("POST /v1/models", definition, "Content-Type", "text/plain")
	answer := decoded[queryAnswer](s.ok("POST /v1/models/star/query",
		`{"targets":["Class"],"log_evidence":true,`+evidence+"}"))
	if !near(answer.LogEvidence/5000, math.Log(0.5)) {
		t.Errorf("got %+v", answer)
	}
}

func TestOnlyASeedRepeatsRandomAnswers(t *testing.T) {
	s := newSite(t, func(l *service.Limits, _ *Options) { l.QueryBytes = 16 })
	// Sampling is stratified, so among few nodes two seeds often give the same estimates.
	definition, _ := star(40)
	s.ok("POST /v1/models", definition)
	for route, fields := range map[string]string{
		"simulate": `"rows":200`, "draws": `"count":2`,
		"query": `"method":"sampling","samples":5000,"evidence":{"Feature0":"on"}`,
	} {
		ask := func(seed string) []byte { return s.ok("POST /v1/models/star/"+route, "{"+fields+seed+"}").body }
		seeded, unseeded := ask(`,"seed":0`), ask("")
		if !bytes.Equal(seeded, ask(`,"seed":0`)) || bytes.Equal(unseeded, ask("")) {
			t.Errorf("%s does not follow its seed", route)
		}
	}
}

type discard struct{ header http.Header }

func (d discard) Header() http.Header            { return d.header }
func (discard) Write(p []byte) (int, error)      { return len(p), nil }
func (discard) SetReadDeadline(time.Time) error  { return nil }
func (discard) SetWriteDeadline(time.Time) error { return nil }
func (discard) WriteHeader(status int) {
	if status != http.StatusOK {
		panic(status)
	}
}

func benchmarkRequest(b *testing.B, s *site, method, path, text string) {
	body := strings.NewReader(text)
	request := httptest.NewRequest(method, "http://localhost"+path, io.NopCloser(body))
	b.ReportAllocs()
	for b.Loop() {
		body.Reset(text)
		s.router.ServeHTTP(discard{http.Header{}}, request)
	}
}

func BenchmarkHealth(b *testing.B) { benchmarkRequest(b, newSite(b), http.MethodGet, "/healthz", "") }

func BenchmarkQuery(b *testing.B) {
	for name, c := range map[string]struct {
		nodes, observed int
		targets         string
	}{"one of 40": {40, 8, `"targets":["Class"],`}, "all of 1000": {1000, 200, ""}} {
		b.Run(name, func(b *testing.B) {
			s := newSite(b)
			definition, _ := star(c.nodes)
			_, evidence := star(c.observed)
			s.ok("POST /v1/models", definition)
			benchmarkRequest(b, s, http.MethodPost, "/v1/models/star/query", "{"+c.targets+evidence+"}")
		})
	}
}

func TestAnAnswerThatNoDrawMovesHasAnIntervalOfNoWidth(t *testing.T) {
	s := newSite(t)
	s.ok("POST /v1/models", `{"name": "m", "nodes": [
		{"name": "A", "states": ["a", "b"], "table": [[0, 1]], "strength": 3},
		{"name": "B", "states": ["x", "y"], "parents": ["A"]}]}`)
	s.ok("POST /v1/models/m/query", `{"targets": ["A"], "evidence": {"B": "x"}, "interval": 0.9}`).
		holds(`"intervals":{"A":{"a":[0,0],"b":[1,1]}}`)
}
