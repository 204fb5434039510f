package check

import (
	"cmp"
	"slices"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

var reducerConflict = Check{
	Code:     "reducer-conflict",
	Severity: diag.Error,
	Summary:  "Parallel nodes, or the items of a `foreach`, write a key that has no reducer.",
	Reason: "One write would silently replace the other. A reducer says how they join. Writers that exclude each " +
		"other, or of which one waits for the other, are fine. A `reset` conflicts with any parallel write, " +
		"whatever the reducer.",
	Bad: `name: report
state:
  notes: array
start: [news, filings]
nodes:
  news:
    set: {notes: [from the news]}
    next: end
  filings:
    set: {notes: [from the filings]}
    next: end
`,
	Good: `name: report
state:
  notes: {type: array, reducer: append}
start: [news, filings]
nodes:
  news:
    set: {notes: [from the news]}
    next: end
  filings:
    set: {notes: [from the filings]}
    next: end
`,
	run: checkConflicts,
}

func checkConflicts(p *pass) {
	contests, spans := make([]flow.Contest, len(p.tree.State)), make([][]dsl.Span, len(p.tree.State))
	reset := make([]bool, len(p.tree.State))
	add := func(n *node, id int, at dsl.Span, use flow.Use) {
		if p.flow != nil && p.flow.Reached(n.id) {
			contests[id].Accesses, spans[id] = append(contests[id].Accesses, flow.Access{Node: n.id, Use: use}), append(spans[id], at)
		}
	}
	for _, n := range p.nodes {
		for _, write := range n.Set {
			switch id, key := p.stateKey(write.Key.Text); {
			case key == nil || key.Broken:
			case key.Reducer.Text != "":
				add(n, id, write.Key.Span, flow.Reduce)
			case n.Foreach != nil:
				p.report(write.Key.Span, "the items of `%s` run in parallel and all write `%s`", n.name(), key.Name.Text).
					note(key.Name.Span, "`%s` has no reducer", key.Name.Text).
					help("give `%s` a reducer, such as `append` to collect a value from each item", key.Name.Text)
			default:
				add(n, id, write.Key.Span, flow.Replace)
			}
		}
		for _, name := range n.Reset {
			if id, key := p.stateKey(name.Text); key != nil && !key.Broken && startsSet(key) {
				reset[id] = true
				add(n, id, name.Span, flow.Reset)
			}
		}
	}
	for id, key := range p.tree.State {
		if key.Reducer.Text != "" && !reset[id] {
			contests[id].Accesses = nil
		}
	}
	if p.flow == nil {
		return
	}

	// All the writers that one fan-out sets apart are one mistake, with one fix.
	races := p.flow.Races(contests)
	slices.SortFunc(races, func(a, b flow.Race) int { return cmp.Or(a.Contest-b.Contest, a.B-b.B, a.A-b.A) })
	byFanOut, told := map[[2]int]*finding{}, map[[2]int]bool{}
	for _, race := range races {
		key, accesses, at := p.tree.State[race.Contest].Name.Text, contests[race.Contest].Accesses, spans[race.Contest]
		a, b := accesses[race.A], accesses[race.B]
		if told[[2]int{race.Contest, race.B}] || p.beforeLoose[a.Node] != p.beforeLoose[b.Node] {
			continue // in the second case, a missing edge may put one before the other
		}
		told[[2]int{race.Contest, race.B}] = true
		if f := byFanOut[[2]int{race.Contest, race.FanOut}]; f == nil {
			byFanOut[[2]int{race.Contest, race.FanOut}] = p.noteFanOut(p.reportRace(key, a, b, at[race.A], at[race.B]), race.FanOut)
		} else if len(f.Related) < 8 {
			f.note(at[race.B], "`%s` changes it in parallel too", p.nodes[b.Node].name())
		}
	}
}

func (p *pass) reportRace(key string, a, b flow.Access, atA, atB dsl.Span) *finding {
	first, second := p.nodes[a.Node].name(), p.nodes[b.Node].name()
	if a.Use != flow.Reset && b.Use != flow.Reset {
		return p.report(atB, "`%s` and `%s` can run in parallel and both write `%s`", first, second, key).
			note(atA, "the other write is in `%s`", first).
			help("give `%s` a reducer, or let each node write its own key", key)
	}
	resetter, writer, other := second, first, "write"
	if a.Use == flow.Reset {
		resetter, writer, other = first, second, "reset"
	}
	return p.report(atB, "`%s` can reset `%s` while `%s` writes it in parallel", resetter, key, writer).
		note(atA, "the %s is in `%s`", other, first).
		help("reset `%s` before the branches part, or after they have merged", key)
}
