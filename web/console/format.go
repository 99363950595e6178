package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"parley/admin/access"
	"parley/chat"
	"parley/gateway"
)

// scoped hands a part of a template both the frame and an item.
type scoped struct {
	Page frame
	Item any
}

func functions() template.FuncMap {
	return template.FuncMap{
		"ago": ago, "moment": moment, "took": took, "count": count, "plural": plural, "cost": cost, "size": size,
		"clip":     func(limit int, text string) string { return chat.Clip(strings.Join(strings.Fields(text), " "), limit) },
		"segment":  func(name any) string { return url.PathEscape(fmt.Sprint(name)) },
		"words":    func(word any) string { return strings.ReplaceAll(fmt.Sprint(word), "_", " ") },
		"meanWait": meanWait, "tone": tone, "pretty": pretty, "sentence": sentence, "preview": preview, "proposed": gateway.Describe,
		"scoped":      func(page frame, item any) scoped { return scoped{page, item} },
		"minPassword": func() int { return access.MinPassword },
	}
}

// timeTag is shown in UTC until the script has put it in the browser's zone.
func timeTag(t time.Time, text, class string) template.HTML {
	return template.HTML(fmt.Sprintf(`<time datetime="%s" class="%s">%s</time>`, t.UTC().Format(time.RFC3339), class, text))
}

func moment(t time.Time) template.HTML {
	return timeTag(t, t.UTC().Format("2 Jan 2006, 15:04 UTC"), "moment")
}

func ago(t time.Time) template.HTML {
	text := t.Format("2 Jan 2006")
	switch since := time.Since(t); {
	case t.IsZero():
		return "never"
	case since < time.Minute:
		text = "just now"
	case since < time.Hour:
		text = fmt.Sprint(int(since.Minutes()), " min ago")
	case since < 24*time.Hour:
		text = fmt.Sprint(int(since.Hours()), " h ago")
	case since < 7*24*time.Hour:
		text = plural(int(since.Hours()/24), "day") + " ago"
	}
	return timeTag(t, text, "ago")
}

func took(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprint(d.Milliseconds(), " ms")
	case d < 2*time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return fmt.Sprintf("%.0f min", d.Minutes())
}

func count(n int) string { return message.NewPrinter(language.English).Sprint(n) }

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return count(n) + " " + noun + "s"
}

// cost has no currency, since the config's prices name none.
func cost(amount float64) string {
	if amount > 0 && amount < 0.1 {
		return fmt.Sprintf("%.4f", amount)
	}
	return fmt.Sprintf("%.2f", amount)
}

func size(n int64) string {
	if n < 1<<20 {
		return fmt.Sprint((n+1023)>>10, " KB")
	}
	return fmt.Sprintf("%.1f MB", float64(n)/(1<<20))
}

// tone returns the class that colours an outcome or a state.
func tone(state any) string {
	switch fmt.Sprint(state) {
	case "answered", "merged", "sent", "delivered", "indexed", "complete", "approved", "edited":
		return "good"
	case "waiting", "queued", "sending", "proposed", "held", "unconfirmed", "over_limit", "open", "pending":
		return "warn"
	case "failed", "blocked", "not_allowed", "spoofed", "unreadable", "opted_out":
		return "bad"
	}
	return ""
}

// pretty indents a text that is JSON.
func pretty(text string) string {
	var indented bytes.Buffer
	if json.Indent(&indented, []byte(text), "", "  ") != nil {
		return text
	}
	return indented.String()
}

// sentence makes one of an error's text.
func sentence(text string) string {
	for _, prefix := range []string{"invalid request: ", "invalid memory: ", "invalid preference: "} {
		text = strings.TrimPrefix(text, prefix)
	}
	first, n := utf8.DecodeRuneInString(text)
	if last, _ := utf8.DecodeLastRuneInString(text); n == 0 {
		return ""
	} else if unicode.IsLetter(last) && !strings.Contains(text, "\n") {
		text += "."
	}
	return string(unicode.ToUpper(first)) + text[n:]
}
