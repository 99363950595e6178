package edit

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/goccy/go-yaml/token"
)

// maxFlowList is the length up to which a list is written on one line.
const maxFlowList = 80

// renderer writes nodes as YAML.
type renderer struct {
	flow     bool   // inside { } or [ ]
	literals bool   // text of several lines may be a | block
	step     string // one level of indentation
}

// entry returns a key and its value, for a line that is already indented.
func (r renderer) entry(name string, n *node, indent string) string {
	key := renderer{flow: true}.scalar(&node{text: name})
	if n.kind == alias && name == mergeKey {
		key = name
	}
	head, body := r.value(n, indent)
	return strings.TrimSuffix(key+": "+head, " ") + body
}

// value returns what goes on the line of a key with that indent, and the lines
// below it, each after a line break.
func (r renderer) value(n *node, indent string) (head, body string) {
	inner := indent + r.step
	switch {
	case r.flow:
	case n.kind == scalar && r.literals && fitsLiteral(n.text):
		return literal(n.text, inner)
	case n.kind == scalar:
		return r.scalar(n), ""
	case len(n.keys) > 0:
		var lines strings.Builder
		for _, name := range n.keys {
			lines.WriteString("\n" + inner + r.entry(name, n.values[name], inner))
		}
		return "", lines.String()
	case utf8.RuneCountInString(inline(n)) > maxFlowList && n.kind == list:
		var lines strings.Builder
		for _, item := range n.items {
			lines.WriteString("\n" + inner + "- " + r.item(item))
		}
		return "", lines.String()
	}
	return inline(n), ""
}

// item returns an item of a list, on one line.
func (r renderer) item(n *node) string {
	if n.kind == scalar {
		return r.scalar(n)
	}
	return inline(n)
}

// inline returns a node in flow style.
func inline(n *node) string {
	r := renderer{flow: true}
	var parts []string
	switch n.kind {
	case scalar:
		return r.scalar(n)
	case alias:
		return "*" + n.text
	case list:
		for _, item := range n.items {
			parts = append(parts, inline(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case mapping:
		for _, name := range n.keys {
			parts = append(parts, r.entry(name, n.values[name], ""))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "null"
}

func (r renderer) scalar(n *node) string {
	switch {
	case n.style == token.DoubleQuoteType, strings.ContainsFunc(n.text, func(c rune) bool { return !unicode.IsPrint(c) }):
	case n.style == token.SingleQuoteType:
		return "'" + strings.ReplaceAll(n.text, "'", "''") + "'"
	case r.fitsPlain(n.text):
		return n.text
	}
	return strconv.Quote(n.text) // each of Go's escapes means the same in YAML
}

// fitsPlain reports whether printable text needs no quotes.
func (r renderer) fitsPlain(s string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(s, "./"))
	_, notNumber := strconv.ParseFloat(s, 64)
	switch {
	case !unicode.IsLetter(first) && !unicode.IsDigit(first) && first != '_' && first != '$' && (first != '-' || notNumber != nil):
		return false
	case strings.EqualFold(s, "null"), strings.HasPrefix(s, "..."), strings.HasSuffix(s, " "):
		return false
	case strings.Contains(s+" ", ": "), strings.Contains(s, " #"), strings.Contains(s, "<<"):
		return false
	}
	return !r.flow || !strings.ContainsAny(s, ",[]{}:?")
}

// fitsLiteral reports whether text has several lines, and nothing that needs an escape.
func fitsLiteral(s string) bool {
	return strings.Contains(s, "\n") && strings.Trim(s, blanks) != "" && !strings.ContainsFunc(s, func(c rune) bool {
		const joiners = "\u200c\u200d" // of emoji, and of Persian and Indic words
		return !unicode.IsGraphic(c) && !strings.ContainsRune(blanks+joiners, c)
	})
}

func literal(text, indent string) (head, body string) {
	text, ended := strings.CutSuffix(text, "\n")
	switch {
	case !ended:
		head = "|-"
	case strings.HasSuffix(text, "\n"):
		head = "|+"
	default:
		head = "|"
	}
	var lines strings.Builder
	for line := range strings.SplitSeq(text, "\n") {
		if lines.WriteByte('\n'); line != "" {
			lines.WriteString(indent + line)
		}
	}
	return head, lines.String()
}
