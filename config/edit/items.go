package edit

import (
	"strings"

	"github.com/goccy/go-yaml/ast"
)

// itemPerLine reports whether each item of a list has lines to itself.
func (s source) itemPerLine(items *ast.SequenceNode) bool {
	for _, item := range items.Values {
		if items.IsFlowStyle && (s.end(item) == 0 || !s.startsLine(s.start(item)) || !s.endsLine(s.end(item))) {
			return false
		}
	}
	return len(items.Values) > 0
}

// itemLines are the lines of a list's item, split where a flow list has its comma.
type itemLines struct{ item, comment string }

// replaceItems rewrites a list that has an item per line. An item that stays
// keeps its lines, and no line of comment is lost.
func (f *File) replaceItems(old *ast.SequenceNode, value *node) string {
	wanted := map[string]int{}
	for _, item := range value.items {
		wanted[item.text]++
	}
	var (
		reader = newReader(f.root)
		kept   = map[string][]itemLines{}
		at     = f.lineStart(f.itemSpan(old, 0).start)
		first  = at
		above  string // the comments that no item has taken yet
		comma  bool   // follows the last item
	)
	for i, item := range old.Values {
		where := f.itemSpan(old, i)
		above += f.text[at:f.lineStart(where.start)]
		comment := f.text[where.end:f.lineEnd(where.end)]
		if comma = strings.HasPrefix(strings.TrimSpace(comment), ","); comma {
			_, comment, _ = strings.Cut(comment, ",")
		}
		if n := reader.read(item, 0); n.kind == scalar && wanted[n.text] > len(kept[n.text]) {
			kept[n.text] = append(kept[n.text], itemLines{above + f.text[f.lineStart(where.start):where.end], comment})
			above = ""
		}
		at = f.nextLine(where.end)
	}
	r, prefix := renderer{flow: old.IsFlowStyle}, f.indent(first)
	if !r.flow {
		prefix += "- "
	}
	var out strings.Builder
	for i, item := range value.items {
		lines := itemLines{item: prefix + r.item(item)}
		if same := kept[item.text]; len(same) > 0 {
			lines, kept[item.text] = same[0], same[1:]
		}
		if r.flow && (comma || i < len(value.items)-1) {
			lines.item += ","
		}
		out.WriteString(lines.item + lines.comment + "\n")
	}
	return f.splice(first, at, out.String()+above)
}

// itemSpan includes the dash of a block list.
func (s source) itemSpan(items *ast.SequenceNode, i int) span {
	item := items.Values[i]
	if items.IsFlowStyle {
		return span{s.start(item), s.end(item)}
	}
	dash := s.spans[items.Entries[i].Start]
	return span{dash.start, max(dash.end, s.end(item))}
}
