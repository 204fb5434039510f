package check

import (
	"slices"
	"sync"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/dsl/diag"
)

var swallowedFailure = Check{
	Code:     "swallowed-failure",
	Severity: diag.Warning,
	Summary:  "A fallback leads straight to `end` or to the node's own `next`, and nothing looks at the failure.",
	Reason: "The run would complete as if nothing had gone wrong. To carry on without a node, use `dead_letter`, " +
		"which marks the run as degraded and lets `graphc repair` try again. Otherwise read `error` or " +
		"`state.failures`.",
	Bad: `name: notify
start: send
nodes:
  send:
    http: {method: POST, url: "https://example.com/mail"}
    next: end
    fallback: end
`,
	Good: `name: notify
start: send
nodes:
  send:
    http: {method: POST, url: "https://example.com/mail"}
    next: end
    fallback: dead_letter
outputs:
  gaps: ${{ state.dead_letters }}
`,
	run: checkSwallowedFailures,
}

func checkSwallowedFailures(p *pass) {
	if p.flow == nil {
		return
	}
	seenAtEnd := p.outputsRead(seesFailure) || p.finallyReads(func(s *Site) bool { return s.readsKey(failures) })
	doomed := sync.OnceValue(p.doomed)
	for _, n := range p.nodes {
		if n.Fallback == nil || n.Fallback.Broken || !p.flow.Reached(n.id) || seenAtEnd && !n.inFinally {
			continue
		}
		next := p.nextTargets(n)
		for _, c := range p.flow.Out[n.id] {
			choice := p.choices[c]
			// A loop back to try again, or a path to a `fail` node, handles the failure.
			handles := func(to int) bool {
				_, same := slices.BinarySearch(next, to)
				return !same || doomed()[to] || p.flow.Repeats(n.id, to) && len(next) > 1
			}
			if !choice.Fallback || p.routes[c].edge == nil || slices.ContainsFunc(choice.To, handles) || p.failureIsSeen(n, choice, next) {
				continue
			}
			if backup, key := p.overwritingStandIn(n, choice); backup != nil {
				p.report(n.Next.Routes[0].Targets[0].Span, "`%s` runs when `%s` succeeds as when it fails, and replaces what that wrote to `%s`", backup.name(), n.name(), key).
					help("if `%s` is only a stand-in, let `next` lead to what follows it", backup.name())
				continue
			}
			where := "its branch just ends"
			if len(choice.To) > 0 {
				where = "the run goes on to " + p.nameList(choice.To) + " as if it had succeeded"
			}
			p.report(p.routes[c].span(), "when `%s` fails, %s, and nothing looks at the failure", n.name(), where).
				help("use `dead_letter` to record the gap, or read `error` or `state.failures` later on")
		}
	}
}

// overwritingStandIn gives the one node that both `next` and a fallback lead to, if it always replaces the node's result in a key.
func (p *pass) overwritingStandIn(n *node, fallback flow.Choice) (backup *node, key string) {
	if len(fallback.To) != 1 || n.Next == nil || len(n.Next.Routes) != 1 || len(n.Next.Routes[0].Targets) != 1 {
		return nil, ""
	}
	backup = p.nodes[fallback.To[0]]
	for _, write := range n.Set {
		name := write.Key.Text
		if _, declared := p.stateKey(name); declared != nil && declared.Reducer.Text == "" && declared.Reduce == nil && n.writesResult(name) &&
			backup != n && backup.If == nil && backup.writeOf(name) != nil && !p.reads(backup, func(s *Site) bool { return s.readsKey(name) }) {
			return backup, name
		}
	}
	return nil, ""
}

func (p *pass) failureIsSeen(n *node, choice flow.Choice, next []int) bool {
	sees := func(id int) bool { return p.record().seesFailures[id] }
	// Another branch may still start what lies beyond `next`, which then sees the failure too.
	if (p.inBranch(n.id) || p.flow.LevelOf[n.id] > 0) && slices.ContainsFunc(next, sees) {
		return true
	}
	return n.unparseable || p.isLoose(n) || slices.ContainsFunc(choice.To, sees) ||
		slices.ContainsFunc(n.sites, func(s *Site) bool { return s.Scope.place == inFallback && seesFailure(s) })
}

// doomed marks the `fail` nodes, and the nodes whose every way on leads to one.
func (p *pass) doomed() []bool {
	doomed := make([]bool, len(p.nodes))
	escapes := func(c int) bool {
		return !slices.ContainsFunc(p.choices[c].To, func(to int) bool { return doomed[to] })
	}
	for _, id := range slices.Backward(p.flow.Order) {
		doomed[id] = p.nodes[id].spec.AlwaysFails() || !slices.ContainsFunc(p.flow.Out[id], escapes)
	}
	return doomed
}
