package check

import "github.com/graphc/graphc/dsl/diag"

var stepLimit = Check{
	Code:     "step-limit",
	Severity: diag.Error,
	Summary:  "Even the shortest run takes more steps than `max_steps`.",
	Reason: "Every run would fail with `step_limit`. A graph with a loop has a limit of 25 steps unless it gives its " +
		"own.",
	Bad: `name: article
limits: {max_steps: 2}
start: draft
nodes:
  draft: {next: review}
  review: {next: publish}
  publish: {next: end}
`,
	Good: `name: article
limits: {max_steps: 3}
start: draft
nodes:
  draft: {next: review}
  review: {next: publish}
  publish: {next: end}
`,
	run: checkStepLimit,
}

// DefaultMaxSteps is the step limit of a graph with a loop that gives none.
const DefaultMaxSteps = 25

func checkStepLimit(p *pass) {
	if p.flow == nil {
		return
	}
	switch given := p.tree.Limits.MaxSteps; {
	case given.Given:
		if steps := p.stepsToEnd()[p.flow.Start]; given.Value > 0 && steps > given.Value {
			p.report(given.Span, "even the shortest run takes %d steps, and `max_steps` is %d", steps, given.Value).
				help("raise `max_steps`, or set it to 0 for no limit")
		}
	case len(p.flow.Levels) > 1 && !p.flawed:
		if steps := p.stepsToEnd()[p.flow.Start]; steps > DefaultMaxSteps {
			p.report(p.head(p.flow.Levels[1]).Name.Span, "even the shortest run takes %d steps, and this loop gives the graph a default limit of %d", steps, DefaultMaxSteps).
				help("set `limits: {max_steps: ...}` to what the longest run needs")
		}
	}
}
