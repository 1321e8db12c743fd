package api

import (
	"math"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/testkit"
)

const oil = "/v1/models/oil"

// The oil wildcatter (Raiffa, 1968), with a utility node that is not defined last.
const oilDefinition = `{"name":"oil","strength":20,"nodes":[
	{"name":"Oil","states":["dry","wet","soaking"],"table":[[0.5,0.3,0.2]]},
	{"name":"Test","kind":"decision","states":["yes","no"]},
	{"name":"Cost","kind":"utility","parents":["Test"],"utilities":[-10,0]},
	{"name":"Seismic","states":["closed","open","diffuse"],"parents":["Test","Oil"],"fixed":true,
	 "table":[[0.1,0.3,0.6],[0.3,0.4,0.3],[0.5,0.4,0.1],[0,1,0],[0,1,0],[0,1,0]]},
	{"name":"Drill","kind":"decision","states":["yes","no"],"parents":["Seismic"]},
	{"name":"Profit","kind":"utility","parents":["Drill","Oil"],"utilities":[-70,50,200,0,0,0]}]}`

func (s *site) withOil() *site {
	s.ok("POST /v1/models", oilDefinition)
	return s
}

type decideAnswer struct {
	Options            map[string]float64 `json:"options"`
	ValueOfInformation map[string]float64 `json:"value_of_information"`
}

func TestDecidingSurvivesABackupAndAnEdit(t *testing.T) {
	s := newSite(t).withOil()
	s.ok("POST /v1/models?name=twin", string(s.ok("GET "+oil+"/export", "").body))
	s.ok("PATCH /v1/models/twin", `{"nodes":[{"name":"Drill","states":["no","yes"]}],"rename":{"Cost":"Fee"}}`)
	for _, path := range []string{oil, "/v1/models/twin"} {
		answer := s.ok("POST "+path+"/decide", `{"value_of":["Oil"],"interval":0.9}`)
		answer.holds(`"decision":"Test"`, `"Test":{"given":[],"choices":["yes"]}`, `"given":["Test","Seismic"]`,
			`"probability_best":{"yes":`, `"interval_method":"exact"`)
		got := decoded[decideAnswer](answer)
		testkit.Close(t, path, []float64{got.Options["yes"], got.Options["no"], got.ValueOfInformation["Oil"]},
			[]float64{22.5, 20, 32.5}, 1e-12)
	}
	taken := s.ok("POST "+oil+"/decide", `{"do":{"Test":"no"},"evidence":{"Drill":"no"}}`)
	taken.holds(`"expected_utility":0,"policies":{}`)
	if strings.Contains(string(taken.body), "options") {
		t.Errorf("without an open decision: %s", taken.body)
	}
}

func TestBadQuestionsAboutADiagram(t *testing.T) {
	s := newSite(t).withOil()
	for _, c := range []struct{ route, body, cause string }{
		{"decide", `{"evidence":{"Seismic":"open"}}`, `decision "Test"`},
		{"decide", `{"value_of":["Seismic"]}`, `decision "Test"`},
		{"decide", `{"value_of":["Test"]}`, "open decision"},
		{"decide", `{"evidence":{"Test":["yes","no"]}}`, "exactly one state"},
		{"decide", `{"evidence":{"Cost":-10}}`, "utility node"},
		{"decide", `{"do":{"Test":"no","Drill":"no"},"interval":0.9}`, "none is open"},
		{"query", `{}`, "until it is taken"},
		{"mpe", `{"targets":["Seismic"]}`, `decision "Test"`},
		{"explain", `{"target":"Seismic"}`, `decision "Test"`},
		{"explain", `{}`, `"target" is required`},
		{"sensitivity", `{"target":"Test","state":"yes"}`, "until it is taken"},
		{"simulate", `{"rows":1,"do":{"Test":"no"}}`, "until it is taken"},
		{"draws", `{"nodes":["Test"]}`, "has no table"},
	} {
		s.do("POST "+oil+"/"+c.route, c.body).refused(model.Invalid, c.cause)
	}
	s.do("POST "+oil+"/sensitivity", `{"target":"Oil","state":"NA"}`).refused(model.UnknownState, "missing value")
	s.do("GET "+oil+"/tables?node=Drill", "").refused(model.Invalid, "has no table")
}

func TestOtherRoutesLeaveOutWhatADiagramLacks(t *testing.T) {
	s := newSite(t).withOil()
	for _, answer := range []response{
		s.ok("GET "+oil+"/tables?interval=0.9", ""),
		s.ok("POST "+oil+"/draws", `{}`),
		s.ok("POST "+oil+"/explain", `{"target":"Oil"}`),
		s.ok("POST "+oil+"/sensitivity", `{"target":"Oil","state":"dry","top":100}`),
	} {
		if text := string(answer.body); strings.Contains(text, "Drill") || strings.Contains(text, "Cost") {
			t.Errorf("%s gave %s", answer.what, text)
		}
	}
	s.ok("GET "+oil+"/graph?information=true", "").holds(`{"from":"Seismic","to":"Drill","compelled":true}`,
		`{"from":"Oil","to":"Profit","compelled":true}`, `{"from":"Oil","to":"Seismic","compelled":true}`)
	s.ok("POST "+oil+"/simulate", `{"rows":1,"hide":1,"evidence":{"Test":"no","Drill":"yes"}}`, "Accept", mediaCSV).
		holds("Oil,Test,Seismic,Drill\n", ",no,,yes")
}

func TestRowsShowEveryDecision(t *testing.T) {
	s := newSite(t).withOil()
	const rows = "Test,Seismic,Drill,Profit\nyes,open,yes,50\n" // without Oil, and with a utility's column
	s.ok("POST "+oil+"/samples", rows+",,,\n").holds(`"rows":1`, `"ignored_columns":["Profit"]`)
	scored := decoded[struct {
		LogLikelihood float64 `json:"log_likelihood"`
	}](s.ok("POST "+oil+"/score", "Test,Seismic,Drill\nno,open,no\n"))
	testkit.Close(t, "a row of decisions and what they make certain", []float64{scored.LogLikelihood}, []float64{0}, 1e-12)
	for _, route := range []string{"samples", "retractions", "predict?target=Oil", "impute", "score",
		"evaluate?target=Oil"} {
		for body, row := range map[string]int64{
			"Oil,Test,Drill\ndry,yes,no\ndry,yes,\ndry,,no\n":        2,
			"Oil,Test\ndry,yes\n":                                    1,
			`[{"Oil":"dry","Test":"no","Drill":"no"},{"Test":"no"}]`: 2,
		} {
			problem := s.do("POST "+oil+"/"+route, body).refused(model.Invalid, "every row must show")
			if problem.Row != row || problem.Node != "Drill" {
				t.Errorf("%s: %+v", route, problem)
			}
		}
	}
	s.do("POST "+oil+"/samples?unknown=missing", rows+"yes,open,maybe,0\n").refused(model.Invalid, "row 2")
	for _, route := range []string{"predict", "evaluate"} {
		s.do("POST "+oil+"/"+route+"?target=Drill", rows).refused(model.Invalid, "cannot be a target")
	}
	s.do("POST "+oil+"/fit", `{"start": {"Drill": [[0.5, 0.5]]}}`).refused(model.Invalid, "has no table")
	s.expectRows(oil, 1)
}

func TestExplainingTheLawn(t *testing.T) {
	s := newSite(t).withModels()
	// P(damp, no rain) = 0.8 × 0.3, and P(damp, rain) = 0.2 × 0.25.
	const rain = 0.05 / 0.29
	explained := decoded[struct {
		Marginal map[string]float64            `json:"marginal"`
		Entropy  float64                       `json:"entropy"`
		Without  map[string]map[string]float64 `json:"without"`
	}](s.ok("POST "+lawn+"/explain", `{"target":"rain","evidence":{"Grass":"damp"}}`))
	testkit.Close(t, "explanation",
		[]float64{explained.Marginal["true"], explained.Entropy, explained.Without["Grass"]["true"]},
		[]float64{rain, -rain*math.Log(rain) - (1-rain)*math.Log(1-rain), 0.2}, 1e-12)
	s.ok("POST "+lawn+"/sensitivity", `{"target":"Rain","state":"TRUE","evidence":{"Rain":true},"top":1}`).
		holds(`{"node":"Rain","row":0,"state":"false","value":0.8,"derivative":0,"at_0":1,"at_1":null}`)
	s.ok("POST "+lawn+"/mpe", `{"targets":["Rain"],"evidence":{"Grass":"damp"}}`).holds(`"states":{"Rain":"false"}`)
	s.ok("GET "+lawn+"/graph?information=true", "").holds(`"compelled":true,"information":0.`)
}

func TestAQueryWithDoNamesWhatLatentNodesLeaveOpen(t *testing.T) {
	s := newSite(t)
	s.ok("POST /v1/models", `{"name":"bow","nodes":[{"name":"U","states":["a","b"],"latent":true},
		{"name":"X","states":["a","b"],"parents":["U"]},{"name":"Y","states":["a","b"],"parents":["U","X"]}]}`)
	s.ok("POST /v1/models/bow/query", `{"do":{"X":"a"}}`).holds(`"unidentified":["U","Y"]`)
	s.ok("POST /v1/models/bow/query", `{"do":{"Y":"a"},"targets":["X"]}`).holds(`"unidentified":[]`)
	if seen := s.ok("POST /v1/models/bow/query", `{"evidence":{"X":"a"}}`); strings.Contains(string(seen.body), "unid") {
		t.Errorf("without do: %s", seen.body)
	}
}
