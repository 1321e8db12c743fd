package api

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/service"
)

const (
	loosePair = `{"name": "pair", "title": "Two",
		"nodes": [{"name": "A", "states": ["x", "y"], "position": [1, 2]}, {"name": "B", "states": ["p", "q"]}]}`
	pairRows = "A,B\nx,p\nx,p\ny,q\n"
	pairFile = `network n {} variable A { type discrete [2] {x, y}; } variable B { type discrete [2] {p, q}; }
		probability (A) { table 0.5, 0.5; } probability (B) { table 0.5, 0.5; }`
	gainA = `{"nodes": [{"name": "B", "parents": ["A"]}]}`
)

func (s *site) sendPairRows(line string) response {
	s.t.Helper()
	return s.ok(line, pairRows, "Content-Type", "text/csv")
}

func TestEveryRouteThatCreatesAModelCanKeepItsRows(t *testing.T) {
	s := newSite(t)
	s.ok("POST /v1/models?keep_rows=true", loosePair)
	s.ok("POST /v1/models?keep_rows=true&name=file&format=bif&tables=ignore", pairFile)
	s.sendPairRows("POST /v1/models/pair/samples")
	s.sendPairRows("POST /v1/models/file/samples")
	s.sendPairRows("POST /v1/structures?keep_rows=true&name=found&max_parents=0")
	s.ok("POST /v1/models/pair/copy", `{"name": "copy"}`)
	s.ok("POST /v1/models?name=restored", string(s.ok("GET /v1/models/pair/export", "").body))
	for _, name := range []string{"pair", "file", "found", "copy", "restored"} {
		s.ok("PATCH /v1/models/"+name, gainA)
		s.ok("GET /v1/models/"+name+"/tables?node=B", "").holds(`"counts":[[2,0],[0,1]]`)
		if kept := s.metric(`bayesd_kept_rows{model="` + name + `"}`); kept != 2 {
			t.Errorf("%s keeps %v rows", name, kept)
		}
	}
	s.do("PATCH /v1/models/pair", `{"keep_rows": false}`).refused(model.Invalid, "keep_rows")
}

func TestKeptRowsHaveALimitAndMustBeThereToRetract(t *testing.T) {
	s := newSite(t, func(limits *service.Limits, _ *Options) { limits.KeptBytes = service.Bytes(model.KeptBytes(2, 2)) })
	s.ok("POST /v1/models?keep_rows=true", loosePair)
	s.sendPairRows("POST /v1/models/pair/samples")
	s.sendPairRows("POST /v1/models/pair/samples")
	s.do("POST /v1/models/pair/samples", "A,B\nx,q\n", "Content-Type", "text/csv").refused(model.TooLarge, "holds 2")
	s.do("POST /v1/models/pair/retractions", "A,B\nx,q\n", "Content-Type", "text/csv").refused(model.Conflict, "kept row")
	s.expectRows("/v1/models/pair", 6)
}

func TestWithoutKeptRowsAParentIsGainedByCarrying(t *testing.T) {
	s := newSite(t)
	s.ok("POST /v1/models", loosePair)
	s.sendPairRows("POST /v1/models/pair/samples")
	s.do("PATCH /v1/models/pair", gainA).refused(model.Conflict, "carry", "keep_rows")
	s.do("POST /v1/models?name=other&keep_rows=true",
		string(s.ok("GET /v1/models/pair/export", "").body)).refused(model.Invalid)
	s.ok("PATCH /v1/models/pair", `{"nodes": [{"name": "B", "parents": ["A"], "carry": 10}]}`).
		holds(`"title":"Two"`, `"position":[1,2]`)
	s.ok("GET /v1/models/pair/tables?node=B", "").holds(`"counts":[[0,0],[0,0]]`, `"alpha":[[6,4],[6,4]]`)
}

func TestAModelIsReplacedOnlyOnTheVersionAskedFor(t *testing.T) {
	s := newSite(t)
	s.ok("POST /v1/models?name=other", loosePair)
	s.do("POST /v1/models?replace=true", loosePair, "If-Match", "*").refused(model.PreconditionFailed)
	s.ok("POST /v1/models?replace=true", loosePair)
	for i, request := range [][2]string{
		{"POST /v1/models?replace=true", loosePair},
		{"POST /v1/models?replace=true&name=pair&format=bif", pairFile},
		{"POST /v1/models/other/copy?replace=true", `{"name": "pair"}`},
		{"POST /v1/structures?replace=true&name=pair", pairRows},
		{"POST /v1/models/pair/samples", pairRows},
		{"POST /v1/models/pair/retractions", pairRows},
		{"POST /v1/models/pair/fit", `{}`},
		{"PATCH /v1/models/pair", `{}`},
		{"DELETE /v1/models/pair/samples", ""},
		{"DELETE /v1/models/pair", ""},
	} {
		line, body := request[0], request[1]
		media := cmp.Or(map[string]string{pairRows: "text/csv", pairFile: "application/octet-stream"}[body], mediaJSON)
		if without := strings.Replace(line, "replace=true", "replace=false", 1); without != line {
			s.do(without, body, "Content-Type", media).refused(model.Conflict, "replace")
		}
		tag := s.ok("GET /v1/models/pair", "").header.Get("ETag")
		if want := fmt.Sprintf(`"%d"`, i+1); tag != want {
			t.Fatalf("before %s the tag is %s, want %s", line, tag, want)
		}
		for _, stale := range []string{`"0"`, `"99", "other"`, "W/" + tag} {
			s.do(line, body, "Content-Type", media, "If-Match", stale).refused(model.PreconditionFailed)
		}
		s.do(line, body, "Content-Type", media, "If-Match", strings.Trim(tag, `"`)).refused(model.Malformed, "quotes")
		s.ok(line, body, "Content-Type", media, "If-Match", `"0", `+tag)
	}
	s.do("DELETE /v1/models/pair", "", "If-Match", `"1"`).refused(model.NotFound)
}

func TestATableAsCSVHasALinePerCell(t *testing.T) {
	s := newSite(t)
	s.ok("POST /v1/models", `{"name": "m", "nodes": [
		{"name": "A", "states": ["x, y", "=z"]}, {"name": "B", "states": ["p", "q"], "parents": ["A"]}]}`)
	s.ok("POST /v1/models/m/samples", "A,B\n=z,q\n", "Content-Type", "text/csv")
	const want = "A,B,count,alpha,probability\n\"x, y\",p,0,1,\n\"x, y\",q,0,1,\n'=z,p,0,1,0\n'=z,q,1,1,1\n"
	if got := s.ok("GET /v1/models/m/tables?node=B&estimate=mle", "", "Accept", "text/csv").body; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
	s.ok("GET /v1/models/m/tables?node=A&interval=0.5", "", "Accept", "text/csv").holds("probability,lower,upper\n")
	s.do("GET /v1/models/m/tables", "", "Accept", "text/csv").refused(model.Invalid, "one")
}

func TestUnknownLabelsCanBecomeStates(t *testing.T) {
	s := newSite(t)
	s.ok("POST /v1/models?keep_rows=true", loosePair)
	const add = "POST /v1/models/pair/samples?unknown=add"
	long := "A,B\nz10,p\n" + strings.Repeat("x,p\n", 100_000) + "z9,q\n Z9,Q\n"
	for range 2 {
		s.ok(add, long, "Content-Type", "text/csv", "Idempotency-Key", "k").
			holds(`"version":2,`, `"added_states":{"A":["Z9","z10"]}`)
	}
	s.ok("PATCH /v1/models/pair", gainA)
	s.ok("GET /v1/models/pair/tables?node=B", "").holds(`"counts":[[100000,0],[0,0],[0,2],[1,0]]`)
	if again := s.sendPairRows(add); strings.Contains(string(again.body), "added_states") {
		t.Errorf("got %s", again.body)
	}

	var many strings.Builder
	for i := range model.MaxStates {
		fmt.Fprintf(&many, "x,%d\n", i)
	}
	s.do(add, "A,B\n"+many.String(), "Content-Type", "text/csv").refused(model.TooLarge, "65000 states")
	s.do(add, "A,B\nnew,p\nx,p,q\n", "Content-Type", "text/csv").refused(model.Malformed)
	s.ok("PATCH /v1/models/pair", `{"nodes": [{"name": "B", "prior": {"alpha": [1, 2]}}]}`)
	s.do(add, "A,B\nx,new\n", "Content-Type", "text/csv").refused(model.Invalid, "alpha")
	s.do("POST /v1/models/pair/retractions?unknown=add", pairRows, "Content-Type", "text/csv").refused(model.Invalid)
	s.ok("GET /v1/models/pair", "").holds(`"version":5,`)
}

func TestASmallPatchThatMakesAHugeTableIsRefused(t *testing.T) {
	s := newSite(t, func(limits *service.Limits, _ *Options) { limits.TotalQueryBytes = 64 << 20 })
	nodes, names := []string{`{"name": "X", "states": ["a", "b"], "table": [[0.5, 0.5]]}`}, []string{}
	for i := range 30 {
		names = append(names, fmt.Sprintf(`"%d"`, i))
		nodes = append(nodes, `{"name": `+names[i]+`, "states": ["a", "b"]}`)
	}
	s.ok("POST /v1/models", `{"name": "m", "nodes": [`+strings.Join(nodes, ",")+`]}`)
	for parents, code := range map[int]model.Code{23: model.TooComplex, 30: model.TooLarge} {
		s.do("PATCH /v1/models/m", `{"nodes": [{"name": "X", "parents": [`+strings.Join(names[:parents], ",")+`]}]}`).
			refused(code)
	}
}

func TestValuesFollowTheirStatesIntoAnotherOrder(t *testing.T) {
	s := newSite(t)
	s.ok("POST /v1/models", `{"name": "prize", "nodes": [
		{"name": "Prize", "states": ["small", "large"], "values": [4, 100], "prior": {"alpha": [3, 1]}}]}`)
	s.ok("PATCH /v1/models/prize", `{"nodes": [{"name": "Prize", "states": ["large", "small"]}]}`)
	s.ok("POST /v1/models/prize/query", `{}`).holds(`"means":{"Prize":28}`)
}

func TestAPatchMayRepeatTheNameButNotChangeIt(t *testing.T) {
	s := newSite(t).withModels()
	s.ok("PATCH "+coin, `{"name": "coin", "title": "A coin"}`).holds(`"title":"A coin"`)
	s.do("PATCH "+coin, `{"name": "other"}`).refused(model.Invalid, "copy")
}

func TestStatesChangeWhereANodeHasNoListToMove(t *testing.T) {
	s := newSite(t)
	s.ok("POST /v1/models", `{"name": "m", "prior": {"alpha": [1, 2]}, "nodes": [
		{"name": "A", "states": ["x", "y"], "values": []}, {"name": "D", "kind": "decision", "states": ["a", "b", "c"]}]}`)
	s.ok("PATCH /v1/models/m", `{"nodes": [{"name": "A", "states": ["y", "x"]}]}`)
	s.ok("PATCH /v1/models/m", `{"nodes": [{"name": "D", "states": ["c", "b", "a"]}]}`)
	s.ok("PATCH /v1/models/m", `{"nodes": [{"name": "D", "states": ["c", "b", "a", "d"]}]}`)
	s.ok("GET /v1/models/m/tables", "").holds(`"alpha":[[2,1]]`)
}
