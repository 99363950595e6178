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

	"github.com/gofrs/flock"
	"github.com/ncruces/go-sqlite3/driver"
	"github.com/ncruces/go-sqlite3/vfs/memdb"
)

// sqliteEngine has one writer, which commits in groups, and a pool of readers.
type sqliteEngine struct {
	// take keeps other processes out, if it can, until release.
	take    func() (bool, error)
	release func() error

	// path is empty, and log nil, for a database in memory.
	path, source string
	log          *logSyncer
	readers      *readerPool
	writer       *groupWriter // nil until it has joined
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
	source := "file:" + (&url.URL{Path: path}).EscapedPath() + "?modeof=" + strings.ReplaceAll(url.QueryEscape(path), "+", "%20") + "&_pragma=busy_timeout(60000)"
	lock := flock.New(path + ".lock")
	return openSQLite(path, source, lock.TryLock, lock.Close), nil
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

func connectMemory() engine {
	name := rand.Text()
	memdb.Create(name, nil)
	return openSQLite("", "file:/"+name+"?vfs=memdb&_pragma=busy_timeout(60000)", func() (bool, error) { return true, nil }, func() error {
		memdb.Delete(name)
		return nil
	})
}

func openSQLite(path, source string, take func() (bool, error), release func() error) engine {
	return &sqliteEngine{take: take, release: release, path: path, source: source, readers: newReaderPool(source, min(max(runtime.GOMAXPROCS(0), 2), 8))}
}

// join makes this process the only node, which voids every earlier claim.
func (e *sqliteEngine) join(ctx context.Context, self *node) error {
	if locked, err := e.take(); err != nil || !locked {
		return cmp.Or(err, ErrInUse)
	}
	source := e.source + "&_pragma=journal_mode(wal)&_pragma=secure_delete(on)"
	conn, err := openConnection(source + "&_pragma=synchronous(normal)")
	if err != nil {
		return err
	}
	e.writer = startGroupWriter(conn)
	open := func() (*sql.DB, error) { return driver.Open(source, setUp) }
	if err := migrate(Reader{ctx, conn}, open, func() error { return nil }); err != nil {
		return err
	}
	// Turns touch more different pages of a large database, so its log is emptied less often.
	pages, err := one(Reader{ctx, conn}, single[int], `PRAGMA page_count`)
	if err = cmp.Or(err, conn.conn.WALAutoCheckpoint(min(max(pages/8, 1000), 8000))); err != nil {
		return err
	}
	err = e.writer.write(ctx, func(w writer) error {
		return errors.Join(w.do(ctx, `DELETE FROM nodes`, nil), w.do(ctx, `INSERT INTO nodes (id, host) VALUES ($1, $2)`, bind([]any{self.id, self.host})))
	})
	if err == nil && e.path != "" {
		e.log, err = openLog(e.path+"-wal", e.writer.commits.Load)
	}
	return err
}

func (e *sqliteEngine) reader() querier { return e.readers }

func (e *sqliteEngine) write(ctx context.Context, _ Manner, work func(writer) error) error {
	// Writes that were kept and reported as failed would use up the attempts of sends never made.
	if e.log != nil {
		if err := e.log.failed(); err != nil {
			return err
		}
	}
	return e.writer.write(ctx, work)
}

func (e *sqliteEngine) sync() error {
	if e.log == nil {
		return nil
	}
	return e.log.await()
}

func (e *sqliteEngine) snapshot(ctx context.Context, read func(Reader) error) error {
	return e.readers.lend(func(c *connection) error {
		if err := c.do(ctx, `BEGIN`, nil); err != nil {
			return err
		}
		return errors.Join(read(Reader{ctx, c}), c.do(ctx, `ROLLBACK`, nil))
	})
}

func (e *sqliteEngine) compact(ctx context.Context) error {
	return e.writer.alone(ctx, func(db writer) error {
		if err := db.do(ctx, `VACUUM`, nil); err != nil {
			return err
		}
		busy, err := one(Reader{ctx, db}, single[bool], `PRAGMA wal_checkpoint(TRUNCATE)`)
		if err == nil && busy {
			return errors.New("another process is reading the database, so its log could not be emptied")
		}
		return err
	})
}

func (e *sqliteEngine) close() error {
	err := e.readers.close()
	if e.writer != nil {
		err = errors.Join(err, e.writer.close())
	}
	if e.log != nil {
		err = errors.Join(err, e.log.await(), e.log.close())
	}
	return errors.Join(err, e.release())
}
