package server

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/store/sqlite"
)

// runItems makes a run in which each tenth item fails.
func (w *world) runItems(id string, count int) {
	p := compile(`
name: many
inputs: {orders: {type: array, items: string}}
state: {got: {type: array, reducer: append}}
start: each
nodes:
  each:
    foreach: inputs.orders
    concurrency: 50
    call: {func: work, with: {order: "${{ item }}", mood: "${{ item endsWith '9' ? 'broken' : 'fine' }}"}}
    set: {got: ["${{ result }}"]}
    next: end
    fallback: dead_letter`)
	orders := make([]any, count)
	for i := range orders {
		orders[i] = fmt.Sprint("order-", i)
	}
	must(w.engine().Run(w.Context(), p, runtime.Options{ID: id, Inputs: object{"orders": orders}}))
}

func TestTheLastOfManyItemsCanBeReachedAndThePageStaysSmall(t *testing.T) {
	w := newWorld(t)
	w.runItems("small", 200)
	w.runItems("large", 10_000)
	s := w.serve(Config{Graphs: []*plan.Plan{}})
	small, large := s.want(200, "", "GET /viewer/runs/small?open=1&step=1"), s.want(200, "", "GET /viewer/runs/large?open=1&step=1")
	if len(large) > len(small)*11/10 {
		t.Errorf("a page of 10,000 items takes %d bytes, and one of 200 takes %d", len(large), len(small))
	}

	b := s.openAt("#/runs/large")
	b.see("#dead-letters h2", "1,000")
	b.press("#dead-letters .pager button", "Last")
	b.press("#dead-letters button", "each › order-9999")
	b.see("#panel .try.failed dd", "order-9999")
	b.keys(kb.Escape)
	b.press(".opener", "")
	b.tabTo("#timeline .pager input", "")
	b.keys("5001" + kb.Enter)
	b.see(".lane:has(.state.succeeded)", "order-5000")
	if elements := evaluate[int](b, `document.querySelectorAll("*").length`); elements > 3000 {
		t.Errorf("the page has %d elements", elements)
	}
}

// BenchmarkLargeRunPage times a run of 10,000 items on SQLite.
func BenchmarkLargeRunPage(b *testing.B) {
	w := newWorld(b)
	w.store = must(sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "runs.db")))
	b.Cleanup(func() { w.store.Close() })
	w.runItems("r", 10_000)
	config := Config{MaxRate: 1_000_000}
	b.Run("first look", func(b *testing.B) {
		for b.Loop() {
			s := w.serve(config) // which has not read the run
			s.want(200, "order-9", "GET /viewer/runs/r")
			b.StopTimer()
			s.shutDown()
			b.StartTimer()
		}
	})
	s := w.serve(config)
	for _, look := range []struct{ name, path, shows string }{
		{"another part", "/viewer/runs/r?open=1&from.timeline1=9990", "order-9998"},
		{"the last request", "/viewer/runs/r/moment?attempt=10000", "order-9999"},
		{"the diagram", "/v1/runs/r/diagram", "digraph"},
	} {
		s.want(200, look.shows, "GET "+look.path)
		b.Run(look.name, func(b *testing.B) {
			for b.Loop() {
				s.want(200, look.shows, "GET "+look.path)
			}
		})
	}
	page := s.openAt("#/runs/r")
	b.Run("a reload in Chromium", func(b *testing.B) {
		for b.Loop() {
			page.do(chromedp.Reload())
			page.see("#dead-letters", "order-9")
		}
	})
}
