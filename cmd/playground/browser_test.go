//go:build !race

package main

// What these tests try runs in the browser, where the race detector sees nothing. So it leaves them out.

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	cdp "github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

var (
	screenshots = flag.String("screenshots", "", "save screenshots in this `folder`")
	builtSite   = flag.String("site", "", "test the site in this `folder`, and build none")
	patience    = flag.Duration("patience", 3*time.Minute, "how long to wait for the page to show something")
	scratch     string
)

func TestMain(m *testing.M) {
	scratch = must(os.MkdirTemp("", "graphc-playground-test"))
	defer os.RemoveAll(scratch)
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func need(t testing.TB, what string, err error) {
	if err != nil && os.Getenv("GRAPHC_REQUIRE_TOOLS") == "1" {
		t.Fatalf("this needs %s: %v", what, err)
	} else if err != nil {
		t.Skipf("this needs %s", what)
	}
}

var (
	testSite      = sync.OnceValue(func() site { return must(newSite(scratch)) })
	checkPackages = sync.OnceValue(func() error { return testSite().checkPackages() })
	buildOnce     = sync.OnceValue(func() error { return errors.Join(noteSources(), testSite().build()) })
)

// noteSources lists the folders that the site is made from. Other programs read them, so
// `go test` would not otherwise know that a change there outdates its cached result.
func noteSources() error {
	return filepath.WalkDir(testSite().root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", "node_modules", "testdata", "docs", "dist"}, entry.Name()) {
			return fs.SkipDir
		}
		return nil // another package's test may have just removed a file
	})
}

func built(t testing.TB) site {
	if *builtSite != "" {
		return must(newSite(*builtSite))
	}
	need(t, "npm's packages: run `npm ci` in cmd/playground/web", checkPackages())
	if err := buildOnce(); err != nil {
		t.Fatal(err)
	}
	return testSite()
}

// A visitor is Chromium, with a profile of its own, and a plain static host that has the site below a path.
// It fails the test on a script's error, on a breach of the page's policy, and on a request for anywhere else.
type visitor struct {
	document
	testing.TB
	ctx context.Context
	url string
	// viewer is the document in the frame.
	viewer document
	// refuses makes it answer no when the page asks for a confirmation.
	refuses atomic.Bool
	// host answers in place of the static host, while it is set.
	host atomic.Pointer[http.HandlerFunc]
}

// A document is the page's or the frame's.
type document struct {
	v          *visitor
	expression string
}

func newVisitor(t testing.TB, options ...chromedp.ExecAllocatorOption) *visitor {
	return newVisitorAt(t, httptest.NewServer, options...)
}

func newVisitorAt(t testing.TB, newHost func(http.Handler) *httptest.Server, options ...chromedp.ExecAllocatorOption) *visitor {
	chromium, err := exec.LookPath("chromium")
	need(t, "Chromium", err)
	v := &visitor{TB: t}
	v.document = document{v, "document"}
	v.viewer = document{v, `document.querySelector("iframe")?.contentDocument`}
	files := http.StripPrefix("/some/where/", http.FileServer(http.Dir(built(t).out)))
	host := newHost(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if other := v.host.Load(); other != nil && strings.HasSuffix(r.URL.Path, programFile) {
			(*other)(w, r)
			return
		}
		files.ServeHTTP(w, r)
	}))
	t.Cleanup(host.Close)
	v.url = host.URL + "/some/where/"

	options = append(append(chromedp.DefaultExecAllocatorOptions[:], options...),
		chromedp.ExecPath(chromium), chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WindowSize(1400, 950), chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("host-resolver-rules", "MAP service.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(cancel)
	v.ctx, cancel = chromedp.NewContext(ctx, chromedp.WithListener(v.listen))
	t.Cleanup(func() {
		_ = chromedp.Cancel(v.ctx) // it waits, so that the profile is no longer written to
		cancel()
	})
	v.do(chromedp.Navigate("about:blank"))
	return v
}

func (v *visitor) listen(event any) {
	switch e := event.(type) {
	case *cdp.EventExceptionThrown:
		v.Errorf("in the page: %v", e.ExceptionDetails)
	case *log.EventEntryAdded:
		if e.Entry.Source == "security" {
			v.Errorf("in the page: %s", e.Entry.Text)
		}
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(e.Request.URL, v.url) && !strings.HasPrefix(e.Request.URL, "data:") {
			v.Errorf("the page asked for %s", e.Request.URL)
		}
	case *page.EventJavascriptDialogOpening:
		// If this fails, the page stands still, and the test fails on that.
		go chromedp.Call(v.ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: !v.refuses.Load()}) //nolint:errcheck
	}
}

// visit opens the playground, with a link to some files if there are any, and waits for their first check.
func visit(t testing.TB, files ...file) *visitor {
	v := newVisitor(t)
	v.open(files...)
	return v
}

func (v *visitor) open(files ...file) {
	v.Helper()
	fragment := ""
	if files != nil {
		fragment = fragmentOf(must(json.Marshal(files)))
	}
	v.do(chromedp.Navigate(v.url + fragment))
	v.awaitCheck()
}

func (v *visitor) reload() {
	v.Helper()
	v.do(chromedp.Reload())
	v.awaitCheck()
}

func (v *visitor) awaitCheck() {
	v.Helper()
	v.await("the first check", `document.querySelector("#verdict")?.className`)
}

func fragmentOf(content []byte) string {
	return "#files=" + base64.RawURLEncoding.EncodeToString(gzipped(content))
}

func gzipped(content []byte) []byte {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	must(packer.Write(content))
	must(0, packer.Close())
	return packed.Bytes()
}

func (v *visitor) do(action chromedp.Action[chromedp.Void]) {
	v.Helper()
	if err := chromedp.Do(v.ctx, action); err != nil {
		v.Fatal(err)
	}
}

func evaluate[T any](v *visitor, expression string) T {
	v.Helper()
	value, err := chromedp.Run(v.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		v.Fatalf("%s: %v", expression, err)
	}
	return value
}

func (v *visitor) holds(expression string) bool {
	v.Helper()
	return evaluate[bool](v, "Boolean("+expression+")")
}

func (v *visitor) await(what, expression string) {
	v.Helper()
	for giveUp := time.Now().Add(*patience); !v.holds(expression); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(giveUp) {
			v.photograph("failure")
			v.Fatalf("waited in vain for %s. The page says:\n%s", what, evaluate[string](v, `document.body.innerText + (`+v.viewer.expression+`?.body.innerText ?? "")`))
		}
	}
}

func quote(text string) string { return string(must(json.Marshal(text))) }

// find is an expression for the first element that is shown, and has a text in it.
func (d document) find(selector, text string) string {
	return fmt.Sprintf("[...%s?.querySelectorAll(%s) ?? []].find(e => e.checkVisibility() && e.textContent.includes(%s))", d.expression, quote(selector), quote(text))
}

func (d document) see(selector, text string) {
	d.v.Helper()
	d.v.await(selector+" with "+text, d.find(selector, text))
}

func (d document) seeNo(selector, text string) {
	d.v.Helper()
	d.v.await("no "+selector+" with "+text, "!"+d.find(selector, text))
}

func (d document) focus(selector, text string) {
	d.v.Helper()
	d.v.await(selector+" with "+text, "(e => (e?.focus(), e))("+d.find(selector, text)+")")
}

// press uses the keyboard, as all these tests do.
func (d document) press(selector, text string) {
	d.v.Helper()
	d.focus(selector, text)
	d.v.keys(kb.Enter)
}

// fill replaces the text of a field, or of the editor.
func (d document) fill(selector, text string) {
	d.v.Helper()
	d.focus(selector, "")
	d.v.do(chromedp.KeyEvent("a", chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	d.v.insert(text)
}

func (v *visitor) keys(text string) { v.Helper(); v.do(chromedp.KeyEvent(text)) }

func (v *visitor) insert(text string) {
	v.Helper()
	must(chromedp.Call(v.ctx, input.InsertText, input.InsertTextParams{Text: text}))
}

// typeAtEnd types at the end of the open file.
func (v *visitor) typeAtEnd(text string) {
	v.Helper()
	v.focus(".cm-content", "")
	v.do(chromedp.KeyEvent(kb.End, chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	v.keys(text)
}

// choose picks from a list. A headless browser shows none that keys could move in.
func (v *visitor) choose(list, text string) {
	v.Helper()
	v.await(list+" with "+text, fmt.Sprintf(`(list => {
		const option = [...list.options].find(o => o.text.includes(%s));
		return option && (option.selected = true, list.dispatchEvent(new Event("change")));
	})(document.querySelector(%s))`, quote(text), quote(list)))
}

func (v *visitor) photograph(name string) {
	if *screenshots != "" {
		must(0, os.WriteFile(filepath.Join(*screenshots, name+".png"), must(chromedp.Run(v.ctx, chromedp.FullScreenshot(100))), 0o600))
	}
}
