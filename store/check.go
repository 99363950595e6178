package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Check reports whether the database at location could be opened, without
// creating or changing it.
func Check(ctx context.Context, location string) error {
	probe := `SELECT 1`
	if !IsURL(location) {
		if _, err := os.Stat(location); errors.Is(err, fs.ErrNotExist) {
			return checkFolder(location)
		}
		probe = `SELECT count(*) FROM sqlite_schema`
	}
	return Peek(ctx, location, func(r Reader) error {
		if _, err := one(r, single[int], probe); err != nil {
			return describe(location, err)
		}
		version, _ := r.schema() // a new database has none
		if err := checkSchema(version); err != nil {
			return describe(location, err)
		}
		return nil
	})
}

func checkFolder(location string) error {
	trial, err := os.CreateTemp(filepath.Dir(location), ".parley-check-*")
	if err != nil {
		return describe(location, errors.Unwrap(err))
	}
	return errors.Join(trial.Close(), os.Remove(trial.Name()))
}
