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
	p.checkShortest(p.start, "run", "the graph")
	if p.finally != nil {
		p.checkShortest(p.finally, "way through `finally`", "it")
	}
}

func (p *pass) checkShortest(entry *node, way, part string) {
	switch given, loop := p.tree.Limits.MaxSteps, p.firstLoopBeside(entry); {
	case given.Given:
		if steps := p.fewestSteps(entry); given.Value > 0 && steps > given.Value {
			p.report(given.Span, "even the shortest %s takes %d steps, and `max_steps` is %d", way, steps, given.Value).
				help("raise `max_steps`, or set it to 0 for no limit")
		}
	case loop != nil && !p.flawed:
		if steps := p.fewestSteps(entry); steps > DefaultMaxSteps {
			p.report(p.head(loop).Name.Span, "even the shortest %s takes %d steps, and this loop gives %s a default limit of %d", way, steps, part, DefaultMaxSteps).
				help("set `limits: {max_steps: ...}` to what the longest run needs")
		}
	}
}
