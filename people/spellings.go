package people

import (
	"net/mail"
	"slices"
	"strings"
	"unicode"

	"parley/chat"
)

// Spellings returns the ids that a pasted number or address may stand for, the likeliest first.
func Spellings(pasted string) []chat.ID {
	// Address books put marks of writing direction around numbers.
	pasted = strings.TrimFunc(pasted, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
	ids := []chat.ID{chat.ParseID(pasted)}
	for _, scheme := range []string{"mailto:", "tel:", "whatsapp:"} {
		pasted = strings.TrimPrefix(pasted, scheme)
	}
	if address, err := mail.ParseAddress(pasted); err == nil {
		ids = append(ids, chat.ParseID(address.Address))
	}
	digits := strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.Is(unicode.Pd, r) || strings.ContainsRune("+()./", r) {
			return -1
		}
		return r
	}, pasted)
	if digits != "" && strings.Trim(digits, "0123456789") == "" {
		ids = append(ids, chat.ID("+"+strings.TrimPrefix(digits, "00")))
		if !strings.Contains(pasted, "+") {
			ids = append(ids, chat.ID("+1"+digits))
		}
	}
	return slices.DeleteFunc(slices.Compact(ids), func(id chat.ID) bool { return id == "" })
}
