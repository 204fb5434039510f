package check

import (
	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/dsl/diag"
)

var loopBreak = Check{
	Code:     "loop-break",
	Severity: diag.Warning,
	Summary:  "One branch can leave a loop in a pass in which another asks to repeat it.",
	Reason: "Leaving wins, so the other branch's request is dropped without a trace. Merge the branches, and decide " +
		"in one place.",
	Bad: `name: revise
start: draft
nodes:
  draft:
    next: [legal, style]
  legal:
    call: {func: check_legal}
    next:
      - when: result == true
        to: publish
      - else: draft
  style:
    call: {func: check_style}
    next:
      - when: result == true
        to: publish
      - else: draft
  publish:
    next: end
`,
	Good: `name: revise
state:
  legal_ok: boolean
  style_ok: boolean
start: draft
nodes:
  draft:
    next: [legal, style]
  legal:
    call: {func: check_legal}
    set: {legal_ok: "${{ result }}"}
    next: decide
  style:
    call: {func: check_style}
    set: {style_ok: "${{ result }}"}
    next: decide
  decide:
    next:
      - when: state.legal_ok && state.style_ok
        to: publish
      - else: draft
  publish:
    next: end
`,
	run: checkLoopBreaks,
}

func checkLoopBreaks(p *pass) {
	p.loops(func(id int, loop *flow.Level) {
		fanOut := p.flow.Breaks[id]
		if fanOut == flow.None {
			return
		}
		var leaver *node
		var exit int
		for _, from := range p.flow.Nodes(id) {
			for _, c := range p.flow.Out[from] {
				if _, _, leaks := p.leak(p.choices[c]); leaks {
					return // leaky-loop says more
				}
				for _, to := range p.choices[c].To {
					if !p.flow.Holds(id, to) && p.beforeLoose[to] {
						return
					} else if !p.flow.Holds(id, to) && leaver == nil {
						leaver, exit = p.nodes[from], c
					}
				}
			}
		}
		f := p.report(p.head(loop).Name.Span, "in the loop at `%s`, one branch can leave while another asks to repeat, and leaving wins", p.head(loop).name()).
			note(p.routes[exit].span(), "`%s` can leave the loop", leaver.name())
		p.noteFanOut(f, fanOut).help("merge the branches in one node, and let that decide whether to repeat or leave")
	})
}
