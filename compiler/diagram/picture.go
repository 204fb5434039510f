// Package diagram draws a plan so that its failure story is plain: what is
// retried, what stands in for what, which gaps are recorded, and which
// failures end the run.
//
// A plan first becomes a picture, which says what is shown, and a writer then
// says it in one format.
package diagram

// A picture is a plan as boxes, nodes and edges. All of its text is plain, and
// each string is one printable line: escaping is left to the writers.
type picture struct {
	title  string
	boxes  []*box  // each after the box that holds it
	nodes  []*node // in reading order
	edges  []edge
	legend []legendEntry

	overlaid bool   // it shows a run
	caption  string // which run, and how it stands
}

type boxKind int

const (
	loopBox boxKind = iota
	subgraphBox
	finallyBox
)

// A box surrounds a loop, a subgraph or a `finally`.
type box struct {
	kind   boxKind
	number int // its place in picture.boxes
	label  string
	parent *box // nil at the top
}

type nodeKind int

const (
	stepNode nodeKind = iota // a node of the graph; the other kinds are markers
	startNode
	finallyNode
	threadNode
	toolNode // where the subgraph of a tool starts
	endNode
	deadLetterNode
	failNode
)

type node struct {
	// id is unique. A step's is its name in a run ("parent/child" inside a
	// subgraph), and a marker's is that of its owner, a colon and its title.
	id      string
	kind    nodeKind
	box     *box // nil at the top
	title   string
	about   []string // its description
	details []string
	spares  []string // its fallback models, a line for each
	// fatal says what a failure of this step ends, if nothing catches it.
	fatal string
	core  bool
	// standby marks a step that only a failure leads to.
	standby bool

	// With a run, a step has a badge, and each node is either reached or faded.
	badge          *badge
	note           string
	reached, faded bool
}

type edge struct {
	from, to *node
	// fromBox is set when the edge belongs to the whole box around from.
	fromBox  *box
	label    []string
	fallback bool
	repeat   bool // it starts another pass of a loop
	link     bool // no run goes along it: see links.go
	// unordered marks a link that may lead backwards, and so has no say in the order of the steps.
	unordered bool
	// The lines of a wide fan-out or merge span one more column, so that they
	// part in front of the steps and gather behind the sinks.
	fansOut, merges bool
	// With a run, each edge is either taken or faded.
	taken, faded bool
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
