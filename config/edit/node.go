package edit

import (
	"maps"
	"slices"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

type kind int

const (
	null kind = iota
	scalar
	list
	mapping
	alias // to be written, or one that has no anchor
)

// node is what a part of the file means, with aliases and merge keys followed.
// A nil node is absent. Nodes are shared, so they never change.
type node struct {
	kind  kind
	text  string
	style token.Type // of a scalar, for its quotes
	items []*node

	keys      []string
	values    map[string]*node
	inherited map[string]bool // the keys that "<<" gives, overridden or not
}

// newNode returns value, in the quotes of the node that it replaces.
func newNode(value Value, old *node) *node {
	if old == nil {
		old = &node{}
	}
	if !value.IsList {
		return &node{kind: scalar, text: value.Text, style: old.style}
	}
	styles := map[string]token.Type{}
	for _, item := range old.items {
		styles[item.text] = item.style
	}
	n := &node{kind: list}
	for _, item := range value.List {
		n.items = append(n.items, &node{kind: scalar, text: item, style: styles[item]})
	}
	return n
}

func (n *node) isNull() bool { return n == nil || n.kind == null }

func (n *node) at(path []string) *node {
	for _, name := range path {
		if n != nil {
			n = n.values[name]
		}
	}
	return n
}

func (n *node) value() (Value, bool) {
	if n != nil && n.kind == scalar {
		return Text(n.text), true
	}
	if n == nil || n.kind != list {
		return Value{}, false
	}
	var items []string
	for _, item := range n.items {
		if item.kind != scalar && item.kind != null {
			return Value{}, false
		}
		items = append(items, item.text)
	}
	return List(items...), true
}

// with returns a copy that has value at path, or no key there if value is nil.
func (n *node) with(path []string, value *node) *node {
	if len(path) == 0 {
		return value
	}
	out := &node{kind: mapping, values: map[string]*node{}}
	if n != nil {
		out.keys = slices.Clone(n.keys)
		maps.Copy(out.values, n.values)
	}
	name := path[0]
	if child := out.values[name].with(path[1:], value); child != nil {
		out.put(name, child)
	} else {
		out.keys = slices.DeleteFunc(out.keys, func(key string) bool { return key == name })
		delete(out.values, name)
	}
	return out
}

func (n *node) put(name string, value *node) {
	if n.values[name] == nil {
		n.keys = append(n.keys, name)
	}
	n.values[name] = value
}

// equal takes null for an empty mapping, since a block mapping that loses its
// last key becomes null.
func (n *node) equal(other *node) bool {
	empty := func(n *node) bool { return n.kind == null || n.kind == mapping }
	return (n.kind == other.kind || empty(n) && empty(other)) && n.text == other.text &&
		slices.EqualFunc(n.items, other.items, (*node).equal) && maps.EqualFunc(n.values, other.values, (*node).equal)
}

// reader reads YAML by the rules of package config.
type reader struct {
	anchors map[string]ast.Node
	budget  int // of nodes, which aliases could otherwise multiply without end
}

const maxDepth = 128

func newReader(root ast.Node) *reader {
	r := &reader{anchors: map[string]ast.Node{}, budget: 1_000_000}
	for _, found := range filter(ast.AnchorType, root) {
		anchor := found.(*ast.AnchorNode)
		r.anchors[anchor.Name.GetToken().Value] = anchor.Value
	}
	return r
}

func filter(of ast.NodeType, root ast.Node) []ast.Node {
	if root == nil {
		return nil
	}
	return ast.Filter(of, root)
}

func (r *reader) read(from ast.Node, depth int) *node {
	if r.budget--; r.budget < 0 || depth > maxDepth {
		r.budget = -1
		return &node{}
	}
	switch n := bare(from).(type) {
	case nil, *ast.NullNode:
		return &node{}
	case *ast.AliasNode:
		name := n.Value.GetToken().Value
		if target, known := r.anchors[name]; known {
			return r.read(target, depth+1)
		}
		return &node{kind: alias, text: name}
	case *ast.SequenceNode:
		out := &node{kind: list}
		for _, item := range n.Values {
			out.items = append(out.items, r.read(item, depth+1))
		}
		return out
	case *ast.MappingNode:
		return r.mapping(n, depth)
	case *ast.LiteralNode:
		return &node{kind: scalar, text: n.Value.Value}
	default:
		return &node{kind: scalar, text: n.GetToken().Value, style: n.GetToken().Type}
	}
}

// mapping lets own keys win over merged ones, and earlier merges over later.
func (r *reader) mapping(from *ast.MappingNode, depth int) *node {
	out := &node{kind: mapping, values: map[string]*node{}, inherited: map[string]bool{}}
	for _, entry := range from.Values {
		value := r.read(entry.Value, depth+1)
		if !entry.Key.IsMergeKey() {
			out.put(entry.Key.GetToken().Value, value)
			continue
		}
		sources := []*node{value}
		if entry.Value.Type() == ast.SequenceType {
			sources = value.items
		}
		for _, source := range sources {
			for _, name := range source.keys {
				if out.inherited[name] = true; out.values[name] == nil {
					out.put(name, source.values[name])
				}
			}
		}
	}
	return out
}

// bare returns a value without its anchor and tag.
func bare(value ast.Node) ast.Node {
	switch n := value.(type) {
	case *ast.AnchorNode:
		return bare(n.Value)
	case *ast.TagNode:
		return bare(n.Value)
	}
	return value
}
