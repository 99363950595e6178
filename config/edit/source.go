package edit

import (
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

const blanks = " \t\n"

// span is a range of bytes.
type span struct{ start, end int }

// source is a text and where its tokens are. The parser's implicit nulls have no span.
type source struct {
	text  string
	spans map[*token.Token]span // nil if the tokens do not match the text
}

// locate finds each token by walking the text, since the library's positions
// count runes, and drift after comments, tags, tabs and block scalars.
func locate(text string, tokens token.Tokens) source {
	s := source{text, map[*token.Token]span{}}
	at := 0
	for _, t := range tokens {
		start := s.skip(at, blanks)
		switch t.Type {
		case token.CommentType:
			at = s.lineEnd(start)
		case token.SingleQuoteType, token.DoubleQuoteType:
			at = s.quoteEnd(start)
		default:
			at = s.wordsEnd(at, t.Value)
		}
		if at < 0 {
			return source{text: text}
		}
		if at > start {
			s.spans[t] = span{start, at}
		}
	}
	return s
}

// wordsEnd returns where words end in the text, however they are folded, or -1.
func (s source) wordsEnd(at int, words string) int {
	for word := range strings.FieldsFuncSeq(words, func(r rune) bool { return strings.ContainsRune(blanks, r) }) {
		for i := range len(word) { // by bytes, since the library drops tabs inside plain scalars
			if at = s.skip(at, blanks); at == len(s.text) || s.text[at] != word[i] {
				return -1
			}
			at++
		}
	}
	return at
}

// quoteEnd returns the end of the quoted scalar at start, or -1.
func (s source) quoteEnd(start int) int {
	for i := start + 1; i < len(s.text); i++ {
		switch quote := s.text[start]; {
		case quote == '"' && s.text[i] == '\\', quote == '\'' && strings.HasPrefix(s.text[i:], "''"):
			i++
		case s.text[i] == quote:
			return i + 1
		}
	}
	return -1
}

// start returns where a value starts. It must not be an implicit null.
func (s source) start(value ast.Node) int {
	if m, ok := value.(*ast.MappingNode); ok && !m.IsFlowStyle {
		return s.start(m.Values[0].Key)
	}
	return s.spans[value.GetToken()].start
}

// end returns where the last character of a value or entry ends, or 0 if it has none.
func (s source) end(value ast.Node) int {
	if value == nil {
		return 0
	}
	own := s.spans[value.GetToken()].end
	switch n := value.(type) {
	case *ast.MappingNode:
		if n.IsFlowStyle {
			return s.spans[n.End].end
		}
		return s.end(n.Values[len(n.Values)-1])
	case *ast.SequenceNode:
		if n.IsFlowStyle {
			return s.spans[n.End].end
		}
		last := n.Entries[len(n.Entries)-1]
		return max(s.spans[last.Start].end, s.end(last.Value))
	case *ast.MappingValueNode:
		return max(own, s.end(n.Value))
	case *ast.AnchorNode:
		return max(s.end(n.Name), s.end(n.Value))
	case *ast.TagNode:
		return max(own, s.end(n.Value))
	case *ast.LiteralNode:
		return max(own, s.end(n.Value))
	case *ast.AliasNode:
		return s.end(n.Value)
	}
	return own
}

func (s source) splice(start, end int, with string) string {
	return s.text[:start] + with + s.text[end:]
}

// skip returns the first place from at that holds none of chars.
func (s source) skip(at int, chars string) int {
	return len(s.text) - len(strings.TrimLeft(s.text[at:], chars))
}

// skipBack returns the start of the run of chars that ends at at.
func (s source) skipBack(at int, chars string) int { return len(strings.TrimRight(s.text[:at], chars)) }

func (s source) lineStart(at int) int { return strings.LastIndexByte(s.text[:at], '\n') + 1 }

// lineEnd returns the place of the next line break, or the end of the text.
func (s source) lineEnd(at int) int {
	line, _, _ := strings.Cut(s.text[at:], "\n")
	return at + len(line)
}

func (s source) nextLine(at int) int { return min(s.lineEnd(at)+1, len(s.text)) }

// indent returns the indentation of the line that at is on.
func (s source) indent(at int) string {
	start := s.lineStart(at)
	return s.text[start:s.skip(start, " \t")]
}

func (s source) startsLine(at int) bool { return s.skipBack(at, " \t") == s.lineStart(at) }

// endsLine reports whether at most a comma and a comment follow on the line.
func (s source) endsLine(at int) bool {
	at = s.skip(at, " \t,")
	return at == s.lineEnd(at) || s.text[at] == '#'
}

// pastComments returns the end of at's line, or of the last comment right below
// it that is indented by more than indent.
func (s source) pastComments(at int, indent string) int {
	for {
		at = s.lineEnd(at)
		next := s.skip(at, blanks)
		if !strings.HasPrefix(s.text[next:], "#") || len(s.indent(next)) <= len(indent) {
			return at
		}
		at = next
	}
}
