package journal

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver
)

func (j *Journal) openSQLite(ctx context.Context, location string) error {
	path, err := createFile(location)
	if err != nil {
		return err
	}
	lock := flock.New(path + ".lock")
	if locked, err := lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return errors.New("another bayesd is using it; stop that one, or use PostgreSQL to run several")
	}
	j.release = lock.Unlock
	j.dialect = dialect{now: `1`, lease: `0`} // the lock shows that every earlier server has died
	j.turn = make(chan struct{}, 1)

	// The second connection for writes only prepares statements while the first is in a transaction.
	j.writes, err = sqlitePool(path, 2,
		"journal_mode(WAL)", "synchronous(FULL)", "fullfsync(1)", "journal_size_limit(16777216)")
	if err != nil {
		return err
	}
	if j.reads, err = sqlitePool(path, 4, "query_only(1)"); err != nil {
		return err
	}
	if err := j.migrate(ctx, goose.DialectSQLite3); err != nil {
		return err
	}
	var verdict string
	if err := j.reads.db.QueryRowContext(ctx, `PRAGMA integrity_check(bayesd_journal)`).Scan(&verdict); err != nil {
		return fmt.Errorf("%w: %w", ErrCorrupt, err)
	} else if verdict != "ok" {
		return fmt.Errorf("%w: %s", ErrCorrupt, verdict)
	}
	j.flush = func() error { return j.flushLog(path) }
	return nil
}

// flushLog moves the write-ahead log into the database's file. SQLite does so
// by itself only when the last program that has the file open closes it.
func (j *Journal) flushLog(path string) error {
	var busy, frames, moved int
	if err := j.writes.db.QueryRow(`PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &frames, &moved); err != nil {
		return fmt.Errorf("moving %s-wal into the database: %w", path, err)
	}
	if busy != 0 && (moved < frames || frames < 0) {
		return fmt.Errorf("another program is in a transaction on %s, so the newest changes are still in %[1]s-wal; "+
			"nothing is lost, but a copy needs both files", path)
	}
	return nil
}

// createFile makes a missing file, readable by its owner alone, and returns the
// path without links, so that every name for the file leads to the same lock.
func createFile(location string) (string, error) {
	file, err := os.OpenFile(location, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	path, err := filepath.EvalSymlinks(location)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

func sqlitePool(path string, connections int, pragmas ...string) (*pool, error) {
	options := url.Values{"_txlock": {"immediate"}, "_pragma": append(pragmas, "busy_timeout(5000)")}
	address := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: options.Encode()}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	return newPool(db, connections), nil
}
