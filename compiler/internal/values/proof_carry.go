package values

import (
	"slices"

	"github.com/graphc/graphc/dsl"
)

// The analysis forgets: at the head of a long loop, what its repeat edges have tested, and on a
// very long path, all of it. A condition is therefore also carried along the edges. It is looked
// at on the routes of each node that tests or writes what it reads. From a route on which it
// always holds, it holds until the next node that writes one of its keys. In
//
//	ask: {set: {ok: ...}, next: [{when: state.ok, to: pay}, {else: end}]}
//	pay: {http: ..., next: pause}
//	pause: {set: {ok: ...}, next: [{when: state.ok, to: pay}, {else: end}]}
//
// `state.ok` holds on both ways into `pay`, in whatever pass.

// A fieldName is such as `state.ok`. Its field is "" for all of them.
type fieldName struct{ name, field string }

func namesIn(exprs ...*dsl.Expr) (names []fieldName) {
	for _, expr := range exprs {
		if expr == nil || expr.Parsed == nil {
			continue
		}
		for _, read := range expr.Parsed.Reads() {
			if name := (fieldName{read.Name, read.Field}); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func keysWrittenBy(n *dsl.Node) (names []fieldName) {
	for _, write := range n.Set {
		names = append(names, fieldName{"state", write.Key.Text})
	}
	for _, name := range n.Reset {
		names = append(names, fieldName{"state", name.Text})
	}
	return names
}

// lookAtRoutes notes which conditions hold on the routes that were just taken.
func (p *proof) lookAtRoutes(s *setting, edge *dsl.Edge) {
	if len(p.byName) == 0 {
		return
	}
	trials := p.trials
	if nodes := p.graph.Tree.Nodes; s.visit.node < len(nodes) {
		n := nodes[s.visit.node]
		names := append(keysWrittenBy(n), namesIn(n.Expect, edge.Choose)...)
		for _, route := range edge.Routes {
			names = append(names, namesIn(route.When)...)
		}
		trials = nil
		for _, name := range names {
			trials = append(trials, p.byName[name]...)
		}
	}
	for _, t := range trials {
		if t.Kind != OnlyIf {
			continue
		}
		for _, a := range p.taken {
			route, holds := &edge.Routes[a.route], false
			if before, known := t.holdsOn[route]; before || !known {
				p.withinAllowance(&t.allowance, func() { holds = p.within(a.when, s.whereTrue(t.Condition)) })
				t.holdsOn[route] = holds
			}
		}
	}
}

// carry takes back the breaches at the nodes that the condition is carried to.
func (p *proof) carry(t *trial) {
	g, names := p.graph, namesIn(t.Condition)
	for _, field := range [...]string{"", failures, deadLetters} {
		if slices.Contains(names, fieldName{"state", field}) {
			return // any node may change it
		}
	}
	var writers []int
	for id, n := range g.Tree.Nodes {
		if slices.ContainsFunc(keysWrittenBy(n), func(name fieldName) bool { return slices.Contains(names, name) }) {
			writers = append(writers, id)
		}
	}
	// A test in one branch does not see a write in another, but the node where they meet does.
	inBranch := make([]bool, g.Flow.Start+1)
	for _, branch := range g.Flow.Branches(func(int) bool { return true }) {
		for _, node := range branch.Nodes {
			inBranch[node] = true
		}
	}
	branchesWrite := slices.ContainsFunc(writers, func(node int) bool { return inBranch[node] })

	doubted, queue := make([]bool, len(g.Tree.Nodes)), writers
	spread := func(edge *dsl.Edge, trusted bool) {
		for i := 0; edge != nil && i < len(edge.Routes); i++ {
			for _, target := range edge.Routes[i].Targets {
				if to, isNode := g.NodeIDs[target.Text]; isNode && !doubted[to] && (!trusted || !t.holdsOn[&edge.Routes[i]]) {
					doubted[to], queue = true, append(queue, to)
				}
			}
		}
	}
	spread(g.Tree.Start, true)
	spread(g.Tree.Finally, true)
	for i := 0; i < len(queue); i++ {
		n, trusted := g.Tree.Nodes[queue[i]], !branchesWrite || !inBranch[queue[i]]
		spread(n.Next, trusted)
		spread(n.Fallback, trusted)
	}
	for node := range t.breaches {
		if !doubted[node] {
			delete(t.breaches, node)
		}
	}
}
