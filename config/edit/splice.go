package edit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
)

const mergeKey = "<<"

// place is as far as a path goes through keys that are written out along it.
type place struct {
	depth  int                   // how many keys of the path lead here
	parent *ast.MappingNode      // nil in an empty file
	entry  *ast.MappingValueNode // nil if parent lacks the last of those keys
	step   string                // the nearest level of indentation
	shared bool                  // an anchor here or above has an alias
}

func (f *File) find(path []string) place {
	p := place{depth: 1, step: "  "}
	if p.parent, _ = bare(f.root).(*ast.MappingNode); p.parent == nil {
		return p
	}
	for ; ; p.depth++ {
		p.entry = nil
		for _, entry := range p.parent.Values {
			if p.entry == nil {
				p.step = cmp.Or(f.step(entry), p.step)
			}
			if !entry.Key.IsMergeKey() && entry.Key.GetToken().Value == path[p.depth-1] {
				p.entry = entry
			}
		}
		if p.entry == nil {
			return p
		}
		if anchor, ok := p.entry.Value.(*ast.AnchorNode); ok {
			p.shared = p.shared || f.aliased(anchor)
		}
		section, ok := bare(p.entry.Value).(*ast.MappingNode)
		if !ok || len(section.Values) == 0 || p.depth == len(path) {
			p.shared = p.shared || slices.ContainsFunc(filter(ast.AnchorType, p.entry.Value), f.aliased)
			return p
		}
		p.parent = section
	}
}

// step returns by how much an entry's keys are indented, if they are in block style.
func (f *File) step(entry *ast.MappingValueNode) string {
	if section, ok := bare(entry.Value).(*ast.MappingNode); ok && !section.IsFlowStyle {
		return strings.TrimPrefix(f.indent(f.start(section)), f.indent(f.start(entry.Key)))
	}
	return ""
}

func (f *File) aliased(anchor ast.Node) bool {
	return slices.ContainsFunc(filter(ast.AliasType, f.root), func(alias ast.Node) bool {
		return alias.(*ast.AliasNode).Value.GetToken().Value == anchor.(*ast.AnchorNode).Name.GetToken().Value
	})
}

// drafts returns texts in which the key at path is as in want, the best first.
// There are several since a block scalar, old or new, may swallow what follows it.
func (f *File) drafts(path []string, want *node) []string {
	if f.spans == nil {
		return nil
	}
	p := f.find(path)
	name, value := path[p.depth-1], want.at(path[:p.depth])
	if value == nil {
		return f.remove(p)
	}
	// A section that is an alias goes on following its anchor in the other keys.
	if p.entry != nil && p.depth < len(path) && want.at(path) != nil {
		if to, ok := p.entry.Value.(*ast.AliasNode); ok && f.Has(path[:p.depth]...) {
			own := path[p.depth : p.depth+1]
			link := &node{kind: alias, text: to.Value.GetToken().Value}
			value = new(node).with([]string{mergeKey}, link).with(own, value.at(own))
		}
	}
	var drafts []string
	for _, literals := range []bool{true, false} {
		r := renderer{flow: p.parent != nil && p.parent.IsFlowStyle, literals: literals, step: p.step}
		if p.entry == nil {
			drafts = append(drafts, f.insert(r, p.parent, name, value)...)
		} else {
			drafts = append(drafts, f.replace(r, p.entry, value))
		}
	}
	return slices.Compact(drafts)
}

// insert adds a key at the end of a mapping, or else ahead of its last key.
func (s source) insert(r renderer, into *ast.MappingNode, name string, value *node) []string {
	if into == nil {
		return []string{endLine(s.text) + r.entry(name, value, "") + "\n"}
	}
	if into.IsFlowStyle {
		return []string{s.insertInFlow(into, r.entry(name, value, ""))}
	}
	last := into.Values[len(into.Values)-1]
	indent := s.indent(s.start(last.Key))
	lines := indent + r.entry(name, value, indent) + "\n"
	end, above := s.pastComments(s.end(last), indent), s.lineStart(s.start(last.Key))
	return []string{s.splice(end, s.nextLine(end), "\n"+lines), s.splice(above, above, lines)}
}

func (s source) insertInFlow(into *ast.MappingNode, entry string) string {
	if len(into.Values) == 0 {
		at := s.spans[into.Start].end
		return s.splice(at, at, entry)
	}
	last := into.Values[len(into.Values)-1]
	start, end := s.start(last.Key), s.end(last)
	comma := ","
	if s.text[end-1] == ':' {
		comma = " ,"
	}
	if !s.startsLine(start) {
		return s.splice(end, end, comma+" "+entry)
	}
	entry = "\n" + s.indent(start) + entry
	rest := s.text[end:s.lineEnd(end)]
	switch {
	case !s.endsLine(end):
		return s.splice(end, end, comma+entry)
	case strings.HasPrefix(strings.TrimSpace(rest), ","):
		return s.splice(end, s.lineEnd(end), rest+entry+",")
	}
	return s.splice(end, s.lineEnd(end), comma+rest+entry)
}

// replace gives an entry another value. Its anchor stays.
func (f *File) replace(r renderer, entry *ast.MappingValueNode, value *node) string {
	old, after, end := entry.Value, f.spans[entry.Start].end, f.end(entry)
	if anchor, ok := old.(*ast.AnchorNode); ok {
		old, after = anchor.Value, f.end(anchor.Name)
	}
	if items, ok := bare(old).(*ast.SequenceNode); ok && len(value.items) > 0 && f.itemPerLine(items) {
		return f.replaceItems(items, value)
	}
	head, body := r.value(value, f.indent(f.start(entry.Key)))
	gap := " "
	if f.end(old) > 0 {
		gap = f.text[after:f.start(old)]
	} else if entry.Start == entry.Key.GetToken() { // as in {key}
		gap = ": "
	}
	if r.flow {
		return f.splice(after, end, gap+head)
	}
	// kept is the comment on the key's line, and any others around the old value.
	kept := f.text[end:f.lineEnd(end)]
	if block, ok := bare(old).(*ast.LiteralNode); ok {
		header := f.spans[block.Start].end
		kept = f.text[header:f.lineEnd(header)]
	} else if opened := f.spans[bare(old).GetToken()].end; opened > 0 && f.lineEnd(opened) < end && f.endsLine(opened) {
		kept = f.text[opened:f.lineEnd(opened)] + kept
	}
	if above := strings.LastIndexByte(gap, '\n'); above >= 0 {
		gap, kept = " ", gap[:above]+kept
	}
	if head == "" {
		gap = ""
	}
	comment, _, _ := strings.Cut(kept, "\n")
	lines := gap + head + comment + body + kept[len(comment):]
	if end = f.lineEnd(end); body != "" && end == len(f.text) {
		lines += "\n"
	}
	return f.splice(after, end, lines)
}

// remove deletes an entry with the comment at its end.
func (s source) remove(p place) []string {
	start, end := s.start(p.entry.Key), s.end(p.entry)
	if !p.parent.IsFlowStyle {
		below := s.skip(s.pastComments(end, s.indent(start)), blanks)
		return []string{s.splice(s.lineStart(start), s.nextLine(end), ""), s.splice(s.lineStart(start), max(s.lineStart(below), s.nextLine(end)), "")}
	}
	// The entry goes with one comma, so the comments on the way to it are stepped over.
	comma := s.skip(end, blanks)
	for s.text[comma] == '#' {
		comma = s.skip(s.lineEnd(comma), blanks)
	}
	before := s.skipBack(start, " \t")
	if s.text[comma] == ',' {
		s.text = s.splice(comma, comma+1, "")
	} else if s.text[before-1] == ',' {
		return []string{s.splice(before-1, end, "")}
	}
	switch {
	case !s.endsLine(end):
		return []string{s.splice(start, s.skip(end, " \t"), "")}
	case s.startsLine(start):
		return []string{s.splice(s.lineStart(start), s.nextLine(end), "")}
	}
	return []string{s.splice(before, end, "")}
}
