package journal

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/pgtest"
	"github.com/bayesd/bayesd/internal/testkit"
)

func open(t *testing.T, location string) *Journal {
	t.Helper()
	j, err := Open(t.Context(), location, nil)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, j.Close()) })
	return j
}

func commit(t *testing.T, j *Journal, receipts map[string]Receipt, entries ...Entry) Position {
	t.Helper()
	tx, err := j.Begin()
	testkit.Must(t, err)
	defer tx.Close()
	position, err := tx.Commit(entries, receipts)
	testkit.Must(t, err)
	return position
}

func TestOnEachDatabase(t *testing.T) {
	each := func(t *testing.T, location func(testing.TB) string) {
		for name, test := range map[string]func(*testing.T, *Journal){
			"compaction": testCompaction, "long entries": testLongEntries, "many entries": testManyEntries,
			"expiry": testExpiry, "long receipts": testLongReceipts,
		} {
			t.Run(name, func(t *testing.T) { test(t, open(t, location(t))) })
		}
	}
	t.Run("SQLite", func(t *testing.T) {
		each(t, func(t testing.TB) string { return filepath.Join(t.TempDir(), "bayesd.db") })
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		postgres := pgtest.Start(t)
		each(t, postgres.NewDatabase)
		t.Run("notification", func(t *testing.T) { testNotification(t, postgres.URL) })
		t.Run("PgBouncer", func(t *testing.T) { testSettings(t, postgres.ThroughPgBouncer(t, postgres.URL)) })
		t.Run("password", func(t *testing.T) { testPasswordStaysSecret(t, postgres) })
	})
}

// A server that takes no writes stands in for a standby.
func TestPassesOverAStandby(t *testing.T) {
	t.Parallel()
	standby, primary := pgtest.Start(t), pgtest.Start(t)
	db, err := sql.Open("pgx", standby.URL)
	testkit.Must(t, err)
	_, err = db.Exec(`ALTER ROLE bayesd PASSWORD '` + primary.Password + `'; ` +
		`ALTER DATABASE postgres SET default_transaction_read_only = on`)
	testkit.Must(t, errors.Join(err, db.Close()))
	j := open(t, strings.Replace(primary.URL, primary.Address, standby.Address+","+primary.Address, 1))
	commit(t, j, nil, entryOf("m", 1, Deletion, nil))
	wantEntries(t, open(t, primary.URL), Position{}, "m@1:")
}

func testSettings(t *testing.T, url string) {
	j := open(t, url+"&lock_timeout=7s")
	for name, want := range map[string]string{
		"idle_in_transaction_session_timeout": "30s", "lock_timeout": "7s", "application_name": "bayesd",
	} {
		var got string
		testkit.Must(t, j.writes.db.QueryRow("SHOW "+name).Scan(&got))
		if got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
	testNotification(t, url)
}

func testNotification(t *testing.T, url string) {
	writer, reader := open(t, url), open(t, url)
	for _, when := range []string{"on connecting", "after a commit"} {
		select {
		case <-reader.Changed():
		case <-time.After(30 * time.Second):
			t.Fatalf("no signal came %s", when)
		}
		commit(t, writer, nil, entryOf("m", 1, Deletion, nil))
	}
}

func testPasswordStaysSecret(t *testing.T, postgres *pgtest.Server) {
	host := postgres.Address
	for _, location := range []string{
		"postgres://bayesd:secret@" + host + "/postgres",
		"postgres://bayesd@" + host + "/postgres?password=secret",
		"postgres://bayesd:secret@" + host + "/postgres?sslmode=sometimes",
		"postgres://bayesd@" + host + "/postgres?password=secret&sslmode=sometimes",
		"postgres://bayesd:secret%zz@" + host + "/postgres",
		"postgres://bayesd:my secret@" + host + "/postgres",
		"postgres://bayesd:secret@secret@" + host + "/postgres",
		"postgres://bayesd:secret/secret@" + host + "/postgres",
		"postgres://" + host + "/secret@" + host + "/postgres", // the password begins with digits and a slash
		"postgres:/bayesd:secret@" + host + "/postgres",
		"postgre://bayesd:secret@" + host + "/postgres",
		"host=127.0.0.1 password=secret",
	} {
		var log bytes.Buffer
		_, err := Open(t.Context(), location,
			slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})))
		if err == nil || strings.Contains(err.Error()+log.String(), "secret") {
			t.Errorf("%s gave %v, and the log %q", location, err, &log)
		}
	}
}

func TestASecondServerIsRefusedUnderAnyName(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "odd ?#%41 name.db"), filepath.Join(dir, "link.db")
	first := open(t, path)
	testkit.Must(t, os.Symlink(path, link))
	for _, name := range []string{path, link} {
		if _, err := Open(t.Context(), name, nil); err == nil || !strings.Contains(err.Error(), "another bayesd") {
			t.Errorf("%s gave %v", name, err)
		}
	}
	commit(t, first, nil, entryOf("m", 1, Checkpoint, []byte("x")))
	testkit.Must(t, first.Close())
	if info, err := os.Stat(path); err != nil || info.Size() == 0 || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
	wantEntries(t, open(t, link), Position{}, "m@1:x")
}

func TestSQLiteSyncsEachCommit(t *testing.T) {
	j := open(t, filepath.Join(t.TempDir(), "bayesd.db"))
	for pragma, want := range map[string]string{"synchronous": "2", "journal_mode": "wal"} {
		var got string
		if testkit.Must(t, j.writes.db.QueryRow("PRAGMA "+pragma).Scan(&got)); got != want {
			t.Errorf("%s is %s, want %s", pragma, got, want)
		}
	}
}

func TestAnotherKindOfFileIsRefusedAndKept(t *testing.T) {
	path, text := filepath.Join(t.TempDir(), "rows.csv"), strings.Repeat("heads,tails\n", 100)
	testkit.Must(t, os.WriteFile(path, []byte(text), 0o600))
	if _, err := Open(t.Context(), path, nil); err == nil || !strings.Contains(err.Error(), "not a database") ||
		!strings.Contains(err.Error(), path) {
		t.Errorf("got %v", err)
	}
	if kept, _ := os.ReadFile(path); string(kept) != text {
		t.Error("the file was changed")
	}
}

func TestUnavailableLogsTheCauseAndHidesIt(t *testing.T) {
	var log bytes.Buffer
	j, err := Open(context.Background(), "memory", slog.New(slog.NewTextHandler(&log, nil)))
	testkit.Must(t, err)
	err = j.Unavailable(fmt.Errorf("no route to db7"))
	if model.CodeOf(err) != model.Unavailable || strings.Contains(err.Error(), "db7") ||
		!strings.Contains(log.String(), "db7") {
		t.Errorf("got %v, and the log %q", err, &log)
	}
}
