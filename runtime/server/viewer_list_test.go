package server

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// seeRuns waits until the list has just these runs, in this order.
func (b *tab) seeRuns(ids string) {
	b.Helper()
	b.await("the runs "+ids, func() bool {
		return evaluate[string](b, `[...document.querySelectorAll("#runs td:first-child a")].map(a => a.textContent).join(" ")`) == ids
	})
}

func TestFindingRunsInTheViewer(t *testing.T) {
	atBothWidths(t, func(w *world) {
		s := w.serve(Config{Graphs: append(testGraphs(), chatGraph())})
		for _, start := range []string{
			`strict/runs {"run_id": "fine", "inputs": {"mood": "<i>Acme</i> & Sons"}`,
			`strict/runs {"run_id": "failed", "inputs": {"mood": "broken"}`,
			`lenient/runs {"run_id": "gap", "inputs": {"mood": "broken"}`,
			`asks/runs {"run_id": "question"`,
			`chat/runs {"run_id": "turn", "inputs": {"chat": "u-77"}`,
		} {
			s.send("POST /v1/graphs/" + start + `, "wait": true}`).Body.Close()
		}
		b := s.open()
		b.seeRuns("turn question gap failed fine")
		b.see("#runs .inputs", "<i>Acme</i> & Sons")
		b.photograph("runs")
		for text, found := range map[string]string{"quest": "question", "acme</i> &": "fine", "broken": "gap failed", "u-77": "turn", "100%": ""} {
			b.retype("#search", text)
			b.seeRuns(found)
		}

		b.retype("#search", "broken")
		b.tabTo("#filter-status", "")
		b.keys("d")
		b.seeRuns("gap")
		b.press("#runs a", "gap")
		b.see("#status", "degraded")
		b.do(chromedp.NavigateBack())
		b.seeRuns("gap")
		if !b.holds(`document.querySelector("#search").value === "broken" && document.querySelector("#filter-status").value === "degraded"`) {
			w.Error("Back has lost the search")
		}

		b.press("header a", "Needs a person")
		b.seeRuns("turn question gap failed")
		b.see("#runs", "1 question")
		b.see("#runs", "1 dead letter")

		b.press("header a", "Runs")
		b.press("#runs a", "turn")
		b.press("#thread", "u-77")
		b.seeRuns("turn")
	})
}

func TestBackKeepsThePlaceInTheList(t *testing.T) {
	atBothWidths(t, func(w *world) {
		s := w.serve(Config{})
		start := func(id string) { s.want(200, "", `POST /v1/graphs/strict/runs {"wait": true, "run_id": "`+id+`"}`) }
		for i := range 120 {
			start(fmt.Sprintf("r%03d", i))
		}
		b := s.open()
		const place = "document.activeElement.textContent + ' at ' + Math.round(document.activeElement.getBoundingClientRect().top)"
		thereAndBack := func(id string) {
			b.tabTo("#runs a", id)
			before := evaluate[string](b, place)
			b.keys(kb.Enter)
			b.see("#status", "completed")
			start("after-" + id)
			b.do(chromedp.NavigateBack())
			b.await("the focus on "+before, func() bool { return evaluate[string](b, place) == before })
		}

		thereAndBack("r075")
		b.press("#newer.primary", "") // the list has held still
		b.see("#runs tbody tr:first-child", "after-r075")
		b.press("a", "Older runs")
		thereAndBack("r025")
	})
}
