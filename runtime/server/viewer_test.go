package server

// A run's page tells the truth.

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// example has no timeouts, since a slow browser must not make a service fail.
func example(name string) []*plan.Plan {
	p := must(must(compiler.CompileFile("../../examples/" + name + "/" + name + ".graph.yaml")).Plan())
	for _, graph := range p.Graphs {
		for i := range graph.Nodes {
			graph.Nodes[i].Timeout = 0
		}
	}
	return []*plan.Plan{p}
}

// outside serves until the test ends. Its handler is told whether the world has healed.
func (w *world) outside(handle func(out http.ResponseWriter, r *http.Request, healed bool)) string {
	service := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		w.mu.Lock()
		healed := w.healed
		w.mu.Unlock()
		handle(out, r, healed)
	}))
	w.Cleanup(service.Close)
	return service.URL
}

// holdUp keeps a request waiting until the test closes `open`.
func (w *world) holdUp(r *http.Request) {
	select {
	case <-w.open:
	case <-r.Context().Done():
	}
}

const modelsReply = `{"text": "fine", "choices": [{"message": {"content": "A summary."}}], "usage": {"prompt_tokens": 1000, "completion_tokens": 200}}`

func TestANightInTheViewer(t *testing.T) {
	needProgram(t, "dot")
	const markup = "<script>window.ran = true</script><img src=x onerror='window.ran = true'>"
	atBothWidths(t, func(w *world) {
		vendors := w.outside(func(out http.ResponseWriter, r *http.Request, healed bool) {
			switch {
			case r.URL.Path == "/enrich": // an empty answer, when the test is looking
				w.holdUp(r)
			case r.URL.Path == "/litigation" && !healed:
				http.Error(out, "the court's records are offline", http.StatusServiceUnavailable)
			case r.URL.Path == "/news":
				_, _ = io.WriteString(out, jsonvalue.Text(object{"headline": markup}))
			default:
				_, _ = io.WriteString(out, modelsReply)
			}
		})
		b := w.serve(Config{Graphs: example("due-diligence")}).open()

		b.press("header a", "Graphs")
		b.press("#graphs a", "due-diligence")
		b.retype(`[name="v.company"]`, "Acme")
		b.retype(`[name="v.api"]`, vendors)
		b.press("#start .primary", "Start")
		b.see(".step.running", "enrich")
		if b.holds(matching(".fallback.taken", "enrich_backup")) {
			w.Error("the fallback edge is lit before it is taken")
		}
		close(w.open)
		b.see(".fallback.taken", "enrich_backup")
		b.see("#status", "degraded")
		b.see(".step.succeeded", "publish")
		b.see("#failures tr", "Covered by enrich_backup")

		b.press("#dead-letters button", "litigation")
		b.see("#panel .try[open]", "the court's records are offline")
		b.see("#panel .try[open] dd", "Acme")
		b.see(".lane", "4 of 4 attempts failed")
		b.photograph("degraded")
		b.press(".step", "news")
		b.see("#panel .try[open]", markup)
		if b.holds(`window.ran || document.querySelector("main script, main img")`) {
			w.Error("a result became part of the page")
		}
		b.keys(kb.Escape)
		b.see("#panel.empty", "")
		b.see(".step:focus", "news")

		w.heal()
		b.press("#controls button", "Repair")
		b.see("#status", "completed")
		b.see(".step.reused", "registry")
		b.see("#healed tr", "litigation")
		b.seeNo("#dead-letters", "")
		b.photograph("repaired")
		b.press("#healed button", "litigation")
		b.see("#panel .try[open]", "the court's records are offline")
	})
}

func TestEachFailedItemOpensItsOwnRequest(t *testing.T) {
	atBothWidths(t, func(w *world) {
		api := w.outside(func(out http.ResponseWriter, r *http.Request, healed bool) {
			switch {
			case strings.HasSuffix(r.URL.Path, "/lost"), strings.HasSuffix(r.URL.Path, "/torn") && !healed:
				http.Error(out, "no such document", http.StatusNotFound) // the same for both, so only the request tells them apart
			case strings.HasPrefix(r.URL.Path, "/v1/"):
				_, _ = io.WriteString(out, modelsReply)
			default:
				_, _ = io.WriteString(out, "Its text.")
			}
		})
		s := w.serve(Config{Graphs: example("map-reduce")})
		s.want(200, "degraded", `POST /v1/graphs/map-reduce/runs {"run_id": "r", "wait": true, "inputs": {"api": "`+api+`", "documents": ["one", "torn", "two", "lost", "three"]}}`)
		b := s.openAt("#/runs/r")
		for _, document := range []string{"lost", "torn"} {
			b.press("#dead-letters button", "each › "+document)
			b.see("#panel-title", document+" › fetch_archived")
			b.see("#panel .try[open]", api+"/archive/"+document)
			b.see("#failures tr", "each › "+document+" › fetch")
		}
		b.keys(kb.Escape)
		b.see(".lane", "2 of 5 items failed")
		b.press(`.opener[aria-label="Inside each"]`, "")
		b.press(`.opener[aria-label="Inside torn"]`, "")
		b.see(".lane:has(.attempt.failed)", "fetch_archived")
		b.see("#usage tr:last-child", "All models")
		b.see(`#usage tr:last-child [data-label="Tokens in"]`, "4,000")
		b.photograph("items")

		w.heal()
		b.press("#controls button", "Repair")
		b.see("#healed", "each › torn")
		b.see("#dead-letters", "each › lost")
		if b.holds(matching("#healed", "lost") + "||" + matching("#dead-letters", "torn")) {
			w.Error("the page mixes up what the repair has healed")
		}
	})
}

func TestEveryPassAndFailureOfALongLoopCanBeReached(t *testing.T) {
	atBothWidths(t, func(w *world) {
		s := w.serve(Config{Graphs: []*plan.Plan{compile(`
name: long
state: {n: {type: integer, reducer: sum}}
limits: {max_steps: 0}
start: fetch
nodes:
  fetch: {call: {func: work, with: {n: "${{ state.n }}", mood: "${{ state.n % 25 == 0 ? 'broken' : 'fine' }}"}}, next: count, fallback: cached}
  cached: {next: count}
  count: {set: {n: 1}, next: [{when: state.n < 400, to: fetch}, {else: end}]}`)}})
		s.want(200, `"status":"completed"`, `POST /v1/graphs/long/runs {"run_id": "r", "wait": true}`)
		b := s.open()
		b.see("#runs", "16 failures")
		b.press("#runs a", "r")
		b.see("#failures h2", "16")
		b.press("#failures .pager button", "Next")
		b.see("#failures tr:last-child", "Covered by cached")
		b.press("#failures tr:last-child button", "fetch, pass 376")
		b.see("#panel .try.failed dd", "375")
		b.see("#panel", "Fell back to cached")
		b.photograph("loop")

		b.press("#panel button", "All 400 runs of fetch")
		b.tabTo("#panel .pager input", "")
		b.keys("234" + kb.Enter)
		b.press("#panel .rows button", "fetch, pass 234")
		b.see("#panel .try.succeeded dd", "233")

		b.do(chromedp.Reload())
		b.see("#panel-title", "fetch, pass 234")
		b.press("#panel button", "Close")
		b.press("#timeline .pager button", "Last")
		b.see(".lane", "count, pass 400")
		b.tabTo("#timeline [type=checkbox]", "")
		b.keys(" ")
		b.await("only the failures", func() bool { return b.holds(`document.querySelectorAll(".lane").length === 16`) })
	})
}

// crashing is the store of a process that dies after its first commit.
type crashing struct{ store.Store }

func (crashing) Append(context.Context, store.Commit) error { return store.ErrStale }

// killRun leaves the run `r` killed, with an attempt under way.
func (w *world) killRun(label string) {
	doomed := runtime.New(runtime.Config{Store: crashing{w.store}, Funcs: map[string]runtime.Func{"work": w.work}})
	if _, err := doomed.Run(w.Context(), testGraphs()[0], runtime.Options{ID: "r", Label: label}); err == nil {
		w.Fatal("the run outlived its process")
	}
}

const anythingRunning = `document.querySelector("main .running")`

func TestAKilledRunShowsNothingAsRunning(t *testing.T) {
	needProgram(t, "dot")
	atBothWidths(t, func(w *world) {
		w.killRun("") // no server takes over what it did not start
		b := w.serve(Config{}).openAt("#/attention")
		b.press("#runs a", "r")
		b.see("#status", "killed")
		b.see("#standing", "nothing in it is running")
		b.see(".lane", "cut off")
		b.press(".step", "a")
		b.see("#panel .try", "Attempt 1: cut off")
		if b.holds(anythingRunning) {
			w.Error("something in a killed run shows as running")
		}
		b.photograph("killed")
		b.press("#controls button", "Resume")
		b.see("#panel .try.succeeded", "Attempt 1: succeeded")
		b.see(".walk", "resumed 1×")
	})
}

func TestAnAttemptBeforeATakeoverShowsAsCutOff(t *testing.T) {
	w := newWorld(t)
	w.killRun(admit.ServedLabel)
	b := w.serve(Config{}).openAt("#/runs/r?node=a")
	b.see("#status", "completed")
	b.see("#panel .try.cut-off", "Attempt 1: cut off")
	b.see("#panel .try.succeeded", "Attempt 1: succeeded")
}

func TestAnAttemptThatAForkCopiedShowsAsCutOff(t *testing.T) {
	s := newWorld(t).serve(Config{})
	s.want(200, "completed", `POST /v1/graphs/strict/runs {"run_id": "r", "wait": true}`)
	s.want(200, "stopped", `POST /v1/runs/r/fork {"at": 3, "id": "copy"}`) // 3 is the attempt's start
	b := s.openAt("#/runs/copy")
	b.see(".facts", "A fork of r")
	b.press(".lane button", "a")
	b.see("#panel .try", "Attempt 1: cut off")
	if b.holds(anythingRunning) {
		t.Error("an attempt of a stopped run shows as running")
	}
	b.press("#controls button", "Resume")
	b.see("#panel .try.succeeded", "Attempt 1: succeeded")
	b.see(".lane", "2 attempts, 1 cut off")
}

func TestWaitsAreOnTheTimeline(t *testing.T) {
	atBothWidths(t, func(w *world) {
		s := w.serve(Config{Graphs: []*plan.Plan{compile(`
name: patient
start: [nap, ask, again]
nodes:
  nap: {wait: 1h, next: end}
  ask: {interrupt: {message: "Well?"}, next: end}
  again: {call: {func: work, with: {mood: broken}}, retry: {max_attempts: 2, delay: 30m, max_delay: 1h, errors: [failed]}, next: end}`)}})
		s.want(202, "", `POST /v1/graphs/patient/runs {"run_id": "r"}`)
		b := s.openAt("#/runs/r")
		for _, node := range []string{"nap", "ask", "again"} {
			b.see(".lane:has(.wait):has(.state.waiting)", node)
		}
		b.press(".lane button", "again")
		b.see("#panel .note", "Set its next attempt for")
		b.photograph("waits")
		b.press("#controls button", "Stop")
		b.see("#status", "stopped")
		b.seeNo(".state.waiting", "nap")
	})
}

// The first approval is given while another call still runs, and the second once the run has paused.
func TestAModelsConversationAndItsApprovals(t *testing.T) {
	atBothWidths(t, func(w *world) {
		const usage = `"usage": {"prompt_tokens": 1000, "completion_tokens": 200}`
		api := w.outside(func(out http.ResponseWriter, r *http.Request, _ bool) {
			switch body := string(must(io.ReadAll(r.Body))); {
			case r.URL.Path == "/slow":
				w.holdUp(r)
			case strings.Contains(body, "tool_call_id"):
				fmt.Fprintf(out, `{"choices": [{"message": {"content": "One room is booked."}}], %s}`, usage)
			default:
				fmt.Fprintf(out, `{"choices": [{"message": {"tool_calls": [{"id": "1", "function": {"name": "slow"}},
					{"id": "2", "function": {"name": "book", "arguments": "{\"room\": \"small\"}"}},
					{"id": "3", "function": {"name": "book", "arguments": "{\"room\": \"<b>grand</b>\"}"}}]}}], %s}`, usage)
			}
		})
		s := w.serve(Config{Graphs: []*plan.Plan{compile(`
name: desk
state: {heard: string}
providers: {p: {base_url: "` + api + `", models: {m: {price: {input: 10, output: 50}}}}}
tools:
  slow: {http: {url: "` + api + `/slow"}}
  book: {parameters: {type: object, properties: {room: string}, required: [room]}, approve: true, result: "Booked ${{ args.room }}."}
start: ask
nodes:
  ask: {llm: {model: p/m, system: Be brief., prompt: Book., tools: [slow, book]}, set: {heard: "${{ result }}"}, next: end}`)}})
		s.want(202, "", `POST /v1/graphs/desk/runs {"run_id": "stay"}`)
		b := s.openAt("#/runs/stay")
		b.see(".question", "<b>grand</b>")
		b.see("#status", "running")
		b.see(".lane", "waiting for approval")
		s.want(200, `"approval":true`, "GET /v1/runs/stay")

		b.tabTo(".question:last-of-type :is(textarea, [type=text])", "")
		b.keys("Too dear.")
		b.press(".question:first-of-type button", "Approve")
		b.seeNo(".question", "small")
		close(w.open)
		b.see("#status", "paused")
		b.press(".lane button", "ask")
		b.see("#panel", "Call 2 (book) was approved.")
		b.photograph("approval")

		b.press(".question button", "Refuse")
		b.see("#outputs", "One room is booked.")
		b.see("#panel", "Call 3 (book) was refused")
		b.press("#panel details.try:not(:has(~ details.try.succeeded)).succeeded summary", "p/m")
		for _, said := range []string{"Be brief.", "Booked small.", "Too dear."} {
			b.see(".conversation .turn", said)
		}
		b.see(".turn.model", "Calls book with")
		b.see(".turn.model", "One room is booked.")
		b.see(`#usage [data-label="Cost"]`, "0.04")
		b.see(".lane", "2,400 tokens, cost 0.04")
		b.photograph("conversation")
	})
}

func TestTheViewerKeepsEveryDigit(t *testing.T) {
	b := newWorld(t).serve(Config{Graphs: []*plan.Plan{compile(`
name: ids
inputs: {id: integer}
state: {answer: integer}
start: ask
nodes:
  ask: {interrupt: {message: "Which?", data: "${{ inputs.id + 1 }}"}, returns: integer, set: {answer: "${{ result }}"}, next: end}`)}}).openAt("#/graphs/ids")
	b.tabTo(`[name="v.id"]`, "")
	b.keys("12345678901234567891" + kb.Enter)
	b.see(".question .value", "12345678901234567892")
	b.tabTo(`.question [name="v"]`, "")
	b.keys("12345678901234567893" + kb.Enter)
	b.see("#outputs", "12345678901234567893")
	b.see("#inputs", "12345678901234567891")
	b.press("header a", "Runs")
	b.see("#runs .inputs", "12345678901234567891")
}

func TestTheViewerWithoutGraphviz(t *testing.T) {
	s := newWorld(t).serve(Config{})
	s.want(200, "", `POST /v1/graphs/strict/runs {"run_id": "r", "wait": true}`)
	b := s.open()
	t.Setenv("PATH", "")
	b.press("#runs a", "r")
	b.see("#diagram", "Install Graphviz")
	b.press(".lane button", "a")
	b.see("#panel", "done")
}
