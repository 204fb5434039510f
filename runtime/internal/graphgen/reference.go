package graphgen

// The reference interpreter follows the manual's words, one node at a time, and
// shares nothing with the compiler or the scheduler. It is slow on purpose.

import (
	"context"
	"fmt"
	"maps"
	"slices"
)

// group is a level (the graph or a loop), or, with node set, one node.
type group struct {
	node    *Node
	names   []string // all that it holds, in file order
	heads   []string
	members []*group // in canonical order
	waits   map[[2]*group]bool
}

type refChain struct {
	id     int
	source string
	core   bool
}

type refEntry struct {
	shown []any // source, node, tier, attempts, index
	gap   string
}

type refFall struct {
	shown  []any // source, node, items
	chains []refChain
}

type refEdge struct {
	to   string
	fall *refFall
}

type position struct {
	level, member *group
	pass          int
}

// ran is one run of a node.
type ran struct {
	node              *Node
	at                []position
	step              int
	results           []int
	failures, letters []refEntry
}

type reference struct {
	graph   *Graph
	history []*ran
	failed  bool
	// In `finally`: all that ran before it, and `run.status`.
	rest   []*ran
	status string
	// What the graph turned out to have, for the test to know that it covers them.
	nested, manyHeads, repeated, sharedGap, metChains, wonRace, lostRace bool
}

func (r *reference) node(name string) *Node {
	return &r.graph.Nodes[slices.IndexFunc(r.graph.Nodes, func(n Node) bool { return n.Name == name })]
}

func (r *reference) targets(name string) []string {
	n := r.node(name)
	all := slices.Concat(n.Next.Routes...)
	if n.Fallback != nil {
		all = append(all, slices.Concat(n.Fallback.Routes...)...)
	}
	return all
}

// reaches follows at least one edge, within a level and without its repeat edges.
func (r *reference) reaches(level *group, from, to string) bool {
	seen := map[string]bool{}
	for open := []string{from}; len(open) > 0; open = open[1:] {
		for _, next := range r.targets(open[0]) {
			if slices.Contains(level.names, next) && !slices.Contains(level.heads, next) && !seen[next] {
				seen[next], open = true, append(open, next)
			}
		}
	}
	return seen[to]
}

func (r *reference) analyse(level *group) {
	var members []*group
	for _, name := range level.names {
		if slices.ContainsFunc(members, func(m *group) bool { return slices.Contains(m.names, name) }) {
			continue
		}
		member := &group{node: r.node(name), names: []string{name}}
		if r.reaches(level, name, name) {
			member = &group{names: slices.DeleteFunc(slices.Clone(level.names), func(other string) bool {
				return !r.reaches(level, name, other) || !r.reaches(level, other, name)
			})}
			for _, inside := range member.names {
				if slices.Contains(slices.Concat(r.graph.Start.Routes...), inside) || slices.ContainsFunc(r.graph.Nodes, func(n Node) bool {
					return !slices.Contains(member.names, n.Name) && slices.Contains(r.targets(n.Name), inside)
				}) {
					member.heads = append(member.heads, inside)
				}
			}
			r.nested, r.manyHeads = r.nested || level.heads != nil, r.manyHeads || len(member.heads) > 1
			r.analyse(member)
		}
		members = append(members, member)
	}
	level.waits = map[[2]*group]bool{}
	for _, a := range members {
		for _, b := range members {
			level.waits[[2]*group{b, a}] = a != b && r.reaches(level, a.names[0], b.names[0])
		}
	}
	for len(members) > 0 {
		first := slices.IndexFunc(members, func(b *group) bool {
			return !slices.ContainsFunc(members, func(a *group) bool { return level.waits[[2]*group{b, a}] })
		})
		level.members = append(level.members, members[first])
		members = slices.Delete(members, first, first+1)
	}
}

func before(a, b []position) bool {
	for i := range a {
		if a[i].pass != b[i].pass {
			return a[i].pass < b[i].pass
		}
		if a[i].member != b[i].member {
			return a[i].level.waits[[2]*group{b[i].member, a[i].member}]
		}
	}
	return false
}

// runLevel returns the edges that leave the level.
func (r *reference) runLevel(level *group, outer []position, taken []refEdge) []refEdge {
	for pass := 1; !r.failed; pass++ {
		r.repeated = r.repeated || pass > 1
		var repeats, exits []refEdge
		for _, member := range level.members {
			arrived := slices.DeleteFunc(slices.Clone(taken), func(e refEdge) bool { return !slices.Contains(member.names, e.to) })
			if len(arrived) == 0 || r.failed {
				continue
			}
			at := append(slices.Clone(outer), position{level, member, pass})
			var out []refEdge
			if member.node == nil {
				out = r.runLevel(member, at, arrived)
			} else {
				out = r.runNode(member.node, at, arrived)
			}
			for _, e := range out {
				switch {
				case e.to == "end":
				case slices.Contains(level.heads, e.to):
					repeats = append(repeats, e)
				case slices.Contains(level.names, e.to):
					taken = append(taken, e)
				default:
					exits = append(exits, e)
				}
			}
		}
		if len(repeats) == 0 || len(exits) > 0 {
			return exits
		}
		taken = repeats
	}
	return nil
}

func (r *reference) runNode(n *Node, at []position, arrived []refEdge) []refEdge {
	this := &ran{node: n, at: at, step: 1}
	seen := slices.DeleteFunc(slices.Clone(r.history), func(earlier *ran) bool { return !before(earlier.at, at) })
	for _, earlier := range seen {
		this.step = max(this.step, earlier.step+1)
	}
	if this.step > MaxSteps {
		r.failed = true
		return nil
	}
	r.history = append(r.history, this)
	follow := func(e *Edge, fall *refFall) (edges []refEdge) {
		for _, to := range e.Routes[r.reduce(append(seen, this))["mix"].(int)%len(e.Routes)] {
			edges = append(edges, refEdge{to, fall})
		}
		return edges
	}
	view := r.reduce(seen)
	if n.Optional && view["mix"].(int)%3 == 0 {
		return follow(&n.Next, nil)
	}

	var chains []refChain
	var cause any
	for _, e := range arrived {
		if e.fall == nil {
			continue
		}
		if cause == nil {
			cause = e.fall.shown
		}
		for _, c := range e.fall.chains {
			if i := slices.IndexFunc(chains, func(known refChain) bool { return known.id == c.id }); i >= 0 {
				chains[i].core = chains[i].core || c.core
			} else {
				chains = append(chains, c)
			}
		}
	}
	if chains == nil {
		chains = []refChain{{id: len(r.rest) + len(r.history), source: n.Name}}
	}
	for i := range chains {
		chains[i].core = chains[i].core || n.Core
	}
	entry := func(c refChain, index any) refEntry {
		tier, attempts := map[bool]string{true: "core", false: "supplementary"}[c.core], map[bool]int{true: 2, false: 1}[n.Retries]
		e := refEntry{shown: []any{c.source, n.Name, tier, attempts, index}, gap: fmt.Sprint(c.id)}
		if index != nil {
			e.gap = fmt.Sprint(c.id, len(r.history), index)
		}
		return e
	}

	var failedIndexes, failedItems []any
	for index := range max(n.Items, 1) {
		won, outOfReach := len(this.results) == n.Enough, n.Items-len(failedIndexes) < n.Enough
		if n.Enough > 0 && (won || outOfReach && !n.AtOnce) {
			break
		}
		with := map[string]any{"node": n.Name, "fails": n.FailsInTen()}
		for _, key := range []string{"log", "recent", "byNode", "total", "least", "mix", "failures", "dead_letters"} {
			with[key] = view[key]
		}
		var shownIndex any
		if n.Items > 0 {
			with["item"], shownIndex = index+1, index
		}
		if n.AtOnce {
			delete(with, "item")
		}
		if r.status != "" {
			with["status"] = r.status
		}
		if n.Catches {
			with["error"] = cause
		}
		if result, err := Act(context.Background(), with); err == nil {
			this.results = append(this.results, result.(int))
		} else {
			this.failures = append(this.failures, entry(chains[0], shownIndex))
			failedIndexes, failedItems = append(failedIndexes, shownIndex), append(failedItems, index+1)
		}
	}
	won := n.Enough > 0 && len(this.results) == n.Enough
	r.wonRace, r.lostRace = r.wonRace || won && n.Enough < n.Items, r.lostRace || n.Enough > 0 && !won
	if failedIndexes == nil || won {
		return follow(&n.Next, nil)
	}
	fallback := n.Fallback
	if fallback == nil && r.status != "" {
		fallback = &Edge{Routes: [][]string{{"dead_letter"}}}
	}
	if fallback == nil {
		r.failed = true
		return nil
	}
	fall := &refFall{shown: []any{chains[0].source, n.Name, nil}, chains: chains}
	if n.Items > 0 {
		fall.shown[2] = failedItems
	}
	edges := follow(fallback, fall)
	to := edges[0].to
	if to != "fail" && to != "dead_letter" {
		return edges
	}
	if to == "fail" && r.status == "" {
		r.failed = true
		return nil
	}
	r.metChains = r.metChains || len(chains) > 1
	for _, c := range chains {
		for _, index := range failedIndexes {
			this.letters = append(this.letters, entry(c, index))
		}
	}
	if to == "fail" {
		return nil
	}
	return follow(&n.Next, nil)
}

func (r *reference) reduce(history []*ran) map[string]any {
	state := map[string]any{"total": 0, "least": 1 << 40, "mix": 1}
	for _, n := range r.graph.Nodes {
		if n.Resets {
			state["own_"+n.Name] = 7
		}
	}
	log, recent, failures, letters, byNode := []any{}, []any{}, []any{}, []any{}, map[string]any{}
	gaps := map[string]int{}
	for _, h := range slices.Concat(r.rest, history) {
		name := h.node.Name
		for _, result := range h.results {
			log, recent, byNode[name] = append(log, fmt.Sprint(name, ":", result)), append(recent, name, result), result
			most, _ := state["most"].(int)
			maps.Copy(state, map[string]any{
				"total": state["total"].(int) + result, "least": min(state["least"].(int), result), "most": max(most, result),
				"latest": name, "mix": (state["mix"].(int)*31 + result) % 1000003,
			})
			if h.node.Resets {
				state["own_"+name] = 7 + result
			}
		}
		for _, e := range h.failures {
			failures = append(failures, e.shown)
		}
		for _, e := range h.letters {
			if first, recorded := gaps[e.gap]; !recorded {
				gaps[e.gap], letters = len(letters), append(letters, slices.Clone(e.shown))
			} else if r.sharedGap = true; e.shown[2] == "core" {
				letters[first].([]any)[2] = "core"
			}
		}
	}
	maps.Copy(state, map[string]any{"log": log, "recent": recent[max(len(recent)-3, 0):], "byNode": byNode, "failures": failures, "dead_letters": letters})
	return state
}

// run interprets the graph from its first edge.
func (r *reference) run() {
	top := new(group)
	for _, n := range r.graph.Nodes {
		top.names = append(top.names, n.Name)
	}
	r.analyse(top)
	var taken []refEdge
	routes := r.graph.Start.Routes
	for _, to := range routes[r.reduce(nil)["mix"].(int)%len(routes)] {
		taken = append(taken, refEdge{to: to})
	}
	r.runLevel(top, nil, taken)
}
