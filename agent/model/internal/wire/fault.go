package wire

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"parley/agent/model"
	"parley/chat/retry"
)

const (
	maxErrorRunes = 400
	// minSecretLength keeps a stand-in key such as "x" from garbling every error.
	minSecretLength = 4
)

// fault is what a provider says of a failure.
type fault struct {
	status int
	// labels are its type and codes, separated by spaces.
	labels  string
	message string
}

// Fault classifies the failure that a response's body, or one event, describes.
func (a *Answer) Fault(body []byte) error {
	if a.ctx.Err() != nil {
		return a.ctx.Err()
	}
	status, header := a.response.StatusCode, a.response.Header
	f := parseFault(status, bytes.TrimSpace(body))
	text := fmt.Sprintf("%s answered %d", a.peer.host, status)
	if f.labels != "" {
		text += " (" + f.labels + ")"
	}
	err := a.peer.fail(f.class(header.Get("X-Should-Retry")), text+": "+cmp.Or(f.message, "no explanation"))
	err.After = retry.Asked(header)
	return err
}

// parseFault reads the many shapes in which servers report an error.
func parseFault(status int, body []byte) fault {
	f := fault{status: status, message: string(body)}
	if !gjson.ValidBytes(body) {
		if status < http.StatusMultipleChoices && len(body) > 0 && body[0] != '{' {
			f.status, f.message = http.StatusNotFound, "this is no model API, so check base_url: "+f.message
		}
		return f
	}
	report := gjson.ParseBytes(body)
	for _, wrapper := range []string{"0", "choices.0", "error"} {
		if inner := report.Get(wrapper); inner.IsObject() {
			report = inner
		}
	}
	f.message = cmp.Or(report.Get("message").Str, report.Get("error").Str, report.Get("detail").Str, f.message)
	code := report.Get("code")
	labels := slices.Compact(strings.Fields(report.Get("type").Str + " " + code.String() + " " + report.Get("details.error_code").Str))
	f.labels = strings.Join(labels, " ")
	// An error that follows a 200 may carry the status that it would have had.
	if n := int(code.Int()); status < http.StatusMultipleChoices && n >= 400 && n < 600 {
		f.status = n
	}
	return f
}

func (f fault) class(shouldRetry string) model.Class {
	switch {
	case f.outOfCredit():
		return model.Permanent
	case f.overflow():
		return model.TooLong
	case shouldRetry == "true", shouldRetry != "false" && f.passing():
		return model.Temporary
	default:
		return model.Permanent
	}
}

func (f fault) outOfCredit() bool {
	return containsAny(f.labels, "insufficient_quota", "credit_balance", "billing", "spend_limit") ||
		containsAny(f.message, "credit balance", "spend limit")
}

// overflow has to go by wording, since few servers have a code for it.
func (f fault) overflow() bool {
	return f.status == http.StatusRequestEntityTooLarge ||
		containsAny(f.labels, "context_length_exceeded", "exceed_context_size", "string_above_max_length") ||
		containsAny(f.message, "context length", "context window", "context size", "context limit",
			"prompt is too long", "input is too long", "request too large", "exceeds the maximum number of tokens")
}

func (f fault) passing() bool {
	if f.status < http.StatusMultipleChoices {
		return !containsAny(f.labels, "invalid_request", "authentication", "permission", "not_found", "invalid_api_key")
	}
	return f.status == http.StatusRequestTimeout || f.status == http.StatusConflict ||
		f.status == http.StatusTooManyRequests || f.status >= http.StatusInternalServerError
}

func containsAny(s string, phrases ...string) bool {
	s = strings.ToLower(s)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(s, phrase) })
}

// Mentions reports whether err is a provider's failure whose text has one of
// the lower-case phrases.
func Mentions(err error, phrases ...string) bool {
	failure, ok := errors.AsType[*model.Error](err)
	return ok && containsAny(failure.Error(), phrases...)
}

// fail returns an error whose text is one short line without the key. It wraps
// nothing, since the cause may hold the key.
func (p *Peer) fail(class model.Class, text string) *model.Error {
	if len(p.Key) >= minSecretLength {
		text = strings.ReplaceAll(text, p.Key, "[key]")
	}
	short := fmt.Sprintf("%.*s", maxErrorRunes, text)
	if len(short) < len(text) {
		short += "…"
	}
	return &model.Error{Class: class, Err: errors.New(strings.Join(strings.Fields(strings.ToValidUTF8(short, "?")), " "))}
}
