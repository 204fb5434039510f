package diagram

// A run must not move the picture while someone watches it. So it changes only
// colours, line widths and the words in a badge, for which every step keeps
// the same room from the start.

import (
	"fmt"
	"html"
	"strings"

	"github.com/emicklei/dot"
)

const font = "Helvetica"

// The room for a badge, in points. It holds a note of noteWidth characters.
const (
	badgeWidth  = 148
	badgeHeight = 32
)

// writeDOT also gives the id of each node, by the name that it has in the DOT.
func writeDOT(p *picture) (source []byte, ids map[string]string) {
	root := dot.NewGraph(dot.Directed)
	root.ID("diagram").Attrs("rankdir", "LR", "compound", "true", "ordering", "out", "newrank", "true", "nodesep", "0.22", "ranksep", "0.45",
		"pad", "0.2", "fontname", font, "labelloc", "b", "labeljust", "r", "label", dot.HTML(legendLabel(p)))
	// The library writes in the order of its keys, and Graphviz lays out in the
	// order in which it reads. It names subgraphs and nodes by this same count.
	count := 0
	nextKey := func() string {
		count++
		return fmt.Sprintf("%08d", count)
	}
	// Subgraphs are written first. Graphviz must meet `start` before any loop,
	// or it may take a forward edge for the one that turns back.
	first := root.Subgraph(nextKey())
	first.Delete("label")
	clusters := map[*box]*dot.Graph{nil: root}
	for _, b := range p.boxes {
		clusters[b] = clusters[b.parent].Subgraph(nextKey(), dot.ClusterOption{})
		clusters[b].Attrs("label", dot.HTML(escape(b.label)), "labelloc", "t", "labeljust", "l", "fontname", font, "fontsize", "11",
			"fontcolor", muted, "style", "rounded,filled", "color", faint, "fillcolor", b.fill(), "margin", "12")
	}
	nodes, ids := make(map[*node]dot.Node, len(p.nodes)), make(map[string]string, len(p.nodes))
	for _, n := range p.nodes {
		within := clusters[n.box]
		if n.kind == startNode {
			within = first
		}
		nodes[n] = within.Node(nextKey())
		ids[fmt.Sprint("n", count)] = n.id
		styleNode(nodes[n], n)
	}
	for _, e := range p.edges {
		drawn := root.Edge(nodes[e.from], nodes[e.to])
		styleEdge(drawn, e)
		if e.fromBox != nil {
			drawn.Attr("ltail", clusters[e.fromBox].GetID())
		}
	}
	return []byte(root.String()), ids
}

func styleNode(a dot.Node, n *node) {
	colours := n.look()
	a.Attrs("fontname", font, "color", colours.stroke, "fillcolor", colours.fill)
	switch n.kind {
	case stepNode:
		class, style := "step", "rounded,filled"
		if n.badge != nil {
			class += " " + string(n.badge.state)
		}
		if n.standby {
			style += ",dashed"
		}
		if n.core { // even while it is faded, as a line's width can change the layout
			a.Attr("penwidth", "2")
		}
		a.Attrs("class", class, "shape", "box", "style", style, "width", "1.2", "height", "0", "margin", "0.12,0.05", "label", dot.HTML(stepLabel(n)))
		return
	case threadNode:
		a.Attrs("shape", "cylinder", "style", "filled", "label", dot.HTML(stepLabel(n)))
		return
	case toolNode:
		a.Attrs("shape", "component", "style", "filled", "label", dot.HTML(stepLabel(n)))
		return
	case startNode, finallyNode:
		a.Attrs("shape", "circle", "margin", "0.03")
	case endNode:
		a.Attrs("shape", "doublecircle", "margin", "0.02")
	case deadLetterNode:
		a.Attrs("shape", "note", "margin", "0.09,0.04")
	case failNode:
		a.Attrs("shape", "octagon", "margin", "0.04")
	}
	a.Attrs("style", "filled", "width", "0", "height", "0", "fontsize", "10", "fontcolor", colours.text, "label", n.title)
}

func stepLabel(n *node) string {
	detail, spare, warning := muted, warm, alarm
	if n.faded && (n.kind == stepNode || n.kind == toolNode) {
		detail, spare = faintInk, faintInk
	}
	if n.badge != nil { // with a run on the picture, red is for what did fail
		warning = detail
	}
	rows := row(n.look().text, 13, heading(n, escape(n.title)))
	for _, text := range n.about {
		rows += row(n.look().text, 10, escape(text))
	}
	for _, text := range n.details {
		rows += row(detail, 10, escape(text))
	}
	for _, text := range n.spares {
		rows += row(spare, 10, escape(text))
	}
	if n.fatal != "" {
		rows += row(warning, 10, escape(n.fatal))
	}
	if n.badge != nil {
		words := styled(n.badge.text, 11, "<b>"+n.badge.words+"</b>")
		if n.faded {
			words = styled(n.badge.text, 10, n.badge.words)
		}
		if n.note != "" {
			words += "<br/>" + styled(n.badge.text, 9, escape(n.note))
		}
		rows += fmt.Sprintf(`<tr><td width="%d" height="%d" bgcolor="%s">%s</td></tr>`, badgeWidth, badgeHeight, n.badge.fill, words)
	}
	return `<table border="0" cellspacing="0" cellpadding="1">` + rows + `</table>`
}

// heading marks up a step's escaped name, in the HTML that both formats take.
func heading(n *node, name string) string {
	if n.standby {
		name = "<i>" + name + "</i>"
	} else {
		name = "<b>" + name + "</b>"
	}
	if n.core {
		return "★ " + name
	}
	return name
}

func styleEdge(a dot.Edge, e edge) {
	colours := e.look()
	a.Attrs("arrowsize", "0.7", "color", colours.stroke, "penwidth", fmt.Sprint(colours.width))
	var classes []string
	switch {
	case e.link:
		a.Attrs("style", "dotted", "arrowhead", "vee", "constraint", fmt.Sprint(!e.unordered))
		classes = append(classes, "link")
	case e.fallback:
		// The weight keeps a stand-in level with the node that it stands in for.
		a.Attrs("style", "dashed", "weight", "4")
		classes = append(classes, "fallback")
	case e.from.kind == startNode:
		a.Attrs("weight", "2") // keeps the first nodes in one column
	}
	if e.taken {
		classes = append(classes, "taken")
	}
	if len(classes) > 0 {
		a.Attrs("class", strings.Join(classes, " "))
	}
	switch {
	case e.fansOut:
		a.Attrs("minlen", "2", "headport", "w")
	case e.merges:
		a.Attrs("minlen", "2")
	}
	if e.repeat {
		a.Attrs("arrowhead", "normalnormal")
	}
	if len(e.label) > 0 {
		// The padding keeps a sloping line from running through the words.
		padded := `<table border="0" cellspacing="0" cellpadding="4">` + row(colours.text, 10, joinLines(e.label, escape)) + `</table>`
		a.Attrs("fontname", font, "label", dot.HTML(padded))
	}
}

func joinLines(lines []string, escape func(string) string) string {
	escaped := make([]string, len(lines))
	for i, text := range lines {
		escaped[i] = escape(text)
	}
	return strings.Join(escaped, "<br/>")
}

func row(colour string, size int, markup string) string {
	return "<tr><td>" + styled(colour, size, markup) + "</td></tr>"
}

func styled(colour string, size int, markup string) string {
	return fmt.Sprintf(`<font color="%s" point-size="%d">%s</font>`, colour, size, markup)
}

// escape makes text safe in an HTML-like label, in which Graphviz also expands
// backslash sequences such as \N.
func escape(text string) string {
	return strings.ReplaceAll(html.EscapeString(text), `\`, `\\`)
}
