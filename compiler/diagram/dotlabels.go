package diagram

// A run must not move the picture while someone watches it. So it changes only
// colours, line widths and the words in a badge, for which every step keeps
// the same room from the start.

import (
	"fmt"
	"html"
	"slices"
	"strings"
)

// The room for a badge, in points. It holds a note of noteWidth characters.
const (
	badgeWidth  = 148
	badgeHeight = 32
)

func stepLabel(n *node) string {
	detail, spare, warning := muted, warm, alarm
	if n.faded && n.isWork() {
		detail, spare = faintInk, faintInk
	}
	if n.badge != nil { // with a run on the picture, red is for what did fail
		warning = detail
	}
	var rows string
	title := heading(n, escape(n.title))
	if n.change != unchanged {
		rows = filledRow(n.change.look().stroke, white, "<b>"+n.change.words()+"</b>")
	}
	if n.change == removed {
		title = "<s>" + title + "</s>"
	}
	rows += row(n.look().text, 12, title)
	for _, text := range n.about {
		rows += row(n.look().text, 10, escape(text))
	}
	for _, text := range slices.Concat(n.details, n.tools) {
		rows += row(detail, 10, escape(text))
	}
	for _, text := range n.spares {
		rows += row(spare, 10, escape(text))
	}
	for _, text := range n.fatal {
		rows += row(warning, 10, escape(text))
	}
	for _, marker := range n.markers {
		rows += filledRow(marker.markerLook().fill, marker.markerLook().text, joinLines(marker.markerText(), escape))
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

func filledRow(fill, colour, markup string) string {
	return `<tr><td bgcolor="` + fill + `">` + styled(colour, 10, markup) + "</td></tr>"
}

func styled(colour string, size int, markup string) string {
	return fmt.Sprintf(`<font color="%s" point-size="%d">%s</font>`, colour, size, markup)
}

// escape makes text safe in an HTML-like label, in which Graphviz also expands
// backslash sequences such as \N.
func escape(text string) string {
	return strings.ReplaceAll(html.EscapeString(text), `\`, `\\`)
}
