// Package result turns what a tool answered into what the model reads and the
// person gets.
package result

import (
	"bytes"
	"encoding/json"
	"fmt"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"parley/agent/tools"
	"parley/chat"
)

const (
	// MaxRead is how large an answer may be, unless a tool's settings say otherwise.
	MaxRead = 16 << 20
	// MaxText is how many bytes of an answer reach the model.
	MaxText = 50_000
	// maxExcerpt is the same for a failure.
	maxExcerpt = 2_000
	maxFiles   = 10
)

// Of returns the result of a call that answered with these texts and files.
func Of(texts [][]byte, files []chat.Attachment) tools.Result {
	var lines []string
	if text := join(texts); len(text) > 0 {
		lines = append(lines, cut(text, MaxText))
	}
	kept := files[:min(len(files), maxFiles)]
	for _, file := range kept {
		lines = append(lines, fmt.Sprintf("[The tool returned the file %q (%s, %d bytes). It will be sent with your answer.]", file.Name, file.Type, file.Size))
	}
	if len(files) > len(kept) {
		lines = append(lines, fmt.Sprintf("[%d more files were left out.]", len(files)-len(kept)))
	}
	if lines == nil {
		return tools.Result{Text: "[The call succeeded, and returned nothing.]"}
	}
	return tools.Result{Text: strings.Join(lines, "\n"), Files: kept}
}

// Text joins the parts of an answer. If any holds a selectedResult, it returns
// only those.
func Text(parts [][]byte) string { return string(join(parts)) }

// join is Text. It does not copy a single part that is clean, since most of a large
// one is about to be cut off.
func join(parts [][]byte) (text []byte) {
	var whole, chosen [][]byte
	for _, part := range parts {
		part = bytes.TrimSpace(bytes.TrimPrefix(part, []byte("\uFEFF")))
		if values := selected(part, 0); values != nil {
			chosen = append(chosen, values...)
		} else if len(part) > 0 {
			whole = append(whole, part)
		}
	}
	if chosen != nil {
		whole = readable(chosen)
	}
	for i, part := range whole {
		if i == 0 {
			text = slices.Clip(compact(part))
		} else {
			text = append(append(text, '\n'), compact(part)...)
		}
	}
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		text = bytes.ReplaceAll(bytes.ToValidUTF8(text, []byte("\uFFFD")), []byte{0}, nil)
	}
	return text
}

// compact takes the indentation out of JSON, since models pay for it.
func compact(text []byte) []byte {
	var out bytes.Buffer
	if bytes.IndexByte(text, '\n') < 0 || json.Compact(&out, text) != nil {
		return text
	}
	return out.Bytes()
}

// Excerpt returns as much of a failure's text as the model needs.
func Excerpt(text string) string { return cut(text, maxExcerpt) }

// cut shortens text visibly. It ends between words where it can, since half of a
// secret would not be recognised and redacted.
func cut[T string | []byte](text T, limit int) string {
	if len(text) <= limit {
		return string(text)
	}
	start := strings.TrimSuffix(chat.Clip(string(text[:limit+1]), limit), "…")
	if gap := strings.LastIndexAny(start, " \t\n\"<>,"); gap > limit-1_000 {
		start = start[:gap+1]
	}
	return fmt.Sprintf("%s\n[Cut off: this is the first %d of %d bytes.]", start, len(start), len(text))
}

// File returns data as a file with a type and a harmless name. Either may be
// given as empty.
func File(name, mediaType string, data []byte) chat.Attachment {
	mediaType, _, err := mime.ParseMediaType(mediaType)
	if err != nil || len(mediaType) > 100 {
		mediaType, _, _ = strings.Cut(http.DetectContentType(data), ";")
	}
	name = strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return -1
		}
		return r
	}, name[strings.LastIndexAny(name, `/\`)+1:])
	if name = strings.Trim(name, ". "); name == "" {
		name = "file"
	}
	ending := path.Ext(name)
	if name = strings.TrimSuffix(name, ending); ending == "" {
		ending = extension(mediaType)
	}
	return chat.Attachment{Name: chat.Clip(name, 150) + chat.Clip(ending, 50), Type: mediaType, Size: int64(len(data)), Data: data}
}

// extension prefers the usual one, where the system knows several.
func extension(mediaType string) string {
	switch mediaType {
	case "application/octet-stream":
		return ""
	case "text/plain":
		return ".txt"
	case "image/jpeg":
		return ".jpg"
	case "audio/mpeg":
		return ".mp3"
	}
	known, _ := mime.ExtensionsByType(mediaType)
	for _, ending := range known {
		if strings.HasSuffix(mediaType, ending[1:]) {
			return ending
		}
	}
	if len(known) == 0 {
		return ""
	}
	return known[0]
}
