package proof

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"
	"time"

	"parley/agent/tools/mcptool/mcptest"
	"parley/chat"
	"parley/store"
	"parley/store/storetest"
)

const filledPeople = 100_000

// BenchmarkConsole times each page behind the sign-in with a million messages stored, from 100,000 people.
func BenchmarkConsole(b *testing.B) {
	person, thread := url.PathEscape(string(storetest.FilledPerson(500))), storetest.FilledThread(500)
	onBoth(b, func(b *testing.B, database maker) {
		p := polling(database(b))
		p.top = fmt.Sprintf("workflows: {route: {trigger: message, steps: [{id: answer, use: agent.reply}]}}\n"+
			"groups: {club: {members: ['telegram:1000500']}}\ntools: {crm: {type: mcp, url: %q}}", mcptest.StartHTTP(b).URL)
		storetest.Fill(b, p.database, filledPeople, 1_000_000)
		file := addOfficeWork(b, p.database)
		s := newSite(b, p).start()
		jar, _ := cookiejar.New(nil)
		load := func(t testing.TB, address, want string) time.Duration {
			began := time.Now()
			resp, err := (&http.Client{Jar: jar}).Get(address)
			must(t, err)
			defer resp.Body.Close()
			if body, err := io.ReadAll(resp.Body); err != nil || resp.StatusCode != http.StatusOK || !strings.Contains(string(body), want) {
				t.Fatalf("%s: %s, %v; want a page with %q", address, resp.Status, err, want)
			}
			return time.Since(began)
		}
		load(b, strings.TrimSpace(s.running[0].AwaitLog("/link/")), "Inside the turn")
		const rows, none, busy = `class="row"`, "No thread matches", "channel=" + storetest.FilledChannel
		for _, page := range [][3]string{
			{"overview", "/", "Failures"}, {"overview-month", "/?days=30", "Failures"}, {"playground", "/playground", "Inside the turn"},
			{"todo", "/todo", "Sends that failed"}, {"cases", "/cases", "claim"},
			{"inbox", "/inbox", rows}, {"inbox-older", fmt.Sprint("/inbox?before=", time.Now().UnixMicro()), rows},
			{"inbox-waiting", "/inbox?waiting=on", rows}, {"inbox-busy-channel", "/inbox?" + busy, rows}, {"inbox-idle-channel", "/inbox?channel=api", none},
			{"inbox-common-label", "/inbox?label=common", rows}, {"inbox-rare-label", "/inbox?label=rare", rows}, {"inbox-old-label", "/inbox?label=old", rows},
			{"inbox-channel-and-label", "/inbox?label=rare&" + busy, rows}, {"inbox-idle-channel-and-label", "/inbox?label=common&channel=api", none},
			{"inbox-all-filters", "/inbox?waiting=on&label=common&" + busy, rows},
			{"search-common-word", "/inbox?q=w1", rows}, {"search-middling-word", "/inbox?q=w300", rows}, {"search-rare-word", "/inbox?q=w40000", rows},
			{"search-absent-word", "/inbox?q=tandem", none}, {"search-two-words", "/inbox?q=w2+w5000", rows}, {"search-older", "/inbox?q=w1&before=500000", rows},
			{"search-and-label", "/inbox?q=w3&label=rare", rows}, {"search-and-channel", "/inbox?q=w3&" + busy, rows}, {"search-and-waiting", "/inbox?q=w3&waiting=on", rows},
			{"search-person", "/inbox?q=telegram:10005", rows}, {"search-person-and-channel", "/inbox?q=" + person + "&" + busy, rows}, {"search-token", "/inbox?q=" + thread, rows},
			{"thread", "/inbox/" + thread, "Trace"}, {"thread-as-test", "/inbox/" + thread + "/test", "turns:"}, {"attachment", "/attachments/" + file, "scanned"},
			{"why", "/why?who=" + person, "answered"}, {"people", "/people", "/people/telegram"}, {"people-search", "/people?q=telegram:1", "/people/telegram"},
			{"person", "/people/" + person, "rides a tandem"}, {"group", "/people/club", "Members"}, {"export", "/people/" + person + "/export", "rides a tandem"},
			{"agents", "/agents", "helper"}, {"agent", "/agents/helper", "You help."}, {"workflow", "/workflows/route", "Trial run"}, {"mcp-server", "/tools/crm", "get-sum"},
			{"channels", "/channels", "Channels"}, {"channel", "/channels/" + s.open[0].channel, "Settings"}, {"new-channel", "/channels/new/slack", "Settings"},
			{"operators", "/operators", "Add an operator"}, {"account", "/account", "Keyboard"},
		} {
			compare(b, page[0], nil, func(t testing.TB) func() figures {
				return func() figures {
					var took []float64
					for range 21 {
						took = append(took, ms(load(t, s.running[0].URL+page[1], page[2])))
					}
					return figures{"first-ms": took[0], "median-ms": quantile(took, 0.5)}
				}
			})
		}
	})
}

// addOfficeWork fills the tables that plain turns leave empty, and returns the id of a file.
func addOfficeWork(t testing.TB, location string) (file string) {
	db, err := store.Open(t.Context(), location)
	must(t, err)
	defer db.Close()
	const atOnce = 2000
	for from := 0; from < filledPeople; from += atOnce {
		storetest.Write(t, db, func(tx *store.Tx) (err error) {
			for n := from; n < from+atOnce && err == nil; n++ {
				file, err = addWorkFor(tx, n, file)
			}
			return err
		})
	}
	return file
}

// addWorkFor gives everyone a memory, and every other person a proposal, case, reminder and
// file. One in a hundred still waits for staff, and the 3,000 who wrote longest ago have a label.
func addWorkFor(tx *store.Tx, n int, file string) (string, error) {
	person, thread, id, later := storetest.FilledPerson(n), storetest.FilledThread(n), fmt.Sprint("work", n), time.Now().Add(24*time.Hour)
	_, err := tx.AddMemory(store.Memory{Owner: person, Author: person, Text: "rides a tandem"})
	if n < 3000 {
		err = errors.Join(err, tx.AddLabel(thread, "old"))
	}
	if n < 365*24 {
		hour := store.ChannelHour{Channel: storetest.FilledChannel, Hour: time.Now().Truncate(time.Hour).Add(time.Duration(-n) * time.Hour)}
		err = errors.Join(err, tx.AddActivity(hour, store.Activity{Messages: 57, Answers: 57, Last: hour.Hour}))
	}
	if n%2 == 1 {
		return file, err
	}
	proposal := store.Proposal{ID: id, Kind: store.ProposedReply, ThreadID: thread, Person: person, Expires: later, ProposalBody: store.ProposalBody{Text: "A draft."}}
	scan, fileErr := tx.AddFile(store.File{ThreadID: thread, Owner: person, Attachment: chat.Attachment{Name: "scan.txt", Data: []byte("scanned")}})
	err = errors.Join(err, fileErr, tx.AddProposal(proposal), tx.AddReminder(store.Reminder{ID: id, Owner: person, Author: person, Due: later}))
	claim := store.Case{ID: id, Template: "claim", State: store.CaseOpen, Person: person, ThreadID: thread}
	if n%100 != 0 {
		claim.State = store.CaseClosed
		return scan.ID, errors.Join(err, tx.SaveCase(claim), tx.Decide(proposal, store.Decision{State: store.Approved}))
	}
	sends, sendsErr := tx.SendsOf(int64(n + 1))
	for _, send := range sends {
		send.State = store.Failed
		_, sendsErr = tx.SaveProgress(send)
	}
	return scan.ID, errors.Join(err, sendsErr, tx.SaveCase(claim), tx.SetWaiting(thread, "asked for a person"))
}
