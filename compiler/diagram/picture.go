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
}

type boxKind int

const (
	loopBox boxKind = iota
	subgraphBox
)

// A box surrounds a loop or a subgraph.
type box struct {
	kind   boxKind
	label  string
	parent *box // nil at the top
}

type nodeKind int

const (
	stepNode nodeKind = iota // a node of the graph; the other kinds are markers
	startNode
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
	details []string
	// fatal says what a failure of this step ends, if nothing catches it.
	fatal string
	core  bool
	// standby marks a step that only a failure leads to.
	standby bool
}

type edge struct {
	from, to *node
	// fromBox is set when the edge belongs to the whole box around from.
	fromBox  *box
	label    []string
	fallback bool
	repeat   bool // it starts another pass of a loop
}

// A symbol is a look that the legend explains.
type symbol int

const (
	nextSymbol symbol = iota
	fallbackSymbol
	repeatSymbol
	coreSymbol
	standbySymbol
	deadLetterSymbol
	failSymbol
)

type legendEntry struct {
	symbol  symbol
	meaning string
}

// explain gives the legend of the symbols that the picture uses.
func (p *picture) explain() []legendEntry {
	used := map[symbol]bool{nextSymbol: true}
	for _, e := range p.edges {
		used[fallbackSymbol] = used[fallbackSymbol] || e.fallback
		used[repeatSymbol] = used[repeatSymbol] || e.repeat
	}
	for _, n := range p.nodes {
		used[coreSymbol] = used[coreSymbol] || n.core
		used[standbySymbol] = used[standbySymbol] || n.standby
		used[deadLetterSymbol] = used[deadLetterSymbol] || n.kind == deadLetterNode
		used[failSymbol] = used[failSymbol] || n.kind == failNode
	}
	var legend []legendEntry
	for _, entry := range []legendEntry{
		{nextSymbol, "on success"},
		{fallbackSymbol, "on failure, after any retries"},
		{repeatSymbol, "starts another pass"},
		{coreSymbol, "a core source"},
		{standbySymbol, "runs only after a failure"},
		{deadLetterSymbol, "the gap is recorded and the run carries on"},
		{failSymbol, "the graph fails"},
	} {
		if used[entry.symbol] {
			legend = append(legend, entry)
		}
	}
	return legend
}
