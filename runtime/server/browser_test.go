package server

// What the tests in Chromium are written with.

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	cdp "github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/graphc/graphc/schema/jsonvalue"
)

var screenshots = flag.String("screenshots", "", "save the viewer's screenshots in this `folder`")

func needProgram(t testing.TB, name string) string {
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("GRAPHC_REQUIRE_TOOLS") == "1" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	return path
}

// atBothWidths runs a test on a desktop's screen and on a phone's.
func atBothWidths(t *testing.T, test func(*world)) {
	for _, screen := range []string{"desktop", "phone"} {
		t.Run(screen, func(t *testing.T) {
			w := newWorld(t)
			w.onPhone = screen == "phone"
			test(w)
		})
	}
}

// tab is Chromium on a site. It fails the test on a script's error, and on a request for anywhere else.
type tab struct {
	*site
	ctx context.Context
}

func (s *site) open() *tab { return s.openAt("") }

// openAt starts a browser, at an address such as "#/graphs".
func (s *site) openAt(address string) *tab {
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(needProgram(s.TB, "chromium")), chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	s.Cleanup(cancel)
	return (&tab{s, ctx}).another(address)
}

// another opens a tab in the same browser. It has a window of its own, so that all stay in view.
func (b *tab) another(address string) *tab {
	ctx, cancel := chromedp.NewContext(b.ctx, chromedp.WithNewWindow(true), chromedp.WithListener(b.watch))
	next := &tab{b.site, ctx}
	b.Cleanup(func() {
		if b.Failed() {
			text, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("document.body.innerText"))
			b.Logf("the page says:\n%.1500s", strings.Join(strings.Fields(text), " "))
		}
		cancel()
	})
	if b.onPhone {
		next.do(chromedp.EmulateViewport(390, 800))
	} else {
		next.do(chromedp.EmulateViewport(1500, 1000))
	}
	next.do(chromedp.Navigate(b.url + "/" + address))
	return next
}

func (s *site) watch(e any) {
	switch e := e.(type) {
	case *cdp.EventExceptionThrown:
		s.Errorf("in the page: %v", e.ExceptionDetails)
	case *log.EventEntryAdded:
		if e.Entry.Source == "security" {
			s.Errorf("in the page: %s", e.Entry.Text)
		}
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(e.Request.URL, s.url) && !strings.HasPrefix(e.Request.URL, "data:") { // Chromium's own icons are data
			s.Errorf("the page asked for %s", e.Request.URL)
		}
	}
}

func (b *tab) do(action chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, action); err != nil {
		b.Fatal(err)
	}
}

func evaluate[T any](b *tab, expression string) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	if err != nil {
		b.Fatalf("%s: %v", expression, err)
	}
	return value
}

func (b *tab) holds(expression string) bool {
	b.Helper()
	return evaluate[bool](b, "Boolean("+expression+")")
}

func matching(selector, text string) string {
	return "[...document.querySelectorAll(" + string(must(jsonvalue.Encode(selector))) + ")].find(e => e.textContent.includes(" + string(must(jsonvalue.Encode(text))) + "))"
}

// see waits for an element with a text in it. The page must then fit the screen's width.
func (b *tab) see(selector, text string) {
	b.Helper()
	b.await(selector+" with "+text, func() bool { return b.holds(matching(selector, text)) })
	if b.holds("document.documentElement.scrollWidth > document.documentElement.clientWidth") {
		b.Errorf("the page is wider than the screen, at %s with %s", selector, text)
	}
}

// seeNo waits until no element has the text.
func (b *tab) seeNo(selector, text string) {
	b.Helper()
	b.await("no "+selector+" with "+text, func() bool { return !b.holds(matching(selector, text)) })
}

// tabTo presses Tab until the focus is on an element with a text in it.
func (b *tab) tabTo(selector, text string) {
	b.Helper()
	b.see(selector, text)
	b.await("the focus on "+selector+" with "+text, func() bool {
		if b.holds("document.activeElement === " + matching(selector, text)) {
			return true
		}
		b.keys(kb.Tab)
		return false
	})
}

func (b *tab) keys(text string) { b.Helper(); b.do(chromedp.KeyEvent(text)) }

func (b *tab) press(selector, text string) { b.Helper(); b.tabTo(selector, text); b.keys(kb.Enter) }

// retype puts a text in the place of what a field has.
func (b *tab) retype(selector, text string) {
	b.Helper()
	b.tabTo(selector, "")
	b.holds("document.activeElement.select()")
	b.keys(kb.Backspace + text)
}

// point is a place on the screen.
type point struct{ X, Y float64 }

// aimAt scrolls an element into view, and gives its middle.
func (b *tab) aimAt(selector, text string) point {
	b.Helper()
	b.see(selector, text)
	return evaluate[point](b, fmt.Sprintf(`{
		const element = %s;
		element.scrollIntoView({block: "nearest"});
		const box = element.getBoundingClientRect();
		({X: box.x + box.width / 2, Y: box.y + box.height / 2})
	}`, matching(selector, text)))
}

// clickAt is the first or second click of a series. It calls meanwhile while the button is down.
func (b *tab) clickAt(at point, number int, meanwhile func()) {
	b.Helper()
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, at.X, at.Y, chromedp.ButtonLeft, chromedp.ClickCount(number)))
	meanwhile()
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, at.X, at.Y, chromedp.ButtonLeft, chromedp.ClickCount(number)))
}

// doubleClick calls between after the first click, so that a test can let the page change under the pointer.
func (b *tab) doubleClick(selector, text string, between func()) {
	b.Helper()
	at := b.aimAt(selector, text)
	b.clickAt(at, 1, func() {})
	between()
	b.clickAt(at, 2, func() {})
}

func (b *tab) photograph(name string) {
	if *screenshots == "" {
		return
	}
	if b.onPhone {
		name += "-phone"
	}
	image := must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100)))
	if err := os.WriteFile(filepath.Join(*screenshots, name+".png"), image, 0o600); err != nil {
		b.Fatal(err)
	}
}
