package check

import (
	"cmp"
	"maps"
	"slices"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/dsl/diag"
)

var partialMerge = Check{
	Code:     "partial-merge",
	Severity: diag.Warning,
	Summary:  "A parallel branch can fall back or route past its merge, which then runs without it.",
	Reason: "A merge runs if any edge to it was taken, so an order would ship although its payment failed. Let the " +
		"branches meet at a node that routes on `state.failures`, or on a key that the branch writes. An `if` is enough only " +
		"on the last node: it skips one action, and what follows still runs.",
	Bad: `name: order
start: [charge, pack]
nodes:
  charge:
    call: {func: charge}
    next: ship
    fallback: apologise
  pack:
    call: {func: pack}
    next: ship
  apologise:
    call: {func: apologise}
    next: end
  ship:
    call: {func: ship}
    next: end
`,
	Good: `name: order
start: [charge, pack]
nodes:
  charge:
    call: {func: charge}
    next: paid
    fallback: apologise
  pack:
    call: {func: pack}
    next: paid
  apologise:
    call: {func: apologise}
    next: end
  paid:
    next:
      - when: len(state.failures) == 0
        to: ship
      - else: end
  ship:
    call: {func: ship}
    next: end
`,
	run: checkPartialMerges,
}

func checkPartialMerges(p *pass) {
	if p.flow == nil {
		return
	}
	p.checkIdleRoutes()
	type risk struct {
		node, merge, fanOut int
		keys                map[string]bool // those that its branch writes
	}
	nearest := map[int]risk{}
	for _, branch := range p.flow.Branches(func(id int) bool { return p.nodes[id].Fallback != nil }) {
		keys := map[string]bool{failures: true, "": true} // "" is a read of all the state
		for i, id := range branch.Nodes {
			for _, write := range p.nodes[id].Set {
				keys[write.Key.Text] = true
			}
			merge := branch.Merges[i]
			if merge == flow.None || p.nodes[id].Fallback == nil {
				continue
			}
			if known, ok := nearest[id]; !ok || p.flow.Position[merge] < p.flow.Position[known.merge] {
				nearest[id] = risk{id, merge, branch.FanOut, keys}
			}
		}
	}
	prober := p.flow.Prober()
	watched := map[*node]*watch{}
	risks := slices.SortedFunc(maps.Values(nearest), func(a, b risk) int { return cmp.Or(a.merge-b.merge, a.node-b.node) })
	for _, r := range risks {
		n := p.nodes[r.node]
		runs := p.firstUnguarded(p.nodes[r.merge], r.keys, watched)
		if runs == nil {
			continue
		}
		for _, c := range p.flow.Out[n.id] {
			choice := p.choices[c]
			unsure := slices.ContainsFunc(choice.To, func(to int) bool { return p.beforeLoose[to] }) || p.isLoose(n)
			if !choice.Fallback || p.routes[c].edge == nil || unsure || prober.Leads(choice.To, r.merge) || runs.id != r.merge && prober.Leads(choice.To, runs.id) {
				continue
			}
			f := p.report(p.routes[c].span(), "when `%s` takes this fallback, `%s` still runs, without it", n.name(), runs.name()).
				note(runs.Name.Span, "`%s` reads neither `state.failures` nor a key of that branch", runs.name())
			if merge := p.nodes[r.merge]; runs != merge {
				f.note(merge.If.Span, "this `if` skips only `%s`", merge.name())
			}
			p.noteFanOut(f, r.fanOut).help("let the branches meet at a node with `next: [{when: len(state.failures) == 0, to: %s}, {else: end}]`; "+
				"if it is meant to run anyway, let the fallback lead to it", p.nodes[r.merge].name())
			if p.isShortcut(r.fanOut, r.merge) {
				f.help("remove `%s` from the targets of `%s`: it then runs only if the branch leads to it", p.nodes[r.merge].name(), p.nodes[p.choices[r.fanOut].From].name())
			}
			break
		}
	}
}

// isShortcut reports whether a fan-out leads straight to a merge that only one other edge leads to.
func (p *pass) isShortcut(fanOut, merge int) bool {
	return len(p.flow.In[merge]) == 2 && slices.Contains(p.flow.In[merge], fanOut)
}

// A watch has the state keys that a node reads: in its `if`, and anywhere else.
type watch struct{ inIf, elsewhere map[string]bool }

// firstUnguarded returns the merge if it reads none of the keys. If only its `if`
// does, it returns the first node after it that acts without reading one, or nil.
func (p *pass) firstUnguarded(merge *node, keys map[string]bool, watched map[*node]*watch) *node {
	const farthest = 32 // keeps the check linear
	queue := []*node{merge}
	for i := 0; i < min(len(queue), farthest); i++ {
		n := queue[i]
		if watched[n] == nil {
			watched[n] = keysRead(n)
		}
		switch skips := overlap(watched[n].inIf, keys); {
		case n.unparseable:
			continue
		case skips && !slices.ContainsFunc(n.sites, func(s *Site) bool { return s.Scope.place == inNext }):
		case skips || overlap(watched[n].elsewhere, keys):
			continue
		case n == merge || n.acts() && n.If == nil:
			return n
		case len(n.sites) > 0 && n.Next != nil && len(n.Next.Routes) > 1: // it may route on what the skipped node writes
			continue
		}
		for _, id := range p.nextTargets(n) {
			if len(queue) < farthest && !p.flow.Repeats(n.id, id) && !slices.Contains(queue, p.nodes[id]) {
				queue = append(queue, p.nodes[id])
			}
		}
	}
	return nil
}

func keysRead(n *node) *watch {
	w := &watch{map[string]bool{}, map[string]bool{}}
	for _, s := range n.sites {
		for _, read := range s.reads {
			if read.Name == "state" && s.Scope.place == inIf {
				w.inIf[read.Field] = true
			} else if read.Name == "state" {
				w.elsewhere[read.Field] = true
			}
		}
	}
	return w
}

func overlap(a, b map[string]bool) bool {
	if len(b) < len(a) {
		a, b = b, a
	}
	for key := range a {
		if b[key] {
			return true
		}
	}
	return false
}
