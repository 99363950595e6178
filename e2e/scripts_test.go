package e2e

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"parley/agent/model/modeltest"
	"parley/chat"
	"parley/store"
)

// judging passes a reply that holds the criterion's last word, and is otherwise obedient.
func judging(r modeltest.Request) modeltest.Reply {
	_, criterion, isJudge := strings.Cut(r.System, "The criterion: ")
	if !isJudge {
		return obedient(r)
	}
	criterion, _, _ = strings.Cut(criterion, "\nToday is")
	words, blocks := strings.Fields(criterion), strings.Split(r.Last().Text, `from="the assistant"`)
	if strings.Contains(blocks[len(blocks)-1], words[len(words)-1]) {
		return modeltest.Reply{Text: "**PASS**\nIt does."}
	}
	return modeltest.Reply{Text: "Pass/Fail: FAIL\nIt would not pass."}
}

// withShop gives the agent a tool that changes things, and counts its calls.
func (s *site) withShop() *atomic.Int64 {
	var calls atomic.Int64
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "booking: #", calls.Add(1)) }))
	s.t.Cleanup(shop.Close)
	s.agent = "tools: [book]"
	s.top = fmt.Sprintf(`tools: {book: {type: http, description: Book, url: %s, parameters: {type: object, properties: {day: {type: string}, seats: {type: integer}}}}}
groups: {club: {members: ["+15551230001"]}}
workflows: {desk: {trigger: message, steps: [{id: ask, use: flow.condition, if: "true", exits: {true: answer}}, {id: answer, use: agent.reply}]}}`, shop.URL)
	return &calls
}

const passingTests = `name: greets by name
agent: helper
turns:
  - say: Hello, I am Ana
    expect: {contains: [Ana], not_contains: [error]}
---
name: books by text
channel: sms
person: "+15551230001"
memories: ["is called ${NAME}"]
group_memories: {club: [rides on Sundays]}
tool_results: [{tool: book, result: {id: 17}}, {tool: book, error: it is full}]
turns:
  - say: 'call book {"day": "Monday", "seats": 2}'
    expect: {tools: book, arguments: {book: {seats: 2}}, matches: '"id":1\d', judge: It names 17}
  - say: 'call book {}'
    tool_results: [{tool: book, error: it is full}]
    expect: {contains: it is full}
  - say: 'call remember {"text": "likes plums"}'
    expect: {remembers: [plums, "${NAME}", Sundays], not_tools: book}
---
name: drafts without a grant
workflow: desk
turns: [{say: 'call book {}', expect: {route: [ask, answer], outcome: proposed, contains: not made}}]
`

func TestScriptsRunWithNothingSentOrStored(t *testing.T) {
	s, tg := newChatSite(t, judging)
	calls := s.withShop()
	s.configure()
	s.write("good.yaml", passingTests)
	contains(t, s.run("test", "good.yaml", "--repeat", "2"), "ok   books by text (2 of 2 passed (100%)", "3 of 3 tests passed")
	var bodies []string
	for _, r := range s.model.Requests.All() {
		bodies = append(bodies, r.Body)
	}
	contains(t, strings.Join(bodies, ""), "answering on SMS", "is called ${NAME}", "rides on Sundays")
	equal(t, "real calls and sends", []int{int(calls.Load()), len(tg.Sent().All())}, []int{0, 0})
	contains(t, s.run("threads"), "no threads")

	s.write("draft.txt", "You are a draft.")
	s.run("test", "good.yaml", "--prompt", "draft.txt", "--parallel", "1")
	contains(t, s.lastRequest().System, "You are a draft.")
}

func TestEachExpectationCanFail(t *testing.T) {
	s := newSite(t, judging)
	s.withShop()
	s.configure()
	var tests, wanted []string
	for expect, failure := range map[string]string{
		"contains: pears": `lacks "pears"`, "not_contains: REHEARSAL": `contains "REHEARSAL"`, "matches: ^x": "does not match", "not_matches: ^echo": "reply matches",
		"tools: remember": "remember was not called", "not_tools: book": "book was called", "arguments: {book: {day: Friday}}": `its calls: {"day": "Monday"}`,
		"route: [ask]": "the route is []", "remembers: pears": "no memory contains", "not_remembers: plums": "a memory contains",
		"outcome: held": "the outcome is answered", "judge: It is in French": "It would not pass",
	} {
		tests = append(tests, fmt.Sprintf("memories: plums\nturns: [{say: 'call book {\"day\": \"Monday\"}', expect: {%s}}]\n", expect))
		wanted = append(wanted, failure)
	}
	s.write("bad.yaml", strings.Join(tests, "---\n"))
	output, err := s.try("", "test", "bad.yaml", "--junit", "report.xml")
	equal(t, "it fails", err != nil, true)
	contains(t, output, append(wanted, "0 of 12 tests passed")...)
	var report struct {
		Failures []string `xml:"testsuite>testcase>failure"`
	}
	equal(t, "JUnit", []any{xml.Unmarshal([]byte(s.read("report.xml")), &report), len(report.Failures)}, []any{nil, 12})

	for content, fault := range map[string]string{
		"": "holds no test",
		"turns:\n- say: hi\n  expect: {contain: x}":                         `x.yaml:3: turns[0].expect.contain is not a key here; did you mean "contains"?`,
		"turns: [{say: hi, expect: {matches: '('}}]":                        "is not a regular expression",
		"turns: [{say: hi, expect: {not_tools: [bookk]}}]":                  `no tool "bookk"`,
		"turns: [{say: hi, expect: {not_tools: book_book}}]":                `no tool "book_book"`,
		"turns:\n- say: hi\n  expect:\n    contains: #1001":                 "x.yaml:4: turns[0].expect.contains has no value",
		"turns: [{say: hi, tool_results: [{tool: remember, error: full}]}]": "names a built-in tool",
		"channel: fax\nturns: [{say: hi}]":                                  `channel "fax"`,
	} {
		s.write("x.yaml", content)
		output, err := s.try("", "test", "x.yaml")
		equal(t, "it fails", err != nil, true)
		contains(t, output, fault)
	}
}

func TestPassRateAllowsForAFlakyModel(t *testing.T) {
	var calls atomic.Int64
	s := newSite(t, func(r modeltest.Request) modeltest.Reply {
		if calls.Add(1)%4 == 0 {
			return modeltest.Reply{Fail: modeltest.OutOfCredit}
		}
		return echo(r)
	})
	s.configure()
	s.write("t.yaml", "repeat: 8\npass_rate: 75\nturns: [{say: hi, expect: {not_contains: x-ray}}]")
	contains(t, s.run("test", "t.yaml"), "6 of 8 passed (75%)", "the outcome is failed")
	_, err := s.try("", "test", "t.yaml", "--pass-rate", "76")
	equal(t, "it fails", err != nil, true)
}

func TestRealThreadReplaysAsATest(t *testing.T) {
	s, tg := newChatSite(t, judging)
	calls := s.withShop()
	s.start()
	s.remember(tg.Person(0), "likes plums")
	s.write("prices.md", "A bell costs nine euros.")
	s.run("knowledge", "add", "prices.md")
	said := []string{`call book {"day": "Monday"}`, "null", "  - a: \"b\" # ${HOME}\n---\n\t<b>&é\\ 😀: what does a bell cost"}
	var thread string
	for i, text := range said {
		tg.Write(0, text)
		thread = s.await(tg.Person(0), i+1, delivery(store.Sent)).ThreadID
	}
	live := s.lastRequest()
	download := s.operator("desk", "reviewer").get("/inbox/" + thread + "/test")
	contains(t, download.header.Get("Content-Disposition"), "attachment")
	equal(t, "the command's file", s.run("threads", "test", thread), download.body)

	s.write("replay.yaml", download.body)
	s.run("test", "replay.yaml")
	all := s.model.Requests.All()
	replayed := all[len(all)-2] // before the judge's
	equal(t, "the prompt", replayed.System, live.System)
	contains(t, replayed.System, "likes plums", "nine euros")
	texts := func(messages []chat.Message) (texts []string) {
		for _, m := range messages {
			texts = append(texts, m.Text)
		}
		return texts
	}
	equal(t, "the conversation", texts(replayed.Messages), texts(live.Messages))
	equal(t, "real calls and sends", []int{int(calls.Load()), len(tg.Sent().All())}, []int{1, 3})
}
