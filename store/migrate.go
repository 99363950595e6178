package store

import (
	"cmp"
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

//go:embed migrations
var migrations embed.FS

// migrate brings db up to date with the migrations in folder. It calls prepare first
// if there is anything to do.
func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, folder string, prepare func() error) error {
	files, err := fs.Sub(migrations, "migrations/"+folder)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, db, files,
		goose.WithTableName("schema_versions"), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	current, latest, err := provider.GetVersions(ctx)
	if err != nil || current >= latest {
		return cmp.Or(err, checkSchema(current))
	}
	if err := prepare(); err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}

// latestSchema is the number of the last migration.
func latestSchema() int64 {
	files, _ := migrations.ReadDir("migrations/sqlite") // it is built in
	return int64(len(files))
}

func checkSchema(version int64) error {
	if version > latestSchema() {
		return fmt.Errorf("a newer Parley wrote it (schema %d; this one knows up to %d), so upgrade Parley", version, latestSchema())
	}
	return nil
}

func (r Reader) schema() (int64, error) {
	return one(r, single[int64], `SELECT coalesce(max(version_id), 0) FROM schema_versions`)
}
