package job

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/journal"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/pgtest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// server is a runner with its journal.
type server struct {
	*Runner
	t testing.TB
}

func open(t testing.TB, location string, options Options) server {
	t.Helper()
	j, err := journal.Open(t.Context(), location, nil)
	testkit.Must(t, err)
	r, err := NewRunner(t.Context(), j, options)
	testkit.Must(t, err)
	s := server{r, t}
	t.Cleanup(s.stop)
	return s
}

func (s server) stop() { testkit.Must(s.t, errors.Join(s.Close(), s.journal.Close())) }

func (s server) start(task Task) string {
	s.t.Helper()
	job, err := s.Start(s.t.Context(), task)
	testkit.Must(s.t, err)
	return job.ID
}

// until returns the job once it meets a condition.
func (s server) until(id string, holds func(Job) bool) Job {
	s.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(2 * time.Millisecond) {
		job, err := s.Get(s.t.Context(), id)
		if err == nil && holds(job) {
			return job
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("the job stays %+v (%v)", job, err)
		}
	}
}

func hasReported(job Job) bool {
	return job.State == Running && job.Progress == 0.5 && string(job.Result) == `"half"`
}

func (s server) endsAs(id string, state State, code model.Code) Job {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), 30*time.Second)
	defer cancel()
	job, err := s.Wait(ctx, id)
	if err != nil || job.State != state || (job.Error != nil) != (code != "") || code != "" && job.Error.Code != code {
		s.t.Fatalf("got %+v and %v, want %s %s", job, err, state, code)
	}
	return job
}

func returning(result string, err error) Task {
	return Task{Kind: "test", Model: "m",
		Run: func(context.Context, Reporter) (jsontext.Value, error) { return jsontext.Value(result), err }}
}

// endless reports that it is half done, then waits to be stopped.
func endless(exclusive string) Task {
	return Task{Exclusive: exclusive, Run: func(ctx context.Context, report Reporter) (jsontext.Value, error) {
		report(0.1, jsontext.Value(`"half"`))
		report(0.5, nil)
		<-ctx.Done()
		return nil, ctx.Err()
	}}
}

func sqliteFile(t testing.TB) string { return filepath.Join(t.TempDir(), "bayesd.db") }

func TestOnEachDatabase(t *testing.T) {
	t.Parallel()
	each := func(t *testing.T, location func(testing.TB) string) {
		for name, test := range map[string]func(*testing.T, string){
			"outcomes": testOutcomes, "bounds": testBounds, "exclusive": testExclusive, "close": testClose,
		} {
			t.Run(name, func(t *testing.T) { test(t, location(t)) })
		}
	}
	t.Run("memory", func(t *testing.T) { each(t, func(testing.TB) string { return "memory" }) })
	t.Run("SQLite", func(t *testing.T) { each(t, sqliteFile) })
	t.Run("PostgreSQL", func(t *testing.T) { each(t, pgtest.Start(t).NewDatabase) })
}

func testOutcomes(t *testing.T, location string) {
	s := open(t, location, Options{})
	done := s.endsAs(s.start(returning(`{"a":1}`, nil)), Done, "")
	again, err := s.Cancel(t.Context(), done.ID)
	if err != nil || again.State != Done || string(again.Result) != `{"a":1}` ||
		again.Progress != 1 || again.Kind != "test" || again.Model != "m" || !again.CreatedAt.Equal(done.CreatedAt) {
		t.Errorf("got %+v and %v after %+v", again, err, done)
	}
	job := s.endsAs(s.start(returning("", model.NodeErrorf(model.TooComplex, "A", "no"))), Failed, model.TooComplex)
	if job.Error.Node != "A" {
		t.Errorf("got %+v", job.Error)
	}
	job = s.endsAs(s.start(returning("", errors.New("private"))), Failed, model.Internal)
	if strings.Contains(job.Error.Detail, "private") {
		t.Errorf("got %+v", job.Error)
	}
	last := s.start(Task{Run: func(context.Context, Reporter) (jsontext.Value, error) { panic("a bug") }})
	s.endsAs(last, Failed, model.Internal)

	jobs, err := s.List(t.Context())
	if err != nil || len(jobs) != 4 || jobs[0].ID != last || jobs[3].State != Done || jobs[3].Result != nil {
		t.Errorf("the list is %+v (%v)", jobs, err)
	}
	for _, id := range []string{"ABSENT", "\x00\xff", ""} {
		if _, err := s.Cancel(t.Context(), id); model.CodeOf(err) != model.NotFound {
			t.Errorf("%q gave %v", id, err)
		}
	}
}

func testBounds(t *testing.T, location string) {
	s := open(t, location, Options{MaxRunning: 1, MaxQueued: 1})
	running := s.until(s.start(endless("")), hasReported).ID
	queued := s.start(Task{Run: func(context.Context, Reporter) (jsontext.Value, error) {
		t.Error("a job ran after it was cancelled")
		return nil, nil
	}})
	if _, err := s.Start(t.Context(), endless("")); model.CodeOf(err) != model.Busy || s.Stats() != (Stats{1, 1}) {
		t.Errorf("got %v with %+v", err, s.Stats())
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if job, err := s.Wait(ended, queued); err != nil || job.State != Queued {
		t.Errorf("an impatient wait gave %+v, %v", job, err)
	}
	for _, id := range []string{queued, running} {
		_, err := s.Cancel(t.Context(), id)
		testkit.Must(t, err)
		s.endsAs(id, Cancelled, "")
	}
	if s.endsAs(s.start(returning("1", nil)), Done, ""); s.Stats() != (Stats{}) {
		t.Errorf("got %+v", s.Stats())
	}
}

func testExclusive(t *testing.T, location string) {
	servers := []server{open(t, location, Options{MaxRunning: 4})}
	if servers[0].journal.Shared() {
		servers = append(servers, open(t, location, Options{MaxRunning: 4}))
	}
	servers[0].until(servers[0].start(endless("other")), hasReported)
	var inside atomic.Int32
	var ids []string
	for i := range 12 {
		ids = append(ids, servers[i%len(servers)].start(Task{Exclusive: "same",
			Run: func(context.Context, Reporter) (jsontext.Value, error) {
				defer inside.Add(-1)
				if inside.Add(1) > 1 {
					return nil, errors.New("two at once")
				}
				time.Sleep(5 * time.Millisecond)
				return nil, nil
			}}))
	}
	for _, id := range ids {
		servers[0].endsAs(id, Done, "")
	}
}

func testClose(t *testing.T, location string) {
	s := open(t, location, Options{MaxRunning: 1})
	ids := []string{s.until(s.start(endless("")), hasReported).ID, s.start(endless(""))}
	testkit.Must(t, s.Close())
	if _, err := s.Start(t.Context(), endless("")); model.CodeOf(err) != model.Unavailable {
		t.Errorf("a closed runner gave %v", err)
	}
	if s.journal.Durable() {
		s.stop()
		s = open(t, location, Options{})
	}
	for _, id := range ids {
		if job := s.endsAs(id, Failed, model.Unavailable); !strings.Contains(job.Error.Detail, "shut down") {
			t.Errorf("got %+v", job.Error)
		}
	}
}

func BenchmarkStartAndWait(b *testing.B) {
	for name, location := range map[string]string{"memory": "memory", "SQLite": sqliteFile(b)} {
		b.Run(name, func(b *testing.B) {
			s := open(b, location, Options{})
			for b.Loop() {
				s.endsAs(s.start(returning("1", nil)), Done, "")
			}
		})
	}
}

func TestAFleetingJobIsStoredOnlyIfItMatters(t *testing.T) {
	location := filepath.Join(t.TempDir(), "bayesd.db")
	synctest.Test(t, func(t *testing.T) {
		s := open(t, location, Options{})
		start := func(took time.Duration, err error) string {
			return s.start(Task{Fleeting: true, Run: func(context.Context, Reporter) (jsontext.Value, error) {
				time.Sleep(took)
				return nil, err
			}})
		}
		kept := map[string]bool{start(0, nil): false, start(0, errors.New("no")): true, start(2*fleetingTime, nil): true}
		early, late := start(time.Millisecond, nil), start(0, nil)
		kept[early], kept[late] = true, true
		s.Store(early)
		time.Sleep(time.Minute)
		s.Store(late)
		for id, want := range kept {
			s.until(id, func(job Job) bool { return job.State.Ended() })
			record, stored, err := s.journal.Job(t.Context(), id)
			if err != nil || stored != want || stored && !State(record.State).Ended() {
				t.Errorf("stored: %v, want %v: %+v, %v", stored, want, record, err)
			}
		}
		for range 2 * MostListed {
			s.endsAs(start(0, nil), Done, "")
		}
		if len(s.runs) != MostListed {
			t.Errorf("%d jobs are in memory", len(s.runs))
		}
	})
}
