package api

import "testing"

func TestEveryRouteForRowsSaysHowItReadThem(t *testing.T) {
	s := newSite(t)
	s.ok("POST /v1/models", `{"name":"v","nodes":[{"name":"V1","states":["a","b"]},{"name":"V2","states":["x","y"]}]}`)
	const titled, bare = "A survey\nV1,V2\na,x\nb,y\nc,y\n", "a,x\nb,y\nc,y\n"
	for _, route := range []string{"samples?", "retractions?", "predict?", "impute?", "score?", "evaluate?target=V2&"} {
		line := "POST /v1/models/v/" + route + "unknown=missing"
		s.ok(line, titled).holds(`"unknown_cells":{"V1":1}`, `"skipped_lines":[1]`)
		s.ok(line+"&header=false", bare).holds(`"unknown_cells":{"V1":1}`, `"skipped_lines":[]`)
	}
	s.ok("POST /v1/models/v/impute?unknown=missing", titled).holds(`"unknown":["V1"]`)
	s.ok("POST /v1/structures", titled).holds(`"skipped_lines":[1]`, `"rows":3`)
	s.ok("POST /v1/structures?header=false", bare).holds(`"name":"V2"`, `"rows":3`)
}
