package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
)

// A batch of rows is written once it has so many values, or bytes.
const (
	batchValues = 4000
	batchBytes  = 4 << 20
)

// tables are all that hold an installation. The others are about running nodes, or are made afresh.
func tables() []string {
	return strings.Fields(`settings threads labels participants conversations mail_ids inbox messages turns summaries results outbox
		checkpoints proposals trust cases memories memory_terms links link_requests reminders files file_chunks opt_outs preferences
		usage running_turns meters operators passes test_inputs activity
		knowledge_files knowledge_hidden knowledge_chunks knowledge_passages knowledge_vectors knowledge_index`)
}

// Copied is what a table holds.
type Copied struct {
	Table string
	Rows  int
	// sum depends on every value, and not on the order of the rows.
	sum uint64
}

func (c *Copied) add(row []any) {
	hash := sha256.New()
	for _, value := range row {
		switch v := value.(type) {
		case []byte:
			fmt.Fprintf(hash, "%d:%s", len(v), v)
		default:
			fmt.Fprintf(hash, "%#v;", v)
		}
	}
	c.Rows, c.sum = c.Rows+1, c.sum+binary.BigEndian.Uint64(hash.Sum(nil))
}

// CopyFrom replaces all that s holds by what from held at one moment, and reads it back
// to verify it before it commits. It refuses a database that anyone has used.
func (s *Store) CopyFrom(ctx context.Context, from *Store) (copied []Copied, err error) {
	if s.HasPeers() {
		return nil, errors.New("a node is using the database to be filled; stop it first")
	}
	err = from.engine.snapshot(ctx, func(source Reader) error {
		return s.Write(ctx, func(tx *Tx) error {
			copied, err = tx.fill(source)
			return err
		})
	})
	return copied, err
}

func (tx *Tx) fill(source Reader) (copied []Copied, err error) {
	// What a server makes by itself, or from its config, does not count.
	signs := []string{"inbox", "memories", "opt_outs", "preferences", "cases", "trust", "test_inputs", "knowledge_chunks",
		"links WHERE configured = 0", "operators WHERE password <> ''"}
	used, err := one(tx.Reader, single[bool], `SELECT EXISTS (SELECT 1 FROM `+strings.Join(signs, `) OR EXISTS (SELECT 1 FROM `)+`)`)
	if used {
		return nil, errors.New("the database to be filled is not empty")
	}
	if err == nil && tx.isPostgres() {
		err = tx.do(`SET LOCAL idle_in_transaction_session_timeout = 0`)
	}
	for i := 0; i < len(tables()) && err == nil; i++ {
		var table Copied
		if table, err = tx.copyTable(source, tables()[i]); err != nil {
			err = fmt.Errorf("table %s: %w", table.Table, err)
		}
		copied = append(copied, table)
	}
	return copied, cmp.Or(err, tx.advanceCounters())
}

func (tx *Tx) copyTable(source Reader, table string) (Copied, error) {
	read, written := Copied{Table: table}, Copied{Table: table}
	var (
		batch   []any
		columns []string
		bytes   int
	)
	flush := func() error {
		if len(batch) == 0 {
			return nil
		}
		defer func() { batch, bytes = nil, 0 }()
		return tx.do(`INSERT INTO `+table+` (`+strings.Join(columns, ", ")+`) VALUES `+valuesList(len(batch)/len(columns), len(columns)), batch...)
	}
	if err := tx.do(`DELETE FROM ` + table); err != nil {
		return read, err
	}
	err := source.everyRow(table, func(names []string, row []any) error {
		read.add(row)
		columns, batch = names, append(batch, row...)
		if bytes += sizeOf(row); len(batch) < batchValues && bytes < batchBytes {
			return nil
		}
		return flush()
	})
	if err = cmp.Or(err, flush()); err != nil {
		return read, err
	}
	err = tx.everyRow(table, func(_ []string, row []any) error { written.add(row); return nil })
	if err == nil && written != read {
		err = fmt.Errorf("its %d rows read back differently, as %d", read.Rows, written.Rows)
	}
	return read, err
}

// everyRow gives a table's rows in the same form on both databases.
func (r Reader) everyRow(table string, use func(columns []string, row []any) error) error {
	query := `SELECT * FROM ` + table
	if table == "knowledge_index" {
		query = r.inDialect(
			`SELECT doc AS rowid, group_concat(upper(term), ' ' ORDER BY term) AS tokens FROM knowledge_tokens GROUP BY doc`,
			`SELECT rowid, array_to_string(tsvector_to_array(tokens), ' ') AS tokens FROM knowledge_index WHERE length(tokens) > 0`)
	}
	var columns []string
	return r.db.query(r.ctx, query, nil, func(next row) error {
		if columns == nil {
			columns = next.columns()
		}
		values, places := make([]any, len(columns)), make([]any, len(columns))
		for i := range values {
			places[i] = &values[i]
		}
		if err := next.scan(places); err != nil {
			return err
		}
		return use(columns, values)
	})
}

// advanceCounters has new ids follow those that were copied.
func (tx *Tx) advanceCounters() error {
	const lastVersion = `(SELECT max(v) FROM (SELECT version AS v FROM knowledge_hidden UNION ALL SELECT version FROM knowledge_files
		UNION ALL SELECT upload FROM knowledge_files UNION ALL SELECT 1) AS versions)`
	if !tx.isPostgres() {
		return tx.doAll([]string{
			`DELETE FROM sqlite_sequence WHERE name = 'knowledge_hidden'`,
			`INSERT INTO sqlite_sequence (name, seq) VALUES ('knowledge_hidden', ` + lastVersion + `)`,
		})
	}
	statements := []string{`SELECT setval(pg_get_serial_sequence('knowledge_hidden', 'version'), ` + lastVersion + `)`}
	for _, table := range []string{"inbox", "messages", "outbox"} {
		statements = append(statements, `SELECT setval(pg_get_serial_sequence('`+table+`', 'id'), coalesce(max(id), 0) + 1, false) FROM `+table)
	}
	return tx.doAll(append(statements, `ANALYZE `+strings.Join(tables(), ", ")))
}
