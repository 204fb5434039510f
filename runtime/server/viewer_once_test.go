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
		b.see("#start [role=alert]", "does not answer")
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

// awaitNews waits until the page has shown more of the busy run.
func (b *tab) awaitNews() {
	b.Helper()
	b.see("#failures h2", "")
	const heading = `document.querySelector("#failures h2").textContent`
	before := evaluate[string](b, heading)
	b.await("more failures", func() bool { return evaluate[string](b, heading) != before })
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

func TestAnAnswerThatComesTooLateSaysSo(t *testing.T) {
	w := newWorld(t)
	s := w.serve(Config{})
	s.want(200, "paused", `POST /v1/graphs/asks/runs {"run_id": "r", "wait": true}`)
	b := s.behind(func(out http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/resume") { // someone else is quicker
			s.want(200, "completed", `POST /v1/runs/r/resume {"answer": false, "wait": true}`)
		}
		server.ServeHTTP(out, r)
	}).openAt("#/runs/r")
	b.sayYes()
	b.see("#too-late", "Your answer to “<b>Ship?</b>” was not taken")
	b.see("#outputs", "false")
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

func (b *tab) sayYes() {
	b.Helper()
	b.tabTo(".question [type=radio]", "")
	b.keys(" " + kb.Enter)
}
