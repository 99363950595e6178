// Package store keeps everything that Parley must not lose, in SQLite or
// PostgreSQL. The same queries run on both.
package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

var (
	// ErrNotFound reports that a look-up matched nothing.
	ErrNotFound = errors.New("not found")
	// ErrStale reports that the work has passed to someone else.
	ErrStale = errors.New("the claim is stale")
	// ErrInUse reports that another process has the database.
	ErrInUse = errors.New("another parley process is using it")

	// errOvertaken has a write run again, because what it read has since been removed.
	errOvertaken = errors.New("the thread has been removed")
)

// engine is what differs between the databases.
type engine interface {
	// join migrates the database and makes this process one of its nodes until close.
	// It returns ErrInUse if there is no room for another.
	join(ctx context.Context, self *node) error
	reader() querier
	// write commits work. Unless it is Repeatable, it is on disk once sync has returned too.
	write(ctx context.Context, how Manner, work func(writer) error) error
	sync() error
	// snapshot gives read the database as it is at one moment, for as long as that takes.
	snapshot(ctx context.Context, read func(Reader) error) error
	// backUp fills an empty file.
	backUp(ctx context.Context, path string) error
	compact(ctx context.Context) error
	close() error
}

// Store is an open database.
type Store struct {
	engine engine
	node   *node
}

// Open opens the database at location, a file path or a postgres:// URL, creating and
// upgrading it as needed. It fails with ErrInUse while another process has a file open.
func Open(ctx context.Context, location string) (*Store, error) {
	self := newNode()
	engine, err := connect(location, self.id)
	if err != nil {
		return nil, describe(location, err)
	}
	if err := engine.join(ctx, self); err != nil {
		return nil, errors.Join(describe(location, err), engine.close())
	}
	return &Store{engine, self}, nil
}

// Scratch returns an empty database that is kept in memory until it is closed.
func Scratch(ctx context.Context) (*Store, error) {
	engine, self := connectMemory(), newNode()
	if err := engine.join(ctx, self); err != nil {
		return nil, errors.Join(err, engine.close())
	}
	return &Store{engine, self}, nil
}

// Peek reads a database that another process has open.
func Peek(ctx context.Context, location string, read func(Reader) error) error {
	engine, err := connect(location, "reader")
	if err != nil {
		return describe(location, err)
	}
	return errors.Join(read(Reader{ctx, engine.reader()}), engine.close())
}

// IsURL reports whether location names a PostgreSQL database rather than a file.
func IsURL(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

func connect(location, as string) (engine, error) {
	if IsURL(location) {
		return connectPostgres(location, as)
	}
	return connectSQLite(location)
}

// describe names the database in err, but never by a URL, which may hold a password.
func describe(location string, err error) error {
	if IsURL(location) {
		location = "on PostgreSQL"
	}
	return fmt.Errorf("database %s: %w", location, err)
}

// Shared reports whether other nodes may be using the database too.
func (s *Store) Shared() bool {
	_, shared := s.engine.(*postgresEngine)
	return shared
}

// Close waits for the writes in hand and releases the database.
func (s *Store) Close() error { return s.engine.close() }

// Read returns a Reader of committed data.
func (s *Store) Read(ctx context.Context) Reader {
	return Reader{ctx, s.engine.reader()}
}

// Write runs work in a transaction, and returns nil once that is on disk. If
// work fails, none of it is kept; after another error it may have been. Work may be run more than once, so its only
// effect besides tx must be to assign results. It must not block: other writes
// wait for it.
func (s *Store) Write(ctx context.Context, work func(tx *Tx) error) error {
	return s.WriteAs(ctx, Ordinary, work)
}

// Manner is what a write needs of the database.
type Manner int

const (
	// Ordinary is the manner of Write.
	Ordinary Manner = iota
	// Awaited is for a write whose acknowledgement a provider waits for. Room is kept for these.
	Awaited
	// Repeatable is for work that is simply done again if a loss of power, or a crash of
	// PostgreSQL, undoes it. It reaches the disk with the next other write at the latest.
	Repeatable
)

// WriteAs is Write in the given manner.
func (s *Store) WriteAs(ctx context.Context, how Manner, work func(tx *Tx) error) error {
	var tx *Tx
	err := s.engine.write(ctx, how, func(w writer) error {
		tx = &Tx{Reader: Reader{ctx, w}, writer: w, node: s.node.id}
		return work(tx)
	})
	if err == nil && tx.Committed != nil {
		tx.Committed()
	}
	if err != nil || how == Repeatable {
		return err
	}
	return s.engine.sync()
}

// Reader runs queries.
type Reader struct {
	ctx context.Context
	db  querier
}

// Tx is a write transaction. It reads its own writes.
type Tx struct {
	// Committed, if work sets it, is called once others can read the commit. That may be
	// before it is on disk, which it will be no later than any write that follows from it.
	Committed func()

	Reader
	writer writer
	node   string
}

// Lock makes transactions that lock the same name run their later statements one after another.
func (tx *Tx) Lock(name string) error {
	if !tx.isPostgres() {
		return nil // there is one writer
	}
	return tx.do(`SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, name)
}
