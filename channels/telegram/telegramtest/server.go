// Package telegramtest is a fake of the Telegram Bot API for one bot, with the
// people and groups that write to it. It throttles only when FailNext says so.
package telegramtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"testing"

	"parley/channels/channeltest"
)

// The bot's account.
const (
	BotID    = 7000000001
	BotName  = "Helper"
	Username = "helper_bot"
	Token    = "7000000001:AAE-made_up-for_tests"
	Secret   = "made-up_webhook-secret"
)

// Server is the fake for a bot that polls. It implements channeltest.Provider.
type Server struct {
	channeltest.Switchboard
	// URL is the value for api_url.
	URL string
	// Posts holds the bot's messages in more detail than Sent does.
	Posts channeltest.Queue[Post]
	// Drafts and Typing hold the calls of sendMessageDraft and sendChatAction.
	Drafts, Typing channeltest.Queue[Post]
	// Answered holds the id of each press that the bot answered.
	Answered channeltest.Queue[string]
	// Calls holds the calls that had the right token; a poll, once it has confirmed its updates.
	Calls channeltest.Queue[Call]
	// Confirmed holds each update that a poll's offset has confirmed, as JSON.
	Confirmed channeltest.Queue[json.RawMessage]

	courier *channeltest.Courier // nil for a bot that polls

	mu            sync.Mutex
	pending       []update // offered and not yet confirmed
	last          update
	nextUpdate    int64
	polls         int           // counts calls of getUpdates, each of which ends the one before
	changed       chan struct{} // closed and replaced to wake a waiting poll
	hook, secret  string
	allowed       []string        // the kinds of update, or none for the default
	presses       map[string]bool // by id: whether it still awaits its answer
	privacy       bool
	rejectsMarkup bool
	chats         map[int64]*chatState
	files         map[string][]byte
}

// Call is a request to the Bot API.
type Call struct {
	Method string
	Params url.Values
}

// New starts a fake whose bot has no webhook and has privacy mode off.
func New(t testing.TB) *Server {
	s := &Server{
		nextUpdate: 500_000, changed: make(chan struct{}),
		chats: map[int64]*chatState{}, files: map[string][]byte{}, presses: map[string]bool{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/{bot}/{method}", s.serveCall)
	mux.HandleFunc("GET /file/bot"+Token+"/files/{id}", s.serveFile)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(t.Context(), cancel)()
		mux.ServeHTTP(w, r.WithContext(ctx))
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Settings implements channeltest.Provider.
func (s *Server) Settings() string { return fmt.Sprintf("{token: %q, api_url: %q}", Token, s.URL) }

// Attach implements channeltest.Provider. A bot that polls has no use for it.
func (s *Server) Attach(_, _ string) {}

// SetPrivacyMode sets whether the bot hears, in groups, only commands and replies to it.
func (s *Server) SetPrivacyMode(on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.privacy = on
}

// refusal is an answer with "ok": false.
type refusal struct {
	Code        int            `json:"error_code"`
	Description string         `json:"description"`
	Parameters  map[string]any `json:"parameters,omitempty"`
	OK          bool           `json:"ok"`
}

func (r *refusal) Error() string { return r.Description }

func badRequest(reason string) *refusal {
	return &refusal{Code: http.StatusBadRequest, Description: "Bad Request: " + reason}
}

func statusRefusal(code int) *refusal {
	return &refusal{Code: code, Description: http.StatusText(code)}
}

func (s *Server) serveCall(w http.ResponseWriter, r *http.Request) {
	result, err := s.call(r)
	w.Header().Set("Content-Type", "application/json")
	if refused, ok := errors.AsType[*refusal](err); ok {
		w.WriteHeader(refused.Code)
		_ = json.NewEncoder(w).Encode(refused)
		return
	}
	if err != nil {
		panic(http.ErrAbortHandler) // drops the connection
	}
	_ = json.NewEncoder(w).Encode(Fields{"ok": true, "result": result})
}

func (s *Server) call(r *http.Request) (any, error) {
	if r.PathValue("bot") != "bot"+Token {
		return nil, statusRefusal(http.StatusUnauthorized)
	}
	r.Body = http.MaxBytesReader(nil, r.Body, maxUpload+1<<20)
	if err := r.ParseMultipartForm(2 * maxUpload); err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return nil, statusRefusal(http.StatusRequestEntityTooLarge)
	}
	method := r.PathValue("method")
	if strings.EqualFold(method, "getUpdates") {
		return s.getUpdates(r.Context(), r.Form)
	}
	s.Calls.Add(Call{method, r.Form})
	switch strings.ToLower(method) {
	case "sendmessage":
		return s.send(r, "")
	case "sendphoto":
		return s.send(r, "photo")
	case "senddocument":
		return s.send(r, "document")
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	switch strings.ToLower(method) {
	case "getme":
		me := bot()
		me["can_join_groups"], me["can_read_all_group_messages"] = true, !s.privacy
		return me, nil
	case "setwebhook", "deletewebhook":
		return true, s.setWebhook(r.Form)
	case "getwebhookinfo":
		return Fields{"url": s.hook, "has_custom_certificate": false, "pending_update_count": len(s.pending)}, nil
	case "getfile":
		return s.getFile(r.Form.Get("file_id"))
	case "answercallbackquery":
		return true, s.answerCallbackQuery(r.Form.Get("callback_query_id"))
	case "sendchataction":
		return true, s.sendChatAction(r.Form)
	case "sendmessagedraft":
		return true, s.sendMessageDraft(r.Form)
	}
	return nil, statusRefusal(http.StatusNotFound)
}

func number(params url.Values, key string) int64 {
	n, _ := strconv.ParseInt(params.Get(key), 10, 64)
	return n
}
