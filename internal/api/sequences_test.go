package api

import (
	"fmt"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/testkit"
)

const keptLog = "id,A,B\n1,x,p\n2,y,q\n1,y,p\n1,y,q\n2,x,q\n3,x,p\n"

func (s *site) countsOf(name string) string {
	s.t.Helper()
	return fmt.Sprint(decoded[struct {
		Tables map[string]struct {
			Counts [][]float64 `json:"counts"`
		} `json:"tables"`
	}](s.ok("GET /v1/models/"+name+"/tables", "")))
}

func TestKeptSequencesAreCountedAsIfTheModelHadAlwaysBeenSo(t *testing.T) {
	s := newSite(t)
	s.ok("POST /v1/models", `{"name": "kept", "keep_rows": true, "nodes": [
		{"name": "A", "states": ["x", "y"], "previous": ["A"]}, {"name": "B", "states": ["p", "q"]}]}`)
	s.ok("POST /v1/models/kept/samples?sequence=id", keptLog+"4,y,p\n4,y,p\n")
	s.ok("POST /v1/models/kept/retractions?sequence=id", "id,A,B\n4,y,p\n4,y,p\n")
	for _, node := range []string{
		`"name": "B", "parents": ["A"]`, `"name": "B", "previous": ["B"]`, `"name": "A", "previous": ["B", "A"]`,
		`"name": "A", "states": ["y", "x"], "previous": []`, `"name": "B", "parents": [], "previous": ["A"]`,
	} {
		s.ok("POST /v1/models?replace=true", string(s.ok("GET /v1/models/kept/export", "").body))
		definition := s.ok("PATCH /v1/models/kept", `{"nodes": [{`+node+`}]}`).body
		s.ok("POST /v1/models?replace=true&name=fresh", string(definition))
		s.ok("POST /v1/models/fresh/samples?sequence=id", keptLog)
		if got, want := s.countsOf("kept"), s.countsOf("fresh"); got != want {
			t.Errorf("after %s the counts are %s, want %s", node, got, want)
		}
	}
	s.ok("PATCH /v1/models/kept", `{"add": [{"name": "C", "states": ["0", "1"], "previous": ["C"]}]}`)
	s.ok("POST /v1/models?replace=true", string(s.ok("GET /v1/models/kept/export", "").body))
	s.ok("POST /v1/models/kept/retractions", "A,B\nx,p\n")
	s.ok("PATCH /v1/models/kept", `{"nodes": [{"name": "A", "previous": ["C"]}]}`).holds(`"pending_rows":5`, `"rows":5`)
}

func TestAKeptSequenceThatContinuesCannotGainWhatItsStepBeforeLacks(t *testing.T) {
	s := newSite(t)
	s.ok("POST /v1/structures?dynamic=true&sequence=id&keep_rows=true&name=kept&require=A@-1->A&max_parents=1"+
		"&forbid=B@-1->B", keptLog)
	s.ok("POST /v1/models/kept/samples?continues=true", "A,B\nx,p\ny,q\n")
	s.do("PATCH /v1/models/kept", `{"nodes": [{"name": "A", "previous": ["B"]}]}`).refused(model.Conflict, "continues")
	if steps := s.metric(`bayesd_kept_rows{model="kept"}`); steps != 7 {
		t.Errorf("%v steps are kept", steps)
	}
}

// In a chain that is observed, each step's prediction is one row of a table, and so follows a Beta distribution.
func TestIntervalsOfStepsAreThoseOfTheirTableRows(t *testing.T) {
	s := newSite(t)
	s.ok("POST /v1/models", `{"name": "chain", "nodes": [{"name": "A", "states": ["x", "y"], "previous": ["A"]}]}`)
	s.ok("POST /v1/models/chain/samples", "A\n"+strings.Repeat("x\nx\nx\ny\n", 5))
	results := decoded[struct {
		Results []struct {
			Intervals map[string]map[string][]float64 `json:"intervals"`
		} `json:"results"`
	}](s.ok("POST /v1/models/chain/predict?target=A&interval=0.9&sequence=id", "id,A\n1,x\n2,y\n1,y\n2,x\n")).Results
	for row, counts := range [][2]float64{{2, 1}, {2, 1}, {11, 6}, {5, 1}} {
		beta := distuv.Beta{Alpha: counts[0], Beta: counts[1]}
		want := []float64{beta.Quantile(0.05), beta.Quantile(0.95)}
		testkit.Close(t, fmt.Sprint("row ", row), results[row].Intervals["A"]["x"], want, 0.1*(want[1]-want[0]))
	}
}
