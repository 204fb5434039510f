package server

// A graph's page, in Chromium.

import (
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

const ordering = `name: order
description: Packs <b>one</b> order.
inputs:
  customer: {type: string, description: Who ordered}
  boxes: {type: integer, default: 2}
start: pack
nodes:
  pack: {call: {func: work, with: {for: "${{ inputs.customer }}", boxes: "${{ inputs.boxes }}"}}, timeout: 7m, next: end}
outputs: {edition: first}
`

// edited gives the graph `order` with each first text of a pair replaced by the second.
func edited(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(ordering) }

func TestAGraphsPageFollowsItsFileAndKeepsWhatIsTyped(t *testing.T) {
	needProgram(t, "dot")
	atBothWidths(t, func(w *world) {
		s := w.watch(Config{}, "shop/order.graph.yaml", ordering)
		b := s.openAt("#/graphs")
		b.press("#graphs a", "order")
		b.see("#description", "Packs <b>one</b> order.")
		b.see("#diagram .step", "pack")
		b.see("#start", "Who ordered")
		b.see("#faults", "1 single point of failure")
		b.see("#faults td", "1 × 7m")
		b.see("#recent", "no runs yet")
		b.see("#diagnostics[hidden]", "")
		b.photograph("graph")
		b.tabTo(`[name="v.customer"]`, "")
		b.keys("Ann Lee" + strings.Repeat(kb.ArrowLeft, len(" Lee")))

		// Characters of two UTF-16 units come before the mistake, and must not shift its mark.
		s.save("shop/order.graph.yaml", edited("timeout: 7m, next: end", "description: 📦<img src=x>, next: edn", "first", "second"))
		b.see("#diagnostics [role=status]", "1 error. New runs use the last good plan")
		b.see("#diagnostics li", "shop/order.graph.yaml:8:")
		b.see("#diagnostics pre", "📦<img src=x>")
		b.see("#diagnostics p", "Help: did you mean end?")
		if marked := evaluate[string](b, `document.querySelector("#diagnostics mark").textContent`); marked != "edn" {
			w.Errorf("%q is marked", marked)
		}
		b.see("#start h2", "last good plan")
		b.see("#faults td", "1 × 7m")
		b.photograph("graph-broken")
		b.keys("e")

		s.save("shop/order.graph.yaml", edited("<b>one</b>", "an", "pack", "wrap", "7m", "9m", "default: 2}", "default: 3}\n  gift: {type: string, default: none}"))
		b.see("#diagnostics [role=status]", "1 warning. The graph can run.")
		b.see("#description", "Packs an order.")
		b.see("#diagram .step", "wrap")
		b.see("#faults td", "1 × 9m")
		b.see(`[name="v.gift"]`, "")
		b.photograph("graph-mended")
		b.keys("tte")
		b.press("#start .primary", "Start")
		b.see("#status", "completed")
		s.want(200, `"inputs":{"boxes":3,"customer":"Annette Lee","gift":"none"}`, "GET /v1/runs")

		b.press("h1 a", "order")
		b.see("#recent tr", "Annette Lee")
		s.want(200, "", `POST /v1/graphs/order/runs {"wait": true, "inputs": {"customer": "Bob"}}`)
		b.see("#recent tr", "Bob")
		b.press("#recent a", "All its runs")
		b.see("#filter-graph :checked", "order")
	})
}

func TestAGraphsPageStartsTheLastGoodPlan(t *testing.T) {
	s := newWorld(t).watch(Config{}, "a.yaml", ordering)
	s.save("a.yaml", edited("next: end", "next: edn", "first", "second"))
	b := s.openAt("#/graphs")
	b.see("#graphs tr", "1 error: runs its last good plan")
	b.press("#graphs a", "order")
	b.tabTo(`[name="v.customer"]`, "")
	b.keys("Ann")
	b.press("#start .primary", "Start")
	b.see("#status", "completed")
	b.see("#outputs", "first")
}

func TestAGraphsPageOutlivesItsFile(t *testing.T) {
	atBothWidths(t, func(w *world) {
		s := w.watch(Config{})
		b := s.openAt("#/graphs")
		b.see("#graphs", "no graphs")
		s.save("a.yaml", edited("next: end", "next: edn"))
		b.see("#graphs tr", "1 error: cannot run")
		b.press("#graphs a", "order")
		b.see("#diagnostics [role=status]", "1 error. The graph cannot run.")
		b.seeNo("#start", "")
		b.photograph("graph-never-good")

		s.save("a.yaml", ordering)
		b.tabTo(`[name="v.customer"]`, "")
		b.keys("Ann")
		s.save()
		b.see("#diagnostics [role=status]", "no graph of this name")
		b.seeNo("#start", "")

		// The file comes back under another name, and with another input.
		s.save("b.yaml", edited("inputs.boxes", "inputs.crates", "boxes: {type", "crates: {type"))
		b.see(`[name="v.crates"]`, "")
		b.press("#start .primary", "Start")
		b.see("#status", "completed")
		s.want(200, `"inputs":{"crates":2,"customer":"Ann"}`, "GET /v1/runs")
	})
}

func TestAGraphsPageDrawsAgainAfterADiagramThatFailed(t *testing.T) {
	needProgram(t, "dot")
	s, path := newWorld(t).watch(Config{}, "a.yaml", ordering), os.Getenv("PATH")
	b := s.openAt("#/graphs")
	t.Setenv("PATH", "")
	b.press("#graphs a", "order")
	b.see("#diagram", "Install Graphviz")
	t.Setenv("PATH", path)
	s.save("a.yaml", edited("pack", "wrap"))
	b.see("#diagram .step", "wrap")
}

func TestAGraphThatCannotBeStartedStillShowsItsInputs(t *testing.T) {
	atBothWidths(t, func(w *world) {
		b := w.serve(Config{}).openAt("#/graphs/shell")
		b.see("#start li", `mood string, by default "fine"`)
		b.see("#start", "--allow-exec")
		b.seeNo("#start form", "")
		b.photograph("graph-refused")
	})
}
