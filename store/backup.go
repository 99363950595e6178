package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Backup writes the database at location, as it is at one moment, to a new SQLite file.
// It works beside running nodes, and changes nothing there. The file appears only once it
// is whole and on disk.
func Backup(ctx context.Context, location, path string) (err error) {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s already exists, and is left as it is", path)
	}
	if err := checkWritten(ctx, location); err != nil {
		return err
	}
	source, err := connect(location, "backup")
	if err != nil {
		return describe(location, err)
	}
	partial := path + "." + rand.Text()[:8] + ".partial"
	defer func() {
		removeDatabase(partial)
		err = errors.Join(err, source.close())
	}()
	if err := os.WriteFile(partial, nil, 0o600); err != nil {
		return fmt.Errorf("%s cannot be written: %w", path, errors.Unwrap(err))
	}
	if err := source.backUp(ctx, partial); err != nil {
		return describe(location, err)
	}
	if err := flush(partial); err != nil {
		return err
	}
	return errors.Join(os.Rename(partial, path), flush(filepath.Dir(path)))
}

// Copy fills the unused database at to from the one at from. It refuses a source that is
// being served, whose next messages would stay behind.
func Copy(ctx context.Context, from, to string) ([]Copied, error) {
	if err := checkWritten(ctx, from); err != nil {
		return nil, err
	}
	source, err := Open(ctx, from)
	if errors.Is(err, ErrInUse) {
		return nil, fmt.Errorf("%w; stop it first", err)
	} else if err != nil {
		return nil, err
	}
	defer source.Close()
	if source.HasPeers() {
		return nil, errors.New("a node is using the database to be copied; stop it first")
	}
	target, err := Open(ctx, to)
	if err != nil {
		return nil, err
	}
	copied, err := target.CopyFrom(ctx, source)
	return copied, errors.Join(err, target.Close())
}

// Restore is Copy from a backup, which it only reads: it upgrades a duplicate, in the folder work.
func Restore(ctx context.Context, path, to, work string) ([]Copied, error) {
	if _, err := os.Stat(path + "-wal"); err == nil {
		return Copy(ctx, path, to) // the file alone is not the whole database
	}
	backup, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer backup.Close()
	duplicate, err := os.CreateTemp(work, "restore.*.partial")
	if err != nil {
		return nil, err
	}
	defer removeDatabase(duplicate.Name())
	if _, err := io.Copy(duplicate, backup); errors.Join(err, duplicate.Close()) != nil {
		return nil, errors.Join(fmt.Errorf("%s cannot be duplicated in %s", path, work), err)
	}
	copied, err := Copy(ctx, duplicate.Name(), to)
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), duplicate.Name(), path))
	}
	return copied, nil
}

// checkWritten refuses what Open would make a new, empty database of.
func checkWritten(ctx context.Context, location string) error {
	if _, err := os.Stat(location); err != nil && !IsURL(location) {
		return describe(location, errors.Unwrap(err))
	}
	return Peek(ctx, location, func(r Reader) error {
		tables, err := one(r, single[int], r.inDialect(
			`SELECT count(*) FROM sqlite_schema WHERE name = 'schema_versions'`, `SELECT count(to_regclass('schema_versions'))`))
		if err == nil && tables == 0 {
			err = errors.New("it is empty, or not one of Parley's")
		}
		if err != nil {
			return describe(location, err)
		}
		return nil
	})
}

func removeDatabase(path string) {
	for _, suffix := range []string{"", "-wal", "-shm", "-journal", ".lock"} {
		_ = os.Remove(path + suffix) // most are not there
	}
}

func flush(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// backUp works on any schema, so that it can come before an upgrade.
func (e *sqliteEngine) backUp(ctx context.Context, path string) error {
	c, err := openConnection(e.source)
	if err != nil {
		return err
	}
	c.conn.SetInterrupt(ctx)
	return errors.Join(c.do(ctx, `VACUUM INTO $1`, []any{path}), c.close())
}

func (e *postgresEngine) backUp(ctx context.Context, path string) error {
	if version, err := (Reader{ctx, e.reader()}).schema(); err != nil {
		return err
	} else if version != latestSchema() {
		return fmt.Errorf("it has schema %d, and this Parley can back up only %d; use the version that wrote it, or pg_dump", version, latestSchema())
	}
	file, err := Open(ctx, path)
	if err != nil {
		return err
	}
	_, err = file.CopyFrom(ctx, &Store{engine: e})
	return errors.Join(err, file.Close())
}
