package diagram

// Graphviz puts a label beside its edge, where it may as well belong to the next
// one. So a label is a node here, and its edge runs through it.

import (
	"fmt"
	"strings"

	"github.com/emicklei/dot"
)

const font = "Helvetica"

// Past this many edges, Graphviz takes too long to find the best places, and is told to stop early.
const maxEdgesOfBestLayout = 1000

type dotWriter struct {
	*picture
	root     *dot.Graph
	clusters map[*box]*dot.Graph
	nodes    map[*node]dot.Node
	names    dotNames
	// titles has what an SVG should call each node, edge and box, by what Graphviz calls it.
	titles map[string]string
	ranks  *ranks
	labels map[string]int // how many labels have each name
}

// writeDOT also gives the titles for an SVG.
func writeDOT(p *picture) (source []byte, titles map[string]string) {
	w := &dotWriter{
		picture: p, root: dot.NewGraph(dot.Directed), nodes: make(map[*node]dot.Node, len(p.nodes)), titles: map[string]string{},
		ranks: newRanks(p), labels: map[string]int{},
	}
	w.root.ID("diagram").Attrs("label", dot.HTML(legendLabel(p)), "labelloc", "b", "labeljust", "l")
	// Subgraphs are written first. Graphviz must meet `start` before any loop,
	// or it may take a forward edge for the one that turns back.
	first := w.root.Subgraph(w.names.next("first"))
	first.Delete("label")
	w.clusters = map[*box]*dot.Graph{nil: w.root}
	for _, b := range p.boxes {
		w.clusters[b] = w.clusters[b.parent].Subgraph(w.names.next(clusterName(b)), dot.ClusterOption{})
		w.clusters[b].Attrs("label", dot.HTML(escape(b.label)), "labelloc", "t", "labeljust", "l", "fontsize", "10",
			"fontcolor", muted, "style", "rounded,filled", "color", faint, "fillcolor", b.fill(), "margin", "8")
	}
	for _, n := range p.nodes {
		within := w.clusters[n.box]
		if n.kind == startNode {
			within = first
		}
		w.nodes[n] = within.Node(w.names.next(dotName(n.id)))
		w.titles[dotName(n.id)] = n.id
		styleNode(w.nodes[n], n)
		if w.ranks.keepsOrder(n) {
			w.nodes[n].Attr("ordering", "out")
		}
	}
	for _, e := range p.edges {
		w.drawEdge(e)
	}
	return w.names.replaceIn(w.root.String(), w.defaults(), w.ranks.sideBySide(p)), w.titles
}

// defaults are the statements that open the DOT.
func (w *dotWriter) defaults() []string {
	layout := fmt.Sprintf(`rankdir=%s,compound=true,newrank=true,nodesep=0.2,ranksep=0.17,pad=0.2`, w.direction())
	if len(w.edges) > maxEdgesOfBestLayout {
		layout += ",nslimit=0.1"
	}
	return []string{
		fmt.Sprintf("graph[%s,fontname=%s]", layout, font),
		fmt.Sprintf("node[shape=box,width=0,height=0,fontsize=10,fontname=%s]", font),
		fmt.Sprintf("edge[minlen=2,arrowsize=0.7,fontsize=10,fontname=%s]", font),
	}
}

func clusterName(b *box) string { return "cluster " + dotName(b.id) }

func styleNode(a dot.Node, n *node) {
	colours := n.look()
	a.Attrs("color", colours.stroke, "fillcolor", colours.fill, "style", "filled")
	if n.isWork() || n.kind == threadNode {
		styleLargeNode(a, n)
		return
	}
	switch n.kind {
	case startNode, finallyNode:
		a.Attrs("shape", "circle", "margin", "0.03")
	case endNode:
		a.Attrs("shape", "doublecircle", "margin", "0.02")
	case deadLetterNode:
		a.Attrs("shape", "note", "margin", "0.09,0.04")
	case failNode:
		a.Attrs("shape", "octagon", "margin", "0.04")
	case leftOutNode:
		a.Attrs("style", "rounded,filled,dotted", "margin", "0.07,0.05")
	default:
		a.Attrs("style", "rounded,filled", "margin", "0.07,0.05")
	}
	a.Attrs("fontcolor", colours.text, "label", dot.HTML(escape(n.title)))
}

func styleLargeNode(a dot.Node, n *node) {
	a.Attrs("margin", "0.08,0.05", "label", dot.HTML(stepLabel(n)))
	var classes []string
	switch n.kind {
	case threadNode:
		a.Attr("shape", "cylinder")
	case toolNode:
		a.Attr("shape", "component")
	case loopNode:
		classes = append(classes, "loop")
	default:
		classes = append(classes, "step")
	}
	if classes != nil {
		style := "rounded,filled"
		if n.standby {
			style += ",dashed"
		}
		a.Attr("style", style)
	}
	if n.badge != nil {
		classes = append(classes, string(n.badge.state))
	}
	setClasses(a.AttributesMap, classes, n.change)
	if n.hidden != nil {
		a.Attr("peripheries", "2")
	}
	switch { // even while it is faded, as a line's width can change the layout
	case n.focused:
		a.Attr("penwidth", focusWidth)
	case n.core, n.change != unchanged:
		a.Attr("penwidth", 2)
	}
}

func setClasses(a dot.AttributesMap, classes []string, c change) {
	if c != unchanged {
		classes = append(classes, c.class())
	}
	if classes != nil {
		a.Attr("class", strings.Join(classes, " "))
	}
}

// An end is where a line of the DOT starts or stops.
type end struct {
	node dot.Node
	name string
}

func (w *dotWriter) drawEdge(e *edge) {
	from, to := end{w.nodes[e.from], dotName(e.from.id)}, end{w.nodes[e.to], dotName(e.to.id)}
	length := w.ranks.length(e)
	var first, last dot.Edge // the lines at its tail and at its head
	tailBox, arrow := "ltail", "arrowhead"
	switch {
	case e.label == nil || e.from == e.to || e.unordered:
		first = w.drawLine(e, from, to, length)
		last = first
		if e.label != nil {
			first.Attrs("fontcolor", e.look().text, "label", dot.HTML(" "+joinLines(e.label, escape)+" "))
		}
	case e.repeat: // written from head to tail, which puts its label between the two
		label := w.drawLabel(e, e.commonBox())
		last, first = w.drawLine(e, to, label, 3), w.drawLine(e, label, from, 1)
		last.Attr("dir", "back")
		first.Attr("dir", "none")
		tailBox, arrow = "lhead", "arrowtail"
	default:
		within, before := w.ranks.placeLabel(e)
		label := w.drawLabel(e, within)
		first, last = w.drawLine(e, from, label, before), w.drawLine(e, label, to, ranksAfterLabel(e, length))
		first.Attr("dir", "none")
		first.Attr("weight", weight(e)+1) // a condition stands near the node that tests it
	}
	if e.fromBox != nil {
		first.Attr(tailBox, clusterName(e.fromBox))
	}
	switch {
	case e.link:
		last.Attr(arrow, "vee")
	case e.repeat:
		last.Attr(arrow, "normalnormal")
	case e.to.kind == forkNode:
		last.Attr(arrow, "none")
	}
}

// drawLabel makes the node through which an edge runs. Its name says both ends.
func (w *dotWriter) drawLabel(e *edge, within *box) end {
	name := dotName(e.owner.id) + " to " + dotName(e.to.id)
	if w.labels[name]++; w.labels[name] > 1 {
		name += fmt.Sprint(" ", w.labels[name])
	}
	colours := e.look()
	label := w.clusters[within].Node(w.names.next(name))
	label.Attrs("class", "label", "style", "filled", "margin", "0.05,0.03", "penwidth", "0.5", "color", colours.stroke, "fillcolor", white,
		"fontcolor", colours.text, "label", dot.HTML(joinLines(e.label, escape)))
	w.titles[name] = e.title() + ":label"
	return end{label, name}
}

// drawLine draws an edge, or its part on one side of its label.
func (w *dotWriter) drawLine(e *edge, from, to end, length int) dot.Edge {
	a := w.root.Edge(from.node, to.node)
	colours := e.look()
	a.Attr("color", colours.stroke)
	if colours.width != 1 {
		a.Attr("penwidth", colours.width)
	}
	if length != 2 {
		a.Attr("minlen", length)
	}
	if weight(e) != 1 {
		a.Attr("weight", weight(e))
	}
	var classes []string
	switch {
	case e.link:
		a.Attrs("style", "dotted", "constraint", !e.unordered)
		classes = append(classes, "link")
	case e.fallback:
		a.Attr("style", "dashed")
		classes = append(classes, "fallback")
	}
	if e.taken {
		classes = append(classes, "taken")
	}
	setClasses(a.AttributesMap, classes, e.change)
	written := from.name + "->" + to.name
	w.titles[written] = e.title()
	if e.from.kind == forkNode && !e.repeat { // all branches are entered from the same side
		port := "w"
		if w.topDown {
			port = "n"
		}
		a.Attr("headport", port)
		w.titles[written+":"+port] = e.title()
	}
	return a
}

// title names an edge by its ends. A branch starts at the node that its fork belongs to.
func (e *edge) title() string {
	if e.from.kind == forkNode {
		return e.from.owner.id + "->" + e.to.id
	}
	return e.from.id + "->" + e.to.id
}
