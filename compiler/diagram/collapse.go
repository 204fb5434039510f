package diagram

import (
	"slices"
	"strings"
)

// collapse draws each loop and subgraph as one node, but for those that hold the focus.
func (p *picture) collapse(focus *node) {
	standIns := map[*box]*node{} // for each box that goes, with all inside it
	for _, b := range p.boxes {
		switch {
		case standIns[b.parent] != nil:
			standIns[b] = standIns[b.parent]
		case b.kind == finallyBox, focus != nil && b.holds(focus.box):
		case b.kind == subgraphBox:
			standIns[b] = b.head
		default:
			standIns[b] = &node{id: b.id, kind: loopNode, caller: b.head.caller, title: "↺ " + b.head.title, standby: b.head.standby}
		}
	}
	into := map[*node]*node{} // where each node that goes is drawn
	var nodes []*node
	for _, n := range p.nodes {
		standIn := standIns[n.box]
		if standIn == nil || standIn == n {
			nodes = append(nodes, n)
			continue
		}
		into[n] = standIn
		if n.kind == stepNode {
			if standIn.kind == loopNode && standIn.hidden == nil {
				nodes = append(nodes, standIn)
			}
			standIn.hidden = append(standIn.hidden, n)
		}
	}
	for _, b := range p.boxes {
		if standIn := standIns[b]; standIn != nil && standIns[b.parent] == nil {
			standIn.box = b.parent
		}
	}
	p.nodes = nodes
	p.summarise(into)
	p.redirect(into)
	p.keepOnly(func(*node) bool { return true })
}

// summarise says on each collapsed node what it holds, and what becomes of the failures that no arrow shows.
func (p *picture) summarise(into map[*node]*node) {
	failing := map[*node]bool{} // the steps that fall back to `fail`
	for _, e := range p.edges {
		failing[e.owner] = failing[e.owner] || e.to.kind == failNode
		if standIn := into[e.to]; standIn != nil && standIn.change == unchanged && e.change != unchanged && (into[e.owner] == standIn || e.owner == standIn) {
			standIn.change = changed
		}
	}
	for _, n := range p.nodes {
		if n.hidden == nil {
			continue
		}
		var members, gaps, fatal []string
		for _, inner := range n.hidden {
			isMember := inner.caller == n || n.kind == loopNode && inner.caller == n.caller
			if isMember {
				members = append(members, inner.title)
			}
			if inner.leavesGap && inner.change != removed {
				gaps = append(gaps, inner.title)
			}
			if isMember && inner.change != removed && (inner.fatal != nil || failing[inner] && n.kind != loopNode) {
				fatal = append(fatal, inner.title)
			}
			n.core = n.core || inner.core
		}
		n.change = changeOfWhole(n)
		if gaps != nil {
			n.spares = append(n.spares, wrap("dead_letter for "+someOf(gaps))...)
		}
		switch n.kind {
		case loopNode:
			n.details = wrap("loop of " + someOf(members))
			if fatal != nil {
				n.fatal = wrap("a failure of " + anyOf(fatal) + " ends the " + whole(n.caller != nil))
			}
		default:
			n.details = append(n.details, counted(len(n.hidden))+" inside")
			if fatal != nil {
				n.spares = append(n.spares, wrap("fails if "+anyOf(fatal)+" fails")...)
			}
		}
	}
}

// changeOfWhole says how a collapsed node has changed, from the steps in it.
func changeOfWhole(n *node) change {
	own := n.change
	if n.kind == loopNode && n.hidden[0].change != unchanged {
		own = n.hidden[0].change
	}
	if slices.ContainsFunc(n.hidden, func(inner *node) bool { return inner.change != own }) {
		return changed
	}
	return own
}

// A longer list of names ends in a count.
const shownNames = 4

// someOf lists the first names, and counts the rest.
func someOf(names []string) string {
	if len(names) > shownNames+1 {
		return strings.Join(names[:shownNames], ", ") + " and " + counted(len(names)-shownNames)
	}
	return strings.Join(names, ", ")
}

// anyOf lists names as "a, b or c".
func anyOf(names []string) string {
	switch last := len(names) - 1; {
	case last == 0:
		return names[0]
	case last > shownNames:
		return strings.Join(names[:shownNames], ", ") + " or one of " + counted(len(names)-shownNames)
	default:
		return strings.Join(names[:last], ", ") + " or " + names[last]
	}
}

// spellOutElse says what an `else` out of a collapsed loop means, since the routes before it may be hidden.
func (p *picture) spellOutElse(into map[*node]*node) {
	tested := map[*node][]string{}
	for _, e := range p.edges {
		if loop := into[e.owner]; loop == nil || loop.kind != loopNode || e.route == nil || e.fallback || e.change == removed {
			continue
		}
		switch conditions := tested[e.owner]; {
		case e.when != "" && !slices.Contains(conditions, e.when):
			tested[e.owner] = append(conditions, e.when)
		case e.when == "" && conditions != nil:
			e.label = wrap("unless " + strings.Join(conditions, ", or "))
		}
	}
}

// redirect moves the edges of the nodes that are gone to the collapsed nodes, and joins those that then look alike.
func (p *picture) redirect(into map[*node]*node) {
	type likeness struct {
		from, to       *node
		label          string
		fallback, link bool
		change         change
	}
	first, failed := map[likeness]*edge{}, map[*edge][]string{}
	p.spellOutElse(into)
	sinks := map[string]*node{}
	var edges []*edge
	for _, e := range p.edges {
		owner := e.owner
		if standIn := into[owner]; standIn != nil {
			e.owner = standIn
		}
		if into[e.from] != nil {
			e.from, e.fromBox = e.owner, nil
		}
		// `fail` and `end` leave a loop, although their signs stand inside its box.
		leavesLoop := e.fallback && e.owner.kind == loopNode && owner.caller == e.owner.caller && (e.to.kind == failNode || e.to.kind == endNode)
		switch standIn := into[e.to]; {
		case leavesLoop:
			id := e.owner.id + ":" + e.to.title
			if sinks[id] == nil {
				sinks[id] = p.add(&node{id: id, kind: e.to.kind, box: e.owner.box, title: e.to.title})
			}
			e.to = sinks[id]
		case standIn == e.owner, e.to == e.owner && owner != e.owner:
			continue
		case standIn != nil:
			e.to = standIn
		}
		key := likeness{e.from, e.to, strings.Join(e.label, "\n"), e.fallback, e.link, e.change}
		isParallel := e.route != nil && len(e.route.To) > 1 && e.to.kind != loopNode
		if first[key] == nil || isParallel {
			first[key], edges = e, append(edges, e)
		}
		kept := first[key]
		kept.taken = kept.taken || e.taken
		if e.fallback && owner != e.owner && !slices.Contains(failed[kept], owner.title) {
			failed[kept] = append(failed[kept], owner.title)
		}
	}
	for e, names := range failed {
		fails := "if " + anyOf(names) + " fails"
		switch {
		case e.label == nil:
			e.label = wrap(fails)
		case slices.Equal(e.label, []string{"else"}):
			e.label = wrap(fails + " otherwise")
		default:
			e.label = append(wrap(fails+" and"), e.label...)
		}
	}
	p.edges = edges
}
