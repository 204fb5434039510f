package diagram

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// What Mermaid draws at most, unless a page raises its `maxEdges` and `maxTextSize`.
// Mermaid 13 allows more edges, but a page may well run an earlier one.
const (
	mermaidMaxEdges = 500
	mermaidMaxText  = 50000 // in UTF-16 units
)

func checkMermaidLimits(p *picture, source []byte) error {
	const wayOut = "draw less with --collapse or --focus NODE, or use --format svg"
	if edges := len(p.edges) + 1; edges > mermaidMaxEdges { // a hidden one holds the legend
		return fmt.Errorf("%w: it has %d edges, and Mermaid 11 refuses more than %d; %s", ErrTooLargeForMermaid, edges, mermaidMaxEdges, wayOut)
	}
	if size := len(utf16.Encode(bytes.Runes(source))); size > mermaidMaxText {
		return fmt.Errorf("%w: it has %d characters, and Mermaid refuses more than %d; %s", ErrTooLargeForMermaid, size, mermaidMaxText, wayOut)
	}
	return nil
}

// writeMermaid numbers the nodes, since Mermaid reserves names such as `end` and `graph`.
// Labels keep to <b>, <i> and <br/>: Mermaid 13 shows any other tag as text.
func writeMermaid(p *picture) []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "---\nconfig: {flowchart: {wrappingWidth: 400}}\n---\nflowchart %s\n", p.direction()) // labels are wrapped already
	boxIDs := make(map[*box]string, len(p.boxes))
	ids := make(map[*node]string, len(p.nodes))
	styles := map[string][]string{} // the nodes and boxes that have each
	p.walk(func(indent string, n *node) {
		ids[n] = fmt.Sprintf("n%d", len(ids))
		fmt.Fprintf(&out, "%s%s%s\n", indent, ids[n], mermaidNode(n))
		styles[mermaidStyle(n)] = append(styles[mermaidStyle(n)], ids[n])
	}, func(indent string, b *box) {
		boxIDs[b] = fmt.Sprintf("box%d", len(boxIDs))
		fmt.Fprintf(&out, "%ssubgraph %s[\"%s\"]\n", indent, boxIDs[b], mermaidText(b.label))
		style := fmt.Sprintf("fill:%s,stroke:%s,color:%s", b.fill(), faint, muted)
		styles[style] = append(styles[style], boxIDs[b])
	}, func(indent string) {
		out.WriteString(indent + "end\n")
	})
	lineStyles := map[string][]string{}
	for i, e := range p.edges {
		from := ids[e.from]
		if e.fromBox != nil {
			from = boxIDs[e.fromBox]
		}
		fmt.Fprintf(&out, "\t%s %s %s\n", from, mermaidArrow(e), ids[e.to])
		style := fmt.Sprintf("stroke:%s,stroke-width:%vpx", e.look().stroke, e.look().width)
		if e.link {
			style += ",stroke-dasharray:2 4"
		}
		lineStyles[style] = append(lineStyles[style], fmt.Sprint(i))
	}
	fmt.Fprintf(&out, "\tlegend[\"%s\"]\n\tstyle legend fill:%s,stroke:%s,color:%s,text-align:left\n", mermaidLegend(p), white, faint, muted)
	fmt.Fprintf(&out, "\tlegend ~~~ %s\n", ids[p.nodes[0]]) // in a column of its own, it covers no line
	for i, style := range slices.Sorted(maps.Keys(styles)) {
		fmt.Fprintf(&out, "\tclassDef look%d %s\n\tclass %s look%[1]d\n", i, style, strings.Join(styles[style], ","))
	}
	for _, style := range slices.Sorted(maps.Keys(lineStyles)) {
		fmt.Fprintf(&out, "\tlinkStyle %s %s\n", strings.Join(lineStyles[style], ","), style)
	}
	return out.Bytes()
}

// mermaidNode gives a node's label inside the brackets of its shape.
func mermaidNode(n *node) string {
	switch n.kind {
	case startNode, finallyNode:
		return `(("` + n.title + `"))`
	case endNode:
		return `((("` + n.title + `")))`
	case deadLetterNode:
		return `>"` + n.title + `"]`
	case failNode:
		return `{{"` + n.title + `"}}`
	case forkNode, sharedNode, leftOutNode:
		return `(["` + mermaidText(n.title) + `"])`
	}
	label := heading(n, mermaidText(n.title))
	if n.change != unchanged {
		label = "<b>" + mermaidText(n.change.words()) + "</b><br/>" + label
	}
	for _, line := range slices.Concat(n.about, n.details, n.tools, n.spares, n.fatal) {
		label += "<br/>" + mermaidText(line)
	}
	for _, marker := range n.markers {
		words := joinLines(marker.markerText(), mermaidText)
		if marker.taken {
			words = "<b>" + words + " · taken</b>"
		}
		label += "<br/>" + words
	}
	if n.badge != nil {
		label += "<br/><b>" + n.badge.words + "</b>"
	}
	if n.note != "" {
		label += "<br/>" + mermaidText(n.note)
	}
	switch {
	case n.kind == threadNode:
		return `[("` + label + `")]`
	case n.kind == toolNode, n.hidden != nil:
		return `[["` + label + `"]]`
	}
	return `("` + label + `")`
}

// mermaidStyle gives a whole step the colours of its badge.
func mermaidStyle(n *node) string {
	colours := n.look()
	if n.badge != nil {
		colours.fill, colours.text = n.badge.fill, n.badge.text
	}
	if n.focused {
		colours.width = focusWidth
	}
	style := fmt.Sprintf("fill:%s,stroke:%s,color:%s,stroke-width:%vpx", colours.fill, colours.stroke, colours.text, colours.width)
	if n.standby || n.kind == leftOutNode {
		style += ",stroke-dasharray:5 4"
	}
	return style
}

func mermaidArrow(e *edge) string {
	arrow, label := "-->", e.label
	if e.fallback || e.link {
		arrow = "-.->"
	}
	if e.repeat {
		label = append(slices.Clip(label), "↺ again")
	}
	if len(label) == 0 {
		return arrow
	}
	return arrow + `|"` + joinLines(label, mermaidText) + `"|`
}

// mermaidLegend leaves out what says in words what it is.
func mermaidLegend(p *picture) string {
	lines := []string{"<b>" + mermaidText(p.title) + "</b>"}
	for _, caption := range p.captions {
		if caption != "" {
			lines = append(lines, mermaidText(caption))
		}
	}
	for _, entry := range p.legend {
		var shown string
		switch {
		case entry.line != nil && !entry.line.repeat:
			shown = entry.line.inCharacters()
		case entry.marker != nil:
			shown = entry.marker.markerText()[0]
		case entry.node != nil && (entry.node.kind == stepNode || entry.node.kind == forkNode || entry.node.kind == leftOutNode):
			shown = heading(entry.node, entry.node.title)
		default:
			continue
		}
		lines = append(lines, shown+" "+mermaidText(entry.meaning))
	}
	return strings.Join(lines, "<br/>")
}

// mermaidText writes as an entity whatever Mermaid could take for its own
// syntax, or for HTML, Markdown, mathematics or an icon.
func mermaidText(text string) string {
	var out strings.Builder
	runes := []rune(text)
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	for i, r := range runes {
		before := out.String()
		plain := inWord(i) || r > unicode.MaxASCII || r == ','
		switch r {
		case 'ﬂ', '¶': // Mermaid marks entities with these while it parses
			plain = false
		case ' ': // "direction TB" is a statement, even between quotes
			plain = i > 0 && !strings.HasSuffix(before, "direction")
		case '_', '-', '.', '/':
			plain = inWord(i-1) && inWord(i+1) && !strings.HasSuffix(before, "www")
		}
		if plain {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}
