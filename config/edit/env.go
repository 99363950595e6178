package edit

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const nameChars = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

// SetVariable returns the text of a .env file, with LF line ends, in which name
// has value. Of several lines for the name it changes the last, which counts.
func SetVariable(envText, name, value string) (string, error) {
	if name == "" || strings.Trim(name, nameChars) != "" {
		return "", fmt.Errorf("%q is not a variable's name; use letters, digits and _", name)
	}
	if strings.ContainsAny(value, "\n\r\x00") || !utf8.ValidString(value) {
		return "", fmt.Errorf("the value of %s must be one line of UTF-8 text", name)
	}
	// Single quotes come first, since a shell too takes what is in them as it is.
	var quote string
	if strings.Contains(value, "'") {
		quote = `"`
	} else if value == "" || strings.Trim(value, nameChars+"-+.,:/@%=") != "" {
		quote = "'"
	}
	written := quote + value + quote
	lines := strings.Split(envText, "\n")
	for i, line := range slices.Backward(lines) {
		left, old, assigns := strings.Cut(line, "=")
		if !assigns || strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(left), "export ")) != name {
			continue
		}
		comment := commentAfter(strings.TrimSpace(old))
		lines[i] = left + "=" + written + comment
		if comment != "" && quote != "" && (strings.Contains(value, quote) || strings.HasSuffix(comment, quote)) {
			// At the end of the line, the comment would be read as part of the value.
			lines[i] = strings.TrimSpace(comment) + "\n" + left + "=" + written
		}
		return strings.Join(lines, "\n"), nil
	}
	return endLine(envText) + name + "=" + written + "\n", nil
}

// commentAfter returns the comment that follows a value, with the space before it.
func commentAfter(value string) string {
	if value != "" && (value[0] == '"' || value[0] == '\'') {
		if strings.HasSuffix(value[1:], value[:1]) {
			return ""
		}
		if _, rest, _ := strings.Cut(value[1:], value[:1]); strings.HasPrefix(strings.TrimSpace(rest), "#") {
			if comment := " " + strings.TrimSpace(rest); !strings.HasSuffix(rest, comment) {
				return comment // an unquoted value needs the space
			}
			return rest
		}
	}
	before, _, _ := strings.Cut(value, " #")
	return value[len(strings.TrimRight(before, " ")):]
}

// endLine ends the last line of text, if it has one.
func endLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}
