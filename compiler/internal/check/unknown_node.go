package check

import "github.com/graphc/graphc/dsl/diag"

var unknownNode = Check{
	Code:     "unknown-node",
	Severity: diag.Error,
	Summary:  "An edge names no node.",
	Reason:   "The run would have nowhere to go, and on a rare route or a fallback that could go unnoticed for months.",
	Bad: `name: article
start: draft
nodes:
  draft:
    next: pubish
  publish:
    next: end
`,
	Good: `name: article
start: draft
nodes:
  draft:
    next: publish
  publish:
    next: end
`,
	run: checkUnknownNodes,
}

func checkUnknownNodes(p *pass) {
	if p.tree.Broken && len(p.tree.Nodes) == 0 {
		return
	}
	for _, m := range p.misses {
		p.report(m.target.Span, "there is no node named `%s`", m.target.Text).
			help("add it under `nodes`, or write `end` to end this branch").
			suggest(m.target.Span, m.target.Text, m.meant)
	}
	for _, n := range p.declared() {
		for _, name := range n.Undoes {
			if !p.nodeNames.has(name.Text) {
				p.report(name.Span, "there is no node named `%s`", name.Text).
					help("name the node whose work `%s` takes back", n.name()).suggest(name.Span, name.Text, p.nodeNames.guess(name.Text))
			}
		}
	}
}
