package check

import (
	"slices"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/expression"
)

var stuckLoop = Check{
	Code:     "stuck-loop",
	Severity: diag.Warning,
	Summary:  "Nothing that a loop's conditions read can change inside it, or it polls with no wait.",
	Reason: "Every pass would decide as the first did, so a loop that repeats once would repeat until the run fails. " +
		"`result`, `meta`, `error` and a node's failing all count as change. A loop that only sends the same " +
		"request again needs a `wait`, or it uses up its steps in a moment.",
	Bad: `name: poll
limits: {max_steps: 200}
state:
  done: {type: boolean, default: false}
start: ask
nodes:
  ask:
    http: {url: "https://example.com/job"}
    next:
      - when: state.done
        to: end
      - else: pause
  pause:
    wait: 10s
    next: ask
`,
	Good: `name: poll
limits: {max_steps: 200}
state:
  done: {type: boolean, default: false}
start: ask
nodes:
  ask:
    http: {url: "https://example.com/job"}
    set:
      done: ${{ result.done }}
    next:
      - when: state.done
        to: end
      - else: pause
  pause:
    wait: 10s
    next: ask
`,
	run: checkStuckLoops,
}

func checkStuckLoops(p *pass) {
	p.loops(p.checkPolling)
	p.loops(func(id int, loop *flow.Level) {
		changed := map[string]bool{}
		var conditions []*Site
		for _, member := range p.flow.Nodes(id) {
			n := p.nodes[member]
			if n.unparseable || slices.ContainsFunc(p.flow.Out[member], func(c int) bool { return p.choices[c].Fallback }) {
				return
			}
			for _, write := range n.Set {
				changed[write.Key.Text] = true
			}
			for _, name := range n.Reset {
				changed[name.Text] = true
			}
			// Models, tools, subgraphs and the items under `enough` add to the record even when their node succeeds.
			if n.canDeadLetter() || n.spec.HasParts() || n.Enough.Given {
				changed[failures], changed[deadLetters] = true, true
			}
			for _, s := range n.sites {
				if s.Scope.place == inNext {
					conditions = append(conditions, s)
				}
			}
		}
		// A misspelt key is reported as that, and may be one that changes.
		varies := func(read expression.Read) bool {
			if read.Name == "state" {
				return changed[read.Field] || !p.keys.has(read.Field) || p.keys.meant[read.Field]
			}
			return read.Name != "inputs" && read.Name != "run"
		}
		first := slices.IndexFunc(conditions, func(s *Site) bool { return len(s.reads) > 0 }) // a constant is a dead edge
		if first < 0 || slices.ContainsFunc(conditions, func(s *Site) bool { return slices.ContainsFunc(s.reads, varies) }) || p.endless(id) {
			return
		}
		p.report(p.head(loop).Name.Span, "nothing that the conditions of the loop at `%s` read can change inside it", p.head(loop).name()).
			note(conditions[first].Expr.Span, "this gives the same answer in every pass").
			help("set a key that the condition reads in one of the loop's nodes, or test `result`")
	})
}
