package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"
)

// decoder fills structs from YAML. Unlike the library's, it goes on after a
// fault, and it takes text as written: +15005550006 is not a number to it.
type decoder struct {
	file    string
	env     Environment
	anchors map[string]ast.Node
	budget  int // of nodes, which aliases could otherwise multiply without end

	lines   map[string]int
	faults  Faults
	faulty  map[string]bool
	secrets []string
	// variables holds, by key, the values that ${NAME} put in.
	variables map[string][]string
}

type (
	// defaulter is a section that has values before the file gives any.
	defaulter interface{ setDefaults() }
	// nodeKeeper is a section with keys that are decoded later.
	nodeKeeper interface{ keepNode(ast.Node) }
)

func newDecoder(file string, root ast.Node, env Environment) *decoder {
	d := &decoder{
		file: file, env: env, anchors: map[string]ast.Node{}, budget: 1_000_000,
		lines: map[string]int{"": 1}, faulty: map[string]bool{}, variables: map[string][]string{},
	}
	if root != nil {
		for _, node := range ast.Filter(ast.AnchorType, root) {
			anchor := node.(*ast.AnchorNode)
			d.anchors[anchor.Name.GetToken().Value] = anchor.Value
		}
	}
	return d
}

// value fills into from node. An empty node leaves it as it is.
func (d *decoder) value(node ast.Node, key string, into reflect.Value, secret bool) {
	if node = d.resolve(node, key); node == nil {
		return
	}
	if into.Type() == reflect.TypeFor[json.RawMessage]() {
		into.SetBytes(d.appendJSON(nil, node, key))
		return
	}
	switch into.Kind() {
	case reflect.Pointer:
		allocate(into)
		d.value(node, key, into.Elem(), secret)
	case reflect.Struct:
		d.fields(node, key, into, nil)
	case reflect.Map:
		d.entries(node, key, into, secret)
	case reflect.Slice:
		d.items(node, key, into, secret)
	default:
		if text, ok := d.text(node, key, secret); ok {
			if problem := setScalar(into, text); problem != "" {
				d.fault(key, problem)
			}
		}
	}
}

func allocate(pointer reflect.Value) {
	if pointer.Kind() != reflect.Pointer || !pointer.IsNil() {
		return
	}
	pointer.Set(reflect.New(pointer.Type().Elem()))
	if section, ok := pointer.Interface().(defaulter); ok {
		section.setDefaults()
	}
}

// fields fills a struct by its yaml tags. Keys in taken belong to another struct.
func (d *decoder) fields(node ast.Node, key string, into reflect.Value, taken []string) {
	keeper, open := into.Addr().Interface().(nodeKeeper)
	if open {
		keeper.keepNode(node)
	}
	fields := fieldsByKey(into.Type())
	for _, p := range d.pairs(node, key, 0) {
		if field, ok := fields[p.name]; ok {
			d.value(p.value, p.key, into.FieldByIndex(field.Index), field.Tag.Get("secret") == "true")
		} else if !open && !slices.Contains(taken, p.name) {
			d.fault(p.key, "is not a key here; "+Suggest(p.name, slices.AppendSeq(slices.Clone(taken), maps.Keys(fields))))
		}
	}
}

// rest fills the struct that into points to from the keys that first's lacks.
func (d *decoder) rest(node ast.Node, key string, first, into any) {
	taken := slices.Collect(maps.Keys(fieldsByKey(reflect.TypeOf(first).Elem())))
	d.fields(node, key, reflect.ValueOf(into).Elem(), taken)
}

func fieldsByKey(structure reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(structure) {
		if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "" && name != "-" {
			fields[name] = field
		}
	}
	return fields
}

func (d *decoder) entries(node ast.Node, key string, into reflect.Value, secret bool) {
	into.Set(reflect.MakeMap(into.Type()))
	for _, p := range d.pairs(node, key, 0) {
		entry := reflect.New(into.Type().Elem()).Elem()
		allocate(entry)
		d.value(p.value, p.key, entry, secret)
		into.SetMapIndex(reflect.ValueOf(p.name), entry)
	}
}

// items takes a single value as a list of one.
func (d *decoder) items(node ast.Node, key string, into reflect.Value, secret bool) {
	nodes := []ast.Node{node}
	if sequence, ok := node.(*ast.SequenceNode); ok {
		nodes = sequence.Values
	}
	into.Set(reflect.MakeSlice(into.Type(), len(nodes), len(nodes)))
	for i, item := range nodes {
		d.lines[Item(key, i)] = item.GetToken().Position.Line
		d.value(item, Item(key, i), into.Index(i), secret)
	}
}

// Item returns the key of a list's ith item.
func Item(key string, i int) string { return key + "[" + strconv.Itoa(i) + "]" }

// text returns a scalar as it was written, with ${NAME} expanded.
func (d *decoder) text(node ast.Node, key string, secret bool) (string, bool) {
	var written string
	switch n := node.(type) {
	case *ast.StringNode:
		written = n.Value
	case *ast.LiteralNode:
		written = n.Value.Value
	case ast.ScalarNode:
		written = n.GetToken().Value
	default:
		d.fault(key, "must be a single value; put it in quotes if it starts with { or [")
		return "", false
	}
	text, values, unset := d.env.expand(written)
	if unset != nil {
		d.fault(key, fmt.Sprintf("needs ${%s}, which is set neither in the environment nor in .env", strings.Join(unset, "} and ${")))
		return "", false
	}
	if d.variables[key] = values; secret {
		d.secrets = append(append(d.secrets, text), values...)
	}
	d.secrets = append(d.secrets, passwordsIn(text)...)
	return text, true
}

// setScalar returns what is wrong with text, if anything.
func setScalar(into reflect.Value, text string) (problem string) {
	word := strings.ToLower(strings.TrimSpace(text))
	switch into.Kind() {
	case reflect.String:
		into.SetString(text)
	case reflect.Bool:
		yes := slices.Contains([]string{"true", "yes", "on"}, word)
		if !yes && !slices.Contains([]string{"false", "no", "off"}, word) {
			return fmt.Sprintf("must be true or false, not %q", text)
		}
		into.SetBool(yes)
	case reflect.Float64:
		number, err := strconv.ParseFloat(word, 64)
		if err != nil || math.IsNaN(number) || math.IsInf(number, 0) || number < 0 {
			return fmt.Sprintf("must be a number that is not negative, not %q", text)
		}
		into.SetFloat(number)
	default:
		number, err := strconv.ParseUint(strings.ReplaceAll(word, "_", ""), 10, strconv.IntSize-2)
		if err != nil {
			return fmt.Sprintf("must be a whole number that is not negative, not %q", text)
		}
		into.SetInt(int64(number))
	}
	return ""
}
