package config

import (
	"net/url"
	"strings"
	"unicode"
)

// passwordsIn returns the passwords of a value that is or ends in a URL, as written and
// decoded. The URL need not be valid.
func passwordsIn(value string) (forms []string) {
	_, rest, isURL := strings.Cut(strings.TrimSpace(value), "://")
	if !isURL || strings.ContainsFunc(strings.TrimSpace(value), unicode.IsSpace) {
		return nil
	}
	add := func(written string, unescape func(string) (string, error)) {
		forms = append(forms, written)
		if decoded, err := unescape(written); err == nil {
			forms = append(forms, decoded)
		}
	}
	authority, _, _ := strings.Cut(rest, "/")
	authority, _, _ = strings.Cut(authority, "?")
	login := authority[:max(strings.LastIndexByte(authority, '@'), 0)]
	if user, password, _ := strings.Cut(login, ":"); password != "" {
		// One that repeats the user's name, such as "postgres", must not be cut out of every text.
		if forms = append(forms, login); password != user {
			add(password, url.PathUnescape)
		}
	}
	_, query, _ := strings.Cut(rest, "?")
	for parameter := range strings.SplitSeq(query, "&") {
		// A tool's {argument} is filled in by each call.
		if name, written, _ := strings.Cut(parameter, "="); strings.HasSuffix(strings.ToLower(name), "password") && !strings.HasPrefix(written, "{") {
			add(written, url.QueryUnescape)
		}
	}
	return forms
}
