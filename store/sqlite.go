package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"
	"github.com/ncruces/go-sqlite3/ext/fts5"
	"github.com/ncruces/go-sqlite3/vfs/memdb"
	"github.com/pressly/goose/v3"
)

// sqliteEngine has one writer, which commits in groups, and a pool of readers.
type sqliteEngine struct {
	// take keeps other processes out, if it can, until release.
	take    func() (bool, error)
	release func() error

	readers *sql.DB
	reads   *statements
	writers *sql.DB
	writer  *groupWriter // nil until the database is migrated
}

func connectSQLite(path string) (engine, error) {
	// SQLite gives its side files the mode of this one.
	file, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	// Every name for the file must lead to the same lock.
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return nil, err
	}
	keepPrivate(path)
	source := "file:" + (&url.URL{Path: path}).EscapedPath() + "?modeof=" + strings.ReplaceAll(url.QueryEscape(path), "+", "%20")
	lock := flock.New(path + ".lock")
	return openSQLite(source, lock.TryLock, lock.Close)
}

// keepPrivate keeps a database's files from all but their owner. The library would
// give the shared memory's file the usual mode, so that is made here.
func keepPrivate(path string) {
	if file, err := os.OpenFile(path+"-shm", os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close() // nothing was written
	}
	for _, suffix := range []string{"", "-wal", "-shm"} {
		if info, err := os.Stat(path + suffix); err == nil && info.Mode().Perm()&0o077 != 0 {
			_ = os.Chmod(path+suffix, info.Mode().Perm()&0o700) // one that is not ours has been shared on purpose
		}
	}
}

func connectMemory() (engine, error) {
	name := rand.Text()
	memdb.Create(name, nil)
	return openSQLite("file:/"+name+"?vfs=memdb", func() (bool, error) { return true, nil }, func() error {
		memdb.Delete(name)
		return nil
	})
}

func openSQLite(source string, take func() (bool, error), release func() error) (engine, error) {
	writers, err := driver.Open(source+"&_pragma=journal_mode(wal)&_pragma=synchronous(full)&_pragma=secure_delete(on)", setUp)
	if err != nil {
		return nil, err
	}
	readers, err := driver.Open(source+"&_pragma=query_only(true)", setUp)
	if err != nil {
		return nil, errors.Join(err, writers.Close())
	}
	poolSize := min(max(runtime.GOMAXPROCS(0), 2), 8)
	readers.SetMaxOpenConns(poolSize)
	readers.SetMaxIdleConns(poolSize)
	return &sqliteEngine{
		take:    take,
		release: release,
		readers: readers,
		reads:   &statements{prepare: readers.PrepareContext},
		writers: writers,
	}, nil
}

// setUp gives a connection full-text search, and stops it from compiling a
// statement anew for each bound LIMIT.
func setUp(conn *sqlite3.Conn) error {
	if _, err := conn.Config(sqlite3.DBCONFIG_ENABLE_QPSG, true); err != nil {
		return err
	}
	return fts5.Register(conn)
}

// join makes this process the only node, which voids every earlier claim.
func (e *sqliteEngine) join(ctx context.Context, self *node) error {
	if locked, err := e.take(); err != nil || !locked {
		return cmp.Or(err, ErrInUse)
	}
	if err := migrate(ctx, e.writers, goose.DialectSQLite3, "sqlite", func() error { return nil }); err != nil {
		return err
	}
	conn, err := e.writers.Conn(ctx)
	if err != nil {
		return err
	}
	e.writer = startGroupWriter(conn)
	return e.write(ctx, func(q querier) error {
		tx := &Tx{Reader{ctx, q}, self.id}
		return errors.Join(tx.do(`DELETE FROM nodes`), tx.do(`INSERT INTO nodes (id, host) VALUES ($1, $2)`, self.id, self.host))
	})
}

func (e *sqliteEngine) reader() querier { return e.reads }

func (e *sqliteEngine) write(ctx context.Context, work func(querier) error) error {
	return e.writer.write(ctx, work)
}

func (e *sqliteEngine) snapshot(ctx context.Context, read func(Reader) error) error {
	return inSnapshot(ctx, e.readers, sql.LevelDefault, func(tx *sql.Tx) error { return read(Reader{ctx, &statements{prepare: tx.PrepareContext}}) })
}

func (e *sqliteEngine) compact(ctx context.Context) error {
	return e.writer.alone(ctx, func(db querier) error {
		if _, err := db.exec(ctx, `VACUUM`, nil); err != nil {
			return err
		}
		busy, err := one(Reader{ctx, db}, func(busy *bool) []any { return []any{busy, new(int), new(int)} }, `PRAGMA wal_checkpoint(TRUNCATE)`)
		if err == nil && busy {
			return errors.New("another process is reading the database, so its log could not be emptied")
		}
		return err
	})
}

func (e *sqliteEngine) close() error {
	var err error
	if e.writer != nil {
		err = errors.Join(e.writer.close(), e.writer.db.close())
	}
	return errors.Join(err, e.readers.Close(), e.writers.Close(), e.release())
}

// statements is a querier that prepares each query once. It never passes a
// context on: cancelling one caller must not abort a transaction that others
// share, and watching a context costs more than these queries do.
type statements struct {
	prepare  func(context.Context, string) (*sql.Stmt, error)
	prepared sync.Map // query text to *sql.Stmt
}

func (s *statements) get(query string) (*sql.Stmt, error) {
	if stmt, ok := s.prepared.Load(query); ok {
		return stmt.(*sql.Stmt), nil
	}
	// SQLite numbers $n by first appearance, and ?n by n.
	stmt, err := s.prepare(context.Background(), strings.ReplaceAll(query, "$", "?"))
	if err != nil {
		return nil, err
	}
	if first, raced := s.prepared.LoadOrStore(query, stmt); raced {
		return first.(*sql.Stmt), stmt.Close()
	}
	return stmt, nil
}

func (s *statements) exec(_ context.Context, query string, args []any) (sql.Result, error) {
	stmt, err := s.get(query)
	if err != nil {
		return nil, err
	}
	return stmt.Exec(args...)
}

func (s *statements) query(_ context.Context, query string, args []any) (*sql.Rows, error) {
	stmt, err := s.get(query)
	if err != nil {
		return nil, err
	}
	return stmt.Query(args...)
}

// close is for statements prepared on one connection, which database/sql leaves
// open, and with which SQLite refuses to close.
func (s *statements) close() (err error) {
	for _, stmt := range s.prepared.Range {
		err = errors.Join(err, stmt.(*sql.Stmt).Close())
	}
	return err
}

// lock has nothing to do, since there is one writer.
func (*statements) lock(context.Context, string) error { return nil }
