package proof

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"
	"time"

	"parley/store/storetest"
)

// BenchmarkConsole times each page with a million messages stored, from 100,000 people.
func BenchmarkConsole(b *testing.B) {
	person, thread := url.PathEscape(string(storetest.FilledPerson(500))), storetest.FilledThread(500)
	onBoth(b, func(b *testing.B, database maker) {
		p := polling(database(b))
		p.top = "workflows: {route: {trigger: message, steps: [{id: answer, use: agent.reply}]}}"
		storetest.Fill(b, p.database, 100_000, 1_000_000)
		s := newSite(b, p).start()
		jar, _ := cookiejar.New(nil)
		load := func(t testing.TB, address string) time.Duration {
			began := time.Now()
			resp, err := (&http.Client{Jar: jar}).Get(address)
			must(t, err)
			defer resp.Body.Close()
			if body, err := io.ReadAll(resp.Body); err != nil || resp.StatusCode != http.StatusOK || strings.Contains(string(body), "Sign in") {
				t.Fatalf("%s: %s, %v", address, resp.Status, err)
			}
			return time.Since(began)
		}
		load(b, strings.TrimSpace(s.running[0].AwaitLog("/link/")))
		for _, page := range [][2]string{
			{"overview", "/?days=30"}, {"playground", "/playground"}, {"todo", "/todo"}, {"cases", "/cases"},
			{"inbox", "/inbox"}, {"inbox-waiting", "/inbox?waiting=on"}, {"inbox-idle-channel", "/inbox?channel=api"},
			{"inbox-common-label", "/inbox?label=common"}, {"inbox-rare-label", "/inbox?label=rare"},
			{"search-common-word", "/inbox?q=w1"}, {"search-middling-word", "/inbox?q=w300"}, {"search-rare-word", "/inbox?q=w40000"},
			{"search-absent-word", "/inbox?q=tandem"}, {"search-two-words", "/inbox?q=w2+w5000"}, {"search-and-filter", "/inbox?q=w3&label=rare"},
			{"search-person", "/inbox?q=telegram:10005"}, {"thread", "/inbox/" + thread}, {"why", "/why?who=" + person},
			{"people", "/people"}, {"people-search", "/people?q=telegram:1"}, {"person", "/people/" + person},
			{"agents", "/agents"}, {"agent", "/agents/helper"}, {"workflow", "/workflows/route"},
			{"channels", "/channels"}, {"channel", "/channels/" + s.open[0].channel}, {"operators", "/operators"},
		} {
			compare(b, page[0], nil, func(t testing.TB) func() figures {
				return func() figures {
					var took []float64
					for range 21 {
						took = append(took, ms(load(t, s.running[0].URL+page[1])))
					}
					return figures{"first-ms": took[0], "median-ms": quantile(took, 0.5)}
				}
			})
		}
	})
}
