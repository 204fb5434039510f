package diagram

// A run must not move the picture while someone watches it. So it changes only
// colours, line widths and the words in a badge, for which every step keeps
// the same room from the start.

import (
	"bytes"
	"fmt"
	"html"
	"strings"
)

const font = "Helvetica"

// The room for a badge, in points. It holds a note of noteWidth characters.
const (
	badgeWidth  = 148
	badgeHeight = 32
)

// attributes are those of one DOT statement. Of two with one name, the later holds.
type attributes []string

func (a *attributes) set(namesAndValues ...string) {
	for i := 0; i < len(namesAndValues); i += 2 {
		*a = append(*a, namesAndValues[i]+"="+quote(namesAndValues[i+1]))
	}
}

func (a *attributes) label(markup string) { *a = append(*a, "label=<"+markup+">") }

func (a attributes) String() string { return "[" + strings.Join(a, ", ") + "]" }

func quote(text string) string {
	return `"` + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), `"`, `\"`) + `"`
}

// writeDOT names each node by its id, which Graphviz makes its title in an SVG.
func writeDOT(p *picture) []byte {
	var out bytes.Buffer
	var whole attributes
	whole.set("rankdir", "LR", "compound", "true", "ordering", "out", "newrank", "true", "nodesep", "0.22", "ranksep", "0.45", "pad", "0.2",
		"fontname", font, "labelloc", "b", "labeljust", "r")
	whole.label(legendLabel(p))
	fmt.Fprintf(&out, "digraph %s {\n\tgraph %s\n", quote(p.title), whole)
	fmt.Fprintf(&out, "\tnode [fontname=%[1]s, fontsize=10, width=0, height=0]\n\tedge [fontname=%[1]s, fontsize=10, arrowsize=0.7]\n", font)
	// Graphviz must meet `start` before any loop, or it may take a forward edge
	// for the one that turns back. A box's own nodes come first, so it does.
	p.walk(func(indent string, n *node) {
		fmt.Fprintf(&out, "%s%s %s\n", indent, quote(n.id), nodeAttributes(n))
	}, func(indent string, b *box) {
		fmt.Fprintf(&out, "%ssubgraph cluster_%d {\n%[1]s\tgraph %[3]s\n", indent, b.number, boxAttributes(b))
	}, func(indent string) {
		out.WriteString(indent + "}\n")
	})
	for _, e := range p.edges {
		fmt.Fprintf(&out, "\t%s -> %s %s\n", quote(e.from.id), quote(e.to.id), edgeAttributes(e))
	}
	out.WriteString("}\n")
	return out.Bytes()
}

func boxAttributes(b *box) (a attributes) {
	a.set("labelloc", "t", "labeljust", "l", "fontsize", "11", "fontcolor", muted, "style", "rounded,filled", "color", faint, "fillcolor", b.fill(), "margin", "12")
	a.label(escape(b.label))
	return a
}

func nodeAttributes(n *node) (a attributes) {
	colours := n.look()
	a.set("color", colours.stroke, "fillcolor", colours.fill, "fontcolor", colours.text)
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
			a.set("penwidth", "2")
		}
		a.set("class", class, "shape", "box", "style", style, "width", "1.2", "margin", "0.12,0.05")
		a.label(stepLabel(n))
		return a
	case startNode:
		a.set("shape", "circle", "margin", "0.03")
	case endNode:
		a.set("shape", "doublecircle", "margin", "0.02")
	case deadLetterNode:
		a.set("shape", "note", "margin", "0.09,0.04")
	case failNode:
		a.set("shape", "octagon", "margin", "0.04")
	}
	a.set("style", "filled", "label", n.title)
	return a
}

func stepLabel(n *node) string {
	detail, spare, warning := muted, warm, alarm
	if n.faded {
		detail, spare = faintInk, faintInk
	}
	if n.badge != nil { // with a run on the picture, red is for what did fail
		warning = detail
	}
	rows := row(n.look().text, 13, heading(n, escape(n.title)))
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

func edgeAttributes(e edge) (a attributes) {
	colours := e.look()
	a.set("color", colours.stroke, "penwidth", fmt.Sprint(colours.width))
	var classes []string
	switch {
	case e.fallback:
		// The weight keeps a stand-in level with the node that it stands in for.
		a.set("style", "dashed", "weight", "4")
		classes = append(classes, "fallback")
	case e.from.kind == startNode:
		a.set("weight", "2") // keeps the first nodes in one column
	}
	if e.taken {
		classes = append(classes, "taken")
	}
	if len(classes) > 0 {
		a.set("class", strings.Join(classes, " "))
	}
	switch {
	case e.fansOut:
		a.set("minlen", "2", "headport", "w")
	case e.merges:
		a.set("minlen", "2")
	}
	if e.repeat {
		a.set("arrowhead", "normalnormal")
	}
	if e.fromBox != nil {
		a.set("ltail", fmt.Sprintf("cluster_%d", e.fromBox.number))
	}
	if len(e.label) > 0 {
		a.set("fontcolor", colours.text)
		a.label(joinLines(e.label, escape))
	}
	return a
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
