package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"parley/agent/model/modeltest"
	"parley/channels/channeltest"
	"parley/chat"
	"parley/store"
	"parley/store/storetest"
	"parley/web/api"
)

func TestEveryReleasedSchemaUpgradesWhole(t *testing.T) {
	folders, err := filepath.Glob(filepath.Join("testdata", "schema-*"))
	if err != nil || len(folders) == 0 {
		t.Fatal("there is no fixture", err)
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			storetest.OnBoth(t, func(t *testing.T, database string) { upgrade(t, folder, database) })
		})
	}
}

func upgrade(t *testing.T, folder, database string) {
	f := loadFixture(t, folder, database)
	s := newFixtureSite(t, database, f, sorter)
	old := readTables(t, database)
	equal(t, "the folder's name", filepath.Base(folder), fmt.Sprint("schema-", schemaVersion(old)))

	// With no server, a command migrates the database and takes up none of its work.
	s.configure()
	s.run("threads")
	keepsRows(t, old, readTables(t, database))
	s.countsOldMessages(f)

	s.connect()
	expect(t, s.slack, 3, "echo: "+waitingText)
	expect(t, s.texts, 3, queuedText)
	s.await(s.slack.Person(3), 1, delivery(store.Sent))
	s.await(s.texts.Person(3), 1, delivery(store.Sent))
	s.answersAsBefore(f)
	s.findsOldMessages()
	s.goesOn(f)
	s.stop()
	for name, want := range map[string]int{"tg": 1, "mail": 1, "text": 2, "team": 3} {
		equal(t, "messages sent on "+name, len(s.providers[name].Sent().All()), want)
	}
}

func schemaVersion(tables map[string][]tableRow) (version int64) {
	for _, row := range tables["schema_versions"] {
		version = max(version, row["version_id"].(int64))
	}
	return version
}

// keepsRows lets a migration add tables, columns and rows.
func keepsRows(t *testing.T, old, now map[string][]tableRow) {
	t.Helper()
	for table, rows := range old {
		if table == "nodes" { // the processes that are running
			continue
		}
		for _, row := range rows {
			if !slices.ContainsFunc(now[table], func(kept tableRow) bool { return holdsAll(map[string]any(kept), map[string]any(row)) }) {
				t.Errorf("%s has lost the row %v", table, row)
			}
		}
	}
}

// holdsAll reports whether now has all of old: objects may gain members, and lists items.
func holdsAll(now, old any) bool {
	switch old := old.(type) {
	case map[string]any:
		object, ok := now.(map[string]any)
		for name, value := range old {
			ok = ok && holdsAll(object[name], value)
		}
		return ok
	case []any:
		list, ok := now.([]any)
		for _, item := range old {
			i := slices.IndexFunc(list, func(candidate any) bool { return holdsAll(candidate, item) })
			list, ok = list[i+1:], ok && i >= 0
		}
		return ok
	}
	return reflect.DeepEqual(now, old)
}

// countsOldMessages reads what the console's charts read, but further back than they do.
func (s fixtureSite) countsOldMessages(f fixture) {
	counted := map[string]int{}
	equal(s.t, "error", store.Peek(s.t.Context(), s.database, func(db store.Reader) error {
		activity, err := db.ActivitySince(time.Unix(1, 0))
		for at, a := range activity {
			counted[at.Channel] += a.Messages
		}
		return err
	}), nil)
	equal(s.t, "messages in the charts", counted, f.Finished)
}

func (s fixtureSite) answersAsBefore(f fixture) {
	calls := len(s.model.Requests.All())
	for _, path := range slices.Sorted(maps.Keys(f.Answers)) {
		var answer json.RawMessage
		if path == keptRun {
			answer = json.RawMessage(s.repeatRun())
		} else {
			answer = call[json.RawMessage](s.site, 200, "GET", path, "")
		}
		var now, old any
		equal(s.t, "JSON", []error{json.Unmarshal(answer, &now), json.Unmarshal(f.Answers[path], &old)}, []error{nil, nil})
		if !holdsAll(now, old) {
			s.t.Errorf("%s lacks something.\nnow: %v\nwas: %v", path, now, old)
		}
	}
	equal(s.t, "model calls", len(s.model.Requests.All()), calls)
	for path, want := range f.Downloads {
		_, got := s.send(s.request("GET", path, ""))
		equal(s.t, path, got, string(want))
	}
}

func (s fixtureSite) findsOldMessages() {
	console := s.operator("kim", "reviewer")
	mailed, texted := s.await(ana, 1, stored).ThreadID, s.await(s.texts.Person(0), 1, stored).ThreadID
	s.eventually("the search found an old mail", func() bool { return strings.Contains(console.get("/inbox?q=mudguard").body, mailed) })
	page := console.get("/inbox?q=gears").body
	contains(s.t, page, texted)
	lacks(s.t, page, mailed)
}

// goesOn redelivers old messages, which must get no reply, and writes in the old threads.
func (s fixtureSite) goesOn(f fixture) {
	s.deliverFirstMessages()
	s.tg.RestartUpdateIDs(500_000)
	continues := func(p channeltest.Provider, person chat.ID, write func(text string), history ...string) {
		s.t.Helper()
		question := fmt.Sprint("who mends punctures for ", person)
		write(question)
		sent := p.Sent().Next(s.t)
		equal(s.t, "recipient", sent.To, person)
		contains(s.t, sent.Text, "who mends punctures")
		request := first(s.t, &s.model.Requests, func(r modeltest.Request) bool {
			return strings.Contains(r.System, "You help.") && !strings.Contains(r.System, "sort the record") && strings.Contains(r.Last().Text, question)
		})
		contains(s.t, request.Body, append(history, knownPassage)...)
		inbox := call[api.Inbox](s.site, 200, "GET", userPath(person, "/inbox"), "").Messages
		equal(s.t, "the thread", inbox[0].ThreadID, inbox[len(inbox)-1].ThreadID)
		for _, a := range inbox {
			equal(s.t, "whether a redelivery was merged", a.Outcome == chat.Merged, false)
		}
	}
	continues(s.tg, s.tg.Person(0), func(text string) { s.tg.Write(0, text) }, storedSummary, "rides a tandem", `"tool_call_id"`)
	continues(s.texts, s.texts.Person(0), func(text string) { s.texts.Write(0, text) }, "my gears slip, café ☕")
	continues(s.slack, s.slack.Person(0), func(text string) { s.slack.Write(0, text) }, "my bell is mute")
	continues(s.box, ana, func(text string) { s.box.Deliver(mail{From: ana, Body: text, InReplyTo: f.LastMail}) }, "my mudguard is bent", "849.00 EUR", "lives in Évora")

	draft := s.pending(1)[0]
	call[api.Proposal](s.site, 200, "POST", "/v1/proposals/"+draft.ID+"/approve", "")
	contains(s.t, s.slack.Sent().Next(s.t).Text, draft.Text)
}

func TestNewerDatabaseIsRefusedAndLeftAlone(t *testing.T) {
	for _, command := range []string{"serve", "check"} {
		t.Run(command, func(t *testing.T) {
			storetest.OnBoth(t, func(t *testing.T, database string) {
				s := newSite(t, nil)
				s.top = fmt.Sprintf("database: %q", database)
				s.configure()
				s.run("ask", "hello")
				executeSQL(t, database, `INSERT INTO schema_versions (version_id, is_applied) VALUES (9999, true)`)
				before := readTables(t, database)
				contains(t, s.fail(command), "a newer Parley wrote it", "9999", "upgrade Parley")
				equal(t, "the tables", readTables(t, database), before)
			})
		})
	}
}
