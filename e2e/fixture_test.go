package e2e

import (
	"compress/gzip"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/ncruces/go-sqlite3/driver"
	"github.com/ncruces/go-sqlite3/ext/fts5"

	"parley/agent/model/modeltest"
	"parley/channels/email/emailtest"
	"parley/channels/slack/slacktest"
	"parley/channels/sms/smstest"
	"parley/channels/telegram/telegramtest"
	"parley/store"
)

// fixture is what was noted of a database when an earlier release wrote it.
type fixture struct {
	// Agent and Config are the agent's keys and further sections of that release's config.
	Agent  string `json:"agent"`
	Config string `json:"config"`
	// LastMail is the Message-ID of the agent's last mail to ana.
	LastMail string `json:"lastMail"`
	// Finished counts the messages on each channel that had their outcome.
	Finished map[string]int `json:"finished"`
	// Answers has the API's answer to a GET of each path.
	Answers map[string]json.RawMessage `json:"answers"`
	// Downloads has the same for files.
	Downloads map[string][]byte `json:"downloads"`
}

// What every fixture holds. None of it can change without recording them all again.
const (
	waitingText   = "is anyone there?"       // from person 3 in Slack
	queuedText    = "echo: lost in the post" // to person 3 by SMS
	storedSummary = "The summary: they asked about a saddle."
	knownPassage  = "The workshop mends punctures on Thursdays."
)

// fixtureSite has the channels that the fixtures were recorded with.
type fixtureSite struct {
	*site
	database string
	tg       *telegramtest.Server
	texts    *smstest.Server
	box      *emailtest.SendGrid
	slack    *slacktest.Events
}

func newFixtureSite(t *testing.T, database string, f fixture, answer func(modeltest.Request) modeltest.Reply) fixtureSite {
	s := fixtureSite{
		newSite(t, answer), database,
		telegramtest.New(t), smstest.New(t), emailtest.NewSendGrid(t, emailtest.SendGridOptions{}), slacktest.NewEvents(t),
	}
	s.channel("tg", "telegram", s.tg)
	s.channel("text", "twilio", s.texts, "catch_up: false")
	s.channel("mail", "email", s.box)
	s.channel("team", "slack", s.slack, "workflow: desk")
	s.models = fmt.Sprintf(`vectors: {provider: openai, model: embedder, api_key: "${MODEL_KEY}", base_url: %q}`, s.model.OpenAIURL())
	s.agent, s.top = f.Agent, fmt.Sprintf("%s\ndatabase: %q\n", f.Config, database)
	return s
}

// deliverFirstMessages delivers the same three messages, under the same keys, whenever it is called.
func (s fixtureSite) deliverFirstMessages() {
	s.tg.RestartUpdateIDs(100)
	s.tg.Say(telegramtest.Message{Text: "my saddle creaks", Extra: telegramtest.Fields{"date": 1_700_000_000}})
	s.textWithID("first", 0, "my gears slip, café ☕")
	s.box.Deliver(mail{From: ana, Raw: firstMail})
}

const firstMail = "From: " + ana + "\nTo: " + emailtest.Address + `
Date: Tue, 14 Nov 2023 22:13:20 +0000
Message-ID: <first@customer.example>
Subject: Receipt
MIME-Version: 1.0
Content-Type: multipart/mixed; boundary=part

--part
Content-Type: text/plain

my mudguard is bent
--part
Content-Type: text/plain
Content-Disposition: attachment; filename=receipt.txt

Paid: 849.00 EUR
--part--
`

// textWithID sends an SMS under an id that no fake will give another.
func (s fixtureSite) textWithID(id string, person int, text string) {
	s.texts.Say(smstest.Message{From: smstest.Phone(person), Body: text, Extra: url.Values{"MessageSid": {"SM" + id}}})
}

func succeeded[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// fixtureFiles returns the names of a database's content and notes in a fixture's folder.
func fixtureFiles(folder, database string) (content, notes string) {
	if store.IsURL(database) {
		return filepath.Join(folder, "postgres.sql"), filepath.Join(folder, "postgres.json")
	}
	return filepath.Join(folder, "sqlite.db.gz"), filepath.Join(folder, "sqlite.json")
}

func loadFixture(t *testing.T, folder, database string) (f fixture) {
	t.Helper()
	read := succeeded[[]byte](t)
	content, notes := fixtureFiles(folder, database)
	equal(t, "the notes", json.Unmarshal(read(os.ReadFile(notes)), &f), nil)
	data := string(read(os.ReadFile(content)))
	if store.IsURL(database) {
		executeSQL(t, database, data)
		return f
	}
	unpacked := read(io.ReadAll(succeeded[*gzip.Reader](t)(gzip.NewReader(strings.NewReader(data)))))
	equal(t, "writing", os.WriteFile(database, unpacked, 0o600), nil)
	return f
}

// openSQL opens a database without Parley's help, and so without migrating it.
func openSQL(t *testing.T, database string) *sql.DB {
	t.Helper()
	if store.IsURL(database) {
		return succeeded[*sql.DB](t)(sql.Open("pgx", database))
	}
	return succeeded[*sql.DB](t)(driver.Open(database, fts5.Register))
}

func executeSQL(t *testing.T, database, statements string) {
	t.Helper()
	db := openSQL(t, database)
	defer db.Close()
	succeeded[sql.Result](t)(db.ExecContext(t.Context(), statements))
}

// tableRow has a row's values by column.
type tableRow map[string]any

func selectRows(t *testing.T, db *sql.DB, query string) (all []tableRow) {
	t.Helper()
	rows, err := db.QueryContext(t.Context(), query)
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	columns := succeeded[[]string](t)(rows.Columns())
	for rows.Next() {
		values := make([]any, len(columns))
		for i := range values {
			values[i] = &values[i]
		}
		equal(t, "scanning", rows.Scan(slices.Clone(values)...), nil)
		row := tableRow{}
		for i, column := range columns {
			row[column] = values[i]
		}
		all = append(all, row)
	}
	equal(t, "reading", rows.Err(), nil)
	return all
}

// readTables returns the rows of every table but SQLite's full-text indexes.
func readTables(t *testing.T, database string) map[string][]tableRow {
	t.Helper()
	db := openSQL(t, database)
	defer db.Close()
	names := `SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite%'`
	if store.IsURL(database) {
		names = `SELECT tablename::text AS name FROM pg_tables WHERE schemaname = current_schema()`
	}
	tables := map[string][]tableRow{}
	for _, table := range selectRows(t, db, names) {
		name := fmt.Sprint(table["name"])
		tables[name] = selectRows(t, db, `SELECT * FROM "`+name+`"`)
	}
	return tables
}
