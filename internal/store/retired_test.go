package store

import (
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	"github.com/bayesd/bayesd/internal/pgtest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// churn creates and deletes the models named prefix1, prefix2, ...
func (s *server) churn(prefix string, count int) {
	spec := die(2)
	s.flood(64, count, func(i int) Write { return Write{Model: fmt.Sprint(prefix, i), Edit: edit.Create(spec)} })
	s.flood(64, count, func(i int) Write { return Write{Model: fmt.Sprint(prefix, i), Edit: edit.Delete()} })
}

func TestDeletedNamesKeepTheirVersionsInAFewBytes(t *testing.T) {
	const names = 20000
	s := open(t, sqliteFile(t))
	s.churn("m", names/2)
	s.do("m1", edit.Create(die(2)))
	s = s.restart()
	s.churn("n", names/2)
	s = s.restart()
	db, err := sql.Open("sqlite", s.location)
	testkit.Must(t, err)
	defer db.Close()
	var rows, size int
	testkit.Must(t, db.QueryRow(`SELECT count(*), sum(length(data)) FROM bayesd_journal`).Scan(&rows, &size))
	if rows > names/40 || size > 5*names {
		t.Errorf("the journal has %d rows and %d bytes", rows, size)
	}
	s.holds("m1", 3, 0, 0)
	for name, version := range map[string]int64{"m2": 3, "n1": 3, "n10000": 3, "never": 1} {
		s.do(name, edit.Create(die(2)))
		s.holds(name, version, 0, 0)
	}
}

func testAwayPastRetirement(t *testing.T, url string, proxy *pgtest.Proxy) {
	here := open(t, url)
	for _, name := range []string{"stays", "gone", "reborn"} {
		here.do(name, edit.Create(die(2)))
	}
	away := open(t, proxy.Through(url))
	proxy.Inject(always(pgtest.LoseRequest))
	here.do("gone", edit.Delete())
	here.do("reborn", edit.Delete())
	here.churn("m", 300)
	here.do("reborn", edit.Create(die(3)))
	proxy.Heal()
	_, err := away.Await(t.Context(), "reborn", 3)
	testkit.Must(t, err)
	_, err = away.Await(t.Context(), "gone", 2)
	wantCode(t, err, model.NotFound)
	away.churn("m", 300)
	away.do("m7", edit.Create(die(2)))
	fresh := open(t, url)
	fresh.holds("m7", 5, 0, 0)
	if fresh.state() != away.state() || fresh.Stats().Models != 3 {
		t.Errorf("the replica has %s, and the database %s", away.state(), fresh.state())
	}
	testkit.Must(t, fresh.Close()) // its writer owns the list
	if fresh.retired.first == 0 {
		t.Error("the deletions were never gathered")
	}
}

func TestATailThatIsSlowToReplayIsReplaced(t *testing.T) {
	stored := footprint{checkpointBytes: 1 << 20, tailEntries: 10, tailBytes: 100, tailTime: 50 * time.Millisecond}
	if stored.checkpointDue(10, 0) {
		t.Error("a short, quick tail is to be replaced")
	}
	stored.tailTime = time.Second
	if !stored.checkpointDue(10, 0) {
		t.Error("a slow tail is to stay")
	}
}
