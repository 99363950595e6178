package proof

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// BenchmarkPostgresLoad measures what a turn asks of PostgreSQL, from which follows where
// one server tops out. It takes webhooks, each of which is a transaction.
func BenchmarkPostgresLoad(b *testing.B) {
	compare(b, "turn", nil, func(t testing.TB) func() figures {
		server := newPostgres(t)
		server.settings = "-c shared_preload_libraries=pg_stat_statements"
		server.stop("fast")
		server.start()
		conn, err := pgx.Connect(t.Context(), server.url)
		must(t, err)
		t.Cleanup(func() { conn.Close(t.Context()) })
		_, err = conn.Exec(t.Context(), `CREATE EXTENSION pg_stat_statements`)
		must(t, err)
		s := newSite(t, plan{ways: []string{telegramWebhook}, database: server.url})
		return func() figures {
			defer s.start().stop()
			s.converse(busyChats, 5*busyChats, 5*time.Second, question)
			before := workOf(t, conn)
			turns := float64(len(s.converse(busyChats, 20*busyChats, 10*time.Second, question)))
			f := workOf(t, conn)
			for unit := range f {
				f[unit] = (f[unit] - before[unit]) / turns
			}
			return f
		}
	})
}

// workOf returns what a server on this machine has done so far.
func workOf(t testing.TB, conn *pgx.Conn) figures {
	var (
		statements, transactions, logBytes, cpu float64
		processes                               []int
	)
	must(t, conn.QueryRow(t.Context(), `SELECT sum(calls), txid_current(), pg_current_wal_insert_lsn() - '0/0', ARRAY(SELECT pid FROM pg_stat_activity)
		FROM pg_stat_statements WHERE query !~ '^(BEGIN|COMMIT|SET)'`).Scan(&statements, &transactions, &logBytes, &processes))
	for _, pid := range processes {
		if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/schedstat", pid)); err == nil { // it may have ended
			cpu += number(t, strings.Fields(string(stat))[0])
		}
	}
	return figures{"queries": statements, "commits": transactions, "wal-KB": logBytes / 1000, "server-cpu-ms": ms(time.Duration(cpu))}
}
