package admin

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// minSecretLength leaves placeholders such as "none" alone, which would otherwise
// be cut out of ordinary words.
const minSecretLength = 6

// secrets holds the forms in which secrets may appear, longest first, since one may
// contain another.
type secrets struct {
	adding sync.Mutex
	forms  atomic.Pointer[[]string]
}

func (s *secrets) all() []string {
	if forms := s.forms.Load(); forms != nil {
		return *forms
	}
	return nil
}

func (s *secrets) add(values []string) {
	s.adding.Lock()
	defer s.adding.Unlock()
	forms := slices.Clone(s.all())
	for _, secret := range values {
		if len(secret) >= minSecretLength {
			forms = append(forms, secret, url.QueryEscape(secret), url.PathEscape(secret))
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	forms = slices.Compact(forms)
	s.forms.Store(&forms)
}

func (s *secrets) redact(text string) string {
	for _, form := range s.all() {
		text = strings.ReplaceAll(text, form, "[redacted]")
	}
	return text
}
