package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"parley/channels/channeltest"
)

// browser is a headless Chromium that looks at a site's console. A script error or a
// breach of the content policy fails the test.
type browser struct {
	*site
	ctx context.Context
}

// browsers keeps the tests from starting more than the machine can bear.
var browsers = make(chan struct{}, 2)

func (s *site) browser() browser {
	s.t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		channeltest.Missing(s.t, "needs chromium on the PATH")
	}
	browsers <- struct{}{}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.StartTimeout(channeltest.Patience),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.WindowSize(1360, 860))
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx, chromedp.WithErrorf(func(string, ...any) {}))
	var faults channeltest.Queue[string]
	s.t.Cleanup(func() {
		closeTab()
		stopBrowser()
		<-browsers
		equal(s.t, "the browser's complaints", strings.Join(faults.All(), "\n"), "")
	})
	err = chromedp.Listen(ctx, func(event any) {
		switch e := event.(type) {
		case *page.EventJavascriptDialogOpening:
			if e.Type != page.DialogTypeConfirm {
				faults.Add(e.Message)
			}
			go chromedp.Call(ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true}) //nolint:errcheck // the step that waits on it fails
		case *runtime.EventExceptionThrown:
			faults.Add(fmt.Sprint(e.ExceptionDetails.Text, e.ExceptionDetails.Exception))
		case *cdplog.EventEntryAdded:
			if e.Entry.Source == "security" {
				faults.Add(e.Entry.Text)
			}
		}
	})
	if err != nil {
		s.t.Fatal(err)
	}
	return browser{s, ctx}
}

// firstLink returns the one that the server printed when it started.
func (s *site) firstLink() string {
	return regexp.MustCompile(`http://\S+`).FindString(s.awaitLog("/link/"))
}

// console returns a browser that has followed the first link.
func (s *site) console() browser {
	b := s.browser()
	b.do(chromedp.Navigate(s.firstLink()))
	return b
}

func (b browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, channeltest.Patience)
	defer cancel()
	if err := chromedp.Do(ctx, actions...); err != nil {
		b.t.Fatal(err)
	}
}

func (b browser) open(path string) { b.t.Helper(); b.do(chromedp.Navigate(b.url + path)) }

// leadOn does something that loads another page, and waits for that.
func (b browser) leadOn(action chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, channeltest.Patience)
	defer cancel()
	if _, err := chromedp.RunResponse(ctx, action); err != nil {
		b.t.Fatal(err)
	}
}

// press clicks the first button that has a value.
func (b browser) press(value string) { b.t.Helper(); b.follow(fmt.Sprintf("button[value=%q]", value)) }

func (b browser) follow(selector string) {
	b.t.Helper()
	b.leadOn(chromedp.Click(chromedp.CSS(selector)))
}

// fill types over what a field holds.
func (b browser) fill(selector, text string) {
	b.t.Helper()
	b.do(chromedp.Focus(chromedp.CSS(selector)), chromedp.Evaluate[chromedp.Void](`document.activeElement.select(); document.execCommand("insertText", false, `+jsString(text)+`)`))
}

func (b browser) choose(name, value string) {
	b.t.Helper()
	b.do(chromedp.SetValue(chromedp.CSS(fmt.Sprintf("select[name=%q]", name)), value))
}

func jsString(text string) string { return fmt.Sprintf("%q", text) }

func evaluate[T any](b browser, expression string) T {
	b.t.Helper()
	return result(b, chromedp.Evaluate[T](expression))
}

func result[T any](b browser, action chromedp.Action[T]) (value T) {
	b.t.Helper()
	b.do(chromedp.Func(func(ctx context.Context, tab *chromedp.Target) (err error) {
		value, err = action(ctx, tab)
		return err
	}))
	return value
}

// text returns that of all the elements that match, folded or not.
func (b browser) text(selector string) string {
	b.t.Helper()
	return evaluate[string](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.textContent).join("\n")`, selector))
}

func (b browser) path() string { return evaluate[string](b, "location.pathname") }

// shows waits for a text to appear on the page as it is, with no reload.
func (b browser) shows(text string) {
	b.t.Helper()
	// chromedp.Poll may still address the page before, just after a new one has loaded.
	result(b, chromedp.Evaluate[bool](`new Promise(shown => {
		const look = () => document.body.textContent.includes(`+jsString(text)+`) && shown(true);
		new MutationObserver(look).observe(document, {subtree: true, childList: true, characterData: true});
		look();
	})`, chromedp.EvalAwaitPromise))
}

func (s *site) read(name string) string {
	s.t.Helper()
	content, err := os.ReadFile(s.dir + "/" + name)
	if err != nil {
		s.t.Fatal(err)
	}
	return string(content)
}

func mustBeAt(t *testing.T, b browser, path string) { t.Helper(); equal(t, "the page", b.path(), path) }
