//go:build !race

package main

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestFromAMistakeToAFinishedRun(t *testing.T) {
	for name, size := range map[string][2]int64{"desktop": {1400, 850}, "phone": {390, 800}} {
		t.Run(name, func(t *testing.T) {
			v := newVisitor(t)
			v.do(chromedp.EmulateViewport(size[0], size[1]))
			v.open()
			fits := func(moment string) {
				t.Helper()
				v.photograph(name + "-" + moment)
				if v.holds(`[document, ` + v.viewer.expression + `].some(d => d && d.documentElement.scrollWidth > d.documentElement.clientWidth)`) {
					t.Errorf("%s: the page is wider than the screen", moment)
				}
			}
			v.see("#diagram svg", "pay_back")
			fits("start")

			v.typeAtEnd("  thank: {wait: 1s, next: end}" + kb.ArrowUp + kb.End + strings.Repeat(kb.Backspace, 3) + "thnak" + kb.Escape)
			v.see(".cm-lintRange-error", "thnak")
			v.see("#problem-list", "`thank`")
			v.see("#diagram-note", "last good version")
			v.see("#diagram.stale svg", "pay_back")
			fits("mistake")

			v.keys(strings.Repeat(kb.Backspace, 3) + "ank" + kb.Escape)
			v.see("#verdict", "No problems")
			v.seeNo(".cm-lintRange-error", "")
			v.see("#diagram:not(.stale) svg", "thank")

			v.press("#panes button", "Run")
			v.choose("#actions", "the shop is down")
			v.viewer.see("#diagram svg", "thank")
			fits("form")
			v.viewer.press("button", "Start") // the form has the scenario's input
			v.viewer.see(".question", "Refund order A-1001?")
			v.viewer.see(".step.fell-back", "find_order")
			fits("question")

			v.reload()
			v.viewer.see(".question", "Refund order A-1001?")
			v.answerYes()
			v.viewer.see("#status", "completed")
			v.viewer.see(".step.succeeded", "thank")
			v.viewer.see(".facts", "the shop is down")
			v.viewer.seeNo("#settings", "")
			fits("finished")
		})
	}
}

func (v *visitor) answerYes() {
	v.Helper()
	v.viewer.focus(`.question input[value="true"]`, "")
	v.keys(" ")
	v.viewer.press(".question button", "Send")
}

// What a browser cannot do for real, mocks can stand in for.
func TestEveryExampleStartsWithItsMocks(t *testing.T) {
	v := visit(t)
	for _, name := range exampleNames(t) {
		v.choose("#projects", name)
		v.press("#panes button", "Run")
		v.viewer.see("h1", name)
		v.viewer.press("#start button", "Start")
		v.await(name+" to complete or pause", v.viewer.find("#status", "completed")+" || "+v.viewer.find("#status", "paused"))
		v.photograph("run-" + name)
	}
}

func TestARunHasTheLastKeyThatWasTyped(t *testing.T) {
	v := visit(t, file{"say.graph.yaml", "name: say\nstart: a\nnodes: {a: {wait: 1s, next: end}}\noutputs:\n  said: old"})
	v.press("#panes button", "Run")
	v.viewer.see("#start button", "Start")
	v.typeAtEnd("")
	// From here on, the pause after a key never ends.
	v.holds(`window.setTimeout = (later, ms) => ms ? 0 : queueMicrotask(later)`)
	v.insert("er")
	v.see(".cm-line", "older")
	v.viewer.press("#start button", "Start")
	v.viewer.see("#outputs", "older")
}
