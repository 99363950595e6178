package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	postgresConnections = 22
	// ordinaryWrites leaves the rest of the connections to reads and Awaited writes.
	ordinaryWrites   = 18
	deadlockDetected = "40P01"
	maxTries         = 20
	connectTimeout   = 10 * time.Second
	// idleLimit has the server end the transaction of a frozen node, whose locks others may need.
	idleLimit = "5s"
)

// postgresEngine runs each write in a transaction of its own.
type postgresEngine struct {
	pool *pgxpool.Pool
	// ordinary has an element for each write under way that is not Awaited.
	ordinary chan struct{}
	member   *member // nil until it has joined
}

// connectPostgres names its connections after a node, so that others can end them.
func connectPostgres(url, nodeID string) (engine, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	config.MaxConns = postgresConnections
	config.ConnConfig.RuntimeParams["application_name"] = applicationPrefix + nodeID
	config.ConnConfig.RuntimeParams["idle_in_transaction_session_timeout"] = idleLimit
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, connectTimeout)
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	return &postgresEngine{pool: pool, ordinary: make(chan struct{}, ordinaryWrites)}, err
}

func (e *postgresEngine) join(ctx context.Context, self *node) (err error) {
	open := func() (*sql.DB, error) { return stdlib.OpenDBFromPool(e.pool), nil } //nolint:unparam // on SQLite it can fail
	e.member, err = join(ctx, e.pool.Config().ConnConfig, self, func(prepare func() error) error { return migrate(Reader{ctx, e}, open, prepare) })
	return err
}

func (e *postgresEngine) reader() querier { return e }

func (e *postgresEngine) query(ctx context.Context, query string, args []any, use func(row) error) error {
	rows, err := e.pool.Query(ctx, query, args...)
	if err != nil {
		return err
	}
	return eachRow(rows, use)
}

func (e *postgresEngine) write(ctx context.Context, how Manner, work func(writer) error) error {
	if how != Awaited {
		select {
		case e.ordinary <- struct{}{}:
			defer func() { <-e.ordinary }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	begin := []string{`BEGIN`}
	if how == Repeatable {
		begin = append(begin, `SET LOCAL synchronous_commit = off`)
	}
	for tries := 1; ; tries++ {
		err := e.transact(ctx, begin, work)
		cause, _ := errors.AsType[*pgconn.PgError](err)
		if raced := errors.Is(err, errOvertaken) || (cause != nil && cause.Code == deadlockDetected); !raced || tries == maxTries {
			return err
		}
	}
}

// sync has nothing to do, since a commit waits for the disk.
func (*postgresEngine) sync() error { return nil }

func (e *postgresEngine) transact(ctx context.Context, begin []string, work func(writer) error) error {
	conn, err := e.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release() // which closes one that is still in a transaction
	tx := &pipeline{conn: conn.Conn()}
	for _, statement := range begin {
		tx.held.Queue(statement)
	}
	if err = cmp.Or(work(tx), ctx.Err()); err == nil {
		// The end of ctx stops the statements, but does not leave a commit in doubt.
		_, err = tx.exec(context.WithoutCancel(ctx), `COMMIT`, nil)
	}
	if err != nil && conn.Conn().PgConn().TxStatus() != 'I' {
		_, _ = conn.Exec(ctx, `ROLLBACK`)
	}
	return err
}

func (e *postgresEngine) snapshot(ctx context.Context, read func(Reader) error) error {
	begin := []string{`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`, `SET LOCAL idle_in_transaction_session_timeout = 0`}
	return e.transact(ctx, begin, func(w writer) error { return read(Reader{ctx, w}) })
}

// compact frees the space of deleted rows for reuse. To do more would lock the
// tables, and the server's log and backups are beyond reach in any case.
func (e *postgresEngine) compact(ctx context.Context) error {
	_, err := e.pool.Exec(ctx, `VACUUM inbox, outbox, messages, summaries, turns, results, threads, memories, memory_terms, reminders, files, file_chunks`)
	return err
}

func (e *postgresEngine) close() error {
	if e.pool.Close(); e.member != nil {
		e.member.leave()
	}
	return nil
}
