package faults

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/servertest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// hugePair has 49 million cells in the table of Y, and small ones for S and T.
func hugePair(t *testing.T) string {
	states := make([]string, 7000)
	for i := range states {
		states[i] = fmt.Sprint("s", i)
	}
	nodes, err := json.Marshal([]model.NodeDefinition{
		{Name: "X", States: states},
		{Name: "Y", States: states, Parents: []string{"X"}},
		{Name: "S", States: states[:2]},
		{Name: "T", States: states[:2], Parents: []string{"S"}},
	})
	testkit.Must(t, err)
	return `{"name": "m", "nodes": ` + string(nodes) + `}`
}

func startSmall(t *testing.T) *servertest.Server {
	return servertest.Start(t, servertest.Options{
		Args: []string{"--max-query-bytes", "64MiB", "--max-total-query-bytes", "64MiB"},
	})
}

// wantSmall fails if the server has ever held half as much as the huge table would take.
func wantSmall(t *testing.T, s *servertest.Server) {
	t.Helper()
	if peak := s.PeakMegabytes(); peak > 196 {
		t.Errorf("the server took %.0f MB", peak)
	}
}

func TestAGapInAHugeModelTakesLittleMemory(t *testing.T) {
	t.Parallel()
	s := startSmall(t)
	for _, row := range []string{"s5,s9,,s1", "s5,,s0,s1", ",s9,s0,s1"} {
		s.Do(create(hugePair(t)))
		reply := s.Do(with(rows("/samples", "X,Y,S,T\n"+row), "Prefer", "wait=60"))
		if reply.Status != http.StatusOK || decode[tables](t, reply).PendingRows != 0 {
			t.Errorf("%s: %d %s", row, reply.Status, reply.Body)
		}
		s.Do(get(modelURL + "/tables?node=T&interval=0.9"))
		s.Do(servertest.Request{Method: http.MethodDelete, Path: modelURL})
	}
	wantSmall(t, s)
}

func TestAFitPastTheBudgetFailsAndCannotKillAStart(t *testing.T) {
	t.Parallel()
	s := startSmall(t)
	s.Do(create(hugePair(t)))
	// Each row is cheap, and together they reach the whole table.
	s.Do(rows("/samples?fit=later", "X,Y,S,T\ns5,,s0,s1"))
	s.Do(rows("/samples", "X,Y,S,T\n,s9,s0,s1"))
	for range 2 {
		reply, err := s.Try(servertest.Request{Method: http.MethodPost, Path: modelURL + "/fit", Body: "{}"})
		testkit.Must(t, err)
		if code := decode[problem](t, reply).Code; code != "too_complex" {
			t.Errorf("the fit got %d %s", reply.Status, reply.Body)
		}
		if pending := decode[tables](t, s.Do(get(modelURL+"/tables?node=T"))).PendingRows; pending != 2 {
			t.Errorf("%d rows are pending", pending)
		}
		wantSmall(t, s)
		s.Kill()
		s.Restart()
	}
}

func TestUploadsToAHugeModelTakeLittleMemory(t *testing.T) {
	t.Parallel()
	s := startSmall(t)
	s.Do(create(hugePair(t)))
	var csv strings.Builder
	csv.WriteString("X,Y,S,T\n")
	for row := range 500_000 {
		fmt.Fprintf(&csv, "s%d,s%d,s0,s1\n", row%7000, row%7000/2)
	}
	var uploads sync.WaitGroup
	for range 3 {
		uploads.Go(func() {
			if reply, err := s.Try(rows("/samples", csv.String())); err != nil || reply.Status != http.StatusOK {
				t.Errorf("%v: %d %s", err, reply.Status, reply.Body)
			}
		})
	}
	uploads.Wait()
	if got := decode[tables](t, s.Do(get(modelURL+"/tables?node=S"))).Tables["S"].Counts[0][0]; got != 1_500_000 {
		t.Errorf("it counted %v rows", got)
	}
	wantSmall(t, s)
}

func TestAFadingStreamKeepsASteadySize(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.Options{})
	s.Do(create(hugePair(t)))
	const batches = 400
	for batch := range batches {
		s.Do(rows("/samples?fade=0.5&fit=later", fmt.Sprintf("X,Y,S,T\ns%d,s0,,s1", batch)))
	}
	s.Restart()
	// The weights are the powers of a half, of which 53 or so are above the rounding of their sum.
	for age, status := range map[int]int{50: http.StatusOK, 56: http.StatusConflict, batches - 1: http.StatusConflict} {
		row := fmt.Sprintf("X,Y,S,T,w\ns%d,s0,,s1,%g", batches-1-age, math.Pow(0.5, float64(age)))
		reply, err := s.Try(rows("/retractions?weight=w", row))
		testkit.Must(t, err)
		if reply.Status != status {
			t.Errorf("retracting the row of %d batches ago: %d %s", age, reply.Status, reply.Body)
		}
	}
}
