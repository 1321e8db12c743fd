// Package journal keeps changes, checkpoints, idempotency keys and jobs in SQL,
// with the same code for SQLite and PostgreSQL.
package journal

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/bayesd/bayesd/internal/model"
)

// Retention is how long idempotency keys and ended jobs are kept.
const Retention = 24 * time.Hour

// Journal is an open database. It is safe for concurrent use.
type Journal struct {
	dialect
	id     string // of this server, until it stops
	logger *slog.Logger

	reads, writes *pool
	turn          chan struct{} // held by SQLite's one writer, since the database's own lock is waited for by sleeping
	memory        *memoryKeys   // instead of all the above

	signing sync.Mutex
	signed  Position // the end of this server's last attempt to append

	changed    chan struct{}
	complained atomic.Int64 // when Unavailable last logged
	stop       context.CancelFunc
	background sync.WaitGroup
	flush      func() error // SQLite's write-ahead log
	release    func() error // the lock file
}

// dialect is all that differs between the databases once they are open.
type dialect struct {
	shared    bool   // other servers may write, and the network may fail
	forUpdate string // makes a SELECT lock its row
	notify    string // makes the UPDATE of the head wake other servers
	now       string // the clock by which the leases of jobs run out
	lease     string // the end of a new lease
}

// foreignAddress matches what is meant for some database driver, and may hold a password.
var foreignAddress = regexp.MustCompile(`(?i)://|password\s*=|^(postgres|postgresql|sqlite3?|file):`)

// Open opens a SQLite path, a postgres:// URL or "memory", and migrates its schema.
func Open(ctx context.Context, location string, logger *slog.Logger) (*Journal, error) {
	if logger == nil {
		logger = slog.New(slog.DiscardHandler)
	}
	lifetime, stop := context.WithCancel(context.WithoutCancel(ctx))
	j := &Journal{id: rand.Text(), logger: logger, changed: make(chan struct{}, 1), stop: stop}
	var err error
	switch {
	case location == "memory", location == ":memory:":
		j.memory = newMemoryKeys(memoryKeyBytes)
		return j, nil
	case strings.HasPrefix(location, "postgres://"), strings.HasPrefix(location, "postgresql://"):
		err = j.openPostgres(ctx, lifetime, location)
	case location == "" || foreignAddress.MatchString(location):
		err = errors.New(`the database must be the path of a SQLite file, a postgres:// URL or "memory"`)
	default:
		err = j.openSQLite(ctx, location)
		if err != nil {
			err = fmt.Errorf("opening the database %s: %w", location, err)
		}
	}
	if err != nil {
		return nil, errors.Join(err, j.Close())
	}
	j.background.Go(func() { j.keepSweeping(lifetime) })
	return j, nil
}

// Close releases the database. Whatever uses the journal must be closed first.
func (j *Journal) Close() error {
	j.stop()
	j.background.Wait()
	err := j.reads.close()
	if j.flush != nil {
		err = errors.Join(err, j.flush())
		j.flush = nil
	}
	err = errors.Join(err, j.writes.close())
	if j.release != nil {
		err = errors.Join(err, j.release())
	}
	return err
}

// Durable is false for "memory", which keeps idempotency keys but neither entries nor jobs.
func (j *Journal) Durable() bool { return j.memory == nil }

// Shared reports whether other servers may write to the same database.
func (j *Journal) Shared() bool { return j.shared }

// Changed signals that another server may have appended entries. Signals
// coalesce and can be lost, so poll as well.
func (j *Journal) Changed() <-chan struct{} { return j.changed }

// Unavailable turns a failure of the database into an error for clients. The
// cause, which may name hosts and paths, goes to the log, at most once a second.
func (j *Journal) Unavailable(cause error) error {
	if now := time.Now().Unix(); !errors.Is(cause, context.Canceled) && j.complained.Swap(now) != now {
		j.logger.Error("the database failed", "error", cause)
	}
	if errors.Is(cause, ErrUncertain) {
		return model.Errorf(model.Unavailable,
			"the database did not confirm the change, so it may or may not have been made; "+
				"a repeat is safe if both requests have the same idempotency key")
	}
	return model.Errorf(model.Unavailable,
		"the database is not available, and nothing was changed; try again, and see the server's log for the cause")
}

//go:embed migrations/*.sql
var migrations embed.FS

func (j *Journal) migrate(ctx context.Context, dialect goose.Dialect, options ...goose.ProviderOption) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, j.writes.db, files,
		append(options, goose.WithTableName("bayesd_schema"))...)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrating the schema: %w", err)
	}
	current, known, err := provider.GetVersions(ctx)
	if err == nil && current > known {
		err = fmt.Errorf("its schema has version %d, and this release reads up to %d; run a newer bayesd", current, known)
	}
	return err
}

func (j *Journal) keepSweeping(ctx context.Context) {
	ticker := time.NewTicker(time.Minute)
	defer ticker.Stop()
	for {
		if err := j.sweep(ctx, time.Now()); err != nil && ctx.Err() == nil {
			j.logger.Warn("expired keys and jobs could not be removed", "error", err)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

// sweep deletes expired keys and jobs, a few at a time so that other writes go on.
func (j *Journal) sweep(ctx context.Context, now time.Time) error {
	for query, before := range map[string]time.Time{
		`DELETE FROM bayesd_keys WHERE expires < $1
			AND digest IN (SELECT digest FROM bayesd_keys WHERE expires < $1 LIMIT 500)`: now,
		`DELETE FROM bayesd_pieces WHERE expires < $1
			AND digest IN (SELECT digest FROM bayesd_pieces WHERE expires < $1 LIMIT 500)`: now,
		`DELETE FROM bayesd_jobs
			WHERE id IN (SELECT id FROM bayesd_jobs WHERE created < $1 AND ended < $1 LIMIT 500)`: now.Add(-Retention),
	} {
		for {
			deleted, err := j.exec(ctx, query, before.UnixMicro())
			if err != nil {
				return err
			}
			if deleted == 0 {
				break
			}
		}
	}
	return nil
}
