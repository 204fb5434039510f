package diff

// The order of nodes in a file means something only where it decides between parallel
// nodes: whose write to a key comes first, and whose failure does. So for each such
// thing, the nodes that contend for it are listed in the old and the new canonical order.
// If `news, filings` has become `filings, news`, and the two can run side by side, that is
// a change. If only one of them ever runs, it is none.

import (
	"fmt"
	"slices"

	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
)

// maxSwaps bounds the pairs of nodes that are looked at for one graph. Past it, any new
// order among contenders of which some are parallel counts as a change.
const maxSwaps = 20_000

func (c *comparison) compareOrder(p *pair) {
	old, now := canonicalOrder(p.before, p.after), canonicalOrder(p.after, p.before)
	if slices.Equal(old, now) {
		return
	}
	oldPlace := placesOf(old)
	contenders, race := c.contenders(p, now), newRace(p.after)
	for _, what := range contenders.keys {
		if first, second, found := race.swapped(contenders.members[what], oldPlace); found {
			message := fmt.Sprintf("%s now comes before %s in %s", quote(p.path(first)), quote(p.path(second)), what)
			c.add(Change{Kind: Edit, Message: message, Nodes: p.paths([]string{first, second})})
		}
	}
}

// canonicalOrder lists the nodes that the other side has too.
func canonicalOrder(s, other *side) (names []string) {
	var add func(levels []plan.Level, index int)
	add = func(levels []plan.Level, index int) {
		for _, member := range levels[index].Members {
			if member.Node == "" {
				add(levels, member.Loop)
			} else if other.nodes[member.Node] != nil {
				names = append(names, member.Node)
			}
		}
	}
	if add(s.Levels, 0); s.Finally != nil {
		add(s.Finally.Levels, 0)
	}
	return names
}

func placesOf(names []string) map[string]int {
	places := make(map[string]int, len(names))
	for i, name := range names {
		places[name] = i
	}
	return places
}

// contenders groups nodes by what their order decides, in words that end a message.
func (c *comparison) contenders(p *pair, order []string) (found groups[string]) {
	keys, readsError := byName(p.after.State, keyName), map[string]bool{}
	for i := range p.after.Nodes {
		n := &p.after.Nodes[i]
		readsError[n.Name] = reads(p.after.node(n), func(r expression.Read) bool { return r.Name == "error" })
	}
	seesRecord := readsRecord(c.after)
	for _, name := range order {
		n := p.after.nodes[name]
		for _, key := range sortedKeys(n.Set) {
			if k := keys[key]; k != nil && !slices.Contains([]plan.Reducer{plan.Sum, plan.Min, plan.Max}, k.Reducer) {
				found.add("the order of writes to "+quote(key), name)
			}
		}
		for _, handler := range targets(n.Fallback) {
			if readsError[handler] {
				found.add("the failures of which "+quote(p.path(handler))+" gets the first as `error`", name)
			}
		}
		if seesRecord && (n.Fallback != nil || isKind(n.Action, plan.Subgraph) || isKind(n.Action, plan.LLM)) {
			found.add("the order of `state.failures` and `state.dead_letters`"+p.within(), name)
		}
	}
	return found
}

// readsRecord reports whether the order in which failures are recorded can reach a value.
func readsRecord(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Graphs, func(g *plan.Graph) bool {
		return g.Reads("state", "failures") || g.Reads("state", "dead_letters")
	})
}

// targets lists once each name that an edge, which may be nil, can lead to.
func targets(e *plan.Edge) (names []string) {
	if e != nil {
		for _, route := range e.Routes {
			names = append(names, route.To...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// A race tells which nodes of a graph are parallel.
type race struct {
	ids   map[string]int
	parts []*flow.Parallel // `finally` and the rest; nil for one that is too tangled to tell
	swaps int
}

func newRace(s *side) *race {
	r := &race{ids: s.ids()}
	choices := func(from int, e *plan.Edge, isFallback bool) []flow.Choice {
		if e == nil {
			return nil
		}
		return each(e.Routes, func(route plan.Route) flow.Choice {
			choice := flow.Choice{From: from, Fallback: isFallback}
			for _, name := range route.To {
				if id, isNode := r.ids[name]; isNode {
					choice.To = append(choice.To, id)
				}
			}
			slices.Sort(choice.To)
			choice.To = slices.Compact(choice.To)
			return choice
		})
	}
	var inner []flow.Choice
	for id, n := range s.Nodes {
		inner = append(append(inner, choices(id, n.Next, false)...), choices(id, n.Fallback, true)...)
	}
	entries := []*plan.Edge{&s.Start}
	if s.Finally != nil {
		entries = append(entries, &s.Finally.Edge)
	}
	for _, entry := range entries {
		var part *flow.Parallel
		if topology, err := flow.New(len(s.Nodes), slices.Concat(inner, choices(len(s.Nodes), entry, false))); err == nil {
			part, _ = topology.Parallel()
		}
		r.parts = append(r.parts, part)
	}
	return r
}

// swapped finds two parallel nodes that stood in the other order before.
func (r *race) swapped(nodes []string, oldPlace map[string]int) (first, second string, found bool) {
	byOldPlace := func(a, b string) int { return oldPlace[a] - oldPlace[b] }
	if slices.IsSortedFunc(nodes, byOldPlace) || r.firstParallel([][]string{nodes}) < 0 {
		return "", "", false
	}
	// An insertion sort meets each swapped pair once, and no other.
	var swaps [][]string
	nodes = slices.Clone(nodes)
	for i := range nodes {
		for j := i; j > 0 && byOldPlace(nodes[j-1], nodes[j]) > 0; j-- {
			swaps = append(swaps, []string{nodes[j-1], nodes[j]})
			if r.swaps++; r.swaps > maxSwaps {
				swap := swaps[max(r.firstParallel(swaps), 0)]
				return swap[0], swap[1], true
			}
			nodes[j-1], nodes[j] = nodes[j], nodes[j-1]
		}
	}
	if i := r.firstParallel(swaps); i >= 0 {
		return swaps[i][0], swaps[i][1], true
	}
	return "", "", false
}

// firstParallel gives the index of a group that has two parallel nodes, or -1.
func (r *race) firstParallel(groups [][]string) int {
	for _, part := range r.parts {
		if part == nil {
			return 0
		}
		races := part.Races(each(groups, func(group []string) (contest flow.Contest) {
			for _, name := range group {
				if id := r.ids[name]; part.Reached(id) {
					contest.Accesses = append(contest.Accesses, flow.Access{Node: id, Use: flow.Replace})
				}
			}
			return contest
		}))
		if len(races) > 0 {
			return slices.MinFunc(races, func(a, b flow.Race) int { return a.Contest - b.Contest }).Contest
		}
	}
	return -1
}
