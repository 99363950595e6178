package e2e

import (
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"parley/agent/model/modeltest"
	"parley/agent/tools/mcptool/mcptest"
	"parley/channels/channeltest"
	"parley/channels/sms/smstest"
	"parley/channels/telegram/telegramtest"
	"parley/chat"
	"parley/store"
	"parley/web/api"
)

var screenshots = flag.String("screenshots", "", "a folder for a picture of every page of the console")

// shopkeeper plays the model of a bicycle shop.
func shopkeeper(r modeltest.Request) modeltest.Reply {
	last := r.Last()
	says := func(word string) bool { return strings.Contains(last.Text, word) }
	switch {
	case strings.Contains(r.System, "You improve"):
		return modeltest.Reply{Text: "You answer the customers of a bicycle shop. Be brief and warm, and answer in their language.\nAlways look orders up rather than guessing."}
	case strings.Contains(r.System, "sort the record") && says("order 1001 gone"):
		return modeltest.Reply{Text: `{"choice": "delivery", "reason": "asks where an order is", "confidence": 91}`}
	case strings.Contains(r.System, "sort the record") && says("invoice"):
		return modeltest.Reply{Text: `{"choice": "other", "reason": "is about accounts", "confidence": 88}`}
	case strings.Contains(r.System, "sort the record"), strings.Contains(r.System, "cases need"), strings.Contains(r.System, "The task:"):
		return clerk(r)
	case strings.Contains(r.System, "Still missing"):
		return modeltest.Reply{Text: "I am sorry that the frame arrived scratched. Could you send us the receipt? We can then look at a refund straight away."}
	case strings.Contains(r.System, "The refund is prepared."):
		return modeltest.Reply{Text: "Thank you for the receipt. A colleague is checking the refund now, and we will write as soon as it is made."}
	case last.Role == chat.Tool:
		return modeltest.Reply{Text: "Good news: your **touring bicycle** has shipped.\n\n- Delivery takes two to three working days\n- The courier will text you on the morning\n\nIt comes with the pedals off, so keep a 15 mm spanner at hand."}
	case says("1001"):
		return modeltest.Reply{Calls: []chat.ToolCall{{Name: "orders", Arguments: `{"number": "1001"}`}}}
	case says("helmet"):
		return modeltest.Reply{Text: "Yes, within 30 days, as long as its seal is unbroken."}
	}
	return modeltest.Reply{Text: "We are open from 9 to 18 on weekdays, and from 10 to 15 on Saturdays."}
}

// recordADay gives the charts something to show.
func recordADay(t *testing.T, database string) {
	db, err := store.Open(t.Context(), database)
	equal(t, "opening", err, nil)
	defer db.Close()
	equal(t, "writing", db.Write(t.Context(), func(tx *store.Tx) (err error) {
		for ago := 1; ago < 30*24 && err == nil; ago++ {
			hour := time.Now().UTC().Truncate(time.Hour).Add(-time.Duration(ago) * time.Hour)
			n := int(34-30*math.Cos(float64(hour.Hour()-2)*math.Pi/12)) + ago*7%11
			a := store.Activity{Messages: n, Answers: n, Failures: ago % 9 / 8, Waited: time.Duration(n*(1400+ago*137%900)) * time.Millisecond, Cost: float64(n) / 300, Last: hour}
			err = tx.AddActivity(store.ChannelHour{Channel: []string{"mail", "tg", "text"}[ago%3], Hour: hour}, a)
		}
		return err
	}), nil)
}

// busyShop returns a site with some of everything in it, and the id of a mail thread.
func busyShop(t *testing.T) (*site, string) {
	s, tg, sms := newSite(t, shopkeeper), telegramtest.New(t), smstest.New(t)
	s.channel("tg", "telegram", tg, "agent: support")
	s.channel("text", "twilio", sms, "agent: support")
	database := filepath.Join(s.dir, "parley.db")
	recordADay(t, database)
	box, _ := s.helpDesk(database)
	s.env = append(s.env, "PATH="+os.Getenv("PATH"))
	s.write("returns.md", "# Returns\nA helmet can be returned within 30 days if its seal is unbroken.\n\n# Delivery\nAn order takes two to three working days once it has shipped.")
	s.write("parley.yaml", strings.NewReplacer(
		"    tools: [orders]\n", "    tools: [orders]\n    knowledge: [returns.md]\n",
		"\ntools:\n", fmt.Sprintf("\npublic_url: %s\ngroups: {trade: {members: ['*@example.org']}}\ntools:\n  crm: {type: mcp, command: [%s], enable: [echo]}\n",
			channeltest.PublicURL, strings.Join(mcptest.Command(t), ", ")),
	).Replace(s.read("parley.yaml")))
	s.connect()

	s.remember(sms.Person(0), "Rides a 56 cm frame, and commutes all year")
	s.remember(sms.Person(0), "Prefers deliveries in the morning")
	sms.Write(0, "Hi, has order 1001 shipped yet?")
	s.await(sms.Person(0), 1, delivery(store.Sent))
	sms.FailNext(channeltest.BadRecipient)
	sms.Write(0, "And can I return a helmet?")
	s.await(sms.Person(0), 2, delivery(store.Failed))
	tg.Write(0, "When are you open on Saturday?")
	box.Deliver(mail{From: "accounts@example.org", FromName: "Trade accounts", Subject: "December statement", Body: "Could you send the invoice for December again?"})
	box.Deliver(mail{From: "commuter@example.net", Subject: "Delivery", Body: "Where has order 1001 gone? It was due on Tuesday."})
	s.pending(1)
	box.Deliver(mail{From: "rider@example.com", Subject: "Scratched frame", Body: "The bicycle from order 1001 came with a long scratch on the top tube. I would like a refund."})
	draft := s.pending(2)[1]
	call[api.Proposal](s, 200, "POST", "/v1/proposals/"+draft.ID+"/approve", "")
	reply := box.Mails().Next(t).Reply("rider@example.com", "Here is the receipt. Thank you!")
	reply.Files = []chat.Attachment{{Name: "receipt.txt", Type: "text/plain", Data: []byte("Paid: 849.00 EUR")}}
	box.Deliver(reply)
	s.pending(3)
	return s, draft.ThreadID
}

// look checks that the page fits a desktop and a phone, and takes its picture on each.
func (b browser) look(name string) {
	b.t.Helper()
	equal(b.t, "problems on "+name, b.text("[role=alert]"), "")
	for _, size := range [][2]int64{{390, 800}, {1360, 860}} {
		b.do(chromedp.EmulateViewport(size[0], size[1]))
		equal(b.t, fmt.Sprint("what sticks out of ", name, " at ", size[0]), evaluate[int](b, "Math.max(0, document.documentElement.scrollWidth - innerWidth)"), 0)
		if *screenshots != "" {
			equal(b.t, "saving", os.WriteFile(fmt.Sprintf("%s/%s-%d.png", *screenshots, name, size[0]), result(b, chromedp.FullScreenshot(100)), 0o644), nil)
		}
	}
}

func TestEveryPageFitsADesktopAndAPhone(t *testing.T) {
	s, thread := busyShop(t)
	b := s.console()
	b.look("playground-empty")
	b.choose("answerer", "support")
	b.choose("channel", "tg")
	b.fill("[name=person]", smstest.Phone(0))
	for _, text := range []string{"Can I return a helmet?", "Has order 1001 shipped?"} {
		b.fill("textarea", text)
		b.press("say")
	}
	b.fill("textarea", "When are you open?")
	b.press("save")
	b.open("/playground")
	b.look("playground")

	for name, path := range map[string]string{
		"overview": "/", "month": "/?days=30", "inbox": "/inbox", "thread": "/inbox/" + thread, "todo": "/todo", "cases": "/cases",
		"why": "/why?who=(555)+123-0001", "people": "/people", "person": "/people/" + smstest.Phone(0), "group": "/people/trade",
		"agents": "/agents", "server": "/tools/crm", "channels": "/channels", "channel": "/channels/text", "new-channel": "/channels/new/email", "account": "/account",
	} {
		b.open(path)
		b.look(name)
	}
	b.open("/agents/support")
	b.press("improve")
	b.look("agent")
	b.open("/workflows/helpdesk")
	b.fill("textarea", "I would like a refund for order 1001.")
	b.press("try")
	equal(t, "the route that is drawn", b.text(".box.taken text:not(.detail)"), "sort\nopen\ncollect\ncomplete\ndraft")
	b.look("workflow")
	b.open("/operators")
	b.fill("input[name=name][required]", "front-desk")
	b.press("add")
	b.look("operators")
	invitation := b.text(".copy code")

	b.open("/inbox/" + thread)
	b.do(chromedp.Click(chromedp.CSS("[data-theme-switch]")))
	b.look("thread-dark")
	b.open("/account")
	b.press("signout")
	b.look("signin")
	b.do(chromedp.Navigate(invitation))
	b.look("invitation")
	b.fill("[name=password]", password)
	b.press("accept")
	mustBeAt(t, b, "/todo")
}
