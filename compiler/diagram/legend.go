package diagram

import (
	"fmt"
	"slices"

	"github.com/graphc/graphc/compiler/plan"
)

// A legendEntry explains a line, a marker, a kind of node or a badge: one of them is set.
type legendEntry struct {
	line    *edge
	marker  *edge
	node    *node
	badge   *badge
	meaning string
}

// explain gives the legend of what the picture shows.
func (p *picture) explain() []legendEntry {
	var legend []legendEntry
	add := func(shown bool, entry legendEntry) {
		if shown {
			legend = append(legend, entry)
		}
	}
	anyEdge := func(is func(*edge) bool) bool { return slices.ContainsFunc(p.edges, is) }
	anyNode := func(is func(*node) bool) bool { return slices.ContainsFunc(p.nodes, is) }
	add(true, legendEntry{line: &edge{}, meaning: "on success"})
	add(anyEdge(func(e *edge) bool { return e.fallback }), legendEntry{line: &edge{fallback: true}, meaning: "on failure, after any retries"})
	add(anyNode(func(n *node) bool { return n.markers != nil }),
		legendEntry{marker: &edge{to: &node{title: "name"}}, meaning: "on failure, goes to that node"})
	if i := slices.IndexFunc(p.nodes, func(n *node) bool { return n.kind == forkNode }); i >= 0 {
		add(true, legendEntry{node: &node{title: p.nodes[i].title, kind: forkNode}, meaning: "these run in parallel"})
	}
	add(anyNode(func(n *node) bool { return n.kind == leftOutNode }), legendEntry{node: &node{title: "…", kind: leftOutNode}, meaning: "left out of this picture"})
	add(anyEdge(func(e *edge) bool { return e.link }), legendEntry{line: &edge{link: true}, meaning: "a link, not a step"})
	add(p.overlaid, legendEntry{line: &edge{taken: true}, meaning: "thick: the run went this way"})
	add(p.overlaid, legendEntry{line: &edge{faded: true}, meaning: "thin and pale: it did not"})
	add(anyEdge(func(e *edge) bool { return e.repeat }), legendEntry{line: &edge{repeat: true}, meaning: "starts another pass"})
	add(anyNode(func(n *node) bool { return n.core }), legendEntry{node: &node{title: "name", core: true}, meaning: "a core source"})
	add(anyNode(func(n *node) bool { return n.standby }), legendEntry{node: &node{title: "name", standby: true}, meaning: "runs only after a failure"})
	add(anyNode(func(n *node) bool { return n.kind == deadLetterNode }),
		legendEntry{node: &node{title: plan.ToDeadLetter, kind: deadLetterNode, reached: p.overlaid}, meaning: "a recorded gap; the run carries on"})
	add(anyNode(func(n *node) bool { return n.kind == failNode }), legendEntry{node: &node{title: plan.ToFail, kind: failNode}, meaning: "the graph fails"})
	for i := range badges {
		b := &badges[i]
		add(anyNode(func(n *node) bool { return n.badge == b }), legendEntry{badge: b, meaning: b.meaning})
	}
	return legend
}

// legendLabel is the picture's title and legend in DOT. As the graph's own
// label it stays out of the layout.
func legendLabel(p *picture) string {
	title := "<b>" + escape(p.title) + "</b>"
	// Entries come and go during a run, and a change of width could shift the whole picture.
	sampleWidth, meaningWidth := 0, 0
	if p.overlaid {
		sampleWidth, meaningWidth = 88, 205
	}
	rows := fmt.Sprintf(`<tr><td colspan="4" align="left">%s</td></tr>`, styled(ink, 13, title))
	for _, caption := range p.captions {
		if caption != "" {
			rows += fmt.Sprintf(`<tr><td colspan="4" align="left">%s</td></tr>`, styled(ink, 11, escape(caption)))
		}
	}
	for pair := range slices.Chunk(p.legend, 2) {
		rows += "<tr>"
		for _, entry := range pair {
			frame, shown := sample(entry)
			rows += fmt.Sprintf(`<td width="%d"%s>%s</td><td width="%d" align="left">%s</td>`, sampleWidth, frame, shown, meaningWidth, styled(muted, 10, entry.meaning+"&nbsp;&nbsp;"))
		}
		rows += "</tr>"
	}
	framed := `<table border="1" color="` + faint + `" cellborder="0" cellspacing="4" cellpadding="2">` + rows + `</table>`
	return `<table border="0"><tr><td height="14"></td></tr><tr><td>` + framed + `</td></tr></table>` // with a gap above
}

// sample gives the attributes and the content of the cell that shows an entry.
func sample(entry legendEntry) (frame, shown string) {
	switch {
	case entry.badge != nil:
		return fmt.Sprintf(` bgcolor="%s"`, entry.badge.fill), styled(entry.badge.text, 10, entry.badge.words)
	case entry.marker != nil:
		colours := entry.marker.markerLook()
		return fmt.Sprintf(` bgcolor="%s"`, colours.fill), styled(colours.text, 10, entry.marker.markerText()[0])
	case entry.line != nil:
		return "", styled(entry.line.look().stroke, 10, entry.line.inCharacters())
	}
	n, colours := entry.node, entry.node.look()
	frame, shown = fmt.Sprintf(` border="1" color="%s" bgcolor="%s"`, colours.stroke, colours.fill), n.title
	if n.standby {
		frame += ` style="dashed"`
	}
	if n.kind == leftOutNode {
		frame += ` style="dotted"`
	}
	if n.kind == stepNode {
		shown = heading(n, n.title)
	}
	return frame, styled(colours.text, 10, shown)
}

func (e *edge) inCharacters() string {
	switch {
	case e.fallback:
		return "<b>– – – –</b>"
	case e.link:
		return "<b>· · · · · ·</b>"
	case e.repeat:
		return "——▸▸"
	case e.taken:
		return "<b>━━━━━━</b>"
	}
	return "————"
}
