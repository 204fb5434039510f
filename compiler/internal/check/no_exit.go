package check

import (
	"slices"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/dsl/diag"
)

var noExit = Check{
	Code:     "no-exit",
	Severity: diag.Error,
	Summary:  "No choice of edges can finish a loop.",
	Reason: "The run could only go round until it fails. A loop finishes when an edge leads out of it, or when every " +
		"branch of a pass reaches `end`.",
	Bad: `name: revise
start: draft
nodes:
  draft:
    next: review
  review:
    call: {func: approve}
    next: draft
`,
	Good: `name: revise
start: draft
nodes:
  draft:
    next: review
  review:
    call: {func: approve}
    next:
      - when: result == true
        to: end
      - else: draft
`,
	run: checkNoExit,
}

func checkNoExit(p *pass) {
	p.loops(func(id int, loop *flow.Level) {
		if p.endless(id) {
			p.report(p.head(loop).Name.Span, "the loop of %s can never finish", p.nameList(p.flow.Nodes(id))).
				help("give one of its nodes a condition that leads out of the loop, or to `end`")
		}
	})
}

// endless reports whether a loop has no edge out, and cannot end once it is entered at some head.
func (p *pass) endless(loop int) bool {
	g := p.flow
	for _, id := range g.Nodes(loop) {
		for _, c := range g.Out[id] {
			if slices.ContainsFunc(p.choices[c].To, func(to int) bool { return !g.Holds(loop, to) }) {
				return false
			}
		}
	}
	if p.canEnd == nil {
		p.canEnd = g.CanEnd()
	}
	return slices.ContainsFunc(g.Levels[loop].Heads, func(head int) bool { return !p.canEnd[head] })
}

func (p *pass) stepsToEnd() []int {
	if p.steps == nil {
		p.steps = p.flow.StepsToEnd()
	}
	return p.steps
}
