package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"parley/agent/knowledge"
	"parley/agent/model/modeltest"
	"parley/channels/channeltest"
	"parley/channels/email/emailtest"
	"parley/chat"
	"parley/store"
	"parley/store/storetest"
	"parley/web/api"
)

var release = flag.String("release", "", "a folder with a release's parley binary, of whose schema to record a fixture")

const recordedConfig = `links: [[ben@customer.example, "+15551230009"]]
cases:
  refund: {details: {order: The number of the order}, documents: {receipt: The receipt}}
workflows:
  desk:
    trigger: message
    steps:
      - {id: sort, use: agent.choose, options: [refund], labels: {refund: money}, input: "{{trigger.message.text}}", exits: {refund: open, other: answer}}
      - {id: open, use: case.open, case: refund, next: draft}
      - {id: draft, use: agent.reply, send: propose}
      - {id: answer, use: agent.reply, send: always}
`

// sorter plays the parts that recordedConfig asks of a model.
func sorter(r modeltest.Request) modeltest.Reply {
	switch {
	case strings.Contains(r.System, "running summary"):
		return modeltest.Reply{Text: storedSummary}
	case strings.Contains(r.System, "sort the record"):
		choice := map[bool]string{true: "refund", false: "other"}[strings.Contains(r.Last().Text, "money back")]
		return modeltest.Reply{Text: fmt.Sprintf(`{"choice": %q, "confidence": 90}`, choice)}
	}
	return obedient(r)
}

// TestRecordFixture is run by hand, as testdata/README.md says.
func TestRecordFixture(t *testing.T) {
	if *release == "" {
		t.Skip("runs only with -release")
	}
	programs = func() (string, error) { return *release, nil }
	storetest.OnBoth(t, func(t *testing.T, database string) {
		var stuck channeltest.Queue[struct{}]
		r := recording{fixture: &fixture{
			Agent: "history: 6, embedding_model: vectors", Config: recordedConfig,
			Finished: map[string]int{}, Answers: map[string]json.RawMessage{}, Downloads: map[string][]byte{},
		}}
		r.fixtureSite = newFixtureSite(t, database, *r.fixture, func(request modeltest.Request) modeltest.Reply {
			if request.Last().Text == waitingText && !strings.Contains(request.System, "sort the record") {
				stuck.Add(struct{}{})
				<-request.Ctx.Done()
			}
			return sorter(request)
		})
		r.start()
		r.converse()
		r.administer()
		r.stop()
		// Parley sets nothing so far ahead. This is the start of the year 2200.
		executeSQL(t, database, `UPDATE reminders SET due_at = 7258118400000000; UPDATE proposals SET expires_at = 7258118400000000 WHERE state = 'pending'`)
		r.start()
		r.noteAnswers()
		r.slack.Write(3, waitingText)
		stuck.Next(t)
		for range 10 {
			r.texts.FailNext(channeltest.Unavailable)
		}
		r.textWithID("queued", 3, strings.TrimPrefix(queuedText, "echo: "))
		r.await(r.texts.Person(3), 1, func(a api.Arrival) bool { return delivery(store.Queued)(a) && a.Delivery.Detail != "" })
		r.Finished["text"]++
		r.kill()
		executeSQL(t, database, `UPDATE nodes SET url = ''`)
		r.save()
	})
}

type recording struct {
	fixtureSite
	*fixture
}

// answered waits for the next reply on a channel.
func (r recording) answered(channel string) {
	r.providers[channel].Sent().Next(r.t)
	r.Finished[channel]++
}

func (r recording) converse() {
	r.deliverFirstMessages()
	for _, channel := range []string{"tg", "text", "mail"} {
		r.answered(channel)
	}
	r.LastMail = r.box.Mails().Next(r.t).MessageID
	for _, text := range []string{
		`call remind {"text": "oil the chain", "in_minutes": 99999}`, "it is a leather one", "it is two years old",
		"thank you", `call remember {"text": "rides a tandem"}`,
	} {
		r.tg.Write(0, text)
		r.answered("tg")
	}
	r.eventually("there was a summary", func() bool {
		_, export := r.send(r.request("GET", userPath(r.tg.Person(0), "/export"), ""))
		return strings.Contains(export, storedSummary)
	})
	r.tg.Write(1, "/link "+cleo)
	r.answered("tg")
	r.box.Mails().Next(r.t)
	r.textWithID("stop", 1, "STOP")
	r.await(r.texts.Person(1), 1, outcome(chat.Command))
	r.Finished["text"]++
	r.slack.Write(0, "my bell is mute")
	r.answered("team")
	for person := 1; person <= 2; person++ {
		r.slack.Write(person, "I want my money back")
		r.pending(person)
		r.Finished["team"]++
	}
	r.box.Deliver(mail{From: "robot@example.com", Body: "I am away", Header: []string{"Auto-Submitted: auto-replied"}, Auth: emailtest.AuthNone})
	r.await("robot@example.com", 1, outcome(chat.Automated))
	r.Finished["mail"]++
}

func (r recording) administer() {
	post := func(method, path, body string) { call[json.RawMessage](r.site, 200, method, path, body) }
	post("POST", "/v1/proposals/"+r.pending(2)[0].ID+"/approve", `{"text": "We will pay.", "by": "kim"}`)
	r.slack.Sent().Next(r.t)
	post("PUT", "/v1/trust/helper/refund", `{"by": "kim"}`)
	post("POST", userPath(ana, "/memories"), `{"message": "lives in Évora", "pinned": true}`)
	post("POST", userPath(ana, "/links"), `{"userId": "+15551230008"}`)
	post("POST", userPath(ana, "/preferences"), `{"never": "sms", "quietHours": "22:00-08:00", "timeZone": "Europe/Lisbon"}`)
	post("PUT", "/v1/agents/helper/knowledge/workshop.md", knownPassage)
	r.eventually("the upload had vectors", func() bool {
		status := call[knowledge.Status](r.site, 200, "GET", "/v1/agents/helper/knowledge", "")
		return status.Embedding != nil && status.Embedding.Passages > 0
	})
	r.Answers[keptRun] = json.RawMessage(r.repeatRun())
	r.Finished["api"]++
}

// keptRun names, among a fixture's answers, that of repeatRun.
const keptRun = "POST /v1/run"

func (s fixtureSite) repeatRun() string {
	req := s.request("POST", "/v1/run", `{"userMessage": "where is my order?", "threadId": "order-7", "userId": "dan"}`)
	req.Header.Set("Idempotency-Key", "kept")
	status, body := s.send(req)
	equal(s.t, "the run's status", status, 200)
	return body
}

func (r recording) noteAnswers() {
	paths := []string{"/v1/threads", "/v1/proposals?all", "/v1/trust", "/v1/cases", "/v1/agents/helper/knowledge"}
	for _, user := range []chat.ID{ana, ben, "dan", "robot@example.com", r.tg.Person(0), r.texts.Person(0), r.texts.Person(1), r.slack.Person(1), r.slack.Person(2)} {
		paths = append(paths, userPath(user, "/export"))
	}
	for _, thread := range call[api.Threads](r.site, 200, "GET", "/v1/threads", "").Threads {
		paths = append(paths, "/v1/threads/"+thread.ID+"/messages")
	}
	for _, path := range paths {
		r.Answers[path] = call[json.RawMessage](r.site, 200, "GET", path, "")
	}
	arrival := r.await(ana, 1, stored)
	for _, path := range []string{fmt.Sprint("/v1/inbox/", arrival.ID, "/original"), "/v1/files/" + r.messages(arrival.ThreadID)[0].Files[0].ID} {
		status, body := r.send(r.request("GET", path, ""))
		equal(r.t, path, status, 200)
		r.Downloads[path] = []byte(body)
	}
}

func (r recording) save() {
	tables := readTables(r.t, r.database)
	for name, rows := range tables {
		// That one has rows only while a file is being indexed or swept.
		if len(rows) == 0 && name != "knowledge_hidden" {
			r.t.Errorf("the table %s is empty: have the recording fill it", name)
		}
	}
	if r.t.Failed() {
		return
	}
	folder := filepath.Join("testdata", fmt.Sprint("schema-", schemaVersion(tables)))
	content, notes := fixtureFiles(folder, r.database)
	equal(r.t, "the folder", os.MkdirAll(folder, 0o755), nil)
	equal(r.t, "the notes", os.WriteFile(notes, append(succeeded[[]byte](r.t)(json.MarshalIndent(r.fixture, "", " ")), '\n'), 0o644), nil)
	dump := r.dumpSQLite
	if store.IsURL(r.database) {
		dump = r.dumpPostgres
	}
	equal(r.t, "the content", os.WriteFile(content, dump(), 0o644), nil)
}

// dumpSQLite takes the file as it is, which the last connection to close has made whole.
func (r recording) dumpSQLite() []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	succeeded[int](r.t)(w.Write(succeeded[[]byte](r.t)(os.ReadFile(r.database))))
	equal(r.t, "packing", w.Close(), nil)
	return packed.Bytes()
}

// dumpPostgres leaves out the schema's name, and all that only psql or some versions of the server take.
func (r recording) dumpPostgres() []byte {
	schema := succeeded[*url.URL](r.t)(url.Parse(r.database)).Query().Get("search_path")
	dump := succeeded[[]byte](r.t)(exec.CommandContext(r.t.Context(), "pg_dump", "--inserts", "--no-owner", "--no-privileges",
		"--schema", schema, os.Getenv("PARLEY_TEST_POSTGRES")).Output())
	dump = regexp.MustCompile(`(?m)^(--.*|\\(un)?restrict .*|SET \w+ = .*;|SELECT pg_catalog.set_config.*|CREATE SCHEMA .*)\n+`).ReplaceAll(dump, nil)
	return append([]byte("SET check_function_bodies = false;\n"), bytes.ReplaceAll(dump, []byte(schema+"."), nil)...)
}
