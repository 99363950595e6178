// Package httptool makes a tool of an HTTP endpoint.
package httptool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"parley/agent/model"
	"parley/agent/tools"
	"parley/agent/tools/internal/remote"
	"parley/agent/tools/internal/result"
	"parley/agent/tools/internal/schema"
)

// Settings describe an endpoint.
type Settings struct {
	// Name is shown to the model as tools.SafeName makes it.
	Name        string
	Description string
	// URL may have {name} in its path and query, for an argument or the user.
	URL string
	// Method is POST if empty.
	Method  string
	Headers map[string]string
	// Parameters is the JSON Schema of the arguments. Without it, any object will do.
	Parameters       json.RawMessage
	ReadOnly, AsUser bool
	// Timeout is 30 seconds if zero.
	Timeout time.Duration
	// MaxResponseBytes limits what is read, and is 16 MiB if zero.
	MaxResponseBytes int64
}

// endpoint is the checked form of Settings.
type endpoint struct {
	method           string
	address          address
	header           http.Header
	parameters       parameters
	readOnly, asUser bool
	timeout          time.Duration
	limit            int64
	client           *http.Client
}

// New returns the tool, and reports each fault in s by its config key. A tool
// with faults fails every call.
func New(s Settings, transport http.RoundTripper, fault func(key, problem string)) tools.Tool {
	sound := true
	report := func(key, problem string) {
		sound = false
		fault(key, problem)
	}
	e := &endpoint{
		method:   strings.ToUpper(cmp.Or(s.Method, http.MethodPost)),
		address:  parseAddress(strings.TrimSpace(s.URL), report),
		header:   remote.Header(s.Headers, report),
		readOnly: s.ReadOnly,
		asUser:   s.AsUser,
		timeout:  remote.Timeout(s.Timeout, report),
		limit:    cmp.Or(s.MaxResponseBytes, result.MaxRead),
		client:   remote.Client(remote.Transport{Base: transport, Harmless: s.ReadOnly}),
	}
	if !slices.Contains([]string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}, e.method) {
		report("method", "must be GET, POST, PUT, PATCH or DELETE")
	}
	if e.limit < 0 {
		report("max_response_bytes", "must be more than 0")
	}
	if !s.AsUser && e.address.uses(userName) {
		report("url", "has {user}, which needs as_user: true")
	}
	e.readParameters(s.Parameters, report)
	tool := tools.Tool{
		Tool:     model.Tool{Name: tools.SafeName(s.Name), Description: s.Description, Parameters: e.parameters.shown},
		Remote:   true,
		ReadOnly: s.ReadOnly,
		AsUser:   s.AsUser,
		Run:      e.run,
		Check: func(data json.RawMessage) error {
			_, err := e.arguments(data)
			return err
		},
	}
	if !sound {
		tool.Run = func(context.Context, tools.Call) (tools.Result, error) {
			return tools.Result{}, errors.New("the tool is not set up correctly")
		}
	}
	return tool
}

func (e *endpoint) hasBody() bool { return e.method != http.MethodGet && e.method != http.MethodDelete }

func (e *endpoint) arguments(data json.RawMessage) (schema.Object, error) {
	arguments, err := schema.Arguments(data)
	if err != nil {
		return nil, err
	}
	return arguments, e.checkArguments(arguments)
}

func (e *endpoint) run(ctx context.Context, call tools.Call) (tools.Result, error) {
	arguments, err := e.arguments(call.Arguments)
	if err != nil {
		return tools.Result{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, e.timeout)
	defer cancel()
	req, err := e.request(ctx, call, arguments)
	if err != nil {
		return tools.Result{}, err
	}
	resp, err := e.client.Do(req)
	if err != nil {
		return tools.Result{}, remote.Failure(err, e.timeout, e.readOnly)
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return tools.Result{}, remote.Failure(remote.Refusal(resp, req.URL), e.timeout, e.readOnly)
	}
	body, err := remote.Read(resp, e.limit)
	if err != nil {
		return tools.Result{}, remote.Failure(err, e.timeout, e.readOnly)
	}
	return resultOf(resp, body), nil
}
