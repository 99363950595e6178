package sendgrid

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/textproto"
	"strings"

	"golang.org/x/net/html/charset"

	"parley/channels/email/compose"
	"parley/channels/email/letter"
	"parley/chat"
)

const maxPartHeader = 256 << 10

var errMalformed = errors.New("the form is malformed")

// Delivery is a mail from Inbound Parse.
type Delivery struct {
	// Letter is nil if the mail cannot be read, for the reason in Problem.
	Letter  *letter.Letter
	Problem string
	// Original is the mail in MIME. In the parsed mode it is put together again from
	// the header and the bodies, without the files.
	Original []byte

	Envelope  Envelope
	SPF, DKIM string
}

// Envelope is what the sending server said in SMTP, as far as the post tells.
type Envelope struct {
	To   []string `json:"to"`
	From *string  `json:"from"`
}

// Sender returns the envelope's sender, and whether it is known to be the null
// sender of bounces and other mail that must not be answered.
func (e Envelope) Sender() (address string, null bool) {
	if e.From == nil {
		return "", false
	}
	address = strings.Trim(*e.From, "<> ")
	return address, address == ""
}

// form is a post's content.
type form struct {
	fields map[string][]byte
	files  []file
	// broken is true if the form cannot be told from the mail inside it. SendGrid's
	// boundary is always the same, so a sender could write fields of their own.
	broken bool
}

type file struct {
	field string
	chat.Attachment
}

func readDelivery(body []byte, boundary string) (*Delivery, error) {
	f, err := readForm(body, boundary)
	if err != nil {
		return nil, err
	}
	d := &Delivery{SPF: string(f.fields["spf"]), DKIM: string(f.fields["dkim"])}
	_ = json.Unmarshal(f.fields["envelope"], &d.Envelope) // without one, the header decides

	raw, isRaw := f.fields["email"]
	switch {
	case f.broken:
		d.Original, err = body, errors.New("its text breaks up SendGrid's form")
	case isRaw:
		d.Original = raw
		d.Letter, err = letter.Parse(raw)
	case f.fields["headers"] != nil || f.fields["from"] != nil:
		var charsets map[string]string
		_ = json.Unmarshal(f.fields["charsets"], &charsets) // without them, all is UTF-8
		header, text, html := f.header(charsets), f.text("text", charsets), f.text("html", charsets)
		d.Original = reassemble(header, text, html)
		d.Letter, err = letter.Assemble(header, text, html, f.attachments())
	default:
		return nil, errors.New("it holds no mail")
	}
	if err != nil {
		d.Letter, d.Problem = nil, err.Error()
	}
	return d, nil
}

// readForm returns fields and files that are windows on body.
func readForm(body []byte, boundary string) (*form, error) {
	ending := []byte("\n--" + boundary + "--")
	if !bytes.HasSuffix(bytes.TrimSpace(body), ending) {
		return nil, errMalformed
	}
	f := &form{fields: map[string][]byte{}, broken: bytes.Count(body, ending) > 1}
	for section := range letter.Sections(body, boundary) {
		part, content, err := readPart(section)
		switch {
		case err != nil && len(f.fields) > 0:
			f.broken = true // SendGrid wrote it to the end, so the fault is in the mail
			return f, nil
		case err != nil:
			return nil, errMalformed
		}
		name := strings.ToLower(part.FormName())
		if number, ok := strings.CutPrefix(name, "attachment"); ok && number != "" && strings.Trim(number, "0123456789") == "" {
			kind, _, _ := mime.ParseMediaType(part.Header.Get("Content-Type"))
			f.files = append(f.files, file{name, chat.Attachment{Name: part.FileName(), Type: kind, Size: int64(len(content)), Data: content}})
			continue
		}
		_, repeated := f.fields[name]
		f.broken = f.broken || repeated || name == ""
		f.fields[name] = content
	}
	return f, nil
}

// readPart returns a part that has only its header, and what follows that.
func readPart(section []byte) (*multipart.Part, []byte, error) {
	size := 0
	for line := range bytes.Lines(section[:min(len(section), maxPartHeader)]) {
		if size += len(line); len(bytes.TrimRight(line, "\r\n")) == 0 {
			break
		}
	}
	header, err := textproto.NewReader(bufio.NewReaderSize(bytes.NewReader(section[:size]), size)).ReadMIMEHeader()
	if errors.Is(err, io.EOF) && size == len(section) {
		err = nil // an empty part may share its blank line with the delimiter
	}
	return &multipart.Part{Header: header}, section[size:], err
}

// text returns a field in UTF-8.
func (f *form) text(name string, charsets map[string]string) string {
	if encoding, _ := charset.Lookup(charsets[name]); encoding != nil {
		if decoded, err := encoding.NewDecoder().Bytes(f.fields[name]); err == nil {
			return string(decoded)
		}
	}
	return string(f.fields[name])
}

// header returns the mail's header, completed from the form's own fields.
func (f *form) header(charsets map[string]string) string {
	header := strings.TrimSpace(string(f.fields["headers"]))
	present := "\n" + strings.ToLower(header)
	for _, name := range []string{"from", "to", "cc", "subject"} {
		if value := compose.Line(f.text(name, charsets), 1<<16); value != "" && !strings.Contains(present, "\n"+name+":") {
			header += "\r\n" + textproto.CanonicalMIMEHeaderKey(name) + ": " + value
		}
	}
	return strings.TrimSpace(header) + "\r\n"
}

// attachments prefers the names and types in attachment-info, which are decoded.
func (f *form) attachments() []chat.Attachment {
	var info map[string]struct{ Filename, Type string }
	_ = json.Unmarshal(f.fields["attachment-info"], &info) // the parts have names of their own
	var files []chat.Attachment
	for _, file := range f.files {
		kind, _, _ := mime.ParseMediaType(info[file.field].Type)
		file.Name, file.Type = cmp.Or(info[file.field].Filename, file.Name), cmp.Or(kind, file.Type)
		files = append(files, file.Attachment)
	}
	return files
}

// reassemble gives the same bytes for the same input.
func reassemble(header, text, html string) []byte {
	var mail bytes.Buffer
	describesBody := false
	for line := range strings.Lines(header) {
		if line[0] != ' ' && line[0] != '\t' {
			describesBody = strings.HasPrefix(strings.ToLower(line), "content-t") // -Type and -Transfer-Encoding
		}
		if !describesBody {
			mail.WriteString(strings.TrimRight(line, "\r\n") + "\r\n")
		}
	}
	boundary := fmt.Sprintf("%x", sha256.Sum224([]byte(text+html)))
	fmt.Fprintf(&mail, "Content-Type: multipart/alternative; boundary=%s\r\n", boundary)
	for _, body := range []struct{ kind, content string }{{"plain", text}, {"html", html}} {
		if body.content != "" {
			fmt.Fprintf(&mail, "\r\n--%s\r\nContent-Type: text/%s; charset=utf-8\r\nContent-Transfer-Encoding: 8bit\r\n\r\n%s", boundary, body.kind, body.content)
		}
	}
	fmt.Fprintf(&mail, "\r\n--%s--\r\n", boundary)
	return mail.Bytes()
}
