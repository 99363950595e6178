package letter

import (
	"bytes"
	"iter"
	"net/textproto"
	"regexp"
	"strings"
	"sync"

	"github.com/jhillyerd/enmime/v2/mediatype"
)

const (
	textPlain = "text/plain"
	textHTML  = "text/html"
	enclosed  = "message/rfc822"
)

// part is a MIME entity. Its body is a window on the mail until it is decoded.
type part struct {
	mediaType string
	params    map[string]string
	encoding  string
	name      string
	attached  bool
	body      []byte
}

func newPart(header textproto.MIMEHeader, body []byte, defaultType string) part {
	p := part{body: body, encoding: header.Get("Content-Transfer-Encoding")}
	p.mediaType, p.params = parseMediaType(header.Get("Content-Type"))
	disposition, params := parseMediaType(header.Get("Content-Disposition"))
	p.attached = disposition == "attachment" || p.mediaType == "attachment"
	if p.name = params["filename"]; p.name == "" {
		p.name = p.params["name"]
	}
	p.name = fileName(p.name)
	if !strings.Contains(p.mediaType, "/") {
		p.mediaType = defaultType
		if p.attached && p.name != "" {
			p.mediaType = ""
		}
	}
	return p
}

// parseMediaType keeps the type even if its parameters are beyond repair.
func parseMediaType(value string) (string, map[string]string) {
	if value == "" {
		return "", map[string]string{}
	}
	value = value[:min(len(value), maxFieldBytes)]
	// The standard parser drops an RFC 2231 value that is not in UTF-8, so it is
	// passed off as that and converted afterwards.
	label := ""
	if strings.Contains(value, "*=") {
		if at := extendedValue().FindStringSubmatchIndex(value); at != nil {
			label, value = value[at[2]:at[3]], value[:at[2]]+"utf-8"+value[at[3]:]
		}
	}
	mediaType, params, _, err := mediatype.Parse(value)
	if err != nil || params == nil {
		params = map[string]string{}
		for piece := range strings.SplitSeq(value, ";") {
			if name, param, ok := strings.Cut(piece, "="); ok {
				params[strings.ToLower(strings.TrimSpace(name))] = strings.Trim(param, "\" \t")
			}
		}
		mediaType, _, _ = strings.Cut(strings.ToLower(oneLine(strings.ReplaceAll(value, ";", " "))), " ")
	}
	for _, name := range []string{"name", "filename"} {
		if label != "" && !isUTF8([]byte(params[name])) {
			params[name] = toUTF8([]byte(params[name]), label, false)
		}
	}
	return mediaType, params
}

var extendedValue = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)name\*(?:0\*)?="?([\w-]+)'`)
})

// fileName decodes a name, and drops the folders that some clients leave in it.
func fileName(name string) string {
	name = decodeField(name, "")
	return strings.TrimSpace(name[strings.LastIndexAny(name, `/\`)+1:])
}

// Sections yields the parts of a multipart body, as windows on it. A missing last
// delimiter, or parts after it, lose nothing.
func Sections(body []byte, boundary string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		delimiter := []byte("\n--" + boundary)
		start := -1
		for at := 0; at < len(body); {
			// at is the start of a line.
			if !bytes.HasPrefix(body[at:], delimiter[1:]) {
				skip := bytes.Index(body[at:], delimiter)
				if skip < 0 {
					break
				}
				at += skip + 1
			}
			end := at
			rest, after, _ := bytes.Cut(body[at+len(delimiter)-1:], []byte("\n"))
			at = len(body) - len(after)
			rest, last := bytes.CutPrefix(rest, []byte("--"))
			if len(bytes.TrimSpace(rest)) > 0 {
				continue
			}
			if start >= 0 && !yield(withoutLineEnd(body[start:end])) {
				return
			}
			if start = at; last {
				start = -1
			}
		}
		if start >= 0 && start < len(body) {
			yield(body[start:])
		}
	}
}

func withoutLineEnd(b []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(b, []byte("\n")), []byte("\r"))
}

// apparentBoundary returns the first delimiter that a body itself shows, for
// multiparts that declare none or a wrong one.
func apparentBoundary(body []byte) string {
	var above []byte
	for line := range bytes.Lines(body[:min(len(body), maxFieldBytes)]) {
		if name, _, _ := cutField(line); bytes.HasPrefix(above, []byte("--")) && strings.HasPrefix(strings.ToLower(name), "content-") {
			return string(bytes.TrimSpace(above[2:]))
		}
		above = line
	}
	return ""
}
