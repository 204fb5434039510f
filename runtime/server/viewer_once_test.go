package server

// Nothing is done twice, and nothing that a person does is lost.

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/store"
)

// behind puts a proxy before the site. Between is called with each request, and with what passes it on.
func (s *site) behind(between func(out http.ResponseWriter, r *http.Request, server http.Handler)) *site {
	server := httputil.NewSingleHostReverseProxy(must(url.Parse(s.url)))
	server.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	proxy := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) { between(out, r, server) }))
	s.Cleanup(proxy.Close)
	return &site{world: s.world, url: proxy.URL}
}

// counting counts the POSTs whose path ends in a text.
func (s *site) counting(ending string, count *atomic.Int32) *site {
	return s.behind(func(out http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, ending) {
			count.Add(1)
		}
		server.ServeHTTP(out, r)
	})
}

func (w *world) wantRuns(count int) {
	w.Helper()
	if runs := must(w.engine().Find(w.Context(), store.Query{Filter: store.Filter{Limit: 10}})); len(runs) != count {
		w.Errorf("there are %d runs, want %d", len(runs), count)
	}
}

func TestStartingTwiceMakesOneRun(t *testing.T) {
	atBothWidths(t, func(w *world) {
		b := w.serve(Config{}).openAt("#/graphs/strict")
		b.doubleClick("#start .primary", "Start", func() {})
		b.see("#status", "completed")
		w.wantRuns(1)

		b.do(chromedp.NavigateBack())
		b.tabTo("#start .primary", "Start")
		b.keys(kb.Enter + kb.Enter)
		b.see("#status", "completed")
		w.wantRuns(2) // the same inputs may be run again on purpose
	})
}

func TestStartingAgainAfterALostReplyFindsTheRun(t *testing.T) {
	atBothWidths(t, func(w *world) {
		var losing atomic.Bool
		losing.Store(true)
		b := w.serve(Config{}).behind(func(out http.ResponseWriter, r *http.Request, server http.Handler) {
			if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/runs") && losing.Load() {
				server.ServeHTTP(httptest.NewRecorder(), r)
				panic(http.ErrAbortHandler)
			}
			server.ServeHTTP(out, r)
		}).openAt("#/graphs/strict")
		b.press("#start .primary", "Start")
		b.see("#start [role=alert]", "No reply came")
		w.wantRuns(1)

		losing.Store(false)
		b.do(chromedp.Reload())
		b.press("#start .primary", "Start")
		b.see("#status", "completed")
		w.wantRuns(1)
	})
}

func TestADoubleClickOnResumeOnlyResumes(t *testing.T) {
	atBothWidths(t, func(w *world) {
		s := w.serve(Config{})
		s.want(202, "", `POST /v1/graphs/strict/runs {"run_id": "r", "inputs": {"mood": "slow"}}`)
		var posts atomic.Int32
		b := s.counting("", &posts).openAt("#/runs/r")
		const usable = "#controls button:not([aria-disabled])"
		b.doubleClick(usable, "Stop", func() { b.see(usable, "Resume") })
		b.doubleClick(usable, "Resume", func() { b.see(usable, "Stop") })
		b.see("#status", "running")

		b.press(usable, "Stop")
		b.press(usable, "Resume")
		b.see(usable, "Stop")
		b.keys(kb.Enter) // the focus has not moved on to Stop
		close(w.open)
		b.see("#status", "completed")
		if posts.Load() != 4 {
			w.Errorf("four presses sent %d requests", posts.Load())
		}
	})
}

// busyGraph has a question open, while a loop goes round for ever and fails each time.
const busyGraph = `
name: busy
state: {rounds: {type: integer, reducer: sum}}
limits: {max_steps: 0}
start: [first, second, ask, again]
nodes:
  first: {call: {func: work, with: {note: Words to select}}, next: end}
  second: {call: {func: work}, next: end}
  ask: {interrupt: {message: "Why?"}, returns: string, next: end}
  again: {call: {func: work, with: {mood: broken}}, next: rest, fallback: rest}
  rest: {wait: 20ms, set: {rounds: 1}, next: [{when: state.rounds > 0, to: again}, {else: end}]}`

// awaitNews waits until the page has shown more of the busy run, in its lists and in its diagram.
func (b *tab) awaitNews() {
	b.Helper()
	for _, selector := range []string{"#failures h2", "#diagram svg"} {
		b.see(selector, "")
		text := matching(selector, "") + ".textContent"
		before := evaluate[string](b, text)
		b.await("news in "+selector, func() bool { return evaluate[string](b, text) != before })
	}
}

func TestNoClickIsLostWhileEventsFlow(t *testing.T) {
	needProgram(t, "dot")
	atBothWidths(t, func(w *world) {
		s := w.serve(Config{Graphs: []*plan.Plan{compile(busyGraph)}})
		s.want(202, "", `POST /v1/graphs/busy/runs {"run_id": "r"}`)
		var gate sync.Mutex
		var atGate atomic.Int32
		b := s.behind(func(out http.ResponseWriter, r *http.Request, server http.Handler) {
			if strings.HasSuffix(r.URL.Path, "/diagram") {
				atGate.Add(1)
				gate.Lock()
				defer gate.Unlock()
				defer atGate.Add(-1)
			}
			server.ServeHTTP(out, r)
		}).openAt("#/runs/r")
		b.see("#failures .pager", "") // from here on the page's top keeps its height
		b.see("#timeline .pager", "")
		for click := range 40 {
			node, selector := []string{"first", "second"}[click%2], []string{".lane button", ".step"}[click/2%2]
			b.clickAt(b.aimAt(selector, node), 1, func() {})
			b.see("#panel-title", node)
		}

		// A new diagram comes just while the button is down.
		gate.Lock()
		open := sync.OnceFunc(gate.Unlock)
		defer open()
		w.await("a request for the diagram", func() bool { return atGate.Load() > 0 })
		b.clickAt(b.aimAt(".step", "first"), 1, func() {
			b.holds("performance.clearResourceTimings()")
			open()
			w.await("the diagram", func() bool { return b.holds(`performance.getEntries().some(e => e.name.includes("/diagram"))`) })
			time.Sleep(300 * time.Millisecond) // for a page that would draw it now
		})
		b.see("#panel-title", "first")
	})
}

func TestScrollingSelectionAndFocusStayWhileEventsFlow(t *testing.T) {
	needProgram(t, "dot")
	atBothWidths(t, func(w *world) {
		s := w.serve(Config{Graphs: []*plan.Plan{compile(busyGraph)}})
		s.want(202, "", `POST /v1/graphs/busy/runs {"run_id": "r"}`)
		b := s.openAt("#/runs/r?node=first")
		b.see("#timeline .pager", "")
		b.see("#failures .pager", "")
		stays := func(what, expression string) {
			before := evaluate[string](b, expression)
			b.awaitNews()
			if after := evaluate[string](b, expression); after != before || before == "" {
				w.Errorf("%s was %q, and is %q", what, before, after)
			}
		}

		b.tabTo(`.question [name="v"]`, "")
		b.keys("Because" + kb.ArrowLeft)
		stays("the typed text", "document.activeElement.value + document.activeElement.selectionStart")

		b.tabTo(".step", "second")
		stays("the focus", "document.activeElement.dataset.node ?? ''")

		b.tabTo(".lane button", "again, pass 9")
		stays("the place on the screen", "scrollY > 0 ? document.activeElement.title + Math.round(document.activeElement.getBoundingClientRect().top) : ''")

		b.see("#panel .text", "Words to select")
		b.holds("getSelection().selectAllChildren(" + matching("#panel .text", "Words to select") + ")")
		stays("the selection", "String(getSelection())")
	})
}

func TestAnsweringOneQuestionKeepsWhatIsTypedInTheOthers(t *testing.T) {
	atBothWidths(t, func(w *world) {
		s := w.serve(Config{Graphs: []*plan.Plan{compile(`
name: survey
state: {answers: {type: array, reducer: append}}
start: ask
nodes:
  ask: {foreach: "['Ann', 'Bo', 'Cy']", concurrency: 3, interrupt: {message: "And ${{ item }}?"}, returns: string, set: {answers: ["${{ result }}"]}, next: end}`)}})
		s.want(200, "paused", `POST /v1/graphs/survey/runs {"run_id": "r", "wait": true}`)
		b := s.openAt("#/runs/r")
		for i, text := range []string{"first", "second", "third"} {
			b.tabTo(fmt.Sprintf(`.question:nth-of-type(%d) [name="v"]`, i+1), "")
			b.keys(text)
		}
		// The next question moves under the pointer, and the second click must not answer it.
		b.doubleClick(".question:nth-of-type(1) .primary", "", func() { b.seeNo(".question", "Ann") })
		b.press(".question:nth-of-type(2) .primary", "")
		b.seeNo(".question", "Cy")
		b.see(".question", "Bo")

		b.do(chromedp.Reload())
		b.press(".question .primary", "")
		b.see("#outputs ol", "firstsecondthird")
	})
}

// longQuestions asks again after a pause. Each question is longer than a screen.
const longQuestions = `
name: review
state: {round: {type: integer, reducer: sum}}
start: ask
nodes:
  ask:
    interrupt: {message: "Publish draft ${{ state.round + 1 }}?", data: "${{ repeat('A line.\\n', 90) }}"}
    returns: string
    set: {round: 1}
    next: rest
  rest: {wait: 700ms, next: [{when: state.round < 9, to: ask}, {else: end}]}`

// seeOnScreen waits for an element whose top is in view.
func (b *tab) seeOnScreen(selector, text string) {
	b.Helper()
	b.see(selector, text)
	b.await(text+" on the screen", func() bool {
		return b.holds("(top => top >= 0 && top < innerHeight)(" + matching(selector, text) + "?.getBoundingClientRect().top)")
	})
}

func TestAPersonSeesWhatCameOfAnAnswer(t *testing.T) {
	atBothWidths(t, func(w *world) {
		s := w.serve(Config{Graphs: []*plan.Plan{compile(longQuestions)}})
		s.want(200, "paused", `POST /v1/graphs/review/runs {"run_id": "r", "wait": true}`)
		someoneElseAnswers := func() { s.send(`POST /v1/runs/r/resume {"answer": "theirs", "wait": true}`).Body.Close() }
		var isSlower, losesReply atomic.Bool
		b := s.behind(func(out http.ResponseWriter, r *http.Request, server http.Handler) {
			if isAnswer := strings.HasSuffix(r.URL.Path, "/resume"); isAnswer && isSlower.Swap(false) {
				someoneElseAnswers()
			} else if isAnswer && losesReply.Load() {
				server.ServeHTTP(httptest.NewRecorder(), r)
				panic(http.ErrAbortHandler)
			}
			server.ServeHTTP(out, r)
		}).openAt("#/runs/r")
		write := func(draft, text string) {
			b.see(".question", draft)
			b.retype(".question textarea", text)
		}

		write("draft 1", "Shorter.")
		b.press(".question .primary", "")
		b.seeOnScreen(".receipt", "Your answer was taken")
		b.seeOnScreen(".question h2", "draft 2")

		isSlower.Store(true)
		write("draft 2", "Too late.")
		b.press(".question .primary", "")
		b.seeOnScreen(".receipt", "Your answer was not taken")
		b.see(".receipt pre", "Too late.")

		write("draft 3", "Half writ")
		someoneElseAnswers()
		b.seeOnScreen(".receipt", "Your answer was not sent")
		b.see(".receipt pre", "Half writ")

		losesReply.Store(true)
		write("draft 4", "Lost.")
		b.press(".question .primary", "")
		b.seeOnScreen(".receipt", "No reply came to your answer")
		b.see(".question", "draft 5")
		b.photograph("receipts")
		b.press(".lane button", "ask, pass 4")
		b.see("#panel .try[open]", "Lost.")
	})
}

// A browser has six connections to a server, for all its tabs.
func TestEightTabsFollowLiveRuns(t *testing.T) {
	w := newWorld(t)
	s := w.serve(Config{})
	tabs := []*tab{s.open()}
	for i := range 8 {
		s.want(202, "", fmt.Sprintf(`POST /v1/graphs/strict/runs {"run_id": "r%d", "inputs": {"mood": "slow"}}`, i))
		b := tabs[0].another(fmt.Sprint("#/runs/r", i))
		b.see("#status", "running")
		tabs = append(tabs, b)
	}
	close(w.open)
	for _, b := range tabs {
		b.see(".badge", "completed")
	}
}

func TestAPageOpenedWhileTheServerIsAwayFillsWhenItIsBack(t *testing.T) {
	atBothWidths(t, func(w *world) {
		s := w.serve(Config{})
		s.want(202, "", `POST /v1/graphs/strict/runs {"run_id": "hung", "inputs": {"mood": "slow"}}`)
		b := s.open()
		for _, page := range []struct{ link, text, selector, shows string }{
			{"#runs a", "hung", "#status", "running"},
			{"h1 a", "strict", "#start .primary", "Start"},
			{"header a", "Graphs", "#graphs", "lenient"},
			{"header a", "Runs", "#runs", "hung"},
		} {
			b.tabTo(page.link, page.text)
			s.shutDown()
			b.keys(kb.Enter)
			b.see("#notice:not([hidden])", "does not answer")
			s = w.serveAt(strings.TrimPrefix(s.url, "http://"), Config{})
			b.see(page.selector, page.shows)
			b.see("#notice[hidden]", "")
		}
	})
}
