package config

import (
	"fmt"
	"reflect"
)

// Field is a key that takes a value or a list.
type Field struct {
	// Key is a dotted path.
	Key          string
	List, Secret bool
	// Default is empty if it is the type's zero.
	Default string
}

// Fields lists the keys of the struct that settings points to, in its order.
func Fields(settings any) []Field { return fieldsOf(reflect.ValueOf(settings), "") }

func fieldsOf(pointer reflect.Value, prefix string) (fields []Field) {
	if pointer.IsNil() {
		pointer = reflect.New(pointer.Type().Elem())
	}
	for _, f := range reflect.VisibleFields(pointer.Type().Elem()) {
		key, value := f.Tag.Get("yaml"), pointer.Elem().FieldByIndex(f.Index)
		switch {
		case key == "" || key == "-":
		case f.Type.Kind() == reflect.Pointer && f.Type.Elem().Kind() == reflect.Struct:
			fields = append(fields, fieldsOf(value, prefix+key+".")...)
		default:
			field := Field{Key: prefix + key, List: f.Type.Kind() == reflect.Slice, Secret: f.Tag.Get("secret") == "true"}
			if !value.IsZero() {
				field.Default = fmt.Sprint(value)
			}
			fields = append(fields, field)
		}
	}
	return fields
}
