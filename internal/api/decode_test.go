package api

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/service"
)

func TestBadRequestsNameTheirCause(t *testing.T) {
	s := newSite(t, func(l *service.Limits, _ *Options) {
		l.Draws, l.SimulatedRows, l.Samples, l.FitIterations = 10, 10, 10, 10
	}).withModels()
	const query = "POST " + lawn + "/query"
	for _, c := range []struct {
		line, body string
		code       model.Code
		words      []string
	}{
		{query, `{"evidense":{}}`, model.Invalid, []string{`"evidense"`, `"evidence"`}},
		{query, `{"joint":true,"joint":false}`, model.Invalid, []string{`"joint"`, "twice"}},
		{query, `{"joint":"yes"}`, model.Invalid, []string{"/joint", "true or false"}},
		{query, `{"targets":{"Rain":1}}`, model.Invalid, []string{"/targets", "a list"}},
		{query, `{"seed":-1}`, model.Invalid, []string{"/seed", "from 0"}},
		{query, `{"interval":95}`, model.Invalid, []string{"interval", "below 1"}},
		{query, `{"method":"guess"}`, model.Invalid, []string{"guess", `"sampling"`}},
		{query, `{"samples":5}`, model.Invalid, []string{"sampling"}},
		{query, `{"method":"sampling","samples":11}`, model.TooLarge, []string{"--max-samples"}},
		{query, "{\n\"joint\":tru}", model.Malformed, []string{"line 2"}},
		{query, `{"evidence":{"Rain":`, model.Malformed, []string{"ends too early"}},
		{query, `{"evidence":{"Rain":["true"}}`, model.Malformed, nil},
		{query, `{} {}`, model.Malformed, nil},
		{query, "{\"evidence\":{\"Rain\":\"\xe9\"}}", model.Malformed, []string{"charset"}},
		{query, `[]`, model.Invalid, []string{"an object"}},
		{query, `{"evidence":[]}`, model.Invalid, []string{"/evidence", "an object"}},
		{query, `{"evidence":{"Snow":1}}`, model.UnknownNode, []string{"Snow", "Rain"}},
		{query, `{"evidence":{"Hose":2}}`, model.UnknownState, []string{"Hose", `"2"`}},
		{query, `{"evidence":{"Rain":true,"rain":null}}`, model.Invalid, []string{"Rain", `"evidence"`, "twice"}},
		{query, `{"evidence":{"Rain":true,"Rain":true}}`, model.Invalid, []string{"Rain", "twice"}},
		{query, `{"evidence":{},"evidence":{}}`, model.Invalid, []string{"evidence", "twice"}},
		{query, `{"evidence":{"Rain":[]}}`, model.Invalid, []string{"empty"}},
		{query, `{"evidence":{"Rain":[true,null]}}`, model.Invalid, []string{"missing"}},
		{query, `{"evidence":{"Rain":{"true":1}}}`, model.Invalid, []string{"Rain", "an object"}},
		{query, `{"do":{"Rain":[true]}}`, model.Invalid, []string{"Rain", "a list"}},
		{query, `{"do":{"Rain":true},"evidence":{"Rain":true}}`, model.Invalid, []string{"Rain"}},
		{query, `{"likelihood":{"Rain":{"true":1}}}`, model.Invalid, []string{`"false"`}},
		{query, `{"likelihood":{"Rain":{"true":1,"TRUE":1}}}`, model.Invalid, []string{"twice"}},
		{query, `{"likelihood":{"Rain":{"true":1,"false":-1}}}`, model.Invalid, []string{"-1"}},
		{query, `{"likelihood":{"Rain":{"true":1,"false":1e999}}}`, model.Invalid, []string{"finite"}},
		{query, `{"targets":["Rain","RAIN"]}`, model.Invalid, []string{`"targets"`, "twice"}},
		{query + "?targets=Rain", "", model.Invalid, []string{"takes none"}},
		{"POST " + lawn + "/simulate", "", model.Invalid, []string{`"rows" is required`}},
		{"POST " + lawn + "/simulate", `{"rows":1.5}`, model.Invalid, []string{"whole number", "1.5"}},
		{"POST " + lawn + "/simulate", `{"rows":11}`, model.TooLarge, []string{"--max-simulated-rows"}},
		{"POST " + lawn + "/draws", `{"count":11}`, model.TooLarge, []string{"--max-draws"}},
		{"POST " + lawn + "/fit", `{"max_iterations":11}`, model.TooLarge, []string{"--max-fit-iterations"}},
		{"POST " + lawn + "/fit", `{"max_iterations":0}`, model.Invalid, []string{"at least 1"}},
		{"POST " + lawn + "/fit", `{"start":{"Rain":[[1,1]]}}`, model.Invalid, []string{"Rain", "starting table"}},
		{"POST " + lawn + "/samples?fadee=1", lawnRows, model.Invalid, []string{`"fadee"`, `"fade"`}},
		{"POST " + lawn + "/samples?fade=1&fade=1", lawnRows, model.Invalid, []string{"once"}},
		{"POST " + lawn + "/samples?fade=NaN", lawnRows, model.Invalid, []string{"finite number"}},
		{"POST " + lawn + "/samples?fade=2", lawnRows, model.Invalid, []string{"at most 1"}},
		{"POST " + lawn + "/samples?weight=", lawnRows, model.Invalid, []string{"no value"}},
		{"POST " + lawn + "/samples?fade=%zz", lawnRows, model.Malformed, nil},
		{"GET " + lawn + "/tables?node=%ff", "", model.UnknownNode, nil},
		{"GET " + lawn + "/graph?from=Rain", "", model.Invalid, []string{`"to"`}},
		{"GET " + lawn + "/graph?from=Rain&to=Rain", "", model.Invalid, []string{"twice"}},
		{"GET " + lawn + "/export?format=pdf", "", model.Invalid, []string{`"json"`, `"dot"`}},
		{"POST /v1/models", `{"name":"a","nodes":[{"name":"A","parnets":[]}]}`, model.Invalid,
			[]string{`"parnets"`, "/nodes/0", `"parents"`}},
		{"POST /v1/models", `{"name":"a","nodes":[{"name":"A","table":[[null]]}]}`, model.Invalid,
			[]string{"/nodes/0/table/0"}},
		{"POST /v1/models", `{"nodes":[]}`, model.Invalid, []string{"name"}},
		{"POST /v1/models", "network x {}", model.Malformed, []string{`"format"`, `"bif"`}},
		{"POST /v1/models?format=bif", "network x {}", model.Invalid, []string{`"name"`}},
		{"POST /v1/models?alpha=2", coinJSON, model.Invalid, []string{`"format"`}},
		{"POST /v1/structures?require=Rain", lawnRows, model.Invalid, []string{"A->B"}},
		{"POST /v1/structures?forbid=Rain->Snow", lawnRows, model.UnknownNode, []string{"Snow"}},
		{"POST /v1/structures?bin=Rain", lawnRows, model.Invalid, []string{"Age:4"}},
	} {
		s.do(c.line, c.body).refused(c.code, c.words...)
	}
	s.ok("GET "+lawn, "").holds(`"version":1,`)
}

func TestJSONAsPeopleSendIt(t *testing.T) {
	s := newSite(t).withModels()
	for _, body := range []string{"", " \r\n", "{}", "null", "\ufeff{}", "\xff\xfe{\x00}\x00",
		`{"evidence":null,"targets":null,"interval":null}`} {
		s.ok("POST "+coin+"/query", body, "Content-Type", "application/x-www-form-urlencoded").holds(`"heads":0.5`)
	}
}

func TestALoneNameIsAListOfOne(t *testing.T) {
	s := newSite(t).withModels()
	asR := []string{"Content-Type", "text/plain"} // the description has only the lists
	for _, c := range [][3]string{
		{lawn + "/query", `{"targets":"Rain"}`, `{"targets":["Rain"]}`},
		{lawn + "/draws", `{"seed":1,"nodes":"Hose"}`, `{"seed":1,"nodes":["Hose"]}`},
	} {
		s.ok("POST "+c[0], c[1], asR...).holds(string(s.ok("POST "+c[0], c[2]).body))
	}
	const definition = `{"name":"r","nodes":[{"name":"A","states":"a"},{"name":"B","states":["x","y"],"parents":"A"}]}`
	s.ok("POST /v1/models", definition, asR...).holds(`"states":["a"]`, `"parents":["A"]`)
	s.ok("PATCH /v1/models/r", `{"nodes":[{"name":"B","parents":"A"}]}`, asR...)
}

// oddJSON generates JSON from the words of the interface, so that much of it gets past the first check.
func oddJSON(names []string, depth int) *rapid.Generator[string] {
	scalar := rapid.SampledFrom(strings.Fields(`null true false 0 1 2 -1 0.5 1e-320 1e308 1e999 "" "Rain" "Hose" ` +
		`"true" "sampling" [] {}`))
	if depth == 0 {
		return scalar
	}
	inner := oddJSON(strings.Fields("Rain Hose Grass true false 0 1 name alpha table states"), depth-1)
	member := rapid.Custom(func(t *rapid.T) string {
		return `"` + rapid.SampledFrom(names).Draw(t, "name") + `":` + inner.Draw(t, "value")
	})
	object := rapid.Map(rapid.SliceOfN(member, 1, 3),
		func(members []string) string { return "{" + strings.Join(members, ",") + "}" })
	list := rapid.Map(rapid.SliceOfN(inner, 1, 3),
		func(items []string) string { return "[" + strings.Join(items, ",") + "]" })
	return rapid.OneOf(object, scalar, list)
}

func TestNoJSONIsAnInternalError(t *testing.T) {
	s := newSite(t).withModels()
	for line, fields := range map[string]string{
		"POST " + lawn + "/query":    "targets evidence likelihood do joint log_evidence interval method samples seed",
		"POST " + lawn + "/mpe":      "evidence likelihood do",
		"POST " + lawn + "/simulate": "rows evidence do hide seed",
		"POST " + lawn + "/draws":    "count nodes seed",
		"POST " + lawn + "/fit":      "max_iterations tolerance accelerate start restarts seed",
		"POST " + lawn + "/copy":     "name",
		"PATCH " + lawn:              "prior strength nodes",
		"POST /v1/models?name=odd":   "prior strength nodes fit data format_version",
	} {
		method, path, _ := strings.Cut(line, " ")
		bodies := oddJSON(strings.Fields(fields), 3)
		rapid.Check(t, func(t *rapid.T) {
			body, answer := bodies.Draw(t, "body"), httptest.NewRecorder()
			s.router.ServeHTTP(answer, httptest.NewRequest(method, "http://localhost"+path, strings.NewReader(body)))
			if answer.Code >= http.StatusInternalServerError {
				t.Fatalf("%s %s: %s\n%s", line, body, answer.Body, s.log)
			}
		})
	}
}

func TestACountMayBeSpelledAsAFloat(t *testing.T) {
	s := newSite(t).withModels()
	want := s.ok("POST "+lawn+"/simulate", `{"rows":20,"seed":1}`).body
	for _, rows := range []string{"20.0", "2e+01"} {
		s.ok("POST "+lawn+"/simulate", `{"rows":`+rows+`,"seed":1}`).holds(string(want))
	}
	s.ok("POST "+lawn+"/fit", `{"max_iterations":2.0,"restarts":1e0}`)
	s.do("POST "+lawn+"/simulate", `{"rows":1e300}`).refused(model.TooLarge, "--max-simulated-rows")
	s.do("POST "+lawn+"/simulate", `{"rows":"20"}`).refused(model.Invalid, "/rows", "whole number")
}

func TestTheFixedLimitsAreListed(t *testing.T) {
	newSite(t).ok("GET /v1/limits", "").holds(`"max_joint_cells":{"value":4194304`,
		`"max_structure_columns":{"value":4096`, `"max_exact_structure_columns":{"value":20`)
}

func TestEmptyRowsDoNotChangeAStructure(t *testing.T) {
	s := newSite(t)
	type found struct {
		Result struct {
			Score float64 `json:"score"`
		} `json:"result"`
	}
	for query, rows := range map[string][2]string{
		"":          {lawnRows, ",,\n"},
		"?weight=w": {"A,B,w\nx,u,9\ny,v,7\nx,,2\n", ",,5\n"},
	} {
		want := decoded[found](s.ok("POST /v1/structures"+query, rows[0]))
		if got := decoded[found](s.ok("POST /v1/structures"+query, rows[0]+strings.Repeat(rows[1], 50))); got != want ||
			got.Result.Score == 0 {
			t.Errorf("%q: got %v, want %v", rows[0], got, want)
		}
	}
}
