package job

import (
	"context"
	"database/sql"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/journal"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/pgtest"
	"github.com/bayesd/bayesd/internal/testkit"
)

func TestAJobOfADeadServerHasFailedAfterTheRestart(t *testing.T) {
	path := sqliteFile(t)
	dead := open(t, path, Options{})
	id := dead.until(dead.start(endless("m")), hasReported).ID
	testkit.Must(t, dead.journal.Close())
	if job := open(t, path, Options{}).endsAs(id, Failed, model.Unavailable); !strings.Contains(job.Error.Detail, "died") {
		t.Errorf("got %+v", job.Error)
	}
}

func TestAJobWhoseStartWasNotStoredIsStoredAtItsEnd(t *testing.T) {
	path := sqliteFile(t)
	s := open(t, path, Options{})
	db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(5000)")
	testkit.Must(t, err)
	defer db.Close()
	_, err = db.Exec(`CREATE TRIGGER fault AFTER INSERT ON bayesd_jobs WHEN new.ended IS NULL BEGIN SELECT ` +
		`RAISE(ABORT, 'a fault'); END`)
	testkit.Must(t, err)
	id := s.endsAs(s.start(returning("7", nil)), Done, "").ID
	s.stop()
	if job := open(t, path, Options{}).endsAs(id, Done, ""); string(job.Result) != "7" || job.Kind != "test" {
		t.Errorf("got %+v", job)
	}
}

func TestJobsInMemoryExpireAndAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, result := open(t, "memory", Options{}), make(jsontext.Value, keptBytes/3)
		var ids []string
		for range 3 {
			task := Task{Run: func(context.Context, Reporter) (jsontext.Value, error) { return result, nil }}
			ids = append(ids, s.endsAs(s.start(task), Done, "").ID)
		}
		time.Sleep(journal.Retention - time.Second)
		if _, err := s.Get(t.Context(), ids[0]); model.CodeOf(err) != model.NotFound {
			t.Errorf("the oldest job gave %v", err)
		}
		s.endsAs(ids[1], Done, "")
		time.Sleep(2 * time.Second)
		if jobs, err := s.List(t.Context()); err != nil || len(jobs) != 0 {
			t.Errorf("%d jobs are left (%v)", len(jobs), err)
		}
	})
}

func TestReplicas(t *testing.T) {
	t.Parallel()
	postgres := pgtest.Start(t)
	for name, test := range map[string]func(t *testing.T, owner, other server, proxy *pgtest.Proxy, url string){
		"reading and cancelling": testRemoteCancel, "an outage": testOutage, "a lost server": testLostServer,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url, proxy := postgres.NewDatabase(t), postgres.NewProxy(t)
			test(t, open(t, proxy.Through(url), Options{}), open(t, url, Options{}), proxy, url)
		})
	}
}

func cutOff([]byte) pgtest.Fault { return pgtest.LoseRequest }

func testRemoteCancel(t *testing.T, owner, other server, _ *pgtest.Proxy, _ string) {
	id := other.until(owner.start(endless("")), hasReported).ID
	_, err := other.Cancel(t.Context(), id)
	testkit.Must(t, err)
	other.endsAs(id, Cancelled, "")
	owner.endsAs(id, Cancelled, "")
}

func testOutage(t *testing.T, owner, other server, proxy *pgtest.Proxy, _ string) {
	id := owner.start(Task{Run: func(context.Context, Reporter) (jsontext.Value, error) {
		proxy.Inject(cutOff)
		return jsontext.Value("7"), nil
	}})
	owner.endsAs(id, Done, "")
	if _, err := owner.Start(t.Context(), endless("")); model.CodeOf(err) != model.Unavailable ||
		owner.Stats() != (Stats{}) {
		t.Errorf("got %v with %+v", err, owner.Stats())
	}
	proxy.Heal()
	if job := other.endsAs(id, Done, ""); string(job.Result) != "7" {
		t.Errorf("got %+v", job)
	}
}

func testLostServer(t *testing.T, owner, other server, proxy *pgtest.Proxy, url string) {
	id := other.until(owner.start(endless("m")), hasReported).ID
	next := other.start(endless("m"))
	proxy.Inject(cutOff)
	db, err := sql.Open("pgx", url)
	testkit.Must(t, err)
	defer db.Close()
	other.until(id, func(job Job) bool {
		_, err := db.Exec(`UPDATE bayesd_jobs SET lease = lease - 1000000 WHERE id = $1`, id) // a second passes
		testkit.Must(t, err)
		return job.State == Failed
	})
	other.until(next, hasReported)
	proxy.Heal()
	owner.endsAs(id, Failed, model.Unavailable)
}
