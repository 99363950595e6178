package store

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"parley/chat/retry"
)

const (
	beatInterval = time.Second
	beatTimeout  = 5 * time.Second
	// A node is removed when it has been silent for cutOffAfter with its session gone,
	// as when it has died, or for silentAfter in any case, as when it is frozen.
	cutOffAfter = 2 * time.Second
	silentAfter = 10 * time.Second
	// A node removes others only once it has itself been in touch for so long, since after
	// an outage of the database they all look silent.
	steadyAfter = 3 * time.Second
	// lookInterval bounds how long work can lie that no signal has told of.
	lookInterval = 5 * time.Second

	applicationPrefix = "parley "
)

// Locks and signals are the whole database's, and installations may share one under different schemas.
const (
	// Every node holds the schema's lock shared, and one that migrates holds it alone.
	schemaLock    = `hashtext('parley'), hashtext(current_schema())`
	joinLock      = `hashtext('parley join'), hashtext(current_schema())`
	signalChannel = `'parley_' || md5(current_schema())`
	// A node's session holds a lock on its id.
	nodeIsCutOff = `pg_try_advisory_xact_lock_shared(hashtext('parley node'), hashtext(nodes.id))`
)

var errOlderNodes = errors.New("it needs an upgrade, and nodes of an older Parley are using it; stop them all first")

// member keeps a node in the table of nodes, removes those that are gone, and takes its
// signals, all on one session of its own.
type member struct {
	config *pgx.ConnConfig
	self   *node
	// session is nil while the database is out of reach.
	session           *pgx.Conn
	steadySince, beat time.Time

	stop    context.CancelFunc
	running sync.WaitGroup
}

func join(ctx context.Context, config *pgx.ConnConfig, self *node, migrate func(prepare func() error) error) (*member, error) {
	m := &member{config: config.Copy(), self: self}
	m.config.OnNotification = func(_ *pgconn.PgConn, n *pgconn.Notification) { self.receive(n.Payload) }
	err := m.connect(ctx, func() error {
		return migrate(func() error {
			alone, err := m.ask(ctx, `SELECT pg_try_advisory_lock(`+schemaLock+`)`)
			if err == nil && !alone {
				return errOlderNodes
			}
			return err
		})
	})
	if err == nil {
		// A node that restarts need not wait for its own former self to be missed.
		err = errors.Join(m.removeGone(ctx, 0), m.attend(ctx), m.remove(ctx))
	}
	if err != nil {
		m.disconnect()
		return nil, err
	}
	ctx, m.stop = context.WithCancel(context.WithoutCancel(ctx))
	m.running.Go(func() { m.run(ctx) })
	return m, nil
}

func (m *member) ask(ctx context.Context, query string) (yes bool, err error) {
	err = m.session.QueryRow(ctx, query).Scan(&yes)
	return yes, err
}

// connect calls admit while no other node is joining.
func (m *member) connect(ctx context.Context, admit func() error) (err error) {
	if m.session, err = pgx.ConnectConfig(ctx, m.config); err != nil {
		return err
	}
	var channel string
	if err := m.session.QueryRow(ctx, `SELECT coalesce(`+signalChannel+`, '') FROM pg_advisory_lock(`+joinLock+`)`).Scan(&channel); err != nil {
		return err
	} else if channel == "" {
		return errors.New("search_path names no schema that exists and that this user may use")
	}
	if err := admit(); err != nil {
		return err
	}
	if shared, err := m.ask(ctx, `SELECT pg_try_advisory_lock_shared(`+schemaLock+`)`); err != nil || !shared {
		return errors.Join(err, ErrInUse)
	}
	// To give up a lock that is not held is only a warning. The timeout frees the locks of a
	// session whose end the server never hears of, which would keep its node from coming back.
	_, err = m.session.Exec(ctx, `SELECT pg_advisory_lock(hashtext('parley node'), hashtext('`+m.self.id+`')),
		pg_advisory_unlock(`+schemaLock+`), pg_advisory_unlock(`+joinLock+`); LISTEN `+channel+`;
		SET idle_session_timeout = `+strconv.FormatInt(silentAfter.Milliseconds(), 10))
	return err
}

// reconnect refuses a database that a newer Parley has migrated meanwhile.
func (m *member) reconnect(ctx context.Context) error {
	return m.connect(ctx, func() error {
		var version int64
		err := m.session.QueryRow(ctx, `SELECT max(version_id) FROM schema_versions`).Scan(&version)
		return errors.Join(err, checkSchema(version))
	})
}

func (m *member) disconnect() {
	if m.session != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = m.session.Close(ctx) // the server ends it in any case
		m.session = nil
	}
}

func (m *member) run(ctx context.Context) {
	for looked := time.Now(); ctx.Err() == nil; {
		missed := m.session == nil
		err := m.round(ctx)
		if m.self.cutOff.Store(&err); err != nil {
			m.disconnect()
			_ = retry.Wait(ctx, beatInterval/5)
			continue
		}
		if missed || (time.Since(looked) > lookInterval && m.self.peers.Load() > 0) {
			m.self.hear(Signal{Kind: LookAgain})
			looked = time.Now()
		}
		waiting, cancel := context.WithTimeout(ctx, beatInterval)
		for m.session.PgConn().WaitForNotification(waiting) == nil {
			continue
		}
		cancel()
	}
}

func (m *member) round(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), beatTimeout)
	defer cancel()
	if m.session == nil {
		if err := m.reconnect(ctx); err != nil {
			return err
		}
		m.beat = time.Time{}
	}
	if err := m.attend(ctx); err != nil || time.Since(m.steadySince) < steadyAfter {
		return err
	}
	return m.removeGone(ctx, cutOffAfter)
}

// attend says that this node is alive. One that has been removed comes back, and its
// claims count again unless others have taken them.
func (m *member) attend(ctx context.Context) error {
	var peers int64
	err := m.session.QueryRow(ctx, `INSERT INTO nodes (id, host, url, seen_at) VALUES ($1, $2, $3, now_micros())
		ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at RETURNING (SELECT count(*) FROM nodes WHERE id <> $1)`,
		m.self.id, m.self.host, m.self.url.Load()).Scan(&peers)
	if err != nil {
		return err
	}
	if m.self.peers.Store(peers); time.Since(m.beat) > cutOffAfter {
		m.steadySince = time.Now()
	}
	m.beat = time.Now()
	return nil
}

// removeGone ends their connections first, so that no transaction of theirs commits later.
func (m *member) removeGone(ctx context.Context, patience time.Duration) error {
	const isGone = `id <> $1 AND CASE WHEN seen_at < now_micros() - $3 THEN true WHEN seen_at < now_micros() - $2 THEN ` + nodeIsCutOff + ` ELSE false END`
	args := []any{m.self.id, patience.Microseconds(), silentAfter.Microseconds()}
	rows, _ := m.session.Query(ctx, `SELECT id FROM nodes WHERE `+isGone, args...) // CollectRows has its error
	gone, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil || len(gone) == 0 {
		return err
	}
	_, err = m.session.Exec(ctx, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE usename = current_user AND application_name IN (SELECT $1 || unnest($2::text[]))`, applicationPrefix, gone)
	if err == nil {
		err = m.remove(ctx, gone...)
	}
	m.self.hear(Signal{Kind: LookAgain})
	return err
}

// remove has the other nodes look again, even with no ids.
func (m *member) remove(ctx context.Context, ids ...string) error {
	_, err := m.session.Exec(ctx, `WITH removed AS (DELETE FROM nodes WHERE id = ANY ($1)) SELECT pg_notify(`+signalChannel+`, $2)`,
		ids, Signal{Kind: LookAgain}.encode(m.self.id, everyone))
	return err
}

// leave hands this node's work to the others at once.
func (m *member) leave() {
	m.stop()
	m.running.Wait()
	if m.session != nil {
		ctx, cancel := context.WithTimeout(context.Background(), beatTimeout)
		defer cancel()
		// If these fail, the others notice by themselves, and the server frees the locks.
		_ = m.remove(ctx, m.self.id)
		_, _ = m.session.Exec(ctx, `SELECT pg_advisory_unlock_all()`)
	}
	m.disconnect()
}
