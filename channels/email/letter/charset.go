package letter

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cention-sany/utf7"
	"github.com/gogs/chardet"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
)

// minConfidence is how sure, in percent, a guess at a charset must be.
const minConfidence = 85

// toUTF8 decodes text that is labelled with a charset. If the label is of no use
// and detect is set, the charset is guessed, which is slow. The result may still
// hold invalid bytes.
func toUTF8(data []byte, label string, detect bool) string {
	label = strings.ToLower(strings.Trim(label, `"' `))
	switch {
	case label == "utf-8", label == "utf8":
		if isUTF8(data) || bytes.ContainsFunc(data, func(r rune) bool { return r > unicode.MaxASCII && r != utf8.RuneError }) {
			return string(data)
		}
		label = ""
	case label == "", strings.HasSuffix(label, "ascii"):
		label = ""
		fallthrough
	case strings.HasPrefix(label, "windows-125"), strings.HasPrefix(label, "iso-8859-") && label != "iso-8859-11":
		// Programs write these labels without looking, and such text is never UTF-8 by chance.
		if isUTF8(data) {
			return string(data)
		}
	}
	// This reads a byte order mark, then the label as browsers do, then a page's own word.
	_, name, certain := charset.DetermineEncoding(data, textPlain+"; charset="+label)
	if name == "replacement" {
		return string(data) // Browsers refuse these charsets; their ASCII is still of use.
	}
	if !certain && label != "" {
		if text := decodeAs(data, label); utf8.ValidString(text) {
			return text
		}
	}
	if !certain && hasEscapes(data) {
		name = "iso-2022-jp"
	} else if !certain && detect {
		if guess, err := chardet.NewTextDetector().DetectBest(data); err == nil && guess.Confidence >= minConfidence {
			name = guess.Charset
		}
	}
	return decodeAs(data, name)
}

func isUTF8(data []byte) bool { return utf8.Valid(data) && !hasEscapes(data) }

// hasEscapes finds ISO-2022-JP, which is all ASCII and so passes for UTF-8.
func hasEscapes(data []byte) bool { return bytes.Contains(data, []byte("\x1b$B")) }

// decodeAs returns data as it is if the label is unknown or does not fit it.
func decodeAs(data []byte, label string) string {
	if text, err := encodingOf(label).NewDecoder().Bytes(data); err == nil {
		return string(text)
	}
	return string(data)
}

// encodingOf knows the labels that browsers do, and some that only mail has.
func encodingOf(label string) encoding.Encoding {
	label = strings.TrimPrefix(strings.TrimPrefix(label, "charset="), "iso=")
	if _, part, ok := strings.Cut(strings.ReplaceAll(label, "8859_", "8859-"), "8859-"); ok && len(part) <= 2 {
		label = "iso-8859-" + part
	}
	switch label {
	case "utf-7", "utf7":
		return utf7.UTF7
	case "cp850", "cp-850", "ibm850":
		return charmap.CodePage850
	case "iso646-us", "iso: western", "we8iso8859p1":
		return charmap.Windows1252
	case "238": // Windows numbers its charsets.
		return charmap.Windows1250
	case "136":
		label = "big5"
	case "cp932":
		label = "shift_jis"
	case "cp936":
		label = "gbk"
	}
	if known, name := charset.Lookup(label); known != nil && name != "utf-8" && name != "replacement" {
		return known
	}
	return encoding.Nop
}

// clean returns valid UTF-8 with LF line ends and no other control character than tab.
func clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r', r == '\f', r == '\v', r == '\u2028', r == '\u2029':
			return '\n'
		case r == '\ufeff', r != '\n' && r != '\t' && unicode.IsControl(r):
			return -1
		}
		return r
	}, strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\r\n", "\n"))
}
