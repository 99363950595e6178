package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"
)

// connection is a querier for one goroutine at a time, which prepares each query once.
// It heeds no context: cancelling one caller must not abort a transaction that others share.
type connection struct {
	conn     *sqlite3.Conn
	prepared map[string]*sqlite3.Stmt
}

func openConnection(source string) (*connection, error) {
	conn, err := sqlite3.Open(source)
	if err != nil {
		return nil, err
	}
	if err := setUp(conn); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &connection{conn, map[string]*sqlite3.Stmt{}}, nil
}

// setUp gives a connection full-text search, and stops it from compiling a
// statement anew for each bound LIMIT.
func setUp(conn *sqlite3.Conn) error {
	if _, err := conn.Config(sqlite3.DBCONFIG_ENABLE_QPSG, true); err != nil {
		return err
	}
	return fts5.Register(conn)
}

func (c *connection) close() (err error) {
	for _, stmt := range c.prepared {
		err = errors.Join(err, stmt.Close())
	}
	return errors.Join(err, c.conn.Close())
}

func (c *connection) query(_ context.Context, query string, args []any, use func(row) error) (err error) {
	stmt := c.prepared[query]
	if stmt == nil {
		// SQLite numbers $n by first appearance, and ?n by n.
		if stmt, _, err = c.conn.Prepare(strings.ReplaceAll(query, "$", "?")); err != nil {
			return err
		}
		c.prepared[query] = stmt
	}
	defer func() {
		_ = stmt.Reset()         // it repeats the error of the last step
		_ = stmt.ClearBindings() // it cannot fail
	}()
	if len(args) != stmt.BindCount() {
		return fmt.Errorf("a query takes %d arguments, and has %d", stmt.BindCount(), len(args))
	}
	for i, arg := range args {
		if err := bindTo(stmt, i+1, arg); err != nil {
			return err
		}
	}
	for stmt.Step() {
		if err := use(sqliteRow{stmt}); err != nil {
			return err
		}
	}
	return stmt.Err()
}

func (c *connection) exec(ctx context.Context, query string, args []any) (int64, error) {
	err := c.do(ctx, query, args)
	return c.conn.Changes(), err
}

func (c *connection) do(ctx context.Context, query string, args []any) error {
	return c.query(ctx, query, args, func(row) error { return nil })
}

func bindTo(stmt *sqlite3.Stmt, n int, arg any) error {
	switch v := arg.(type) {
	case string:
		return stmt.BindText(n, v)
	case int64:
		return stmt.BindInt64(n, v)
	case int:
		return stmt.BindInt(n, v)
	case float64:
		return stmt.BindFloat(n, v)
	case []byte:
		return stmt.BindBlob(n, v)
	case nil:
		return stmt.BindNull(n)
	}
	plain, err := driver.DefaultParameterConverter.ConvertValue(arg)
	if err != nil || reflect.TypeOf(plain) == reflect.TypeOf(arg) {
		return fmt.Errorf("a %T cannot be stored", arg)
	}
	return bindTo(stmt, n, plain)
}

type sqliteRow struct{ stmt *sqlite3.Stmt }

func (r sqliteRow) columns() []string {
	names := make([]string, r.stmt.ColumnCount())
	for i := range names {
		names[i] = r.stmt.ColumnName(i)
	}
	return names
}

func (r sqliteRow) scan(places []any) (err error) {
	for i := 0; i < len(places) && err == nil; i++ {
		switch to := places[i].(type) {
		case *string:
			*to = r.stmt.ColumnText(i)
		case *int64:
			*to = r.stmt.ColumnInt64(i)
		case *int:
			*to = r.stmt.ColumnInt(i)
		case *bool:
			*to = r.stmt.ColumnBool(i)
		case *float64:
			*to = r.stmt.ColumnFloat(i)
		case *[]byte:
			*to = r.stmt.ColumnBlob(i, []byte{})
		case *any:
			*to = r.value(i)
		case sql.Scanner:
			err = to.Scan(r.value(i))
		default: // a type with a name of its own
			if named := reflect.ValueOf(to).Elem(); named.CanInt() {
				named.SetInt(r.stmt.ColumnInt64(i))
			} else {
				named.SetString(r.stmt.ColumnText(i))
			}
		}
	}
	return errors.Join(err, r.stmt.Err())
}

func (r sqliteRow) value(i int) any {
	switch r.stmt.ColumnType(i) {
	case sqlite3.INTEGER:
		return r.stmt.ColumnInt64(i)
	case sqlite3.FLOAT:
		return r.stmt.ColumnFloat(i)
	case sqlite3.TEXT:
		return r.stmt.ColumnText(i)
	case sqlite3.BLOB:
		return r.stmt.ColumnBlob(i, []byte{})
	case sqlite3.NULL:
	}
	return nil
}
