package diagram

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/diag"
)

// Past this many predecessors or successors, a node's neighbours on that side are only counted.
const maxNeighbours = 12

// find gives the step or tool with a name, and nil for no name.
func (p *picture) find(name string) (*node, error) {
	if name == "" {
		return nil, nil
	}
	var names []string
	for _, n := range p.nodes {
		if n.isWork() && n.id == name {
			return n, nil
		} else if n.isWork() {
			names = append(names, n.id)
		}
	}
	meant, found := diag.Suggest(name, names)
	if i := slices.IndexFunc(names, func(id string) bool { return strings.HasSuffix(id, "/"+name) }); i >= 0 {
		meant, found = names[i], true
	}
	if found {
		return nil, fmt.Errorf("`%s` has no node called %q: did you mean `%s`?", p.title, name, meant)
	}
	return nil, fmt.Errorf("`%s` has no node called %q: its nodes are %s", p.title, name, someOf(names))
}

// focusOn keeps a node with all that it runs, its neighbours and its fallback paths.
func (p *picture) focusOn(focus *node) {
	focus.focused = true
	near := p.newExcerpt()
	near.surround(focus)
	for _, n := range p.nodes {
		if strings.HasPrefix(n.id, focus.id+"/") {
			near.keep(n)
		}
	}
	// A failure that nothing catches in a subgraph goes on in the node that runs it.
	for caller := focus.caller; caller != nil; caller = caller.caller {
		near.followFailure(caller)
	}
	near.cut("around " + clip(focus.id))
}

// An excerpt is the part of a picture that stays.
type excerpt struct {
	*picture
	leaving, arriving map[*node][]*edge
	kept, followed    map[*node]bool
}

func (p *picture) newExcerpt() *excerpt {
	x := &excerpt{picture: p, leaving: map[*node][]*edge{}, arriving: map[*node][]*edge{}, kept: map[*node]bool{}, followed: map[*node]bool{}}
	for _, e := range p.edges {
		x.leaving[e.owner], x.arriving[e.to] = append(x.leaving[e.owner], e), append(x.arriving[e.to], e)
	}
	return x
}

// keep keeps a node, with its own `dead_letter`, `fail` or `end`, and the nodes that run its subgraph.
func (x *excerpt) keep(n *node) {
	if n == nil || x.kept[n] {
		return
	}
	x.kept[n] = true
	x.keep(n.caller)
	for _, e := range x.leaving[n] {
		if !e.to.isWork() && !e.link {
			x.keep(e.to)
		}
	}
}

// surround keeps a node, its neighbours and its fallback paths.
func (x *excerpt) surround(n *node) {
	x.followFailure(n)
	if len(x.arriving[n]) <= maxNeighbours {
		for _, e := range x.arriving[n] {
			x.keep(e.owner)
		}
	}
	if len(x.leaving[n]) <= maxNeighbours {
		for _, e := range x.leaving[n] {
			x.keep(e.to)
		}
	}
}

// followFailure keeps a node and all that runs after its failure, as far as the nodes that run without one too.
func (x *excerpt) followFailure(n *node) {
	if x.followed[n] {
		return
	}
	x.followed[n] = true
	x.keep(n)
	for _, e := range x.leaving[n] {
		switch {
		case e.link, !e.fallback && !n.standby:
		case e.to.standby:
			x.followFailure(e.to)
		default:
			x.keep(e.to)
		}
	}
}

// keepBridges keeps `start`, and each node that lies on its own between two that are kept.
// Signs for them would take as much room, and tell less.
func (x *excerpt) keepBridges() {
	var bridges []*node
	leadsToKept := func(e *edge) bool { return !e.fallback && !e.link && x.kept[e.to] && e.to.isWork() }
	comesFromKept := func(e *edge) bool {
		return e.route != nil && len(e.route.To) == 1 && x.kept[e.owner] && len(x.leaving[e.owner]) <= maxNeighbours
	}
	for _, n := range x.nodes {
		isEntry := n.kind == startNode || n.kind == finallyNode
		if slices.ContainsFunc(x.leaving[n], leadsToKept) && (isEntry || slices.ContainsFunc(x.arriving[n], comesFromKept)) {
			bridges = append(bridges, n)
		}
	}
	for _, n := range bridges {
		x.keep(n)
	}
}

// A crossing is the edges between one node that is kept and those that are not, which share a sign.
type crossing struct {
	kept              *node
	arrives, fallback bool
	route             *plan.Route // nil if the sign stands for several
}

// crossingOf also gives the end of the edge that is not kept.
func (x *excerpt) crossingOf(e *edge) (at crossing, gone *node) {
	switch {
	case x.kept[e.to]:
		return crossing{kept: e.to, arrives: true, fallback: e.fallback}, e.owner
	case len(x.leaving[e.owner]) > maxNeighbours:
		return crossing{kept: e.owner, fallback: e.fallback}, e.to
	}
	return crossing{kept: e.owner, fallback: e.fallback, route: e.route}, e.to
}

// cut drops what is not kept. An edge that crosses the cut ends in a sign of what is left out.
func (x *excerpt) cut(where string) {
	x.keepBridges()
	type sign struct {
		node   *node
		stub   *edge
		behind map[*node]bool
	}
	signs, signsAt := map[crossing]*sign{}, map[*node]int{}
	var edges []*edge
	for _, e := range x.edges {
		if !x.kept[e.from] {
			e.from = e.owner
		}
		if x.kept[e.owner] && x.kept[e.to] {
			edges = append(edges, e)
			continue
		}
		if e.link || !x.kept[e.owner] && !x.kept[e.to] {
			continue
		}
		at, gone := x.crossingOf(e)
		s := signs[at]
		if s == nil {
			signsAt[at.kept]++
			id := fmt.Sprintf("%s:more%d", at.kept.id, signsAt[at.kept])
			s = &sign{node: x.add(&node{id: id, kind: leftOutNode, box: e.commonBox(), title: "… " + gone.title}), behind: map[*node]bool{}}
			s.stub = e.cutAt(at, s.node)
			signs[at], edges = s, append(edges, s.stub)
		}
		s.behind[gone], s.stub.taken = true, s.stub.taken || e.taken
		if len(s.behind) > 1 {
			s.node.title = "… " + counted(len(s.behind))
		}
	}
	all := x.countSteps()
	x.edges = edges
	x.keepOnly(func(n *node) bool { return x.kept[n] || n.kind == leftOutNode })
	if shown := x.countSteps(); shown < all {
		x.captions = append(x.captions, fmt.Sprintf("%d of %s, %s", shown, counted(all), where))
	}
}

// cutAt gives a copy of the edge in which a sign stands for the end that is gone.
func (e *edge) cutAt(at crossing, sign *node) *edge {
	stub := *e
	stub.repeat, stub.route = false, at.route
	if at.route == nil {
		stub.label = nil
	}
	if at.arrives {
		stub.from, stub.owner, stub.fromBox = sign, sign, nil
	} else {
		stub.to = sign
	}
	return &stub
}

func (p *picture) countSteps() (count int) {
	for _, n := range p.nodes {
		if count += len(n.hidden); n.kind == stepNode {
			count++
		}
	}
	return count
}
