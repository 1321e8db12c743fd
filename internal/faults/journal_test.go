package faults

import (
	"bytes"
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/bayesd/bayesd/internal/pgtest"
	"github.com/bayesd/bayesd/internal/servertest"
	"github.com/bayesd/bayesd/internal/testkit"
)

func patch(body string) servertest.Request {
	return servertest.Request{Method: http.MethodPatch, Path: modelURL, Body: body}
}

func TestReceiptsOfPatchesStayNearTheSizeOfTheModel(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "bayesd.db")
	s := servertest.Start(t, servertest.Options{DB: path})
	nodes := make([]string, 2000)
	for i := range nodes {
		nodes[i] = fmt.Sprintf(`{"name": "N%d", "states": ["a", "b"], "table": [[0.%04d, 0.%04d]]}`, i, i+1, 9999-i)
	}
	size := len(s.Do(create(`{"name": "m", "nodes": [` + strings.Join(nodes, ",") + `]}`)).Body)
	keyed := func(i int) servertest.Request {
		return with(patch(fmt.Sprintf(`{"strength": %d}`, i)), "Idempotency-Key", fmt.Sprint(i))
	}
	first := s.Do(keyed(0))
	for i := range 100 {
		s.Do(keyed(i + 1))
	}
	s.Stop()
	file, err := os.Stat(path)
	testkit.Must(t, err)
	if file.Size() > int64(20*size) {
		t.Errorf("a model of %d bytes and 100 receipts take %d", size, file.Size())
	}
	s.Restart()
	if again := s.Do(keyed(0)); !bytes.Equal(again.Body, first.Body) {
		t.Errorf("the repeat got %.100s, want %.100s", again.Body, first.Body)
	}
}

func TestReplicasWorkThroughPgBouncer(t *testing.T) {
	t.Parallel()
	postgres := pgtest.Start(t)
	url := postgres.ThroughPgBouncer(t, postgres.URL) + "&statement_timeout=60s"
	a, b := servertest.Start(t, servertest.Options{DB: url}), servertest.Start(t, servertest.Options{DB: url})
	a.Do(create(coin))
	b.Do(with(rows("/samples", oneRow), "Bayesd-Min-Version", "1"))
	a.Kill()
	a.Restart()
	a.Do(rows("/samples", oneRow))
	wantRowsOfA(t, a, 2)
}

func TestDeletedModelsLeaveFewRowsInTheJournal(t *testing.T) {
	t.Parallel()
	const clients, each = 16, 60
	path := filepath.Join(t.TempDir(), "bayesd.db")
	s := servertest.Start(t, servertest.Options{DB: path})
	var all sync.WaitGroup
	for client := range clients {
		all.Go(func() {
			for i := range each {
				name := fmt.Sprint(client, "-", i)
				s.Do(servertest.Request{Method: http.MethodPost, Path: "/v1/models?name=" + name, Body: coin})
				s.Do(servertest.Request{Method: http.MethodDelete, Path: "/v1/models/" + name})
			}
		})
	}
	all.Wait()
	s.Kill()
	s.Restart()
	again := s.Do(servertest.Request{Method: http.MethodPost, Path: "/v1/models?name=0-0", Body: coin})
	db, err := sql.Open("sqlite", path)
	testkit.Must(t, err)
	defer db.Close()
	var rows int
	testkit.Must(t, db.QueryRow(`SELECT count(*) FROM bayesd_journal`).Scan(&rows))
	if version := decode[versioned](t, again).Version; rows > 100 || version != 3 {
		t.Errorf("the journal has %d rows, and a name that is created again has version %d", rows, version)
	}
}

// Each patch is a few bytes, and costs a start as much as the whole definition does.
func TestSmallChangesThatAreDearToReplayDoNotPileUp(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.Options{})
	s.Do(create(`{"name": "m", "nodes": [{"name": "X", "states": ["a", "b"]},
		{"name": "Y", "states": ["a", "b"], "description": "` + strings.Repeat("long ", 200_000) + `"}]}`))
	for i := range 40 {
		s.Do(patch(fmt.Sprintf(`{"nodes": [{"name": "X", "position": [%d, 0]}]}`, i)))
	}
	s.Kill()
	s.Restart()
	if records := metric(t, s, "bayesd_journal_records"); records > 10 {
		t.Errorf("a start replays %v changes", records)
	}
}

func TestStoredModelsOpenUnderAnyLimits(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "bayesd.db")
	s := servertest.Start(t, servertest.Options{DB: path})
	s.Do(create(keptPair))
	s.Do(rows("/samples?fit=later", "A,B\n0,0\n1,1\n0,\n1,\n"))
	s.Do(patch(edits[1]))
	s.Kill()
	s = servertest.Start(t, servertest.Options{DB: path, Args: []string{
		"--max-nodes=1", "--max-table-cells=1", "--max-incomplete-rows=1", "--max-kept-bytes=1",
	}})
	s.Do(patch(`{"nodes": [{"name": "B", "parents": []}]}`))
	if kept := metric(t, s, `bayesd_kept_rows{model="m"}`); kept != 2 {
		t.Errorf("the model keeps %v rows", kept)
	}
}
