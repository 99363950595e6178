package letter

import (
	"bytes"
	"errors"
	"fmt"
	"net/textproto"
	"strings"

	"parley/chat"
)

// reader walks the parts of one mail, and holds it to the limits.
//
// The walk is ours because enmime's copies the mail byte by byte at each level of
// nesting, and has no bound on nesting or on the size of headers.
type reader struct {
	files []chat.Attachment

	parts, headerBytes int
	// decodable is how many bytes may still be decoded. Encoded mail within
	// encoded mail could otherwise multiply the memory used.
	decodable int
	// textLeft and htmlLeft are how much body may still be read.
	textLeft, htmlLeft int
	overflowed         bool
}

func newReader(size int) *reader {
	return &reader{decodable: 2*size + maxTextBytes, textLeft: maxTextBytes, htmlLeft: maxHTMLBytes}
}

// content is what one message holds, apart from its files.
type content struct {
	// bodies are the decoded parts that make up its text, in order.
	bodies     []part
	enclosures []enclosure
	reports    []chat.Attachment
}

// enclosure is a message within a message.
type enclosure struct {
	header textproto.MIMEHeader
	content
}

func (c *content) charset() string {
	if len(c.bodies) == 0 {
		return ""
	}
	return c.bodies[0].params["charset"]
}

func (r *reader) countPart() error {
	if r.parts++; r.parts > maxParts {
		return fmt.Errorf("mail has more than %d parts", maxParts)
	}
	return nil
}

func (r *reader) readPart(c *content, p part, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("mail is nested more than %d levels deep", maxDepth)
	}
	if strings.HasPrefix(p.mediaType, "multipart/") {
		found, err := r.readMultipart(c, p, p.params["boundary"], depth+1)
		if !found {
			found, err = r.readMultipart(c, p, apparentBoundary(p.body), depth+1)
		}
		if found {
			return err
		}
		p.mediaType = textPlain
	}

	data, copied := decodeTransfer(p.body, p.encoding)
	if copied {
		if r.decodable -= len(data); r.decodable < 0 {
			return errors.New("mail is encoded too many times over")
		}
	}
	if p.body = data; p.isBody(len(c.bodies) == 0) {
		c.bodies = append(c.bodies, p)
		return nil
	}
	if !copied && !isEnclosure(p.mediaType) {
		data = bytes.Clone(data)
	}
	return r.addFile(c, chat.Attachment{Name: p.name, Type: p.mediaType, Data: data}, depth)
}

// isBody reports whether a part is text to read. Text with a name is a file,
// unless the mail has no text before it.
func (p part) isBody(first bool) bool {
	switch p.mediaType {
	case textPlain, textHTML, "text/enriched", "text/markdown":
		return p.name == "" && (first || !p.attached) || first && !p.attached
	}
	return false
}

// readMultipart reports whether the boundary divides p at all.
func (r *reader) readMultipart(c *content, p part, boundary string, depth int) (found bool, err error) {
	if boundary == "" {
		return false, nil
	}
	defaultType := textPlain
	if p.mediaType == "multipart/digest" {
		defaultType = enclosed
	}
	alternative := p.mediaType == "multipart/alternative"
	earlier := c.bodies
	var versions [][]part
	for section := range Sections(p.body, boundary) {
		found = true
		if err := r.countPart(); err != nil {
			return true, err
		}
		header, body, err := r.readPartHeader(section)
		if err != nil {
			return true, err
		}
		child := newPart(header, body, defaultType)
		if alternative {
			if child.isRendition() {
				continue
			}
			c.bodies = nil
		}
		if err := r.readPart(c, child, depth); err != nil {
			return true, err
		}
		if alternative {
			versions = append(versions, c.bodies)
		}
	}
	if alternative {
		c.bodies = earlier
		c.bodies = append(c.bodies, choose(versions)...)
	}
	return found, nil
}

// isRendition is true of alternatives that repeat the body for some special display.
func (p part) isRendition() bool {
	switch p.mediaType {
	case "text/x-amp-html", "text/watch-html", "text/rtf", "text/richtext", "application/rtf":
		return p.name == ""
	}
	return false
}

func isEnclosure(mediaType string) bool {
	switch mediaType {
	case enclosed, "message/global", "text/rfc822-headers", "message/rfc822-headers", "message/global-headers":
		return true
	}
	return false
}

func (r *reader) addFile(c *content, file chat.Attachment, depth int) error {
	switch file.Type {
	case "application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature",
		"application/pgp-encrypted", "application/applefile":
		return nil
	case "message/delivery-status", "message/global-delivery-status", "message/feedback-report",
		"message/disposition-notification", "message/global-disposition-notification":
		c.reports = append(c.reports, file)
	}
	if isEnclosure(file.Type) {
		header, body, err := r.readMessageHeader(file.Data)
		if err != nil {
			return err
		}
		if err := r.countPart(); err != nil {
			return err
		}
		e := enclosure{header: header}
		if err := r.readPart(&e.content, newPart(header, body, textPlain), depth+1); err != nil {
			return err
		}
		c.enclosures = append(c.enclosures, e)
		return nil
	}
	if len(file.Data) > 0 {
		file.Size = int64(len(file.Data))
	}
	if file.Size > 0 || file.Name != "" {
		r.files = append(r.files, file)
	}
	return nil
}
