package store

import (
	"cmp"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

//go:embed migrations
var migrations embed.FS

// migrate brings the database that r reads up to date, through a handle from open. It
// calls prepare first if there is anything to do.
func migrate(r Reader, open func() (*sql.DB, error), prepare func() error) error {
	// A new database has no version. Any other cause of an error is met again below.
	if current, _ := r.schema(); current >= latestSchema() {
		return checkSchema(current)
	}
	files, err := fs.Sub(migrations, "migrations/"+r.inDialect("sqlite", "postgres"))
	if err = cmp.Or(err, prepare()); err != nil {
		return err
	}
	db, err := open()
	if err != nil {
		return err
	}
	defer db.Close()
	dialect := goose.Dialect(r.inDialect(string(goose.DialectSQLite3), string(goose.DialectPostgres)))
	provider, err := goose.NewProvider(dialect, db, files, goose.WithTableName("schema_versions"), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	current, err := provider.GetDBVersion(r.ctx)
	if err = cmp.Or(err, checkSchema(current)); err == nil {
		_, err = provider.Up(r.ctx)
	}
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
