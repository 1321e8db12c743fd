package api

import (
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/go-chi/chi/v5"

	openapi "github.com/bayesd/bayesd/api"
	"github.com/bayesd/bayesd/internal/job"
	"github.com/bayesd/bayesd/internal/model"
)

var loadDescription = sync.OnceValues(func() (*openapi3.T,
	error) {
	return openapi3.NewLoader().LoadFromData(openapi.Document)
})

func theDescription(t testing.TB) *openapi3.T {
	t.Helper()
	document, err := loadDescription()
	if err != nil {
		t.Fatal(err)
	}
	return document
}

func operations(t testing.TB) map[string]*openapi3.Operation {
	all := map[string]*openapi3.Operation{}
	for path, item := range theDescription(t).Paths.Map() {
		for method, operation := range item.Operations() {
			all[method+" "+path] = operation
		}
	}
	return all
}

// checkAgainstDescription validates an answer, and a JSON request that was accepted.
func (s *site) checkAgainstDescription(request *http.Request, body string, r response) {
	s.t.Helper()
	document, pattern := theDescription(s.t), s.router.Find(chi.NewRouteContext(), request.Method, request.URL.Path)
	item := document.Paths.Value(pattern)
	if item == nil || item.GetOperation(request.Method) == nil {
		return
	}
	route := &routers.Route{Spec: document, Path: pattern, PathItem: item, Method: request.Method,
		Operation: item.GetOperation(request.Method)}
	asked := &openapi3filter.RequestValidationInput{Request: request, Route: route}
	answered := &openapi3filter.ResponseValidationInput{RequestValidationInput: asked, Status: r.status, Header: r.header}
	if err := openapi3filter.ValidateResponse(s.t.Context(), answered.SetBodyBytes(r.body)); err != nil {
		s.t.Errorf("%s: the answer %.500s departs from the description: %.1000v", r.what, r.body, err)
	}
	if r.status/100 != 2 {
		return
	}
	s.mutex.Lock()
	s.answered[request.Method+" "+pattern] = true
	s.mutex.Unlock()
	if request.Header.Get("Content-Type") == mediaJSON && route.Operation.RequestBody != nil {
		request.Body = io.NopCloser(strings.NewReader(body))
		if err := openapi3filter.ValidateRequestBody(s.t.Context(), asked, route.Operation.RequestBody.Value); err != nil {
			s.t.Errorf("%s was accepted, but departs from the description: %.1000v", r.what, err)
		}
	}
}

func TestTheDescriptionIsValid(t *testing.T) {
	if err := theDescription(t).Validate(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func TestRoutesAndDescriptionAgree(t *testing.T) {
	s, documented := newSite(t), operations(t)
	var served []string
	err := chi.Walk(s.router, func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		if method != http.MethodHead && pattern != "/assets/*" {
			served = append(served, method+" "+pattern)
		}
		return nil
	})
	if slices.Sort(served); err != nil || !slices.Equal(served, slices.Sorted(maps.Keys(documented))) {
		t.Fatalf("served %q, documented %q: %v", served, slices.Sorted(maps.Keys(documented)), err)
	}
	for _, r := range s.routes() {
		operation := documented[r.method+" "+r.pattern]
		var params []string
		for _, param := range operation.Parameters {
			if param.Value.In == openapi3.ParameterInQuery {
				params = append(params, param.Value.Name)
			}
		}
		if slices.Sort(params); !slices.Equal(params, r.params) {
			t.Errorf("%s takes %q, but %q are documented", operation.OperationID, r.params, params)
		}
		if open := operation.Security != nil; open != (r.needs == public) {
			t.Errorf("%s: the description is wrong about its token", operation.OperationID)
		}
		if keyed := operation.Parameters.GetByInAndName(openapi3.ParameterInHeader,
			"Idempotency-Key") != nil; keyed != (r.needs >= changing) {
			t.Errorf("%s: the description is wrong about Idempotency-Key", operation.OperationID)
		}
	}
}

func TestEveryCodeIsDocumented(t *testing.T) {
	codes := theDescription(t).Components.Schemas["Failure"].Value.Properties["code"].Value.Enum
	for _, code := range codes {
		if statusOf[model.Code(code.(string))] == 0 {
			t.Errorf("%v has no status", code)
		}
	}
	if len(codes) != len(statusOf) {
		t.Errorf("%d codes are documented, and %d have a status", len(codes), len(statusOf))
	}
}

func TestEveryOperationAnswersAsDescribed(t *testing.T) {
	s := newSite(t).withModels()
	for _, path := range []string{"/", "/healthz", "/readyz", "/openapi.yaml", "/metrics", "/v1/limits"} {
		s.ok("GET "+path, "")
	}
	s.ok("PATCH "+lawn, `{"nodes":[{"name":"Hose","fixed":true}]}`)
	s.ok("POST "+lawn+"/samples", lawnRows)
	s.ok("POST "+lawn+"/retractions", `[{"Rain":false,"Hose":0,"Grass":"dry","id":1}]`)
	s.ok("POST "+lawn+"/samples", lawnGaps, "Prefer", "respond-async")
	fitted := decoded[job.Job](s.ok("POST "+lawn+"/fit", `{"max_iterations":3,"start":{"Rain":[[0.5,0.5]]}}`))
	s.ok("POST "+lawn+"/fit", "", "Prefer", "respond-async")
	s.ok("POST /v1/structures?name=found&edge_probabilities=true&algorithm=mcmc", lawnRows)
	s.ok("POST /v1/structures?name=gappy", lawnRows+",0,dry\n")
	s.ok("GET /v1/jobs/"+fitted.ID, "")
	s.ok("DELETE /v1/jobs/"+fitted.ID, "")
	for _, path := range []string{
		"/v1/jobs", "/v1/models", lawn, lawn + "/export", lawn + "/export?format=bif", lawn + "/export?format=xdsl",
		lawn + "/export?format=dot",
		lawn + "/graph?blanket=Rain&from=Rain&to=Hose", lawn + "/tables?interval=0.9", coin + "/tables?estimate=mle",
	} {
		s.ok("GET "+path, "")
	}
	s.ok("POST "+lawn+"/query",
		`{"evidence":{"Grass":["dry","damp"]},"do":{"Hose":1},"joint":true,"log_evidence":true,"interval":0.9}`)
	s.ok("POST "+lawn+"/query", `{"likelihood":{"Rain":{"false":1,"true":2}},"method":"sampling","samples":100}`)
	s.ok("POST "+lawn+"/mpe", `{}`)
	s.ok("POST "+lawn+"/explain", `{"target":"Rain","evidence":{"Grass":"dry"}}`)
	s.ok("POST "+lawn+"/sensitivity", `{"target":"Rain","state":"true","evidence":{"Grass":"dry"}}`)
	s.withOil().ok("POST "+oil+"/decide", `{"value_of":["Oil"],"interval":0.9,"seed":1}`)
	s.withMachine().ok("POST "+machine+"/forecast?sequence=id", machineLog)
	s.ok("POST "+machine+"/unroll", `{"name":"week","steps":7}`)
	s.ok("POST "+lawn+"/draws", `{"count":2}`)
	for _, media := range []string{mediaJSON, mediaCSV, mediaNDJSON} {
		for _, route := range []string{"predict?keep=id&interval=0.9", "impute", "score", "score?per_row=true"} {
			s.ok("POST "+lawn+"/"+route, "id,Rain,Hose,Grass\n1,,0,dry\n2,false,0,damp\n", "Accept", media)
		}
		s.ok("POST "+lawn+"/simulate", `{"rows":5,"hide":0.5}`, "Accept", media)
	}
	s.ok("POST "+lawn+"/evaluate?target=Rain", "Rain,Hose,Grass\n,0,dry\nfalse,0,dry\n")
	s.ok("POST "+lawn+"/copy", `{"name":"pinned"}`)
	s.ok("DELETE "+lawn+"/samples", "")
	s.ok("DELETE "+lawn, "")
	for name := range operations(t) {
		if !s.answered[name] {
			t.Errorf("%s was not tried", name)
		}
	}
}

// The answers above pass only if the validator can fail at all.
func TestTheDescriptionRefusesAnUndocumentedField(t *testing.T) {
	operation := operations(t)["POST /v1/models/{name}/mpe"]
	schema := operation.Responses.Status(http.StatusOK).Value.Content[mediaJSON].Schema.Value
	answer := map[string]any{"version": 1.0, "pending_rows": 0.0, "states": map[string]any{}, "log_probability": 0.0}
	if err := schema.VisitJSON(answer, openapi3.EnableJSONSchema2020()); err != nil {
		t.Fatal(err)
	}
	answer["surprise"] = true
	if schema.VisitJSON(answer, openapi3.EnableJSONSchema2020()) == nil {
		t.Error("an undocumented field passed")
	}
}
