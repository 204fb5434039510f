package server

import (
	"context"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/store"
)

func TestOneFailureInALongLoopShowsOnAPhone(t *testing.T) {
	s := newWorld(t).serve(Config{Graphs: []*plan.Plan{compile(`
name: long
state: {n: {type: integer, reducer: sum}}
limits: {max_steps: 0}
start: fetch
nodes:
  fetch: {call: {func: work, with: {mood: "${{ state.n == 150 ? 'broken' : 'fine' }}"}}, next: count, fallback: cached}
  cached: {next: count}
  count: {set: {n: 1}, next: [{when: state.n < 400, to: fetch}, {else: end}]}`)}})
	s.want(200, `"status":"completed"`, `POST /v1/graphs/long/runs {"run_id": "r", "wait": true}`)
	b := s.open()
	b.do(chromedp.EmulateViewport(390, 800))
	const fits = `[...document.querySelectorAll("html, #runs, .failures")].every(e => e.scrollWidth <= e.clientWidth)`
	if b.see("#runs", "completed"); !b.holds(fits) {
		t.Error("the list is wider than the screen")
	}
	b.press("#runs a", "r")
	b.see(".lane", "1 of 400 failed")
	b.press("#failures button", "fetch")
	b.see("#node [open] summary", "pass 151, attempt 1: failed")
	b.see("#node", "Fell back to cached")
	b.photograph("phone")
	if !b.holds(fits) {
		t.Error("the run's page is wider than the screen")
	}
	if !b.holds(`[...document.querySelectorAll(".attempt")].reduce((sum, bar) => sum + (parseInt(bar.title) || 1), 0) === 400`) {
		t.Error("the timeline leaves attempts out")
	}
}

func TestTheViewerFollowsAHungRunThroughARestart(t *testing.T) {
	w := newWorld(t)
	s := w.serve(Config{})
	s.want(202, "", `POST /v1/graphs/strict/runs {"run_id": "hung", "inputs": {"mood": "slow"}}`)
	b := s.open()
	b.press("#runs a", "hung")
	b.see(".attempt.running", "")
	b.await("the attempt's bar to grow", func() bool { return b.holds(`parseFloat(document.querySelector(".attempt.running").style.width) > 50`) })
	s.shutDown()
	b.see("#notice", "does not answer")
	w.serveAt(strings.TrimPrefix(s.url, "http://"), Config{})
	b.await("the notice to go", func() bool { return b.holds(`document.getElementById("notice").hidden`) })
	b.see(".badge", "running")
}

// crashing is the store of a process that dies after its first commit.
type crashing struct{ store.Store }

func (crashing) Append(context.Context, store.Commit) error { return store.ErrStale }

func TestAnAttemptOfAKilledProcessShowsAsCutOff(t *testing.T) {
	w := newWorld(t)
	doomed := runtime.New(runtime.Config{Store: crashing{w.store}, Funcs: map[string]runtime.Func{"work": w.work}})
	if _, err := doomed.Run(t.Context(), testGraphs()[0], runtime.Options{ID: "r", Label: admit.ServedLabel}); err == nil {
		t.Fatal("the run outlived its process")
	}
	b := w.serve(Config{}).open()
	b.press("#runs a", "r")
	b.see(".badge", "completed")
	b.see(".walk", "resumed 1×")
	b.press(".lane button", "a")
	b.see("#node .try.lost", "attempt 1: cut off")
	b.see("#node .try.succeeded", "attempt 1: succeeded")
}

func TestAnAttemptThatAForkCopiedShowsAsCutOff(t *testing.T) {
	s := newWorld(t).serve(Config{})
	s.want(200, "completed", `POST /v1/graphs/strict/runs {"run_id": "r", "wait": true}`)
	s.want(200, "stopped", `POST /v1/runs/r/fork {"at": 3, "id": "copy"}`) // 3 is the attempt's start
	b := s.open()
	b.press("#runs a", "copy")
	b.see(".lane", "(1 cut off)")
	b.press(".lane button", "a")
	b.see("#node .try.lost", "attempt 1: cut off")
	if b.holds(`document.querySelector(".attempt.running, .try.running")`) {
		t.Error("an attempt of a stopped run shows as running")
	}

	b.press("button", "Resume")
	b.see("#node .try.succeeded", "attempt 1: succeeded")
	b.see("#node", "Went on to end, writing:")
	b.see(".lane", "2 attempts (1 cut off)")
}

func TestTheViewerKeepsEveryDigit(t *testing.T) {
	s := newWorld(t).serve(Config{Graphs: []*plan.Plan{compile(`
name: ids
inputs: {id: integer}
state: {answer: integer}
start: ask
nodes:
  ask: {interrupt: {message: "Which?", data: "${{ inputs.id + 1 }}"}, returns: integer, set: {answer: "${{ result }}"}, next: end}`)}})
	b := s.open()
	b.press("summary", "Start a run")
	b.tabTo("#input-id", "")
	b.keys("12345678901234567891" + kb.Enter)
	b.see(".question pre", "12345678901234567892")
	b.tabTo(".answer", "")
	b.keys("12345678901234567893" + kb.Enter)
	b.see("#results pre", "12345678901234567893")
	b.see("#results pre", "12345678901234567891")
}
