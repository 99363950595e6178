package store

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// querier runs SQL whose parameters are written $1, $2 and so on.
type querier interface {
	// query calls use for each row, which is good until use returns.
	query(ctx context.Context, query string, args []any, use func(row) error) error
}

type row interface {
	columns() []string
	scan(places []any) error
}

// writer is the querier of a write transaction.
type writer interface {
	querier
	// exec returns how many rows the statement changed.
	exec(ctx context.Context, query string, args []any) (int64, error)
	// do may leave the statement to a later call or the commit, which then has its error.
	// The bytes among its arguments must not change until then.
	do(ctx context.Context, query string, args []any) error
}

func (r Reader) isPostgres() bool {
	switch r.db.(type) {
	case *pipeline, *postgresEngine:
		return true
	}
	return false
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
	return tx.writer.exec(tx.ctx, query, bind(args))
}

// do runs a statement that may change any number of rows. If it fails, so does the transaction.
func (tx *Tx) do(query string, args ...any) error { return tx.writer.do(tx.ctx, query, bind(args)) }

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
	var (
		value  *T
		places []any
	)
	return r.db.query(r.ctx, query, bind(args), func(next row) error {
		if value == nil {
			value = new(T)
			places = fields(value)
		}
		if err := next.scan(places); err != nil {
			return err
		}
		use(value)
		*value = *new(T)
		return nil
	})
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

// sizeOf counts the bytes of the texts and blobs among values.
func sizeOf(values []any) (bytes int) {
	for _, value := range values {
		switch v := value.(type) {
		case string:
			bytes += len(v)
		case []byte:
			bytes += len(v)
		}
	}
	return bytes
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
