package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// querier runs SQL whose parameters are written $1, $2 and so on.
type querier interface {
	exec(ctx context.Context, query string, args []any) (sql.Result, error)
	query(ctx context.Context, query string, args []any) (*sql.Rows, error)
	lock(ctx context.Context, name string) error
}

func (r Reader) isPostgres() bool {
	_, is := r.db.(postgresQuerier)
	return is
}

// inDialect picks one of two spellings of a query.
func (r Reader) inDialect(sqlite, postgres string) string {
	if r.isPostgres() {
		return postgres
	}
	return sqlite
}

// exec runs a statement and returns how many rows it changed.
func (tx *Tx) exec(query string, args ...any) (int64, error) {
	result, err := tx.db.exec(tx.ctx, query, bind(args))
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// do runs a statement that may change any number of rows.
func (tx *Tx) do(query string, args ...any) error {
	_, err := tx.exec(query, args...)
	return err
}

// doAll runs statements that take the same arguments.
func (tx *Tx) doAll(statements []string, args ...any) error {
	for _, statement := range statements {
		if err := tx.do(statement, args...); err != nil {
			return err
		}
	}
	return nil
}

// change runs a statement, and returns otherwise if it changed no row.
func (tx *Tx) change(otherwise error, query string, args ...any) error {
	n, err := tx.exec(query, args...)
	if err == nil && n == 0 {
		return otherwise
	}
	return err
}

// list returns a T for each row. fields gives the places in a T for the columns.
func list[T any](r Reader, fields func(*T) []any, query string, args ...any) (all []T, err error) {
	err = each(r, fields, func(row *T) { all = append(all, *row) }, query, args...)
	return all, err
}

// each calls use for each row, with a T that it must copy to keep.
func each[T any](r Reader, fields func(*T) []any, use func(*T), query string, args ...any) error {
	rows, err := r.db.query(r.ctx, query, bind(args))
	if err != nil {
		return err
	}
	defer rows.Close()
	if !rows.Next() {
		return rows.Err()
	}
	var row, zero T
	places := fields(&row)
	for more := true; more; more = rows.Next() {
		if err := rows.Scan(places...); err != nil {
			return err
		}
		use(&row)
		row = zero
	}
	return rows.Err()
}

// one is list for a single row. It returns ErrNotFound if there is none.
func one[T any](r Reader, fields func(*T) []any, query string, args ...any) (row T, err error) {
	found := false
	err = each(r, fields, func(only *T) { row, found = *only, true }, query, args...)
	if err == nil && !found {
		err = ErrNotFound
	}
	return row, err
}

// single is the fields of a row with one column.
func single[T any](value *T) []any { return []any{value} }

func singleTime(t *time.Time) []any { return []any{timeColumn{t}} }

// orZero turns ErrNotFound into the zero value.
func orZero[T any](value T, err error) (T, error) {
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return value, err
}

// bind converts arguments to what both databases store alike. PostgreSQL
// refuses NUL and invalid UTF-8 in text, so neither database is given them.
func bind(args []any) []any {
	for i, arg := range args {
		switch v := arg.(type) {
		case string:
			if !utf8.ValidString(v) || strings.Contains(v, "\x00") {
				args[i] = strings.ReplaceAll(strings.ToValidUTF8(v, "\uFFFD"), "\x00", "\uFFFD")
			}
		case bool:
			args[i] = int64(0)
			if v {
				args[i] = int64(1)
			}
		case time.Time:
			args[i] = int64(0)
			if !v.IsZero() {
				args[i] = v.UnixMicro()
			}
		}
	}
	return args
}

// timeColumn scans a time as bind stores it.
type timeColumn struct{ to *time.Time }

func (c timeColumn) Scan(value any) error {
	micros, ok := value.(int64)
	if !ok {
		return fmt.Errorf("a time is stored as %T", value)
	}
	if micros != 0 {
		*c.to = time.UnixMicro(micros).UTC()
	}
	return nil
}

// jsonColumn scans JSON text. Empty text leaves the target as it is.
type jsonColumn[T any] struct{ to *T }

func fromJSON[T any](to *T) jsonColumn[T] { return jsonColumn[T]{to} }

func (c jsonColumn[T]) Scan(value any) error {
	text, ok := value.(string)
	if !ok {
		return fmt.Errorf("JSON is stored as %T", value)
	}
	if text == "" {
		return nil
	}
	return json.Unmarshal([]byte(text), c.to)
}

func toJSON[T any](value T) (string, error) {
	text, err := json.Marshal(value)
	return string(text), err
}

// digest hashes a key that must be recognised again but need not be kept.
func digest(parts ...string) []byte {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return sum[:16]
}
