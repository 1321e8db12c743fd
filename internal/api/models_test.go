package api

import (
	"bytes"
	"math"
	"net/http"
	"net/url"
	"testing"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/job"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/service"
	"github.com/bayesd/bayesd/internal/testkit"
)

func TestABackupRestoresUnderAnotherName(t *testing.T) {
	s := newSite(t).withModels()
	s.ok("POST "+lawn+"/samples?fit=later", lawnRows+",0,dry\n")
	restored := s.ok("POST /v1/models?name=twin", string(s.ok("GET "+lawn+"/export", "").body))
	if restored.status != http.StatusCreated || restored.header.Get("Location") != "/v1/models/twin" ||
		restored.header.Get("Bayesd-Pending-Rows") != "1" {
		t.Errorf("got %d %v", restored.status, restored.header)
	}
	tables := func(path string) []byte {
		_, after, _ := bytes.Cut(s.ok("GET "+path+"/tables", "").body, []byte(`"tables"`))
		return after
	}
	if !bytes.Equal(tables(lawn), tables("/v1/models/twin")) {
		t.Error("the tables differ")
	}
}

func TestImportAndExportCarryThePrior(t *testing.T) {
	s := newSite(t).withModels()
	s.ok("POST "+coin+"/samples", flips(6))
	exported := s.ok("GET "+coin+"/export?format=net", "")
	if got := exported.header.Get("Content-Disposition"); got != "attachment; filename=coin.net" {
		t.Errorf("Content-Disposition is %q", got)
	}
	bif := string(s.ok("GET "+coin+"/export?format=bif", "").body)
	for name, c := range map[string][3]string{
		"totals":   {"format=net", string(exported.body), `"alpha":[[7,1]]`},
		"strength": {"format=bif&strength=16", bif, `"alpha":[[14,2]]`},
		"given":    {"format=bif", bif, `"alpha":null`},
		"alpha":    {"format=bif&tables=ignore&alpha=3", bif, `"alpha":[[3,3]]`},
		"bdeu":     {"format=bif&tables=ignore&bdeu=3", bif, `"alpha":[[1.5,1.5]]`},
	} {
		s.ok("POST /v1/models?name="+name+"&"+c[0], c[1])
		s.ok("GET /v1/models/"+name+"/tables", "").holds(c[2])
	}
}

func TestLimitsOnModelsAreListedAndHold(t *testing.T) {
	s := newSite(t, func(l *service.Limits, _ *Options) { l.Models, l.Nodes, l.IncompleteRows = 2, 3, 1 }).withModels()
	s.ok("GET /v1/limits", "").holds(`"max_models":{"value":2,"flag":"--max-models"`,
		`"max_query_bytes":{"value":536870912,`)
	s.do("POST "+coin+"/copy", `{"name":"third"}`).refused(model.TooLarge)
	s.ok("DELETE "+coin, "")
	definition, _ := star(3)
	s.do("POST /v1/models", definition).refused(model.TooLarge, "--max-nodes")
	s.do("POST "+lawn+"/samples", lawnGaps).refused(model.TooLarge)
}

func TestGraph(t *testing.T) {
	s := newSite(t).withModels()
	s.ok("GET "+lawn+"/graph?blanket=rain&from=Rain&to=Hose", "").holds(
		`{"from":"Rain","to":"Grass","compelled":true}`, `"blankets":{"Rain":["Hose","Grass"]}`, `"separated":true`)
	s.ok("GET "+lawn+"/graph?from=Rain&to=Hose&given=Grass", "").holds(`"separated":false`)
	definition, _ := star(1)
	s.ok("POST /v1/models", definition)
	s.ok("GET /v1/models/star/graph", "").holds(`"edges":[{"from":"Class","to":"Feature0","compelled":false}]}`)
}

func TestAStructureKeepsArrowsBetweenNamesThatHoldArrows(t *testing.T) {
	s := newSite(t)
	s.ok("POST /v1/structures?name=found&require="+url.QueryEscape("a->b->c"), "a->b,c\nx,1\ny,2\nx,2\nx,\n").
		holds(`"parents":["a->b"]`, `"model":{"name":"found","version":2,"pending_rows":0}`)
	s.expectRows("/v1/models/found", 4)
}

const endlessFit = `{"max_iterations":1000000,"tolerance":0,"accelerate":false,"restarts":1000}`

func TestABatchWaitsForItsFitAsLongAsItPrefers(t *testing.T) {
	s := newSite(t).withModels()
	if done := s.ok("POST "+lawn+"/samples", lawnGaps, "Prefer", "wait=60"); done.status != http.StatusOK {
		t.Fatalf("got %d", done.status)
	} else {
		done.holds(`"version":3,"pending_rows":0,"fit":{"version":3,"converged":true,"stale":false}`)
	}
	blocker := s.ok("POST "+lawn+"/fit", endlessFit, "Prefer", "respond-async").header.Get("Location")
	queued := s.ok("POST "+lawn+"/samples", lawnGaps, "Prefer", "wait=0")
	receipt := decoded[wire.BatchAnswer](queued)
	fitPath := queued.header.Get("Location")
	if queued.status != http.StatusAccepted || receipt.PendingRows != 2 || fitPath != "/v1/jobs/"+receipt.Job.ID {
		t.Fatalf("got %d %s", queued.status, queued.body)
	}
	s.ok("DELETE "+blocker, "")
	for path, want := range map[string]job.State{blocker: job.Cancelled, fitPath: job.Done} {
		if got := decoded[job.Job](s.ok("GET "+path, "", "Prefer", "wait=60")).State; got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
	s.ok("GET "+lawn, "").holds(`"pending_rows":0`)
}

func TestRowsAreAcceptedWhenNoJobCanStart(t *testing.T) {
	s := newSite(t, func(l *service.Limits, _ *Options) { l.RunningJobs, l.QueuedJobs = 1, 1 }).withModels()
	s.ok("POST "+lawn+"/samples?fit=later", lawnGaps)
	testkit.Eventually(t, "the queue to fill", func() bool {
		refused := s.do("POST "+lawn+"/fit", endlessFit, "Prefer", "respond-async").status == http.StatusTooManyRequests
		return refused && s.metric(`bayesd_jobs{state="running"}`) == 1
	})
	if accepted := s.ok("POST "+lawn+"/samples", lawnGaps, "Prefer", "wait=0"); accepted.status != http.StatusAccepted {
		t.Errorf("got %d", accepted.status)
	}
	s.expectRows(lawn, 4)
}

func TestScoreTotals(t *testing.T) {
	s := newSite(t).withModels()
	answer := s.ok("POST "+coin+"/score?weight=w", "Coin,w,my note\nheads,2,x\n,5,y\n")
	answer.holds(`"ignored_columns":["my note"],`, `"log_likelihood":-1.3862943611198906,"rows":2,`)
	if answer.header.Get("Bayesd-Ignored-Columns") != "my%20note" {
		t.Errorf("the headers are %v", answer.header)
	}
	s.ok("POST "+lawn+"/score", lawnRows+"false,0,damp\n").holds(`"log_likelihood":null,"rows":5,"impossible_rows":1`)
}

func TestAReceiptScoresItsRowsBeforeLearningThem(t *testing.T) {
	s := newSite(t).withModels()
	// P(no rain, 0, dry) = 0.8 × 0.5 × 1, and P(rain, ?, damp) = 0.2 × (0.5 × 0.4 + 0.5 × 0.1).
	const rows = "Rain,Hose,Grass,w\nfalse,0,dry,1\ntrue,,damp,3\n"
	got := decoded[wire.BatchAnswer](s.ok("POST "+lawn+"/samples?weight=w", rows)).LogLoss
	if want := -(math.Log(0.4) + 3*math.Log(0.05)) / 4; got == nil || !near(float64(*got), want) {
		t.Errorf("got %v, want %v", got, want)
	}
	s.ok("POST "+lawn+"/samples", "Rain,Hose,Grass\nfalse,0,damp\n").holds(`"log_loss":null`)
}
