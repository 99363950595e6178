package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Backup writes the database at location, as it is at one moment, to a new SQLite file.
// It works beside running nodes, and changes nothing there. The file appears only once it
// is whole and on disk.
func Backup(ctx context.Context, location, path string) (err error) {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s already exists, and is left as it is", path)
	}
	if _, err := os.Stat(location); err != nil && !IsURL(location) {
		return describe(location, errors.Unwrap(err))
	}
	source, err := connect(location, "backup")
	if err != nil {
		return describe(location, err)
	}
	partial := path + "." + rand.Text()[:8] + ".partial"
	defer func() {
		for _, suffix := range []string{"", "-wal", "-shm", "-journal", ".lock"} {
			_ = os.Remove(partial + suffix) // most are not there
		}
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
