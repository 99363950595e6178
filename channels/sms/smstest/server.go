// Package smstest is a fake of Twilio's messaging API for one account, with the
// people who text its numbers.
package smstest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"parley/channels/channeltest"
)

// The account. Both numbers also send on WhatsApp; only Number sends MMS and is
// in the Messaging Service.
const (
	AccountSID  = "ACmadeupfortests"
	AuthToken   = "made-up-auth-token"
	ServiceSID  = "MGmadeupfortests"
	Number      = "+15005550006"
	OtherNumber = "+15005550007"
	// WhatsApp starts an address on WhatsApp.
	WhatsApp = "whatsapp:"

	accountPath = "/2010-04-01/Accounts/" + AccountSID
)

// Server is the fake. It implements channeltest.WebhookProvider.
type Server struct {
	*channeltest.Courier
	channeltest.Switchboard
	// URL is the value for api_url.
	URL string
	// Keys are the settings that Settings gives besides the credentials and
	// api_url. They start as Number with no cap on segments.
	Keys string
	// Posts holds the messages taken from Parley in more detail than Sent does.
	Posts channeltest.Queue[Post]
	// Typing holds the SID of each message for which the typing signal was shown.
	Typing channeltest.Queue[string]
	// Listings holds the query of each request for the message log.
	Listings channeltest.Queue[url.Values]
	// Downloads holds the headers of each request to the host that media redirect to.
	Downloads channeltest.Queue[http.Header]

	cdn string

	mu            sync.Mutex
	log           []*entry // by time, and within a second by arrival
	bySID         map[string]*entry
	optedOut      map[[2]string]bool // by their address and ours
	listingStatus int
	trial         bool
	smsURL        string
}

// New starts a fake.
func New(t testing.TB) *Server {
	s := &Server{
		Courier: channeltest.NewCourier(t), Keys: fmt.Sprintf("from: %q, max_segments: 0", Number),
		bySID: map[string]*entry{}, optedOut: map[[2]string]bool{},
	}
	mux := http.NewServeMux()
	mux.Handle("GET "+accountPath+".json", endpoint(s.account))
	mux.Handle("GET "+accountPath+"/IncomingPhoneNumbers.json", endpoint(s.numbers))
	mux.Handle("POST "+accountPath+"/Messages.json", endpoint(s.create))
	mux.Handle("GET "+accountPath+"/Messages.json", endpoint(s.list))
	mux.Handle("GET "+accountPath+"/Messages/{sid}/Media.json", endpoint(s.listMedia))
	mux.Handle("POST /v2/Indicators/Typing.json", endpoint(s.typing))
	mux.HandleFunc("GET "+accountPath+"/Messages/{sid}/Media/{file}", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, s.cdn+"/"+r.PathValue("sid")+"/"+r.PathValue("file"), http.StatusTemporaryRedirect)
	})
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != AccountSID || password != AuthToken {
			answer(w, http.StatusUnauthorized, unauthorized())
			return
		}
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(t.Context(), cancel)()
		mux.ServeHTTP(w, r.WithContext(ctx))
	}))
	t.Cleanup(api.Close)
	cdn := httptest.NewServer(http.HandlerFunc(s.serveMedia))
	t.Cleanup(cdn.Close)
	s.URL, s.cdn = api.URL, cdn.URL
	return s
}

// Settings implements channeltest.Provider.
func (s *Server) Settings() string {
	return fmt.Sprintf("{account_sid: %s, auth_token: %s, api_url: %q, %s}", AccountSID, AuthToken, s.URL, s.Keys)
}

// SetAccount sets whether the account is a trial, and the webhook that its numbers
// are listed with. Deliveries go where Attach says, whatever that is.
func (s *Server) SetAccount(trial bool, smsURL string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trial, s.smsURL = trial, smsURL
}

type object map[string]any

// refusal is the body of a failing answer.
type refusal struct {
	Status  int    `json:"status"`
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (r *refusal) Error() string { return r.Message }

func badRequest(code int, message string) error {
	return &refusal{http.StatusBadRequest, code, message}
}

func unauthorized() error { return &refusal{http.StatusUnauthorized, 20003, "Authenticate"} }

// endpoint answers with a value as JSON, or with a refusal. Any other error drops the connection.
type endpoint func(*http.Request) (any, error)

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := r.ParseForm(); err != nil {
		answer(w, http.StatusBadRequest, badRequest(20001, "Invalid form"))
		return
	}
	result, err := e(r)
	switch refused, ok := errors.AsType[*refusal](err); {
	case ok:
		answer(w, refused.Status, refused)
	case err != nil:
		panic(http.ErrAbortHandler)
	case r.Method == http.MethodPost && strings.HasPrefix(r.URL.Path, accountPath):
		answer(w, http.StatusCreated, result)
	default:
		answer(w, http.StatusOK, result)
	}
}

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func (s *Server) account(*http.Request) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	account := object{"sid": AccountSID, "status": "active", "type": "Full"}
	if s.trial {
		account["type"] = "Trial"
	}
	return account, nil
}

func (s *Server) numbers(r *http.Request) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := []object{}
	for _, number := range []string{Number, OtherNumber} {
		if strings.Contains(number, r.Form.Get("PhoneNumber")) {
			found = append(found, object{"phone_number": number, "sms_url": s.smsURL, "sms_method": http.MethodPost})
		}
	}
	return object{"incoming_phone_numbers": found}, nil
}
