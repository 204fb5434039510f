package check

import "github.com/graphc/graphc/dsl/diag"

var deadEnd = Check{
	Code:     "dead-end",
	Severity: diag.Error,
	Summary:  "A node has no `next`.",
	Reason: "A branch ends only where it says `end`, so that a forgotten edge cannot pass for a finished run. Only a " +
		"`fail` node needs no `next`.",
	Bad: `name: article
start: draft
nodes:
  draft:
    description: Write the first version.
`,
	Good: `name: article
start: draft
nodes:
  draft:
    description: Write the first version.
    next: end
`,
	run: checkDeadEnds,
}

func checkDeadEnds(p *pass) {
	for _, n := range p.declared() {
		if n.Next == nil && !n.spec.AlwaysFails() && !n.Broken {
			p.report(n.Name.Span, "`%s` has no `next`", n.name()).
				help("say which node follows it, or add `next: end` to end the branch here")
		}
	}
}
