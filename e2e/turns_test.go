package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"parley/agent/model/modeltest"
	"parley/channels/telegram/telegramtest"
	"parley/chat"
	"parley/web/api"
)

func newChatSite(t *testing.T, answer func(modeltest.Request) modeltest.Reply) (*site, *telegramtest.Server) {
	s, tg := newSite(t, answer), telegramtest.New(t)
	s.channel("tg", "telegram", tg)
	return s, tg
}

func TestKilledTurnAndTheNextAreFinishedInOrder(t *testing.T) {
	open := make(gate)
	s, tg := newChatSite(t, open.answer)
	s.start()
	tg.Write(0, "first")
	s.model.Requests.Next(t)
	s.kill()
	s.start()
	tg.Write(0, "second")
	s.await(tg.Person(0), 2, stored)
	close(open)
	expect(t, tg, 0, "echo: first")
	expect(t, tg, 0, "echo: second")
	equal(t, "messages in the last request", len(s.lastRequest().Messages), 3)
}

func TestFinishedToolCallIsNotRepeatedAfterAKill(t *testing.T) {
	open := make(gate)
	s, tg := newChatSite(t, func(r modeltest.Request) modeltest.Reply {
		if r.Last().Role == chat.Tool {
			return open.answer(r)
		}
		return obedient(r)
	})
	s.start()
	s.remember(tg.Person(0), "likes plums")
	tg.Write(0, `call forget {"text": "plums"}`)
	s.model.Requests.Next(t)
	s.model.Requests.Next(t)
	s.kill()
	close(open)
	s.start()
	expect(t, tg, 0, "echo: Forgotten.")
	equal(t, "messages in the resumed request", len(s.lastRequest().Messages), 3)
	equal(t, "model calls", len(s.model.Requests.All()), 3)
}

func TestCorrectionsRestartTheAnswerAtMostTwice(t *testing.T) {
	open := make(gate)
	s, tg := newChatSite(t, open.answer)
	s.start()
	for _, text := range []string{"Book Monday", "sorry, Tuesday", "no, Wednesday"} {
		tg.Write(0, text)
		equal(t, "the newest message", s.model.Requests.Next(t).Last().Text, text)
	}
	contains(t, s.lastRequest().Body, "Monday", "Tuesday")
	tg.Write(0, "and a taxi")
	s.await(tg.Person(0), 4, stored)
	close(open)
	expect(t, tg, 0, "Wednesday")
	expect(t, tg, 0, "taxi")
	s.await(tg.Person(0), 2, outcome(chat.Merged))
	equal(t, "messages in the last request", len(s.lastRequest().Messages), 5)
}

func TestSlowThreadHoldsUpNoOther(t *testing.T) {
	s, tg := newChatSite(t, func(r modeltest.Request) modeltest.Reply {
		if r.Last().Text == "slow" {
			<-r.Ctx.Done()
		}
		return echo(r)
	})
	s.start()
	tg.Write(0, "slow")
	s.model.Requests.Next(t)
	tg.Write(1, "quick")
	expect(t, tg, 1, "quick")
}

func TestOutOfCreditGivesOneNeutralNotice(t *testing.T) {
	s, tg := newChatSite(t, func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Fail: modeltest.OutOfCredit} })
	s.start()
	tg.Write(0, "my private words")
	notice := expect(t, tg, 0, "Sorry")
	lacks(t, strings.ToLower(notice.Text), "quota", "credit", "429", "offline")
	failed := s.await(tg.Person(0), 1, outcome(chat.Failed))
	contains(t, failed.Reason, "429")
	contains(t, s.run("threads", "log", fmt.Sprint(failed.TurnID)), "Iteration 1 of 5", "429")
	s.stop()
	equal(t, "notices", len(tg.Sent().All()), 1)
	equal(t, "model calls", len(s.model.Requests.All()), 1)
	lacks(t, s.logged(), "my private words", modeltest.Key)
}

func TestPassingModelFailuresAreRetried(t *testing.T) {
	var calls atomic.Int32
	s, tg := newChatSite(t, func(r modeltest.Request) modeltest.Reply {
		if n := calls.Add(1); n <= 2 {
			return modeltest.Reply{Fail: []modeltest.Failure{modeltest.Overloaded, modeltest.CutOff}[n-1]}
		}
		return echo(r)
	})
	s.start()
	tg.Write(0, "hello")
	expect(t, tg, 0, "echo: hello")
}

func TestBreakerEndsInAnAnswer(t *testing.T) {
	for _, anthropic := range []bool{false, true} {
		t.Run(fmt.Sprint("anthropic ", anthropic), func(t *testing.T) {
			s, tg := newChatSite(t, func(r modeltest.Request) modeltest.Reply {
				if r.MustAnswer {
					return modeltest.Reply{Text: "That is all."}
				}
				note := chat.ToolCall{Name: "remember", Arguments: `{"text": "again"}`}
				return modeltest.Reply{Calls: []chat.ToolCall{note, {Name: "nonesuch"}}}
			})
			s.anthropic, s.agent = anthropic, "summarize: false"
			s.start()
			// The history window falls inside an exchange, which the fake would refuse.
			for turn := 1; turn <= 3; turn++ {
				tg.Write(0, "go on")
				expect(t, tg, 0, "That is all.")
				equal(t, "model calls", len(s.model.Requests.All()), 5*turn)
			}
			equal(t, "earlier messages, after the cut", len(s.model.Requests.All()[10].Messages)-1 <= 20, true)
		})
	}
}

func TestPersonOverTheLimitIsToldOnceAlsoAcrossARestart(t *testing.T) {
	s, tg := newChatSite(t, nil)
	s.top = "limits: {turns_per_person_per_minute: 1}"
	s.start()
	tg.Write(0, "one")
	expect(t, tg, 0, "echo: one")
	tg.Write(0, "two")
	expect(t, tg, 0, "more messages than I can take")
	s.stop()
	s.start()
	tg.Write(0, "three")
	s.await(tg.Person(0), 3, outcome(chat.OverLimit))
	tg.Write(1, "someone else")
	expect(t, tg, 1, "someone else")
}

func TestEachChannelHasItsOwnAgent(t *testing.T) {
	s, support := newChatSite(t, nil)
	sales := telegramtest.New(t)
	s.channel("sales", "telegram", sales, "agent: seller")
	s.top = "  seller: {prompt: You sell., memory: false}"
	s.start()
	support.Write(0, "to support")
	expect(t, support, 0)
	sales.Write(0, "to sales")
	expect(t, sales, 0)
	contains(t, s.lastRequest().System, "You sell.")
	lacks(t, s.lastRequest().Body, "to support", "remember")
	contains(t, call[api.Error](s, 400, "POST", "/v1/run", `{"userMessage": "hi"}`).Error, "helper, seller")
}

func TestSigtermFinishesTheTurnInHand(t *testing.T) {
	open := make(gate)
	s, tg := newChatSite(t, open.answer)
	s.start()
	tg.Write(0, "last words")
	s.model.Requests.Next(t)
	s.server.Signal(syscall.SIGTERM)
	s.awaitLog("finishing the work in hand")
	close(open)
	s.server.AwaitExit()
	equal(t, "replies", len(tg.Sent().All()), 1)
}
