package api

import (
	"encoding/json"
	"reflect"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"parley/gateway"
)

// schemas holds the schema of each struct that has been met, by its name.
// jsonschema.For would inline them all, and let every list be null.
type schemas map[string]*jsonschema.Schema

// of returns the schema of a type's JSON.
func (named schemas) of(t reflect.Type) *jsonschema.Schema {
	if schema := named.ofOwnEncoding(t); schema != nil {
		return schema
	}
	switch t.Kind() {
	case reflect.String:
		return &jsonschema.Schema{Type: "string"}
	case reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case reflect.Int, reflect.Int64:
		return &jsonschema.Schema{Type: "integer"}
	case reflect.Float64:
		return &jsonschema.Schema{Type: "number"}
	case reflect.Pointer:
		return named.of(t.Elem())
	case reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: named.of(t.Elem())}
	case reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: named.of(t.Elem())}
	case reflect.Struct:
		if named[t.Name()] == nil {
			named[t.Name()] = named.ofFields(t)
		}
		return &jsonschema.Schema{Ref: "#/components/schemas/" + t.Name()}
	}
	panic("no schema for " + t.String())
}

// ofOwnEncoding returns nil unless the type's JSON differs from what its kind implies.
func (named schemas) ofOwnEncoding(t reflect.Type) *jsonschema.Schema {
	text := func() *jsonschema.Schema { return &jsonschema.Schema{Type: "string"} }
	switch t {
	case reflect.TypeFor[time.Time]():
		return &jsonschema.Schema{Type: "string", Format: "date-time"}
	case reflect.TypeFor[[]byte]():
		return &jsonschema.Schema{Type: "string", ContentEncoding: "base64"}
	case reflect.TypeFor[json.RawMessage]():
		return &jsonschema.Schema{Description: "Any JSON value"}
	case reflect.TypeFor[gateway.Lines]():
		return oneOf(text(), named.of(reflect.TypeFor[[]gateway.Line]()))
	case reflect.TypeFor[gateway.Line]():
		line := named.ofFields(t)
		line.Required, line.Properties["content"] = nil, &jsonschema.Schema{Type: "string", Description: "Another name for text"}
		return oneOf(text(), line)
	}
	return nil
}

func (named schemas) ofFields(t reflect.Type) *jsonschema.Schema {
	nothing := &jsonschema.Schema{Not: &jsonschema.Schema{}}
	object := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: nothing}
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		object.Properties[name], object.PropertyOrder = named.of(field.Type), append(object.PropertyOrder, name)
		// A result repeats useMemory even if it is false, but a request need not give it.
		if options == "" && t != reflect.TypeFor[gateway.RunRequest]() {
			object.Required = append(object.Required, name)
		}
	}
	return object
}

func oneOf(schemas ...*jsonschema.Schema) *jsonschema.Schema {
	return &jsonschema.Schema{OneOf: schemas}
}
