package smstest

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// entry is a message in the account's log.
type entry struct {
	sid, from, to, body string
	service, status     string
	inbound             bool
	errorCode           int
	media               []Media
	at                  time.Time
}

func (s *Server) record(e *entry) {
	e.sid = fmt.Sprintf("SM%032x", len(s.log)+1)
	if len(e.media) > 0 {
		e.sid = "MM" + e.sid[2:]
	}
	e.at = cmp.Or(e.at, time.Now()).UTC().Truncate(time.Second)
	i := len(s.log)
	for i > 0 && s.log[i-1].at.After(e.at) {
		i--
	}
	s.log, s.bySID[e.sid] = slices.Insert(s.log, i, e), e
}

// resource is a message as the API shows it.
type resource struct {
	SID       string  `json:"sid"`
	Account   string  `json:"account_sid"`
	From      string  `json:"from"`
	To        string  `json:"to"`
	Body      string  `json:"body"`
	Status    string  `json:"status"`
	Direction string  `json:"direction"`
	Media     string  `json:"num_media"`
	Created   string  `json:"date_created"`
	Sent      *string `json:"date_sent"`
	ErrorCode *int    `json:"error_code"`
	Service   *string `json:"messaging_service_sid"`
}

func (e *entry) resource() resource {
	r := resource{
		SID: e.sid, Account: AccountSID, From: e.from, To: e.to, Body: e.body, Status: e.status,
		Direction: "outbound-api", Media: strconv.Itoa(len(e.media)), Created: e.at.Format(time.RFC1123Z),
	}
	if e.inbound {
		r.Direction = "inbound"
	}
	if e.status != "queued" {
		r.Sent = new(r.Created)
	}
	if e.errorCode != 0 {
		r.ErrorCode = new(e.errorCode)
	}
	if e.service != "" {
		r.Service = new(e.service)
	}
	return r
}

// FailListings has requests for the log answered with an HTTP status, or as usual if it is 0.
func (s *Server) FailListings(status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listingStatus = status
}

func (s *Server) list(r *http.Request) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Listings.Add(r.Form)
	if s.listingStatus != 0 {
		return nil, &refusal{s.listingStatus, 20000 + s.listingStatus, http.StatusText(s.listingStatus)}
	}
	size, err := strconv.Atoi(cmp.Or(r.Form.Get("PageSize"), "50"))
	if err != nil || size < 1 || size > 1000 {
		return nil, badRequest(20007, "Page size must be between 1 and 1000")
	}
	after, err := time.Parse(time.RFC3339, r.Form.Get("DateSent>"))
	if r.Form.Has("DateSent>") && err != nil {
		return nil, badRequest(20001, "Invalid date value")
	}

	log, to, from := s.log, r.Form.Get("To"), r.Form.Get("From")
	if i := slices.Index(log, s.bySID[strings.TrimPrefix(r.Form.Get("PageToken"), "PA")]); i >= 0 {
		log = log[:i]
	}
	messages := []resource{}
	for _, e := range slices.Backward(log) {
		if len(messages) > size || e.at.Before(after) {
			break
		}
		if e.to == cmp.Or(to, e.to) && e.from == cmp.Or(from, e.from) && (after.IsZero() || e.status != "queued") {
			messages = append(messages, e.resource())
		}
	}
	page := object{"messages": messages[:min(size, len(messages))], "page_size": size, "next_page_uri": nil}
	if len(messages) > size {
		next := maps.Clone(r.Form)
		next.Set("PageToken", "PA"+messages[size-1].SID)
		page["next_page_uri"] = r.URL.Path + "?" + next.Encode()
	}
	return page, nil
}

func mediaPath(sid string, n int) string {
	return fmt.Sprintf("%s/Messages/%s/Media/ME%d", accountPath, sid, n)
}

func (s *Server) listMedia(r *http.Request) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.bySID[r.PathValue("sid")]
	if e == nil {
		return nil, &refusal{http.StatusNotFound, 20404, "The requested resource was not found"}
	}
	files := []object{}
	for n, file := range e.media {
		files = append(files, object{"sid": fmt.Sprint("ME", n), "content_type": file.Type, "uri": mediaPath(e.sid, n) + ".json"})
	}
	return object{"media_list": files}, nil
}

func (s *Server) serveMedia(w http.ResponseWriter, r *http.Request) {
	s.Downloads.Add(r.Header)
	s.mu.Lock()
	defer s.mu.Unlock()
	sid, file, _ := strings.Cut(r.URL.Path[1:], "/ME")
	e := s.bySID[sid]
	n, err := strconv.Atoi(file)
	if e == nil || err != nil || n < 0 || n >= len(e.media) {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", e.media[n].Type)
	_, _ = w.Write(e.media[n].Data)
}
