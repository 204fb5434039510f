package server

import (
	"context"
	"flag"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	cdp "github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/schema/jsonvalue"
)

var screenshots = flag.String("screenshots", "", "save the viewer's screenshots in this `folder`")

func needProgram(t *testing.T, name string) string {
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("GRAPHC_REQUIRE_TOOLS") == "1" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	return path
}

// tab is Chromium on a site. It fails the test on a script's error, and on a request for anywhere else.
type tab struct {
	*site
	ctx context.Context
}

func (s *site) open() *tab {
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(needProgram(s.T, "chromium")), chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WindowSize(1500, 1000), chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	s.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx, chromedp.WithListener(func(e any) {
		switch e := e.(type) {
		case *cdp.EventExceptionThrown:
			s.Errorf("in the page: %v", e.ExceptionDetails)
		case *log.EventEntryAdded:
			if e.Entry.Source == "security" {
				s.Errorf("in the page: %s", e.Entry.Text)
			}
		case *network.EventRequestWillBeSent:
			if !strings.HasPrefix(e.Request.URL, s.url) {
				s.Errorf("the page asked for %s", e.Request.URL)
			}
		}
	}))
	s.Cleanup(cancel)
	b := &tab{s, ctx}
	b.do(chromedp.Navigate(s.url))
	return b
}

func (b *tab) do(action chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, action); err != nil {
		b.Fatal(err)
	}
}

func (b *tab) holds(expression string) bool {
	return must(chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+expression+")")))
}

func matching(selector, text string) string {
	return "[...document.querySelectorAll(" + string(must(jsonvalue.Encode(selector))) + ")].find(e => e.textContent.includes(" + string(must(jsonvalue.Encode(text))) + "))"
}

// see waits for an element with a text in it.
func (b *tab) see(selector, text string) {
	b.Helper()
	b.await(selector+" with "+text, func() bool { return b.holds(matching(selector, text)) })
}

// tabTo presses Tab until the focus is on an element with a text in it. No test uses the mouse.
func (b *tab) tabTo(selector, text string) {
	b.Helper()
	b.see(selector, text)
	b.await("the focus on "+selector, func() bool {
		if b.holds("document.activeElement === " + matching(selector, text)) {
			return true
		}
		b.keys(kb.Tab)
		return false
	})
}

func (b *tab) keys(text string) { b.Helper(); b.do(chromedp.KeyEvent(text)) }

func (b *tab) press(selector, text string) { b.Helper(); b.tabTo(selector, text); b.keys(kb.Enter) }

func (b *tab) photograph(name string) {
	if *screenshots != "" {
		image := must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100)))
		if err := os.WriteFile(filepath.Join(*screenshots, name+".png"), image, 0o600); err != nil {
			b.Fatal(err)
		}
	}
}

func TestANightInTheViewer(t *testing.T) {
	needProgram(t, "dot")
	const markup = "<script>window.ran = true</script><img src=x onerror='window.ran = true'>"
	w := newWorld(t)
	vendors := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		w.mu.Lock()
		healed := w.healed
		w.mu.Unlock()
		switch {
		case r.URL.Path == "/enrich": // an empty answer, when the test is looking
			select {
			case <-w.open:
			case <-r.Context().Done():
			}
		case r.URL.Path == "/litigation" && !healed:
			http.Error(out, "the court's records are offline", http.StatusServiceUnavailable)
		case r.URL.Path == "/news":
			_, _ = io.WriteString(out, jsonvalue.Text(object{"headline": markup}))
		default:
			_, _ = io.WriteString(out, `{"text": "fine", "choices": [{"message": {"content": "A summary."}}]}`)
		}
	}))
	defer vendors.Close()
	p := must(must(compiler.CompileFile("../../examples/due-diligence/due-diligence.graph.yaml")).Plan())
	for i := range p.Main().Nodes {
		p.Main().Nodes[i].Timeout = 0 // a slow browser must not make a vendor fail
	}
	b := w.serve(Config{Graphs: []*plan.Plan{p}}).open()

	b.press("summary", "Start a run")
	b.tabTo("#input-company", "")
	b.keys("Acme" + kb.Tab + vendors.URL + kb.Enter)
	b.see(".step.running", "enrich")
	if b.holds(matching(".fallback.taken", "enrich_backup")) {
		t.Error("the fallback edge is lit before it is taken")
	}
	close(w.open)
	b.see(".fallback.taken", "enrich_backup")
	b.see(".badge", "degraded")
	b.see(".step.succeeded", "publish")

	b.press("#dead-letters button", "litigation")
	b.see("#node pre", "the court's records are offline")
	b.see("#node pre", `"company": "Acme"`)
	b.see(".lane", "4 of 4 failed")
	b.photograph("degraded")
	b.press(".step", "news")
	b.see("#node pre", markup)
	if b.holds(`window.ran || document.querySelector("main script, main img")`) {
		t.Error("a result became part of the page")
	}

	w.heal()
	b.press("button", "Repair")
	b.see(".badge", "completed")
	b.see(".step.reused", "registry")
	b.photograph("repaired")
}

func TestTheViewerWithATokenAndNoGraphviz(t *testing.T) {
	const token = "Authorization: Bearer all"
	s := newWorld(t).serve(Config{Token: "all", ReadToken: "look"})
	s.want(200, "", `POST /v1/graphs/asks/runs {"run_id": "question", "wait": true}`, token)
	s.want(202, "", `POST /v1/graphs/strict/runs {"run_id": "slow", "inputs": {"mood": "slow"}}`, token)
	b := s.open()
	t.Setenv("PATH", "")
	for _, try := range [][2]string{{"needs a token", "wrong"}, {"not valid", "look"}} {
		b.see("dialog[open]", try[0])
		b.keys(try[1] + kb.Enter)
	}
	b.see("#runs", "slow")
	b.photograph("runs")
	b.tabTo("#filter-status", "")
	b.keys("p")
	b.await("the filter", func() bool { return !b.holds(matching("#runs", "slow")) })

	b.press("#runs a", "question")
	b.see("#diagram", "Install Graphviz")
	b.see(".question", "<b>Ship?</b>")
	b.photograph("question")
	b.tabTo(".answer", "")
	b.keys("maybe" + kb.Enter)
	b.see("dialog[open]", "read-only")
	b.keys("all" + kb.Enter)
	b.see("#notice", "expected boolean")
	b.tabTo(".answer", "")
	b.keys(kb.End + strings.Repeat(kb.Backspace, len("maybe")) + "true" + kb.Enter)
	b.see("#results pre", "true")

	b.press("header a", "Runs")
	b.press("#runs a", "slow")
	b.press("button", "Stop")
	s.heal()
	b.press("button", "Resume")
	b.see(".badge", "completed")
}
