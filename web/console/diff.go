package console

import (
	"regexp"
	"strings"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// change is a stretch of text that is kept, added or removed.
type change struct {
	Text           string
	Added, Removed bool
}

// changesBetween compares two texts word by word.
func changesBetween(before, after string) (changes []change) {
	// The library compares characters, so each distinct word becomes one.
	const firstCode = 0x10000
	var words []string
	codes, word := map[string]rune{}, regexp.MustCompile(`\s+|\S+`)
	encode := func(text string) (coded []rune) {
		for _, w := range word.FindAllString(text, -1) {
			if codes[w] == 0 {
				codes[w], words = firstCode+rune(len(words)), append(words, w)
			}
			coded = append(coded, codes[w])
		}
		return coded
	}
	differ := diffmatchpatch.New()
	for _, d := range differ.DiffCleanupSemantic(differ.DiffMainRunes(encode(before), encode(after), false)) {
		var text strings.Builder
		for _, code := range d.Text {
			text.WriteString(words[code-firstCode])
		}
		changes = append(changes, change{text.String(), d.Type == diffmatchpatch.DiffInsert, d.Type == diffmatchpatch.DiffDelete})
	}
	return changes
}
