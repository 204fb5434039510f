package check

import (
	"cmp"
	"maps"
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
		"other, by their routes or their conditions, or of which one waits for the other, are fine. A `reset` conflicts with any parallel write, " +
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

// writes has who changes each state key, where, and which of them are on parallel branches.
type writes struct {
	contests []flow.Contest
	spans    [][]dsl.Span
	races    []flow.Race
	writers  [][]int // by key: the nodes that set it
}

func (p *pass) writes() *writes {
	if p.writeFacts != nil {
		return p.writeFacts
	}
	contests, spans := make([]flow.Contest, len(p.tree.State)), make([][]dsl.Span, len(p.tree.State))
	reset, writers := make([]bool, len(p.tree.State)), make([][]int, len(p.tree.State))
	add := func(n *node, id int, at dsl.Span, use flow.Use) {
		if p.flow != nil && p.flow.Reached(n.id) {
			contests[id].Accesses, spans[id] = append(contests[id].Accesses, flow.Access{Node: n.id, Use: use}), append(spans[id], at)
		}
	}
	for _, n := range p.nodes {
		for _, write := range n.Set {
			id, key := p.stateKey(write.Key.Text)
			if key != nil && p.flow != nil && p.flow.Reached(n.id) {
				writers[id] = append(writers[id], n.id)
			}
			switch {
			case key == nil || key.Broken:
			case key.Reducer.Text != "":
				add(n, id, write.Key.Span, flow.Reduce)
			case n.writesMany(): // a conflict in itself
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
	p.writeFacts = &writes{contests: contests, spans: spans, writers: writers}
	if p.flow != nil {
		p.writeFacts.races = p.flow.Races(contests)
	}
	return p.writeFacts
}

// possibleRaces leaves out the races that no run has, since the writers' conditions exclude each other.
func (p *pass) possibleRaces() []flow.Race {
	w := p.writes()
	if len(w.races) == 0 || !p.known().Complete {
		return w.races
	}
	var races []flow.Race
	kept := map[int]bool{}
	for _, race := range w.races {
		a, b := w.contests[race.Contest].Accesses[race.A].Node, w.contests[race.Contest].Accesses[race.B].Node
		if clashes := p.known().Clashes[p.keys.list[race.Contest]]; clashes[[2]int{min(a, b), max(a, b)}] {
			races, kept[race.Contest] = append(races, race), true
		}
	}
	// Package flow names one rival for each writer, and the real one may be another.
	for _, race := range w.races {
		if kept[race.Contest] {
			continue
		}
		pairs := slices.SortedFunc(maps.Keys(p.known().Clashes[p.keys.list[race.Contest]]), func(a, b [2]int) int { return cmp.Or(a[0]-b[0], a[1]-b[1]) })
		if len(pairs) > 0 {
			index := func(node int) int {
				return slices.IndexFunc(w.contests[race.Contest].Accesses, func(a flow.Access) bool { return a.Node == node })
			}
			if race.A, race.B = index(pairs[0][0]), index(pairs[0][1]); race.A >= 0 && race.B >= 0 {
				races = append(races, race)
			}
		}
		kept[race.Contest] = true
	}
	return races
}

// writesMany reports whether several items of the node can write.
func (n *node) writesMany() bool { return n.Foreach != nil && n.Enough.Value != 1 }

func checkConflicts(p *pass) {
	for _, n := range p.nodes {
		for _, write := range n.Set {
			if _, key := p.stateKey(write.Key.Text); n.writesMany() && key != nil && !key.Broken && key.Reducer.Text == "" {
				p.report(write.Key.Span, "the items of `%s` run in parallel and all write `%s`", n.name(), key.Name.Text).
					note(key.Name.Span, "`%s` has no reducer", key.Name.Text).
					help("give `%s` a reducer, such as `append` to collect a value from each item", key.Name.Text)
			}
		}
	}

	// All the writers that one fan-out sets apart are one mistake, with one fix.
	contests, spans, races := p.writes().contests, p.writes().spans, slices.Clone(p.possibleRaces())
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
