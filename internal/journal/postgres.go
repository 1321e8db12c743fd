package journal

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

// Leases last 10 seconds by the database's clock, since those of the servers may differ.
const (
	postgresNow   = `CAST(extract(epoch FROM now()) * 1000000 AS BIGINT)`
	postgresLease = postgresNow + ` + 10000000`
)

func (j *Journal) openPostgres(ctx, lifetime context.Context, location string) error {
	config, err := parsePostgres(location)
	if err != nil {
		return err
	}
	j.dialect = dialect{
		shared:    true,
		forUpdate: ` FOR UPDATE`,
		notify:    ` RETURNING pg_notify('bayesd', '` + j.id + `')`,
		now:       postgresNow,
		lease:     postgresLease,
	}
	j.reads, j.writes = newPool(stdlib.OpenDB(*config), 4), newPool(stdlib.OpenDB(*config), 4)
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 600))
	if err != nil {
		return err
	}
	if err := j.writes.db.PingContext(ctx); err != nil {
		return fmt.Errorf("connecting to PostgreSQL: %w", err)
	}
	if err := j.migrate(ctx, goose.DialectPostgres, goose.WithSessionLocker(locker)); err != nil {
		return fmt.Errorf("opening the PostgreSQL database: %w", err)
	}
	j.background.Go(func() { j.keepListening(lifetime, config) })
	return nil
}

// parsePostgres returns errors that hold no part of a password.
func parsePostgres(location string) (*pgx.ConnConfig, error) {
	// After an unescaped delimiter, the rest of a password would pass for a host or a database, which errors name.
	address, err := url.Parse(location)
	if err != nil || strings.Count(location, "@") > 1 || strings.Contains(location, "@") && address.User == nil {
		return nil, errors.New("the PostgreSQL URL cannot be parsed; " +
			"percent-encode any of @ / ? # % and space in its user, password and parameters")
	}
	config, err := pgx.ParseConfig(location)
	if err != nil {
		if refusal, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
			refusal.ConnString = "the PostgreSQL URL"
		}
		return nil, err
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = patience
	}
	if config.ValidateConnect == nil { // of several hosts, a standby would refuse every write and give stale reads
		config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	setAfterConnecting(&config.Config)
	return config, nil
}

// setAfterConnecting moves the URL's settings, and this program's, out of the
// startup message, in which a pooler such as PgBouncer refuses them.
func setAfterConnecting(config *pgconn.Config) {
	settings := map[string]string{
		"synchronous_commit":                  "on",  // whatever the database's default, a commit is durable
		"idle_in_transaction_session_timeout": "30s", // frees the journal's lock from a server that has vanished
		// a table of few rows has many dead ones while a backup holds a snapshot
		"enable_seqscan": "off",
		"jit":            "off", // which the price of a disabled scan would set off
	}
	startup := map[string]string{"application_name": "bayesd"}
	for name, value := range config.RuntimeParams {
		if name == "application_name" || name == "options" {
			startup[name] = value
		} else {
			settings[name] = value
		}
	}
	var calls []string
	var args [][]byte
	for name, value := range settings {
		args = append(args, []byte(name), []byte(value))
		calls = append(calls, fmt.Sprintf("set_config($%d, $%d, false)", len(args)-1, len(args)))
	}
	config.RuntimeParams = startup
	config.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		return conn.ExecParams(ctx, "SELECT "+strings.Join(calls, ", "), args, nil, nil, nil).Read().Err
	}
}

func (j *Journal) keepListening(ctx context.Context, config *pgx.ConnConfig) {
	for {
		err := j.listen(ctx, config)
		select {
		case <-time.After(time.Second):
			j.logger.Debug("listening for other servers' changes again", "after", err)
		case <-ctx.Done():
			return
		}
	}
}

func (j *Journal) listen(ctx context.Context, config *pgx.ConnConfig) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, `LISTEN bayesd`); err != nil {
		return err
	}
	for sender := ""; ; { // the first signal is for what was missed while not listening
		if sender != j.id {
			select {
			case j.changed <- struct{}{}:
			default:
			}
		}
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		sender = notification.Payload
	}
}
