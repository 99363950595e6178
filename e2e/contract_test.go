package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

// contract makes calls, and holds each request and answer to the served OpenAPI document.
type contract struct {
	*site
	doc *openapi3.T
	// calls finds the described path that a request has.
	calls *http.ServeMux
	// succeeded holds the id of each operation that has worked, alone and with each parameter that it was given.
	succeeded map[[2]string]bool
}

func (s *site) contract() contract {
	s.t.Helper()
	req := s.request("GET", "/openapi.json", "")
	req.Header.Del("Authorization")
	_, text := s.send(req)
	doc, err := openapi3.NewLoader().LoadFromData([]byte(text))
	if err == nil {
		err = doc.Validate(s.t.Context())
	}
	if err != nil {
		s.t.Fatalf("the document is not valid: %v", err)
	}
	c := contract{s, doc, http.NewServeMux(), map[[2]string]bool{}}
	for path := range doc.Paths.Map() {
		c.calls.Handle(path, http.NotFoundHandler())
	}
	return c
}

// do makes a call that must answer with status. Headers come as names and values.
func (c contract) do(status int, method, path, body string, headers ...string) string {
	c.t.Helper()
	req := c.request(method, path, body)
	if body != "" {
		req.Header.Set("Content-Type", "application/json")
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	return c.check(status, req)
}

// field is do for an answer of which one member is wanted.
func (c contract) field(name string, status int, method, path, body string) string {
	c.t.Helper()
	var members map[string]json.RawMessage
	equal(c.t, "JSON", json.Unmarshal([]byte(c.do(status, method, path, body)), &members), nil)
	return strings.Trim(string(members[name]), `"`)
}

func (c contract) check(status int, req *http.Request) string {
	c.t.Helper()
	input := c.describe(req)
	// The document must allow every request that works, and forbid those that are malformed.
	invalid := openapi3filter.ValidateRequest(c.t.Context(), input)
	if (invalid != nil) != (status == http.StatusBadRequest) && status != http.StatusUnauthorized {
		c.t.Errorf("%s %s is to get %d, and the document says of it: %v", req.Method, req.URL, status, invalid)
	}
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		c.t.Fatal(err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode != status {
		c.t.Fatalf("%s %s: got %d, want %d: %v %.300s", req.Method, req.URL, resp.StatusCode, status, err, body)
	}
	if err := openapi3filter.ValidateResponse(c.t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: status, Header: resp.Header, Body: io.NopCloser(bytes.NewReader(body)), Options: input.Options,
	}); err != nil {
		c.t.Errorf("the answer to %s %s is not as described: %v", req.Method, req.URL, err)
	}
	operation := input.Route.Operation
	if described := operation.Responses.Status(status); described != nil && len(described.Value.Content) == 0 && len(body) > 0 {
		c.t.Errorf("%s %s has a body that is not described", req.Method, req.URL)
	}
	if status < 300 {
		c.record(operation, req)
	}
	return string(body)
}

func (c contract) describe(req *http.Request) *openapi3filter.RequestValidationInput {
	c.t.Helper()
	_, path := c.calls.Handler(req)
	item := c.doc.Paths.Value(path)
	if item == nil || item.GetOperation(req.Method) == nil {
		c.t.Fatalf("%s %s is not described", req.Method, req.URL)
	}
	values, given := map[string]string{}, strings.Split(req.URL.EscapedPath(), "/")
	for i, segment := range strings.Split(path, "/") {
		values[strings.Trim(segment, "{}")], _ = url.PathUnescape(given[i])
	}
	return &openapi3filter.RequestValidationInput{
		Request: req, PathParams: values,
		Route:   &routers.Route{Spec: c.doc, Path: path, PathItem: item, Method: req.Method, Operation: item.GetOperation(req.Method)},
		Options: &openapi3filter.Options{IncludeResponseStatus: true, AuthenticationFunc: openapi3filter.NoopAuthenticationFunc},
	}
}

func (c contract) record(operation *openapi3.Operation, req *http.Request) {
	c.t.Helper()
	c.succeeded[[2]string{operation.OperationID}] = true
	// A parameter that is an object stands for any names.
	free := slices.IndexFunc(operation.Parameters, func(p *openapi3.ParameterRef) bool { return p.Value.Schema.Value.Type.Is("object") })
	for name := range req.URL.Query() {
		if free >= 0 {
			name = operation.Parameters[free].Value.Name
		}
		if operation.Parameters.GetByInAndName("query", name) == nil {
			c.t.Errorf("%s has no parameter %s", operation.OperationID, name)
		}
		c.succeeded[[2]string{operation.OperationID, name}] = true
	}
	for name := range req.Header {
		c.succeeded[[2]string{operation.OperationID, name}] = true
	}
}

func (c contract) each(do func(method, path string, operation *openapi3.Operation)) {
	for _, path := range slices.Sorted(slices.Values(c.doc.Paths.InMatchingOrder())) {
		for method, operation := range c.doc.Paths.Value(path).Operations() {
			do(method, path, operation)
		}
	}
}

// mustBeExercised fails for each operation and parameter that no successful call has used.
func (c contract) mustBeExercised() {
	c.each(func(method, path string, operation *openapi3.Operation) {
		if !c.succeeded[[2]string{operation.OperationID}] {
			c.t.Errorf("%s %s was not exercised", method, path)
		}
		for _, p := range operation.Parameters {
			if p.Value.In != "path" && !c.succeeded[[2]string{operation.OperationID, p.Value.Name}] {
				c.t.Errorf("%s of %s %s was not exercised", p.Value.Name, method, path)
			}
		}
	})
}
