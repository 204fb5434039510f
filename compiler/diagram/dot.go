package diagram

import (
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/emicklei/dot"

	"github.com/graphc/graphc/compiler/plan"
)

const (
	font = "Helvetica"

	ink      = "#1f2937"
	muted    = "#5b6472"
	line     = "#64748b"
	paper    = "#f8fafc"
	white    = "#ffffff"
	warm     = "#c2570c" // all that has to do with falling back
	warmTint = "#ffedd5"
	cool     = "#1e40af" // core sources
	coolTint = "#dbeafe"
	alarm    = "#b91c1c"
)

// DOT draws a plan in the language of Graphviz. The same plan gives the same bytes.
func DOT(p *plan.Plan) []byte {
	pic := build(p)
	root := dot.NewGraph(dot.Directed)
	root.Attrs("rankdir", "LR", "compound", "true", "ordering", "out", "newrank", "true", "nodesep", "0.22", "ranksep", "0.45", "pad", "0.2",
		"fontname", font, "labelloc", "b", "labeljust", "r", "label", legendLabel(pic))

	// The library writes in the order of its keys, and Graphviz lays out in
	// the order in which it reads, so keys are numbers that sort as text.
	key := func(i int) string { return fmt.Sprintf("%08d", i) }
	// Subgraphs are written first. Graphviz must meet `start` before any loop,
	// or it may take a forward edge for the one that turns back.
	first := root.Subgraph(key(0))
	first.Delete("label")
	clusters := map[*box]*dot.Graph{nil: root}
	for i, b := range pic.boxes {
		clusters[b] = clusters[b.parent].Subgraph(key(i+1), dot.ClusterOption{})
		styleBox(clusters[b], b)
	}
	nodes := make(map[*node]dot.Node, len(pic.nodes))
	for i, n := range pic.nodes {
		if n.kind == startNode {
			nodes[n] = first.Node(key(i))
		} else {
			nodes[n] = clusters[n.box].Node(key(i))
		}
		styleNode(nodes[n], n)
	}
	crowded := crowdedMerges(pic)
	for _, e := range pic.edges {
		drawn := root.Edge(nodes[e.from], nodes[e.to])
		styleEdge(drawn, e)
		if crowded[e.to] && !e.fallback {
			drawn.Attr("minlen", "2")
		}
		if e.fromBox != nil {
			drawn.Attr("ltail", clusters[e.fromBox].GetID())
		}
	}
	return []byte(root.String())
}

// crowdedMerges finds the steps where many lines meet. Those are set one column
// further back, so that the lines gather behind the sinks and cross none.
func crowdedMerges(p *picture) map[*node]bool {
	arriving, crowded := map[*node]int{}, map[*node]bool{}
	for _, e := range p.edges {
		arriving[e.to]++
		crowded[e.to] = e.to.kind == stepNode && arriving[e.to] > 3
	}
	return crowded
}

func styleBox(cluster *dot.Graph, b *box) {
	fill := "#f1f5f9"
	if b.kind == subgraphBox {
		fill = "#f5f3ff"
	}
	cluster.Attrs("label", dot.HTML(escape(b.label)), "labelloc", "t", "labeljust", "l", "fontname", font, "fontsize", "11",
		"fontcolor", muted, "style", "rounded,filled", "color", "#cbd5e1", "fillcolor", fill, "margin", "12")
}

func styleNode(drawn dot.Node, n *node) {
	drawn.Attrs("id", n.id, "fontname", font, "label", n.title, "fontsize", "10", "width", "0", "height", "0")
	switch n.kind {
	case stepNode:
		styleStep(drawn, n)
	case startNode:
		drawn.Attrs("shape", "circle", "style", "filled", "color", ink, "fontcolor", white, "margin", "0.03")
	case endNode:
		drawn.Attrs("shape", "doublecircle", "color", ink, "fontcolor", ink, "margin", "0.02")
	case deadLetterNode:
		drawn.Attrs("shape", "note", "style", "filled", "color", warm, "fillcolor", warmTint, "fontcolor", warm, "margin", "0.09,0.04")
	case failNode:
		drawn.Attrs("shape", "octagon", "style", "filled", "color", alarm, "fontcolor", white, "margin", "0.04")
	}
}

func styleStep(drawn dot.Node, n *node) {
	drawn.Attrs("shape", "box", "style", "rounded,filled", "color", line, "fillcolor", paper, "fontcolor", ink, "width", "1.2", "margin", "0.12,0.05")
	title := "<b>" + escape(n.title) + "</b>"
	if n.standby {
		title = "<i>" + escape(n.title) + "</i>"
		drawn.Attrs("style", "rounded,filled,dashed", "color", warm, "fillcolor", white)
	}
	if n.core {
		title = "★ " + title
		drawn.Attrs("color", cool, "fillcolor", coolTint, "penwidth", "2")
	}
	rows := row(ink, 13, title)
	for _, detail := range n.details {
		rows += row(muted, 10, escape(detail))
	}
	if n.fatal != "" {
		rows += row(alarm, 10, escape(n.fatal))
	}
	drawn.Attr("label", dot.HTML(`<table border="0" cellspacing="0" cellpadding="1">`+rows+`</table>`))
}

func styleEdge(drawn dot.Edge, e edge) {
	colour, text := line, ink
	if e.fallback {
		colour, text = warm, warm
		// The weight keeps a stand-in level with the node that it stands in for.
		drawn.Attrs("style", "dashed", "penwidth", "1.5", "weight", "4")
	}
	if e.from.kind == startNode {
		drawn.Attr("weight", "2") // keeps the first nodes in one column
	}
	drawn.Attrs("color", colour, "arrowsize", "0.7")
	if e.repeat {
		drawn.Attr("arrowhead", "normalnormal")
	}
	if len(e.label) > 0 {
		lines := make([]string, len(e.label))
		for i, text := range e.label {
			lines[i] = escape(text)
		}
		drawn.Attrs("label", dot.HTML(strings.Join(lines, "<br/>")), "fontname", font, "fontsize", "10", "fontcolor", text)
	}
}

// legendLabel is the picture's title and legend. As the graph's own label it
// stays out of the layout.
func legendLabel(p *picture) dot.HTML {
	rows := fmt.Sprintf(`<tr><td colspan="4" align="left">%s</td></tr>`, styled(ink, 13, "<b>"+escape(p.title)+"</b>"))
	for pair := range slices.Chunk(p.legend, 2) {
		rows += "<tr>"
		for _, entry := range pair {
			rows += fmt.Sprintf(`%s<td align="left">%s</td>`, sample(entry.symbol), styled(muted, 10, entry.meaning))
		}
		rows += "</tr>"
	}
	framed := `<table border="1" color="#cbd5e1" cellborder="0" cellspacing="4" cellpadding="2">` + rows + `</table>`
	return dot.HTML(`<table border="0"><tr><td height="14"></td></tr><tr><td>` + framed + `</td></tr></table>`) // with a gap above
}

// sample is the legend's cell that shows a symbol.
func sample(s symbol) string {
	framed := func(border, fill, style, text string) string {
		return fmt.Sprintf(`<td border="1" color="%s" bgcolor="%s"%s>%s</td>`, border, fill, style, text)
	}
	switch s {
	case fallbackSymbol:
		return "<td>" + styled(warm, 10, "<b>– – – –</b>") + "</td>"
	case repeatSymbol:
		return "<td>" + styled(line, 10, "——▸▸") + "</td>"
	case coreSymbol:
		return framed(cool, coolTint, "", styled(ink, 10, "★ <b>name</b>"))
	case standbySymbol:
		return framed(warm, white, ` style="dashed"`, styled(ink, 10, "<i>name</i>"))
	case deadLetterSymbol:
		return framed(warm, warmTint, "", styled(warm, 10, plan.ToDeadLetter))
	case failSymbol:
		return framed(alarm, alarm, "", styled(white, 10, plan.ToFail))
	}
	return "<td>" + styled(line, 10, "————") + "</td>"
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
