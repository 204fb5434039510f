//go:build unix

package store_test

// These tests run the store in Go, and pass its requests to the real local.js in Chromium.

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	cdp "github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

// tab is a page of the test's own site.
type tab struct {
	ctx context.Context //nolint:containedctx // that is how chromedp names a tab
	url string
}

func startChromium(t *testing.T) tab {
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("GRAPHC_REQUIRE_TOOLS") == "1" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/local.js":
			w.Header().Set("Access-Control-Allow-Origin", "*") // for the sandboxed page
			http.ServeFile(w, r, "local.js")
			return
		case "/sandboxed": // such a page may not use localStorage
			w.Header().Set("Content-Security-Policy", "sandbox allow-scripts")
		}
		_, _ = io.WriteString(w, "<!doctype html>")
	}))
	t.Cleanup(server.Close)
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(cancel)
	return tab{ctx, server.URL}.another(t, "/")
}

func (b tab) another(t *testing.T, path string) tab {
	ctx, cancel := chromedp.NewContext(b.ctx)
	t.Cleanup(cancel)
	b.ctx = ctx
	b.load(t, path)
	return b
}

func (b tab) load(t *testing.T, path string) {
	if err := chromedp.Do(b.ctx, chromedp.Navigate(b.url+path)); err != nil {
		t.Fatal(err)
	}
	must(b.run(`window.local = await import("/local.js"); window.answer = local.openStorage((message) => { window.problem = message })`))
}

// run gives what the statements return, as text.
func (b tab) run(statements string) (string, error) {
	awaits := func(p *cdp.EvaluateParams) { p.AwaitPromise = new(true) }
	return chromedp.Run(b.ctx, chromedp.Evaluate[string]("(async () => {"+statements+"})().then(String)", awaits))
}

func (b tab) ask(request string) (string, error) {
	return b.run("return answer(" + string(must(json.Marshal(request))) + ")")
}

func (b tab) open(t *testing.T) subject { return subject{T: t, store: store.NewLocal(b.ask)} }

// onFakeClock keeps a slow browser from making leases lapse. The tab is asked from outside the clock's bubble.
func (b tab) onFakeClock(t *testing.T, test func(subject)) {
	requests, replies := make(chan string), make(chan string)
	defer close(requests)
	go func() {
		for request := range requests {
			replies <- must(b.ask(request))
		}
	}()
	ask := func(request string) (string, error) {
		requests <- request
		return <-replies, nil
	}
	synctest.Test(t, func(t *testing.T) { test(subject{t, store.NewLocal(ask), func() { time.Sleep(store.Lease) }}) })
}

func TestLocalInChromium(t *testing.T) {
	b := startChromium(t)
	tests := map[string]func(subject){
		"two_tabs": b.testTwoTabs, "full": b.testFull, "forbidden": b.testForbidden, "reload": b.testReload,
	}
	for name, test := range suite {
		tests["suite/"+name] = func(s subject) { b.onFakeClock(s.T, test) }
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			must(b.run("await local.deleteRuns()"))
			test(b.open(t))
		})
	}
}

// Both tabs post to one mailbox, so a write that either missed would lose a letter.
func (b tab) testTwoTabs(s subject) {
	const each = 40
	ctx := s.Context()
	s.is(s.store.Create(ctx, newRun("g"), commit("r", "a", 0, 1, event.Paused)), nil)
	var tabs sync.WaitGroup
	for number, one := range []subject{s, b.another(s.T, "/").open(s.T)} {
		tabs.Go(func() {
			box := one.store.(store.Mailboxes)
			for sent := 0; sent < each; {
				next := len(must(box.Mail(ctx, "r", 0)).Letters) + 1
				switch err := box.Post(ctx, "r", next, epoch, fmt.Append(nil, number, sent)); {
				case err == nil:
					sent++
				case store.Code(err) != event.StaleState:
					s.Error(err)
					return
				}
			}
		})
	}
	tabs.Wait()
	s.equal(len(must(b.open(s.T).store.(store.Mailboxes).Mail(ctx, "r", 0)).Letters), 2*each)
}

func (b tab) testFull(s subject) {
	const everything = "return JSON.stringify(Object.entries(localStorage).sort())"
	must(b.run(`localStorage.draft = "the user's own"`))
	s.is(s.store.Create(s.Context(), newRun("g"), commit("r", "a", 0, 1, event.Running)), nil)
	before, large := must(b.run(everything)), commit("r", "a", 1, 2, event.Completed)
	for seq := range int64(8) { // the first ones fit
		large.Records = append(large.Records, store.Record{Seq: seq + 3, Data: make([]byte, 600_000)})
	}
	err := s.store.Append(s.Context(), large)
	s.equal(fmt.Sprint(err), "this site's localStorage is full: delete stored runs to make room")
	s.equal(must(b.run("return problem")), err.Error())
	s.equal(must(b.run(everything)), before)
	s.is(s.store.Append(s.Context(), commit("r", "a", 1, 2, event.Completed)), nil)

	must(b.run("await local.deleteRuns()"))
	s.equal(s.list(store.Filter{}), "")
	s.equal(must(b.run("return localStorage.draft")), "the user's own")
}

func (b tab) testForbidden(s subject) {
	s = b.another(s.T, "/sandboxed").open(s.T)
	_, readErr := s.store.List(s.Context(), store.Filter{})
	for _, err := range []error{readErr, s.store.Create(s.Context(), newRun("g"), commit("r", "a", 0, 1, event.Running))} {
		if store.Code(err) != event.Storage || !strings.Contains(fmt.Sprint(err), "the browser forbids localStorage") {
			s.Errorf("got %v", err)
		}
	}
}

func (b tab) testReload(s subject) {
	s.is(s.store.Create(s.Context(), newRun("g"), commit("r", "a", 0, 1, event.Running)), nil)
	for { // the browser lets go of a closed page's locks in its own time
		b.load(s.T, "/")
		if must(b.run(`return (await navigator.locks.query()).held.filter((lock) => lock.name.endsWith("/open")).length`)) == "1" {
			break
		}
	}
	s.equal(must(b.open(s.T).store.Get(s.Context(), "r")).Status, event.Killed)
}
