package check

import (
	"cmp"
	"slices"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

var badFinally = Check{
	Code:     "bad-finally",
	Severity: diag.Error,
	Summary:  "An edge joins `finally` to the rest, `finally` asks a question, or `undoes` is out of place.",
	Reason: "`finally` starts by itself once the rest has ended, so its nodes belong to it alone. It must finish even when " +
		"the run is being stopped, so it cannot wait for an answer, not in a subgraph or for a tool's `approve` either. `undoes` stands on a " +
		"node of `finally`, and names nodes of the rest.",
	Bad: `name: sync
start: take_lock
finally: release_lock
nodes:
  take_lock:
    http: {method: PUT, url: "https://example.com/lock"}
    next: release_lock
  release_lock:
    http: {method: DELETE, url: "https://example.com/lock"}
    undoes: [take_lock]
    next: end
`,
	Good: `name: sync
start: take_lock
finally: release_lock
nodes:
  take_lock:
    http: {method: PUT, url: "https://example.com/lock"}
    next: end
  release_lock:
    http: {method: DELETE, url: "https://example.com/lock"}
    undoes: [take_lock]
    next: end
`,
	run: checkFinally,
}

func checkFinally(p *pass) {
	for _, c := range p.crossings {
		p.reportCrossing(c)
	}
	for _, n := range p.declared() {
		if len(p.crossings) == 0 { // or else it is in doubt which nodes belong to `finally`
			p.checkQuestionInFinally(n)
			p.checkUndoes(n)
		}
	}
}

func (p *pass) reportCrossing(c crossing) {
	from, to, r := p.nodes[p.choices[c.choice].From], p.nodes[c.to], p.routes[c.choice]
	targets := r.edge.Routes[r.index].Targets
	i := slices.IndexFunc(targets, func(target dsl.Name) bool { return target.Text == to.name() })
	switch {
	case i < 0: // the target is misspelt, and this was only a guess
	case from.inFinally:
		p.report(targets[i].Span, "`finally` cannot lead to `%s`, which belongs to the rest of the graph", to.name()).
			help("give `finally` a node of its own for this; a subgraph or a YAML anchor lets the two share their work")
	default:
		f := p.report(targets[i].Span, "`%s` cannot lead to `%s`, which belongs to `finally`", from.name(), to.name()).
			note(p.tree.Finally.Span, "`finally` leads to it").
			help("write `end` here: `finally` starts by itself once the rest has ended")
		if p.choices[c.choice].Fallback {
			f.help("remove this fallback: `finally` also runs when the run fails")
		}
	}
}

func (p *pass) checkQuestionInFinally(n *node) {
	const help = "ask before the run ends, or send a message that needs no answer"
	switch {
	case !n.inFinally:
	case n.kind == plan.Interrupt:
		p.report(n.Action.Kind.Span, "`%s` belongs to `finally`, which cannot wait for an answer", n.name()).help(help)
	case p.questionIn(n) != "":
		p.report(cmp.Or(n.argument(plan.Subgraph, "file"), n.argument(plan.LLM, "tools")).Span,
			"`%s` belongs to `finally`, which cannot wait for an answer, and `%s` asks for one", n.name(), p.questionIn(n)).help(help)
	}
}

// firstQuestion names the first node or tool that asks a question, in the graph or in a subgraph, or is "".
func (p *pass) firstQuestion() string {
	for _, n := range p.declared() {
		if question := p.questionIn(n); question != "" {
			return question
		}
	}
	return ""
}

// questionIn is firstQuestion for one node.
func (p *pass) questionIn(n *node) string {
	if n.kind == plan.Interrupt {
		return n.name()
	}
	for _, tool := range n.tools {
		if tool.Approve != nil && n.kind == plan.LLM {
			return n.name() + "/" + tool.Name.Text
		}
	}
	for path, child := range p.children(n) {
		if child.question != "" {
			return path + "/" + child.question
		}
	}
	return ""
}

func (p *pass) checkUndoes(n *node) {
	if len(n.Undoes) > 0 && !p.mayBeInFinally(n) {
		p.report(n.Undoes[0].Span, "`%s` has `undoes`, and is no node of `finally`", n.name()).
			help("let `finally` lead to it in place of the edge that does now, or remove `undoes`")
		return
	}
	for _, name := range n.Undoes {
		if id, ok := p.nodeNames.ids[name.Text]; ok && p.nodes[id].inFinally {
			p.report(name.Span, "`%s` belongs to `finally`, so it cannot be undone", name.Text).
				help("name the node of the rest whose work `%s` takes back", n.name())
		}
	}
}
