package e2e

import (
	"strings"
	"testing"

	"parley/chat"
)

func TestALargeDocumentIsReadToItsEnd(t *testing.T) {
	s := newMailSite(t, nil)
	s.start()
	page := "<!--" + strings.Repeat("padding ", 80_000) + "--><p>The total is 412 euros.</p>"
	s.exchange(mail{From: ana, Body: "See these.", Files: []chat.Attachment{
		{Name: "invoice.html", Type: "text/html", Data: []byte(page)},
		{Name: "backup.zip", Type: "application/zip", Data: make([]byte, 600_000)},
	}})
	contains(t, s.lastRequest().Last().Text, "The total is 412 euros.", "this kind of file cannot be read")
}
