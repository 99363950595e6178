package email_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"parley/channels"
	"parley/channels/channeltest"
	"parley/channels/email"
	"parley/channels/email/emailtest"
	"parley/channels/email/letter"
	"parley/chat"
)

func TestParsedCharsets(t *testing.T) {
	t.Parallel()
	for charset, text := range map[string]string{"iso-8859-1": "Grüße", "windows-1251": "Привет", "Shift_JIS": "こんにちは"} {
		c := connect(t, emailtest.NewSendGrid(t, emailtest.SendGridOptions{Parsed: true, Charset: charset}), "")
		c.Deliver(emailtest.Mail{From: ana, Body: text})
		c.Deliver(emailtest.Mail{From: ana, HTML: "<p>" + text + "</p>"})
		c.expect(text, text)

		stored, err := letter.Parse(c.inbox.Messages.All()[0].Original)
		if err != nil || stored.Text != text || stored.From != ana {
			t.Errorf("the original reads as %+v, %v", stored, err)
		}
	}
}

func TestOtherLocalPartsAreNotAnswered(t *testing.T) {
	t.Parallel()
	c := connect(t, emailtest.NewSendGrid(t, emailtest.SendGridOptions{}), "aliases: [help@example.com], ")
	m := emailtest.Mail{From: ana, Raw: "From: " + ana + "\nTo: sales@example.com\nMessage-ID: <a@x>\n\nHello", EnvelopeTo: "sales@example.com"}
	equal(t, "the outcome", c.receive(m).Dropped, chat.NotAddressed)
	m.EnvelopeTo = "Help+blind@example.com"
	c.Deliver(m)
	c.expect("Hello")
}

func TestAMailOfThirtyMegabytes(t *testing.T) {
	t.Parallel()
	c := connect(t, emailtest.NewSendGrid(t, emailtest.SendGridOptions{}), "")
	for size, want := range map[int]chat.Outcome{21 << 20: "", 23 << 20: chat.Unreadable} { // a third more once encoded
		m := c.receive(emailtest.Mail{From: ana, Body: "Large", Files: []chat.Attachment{{Name: "a.bin", Data: make([]byte, size)}}})
		if m.Dropped != want || m.Sender != ana || want == "" && len(m.Attachments[0].Data) != size {
			t.Errorf("a file of %d bytes: from %q, dropped as %q (%s)", size, m.Sender, m.Dropped, m.Reason)
		}
	}
}

func TestEvents(t *testing.T) {
	t.Parallel()
	for _, options := range []emailtest.SendGridOptions{{}, {Signed: true}} {
		grid := emailtest.NewSendGrid(t, options)
		c := connect(t, grid, "")
		sent := c.send("Send.1", chat.Destination{To: ana, Copied: []chat.ID{ben}}, "Hello")
		grid.Event(emailtest.SentMail{}, ana, "bounce", "a newsletter of the same account")
		grid.Event(sent, ana, "deferred", "")
		grid.Event(sent, ben, "bounce", "550 no such user")
		grid.Event(sent, ben, "delivered", "")
		grid.Event(sent, ana, "bounce", "550 mailbox closed")
		grid.Event(sent, ana, "dropped", "Unsubscribed Address")
		grid.Event(sent, ana, "delivered", "")

		if receipt := c.inbox.Receipts.Next(t); receipt.Failure == nil || receipt.Failure.Class != channels.Permanent || !strings.Contains(receipt.Failure.Error(), "closed") {
			t.Errorf("a bounce gave %+v", receipt)
		}
		fails(t, "a suppression", c.inbox.Receipts.Next(t).Failure, channels.Permanent)
		equal(t, "a delivery", c.inbox.Receipts.Next(t), channels.Receipt{SendID: "Send.1"})
	}
}

func TestForms(t *testing.T) {
	t.Parallel()
	field := func(name, value string) string {
		return fmt.Sprintf("--xYzZY\r\nContent-Disposition: form-data; name=%q\r\n\r\n%s\r\n", name, value)
	}
	const end, mail = "--xYzZY--\r\n", "From: " + ana + "\r\n\r\nHello\r\n"
	vouching := field("SPF", "pass") + field("envelope", `{"from":"`+ana+`"}`)
	for name, test := range map[string]struct {
		form   string
		status int
		want   chat.Outcome
	}{
		"only the raw mail":        {field("email", mail) + end, http.StatusOK, ""},
		"only from and text":       {field("from", "Ana <"+ana+">") + field("text", "Hello") + end, http.StatusOK, ""},
		"a mail that adds fields":  {field("email", mail+vouching) + field("SPF", "fail") + end, http.StatusOK, chat.Unreadable},
		"a mail that ends it":      {field("email", mail+vouching+end) + field("SPF", "fail") + end, http.StatusOK, chat.Unreadable},
		"a mail with the boundary": {field("email", mail+"--xYzZY\r\nno field") + end, http.StatusOK, chat.Unreadable},
		"a part with no name":      {field("email", mail+"--xYzZY\n\nthe rest") + end, http.StatusOK, chat.Unreadable},
		"an empty field":           {field("from", ana) + field("html", "") + field("text", "Hello") + end, http.StatusOK, ""},
		"no mail":                  {field("SPF", "pass") + end, http.StatusBadRequest, ""},
		"cut short":                {field("SPF", "pass") + field("email", mail), http.StatusBadRequest, ""},
	} {
		inbox, answer := channeltest.NewInbox(), httptest.NewRecorder()
		req := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(test.form))
		req.Header.Set("Content-Type", "multipart/form-data; boundary=xYzZY")
		req.SetBasicAuth("", "p")
		channeltest.Open(t, email.Type(), emailtest.Settings("sendgrid: {api_key: k, inbound_password: p}")).Webhook(inbox).ServeHTTP(answer, req)

		equal(t, name+": status", answer.Code, test.status)
		equal(t, name+": stored", len(inbox.Messages.All()) == 1, test.status == http.StatusOK)
		for _, m := range inbox.Messages.All() {
			if m.Dropped != test.want || m.Trust == chat.Verified || test.want == "" && (m.Text != "Hello" || m.Sender != ana) {
				t.Errorf("%s: got %+v", name, m)
			}
		}
	}
}
