package e2e

import (
	"bytes"
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"parley/channels/channeltest"
	"parley/store/storetest"
)

// line is a connection to PostgreSQL that a test can disturb.
type line struct {
	// joins holds an event each time that a node joins the database.
	joins channeltest.Queue[struct{}]

	mu      sync.Mutex
	conns   []net.Conn
	trigger []byte
	// stranding keeps from PostgreSQL that a connection has ended.
	stranding atomic.Bool
}

func (s *site) onPostgres() *line {
	location := storetest.Postgres(s.t)
	config, err := pgconn.ParseConfig(location)
	equal(s.t, "error", err, nil)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	equal(s.t, "error", err, nil)
	l := &line{}
	network, address := pgconn.NetworkAddress(config.Host, config.Port)
	s.t.Cleanup(func() { listener.Close(); l.cut() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if server, err := net.Dial(network, address); err == nil {
				go l.carry(client, server)
			}
		}
	}()
	query := url.Values{"sslmode": {"disable"}, "search_path": {config.RuntimeParams["search_path"]}}
	via := url.URL{Scheme: "postgres", User: url.UserPassword(config.User, config.Password), Host: listener.Addr().String(), Path: config.Database, RawQuery: query.Encode()}
	s.top = "database: " + via.String()
	return l
}

func (l *line) carry(client, server net.Conn) {
	l.mu.Lock()
	l.conns = append(l.conns, client, server)
	l.mu.Unlock()
	var triggered atomic.Bool
	go func() {
		_, _ = io.Copy(watcher{client, func(answer []byte) bool {
			return !triggered.Load() || !bytes.Contains(answer, []byte("COMMIT\x00"))
		}}, server)
		client.Close()
	}()
	_, _ = io.Copy(watcher{server, func(sent []byte) bool {
		if bytes.Contains(sent, []byte("INSERT INTO nodes")) { // each session prepares it once
			l.joins.Add(struct{}{})
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.trigger != nil && bytes.Contains(sent, l.trigger) {
			triggered.Store(true)
			l.trigger = nil
		}
		return true
	}}, client)
	if !l.stranding.Load() {
		server.Close()
	}
}

// watcher writes for as long as pass allows.
type watcher struct {
	to   io.Writer
	pass func([]byte) bool
}

func (w watcher) Write(data []byte) (int, error) {
	if !w.pass(data) {
		return 0, io.ErrClosedPipe
	}
	return w.to.Write(data)
}

// loseCommit lets the next transaction that sends text commit, and loses the answer.
func (l *line) loseCommit(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.trigger = []byte(text)
}

func (l *line) cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, conn := range l.conns {
		conn.Close()
	}
}

// strand breaks the connections at Parley's end alone, as a router that has forgotten them does.
func (l *line) strand() {
	l.stranding.Store(true)
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := 0; i < len(l.conns); i += 2 {
		l.conns[i].Close()
	}
}

func TestCommitWhoseAnswerIsLostLeavesNothingStuck(t *testing.T) {
	for name, text := range map[string]string{"on arrival": "hello there", "at the end of the turn": "echo: hello there"} {
		t.Run(name, func(t *testing.T) {
			s, tg := newChatSite(t, nil)
			database := s.onPostgres()
			s.start()
			database.loseCommit(text)
			tg.Write(0, "hello there")
			s.awaitLog("level=ERROR")
			expect(t, tg, 0, "echo: hello there")
			s.stop()
			equal(t, "replies", len(tg.Sent().All()), 1)
		})
	}
}

func TestServerTakesItsDatabaseBackAfterABreak(t *testing.T) {
	s, tg := newChatSite(t, nil)
	database := s.onPostgres()
	s.start()
	database.joins.Next(t)
	database.cut()
	database.joins.Next(t)
	database.strand()
	database.joins.Next(t)
	tg.Write(0, "hello")
	expect(t, tg, 0, "hello")
	contains(t, s.run("ask", "there?"), "echo: there?")
}
