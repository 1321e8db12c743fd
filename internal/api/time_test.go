package api

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

const (
	machine     = "/v1/models/machine"
	machineJSON = `{"name": "machine", "nodes": [
		{"name": "Part", "states": ["sound", "broken"], "previous": ["Part"], "table": [[0.75, 0.25], [0, 1]],
		 "fixed": true, "initial": {"table": [[0.9, 0.1]], "fixed": true}},
		{"name": "Noise", "states": ["low", "high"], "parents": ["Part"], "previous": ["Noise"]}]}`
	machineLog = "id,Part,Noise\nb,sound,low\na,sound,high\nb,sound,high\na,broken,high\nb,broken,low\nc,broken,low\n"
)

func (s *site) withMachine() *site {
	s.ok("POST /v1/models", machineJSON)
	s.ok("POST "+machine+"/samples?sequence=id", machineLog)
	return s
}

type marginalsByName = map[string]map[string]float64

type stepResult struct {
	Sequence      string            `json:"sequence"`
	Step          int               `json:"step"`
	Marginals     marginalsByName   `json:"marginals"`
	States        map[string]string `json:"states"`
	LogLikelihood float64           `json:"log_likelihood"`
	Error         string            `json:"error"`
}

func (s *site) steps(route, rows string) []stepResult {
	answer := decoded[struct {
		Results   []stepResult `json:"results"`
		Forecasts []stepResult `json:"forecasts"`
	}](s.ok("POST "+machine+"/"+route, rows))
	return append(answer.Results, answer.Forecasts...)
}

func TestInterleavedSequencesAreCountedWithTheirFirstStepsApart(t *testing.T) {
	s := newSite(t).withMachine()
	counted := func() {
		t.Helper()
		for node, counts := range map[string]string{
			"Part@0": "[[2,1]]", "Part": "[[1,2],[0,0]]", "Noise@0": "[[1,1],[1,0]]", "Noise": "[[0,1],[0,0],[0,0],[1,1]]",
		} {
			s.ok("GET "+machine+"/tables?node="+node, "").holds(`"counts":` + counts)
		}
		s.expectRows(machine, 6)
	}
	counted()
	s.ok("DELETE "+machine+"/samples", "")
	s.ok("POST "+machine+"/samples?sequence=id", "id,Part,Noise\nb,sound,low\na,sound,high\nc,broken,low\n")
	rest := "id,Part,Noise\nb,sound,low\na,sound,high\nb,sound,high\na,broken,high\nc,broken,low\nb,broken,low\n"
	s.ok("POST "+machine+"/samples?sequence=id&continues=true", rest).holds(`"rows":3`)
	counted()
	s.ok("POST "+machine+"/retractions?sequence=id&continues=true", rest)
	s.expectRows(machine, 3)
}

// The sequences span several blocks, and every step's Noise follows from the one before it in its own sequence.
func TestLongInterleavedSequencesKeepTheirOwnStepBefore(t *testing.T) {
	s := newSite(t)
	s.ok("POST /v1/models", machineJSON)
	var rows strings.Builder
	random, steps := nettest.Random(1), make([]int, 50)
	for range 1000 {
		id := random.IntN(len(steps))
		for range 1 + random.IntN(60) {
			fmt.Fprintf(&rows, "%d,broken,%s\n", id, []string{"low", "high"}[steps[id]%2])
			steps[id]++
		}
	}
	rises, falls := 0, 0
	for _, count := range steps {
		rises, falls = rises+count/2, falls+(count-1)/2
	}
	s.ok("POST "+machine+"/samples?sequence=id", "id,Part,Noise\n"+rows.String())
	s.ok("GET "+machine+"/tables?node=Noise", "").holds(fmt.Sprintf(`"counts":[[0,0],[0,%d],[0,0],[%d,0]]`, rises, falls))
}

func TestEveryRouteAgreesWithTheUnrolledModel(t *testing.T) {
	s := newSite(t).withMachine()
	s.ok("POST "+machine+"/unroll", `{"name": "unrolled", "steps": 4}`)
	const rows = "id,Part,Noise\nother,,high\nx,,low\nother,,\nx,,\nx,,high\n"
	type answer struct {
		Marginals   marginalsByName   `json:"marginals"`
		States      map[string]string `json:"states"`
		LogEvidence float64           `json:"log_evidence"`
	}
	query := func(evidence string) answer {
		return decoded[answer](s.ok("POST /v1/models/unrolled/query", `{"log_evidence": true, "evidence": {`+evidence+`}}`))
	}
	first, all := query(`"Noise@0": "low"`), query(`"Noise@0": "low", "Noise@2": "high"`)
	forecast := s.steps("forecast?sequence=id&target=Part", rows)
	testkit.Close(t, "filtering, hiding, smoothing, forecasting and scoring", []float64{
		s.steps("predict?sequence=id", rows)[3].Marginals["Part"]["broken"],
		s.steps("predict?sequence=id&target=Noise", rows)[4].Marginals["Noise"]["high"],
		s.steps("predict?sequence=id&target=Part&smooth=true", rows)[1].Marginals["Part"]["broken"],
		forecast[1].Marginals["Part"]["broken"],
		s.steps("score?sequence=id&per_row=true", rows)[4].LogLikelihood,
	}, []float64{
		first.Marginals["Part@1"]["broken"],
		first.Marginals["Noise@2"]["high"],
		all.Marginals["Part@0"]["broken"],
		all.Marginals["Part@3"]["broken"],
		all.LogEvidence - first.LogEvidence,
	}, 1e-12)
	if len(forecast) != 2 || forecast[1].Sequence != "x" || forecast[1].Step != 1 {
		t.Errorf("got the forecasts %+v", forecast)
	}

	s.ok("POST "+machine+"/unroll?replace=true", `{"name": "unrolled", "steps": 3}`)
	best := decoded[answer](s.ok("POST /v1/models/unrolled/mpe", `{"evidence": {"Noise@0": "low", "Noise@2": "high"}}`))
	path := s.steps("impute?sequence=id", rows)
	for step, row := range []int{1, 3, 4} {
		for node, state := range path[row].States {
			if want := best.States[fmt.Sprintf("%s@%d", node, step)]; state != want {
				t.Errorf("%s at step %d is %s, want %s", node, step, state, want)
			}
		}
	}

	type losses struct {
		LogLoss float64 `json:"log_loss"`
	}
	evaluated := decoded[struct {
		LogLoss  float64 `json:"log_loss"`
		Baseline losses  `json:"baseline"`
	}](s.ok("POST "+machine+"/evaluate?target=Noise", "Part,Noise\n,low\n,\n,high\n"))
	testkit.Close(t, "log-loss and its baseline", []float64{evaluated.LogLoss, evaluated.Baseline.LogLoss},
		[]float64{-all.LogEvidence / 2, math.Ln2}, 1e-12)
}

func TestAnImpossibleStepFailsWhatRestsOnIt(t *testing.T) {
	s := newSite(t).withMachine()
	const rows = "id,Part,Noise\nbad,broken,low\ngood,,low\nbad,sound,low\nbad,,low\n"
	for route, want := range map[string]string{
		"predict?target=Noise": "..!!", "predict?target=Part": "...!", "score?per_row=true": "..!!",
		"predict?smooth=true": "!.!!", "impute?header=true": "!.!!", "forecast?steps=2": "!!..",
	} {
		got := ""
		for _, result := range s.steps(route+"&sequence=id", rows) {
			got += map[string]string{"": ".", "impossible_evidence": "!"}[result.Error]
		}
		if got != want {
			t.Errorf("%s failed as %s, want %s", route, got, want)
		}
	}
	s.ok("POST "+machine+"/score?sequence=id", rows).holds(`"log_likelihood":null`, `"rows":4`, `"impossible_rows":2`)
}

func TestSimulatedSequencesAreLearnedBackAndSearched(t *testing.T) {
	s := newSite(t).withMachine()
	rows := string(s.ok("POST "+machine+"/simulate", `{"rows": 7, "sequences": 3000, "seed": 1}`, "Accept", mediaCSV).body)
	s.ok("POST "+machine+"/samples?sequence=sequence", rows).holds(`"rows":21000`, `"incomplete_rows":0`)
	s.ok("GET "+machine+"/tables?node=Part", "").holds(`],[0,`) // a broken part never mends
	s.ok("POST /v1/structures?dynamic=true&sequence=sequence&name=found", rows).holds(`"previous":["Part"]`)
	s.expectRows("/v1/models/found", 21000)
	s.ok("GET /v1/models/found/graph", "").holds(`{"from":"Part","to":"Part","previous":true,"compelled":true}`)
}

func TestWhatDoesNotFitTimeIsRefused(t *testing.T) {
	s := newSite(t).withModels().withMachine()
	for _, bad := range [][3]string{
		{machine + "/query", `{}`, "unroll"},
		{machine + "/mpe", `{}`, "predict"},
		{machine + "/simulate", `{"rows": 1, "do": {"Part": "sound"}}`, "unroll"},
		{machine + "/simulate", `{"rows": 1, "do": {"Nothing": "sound"}}`, "unroll"},
		{machine + "/query", `{"evidence": {"Part": "nothing"}}`, "unroll"},
		{machine + "/draws", `{"nodes": ["Part@-1"]}`, "step before"},
		{machine + "/samples?sequence=id", "id,Part,Noise\na,sound,low\n ,sound,low\n", "row 2"},
		{machine + "/samples?sequence=id", "Part,Noise\nsound,low\n", `"sequence"`},
		{machine + "/samples?weight=w", "w,Part,Noise\n1,sound,low\n2,sound,low\n", "row 2"},
		{machine + "/samples?continues=true", "Part,Noise\n,low\nsound,low\n", `"Part"`},
		{coin + "/samples?continues=true", flips(1), "previous"},
		{coin + "/predict?sequence=id", flips(1), "previous"},
		{coin + "/forecast", flips(1), "previous"},
		{coin + "/unroll", `{"name": "x", "steps": 2}`, "previous"},
		{"/v1/structures?sequence=id", machineLog, "dynamic"},
	} {
		s.do("POST "+bad[0], bad[1]).refused(model.Invalid, bad[2])
	}
	s.do("POST "+machine+"/draws", `{"nodes": ["Nothing"]}`).refused(model.UnknownNode, `"Part@0"`)
	s.do("POST "+machine+"/unroll", `{"name": "x", "steps": 1000000}`).refused(model.TooLarge, "--max-nodes")
	s.do("POST "+machine+"/forecast?steps=2000000000", "Noise\nlow\n").refused(model.TooLarge, "steps")
	s.expectRows(machine, 6)
}

func TestOnlyTheStepsBeforeAnImpossibleOneAreScoredForDrift(t *testing.T) {
	s := newSite(t)
	s.ok("POST /v1/models", machineJSON)
	s.ok("POST "+machine+"/samples?fit=later", "Part,Noise\nbroken,\nsound,low\n").holds(`"log_loss":null`)
	testkit.Close(t, "the loss, and the scored and impossible steps", []float64{
		s.metric(`bayesd_log_loss_total{model="machine"}`),
		s.metric(`bayesd_scored_rows_total{model="machine"}`),
		s.metric(`bayesd_impossible_rows_total{model="machine"}`),
	}, []float64{math.Ln10, 1, 1}, 1e-12)
}

func TestAContinuedSequenceIsRetractedAfterTheInterfaceHasShrunk(t *testing.T) {
	s := newSite(t).withMachine()
	const continued = "Part,Noise\nsound,high\nsound,\n"
	s.ok("POST "+machine+"/samples?continues=true", continued)
	s.ok("PATCH "+machine, `{"nodes": [{"name": "Noise", "previous": []}]}`)
	s.ok("POST "+machine+"/retractions?continues=true", continued)
	s.expectRows(machine, 6)
}

func TestTheStepBeforeTakesNoStartingTable(t *testing.T) {
	s := newSite(t).withMachine()
	s.do("POST "+machine+"/fit", `{"start": {"Part@-1": [[0.5, 0.5]]}}`).refused(model.Invalid, "has no table")
}

func TestAPatchThatWouldLeaveTheSequencesUnfittableIsRefused(t *testing.T) {
	s := newSite(t).withMachine()
	s.ok("POST "+machine+"/samples", "Part,Noise\nsound,\nsound,low\n")
	var hidden []string
	for i := range 40 {
		hidden = append(hidden, fmt.Sprintf(`{"name": "H%d", "states": ["a", "b"], "previous": ["H%d"]}`, i, i))
	}
	s.do("PATCH "+machine, `{"add": [`+strings.Join(hidden, ",")+`]}`).refused(model.TooComplex)
	s.ok("PATCH "+machine, `{"add": [`+hidden[0]+`]}`)
}

func TestAModelWhoseStepsProvedIndependentStillTakesItsSequences(t *testing.T) {
	s := newSite(t)
	const rows, coin = "id,Coin\n1,heads\n2,tails\n3,heads\n", "/v1/models/coin"
	s.ok("POST /v1/structures?dynamic=true&sequence=id&name=coin", rows)
	for _, route := range []string{"samples?", "predict?", "evaluate?target=Coin&"} {
		s.ok("POST "+coin+"/"+route+"sequence=id", rows)
	}
	s.expectRows(coin, 6)
}
