package journal

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/testkit"
)

func openAsAnotherProgram(t *testing.T, path string) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, db.Close()) })
	testkit.Must(t, db.QueryRow(`SELECT count(*) FROM bayesd_journal`).Scan(new(int)))
	return db
}

func TestAClosedFileIsWholeThoughAnotherProgramHasItOpen(t *testing.T) {
	path, twin := filepath.Join(t.TempDir(), "bayesd.db"), filepath.Join(t.TempDir(), "copy.db")
	j := open(t, path)
	openAsAnotherProgram(t, path)
	commit(t, j, nil, entryOf("m", 1, Checkpoint, []byte("x")))
	testkit.Must(t, j.Close())
	data, err := os.ReadFile(path)
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(twin, data, 0o600))
	wantEntries(t, open(t, twin), Position{}, "m@1:x")
}

func TestClosingSaysWhenAnotherProgramKeepsChangesInTheLog(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "bayesd.db")
	j := open(t, path)
	reading, err := openAsAnotherProgram(t, path).Begin()
	testkit.Must(t, err)
	testkit.Must(t, reading.QueryRow(`SELECT count(*) FROM bayesd_journal`).Scan(new(int)))
	commit(t, j, nil, entryOf("m", 1, Checkpoint, []byte("x")))
	if err := j.Close(); err == nil || !strings.Contains(err.Error(), "bayesd.db-wal") {
		t.Errorf("got %v", err)
	}
	testkit.Must(t, reading.Rollback())
	wantEntries(t, open(t, path), Position{}, "m@1:x")
}

func TestSQLitesOwnAddressesMakeNoFile(t *testing.T) {
	t.Chdir(t.TempDir())
	if open(t, ":memory:").Durable() {
		t.Error(":memory: is durable")
	}
	for _, location := range []string{"file::memory:", "file:bayesd.db?mode=memory", "sqlite:bayesd.db"} {
		if _, err := Open(t.Context(), location, nil); err == nil || !strings.Contains(err.Error(), "path of a SQLite") {
			t.Errorf("%s gave %v", location, err)
		}
	}
	if files, _ := os.ReadDir("."); len(files) > 0 {
		t.Errorf("made %v", files)
	}
}
