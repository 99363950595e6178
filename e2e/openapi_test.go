package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"parley/agent/model/modeltest"
	"parley/channels/channeltest"
	"parley/channels/email/emailtest"
	"parley/channels/sms/smstest"
	"parley/chat"
	"parley/gateway"
	"parley/store"
)

const describedWorkflows = `
cases:
  refund: {details: {order: The number of the order}, documents: {receipt: The receipt}}
workflows:
  greet: {trigger: http, steps: [{id: ask, use: model.ask, model: main, prompt: "{{trigger.input.name}}"}]}
  desk: {trigger: message, steps: [{id: answer, use: agent.reply, send: propose}]}
`

func TestHandlersKeepToTheOpenAPIDocument(t *testing.T) {
	s := newSite(t, func(r modeltest.Request) modeltest.Reply {
		if strings.Contains(r.Last().Text, "break down") {
			return modeltest.Reply{Fail: modeltest.BadKey}
		}
		return obedient(r)
	})
	box, texts, drafts := emailtest.NewSendGrid(t, emailtest.SendGridOptions{}), smstest.New(t), smstest.New(t)
	s.channel("mail", "email", box)
	s.channel("text", "twilio", texts)
	s.channel("desk", "twilio", drafts, "workflow: desk")
	s.models = fmt.Sprintf(`vectors: {provider: openai, model: embedder, api_key: "${MODEL_KEY}", base_url: %q}`, s.model.OpenAIURL())
	s.top, s.agent = describedWorkflows, "embedding_model: vectors, "
	s.tools(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "image/png")
		fmt.Fprint(w, "\x89PNG\r\n\x1a\n")
	}, "plot:", "refund: approval: true")
	s.start()

	c := s.contract()
	c.exerciseRuns()
	c.exerciseThreads(box, texts)
	c.exerciseStaff(drafts)
	c.exerciseSetup()
	c.exercisePeople()
	c.exerciseProbes()
	c.exerciseRotation()
	c.mustBeExercised()

	c.each(func(method, path string, operation *openapi3.Operation) {
		path = regexp.MustCompile(`\{\w+}`).ReplaceAllString(path, "absent")
		req := c.request(method, path, "")
		req.Header.Del("Authorization")
		if len(*operation.Security) > 0 {
			c.check(http.StatusUnauthorized, req)
		} else if status, _ := c.send(req); status == http.StatusUnauthorized {
			t.Errorf("%s %s is described as open", method, path)
		}
		if strings.Contains(path, "absent") && method == "GET" && operation.Responses.Status(http.StatusNotFound) != nil {
			c.do(http.StatusNotFound, method, path, "")
		}
	})
	for _, page := range readManual(t) {
		for _, m := range regexp.MustCompile("`(GET|POST|PUT|DELETE) (/[^`?\\[ ]+)").FindAllStringSubmatch(page.text, -1) {
			if item := c.doc.Paths.Value(m[2]); item == nil || item.GetOperation(m[1]) == nil {
				t.Errorf("%s names %s %s, which the document lacks", page.name, m[1], m[2])
			}
		}
	}
}

func (c contract) exerciseRuns() {
	full := `{"agent": "helper", "systemPrompt": "You help.", "additionalInstructions": "Briefly.", "threadId": "order-7", "userId": "ana@customer.example",
		"useMemory": true, "tools": ["plot"], "timeout": 50, "messages": ["hello", {"role": "assistant", "content": "Hello"}, {"text": "call plot {}"}],
		"messageHistory": [{"role": "user", "text": "earlier"}]}`
	contains(c.t, c.do(200, "POST", "/v1/run", full, "Idempotency-Key", "a"), `"files"`)
	c.do(422, "POST", "/v1/run", `{"userMessage": "another"}`, "Idempotency-Key", "a")
	c.do(200, "POST", "/v1/run", `{"userMessage": "hello", "messageHistory": "Human: earlier"}`)
	contains(c.t, c.do(200, "POST", "/v1/run", `{"userMessage": "hello", "stream": true}`), "event: result")
	c.do(202, "POST", "/v1/run", fmt.Sprintf(`{"userMessage": "hello", "webhookUrl": %q}`, c.url+"/hooks/absent"))
	c.do(502, "POST", "/v1/run", `{"userMessage": "break down"}`)
	c.do(400, "POST", "/v1/run", `{"userMessage": "hello", "colour": "red"}`)
	c.do(400, "POST", "/v1/run", `{"userMessage": 7}`)

	contains(c.t, c.do(200, "GET", "/v1/workflows/greet/run?name=Ana", "", "Idempotency-Key", "b"), "echo: Ana")
	contains(c.t, c.do(200, "POST", "/v1/workflows/greet/run?name=Ana", `{"name": "Ben"}`, "Idempotency-Key", "c"), "echo: Ben")
	c.do(502, "POST", "/v1/workflows/greet/run", `{"name": "break down"}`)
	c.do(200, "POST", "/v1/workflows/greet/trial", `{"input": {"name": "Ana"}}`)
	c.do(200, "POST", "/v1/workflows/desk/trial", `{"text": "hello", "exits": {}}`)
}

func (c contract) exerciseThreads(box *emailtest.SendGrid, texts *smstest.Server) {
	box.Deliver(mail{From: ana, Subject: "Figures", Body: "call plot {}", Files: []chat.Attachment{{Name: "a.txt", Type: "text/plain", Data: []byte("May: 120")}}})
	arrival := c.await(ana, 2, delivery(store.Sent))
	thread := "/v1/threads/" + arrival.ThreadID
	contains(c.t, c.do(200, "GET", "/v1/threads?limit=5&user="+ana, ""), "Figures")
	contains(c.t, c.do(200, "GET", thread+"/messages?limit=9&sort=desc", ""), `"toolCalls"`, `"files"`, `"delivery"`)
	contains(c.t, c.do(200, "GET", thread+"/messages?compiled=true", ""), "<messageHistory>")
	c.do(400, "GET", thread+"/messages?limit=0", "")
	c.do(400, "GET", thread+"/messages?sort=up", "")
	c.do(200, "GET", thread+"/test", "")
	c.do(200, "GET", fmt.Sprint("/v1/turns/", arrival.TurnID), "")
	c.do(200, "GET", userPath(ana, "/inbox?limit=5"), "")
	c.do(200, "GET", fmt.Sprint("/v1/inbox/", arrival.ID, "/original"), "")
	equal(c.t, "the file", c.do(200, "GET", "/v1/files/"+c.messages(arrival.ThreadID)[0].Files[0].ID, ""), "May: 120")
	c.do(200, "GET", "/files/"+call[gateway.Result](c.site, 200, "POST", "/v1/run", `{"userMessage": "call plot {}"}`).Files[0].ID, "")

	texts.FailNext(channeltest.BadRecipient)
	form := url.Values{"MessageSid": {"SMdescribed"}, "From": {smstest.Phone(0)}, "To": {smstest.Number}, "Body": {"hello"}}
	public, local := texts.Hooks()
	c.check(403, smstest.Request(local, "", form))
	c.check(200, smstest.Request(local, smstest.Signature(smstest.AuthToken, public, form), form))
	retry := fmt.Sprint("/v1/sends/", c.await(texts.Person(0), 1, delivery(store.Failed)).Delivery.SendID, "/retry")
	c.do(202, "POST", retry, "")
	c.do(409, "POST", retry, "")
	c.do(202, "POST", "/v1/send", `{"channel": "mail", "to": "ben@customer.example", "subject": "News", "text": "Hello"}`, "Idempotency-Key", "d")
}

func (c contract) exerciseStaff(drafts *smstest.Server) {
	drafts.Write(1, "can I return it?")
	draft := c.pending(1)[0]
	c.do(200, "GET", "/v1/proposals/"+draft.ID, "")
	c.do(200, "POST", "/v1/proposals/"+draft.ID+"/approve", `{"text": "You can.", "by": "kim"}`)
	c.do(409, "POST", "/v1/proposals/"+draft.ID+"/reject", "")
	c.do(200, "POST", "/v1/run", `{"userMessage": "call refund {\"id\": 7}", "userId": "ana@customer.example"}`)
	c.do(200, "POST", "/v1/proposals/"+c.pending(1)[0].ID+"/reject", `{"text": "too late"}`)
	contains(c.t, c.do(200, "GET", "/v1/proposals?all=true&limit=5", ""), `"arguments"`, `"original"`)

	thread := "/v1/threads/" + draft.ThreadID
	c.do(202, "POST", thread+"/takeover", "")
	c.do(202, "POST", thread+"/messages", `{"text": "A person here."}`)
	contains(c.t, c.do(200, "GET", "/v1/threads?waiting=true", ""), draft.ThreadID)
	c.do(202, "POST", thread+"/handback", `{"by": "kim"}`)
	c.do(200, "PUT", "/v1/trust/helper/general", "")
	contains(c.t, c.do(200, "GET", "/v1/trust", ""), `"grantedAt"`)
	c.do(200, "DELETE", "/v1/trust/helper/general", "")
	c.do(404, "DELETE", "/v1/trust/helper/general", "")

	opened := "/v1/cases/" + c.field("id", 201, "POST", userPath(ana, "/cases"), `{"template": "refund"}`)
	contains(c.t, c.do(200, "GET", "/v1/cases?limit=5", ""), "receipt")
	c.do(200, "GET", opened, "")
	c.do(200, "POST", opened+"/close", "")
}

func (c contract) exerciseSetup() {
	c.do(200, "GET", "/v1/channels", "")
	const known = "/v1/agents/helper/knowledge"
	c.do(200, "PUT", known+"/hours.md", "We open at nine.", "Content-Type", "text/markdown")
	c.do(415, "PUT", known+"/hours.exe", "We open at nine.", "Content-Type", "application/octet-stream")
	contains(c.t, c.do(200, "GET", known, ""), "hours.md", `"embedding"`)
	c.do(204, "DELETE", known+"/hours.md", "")
	c.do(200, "PUT", "/v1/operators/kim", `{"role": "reviewer"}`)
	contains(c.t, c.do(200, "GET", "/v1/operators", ""), "kim")
	c.do(201, "POST", "/v1/sign-in-links", `{"operator": "kim"}`)
	c.do(204, "DELETE", "/v1/operators/kim", "")
	c.do(404, "POST", "/v1/sign-in-links", `{"operator": "kim"}`)
	c.do(409, "POST", "/v1/token/rotate", `{"graceMinutes": 5}`)
}

func (c contract) exercisePeople() {
	user := userPath(ana, "")
	c.do(200, "GET", user, "")
	saved := c.field("sortField", 200, "POST", user+"/memories", `{"message": "rides a tandem", "pinned": true}`)
	c.do(200, "GET", user+"/memories", "")
	c.do(200, "GET", user+"/memories?compiled=true", "")
	c.providers["text"].Write(0, `call remind {"text": "oil the chain", "in_minutes": 999}`)
	c.await("+15551230001", 2, outcome(chat.Answered))
	c.do(200, "POST", user+"/links", `{"userId": "+15551230001"}`)
	c.do(200, "POST", user+"/preferences", `{"never": "sms", "quietHours": "22:00-08:00", "timeZone": "Europe/Lisbon"}`)
	c.do(200, "PUT", user+"/opt-outs/mail", "")
	c.do(409, "POST", "/v1/send", `{"channel": "mail", "to": "ana@customer.example", "text": "Hello"}`)
	c.do(200, "DELETE", user+"/opt-outs/mail", "")
	contains(c.t, c.do(200, "GET", user+"/export", ""), `"content"`, "tandem", "oil the chain", "receipt")
	c.do(200, "DELETE", user+"/links", "")
	c.do(204, "DELETE", user+"/memories/"+saved, "")
	c.do(204, "DELETE", user+"/memories", "")
	c.do(200, "DELETE", user+"?compact=false", "")
	c.do(200, "DELETE", "/v1/users/nobody", "")
	for _, rest := range []string{"", "/export", "/inbox", "/memories"} {
		c.do(200, "GET", "/v1/users/nobody"+rest, "") // an empty list must not be null
	}
}

// exerciseRotation has Parley generate a token, beside which the tests' own still counts.
func (c contract) exerciseRotation() {
	c.change("parley.yaml", "api_token: ", "previous_api_token: ")
	c.do(200, "POST", "/v1/token/rotate", `{"graceMinutes": 5}`)
}

func (c contract) exerciseProbes() {
	for _, path := range []string{"/healthz", "/readyz", "/openapi.json", "/metrics"} {
		c.do(200, "GET", path, "")
	}
}
