package smstest

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"parley/channels/channeltest"
	"parley/chat"
)

var validRecipient = regexp.MustCompile(`^((whatsapp:)?\+[1-9]\d{6,14}|whatsapp:[A-Z]{2}\.\w+)$`)

// Post is a message that Parley sent.
type Post struct {
	SID, From, To, Body string
	Service, Callback   string
	MediaURLs           []string
}

// Report posts a status callback for a message. The error code may be 0.
func (s *Server) Report(post Post, status string, errorCode int) {
	s.mu.Lock()
	e := s.bySID[post.SID]
	e.status, e.errorCode = status, errorCode
	s.mu.Unlock()
	form := url.Values{
		"MessageSid": {post.SID}, "SmsSid": {post.SID}, "AccountSid": {AccountSID},
		"From": {post.From}, "To": {post.To}, "MessageStatus": {status}, "SmsStatus": {status},
	}
	if errorCode != 0 {
		form.Set("ErrorCode", strconv.Itoa(errorCode))
	}
	if post.Callback == "" {
		return
	}
	s.Post(func(publicHook, localHook string) *http.Request {
		return Request(localHook+strings.TrimPrefix(post.Callback, publicHook), Signature(AuthToken, post.Callback, form), form)
	})
}

func (s *Server) create(r *http.Request) (any, error) {
	form := r.PostForm
	post := Post{
		From: form.Get("From"), To: form.Get("To"), Body: form.Get("Body"),
		Service: form.Get("MessagingServiceSid"), Callback: form.Get("StatusCallback"), MediaURLs: form["MediaUrl"],
	}
	if post.From == "" && post.Service != "" {
		post.From = Number
		if strings.HasPrefix(post.To, WhatsApp) {
			post.From = WhatsApp + Number
		}
	}
	if err := cmp.Or(checkAddresses(post), checkContent(post), s.checkConsent(post)); err != nil {
		return nil, err
	}
	fault := s.NextFault()
	switch fault {
	case channeltest.Throttled:
		return nil, &refusal{http.StatusTooManyRequests, 20429, "Too Many Requests"}
	case channeltest.Unavailable:
		return nil, &refusal{http.StatusServiceUnavailable, 20503, "Service unavailable"}
	case channeltest.BadRecipient:
		return nil, badRequest(21614, "'To' number is not a valid mobile number")
	case channeltest.BadCredentials:
		return nil, unauthorized()
	}

	s.mu.Lock()
	e := &entry{from: post.From, to: post.To, body: post.Body, service: post.Service, status: "queued", media: make([]Media, len(post.MediaURLs))}
	s.record(e)
	created, late := e.resource(), s.outsideWindow(post)
	post.SID = e.sid
	s.mu.Unlock()
	s.Posts.Add(post)
	if late {
		s.Report(post, "undelivered", 63016)
		return created, nil
	}
	to := post.To
	if number, ok := strings.CutPrefix(to, WhatsApp+"+"); ok {
		to = "+" + number
	}
	if !s.Take(r.Context(), fault, channeltest.Sent{To: chat.ID(to), Text: post.Body}) {
		return nil, errors.New("no answer")
	}
	return created, nil
}

// outsideWindow reports whether WhatsApp will turn the message away because its
// recipient has not written in 24 hours.
func (s *Server) outsideWindow(post Post) bool {
	return strings.HasPrefix(post.To, WhatsApp) && !slices.ContainsFunc(s.log, func(e *entry) bool {
		return e.from == post.To && e.to == post.From && time.Since(e.at) < 24*time.Hour
	})
}

func checkAddresses(post Post) error {
	number, onWhatsApp := strings.CutPrefix(post.From, WhatsApp)
	switch {
	case post.To == "":
		return badRequest(21604, "A 'To' phone number is required")
	case !validRecipient.MatchString(post.To):
		return badRequest(21211, "Invalid 'To' Phone Number")
	case post.From == "":
		return badRequest(21603, "A 'From' or 'MessagingServiceSid' parameter is required")
	case post.Service != "" && post.Service != ServiceSID:
		return badRequest(21701, "The Messaging Service does not exist")
	case number != Number && number != OtherNumber:
		return badRequest(21606, "The 'From' number is not a message-capable number of this account")
	case onWhatsApp != strings.HasPrefix(post.To, WhatsApp):
		return badRequest(21910, "From and To should be of the same channel")
	}
	return nil
}

func checkContent(post Post) error {
	switch {
	case post.Body == "" && len(post.MediaURLs) == 0:
		return badRequest(21602, "Message body is required")
	case len(utf16.Encode([]rune(post.Body))) > 1600:
		return badRequest(21617, "The concatenated message body exceeds the 1600 character limit")
	case len(post.MediaURLs) > 10:
		return badRequest(21623, "Number of media files exceeds allowed limit")
	case len(post.MediaURLs) > 0 && post.From == OtherNumber:
		return badRequest(21621, "The 'From' number has not been enabled for MMS")
	case slices.ContainsFunc(post.MediaURLs, func(u string) bool { return !isWebAddress(u) }):
		return badRequest(21620, "Invalid media URL(s)")
	case post.Callback != "" && !isWebAddress(post.Callback):
		return badRequest(21609, "The StatusCallback URL is not a valid URL")
	}
	return nil
}

func isWebAddress(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && strings.Contains(u.Host, ".") && !strings.Contains(u.Host, "_")
}

func (s *Server) checkConsent(post Post) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.optedOut[[2]string{post.To, post.From}] {
		return badRequest(21610, "Attempt to send to unsubscribed recipient")
	}
	return nil
}

func (s *Server) typing(r *http.Request) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.bySID[r.PostForm.Get("messageId")]
	if r.PostForm.Get("channel") != "whatsapp" || e == nil || !e.inbound || !strings.HasPrefix(e.from, WhatsApp) {
		return nil, badRequest(20001, "messageId must be that of an inbound WhatsApp message")
	}
	s.Typing.Add(e.sid)
	return object{"success": true}, nil
}
