package check

import (
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

var deadEdge = Check{
	Code:     "dead-edge",
	Severity: diag.Warning,
	Summary:  "A condition is constant, or repeats one above it.",
	Reason:   "The first condition that holds wins, so some route can never be taken.",
	Bad: `name: triage
inputs:
  score: number
start: sort
nodes:
  sort:
    next:
      - when: inputs.score > 0.8
        to: publish
      - when: inputs.score > 0.8
        to: revise
      - else: end
  publish: {next: end}
  revise: {next: end}
`,
	Good: `name: triage
inputs:
  score: number
start: sort
nodes:
  sort:
    next:
      - when: inputs.score > 0.8
        to: publish
      - when: inputs.score > 0.5
        to: revise
      - else: end
  publish: {next: end}
  revise: {next: end}
`,
	run: checkDeadEdges,
}

func checkDeadEdges(p *pass) {
	for _, n := range p.nodes {
		p.reportConstant(n.If, "so the `if` does nothing", "so the node is always skipped")
		for _, edge := range n.edges() {
			if edge == nil {
				continue
			}
			seen := map[string]*dsl.Expr{}
			for _, r := range edge.Routes {
				if p.reportConstant(r.When, "so the routes below it are never taken", "so its route is never taken") || len(edge.Routes) < 3 {
					continue
				}
				text := r.When.Parsed.Canonical()
				if earlier := seen[text]; earlier != nil {
					p.report(r.When.Span, "this condition repeats an earlier one, so its route is never taken").
						note(earlier.Span, "the earlier one wins").help("change it; or to take both routes, list their targets under one `to`")
				} else {
					seen[text] = r.When
				}
			}
		}
	}
}

// reportConstant reports a constant condition, and returns whether there is no more to say of it.
func (p *pass) reportConstant(condition *dsl.Expr, ifTrue, ifFalse string) (done bool) {
	if condition == nil || condition.Parsed == nil {
		return true
	}
	value, constant := condition.Parsed.Constant()
	if holds, ok := value.(bool); constant && ok {
		effect := ifFalse
		if holds {
			effect = ifTrue
		}
		p.report(condition.Span, "this condition is always %t, %s", holds, effect).help("make it depend on an input, the state or a result, or remove it")
	}
	return constant
}
