package proof

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"parley/agent/model/modeltest"
	"parley/chat"
	"parley/chat/retry"
)

const (
	// question is what people ask. With errand in a message, the model calls the tool.
	question = "When does my parcel arrive?"
	errand   = "Please send another parcel."
	// apology starts the notice that ends a failed turn.
	apology = "Sorry, I could not answer"
	// stall is how long a service that times out stays silent.
	stall = 1500 * time.Millisecond
)

// model is the site's language model, and the tool that it calls.
type model struct {
	*site
	url, toolURL string
	// gate keeps the model from answering while it is locked.
	gate sync.RWMutex
}

func newModel(s *site) *model {
	m := &model{site: s}
	server := modeltest.New(quiet{s.t}, m.answer)
	server.Requests.Discard()
	if _, timed := s.t.(*testing.B); timed {
		server.Skim()
	}
	toolResult := `{"done": "` + strings.Repeat("so ", s.toolBytes/3) + `"}`
	tool := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		arguments, _ := io.ReadAll(r.Body) // a call that is cut short names no message
		s.each(marks(string(arguments), callMark), func(m *message) { m.toolCalls++ })
		switch {
		case s.mishaps.roll("tool: timed out", 0.02):
			_ = retry.Wait(r.Context(), 2*m.toolTimeout())
		case s.mishaps.roll("tool: connection dropped", 0.02):
			panic(http.ErrAbortHandler)
		case s.mishaps.roll("tool: server error", 0.02):
			w.WriteHeader(http.StatusBadGateway)
		case s.mishaps != nil:
			time.Sleep(10 * time.Millisecond) // so that kills find calls under way
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, toolResult)
	}))
	s.t.Cleanup(tool.Close)
	m.url, m.toolURL = server.OpenAIURL(), tool.URL
	return m
}

func (m *model) toolTimeout() time.Duration {
	if m.mishaps != nil {
		return stall
	}
	return 30 * time.Second
}

// answer names the messages that have come since the model last spoke. It asks for
// the tool once for an errand, whatever the result, so any second call is Parley's.
func (m *model) answer(req modeltest.Request) modeltest.Reply {
	if !strings.Contains(req.Body, "You help.") {
		return modeltest.Reply{Text: "A summary."}
	}
	if !strings.Contains(req.Body, m.expect) {
		m.complain("a prompt lacks %q", m.expect)
	}
	latest := req.Body[max(0, strings.LastIndex(req.Body, answerMark)):]
	latest = latest[max(0, strings.LastIndex(latest, apology)):]
	prompt, unanswered := marks(req.Body, askMark), marks(latest, askMark)
	m.update(func() { m.prompts = append(m.prompts, prompt) })
	m.each(unanswered, func(m *message) { m.prompted.note() })

	m.gate.RLock()
	defer m.gate.RUnlock()
	if m.think > 0 {
		_ = retry.Wait(req.Ctx, m.think)
	}
	if failure := m.failure(req, unanswered); failure != 0 {
		return modeltest.Reply{Fail: failure}
	}
	newest := latest[max(0, strings.LastIndex(latest, askMark)):]
	if m.toolBytes > 0 && strings.Contains(newest, errand) && !strings.Contains(newest, callMark) {
		arguments := fmt.Sprintf(`{"for": "%s%d"}`, callMark, prompt[len(prompt)-1])
		return modeltest.Reply{Calls: []chat.ToolCall{{Name: "act", Arguments: arguments}}}
	}
	words := []string{"Tomorrow."}
	for _, n := range unanswered {
		words = append(words, answerMark+strconv.Itoa(n))
	}
	return modeltest.Reply{Text: strings.Join(words, " ")}
}

func (m *model) failure(req modeltest.Request, unanswered []int) modeltest.Failure {
	switch {
	case m.mishaps.roll("model: timed out", 0.005):
		_ = retry.Wait(req.Ctx, stall)
		return modeltest.CutOff
	case m.mishaps.roll("model: throttled", 0.005):
		return modeltest.Throttled
	case m.mishaps.roll("model: overloaded", 0.005):
		return modeltest.Overloaded
	case m.mishaps.roll("model: refused for good", 0.005):
		m.each(unanswered, func(m *message) { m.refused = true })
		return modeltest.OutOfCredit
	}
	return 0
}
