package api

import (
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"
)

// route is one call: what serves it, and what the OpenAPI document says of it.
type route struct {
	method, path string
	// name is the operationId, from which client generators name a function.
	name    string
	handle  handler
	summary string
	// open is true of a call that needs no token.
	open bool
	// parameters are those of the query and the headers.
	parameters []parameter
	request    body
	// optional is true if the request's body can be left out.
	optional bool
	answers  answers
	// refusals are the statuses that come with an Error, besides those that allAnswers adds.
	refusals []int
}

type answers map[int]body

// body lists the forms that a body can take. It is empty if there is no body.
type body []form

type form struct {
	media string
	// value is what JSON holds, and nil for other media.
	value reflect.Type
}

func jsonOf[T any]() body { return body{{"application/json", reflect.TypeFor[T]()}} }

func media(name string) body { return body{{media: name}} }

func (b body) or(other body) body { return append(b, other...) }

// parameter is OpenAPI's Parameter Object.
type parameter struct {
	Name        string             `json:"name"`
	In          string             `json:"in"`
	Description string             `json:"description,omitempty"`
	Required    bool               `json:"required,omitempty"`
	Schema      *jsonschema.Schema `json:"schema"`
}

func query(name, kind, description string) parameter {
	return parameter{Name: name, In: "query", Description: description, Schema: &jsonschema.Schema{Type: kind}}
}

func limitParameter(description string) parameter {
	p := query("limit", "integer", description)
	p.Schema.Minimum, p.Schema.Maximum = new(1.0), new(float64(maxListed))
	return p
}

func sortParameter() parameter {
	p := query("sort", "string", "By time: asc unless given")
	p.Schema.Enum = []any{"asc", "desc"}
	return p
}

func idempotencyKey() parameter {
	return parameter{
		Name: "Idempotency-Key", In: "header", Schema: &jsonschema.Schema{Type: "string"},
		Description: "A repeat of the request with the same key does nothing more, and gets the first answer",
	}
}
