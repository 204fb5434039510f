package check

import (
	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/dsl/diag"
)

var shortLimit = Check{
	Code:     "short-limit",
	Severity: diag.Warning,
	Summary:  "A loop with a `wait` or an `interrupt` relies on the default of 25 steps.",
	Reason: "Polling and conversations often go round more often than that, and the run would fail with `step_limit` " +
		"after a dozen passes. Say how long it may go on.",
	Bad: `name: poll
start: ask
nodes:
  ask:
    http: {url: "https://example.com/job"}
    next:
      - when: result.done == true
        to: end
      - else: pause
  pause:
    wait: 10s
    next: ask
`,
	Good: `name: poll
limits: {max_steps: 720}
start: ask
nodes:
  ask:
    http: {url: "https://example.com/job"}
    next:
      - when: result.done == true
        to: end
      - else: pause
  pause:
    wait: 10s
    next: ask
`,
	run: checkShortLimits,
}

func checkShortLimits(p *pass) {
	if p.flow == nil || p.flawed || p.tree.Limits.MaxSteps.Given {
		return
	}
	told := false // one setting mends them all
	p.loops(func(id int, loop *flow.Level) {
		for _, member := range p.flow.Nodes(id) {
			if n := p.nodes[member]; !told && n.spec.Waits() && p.stepsToEnd()[p.flow.Start] <= DefaultMaxSteps {
				told = true
				p.report(p.head(loop).Name.Span, "the loop at `%s` waits, and the run fails after the default of %d steps", p.head(loop).name(), DefaultMaxSteps).
					note(n.Action.Kind.Span, "`%s` waits", n.name()).
					help("set `limits: {max_steps: ...}` to what it may need, or to 0 and give a `deadline`")
			}
		}
	})
}
