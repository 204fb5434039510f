//go:build !race

package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/systeminfo"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// It ends with the target of an edge, for a test to type on.
const twoWaits = `name: waits
start: first
nodes:
  second: {wait: 2s, next: end}
  first:
    wait: 1s
    next: second`

func TestCompletionAndHover(t *testing.T) {
	v := visit(t, file{"waits.graph.yaml", strings.TrimSuffix(twoWaits, "second")})
	v.see("#verdict", "error")
	v.typeAtEnd("sec")
	v.see(".cm-tooltip-autocomplete [aria-selected]", "second")
	v.photograph("completion")
	// A list that has only just opened ignores keys, but not the mouse.
	v.do(chromedp.Click(".cm-tooltip-autocomplete [aria-selected]"))
	v.see(".cm-line", "next: second")
	v.see("#verdict", "No problems")

	v.pointAt("wait")
	v.see(".cm-lsp-hover-tooltip", "duration")
}

func TestTypingAGraphOfOnesOwn(t *testing.T) {
	v := visit(t)
	v.choose("#projects", "Your own graph")
	v.fill(".cm-content", "name: mine\nstart: hello\nnodes:")
	listIsReady := func(word string) {
		v.see(".cm-tooltip-autocomplete [aria-selected]", word)
		time.Sleep(200 * time.Millisecond) // a list that has only just opened ignores keys
	}
	// kb.Enter would type its line break even after the editor has taken the key.
	onNewLine := func(text string) {
		must(chromedp.Call(v.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "Enter", WindowsVirtualKeyCode: 13, Text: "\r"}))
		v.keys(text)
	}
	v.typeAtEnd("")
	onNewLine("hello:" + kb.Escape)
	onNewLine("next: end")
	listIsReady("end")
	onNewLine("wai")
	listIsReady("wait")
	v.keys(kb.Tab)
	v.see(".cm-focused .cm-activeLine", "    wait")
	v.see(".cm-line", "    next: end")

	v.fill(".cm-content", twoWaits)
	v.press("#add", "")
	v.keys("waits.test.yaml" + kb.Enter)
	v.see(".cm-line", "graph: my.graph.yaml")
	v.see("#verdict", "No problems")
}

// pointAt rests the mouse on the first key of a name.
func (v *visitor) pointAt(key string) {
	v.Helper()
	at := evaluate[[2]float64](v, `(r => [r.x + r.width / 2, r.y + r.height / 2])(
		[...document.querySelectorAll(".cm-line span")].find(e => e.textContent === `+quote(key)+`).getBoundingClientRect())`)
	v.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, at[0], at[1]))
}

func TestTabLeavesTheEditorAndLeadsToAProblem(t *testing.T) {
	v := visit(t, file{"notes.txt", "Nothing."}, file{"waits.graph.yaml", twoWaits + "x\n"})
	v.see("#problem-list", "waits.graph.yaml:7")
	v.focus(".cm-content", "")
	v.keys(kb.Tab)
	v.see("#problem-list button:focus", "`secondx`")
	v.keys(kb.Enter)
	v.see(".cm-focused .cm-activeLine", "next: secondx")
}

func exampleNames(t *testing.T) (names []string) {
	for _, graph := range must(filepath.Glob("../../examples/*/*.graph.yaml")) {
		if name := filepath.Base(filepath.Dir(graph)); filepath.Base(graph) == name+".graph.yaml" {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		t.Fatal("there are no examples")
	}
	return names
}

func TestEveryExampleIsCleanAndDrawnAndItsScenariosPass(t *testing.T) {
	v := visit(t)
	for _, name := range exampleNames(t) {
		v.choose("#projects", name)
		v.press("#panes button", "Diagram")
		v.see("#diagram:not(.stale) svg", name)
		v.photograph("example-" + name)
		v.press("#panes button", "Faults")
		v.see("#faults h3", name)
		v.photograph("faults")
		v.press("#panes button", "Scenarios")
		v.press("#test", "")
		v.see("#tally.good", "passed, 0 failed")
		v.see("#report", name+".test.yaml")
		v.see("#verdict", "No problems")
	}
}

func TestFilesSeeEachOther(t *testing.T) {
	v := visit(t, file{"outer.graph.yaml", "name: outer\nstart: a\nnodes:\n  a: {graph: {file: parts/inner.graph.yaml}, next: end}\n"})
	v.see("#problem-list", "does not exist")
	v.press("#add", "")
	v.keys("../inner.graph.yaml" + kb.Enter)
	v.see("#name-error", "cannot start with a dot")
	v.fill("#new-name", " parts/inner.graph.yaml ")
	v.keys(kb.Enter)
	v.see("#verdict", "No problems")
	v.see("#diagram svg", "inner")

	// The language server has no text file open, and must read it again all the same.
	v.fill(".cm-content", "name: inner\nstart: a\nnodes:\n  a: {interrupt: {message: '${{ file(\"ask.txt\") }}'}, next: end}\n")
	v.see("#problem-list", "ask.txt")
	v.press("#add", "")
	v.keys("parts/ask.txt" + kb.Enter)
	v.see("#verdict", "No problems")
	v.typeAtEnd("${{ nobody }}?")
	v.see(".cm-lintRange-error", "nobody")

	v.press("#remove", "")
	v.see("#problem-list", "does not exist")
}

func TestScenariosAreCheckedAndTheirFailuresShown(t *testing.T) {
	v := visit(t, file{"waits.test.yaml", "graph: waits.graph.yaml\ntests:\n  - name: it skips\n    expect:\n      skipped:\n        - secon"}, file{"waits.graph.yaml", twoWaits})
	v.see(".cm-lintRange-error", "secon")
	v.typeAtEnd("d")
	v.see("#verdict", "No problems")
	v.press("#panes button", "Scenarios")
	v.press("#test", "")
	v.see("#tally.alarm", "1 scenario: 0 passed, 1 failed")
	v.see("#report", "FAIL  it skips")
	v.photograph("scenarios")
	v.fill(".cm-content", "graph: waits.graph.yaml\ntests:\n  - {name: it completes, expect: {status: completed}}\n")
	v.see("#tally.good", "1 passed")
}

func TestWhatWasTypedIsKept(t *testing.T) {
	v := visit(t)
	v.typeAtEnd("# mine")
	v.choose("#projects", "vendor-race")
	v.see(".cm-line", "name: vendor-race")
	v.reload()
	v.see(".cm-line", "name: vendor-race")
	v.choose("#projects", "A first graph (edited)")
	v.typeAtEnd("!")
	v.see(".cm-line", "# mine!")

	v.refuses.Store(true)
	v.press("#reset", "")
	v.typeAtEnd("!")
	v.see(".cm-line", "# mine!!")
	v.refuses.Store(false)
	v.press("#reset", "")
	v.seeNo("#reset", "")
	v.typeAtEnd("# anew")
	v.see(".cm-line", "# anew")
	v.seeNo(".cm-line", "# mine")
}

func TestMarkupStaysText(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)><b>bold</b> ![a](x) & "so"`
	graph := fmt.Sprintf("name: marked\ndescription: %[1]q\nstart: ask\nnodes:\n  ask:\n    description: %[1]q\n    interrupt: {message: %[1]q}\n"+
		"    returns: string\n    next:\n      - {when: result == '<b>bold</b>', to: end}\n      - else: stop\n  stop: {fail: No}\n", markup)
	tests := fmt.Sprintf("graph: m.graph.yaml\ntests:\n  - {name: %q, mocks: {ask: {result: nothing}}, expect: {status: completed}}\n", markup)
	v := visit(t, file{"m.graph.yaml", graph}, file{"m.test.yaml", tests})
	isText := func(d document, selector, text string) {
		t.Helper()
		d.see(selector, text)
		if v.holds(d.expression + `.querySelector("b, img[src]")`) {
			t.Errorf("in %s, text became part of the page", selector)
		}
	}
	isText(v.document, "#diagram", "<b>bold</b>")
	v.pointAt("ask")
	isText(v.document, ".cm-lsp-hover-tooltip", markup)
	v.press("#panes button", "Scenarios")
	v.press("#test", "")
	isText(v.document, "#report", markup)
	v.press("#panes button", "Run")
	isText(v.document, "#actions", markup)
	v.viewer.press("button", "Start")
	isText(v.viewer, ".question", markup)
	v.typeAtEnd("<b>bold</b>: 1")
	isText(v.document, "#problem-list", "<b>bold</b>")
}

func TestAWorkerThatHangsOrCrashesIsReported(t *testing.T) {
	v := newVisitor(t)
	must(chromedp.Call(v.ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: `
		Worker = class extends Worker {
			constructor(url, options) { super(url, options); if (url.includes("program")) window.checker = this; }
		}`}))
	v.open(file{"waits.graph.yaml", twoWaits})
	for trouble, cause := range map[string]string{
		"is not answering": `checker.terminate()`,
		"has crashed":      `checker.postMessage({channel: "calls", text: "no JSON"})`,
	} {
		v.holds(cause)
		v.typeAtEnd("x")
		v.see("#notices", trouble)
		v.press("#notices button", "Restart")
		v.see("#problem-list", "`secondx`")
		v.typeAtEnd(kb.Backspace)
		v.see("#verdict", "No problems")
		v.seeNo("#notices p", "")
	}
}

// BenchmarkCheck measures in the page, from a key's event to the new list of problems. The key makes a
// mistake in a graph of 100 nodes, or mends it. CPU time is that of the page and its workers.
func BenchmarkCheck(b *testing.B) {
	var graph strings.Builder
	graph.WriteString("name: chain\ninputs: {api: string, level: integer}\nstate:\n  found: {type: array, reducer: append}\noutputs: {found: '${{ state.found }}'}\nstart: n0\nnodes:")
	for i := range 100 {
		fmt.Fprintf(&graph, `
  n%d:
    if: inputs.level > %[1]d
    http: {url: "${{ inputs.api }}/items/%[1]d"}
    retry: {max_attempts: 3}
    set: {found: ["${{ result }}"]}
    next: n%d`, i, i+1)
	}
	v := visit(b, file{"chain.graph.yaml", strings.Replace(graph.String(), "n100", "end", 1)})
	v.see("#verdict", "No problems")
	v.see("#diagram", "n99")
	v.typeAtEnd("")
	v.holds(`addEventListener("keydown", (key) => {
		window.checked = new Promise((resolve) => {
			new MutationObserver((_, observer) => { observer.disconnect(); resolve(performance.now() - key.timeStamp); })
				.observe(document.querySelector("#verdict"), {childList: true});
		});
	}, true)`)
	cpuSeconds := func() (seconds float64) {
		for _, process := range must(chromedp.CallBrowser(v.ctx, systeminfo.GetProcessInfo, struct{}{})).ProcessInfo {
			if process.Type == "renderer" {
				seconds += process.CPUTime
			}
		}
		return seconds
	}
	before, keys := cpuSeconds(), 0
	var total, worst float64
	for b.Loop() {
		v.keys([]string{"1", kb.Backspace}[keys%2])
		ms := evaluate[float64](v, "checked")
		keys, total, worst = keys+1, total+ms, max(worst, ms)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(total/float64(keys), "ms/change")
	b.ReportMetric(worst, "worst-ms")
	b.ReportMetric((cpuSeconds()-before)*1000/float64(keys), "cpu-ms/change")
}
