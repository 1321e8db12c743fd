package api

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/testkit"
)

// rawRows has an id, a number, and a label that the number gives away.
func rawRows() string {
	rows := "id,Size,Kind\n"
	for i := range 120 {
		rows += fmt.Sprintf("P%d,%d.5,%s\n", i, i%40, []string{"small", "large"}[i%40/20])
	}
	return rows
}

func TestARawTableBecomesAModelThatTakesMoreOfIt(t *testing.T) {
	s := newSite(t)
	s.ok("POST /v1/structures?name=raw&target=Kind", rawRows(), "Content-Type", mediaCSV).holds(
		`"id":{"use":"skipped","reason":"few rows share a value`, `"Size":{"use":"binned","information":0.693`,
		`"evaluation":{"rows":120,`, `"ignore":["id"]`, `"prior":{"learned":true}`)
	s.ok("POST /v1/models/raw/evaluate?target=Kind", rawRows(), "Content-Type", mediaCSV).holds(`"accuracy":1,`)
	s.ok("POST /v1/models/raw/samples", "id,Size\nQ1,1e6\n", "Content-Type", mediaCSV).holds(`"ignored_columns":["id"]`)
	s.ok("POST /v1/structures?cuts=Size:10,30&states=id&bdeu=2", rawRows(), "Content-Type", mediaCSV).holds(
		`"cuts":[10,30],"values":[5,20,35]`, `"id":{"use":"states"}`, `"prior":{"bdeu":2}`)
	for query, cause := range map[string]string{
		"target=id": "ids", "target=Kind&folds=1": "folds", "folds=3": "target", "alpha=1&bdeu=1": "one of",
		"cuts=Size:ten": "Age:18,65", "cuts=Kind:1": "only numbers", "states=Size&ignore=Size": "once",
	} {
		s.do("POST /v1/structures?"+query, rawRows(), "Content-Type", mediaCSV).refused(model.Invalid, cause)
	}
}

func TestValuesGiveMeansAndAnRMSE(t *testing.T) {
	s := newSite(t)
	s.ok("POST /v1/models", `{"name": "valued", "nodes": [{"name": "A", "states": ["x", "y"]},
		{"name": "B", "states": ["low", "high"], "cuts": [5], "values": [2, 10], "parents": ["A"],
		 "prior": {"alpha": [[3, 1], [1, 1]]}}]}`)
	const path, rows = "POST /v1/models/valued/", "A,B\nx,1\ny,high\n"
	s.ok(path+"query", `{"evidence": {"A": "x"}}`).holds(`"means":{"B":4}`)
	s.ok(path+"predict?target=B&interval=0.5", rows, "Content-Type", mediaCSV).holds(
		`"means":{"B":6},"intervals":{"B":{"low":[0.2`)
	lines := s.ok(path+"predict?target=B&interval=0.5", rows, "Content-Type", mediaCSV, "Accept", mediaCSV).body
	header := "B,P(B=low),P(B=high),mean(B),lower(B=low),upper(B=low),lower(B=high),upper(B=high),error\n"
	var lower, upper float64
	results := strings.TrimPrefix(string(lines), header)
	if _, err := fmt.Sscanf(results, "low,0.75,0.25,4,%g,%g", &lower, &upper); err != nil {
		t.Fatalf("got %s: %v", lines, err)
	}
	testkit.Close(t, "quartiles of Beta(3, 1)", []float64{lower, upper}, []float64{math.Cbrt(0.25), math.Cbrt(0.75)}, 1e-6)
	evaluated := s.ok(path+"evaluate?target=B", rows, "Content-Type", mediaCSV)
	evaluated.holds(fmt.Sprint(`"rmse":`, math.Sqrt((3*3+4*4)/2.0)))
	s.do("POST /v1/models", `{"name": "bad", "nodes": [{"name": "A", "states": ["x", "y"], "values": [1, 2, 3]}]}`).
		refused(model.Invalid, "values")
}

func TestATotalLineIsNoCaseToEvaluate(t *testing.T) {
	s := newSite(t)
	s.ok("POST /v1/models", `{"name": "sales", "ignore": ["Shop"], "nodes": [
		{"name": "Sales", "states": ["low", "high"], "cuts": [5], "values": [2, 8]}]}`)
	answer := s.ok("POST /v1/models/sales/evaluate?target=Sales", "Shop,Sales\na,2\nb,8\nTotal,10\n")
	answer.holds(`"rmse":3,`)
	answer.holds(`"skipped_lines":[4]`)
}
