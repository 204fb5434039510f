package diagram

// Graphviz sets nodes in rows or columns, which it calls ranks. Steps stand two
// ranks apart, so that labels and forks have ranks of their own:
//
//	step ── label ─▶ step ─────────▶ step ── fork ─▶ step

import (
	"slices"
	"strings"
)

// isCrowd says whether a fork or a merge gets more room, so that its lines keep clear of the nodes.
// With hundreds of lines, that room would cost seconds of layout and gain nothing.
func isCrowd(lines []*edge) bool { return len(lines) > 4 && len(lines) < 100 }

// ranks says how far apart the ends of each edge stand.
type ranks struct {
	leaving, arriving map[*node][]*edge // the edges that lead forwards
}

func newRanks(p *picture) *ranks {
	r := &ranks{leaving: map[*node][]*edge{}, arriving: map[*node][]*edge{}}
	for _, e := range p.edges {
		if !e.repeat && !e.unordered {
			r.leaving[e.from], r.arriving[e.to] = append(r.leaving[e.from], e), append(r.arriving[e.to], e)
		}
	}
	return r
}

// weight says how hard Graphviz tries to keep an edge short and straight.
func weight(e *edge) int {
	switch {
	case e.straight:
		return 1000 // well over the 128 with which it keeps a box narrow
	case e.link, e.repeat, e.from.kind == forkNode:
		return 1
	case e.fallback && e.to.isWork():
		return 3 // a stand-in keeps near the node that it stands in for
	case e.fallback, e.owner.standby:
		return 1
	}
	return 4
}

// length is the least number of ranks that an edge spans.
func (r *ranks) length(e *edge) int {
	switch {
	case e.from.kind == forkNode && isCrowd(r.leaving[e.from]):
		return 3
	case e.from.kind == forkNode, e.to.kind == forkNode:
		return 1
	case isCrowd(r.arriving[e.to]) && !e.fallback && !e.repeat && !e.link:
		return 4
	}
	return 2
}

// keepsOrder says whether a node's lines leave it in the order of the file, which makes parallel
// branches look alike. Around a straight line or a label they are free to change places, so that fewer of them cross.
func (r *ranks) keepsOrder(n *node) bool {
	return len(r.leaving[n]) > 1 && !slices.ContainsFunc(r.leaving[n], func(e *edge) bool { return e.label != nil || e.straight })
}

// placeLabel gives the box of an edge's label, and how many ranks it stands after the edge's tail.
//
// Graphviz leads no line through a box unless both of its ends are in it. So the label of the
// straight way out of a loop stands at the loop's far side, and the line runs past the rest of the loop.
func (r *ranks) placeLabel(e *edge) (within *box, after int) {
	loop := e.from.box
	leavesLoop := func(e *edge) bool { return !loop.holds(e.to.box) }
	switch {
	case loop == nil || loop.kind != loopBox || !leavesLoop(e):
		return e.commonBox(), 1
	case e.straight:
		return loop, r.depthIn(loop, e.from, map[*node]int{}) + 1
	case slices.ContainsFunc(r.leaving[e.from], func(other *edge) bool { return other.straight && leavesLoop(other) }):
		return e.commonBox(), 1 // beside the box, which the straight way makes long
	}
	return loop, 1
}

// ranksAfterLabel is the rest of an edge's length. A fork waits for the next rank that has no steps.
func ranksAfterLabel(e *edge, length int) int {
	if e.to.kind == forkNode {
		return 2
	}
	return max(length-1, 1)
}

// depthIn is how many ranks of a box lie after a node.
func (r *ranks) depthIn(b *box, n *node, known map[*node]int) int {
	if depth, ok := known[n]; ok {
		return depth
	}
	known[n] = 0 // the edges of two versions of a graph may form a ring
	for _, e := range r.leaving[n] {
		if b.holds(e.to.box) {
			known[n] = max(known[n], r.length(e)+r.depthIn(b, e.to, known))
		}
	}
	return known[n]
}

// sideBySide gives the statements that put the first nodes of parallel branches in one rank.
// It leaves out a node that waits for another node too.
func (r *ranks) sideBySide(p *picture) (statements []string) {
	for _, fork := range p.nodes {
		if fork.kind != forkNode {
			continue
		}
		var names []string
		for _, e := range r.leaving[fork] {
			if len(r.arriving[e.to]) == 1 && e.label == nil {
				names = append(names, `"`+dotName(e.to.id)+`"`)
			}
		}
		if len(names) > 1 {
			statements = append(statements, "{rank=same; "+strings.Join(names, "; ")+"}")
		}
	}
	return statements
}
