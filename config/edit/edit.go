// Package edit changes single keys of parley.yaml and .env, and leaves every
// other byte as its author wrote it.
package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
)

// Value is a scalar or a list of scalars, as written: ${NAME} is neither expanded nor escaped here.
type Value struct {
	Text   string
	List   []string
	IsList bool
}

// Text returns a scalar.
func Text(s string) Value { return Value{Text: s} }

// List returns a list of scalars.
func List(items ...string) Value { return Value{List: items, IsList: true} }

// File is the text of a config file. A Set or Delete that fails leaves it as it was.
type File struct {
	source
	root    ast.Node
	meaning *node
}

// Parse reads a text that has LF line ends and no BOM. It may be empty.
func Parse(text string) (*File, error) {
	tokens := lexer.Tokenize(text)
	f := &File{source: locate(text, tokens)}
	parsed, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		// The library's own message quotes the file, which may hold secrets.
		return nil, fmt.Errorf("line %d: not valid YAML: %s", syntax.GetToken().Position.Line, syntax.GetMessage())
	}
	if err != nil {
		return nil, fmt.Errorf("not valid YAML: %w", err)
	}
	for _, doc := range parsed.Docs {
		if _, directive := doc.Body.(*ast.DirectiveNode); doc.Body == nil || directive {
			continue
		}
		if f.root != nil {
			return nil, fmt.Errorf("line %d: a second YAML document; remove the --- above it", doc.Body.GetToken().Position.Line)
		}
		f.root = doc.Body
	}
	r := newReader(f.root)
	if f.meaning = r.read(f.root, 0); r.budget < 0 {
		return nil, errors.New("the config nests or repeats too much")
	}
	return f, nil
}

func (f *File) String() string { return f.text }

// Get returns the value of a key, through aliases and merge keys. It reports
// false for one that is absent, null, a mapping or a list of more than scalars.
func (f *File) Get(path ...string) (Value, bool) { return f.meaning.at(path).value() }

// Has reports whether a key has a value of any kind but null.
func (f *File) Has(path ...string) bool { return !f.meaning.at(path).isNull() }

// Set gives a key a value, and creates the sections that it lacks. It refuses
// to overwrite a section, or a list that Get cannot return.
func (f *File) Set(value Value, path ...string) error {
	if len(path) == 0 {
		return errors.New("no key to set")
	}
	if slices.ContainsFunc(slices.Concat(path, value.List, []string{value.Text}), func(s string) bool { return !utf8.ValidString(s) }) {
		return fmt.Errorf("%s: the text is not UTF-8", strings.Join(path, "."))
	}
	for i := range path {
		if above := f.meaning.at(path[:i]); !above.isNull() && above.kind != mapping {
			return refusal(path, "lies under a value that is not a section")
		}
	}
	old := f.meaning.at(path)
	if _, simple := old.value(); !simple && old != nil && len(old.keys)+len(old.items) > 0 {
		return refusal(path, "holds more than a value or a list of values")
	}
	return f.change(path, f.meaning.with(path, newNode(value, old)))
}

// Delete removes a key, and the sections that this leaves empty, except one at
// the top level. A key that "<<" would bring back is set to null.
func (f *File) Delete(path ...string) error {
	if len(path) == 0 {
		return errors.New("no key to delete")
	}
	if f.meaning.at(path) == nil {
		return nil
	}
	for len(path) > 2 && len(f.meaning.at(path[:len(path)-1]).keys) == 1 {
		path = path[:len(path)-1]
	}
	parent, name := f.meaning.at(path[:len(path)-1]), path[len(path)-1]
	if parent.inherited[name] && f.find(path).depth == len(path) {
		return f.change(path, f.meaning.with(path, &node{}))
	}
	return f.change(path, f.meaning.with(path, nil))
}

// change takes the first way of writing the key at path after which the whole
// file reads as want.
func (f *File) change(path []string, want *node) error {
	if f.meaning.equal(want) {
		return nil
	}
	for _, text := range f.drafts(path, want) {
		if next, err := Parse(text); err == nil && next.meaning.equal(want) {
			*f = *next
			return nil
		}
	}
	if f.find(path).shared {
		return refusal(path, "is shared with another place through an anchor (&) and an alias (*)")
	}
	return refusal(path, "is written in a way that cannot be changed safely")
}

func refusal(path []string, why string) error {
	return fmt.Errorf("%s %s; edit that key in the file", strings.Join(path, "."), why)
}
