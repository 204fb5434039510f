// Package diagram draws a plan so that its failure story is plain: what is
// retried, what stands in for what, which gaps are recorded, and which
// failures end the run.
//
// A plan first becomes a picture, which says what is shown. The passes of
// [compose] then trim and tidy it, and a writer says it in one format.
package diagram

import (
	"slices"

	"github.com/graphc/graphc/compiler/plan"
)

// A picture is a plan as boxes, nodes and edges. All of its text is plain, and
// each string is one printable line: escaping is left to the writers.
type picture struct {
	title  string
	boxes  []*box  // each after the box that holds it
	nodes  []*node // in reading order
	edges  []*edge
	legend []legendEntry

	captions []string // under the title: which run, what is left out, the usual settings
	overlaid bool     // it shows a run
	topDown  bool
}

// compose makes the picture of a plan.
func compose(p *plan.Plan, options Options) (*picture, error) {
	pic := build(p, options.Run)
	pic.topDown = options.TopDown
	if options.Run != nil {
		pic.captions = append(pic.captions, runCaption(options.Run))
	}
	if options.Before != nil {
		pic.compare(build(options.Before, nil), options.Changed)
	}
	usual := append(pic.saySettings(), pic.sayLimitOnce()...)
	focus, err := pic.find(options.Focus)
	if err != nil {
		return nil, err
	}
	if options.Collapse {
		pic.collapse(focus)
	}
	switch {
	case focus != nil:
		pic.focusOn(focus)
	case options.Before != nil:
		pic.focusOnChange()
	}
	pic.captions = append(pic.captions, usual...)
	pic.shareHandlers()
	pic.addForks()
	pic.labelChanges()
	pic.straighten()
	if options.Run != nil {
		pic.markRun(options.Run)
	}
	pic.legend = pic.explain()
	return pic, nil
}

type boxKind int

const (
	loopBox boxKind = iota
	subgraphBox
	finallyBox
)

// A box surrounds a loop, a subgraph or a `finally`.
type box struct {
	id     string // unique among boxes, and the same in the next version of the graph
	kind   boxKind
	label  string
	parent *box // nil at the top
	// head is the first head of a loop, or the node that runs a subgraph.
	head *node
}

type nodeKind int

const (
	stepNode nodeKind = iota // a node of the graph
	loopNode                 // a collapsed loop
	toolNode                 // where the subgraph of a tool starts
	threadNode
	startNode
	finallyNode
	endNode
	deadLetterNode
	failNode
	forkNode    // where a route parts into parallel branches
	sharedNode  // stands for all the nodes that fall back to a shared handler
	leftOutNode // stands for nodes that are not drawn
)

type node struct {
	// id is unique. A step's is its name in a run ("parent/child" inside a
	// subgraph). Any other node's is that of its owner, a colon and a word.
	id   string
	kind nodeKind
	box  *box // nil at the top
	// caller is the step or tool that runs this step's graph, or nil in the main graph.
	caller *node
	// owner is the node that a fork belongs to.
	owner *node

	title    string
	about    []string // its description
	details  []string
	settings settings
	tools    []string // what its model may call
	spares   []string // the failures that it gets over by itself, such as with a fallback model
	// fatal says which failures nothing catches, and what they end.
	fatal []string
	// markers are its fallback edges to shared handlers, which are drawn inside it.
	markers []*edge
	// hidden has the steps that are collapsed into it.
	hidden []*node

	core bool
	// standby marks a step that only a failure leads to.
	standby bool
	// leavesGap marks a step whose failure can leave a dead letter.
	leavesGap bool
	focused   bool
	change    change

	// With a run, a step has a badge, and each node is either reached or faded.
	badge          *badge
	note           string
	reached, faded bool
}

// isWork tells the nodes that do something from the small signs between them.
func (n *node) isWork() bool { return n.kind == stepNode || n.kind == loopNode || n.kind == toolNode }

type edge struct {
	from, to *node
	// owner is the node whose edge this is. It differs from `from` where the edge
	// leaves the end of the owner's subgraph, whose box is then fromBox.
	owner   *node
	fromBox *box
	// route is what the edges to parallel targets have in common. A link has none.
	route *plan.Route
	when  string // its condition in full
	label []string

	fallback bool
	repeat   bool // it starts another pass of a loop
	link     bool // no run goes along it: see links.go
	// unordered marks a link that may lead backwards, and so has no say in the order of the steps.
	unordered bool
	straight  bool // see straighten.go
	change    change
	// With a run, each edge is either taken or faded.
	taken, faded bool
}

// edgesAndMarkers lists all edges, however they are drawn.
func (p *picture) edgesAndMarkers() []*edge {
	all := slices.Clone(p.edges)
	for _, n := range p.nodes {
		all = append(all, n.markers...)
	}
	return all
}

// direction is in the words of both DOT and Mermaid.
func (p *picture) direction() string {
	if p.topDown {
		return "TB"
	}
	return "LR"
}

func (p *picture) add(n *node) *node {
	p.nodes = append(p.nodes, n)
	return n
}

// keepOnly drops the other nodes, and the boxes that this leaves empty.
func (p *picture) keepOnly(keep func(*node) bool) {
	p.nodes = slices.DeleteFunc(p.nodes, func(n *node) bool { return !keep(n) })
	used := map[*box]bool{}
	for _, n := range p.nodes {
		for b := n.box; b != nil && !used[b]; b = b.parent {
			used[b] = true
		}
	}
	p.boxes = slices.DeleteFunc(p.boxes, func(b *box) bool { return !used[b] })
}

// holds says whether inner is b, or lies inside it. A nil b holds nothing.
func (b *box) holds(inner *box) bool {
	for ; b != nil && inner != nil; inner = inner.parent {
		if inner == b {
			return true
		}
	}
	return false
}

// level is the box that holds all of a node, which for a subgraph's node is the one around its own.
func (n *node) level() *box {
	if n.box != nil && n.box.kind == subgraphBox && n.box.head == n {
		return n.box.parent
	}
	return n.box
}

// commonBox is the innermost box that holds both ends of an edge.
func (e *edge) commonBox() *box {
	b := e.from.box
	if e.fromBox != nil {
		b = e.fromBox.parent
	}
	for b != nil && !b.holds(e.to.level()) {
		b = b.parent
	}
	return b
}

// walk visits the nodes of each box, and then the boxes inside it, between a
// call of open and one of shut.
func (p *picture) walk(visit func(indent string, n *node), open func(indent string, b *box), shut func(indent string)) {
	nodes, boxes := map[*box][]*node{}, map[*box][]*box{}
	for _, n := range p.nodes {
		nodes[n.box] = append(nodes[n.box], n)
	}
	for _, b := range p.boxes {
		boxes[b.parent] = append(boxes[b.parent], b)
	}
	var inside func(*box, string)
	inside = func(b *box, indent string) {
		for _, n := range nodes[b] {
			visit(indent, n)
		}
		for _, inner := range boxes[b] {
			open(indent, inner)
			inside(inner, indent+"\t")
			shut(indent)
		}
	}
	inside(nil, "\t")
}
