package journal

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/bits"
	"strings"
	"sync"
	"time"
)

// pool is some connections, on which each statement is prepared once.
type pool struct {
	db       *sql.DB
	prepared sync.Map // query → *sql.Stmt
}

func newPool(db *sql.DB, connections int) *pool {
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return &pool{db: db}
}

func (p *pool) close() error {
	if p == nil {
		return nil
	}
	return p.db.Close()
}

// patience is how long PostgreSQL may take over a small statement before it is taken to be away.
const patience = 4 * time.Second

var errSilent = errors.New("the database did not answer in time")

// session is one statement or one transaction. Over a network each of its steps
// has a time limit, so that no caller hangs on a database that has gone silent.
type session struct {
	pool     *pool
	tx       *sql.Tx // nil for a single statement
	ctx      context.Context
	cancel   context.CancelCauseFunc
	watchdog *time.Timer // nil for SQLite
	turn     chan struct{}
}

// session must be closed.
func (j *Journal) session(ctx context.Context, p *pool) *session {
	s := &session{pool: p, ctx: ctx}
	if j.shared {
		s.ctx, s.cancel = context.WithCancelCause(ctx)
		s.watchdog = time.AfterFunc(patience, func() { s.cancel(errSilent) })
	} else if p == j.writes {
		s.turn = j.turn
		s.turn <- struct{}{}
	}
	return s
}

// close rolls back what has not been committed. It may be called again.
func (s *session) close() {
	if s.tx != nil {
		s.allow(0)
		_ = s.tx.Rollback() // if this fails, the transaction has ended or its connection is dropped
	}
	if s.watchdog != nil {
		s.watchdog.Stop()
		s.cancel(nil)
	}
	if s.turn != nil {
		<-s.turn
		s.turn = nil
	}
}

// allow starts the time limit of a step that moves the given number of bytes, at 1 MB/s or more.
func (s *session) allow(bytes int) {
	if s.watchdog != nil {
		s.watchdog.Reset(patience + time.Duration(bytes)*time.Microsecond)
	}
}

// finish stops the time limit, and names it as the cause of an error if it was.
func (s *session) finish(err error) error {
	if s.watchdog != nil {
		s.watchdog.Stop()
	}
	if err != nil && errors.Is(context.Cause(s.ctx), errSilent) {
		return errSilent
	}
	return err
}

func (s *session) begin(options *sql.TxOptions) (err error) {
	s.tx, err = s.pool.db.BeginTx(s.ctx, options)
	return s.finish(err)
}

func (s *session) commit() error {
	s.allow(0)
	return s.finish(s.tx.Commit())
}

func (s *session) statement(query string, args []any) (*sql.Stmt, error) {
	bytes := 0
	for _, arg := range args {
		data, _ := arg.([]byte)
		bytes += len(data)
	}
	s.allow(bytes)
	cached, found := s.pool.prepared.Load(query)
	if !found {
		stmt, err := s.pool.db.PrepareContext(s.ctx, query)
		if err != nil {
			return nil, err
		}
		cached, found = s.pool.prepared.LoadOrStore(query, stmt)
		if found {
			defer stmt.Close() // another caller was first
		}
	}
	if s.tx != nil {
		return s.tx.StmtContext(s.ctx, cached.(*sql.Stmt)), nil
	}
	return cached.(*sql.Stmt), nil
}

// exec returns the number of rows changed.
func (s *session) exec(query string, args ...any) (int64, error) {
	stmt, err := s.statement(query, args) //nolint:sqlclosecheck // the pool or the transaction owns it
	if err != nil {
		return 0, s.finish(err)
	}
	result, err := stmt.ExecContext(s.ctx, args...)
	if err := s.finish(err); err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// query calls visit on each row, outside the time limit.
func (s *session) query(visit func(*sql.Rows) error, query string, args ...any) error {
	stmt, err := s.statement(query, args) //nolint:sqlclosecheck // the pool or the transaction owns it
	if err != nil {
		return s.finish(err)
	}
	rows, err := stmt.QueryContext(s.ctx, args...)
	if err != nil {
		return s.finish(err)
	}
	defer rows.Close()
	for rows.Next() {
		_ = s.finish(nil)
		if err := visit(rows); err != nil {
			s.allow(0)
			return err
		}
		s.allow(partBytes)
	}
	return s.finish(rows.Err())
}

// exec runs one statement that writes.
func (j *Journal) exec(ctx context.Context, query string, args ...any) (int64, error) {
	s := j.session(ctx, j.writes)
	defer s.close()
	return s.exec(query, args...)
}

// query runs one statement that only reads.
func (j *Journal) query(ctx context.Context, visit func(*sql.Rows) error, query string, args ...any) error {
	s := j.session(ctx, j.reads)
	defer s.close()
	return s.query(visit, query, args...)
}

// bulk is a statement for many tuples at once. It comes in a few sizes, so that
// each can stay prepared: texts[i] takes 2^i tuples.
type bulk struct {
	width int
	texts [7]string
}

// newBulk puts the list of tuples in the place of format's %s. tuple has a "?" for each value.
func newBulk(format, tuple, separator string) *bulk {
	b := &bulk{width: strings.Count(tuple, "?")}
	var tuples []string
	for size := range b.texts {
		for len(tuples) < 1<<size {
			numbered := tuple
			for i := range b.width {
				numbered = strings.Replace(numbered, "?", fmt.Sprint("$", len(tuples)*b.width+i+1), 1)
			}
			tuples = append(tuples, numbered)
		}
		b.texts[size] = fmt.Sprintf(format, strings.Join(tuples, separator))
	}
	return b
}

// each calls run on as few statements as cover the values, which are tuples laid end to end.
func (b *bulk) each(values []any, run func(query string, args []any) error) error {
	for len(values) > 0 {
		size := min(bits.Len(uint(len(values)/b.width)), len(b.texts)) - 1
		if err := run(b.texts[size], values[:b.width<<size]); err != nil {
			return err
		}
		values = values[b.width<<size:]
	}
	return nil
}

func (b *bulk) exec(s *session, values []any) (changed int64, err error) {
	err = b.each(values, func(query string, args []any) error {
		rows, err := s.exec(query, args...)
		changed += rows
		return err
	})
	return changed, err
}

func (b *bulk) query(s *session, values []any, visit func(*sql.Rows) error) error {
	return b.each(values, func(query string, args []any) error { return s.query(visit, query, args...) })
}
