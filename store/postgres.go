package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

const (
	postgresConnections = 16
	deadlockDetected    = "40P01"
	maxTries            = 20
	connectTimeout      = 10 * time.Second
	// idleLimit has the server end the transaction of a frozen node, whose locks others may need.
	idleLimit = "5s"
)

// postgresEngine runs each write in a transaction of its own.
type postgresEngine struct {
	config *pgx.ConnConfig
	db     *sql.DB
	member *member // nil until it has joined
}

// connectPostgres names its connections after a node, so that others can end them.
func connectPostgres(url, nodeID string) (engine, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	config.RuntimeParams["application_name"] = applicationPrefix + nodeID
	config.RuntimeParams["idle_in_transaction_session_timeout"] = idleLimit
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(postgresConnections)
	db.SetMaxIdleConns(postgresConnections)
	return &postgresEngine{config: config, db: db}, nil
}

func (e *postgresEngine) join(ctx context.Context, self *node) (err error) {
	e.member, err = join(ctx, e.config, self, func(prepare func() error) error {
		return migrate(ctx, e.db, goose.DialectPostgres, "postgres", prepare)
	})
	return err
}

func (e *postgresEngine) reader() querier { return postgresQuerier{e.db} }

func (e *postgresEngine) write(ctx context.Context, work func(querier) error) error {
	for tries := 1; ; tries++ {
		err := e.transact(ctx, work)
		cause, _ := errors.AsType[*pgconn.PgError](err)
		if raced := errors.Is(err, errOvertaken) || (cause != nil && cause.Code == deadlockDetected); !raced || tries == maxTries {
			return err
		}
	}
}

func (e *postgresEngine) transact(ctx context.Context, work func(querier) error) error {
	conn, err := e.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	// The end of ctx stops the statements, but does not leave a commit in doubt.
	tx, err := conn.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it only matters when another error is on its way out
	if err := work(postgresQuerier{tx}); err != nil {
		return err
	}
	return tx.Commit()
}

func (e *postgresEngine) snapshot(ctx context.Context, read func(Reader) error) error {
	return inSnapshot(ctx, e.db, sql.LevelRepeatableRead, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0`); err != nil {
			return err
		}
		return read(Reader{ctx, postgresQuerier{tx}})
	})
}

// compact frees the space of deleted rows for reuse. To do more would lock the
// tables, and the server's log and backups are beyond reach in any case.
func (e *postgresEngine) compact(ctx context.Context) error {
	_, err := e.db.ExecContext(ctx, `VACUUM inbox, outbox, messages, summaries, turns, results, threads, memories, memory_terms, reminders, files, file_chunks`)
	return err
}

func (e *postgresEngine) close() error {
	err := e.db.Close()
	if e.member != nil {
		e.member.leave()
	}
	return err
}

// postgresQuerier leaves preparing statements to the driver, which caches them.
type postgresQuerier struct {
	db interface {
		ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
		QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	}
}

func (q postgresQuerier) exec(ctx context.Context, query string, args []any) (sql.Result, error) {
	return q.db.ExecContext(ctx, query, args...)
}

func (q postgresQuerier) query(ctx context.Context, query string, args []any) (*sql.Rows, error) {
	return q.db.QueryContext(ctx, query, args...)
}

func (q postgresQuerier) lock(ctx context.Context, name string) error {
	_, err := q.exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, bind([]any{name}))
	return err
}
