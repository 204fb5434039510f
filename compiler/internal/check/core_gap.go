package check

import "github.com/graphc/graphc/dsl/diag"

var coreGap = Check{
	Code:     "core-gap",
	Severity: diag.Error,
	Summary:  "A `core` source can dead-letter, and no later condition depends on `state.dead_letters`.",
	Reason: "A core source is one that the result must not go out without. If nothing decides on the gap, the run " +
		"carries on exactly as if the source had answered. The condition may read `state.dead_letters` itself, or" +
		" a key that is set from it.",
	Bad: `name: screening
start: sanctions
nodes:
  sanctions:
    tier: core
    http: {url: "https://example.com/sanctions"}
    next: publish
    fallback: dead_letter
  publish:
    http: {method: POST, url: "https://example.com/reports"}
    next: end
`,
	Good: `name: screening
start: sanctions
nodes:
  sanctions:
    tier: core
    http: {url: "https://example.com/sanctions"}
    next: publish
    fallback: dead_letter
  publish:
    if: none(state.dead_letters, .tier == "core")
    http: {method: POST, url: "https://example.com/reports"}
    next: end
`,
	run: checkCoreGaps,
}

func checkCoreGaps(p *pass) {
	for _, n := range p.deadLetterers() {
		source := p.unweighedCore(n)
		if source == nil {
			continue
		}
		f := p.report(n.deadLetter.Span, "the core source `%s` can dead-letter, and no later condition depends on `state.dead_letters`", source.name()).
			help("route on `any(state.dead_letters, .tier == \"core\")` before the result goes out, or let the node fail the run")
		if source != n {
			f.note(source.Tier.Span, "`%s` is core, and its fallbacks lead to `%s`", source.name(), n.name())
		}
	}
}

// unweighedCore returns the core source whose gap at the node decides nothing, or nil.
func (p *pass) unweighedCore(n *node) *node {
	if r := p.record(); r.core[n.id] != nil && !r.finallyWeighsGaps && !p.afterNext(n, r.weighsGaps, seesGap) {
		return r.core[n.id]
	}
	return nil
}
