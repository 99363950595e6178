package console

import (
	"html/template"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"

	"parley/admin/sandbox"
	"parley/channels"
)

// preview returns a part much as its app would show it. All its text is escaped, and its
// tags have no attributes, so nothing in it can load, run or lead anywhere.
func preview(p sandbox.Part) template.HTML {
	switch p.Traits.Markup {
	case channels.HTML:
		return template.HTML(styleOnly(p.Text))
	case channels.Marks:
		return template.HTML(applyMarks(html.EscapeString(p.Text)))
	case channels.EscapedMarks:
		labels := markPatterns().link.ReplaceAllString(p.Text, "$1")
		return template.HTML(applyMarks(html.EscapeString(html.UnescapeString(labels))))
	}
	return template.HTML(html.EscapeString(p.Text))
}

func styleOnly(markup string) string {
	kept := strings.Fields("b strong i em s del u code pre blockquote p br hr ul ol li table thead tbody tr th td h1 h2 h3 h4 h5 h6")
	var out strings.Builder
	for tokens := html.NewTokenizer(strings.NewReader(markup)); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		if token.Attr = nil; token.Type != html.TextToken && token.Data == "a" {
			token.Data = "u"
		}
		if token.Type == html.TextToken || (token.Type != html.CommentToken && slices.Contains(kept, token.Data)) {
			out.WriteString(token.String())
		}
	}
	return out.String()
}

type patterns struct{ link, marked *regexp.Regexp }

var markPatterns = sync.OnceValue(func() patterns {
	return patterns{
		link:   regexp.MustCompile(`<(?:[^<>|]*\|)?([^<>]*)>`),
		marked: regexp.MustCompile("(?s:```.+?```)|`[^`\n]+`|" + `\B\*[^*\s](?:[^*\n]*[^*\s])?\*\B|\b_[^_\s](?:[^_\n]*[^_\s])?_\b|\B~[^~\s](?:[^~\n]*[^~\s])?~\B`),
	}
})

// applyMarks takes text that is escaped already.
func applyMarks(escaped string) string {
	return markPatterns().marked.ReplaceAllStringFunc(escaped, func(span string) string {
		inner := span[1 : len(span)-1]
		switch {
		case strings.HasPrefix(span, "```"):
			return "<pre>" + strings.Trim(span, "`\n") + "</pre>"
		case span[0] == '`':
			return "<code>" + inner + "</code>"
		}
		tag := map[byte]string{'*': "b", '_': "i", '~': "s"}[span[0]]
		return "<" + tag + ">" + applyMarks(inner) + "</" + tag + ">"
	})
}
