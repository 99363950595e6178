package letter

import (
	"encoding/base64"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"parley/chat"
)

const envelope = "From: Ana <ana@example.org>\nTo: shop@example.com\nSubject: Re: Order\n"

func parse(t *testing.T, raw string) *Letter {
	t.Helper()
	l, err := Parse([]byte(raw))
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// multipart returns a Content-Type field, the empty line and a body of parts.
func multipart(subtype string, parts ...string) string {
	boundary := fmt.Sprint("b", len(strings.Join(parts, "")))
	return fmt.Sprintf("Content-Type: multipart/%s; boundary=%s\n\n--%s\n%s\n--%[2]s--\n",
		subtype, boundary, boundary, strings.Join(parts, "\n--"+boundary+"\n"))
}

func typed(mediaType, body string) string { return "Content-Type: " + mediaType + "\n\n" + body }

func encoded(mediaType, body string) string {
	return "Content-Transfer-Encoding: base64\n" + typed(mediaType, base64.StdEncoding.EncodeToString([]byte(body)))
}

func file(name, mediaType, data string) chat.Attachment {
	return chat.Attachment{Name: name, Type: mediaType, Size: int64(len(data)), Data: []byte(data)}
}

func TestHeader(t *testing.T) {
	l := parse(t, `Received: by one
Received: by
  two
From: =?iso-8859-1?Q?Ana_Mu=F1oz?= <Ana@Example.ORG>
To: Shop <SHOP@example.com>, not an address, "Doe, Bo" <bo@example.org>, <broken@>, shop@example.com
Cc: Team: cy@example.org, di@example.org;, undisclosed-recipients:;
cc: ed@example.org; flo@example.org
Subject: =?utf-8?B?R3LDvMOf?= =?utf-8?Q?e=0D=0ABcc:_x?=
 a=b
Message-ID: <m3@example.org> (added by relay)
In-Reply-To: Shop's mail of Tuesday <m2@example.com>
References: <m1@example.org><no id>,
 <m2@example.com>

Hello`)
	got := []any{l.Header["Received"], l.From, l.FromName, l.To, l.Cc, l.Subject, l.MessageID, l.InReplyTo, l.References}
	want := []any{
		[]string{"by one", "by two"}, "ana@example.org", "Ana Muñoz",
		[]string{"shop@example.com", "bo@example.org"},
		[]string{"cy@example.org", "di@example.org", "ed@example.org", "flo@example.org"},
		"Grüße Bcc: x a=b", "m3@example.org", []string{"m2@example.com"}, []string{"m1@example.org", "m2@example.com"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestSender(t *testing.T) {
	const ana = "ana@example.org"
	for field, want := range map[string][2]string{
		"ana@example.org (Ana)":                   {ana, "Ana"},
		"Doe, Ana <ana@example.org>":              {ana, "Doe, Ana"},
		`"bo@example.com" <ana@example.org>`:      {ana, "bo@example.com"},
		"ana@example.org <ana@example.org>":       {ana, ""},
		"Ana@Home <ana@example.org>":              {ana, ""},
		"Ana <ana(home)@example. org>":            {ana, "Ana"},
		`"Ana <ana@example.org>`:                  {ana, "Ana"},
		"Jos\xe9 <ana@example.org>":               {ana, "José"},
		"=?x-none?Q?Ana?= <ana@example.org>":      {ana, "Ana"},
		"ana@example.org, bo@example.com":         {},
		"bo@example.com <ana@example.org>":        {},
		"<bo@example.com> <ana@example.org>":      {},
		"ana@example.org\nFrom : bo@example.com":  {},
		"ana@example.org\nFROM: ana@example.org":  {},
		`"bo@example.com,x"@example.org`:          {},
		"<ana smith@example.org>":                 {},
		"\u212aim@example.org":                    {},
		"MAILER-DAEMON <>":                        {},
		"=?utf-8?Q?=3Cana=40example=2Eorg=3E?= <": {"", "<ana@example.org>"},
	} {
		if l := parse(t, "From: "+field+"\n\nHi"); [2]string{l.From, l.FromName} != want {
			t.Errorf("From: %s gave %q, %q, want %q", field, l.From, l.FromName, want)
		}
	}
}

func TestMalformedMessageID(t *testing.T) {
	for _, id := range []string{"", "<>", "<no-at>", "<a b@example.org>", "<a@example.org", "<é@example.org>"} {
		if l := parse(t, envelope+"Message-ID: "+id+"\n\nHi"); l.MessageID != "" {
			t.Errorf("%q gave %q", id, l.MessageID)
		}
	}
}

func TestText(t *testing.T) {
	const qp = "Content-Transfer-Encoding: Quoted-Printable\n"
	for name, c := range map[string]struct{ body, want string }{
		"no type":              {"\nHello\x00 there\n", "Hello there"},
		"no empty line":        {"Hello there\n\nAna", "Hello there\n\nAna"},
		"Latin-1":              {typed("text/plain; charset=ISO-8859-1", "Gr\xfc\xdfe \x80"), "Grüße €"},
		"KOI8-R":               {encoded("text/plain; charset=koi8-r", "\xe4\xc1"), "Да"},
		"GBK that is UTF-8":    {typed("text/plain; charset=gb2312", "\xd0\xbb\xd0\xbb"), "谢谢"},
		"UTF-16":               {encoded("text/plain; charset=utf-16le", "H\x00i\x00"), "Hi"},
		"UTF-7":                {typed("text/plain; charset=utf-7", "Gr+APw-n"), "Grün"},
		"a Windows code page":  {typed("text/plain; charset=cp932", "\x93\xfa\x96\x7b"), "日本"},
		"a DOS code page":      {typed("text/plain; charset=cp850", "Gr\x81n"), "Grün"},
		"a label from Java":    {typed("text/plain; charset=8859_2", "\xb3"), "ł"},
		"unlabelled JIS":       {"\n\x1b$B$O$$\x1b(B", "はい"},
		"unlabelled Latin-1":   {"\nCaf\xe9", "Café"},
		"unlabelled Shift_JIS": {"\n" + strings.Repeat("\x82\xb1\x82\xf1\x82\xc9\x82\xbf\x82\xcd\x81\x42", 20), strings.Repeat("こんにちは。", 20)},
		"Latin-1 as UTF-8":     {typed("text/plain; charset=utf-8", "Caf\xe9"), "Café"},
		"UTF-8 as Latin-1":     {typed("text/plain; charset=iso-8859-1", "Café"), "Café"},
		"refused charset":      {typed("text/plain; charset=iso-2022-kr", "Hi"), "Hi"},
		"one bad byte":         {typed("text/plain; charset=utf-8", "Café \xff"), "Café \ufffd"},
		"unknown charset":      {typed("text/plain; charset=x-none", "Caf\xe9"), "Café"},
		"charset in the page":  {typed("text/html", "<meta charset=koi8-r><p>\xe4\xc1"), "Да"},
		"broken type":          {typed(`text/html;; charset="utf-8; =`, "<p>Hi"), "Hi"},
		"quoted-printable":     {qp + "\nCaf=C3=a9 1=2 au=  \n lait =", "Café 1=2 au lait"},
		"damaged base64":       {"Content-Transfer-Encoding: base64\n\nSGk=\nIH!Ro ZXJl", "Hi there"},
		"stray header line":    {"Content-Transfer-Encoding: base64\nX-Note: a\nb\n\nSGk=", "Hi"},
		"flowed":               {typed("text/plain; format=flowed", "> One \n> two\n\nThree \n four\n-- \nAna"), "> One two\n\nThree four\n-- \nAna"},
		"flowed, delsp":        {typed("text/plain; format=Flowed; delsp=yes", "了解 \nです"), "了解です"},
		"page as plain text":   {"\n<html><body>Hi &amp; bye</body></html>", "Hi & bye"},
		"plain is preferred":   {multipart("alternative", typed("text/plain", "Plain"), typed("text/html", "Rich")), "Plain"},
		"empty plain":          {multipart("alternative", typed("text/plain", " \n"), typed("text/html", "Rich")), "Rich"},
		"plain is an excuse":   {multipart("alternative", typed("text/plain", "Use an HTML viewer."), typed("text/html", "Rich")), "Rich"},
		"text in pieces":       {multipart("mixed", "\nOne", typed("text/html", "<p>Two"), "Note: three"), "One\n\nTwo\n\nNote: three"},
		"no last delimiter":    {"Content-Type: multipart/mixed; boundary=b\n\n--b \n\nOne\n--bb\ntwo", "One\n--bb\ntwo"},
		"wrong boundary":       {"Content-Type: multipart/mixed; boundary=x\n\n--b\nContent-Type: text/plain\n\nOne\n--b--", "One"},
		"no parts":             {"Content-Type: multipart/mixed; boundary=x\n\nOne", "One"},
		"unindented boundary":  {"Content-Type: multipart/mixed;\nboundary=b\n\n--b\n\nOne\n--b--", "One"},
	} {
		t.Run(name, func(t *testing.T) {
			if l := parse(t, envelope+c.body); l.Text != c.want || len(l.Attachments) > 0 {
				t.Errorf("got %q and %d files, want %q", l.Text, len(l.Attachments), c.want)
			}
		})
	}
}

func TestSavedFormsReadAlike(t *testing.T) {
	raw := envelope + multipart("mixed", "\nYes.\n\nShop wrote:\n> Well?", encoded("image/png", "PNG"))
	want := parse(t, raw)
	for _, form := range []string{
		strings.ReplaceAll(raw, "\n", "\r\n"), strings.ReplaceAll(raw, "\n", "\r"),
		"\ufeff" + raw, "\r\n" + raw, "From ana@example.org Tue Mar  3 09:41:07 2026\n" + raw,
	} {
		if got := parse(t, form); !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %+v", form, got)
		}
	}
}

func TestAttachments(t *testing.T) {
	raw := []byte(envelope + multipart("signed",
		multipart("mixed",
			multipart("alternative",
				typed("text/plain", "See these."),
				typed("text/watch-html", "See"),
				multipart("related", typed("text/html", "See <img src=cid:a>"), encoded("image/png", "PNG"))),
			"Content-Disposition: attachment; filename*=utf-8''Rechnung%20M%C3%A4rz.pdf\n"+encoded("application/pdf", "PDF"),
			"Content-Disposition: attachment; filename*0*=iso-8859-1''M%E4; filename*1=rz.xls\n"+typed("application/x-xls", "XLS"),
			typed(`text/plain; name="../../=?utf-8?Q?n=C3=B6tes.txt?="`, "caf\xe9")),
		encoded("application/pkcs7-signature; name=smime.p7s", "SIG")))
	l, err := Parse(raw)
	if err != nil {
		t.Fatal(err)
	}
	clear(raw)
	want := []chat.Attachment{
		file("", "image/png", "PNG"), file("Rechnung März.pdf", "application/pdf", "PDF"),
		file("März.xls", "application/x-xls", "XLS"), file("nötes.txt", "text/plain", "caf\xe9"),
	}
	if l.Text != "See these." || !reflect.DeepEqual(l.Attachments, want) {
		t.Errorf("got %q and %+v", l.Text, l.Attachments)
	}
}

const (
	inner = "From: Bo <bo@example.net>\nSubject: =?utf-8?Q?Caf=C3=A9?=\n"
	shown = "---------- Forwarded message ----------\nFrom: Bo <bo@example.net>\nSubject: Café\n\nIt broke.\n\nShop wrote:\n> Enjoy"
)

func TestEnclosedMailStays(t *testing.T) {
	forwarded := inner + multipart("mixed", "\nIt broke.\n\nShop wrote:\n> Enjoy", encoded("image/png", "PNG"))
	for _, enclosure := range []string{typed("message/rfc822", forwarded), encoded("message/rfc822; name=a.eml", forwarded)} {
		l := parse(t, envelope+multipart("mixed", "\nFrom Bo.\n\nShop wrote:\n> Well?", enclosure))
		if l.Text != "From Bo.\n\n"+shown || l.Quoted != "Shop wrote:\n> Well?" || len(l.Attachments) != 1 {
			t.Errorf("got %q, %q and %d files", l.Text, l.Quoted, len(l.Attachments))
		}
	}
}

func TestHTMLReplies(t *testing.T) {
	const (
		ours   = "<p>Shall we send it?</p><p>Ref: a1B2c3D4e5F6</p>"
		wrote  = `On Tue, Mar 3, 2026 at 9:41&#8239;AM Shop &lt;<a href="mailto:shop@example.com">shop@example.com</a>&gt; wrote:`
		fields = "<b>From:</b> Shop<br><b>Sent:</b> Tuesday, March 3, 2026 9:41 AM<br><b>To:</b> Ana<br><b>Subject:</b> Order"
	)
	for client, history := range map[string]string{
		"Gmail":       `<div class="gmail_quote"><div class="gmail_attr">` + wrote + `<br></div><blockquote class="gmail_quote">` + ours + "</blockquote></div>",
		"Apple":       `<blockquote type="cite">` + wrote + `<br><br></blockquote><blockquote type="cite">` + ours + "</blockquote>",
		"Thunderbird": `<div class="moz-cite-prefix">On 3/3/26 09:41, Shop wrote:<br></div><blockquote type="cite">` + ours + "</blockquote>",
		"Outlook web": `<div id="appendonsend"></div><hr><div id="divRplyFwdMsg">` + fields + "<div>&nbsp;</div></div><div>" + ours + "</div>",
		"Outlook":     `<div style="border:none;border-top:solid #E1E1E1 1.0pt"><p class=MsoNormal>` + fields + "</p></div>" + ours,
		"Yahoo":       `<div class="ydp1yahoo_quoted"><div>Ddydd Mawrth, Siop:</div><div>` + ours + "</div></div>",
		"table":       "<table><tr><th>From:<td>shop@example.com<tr><th>Date:<td>3 March<tr><th>Subject:<td>Order</table>" + ours,
		"bare":        "<blockquote>" + ours + "</blockquote>",
	} {
		l := parse(t, envelope+typed("text/html", "<style>p{margin:0}</style><div>Yes, 2*3 &lt; a_b.</div><br>"+history))
		if l.Text != "Yes, 2*3 < a_b." || !strings.HasSuffix(l.Quoted, "Ref: a1B2c3D4e5F6") {
			t.Errorf("%s: got %q and %q", client, l.Text, l.Quoted)
		}
	}
}

func TestAssemble(t *testing.T) {
	header := envelope + "Content-Transfer-Encoding: base64\nContent-Type: multipart/mixed; boundary=b; charset=koi8-r\n"
	photo := chat.Attachment{Name: "a.png", Type: "Image/PNG; x=y", Data: []byte("PNG")}
	files := []chat.Attachment{
		photo, file("smime.p7s", "application/pkcs7-signature", "SIG"),
		file("a.eml", "message/rfc822", inner+"\nIt broke.\n\nShop wrote:\n> Enjoy"),
	}
	for _, bodies := range [][2]string{{"Grüße\r\n\r\n> Well?", "<p>Rich"}, {"", "<p>Grüße</p><blockquote>Well?</blockquote>"}} {
		l, err := Assemble(header, bodies[0], bodies[1], files)
		if err != nil {
			t.Fatal(err)
		}
		if l.From != "ana@example.org" || l.Text != "Grüße\n\n"+shown || l.Quoted != "> Well?" ||
			!reflect.DeepEqual(l.Attachments, []chat.Attachment{file("a.png", "image/png", "PNG")}) {
			t.Errorf("got %+v", l)
		}
	}
	if _, err := Assemble("", "Hi", "", nil); err == nil {
		t.Error("a mail with no header was accepted")
	}
	if _, err := Assemble(header, "Hi", "", slices.Repeat(files[:1], maxParts+1)); err == nil {
		t.Error("too many files were accepted")
	}
}
