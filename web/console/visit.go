package console

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"parley/admin"
	"parley/admin/access"
	"parley/agent/knowledge"
	"parley/config"
	"parley/store"
	"parley/web/api"
)

const (
	maxFormBytes   = 2 << 20
	maxUploadBytes = knowledge.MaxFileBytes + maxFormBytes
)

// refusal is an error that knows its status.
type refusal struct {
	status  int
	problem string
}

func (r refusal) Error() string { return r.problem }

var (
	errNoPage    = refusal{http.StatusNotFound, "There is no such page."}
	errNotAdmin  = refusal{http.StatusForbidden, "Only an admin can do that."}
	errStaleForm = refusal{http.StatusForbidden, "The form is from another session. Go back, load the page again, and repeat."}
)

// visit is one request. Templates read its exported members.
type visit struct {
	node  *admin.Node
	views *views
	w     http.ResponseWriter
	r     *http.Request
	ctx   context.Context
	db    store.Reader

	// Operator is zero unless someone has signed in.
	Operator store.Operator
	session  string

	// Problem is why an action or a page has failed, and faults are those of a changed config.
	Problem string
	faults  config.Faults
	status  int
	// next is where an action leads, if not back to its page.
	next string
	// staying has the action's page shown at once, with what it found.
	staying bool
	found   findings
}

func (v *visit) serve(p page) error {
	if err := v.identify(); err != nil {
		return err
	}
	if p.role != "" && v.session == "" {
		v.redirect("/signin?next=" + url.QueryEscape(v.r.URL.RequestURI()))
		return nil
	}
	switch {
	case !v.may(p.role):
		return errNotAdmin
	case v.r.Method == http.MethodGet || v.r.Method == http.MethodHead:
		return p.show(v)
	case v.r.Method != http.MethodPost || p.actions == nil:
		return errNoPage
	}
	act, err := v.readAction(p)
	if err != nil {
		return err
	}
	notice, err := act.do(v)
	if err == nil && !v.staying {
		v.leaveNotice(notice)
		v.redirect(v.next)
		return nil
	}
	if err != nil {
		v.explain(err)
	}
	v.node = v.node.Node() // the action may have changed the config
	return p.show(v)
}

func (v *visit) may(role store.Role) bool { return role != store.Admin || v.IsAdmin() }

// IsAdmin reports whether the operator may change settings.
func (v *visit) IsAdmin() bool { return v.Operator.Role == store.Admin }

func (v *visit) readAction(p page) (action, error) {
	limit := int64(maxFormBytes)
	if _, uploads := p.actions["upload"]; uploads {
		limit = maxUploadBytes
	}
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, limit)
	err := v.r.ParseForm()
	if err == nil && strings.HasPrefix(v.r.Header.Get("Content-Type"), "multipart/") {
		err = v.r.ParseMultipartForm(limit) // all in memory
	}
	act, known := p.actions[v.field("do")]
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		return act, refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("That is more than the %d MB that can be sent at once.", limit>>20)}
	case p.role != "" && subtle.ConstantTimeCompare([]byte(v.field("csrf")), []byte(v.FormToken())) != 1:
		return act, errStaleForm
	case err != nil || !known:
		return act, refusal{http.StatusBadRequest, "The form is incomplete."}
	case !v.may(act.role):
		return act, errNotAdmin
	}
	return act, nil
}

// field returns a posted value with plain line ends, and no space around it.
func (v *visit) field(name string) string {
	return strings.TrimSpace(strings.ReplaceAll(v.r.PostForm.Get(name), "\r\n", "\n"))
}

// Posted returns what was typed into a field of an action that did not go through, or else otherwise.
func (v *visit) Posted(name, otherwise string) string {
	if v.r.PostForm.Has(name) {
		return v.field(name)
	}
	return otherwise
}

// IsPosted reports whether the page answers an action, and so shows what was posted.
func (v *visit) IsPosted() bool { return v.r.Method == http.MethodPost }

// Query returns a parameter of the page's address.
func (v *visit) Query(name string) string { return v.r.URL.Query().Get(name) }

// number returns 0 for a text that is none.
func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

// With returns the page's address with one parameter changed.
func (v *visit) With(name string, value int64) string {
	query := v.r.URL.Query()
	query.Set(name, strconv.FormatInt(value, 10))
	return v.r.URL.EscapedPath() + "?" + query.Encode()
}

// redirect leads to a path of the console, or else back to this page.
func (v *visit) redirect(to string) {
	if !strings.HasPrefix(to, "/") || strings.HasPrefix(to, "//") || strings.ContainsAny(to, "\\\t\r\n") {
		to = v.r.URL.RequestURI()
	}
	v.w.Header().Set("Location", to)
	v.w.WriteHeader(http.StatusSeeOther)
}

// explain sets the Problem and the status for an error.
func (v *visit) explain(err error) {
	known, isKnown := errors.AsType[refusal](err)
	_, refused := errors.AsType[admin.Refusal](err)
	v.faults, _ = errors.AsType[config.Faults](err)
	v.Problem = err.Error()
	switch {
	case isKnown:
		v.status = known.status
	case errors.Is(err, access.ErrTooMany):
		v.status = http.StatusTooManyRequests
	case v.faults != nil:
		v.status, v.Problem = http.StatusUnprocessableEntity, "Nothing was saved, since the config would not be valid:"
		for _, fault := range v.faults {
			v.Problem += "\n" + fault.Key + " " + fault.Problem
		}
	case refused:
		v.status = http.StatusUnprocessableEntity
	case errors.Is(err, store.ErrNotFound):
		v.status = http.StatusNotFound
	default:
		v.status = api.StatusOf(err)
	}
	if v.status == http.StatusInternalServerError && v.ctx.Err() == nil {
		v.node.Setup.Log.Error("a page of the console failed", "page", v.r.Pattern, "error", err)
		if v.session == "" {
			v.Problem = "Something has gone wrong. The server's log has the cause."
		}
	}
	v.Problem = sentence(v.node.Setup.Redact(v.Problem))
}

func (v *visit) fail(err error) {
	if v.explain(err); v.render("problem", http.StatusText(v.status), nil) != nil {
		http.Error(v.w, v.Problem, v.status)
	}
}

// invalid marks an error as the fault of what was typed.
func invalid(err error) error {
	if err == nil {
		return nil
	}
	return refusal{http.StatusUnprocessableEntity, err.Error()}
}
