package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Statements are held back up to this number, or size of their arguments.
const (
	maxHeld      = 200
	maxHeldBytes = 256 << 10
)

// pipeline is a transaction on PostgreSQL. Statements whose result nobody needs travel
// with the next one that has a result, or with the commit, and so cost no round trip.
type pipeline struct {
	conn      *pgx.Conn
	held      pgx.Batch
	heldBytes int
	// err has ended the transaction.
	err error
}

func (p *pipeline) do(ctx context.Context, query string, args []any) error {
	p.held.Queue(query, slices.Clone(args)...)
	if p.heldBytes += sizeOf(args); p.held.Len() < maxHeld && p.heldBytes < maxHeldBytes {
		return p.err
	}
	return p.send(ctx)
}

func (p *pipeline) exec(ctx context.Context, query string, args []any) (changed int64, err error) {
	p.held.Queue(query, args...).Exec(func(tag pgconn.CommandTag) error {
		changed = tag.RowsAffected()
		return nil
	})
	err = p.send(ctx)
	return changed, err
}

func (p *pipeline) query(ctx context.Context, query string, args []any, use func(row) error) error {
	p.held.Queue(query, args...).Query(func(rows pgx.Rows) error { return eachRow(rows, use) })
	return p.send(ctx)
}

func (p *pipeline) send(ctx context.Context) error {
	if p.err == nil {
		p.err = p.conn.SendBatch(ctx, &p.held).Close()
	}
	p.held, p.heldBytes = pgx.Batch{}, 0
	return p.err
}

func eachRow(rows pgx.Rows, use func(row) error) error {
	defer rows.Close()
	for r := (&postgresRow{Rows: rows}); rows.Next(); {
		if err := use(r); err != nil {
			return err
		}
	}
	return rows.Err()
}

type postgresRow struct {
	pgx.Rows
	places []any
}

func (r *postgresRow) columns() (names []string) {
	for _, field := range r.FieldDescriptions() {
		names = append(names, field.Name)
	}
	return names
}

func (r *postgresRow) scan(places []any) error {
	r.places = append(r.places[:0], places...)
	for i, place := range places {
		switch to := place.(type) {
		case *bool:
			r.places[i] = flagColumn{to}
		case *any:
			r.places[i] = anyColumn{to}
		}
	}
	return r.Scan(r.places...)
}

// flagColumn scans a condition, or a bool as bind stores it.
type flagColumn struct{ to *bool }

func (c flagColumn) Scan(value any) error {
	*c.to = value == true || value == int64(1)
	return nil
}

// anyColumn gives each value the type that it has on SQLite.
type anyColumn struct{ to *any }

func (c anyColumn) Scan(value any) error {
	*c.to = value
	return nil
}
