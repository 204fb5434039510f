package diagram

const (
	ink      = "#1f2937"
	muted    = "#5b6472"
	line     = "#64748b"
	paper    = "#f8fafc"
	white    = "#ffffff"
	greyTint = "#e2e8f0"
	warm     = "#c2570c" // all that has to do with falling back
	warmTint = "#ffedd5"
	warmText = "#9a3412"
	cool     = "#1e40af" // core sources, and what is under way
	coolTint = "#dbeafe"
	alarm    = "#b91c1c"
	linked   = "#0f766e"

	// Where a run has not been.
	faint     = "#cbd5e1"
	faintWarm = "#f0c9a8"
	faintInk  = "#7b8494"

	good        = "#166534"
	goodTint    = "#dcfce7"
	caution     = "#713f12"
	cautionTint = "#fde68a"
	warmInk     = "#431407"
	warmFill    = "#fb923c"
	grave       = "#7f1d1d"
	patient     = "#6d28d9"
	alarmTint   = "#fee2e2"
	patientTint = "#ede9fe"
)

// focusWidth is that of the outline of the node in focus.
const focusWidth = 3

// A look is the colours and the line width of a node or an edge, in any format.
type look struct {
	stroke, fill, text string
	width              float64
}

func (b *box) fill() string {
	switch b.kind {
	case subgraphBox:
		return "#f5f3ff"
	case finallyBox:
		return "#f0fdfa"
	}
	return "#f1f5f9"
}

func (n *node) look() look {
	switch {
	case n.change != unchanged && n.kind != startNode:
		return look{n.change.look().stroke, n.change.look().fill, ink, 2}
	case n.kind == startNode, n.kind == finallyNode:
		return look{ink, ink, white, 1}
	case n.kind == leftOutNode:
		return look{faintInk, white, muted, 1}
	case n.kind == threadNode:
		return look{linked, white, ink, 1}
	case n.faded && (n.standby || n.kind == deadLetterNode || n.kind == failNode || n.kind == sharedNode):
		return look{faintWarm, white, faintInk, 1}
	case n.faded:
		return look{faint, white, faintInk, 1}
	case n.kind == toolNode:
		return look{linked, white, ink, 1}
	case n.kind == forkNode:
		return look{line, line, white, 1}
	case n.kind == endNode:
		return look{ink, white, ink, 1}
	case n.kind == failNode, n.kind == deadLetterNode && n.reached:
		return look{alarm, alarm, white, 1}
	case n.kind == deadLetterNode, n.kind == sharedNode:
		return look{warm, warmTint, warm, 1}
	case n.core:
		return look{cool, coolTint, ink, 2}
	case n.standby:
		return look{warm, white, ink, 1}
	}
	return look{line, paper, ink, 1}
}

func (c change) look() look {
	switch c {
	case added:
		return look{good, goodTint, good, 2.5}
	case removed:
		return look{alarm, alarmTint, alarm, 1}
	}
	return look{patient, patientTint, patient, 2.5}
}

// markerLook is how a fallback edge looks as a marker inside its node.
func (e *edge) markerLook() look {
	switch {
	case e.change != unchanged:
		return e.change.look()
	case e.taken:
		return look{fill: warm, text: white}
	case e.faded:
		return look{fill: white, text: faintInk}
	}
	return look{fill: warmTint, text: warmText}
}

func (e *edge) look() look {
	switch {
	case e.change != unchanged:
		return e.change.look()
	case e.link:
		return look{stroke: linked, text: linked, width: 1.5}
	case e.fallback && e.taken:
		return look{stroke: warm, text: warm, width: 3}
	case e.fallback && e.faded:
		return look{stroke: faintWarm, text: faintInk, width: 1}
	case e.fallback:
		return look{stroke: warm, text: warm, width: 1.5}
	case e.taken:
		return look{stroke: muted, text: ink, width: 2}
	case e.faded:
		return look{stroke: faint, text: faintInk, width: 0.8}
	}
	return look{stroke: line, text: ink, width: 1}
}
