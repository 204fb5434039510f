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
	Summary:  "A parallel branch can fall back past its merge, which then runs without it.",
	Reason: "A merge runs if any edge to it was taken, so an order would ship although its payment failed. Let the " +
		"merge look at `state.failures`, or at a key that the branch writes.",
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
    next: ship
    fallback: apologise
  pack:
    call: {func: pack}
    next: ship
  apologise:
    call: {func: apologise}
    next: end
  ship:
    if: len(state.failures) == 0
    call: {func: ship}
    next: end
`,
	run: checkPartialMerges,
}

func checkPartialMerges(p *pass) {
	if p.flow == nil {
		return
	}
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
	var watched map[string]bool
	risks := slices.SortedFunc(maps.Values(nearest), func(a, b risk) int { return cmp.Or(a.merge-b.merge, a.node-b.node) })
	for i, r := range risks {
		n, merge := p.nodes[r.node], p.nodes[r.merge]
		if i == 0 || risks[i-1].merge != r.merge {
			watched = keysRead(merge)
		}
		if merge.unparseable || overlap(watched, r.keys) {
			continue
		}
		for _, c := range p.flow.Out[n.id] {
			choice := p.choices[c]
			unsure := slices.ContainsFunc(choice.To, func(to int) bool { return p.beforeLoose[to] }) || p.isLoose(n)
			if choice.Fallback && !unsure && !prober.Leads(choice.To, merge.id) {
				f := p.report(p.routes[c].span(), "when `%s` takes this fallback, `%s` still runs, without it", n.name(), merge.name()).
					note(merge.Name.Span, "`%s` reads neither `state.failures` nor a key of that branch", merge.name())
				p.noteFanOut(f, r.fanOut).help("guard `%s`, such as with `if: len(state.failures) == 0`, or let the fallback lead to it", merge.name())
				break
			}
		}
	}
}

func keysRead(n *node) map[string]bool {
	keys := map[string]bool{}
	for _, s := range n.sites {
		for _, read := range s.reads {
			if read.Name == "state" {
				keys[read.Field] = true
			}
		}
	}
	return keys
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
