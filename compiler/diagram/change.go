package diagram

import (
	"cmp"
	"slices"

	"github.com/graphc/graphc/dsl/expression"
)

// A change of a graph with more steps than this is drawn only with what is near it.
const maxStepsOfWholeChange = 12

// A change is what became of a node or an edge since an earlier plan.
type change int

const (
	unchanged change = iota
	added
	removed
	changed
)

// words tell a change without colour.
func (c change) words() string { return [...]string{"", "+ added", "− removed", "~ changed"}[c] }

// class is for an SVG.
func (c change) class() string { return [...]string{"", "added", "removed", "changed"}[c] }

// compare marks what is new in the picture, and adds to it what only the earlier one has.
func (p *picture) compare(before *picture, changedSteps []string) {
	nodes := make(map[string]*node, len(p.nodes))
	for _, n := range p.nodes {
		nodes[n.id], n.change = n, added
	}
	var gone []*node
	for _, old := range before.nodes {
		if n := nodes[old.id]; n != nil {
			n.change = unchanged
		} else {
			nodes[old.id], old.change, gone = old, removed, append(gone, old)
		}
	}
	for _, id := range changedSteps {
		if n := nodes[id]; n != nil && n.isWork() && n.change == unchanged {
			n.change = changed
		}
	}
	boxes := p.adoptBoxes(before, nodes)
	for _, n := range gone {
		n.box = boxes[n.box]
		if n.caller != nil {
			n.caller = nodes[n.caller.id]
		}
		p.add(n)
	}
	for _, e := range before.edges {
		e.from, e.owner, e.to, e.fromBox = nodes[e.from.id], nodes[e.owner.id], nodes[e.to.id], boxes[e.fromBox]
		if !e.fromBox.holds(e.from.box) || e.fromBox.head != e.owner {
			e.fromBox = nil
		}
	}
	p.compareEdges(before.edges)
}

// adoptBoxes finds the place of each earlier box. It keeps those that went with their head, and gives the others' nodes to the box around.
func (p *picture) adoptBoxes(before *picture, nodes map[string]*node) map[*box]*box {
	byID := make(map[string]*box, len(p.boxes))
	for _, b := range p.boxes {
		byID[b.id] = b
	}
	places := make(map[*box]*box, len(before.boxes))
	for _, old := range before.boxes {
		switch {
		case byID[old.id] != nil:
			places[old] = byID[old.id]
		case old.head == nil || nodes[old.head.id] == old.head:
			places[old], old.parent = old, places[old.parent]
			p.boxes = append(p.boxes, old)
		default:
			places[old] = places[old.parent]
		}
	}
	return places
}

// compareEdges pairs the edges that have the same ends: first those with the same condition, and then the rest, as changed.
func (p *picture) compareEdges(before []*edge) {
	type ends struct {
		owner, to      *node
		fallback, link bool
	}
	unpaired := map[ends][]*edge{}
	for _, old := range before {
		key := ends{old.owner, old.to, old.fallback, old.link}
		unpaired[key], old.change = append(unpaired[key], old), removed
	}
	pair := func(e *edge, fits func(old *edge) bool) *edge {
		key := ends{e.owner, e.to, e.fallback, e.link}
		i := slices.IndexFunc(unpaired[key], fits)
		if i < 0 {
			return nil
		}
		old := unpaired[key][i]
		unpaired[key], old.change = slices.Delete(unpaired[key], i, i+1), unchanged
		return old
	}
	for _, e := range p.edges {
		if pair(e, func(old *edge) bool { return sameCondition(old.when, e.when) }) == nil {
			e.change = added
		}
	}
	for _, e := range p.edges {
		if e.change != added {
			continue
		}
		if old := pair(e, func(*edge) bool { return true }); old != nil {
			was := "always"
			if old.label != nil {
				was = cmp.Or(old.when, "else")
			}
			e.change, e.label = changed, append(e.label, wrap("was: "+was)...)
		}
	}
	for _, old := range before {
		if old.change == removed {
			p.edges = append(p.edges, old)
		}
	}
}

// sameCondition looks past spacing, quotes and parentheses.
func sameCondition(a, b string) bool {
	if a == b {
		return true
	}
	x, errA := expression.Parse(a)
	y, errB := expression.Parse(b)
	return errA == nil && errB == nil && x.Canonical() == y.Canonical()
}

// focusOnChange keeps, of a large graph, what has changed and what is near it.
func (p *picture) focusOnChange() {
	steps := 0
	near := p.newExcerpt()
	for _, n := range p.nodes {
		if n.isWork() {
			steps++
		}
		if n.change != unchanged && n.isWork() {
			near.surround(n)
		}
	}
	for _, e := range p.edges {
		if e.change != unchanged {
			near.keep(e.owner)
			near.keep(e.to)
		}
	}
	if steps > maxStepsOfWholeChange && len(near.kept) > 0 {
		near.cut("near the change")
	}
}

// labelChanges says on each edge how it has changed, unless a step at one of its ends comes or goes with it.
func (p *picture) labelChanges() {
	for _, e := range p.edgesAndMarkers() {
		withStep := func(n *node) bool { return n.isWork() && n.change == e.change && e.change != changed }
		saidBefore := e.from.kind == forkNode && e.from.change == e.change
		if e.change != unchanged && !saidBefore && !withStep(e.owner) && (!withStep(e.to) || slices.Contains(e.owner.markers, e)) {
			e.label = append([]string{e.change.words()}, e.label...)
		}
	}
}
