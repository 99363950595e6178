package api

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// OpenAPI returns the handler of the OpenAPI 3.1 document, which it builds on first use.
func OpenAPI() http.Handler {
	encoded := sync.OnceValues(func() ([]byte, error) { return json.Marshal(describeAPI()) })
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		text, err := encoded()
		if err != nil {
			_ = respond(w, http.StatusInternalServerError, Error{err.Error()})
			return
		}
		_ = respond(w, http.StatusOK, json.RawMessage(text))
	})
}

const tokenScheme = "token"

// The objects of OpenAPI, with the fields that are used.
type (
	document struct {
		OpenAPI    string                          `json:"openapi"`
		Info       info                            `json:"info"`
		Paths      map[string]map[string]operation `json:"paths"`
		Components components                      `json:"components"`
	}
	info struct {
		Title   string `json:"title"`
		Version string `json:"version"`
	}
	components struct {
		Schemas         schemas                   `json:"schemas"`
		SecuritySchemes map[string]securityScheme `json:"securitySchemes"`
	}
	securityScheme struct {
		Type   string `json:"type"`
		Scheme string `json:"scheme"`
	}
	operation struct {
		ID          string                `json:"operationId"`
		Summary     string                `json:"summary"`
		Security    []map[string][]string `json:"security"`
		Parameters  []parameter           `json:"parameters,omitempty"`
		RequestBody *requestBody          `json:"requestBody,omitempty"`
		Responses   map[int]response      `json:"responses"`
	}
	requestBody struct {
		Required bool                 `json:"required"`
		Content  map[string]mediaType `json:"content"`
	}
	response struct {
		Description string               `json:"description"`
		Content     map[string]mediaType `json:"content,omitempty"`
	}
	mediaType struct {
		Schema *jsonschema.Schema `json:"schema,omitempty"`
	}
)

func describeAPI() document {
	d := document{
		OpenAPI: "3.1.0", Info: info{"Parley", "1"}, Paths: map[string]map[string]operation{},
		Components: components{schemas{}, map[string]securityScheme{tokenScheme: {"http", "bearer"}}},
	}
	for _, r := range slices.Concat(routes(), outsideRoutes()) {
		if d.Paths[r.path] == nil {
			d.Paths[r.path] = map[string]operation{}
		}
		d.Paths[r.path][strings.ToLower(r.method)] = r.describe(d.Components.Schemas)
	}
	return d
}

func (r route) describe(named schemas) operation {
	o := operation{ID: r.name, Summary: r.summary, Security: []map[string][]string{}, Responses: map[int]response{}}
	if !r.open {
		o.Security = append(o.Security, map[string][]string{tokenScheme: {}})
	}
	for segment := range strings.SplitSeq(r.path, "/") {
		if name := strings.Trim(segment, "{}"); name != segment {
			o.Parameters = append(o.Parameters, parameter{Name: name, In: "path", Required: true, Schema: &jsonschema.Schema{Type: "string"}})
		}
	}
	o.Parameters = append(o.Parameters, r.parameters...)
	if r.request != nil {
		o.RequestBody = &requestBody{!r.optional, r.request.describe(named)}
	}
	for status, b := range r.allAnswers() {
		o.Responses[status] = response{http.StatusText(status), b.describe(named)}
	}
	return o
}

// allAnswers adds the refusals, and those that follow from what the call takes.
func (r route) allAnswers() answers {
	if r.open {
		return r.answers
	}
	refusals := append([]int{http.StatusUnauthorized, http.StatusInternalServerError}, r.refusals...)
	if r.request != nil {
		refusals = append(refusals, http.StatusRequestEntityTooLarge)
	}
	if r.request != nil || r.parameters != nil || strings.Contains(r.path, "{userId}") {
		refusals = append(refusals, http.StatusBadRequest)
	}
	all := maps.Clone(r.answers)
	for _, status := range refusals {
		all[status] = jsonOf[Error]()
	}
	return all
}

func (b body) describe(named schemas) map[string]mediaType {
	content := map[string]mediaType{}
	for _, f := range b {
		var schema *jsonschema.Schema
		if f.value != nil {
			schema = named.of(f.value)
		}
		if other := content[f.media].Schema; other != nil {
			schema = oneOf(other, schema)
		}
		content[f.media] = mediaType{schema}
	}
	return content
}
