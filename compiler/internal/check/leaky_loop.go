package check

import (
	"slices"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/dsl/diag"
)

var leakyLoop = Check{
	Code:     "leaky-loop",
	Severity: diag.Error,
	Summary:  "One fan-out names nodes both inside and outside its loop.",
	Reason: "Leaving a loop wins over repeating it, so the loop would stop after its first pass: a pager would keep " +
		"one page. Bring the outside node into the loop, or leave by a route of its own.",
	Bad: `name: pages
state:
  page: {type: integer, reducer: sum}
start: fetch
nodes:
  fetch:
    set: {page: 1}
    next: [store, fetch]
  store:
    next: end
`,
	Good: `name: pages
state:
  page: {type: integer, reducer: sum}
start: fetch
nodes:
  fetch:
    set: {page: 1}
    next: store
  store:
    next:
      - when: state.page < 3
        to: fetch
      - else: end
`,
	run: checkLeakyLoops,
}

func checkLeakyLoops(p *pass) {
	if p.flow == nil {
		return
	}
	for c, choice := range p.choices {
		// An outside node with an edge that is not seen here may lead back in.
		if inside, outside, ok := p.leak(choice); ok && !p.beforeLoose[outside] {
			in, out := p.nodes[inside], p.nodes[outside]
			p.report(p.routes[c].span(), "this fan-out both stays in its loop, for `%s`, and leaves it, for `%s`; leaving wins, so the loop would not repeat", in.name(), out.name()).
				note(out.Name.Span, "`%s` is outside the loop, as nothing leads back from it", out.name()).
				help("let `%s` lead back into the loop, or go to it only when the loop is done", out.name())
		}
	}
}

// leak returns two targets of a choice that are on different sides of a loop around it.
func (p *pass) leak(choice flow.Choice) (inside, outside int, ok bool) {
	if len(choice.To) < 2 || !p.flow.Reached(choice.From) {
		return 0, 0, false
	}
	depth := func(to int) int { return p.flow.Levels[p.flow.Common(choice.From, to)].Depth }
	byDepth := func(a, b int) int { return depth(a) - depth(b) }
	inside, outside = slices.MaxFunc(choice.To, byDepth), slices.MinFunc(choice.To, byDepth)
	return inside, outside, depth(inside) != depth(outside)
}
