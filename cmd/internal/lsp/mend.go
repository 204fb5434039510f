package lsp

import (
	"strings"

	"github.com/graphc/graphc/dsl"
)

const noCursor = -1

// mend makes half-typed text readable as YAML by blanking the lines that are
// not, apart from the cursor's. Every offset stays as it is. The value is nil
// if that did not help.
func mend(text string, cursor int) (string, *dsl.Value) {
	const mostTries = 12 // each reads the whole text
	for range mostTries {
		root, source, problems := dsl.ParseData("", []byte(text))
		if root != nil || len(problems) == 0 || source.Text != text {
			return text, root
		}
		line, ok := lineToBlank(text, source.Offset(problems[0].Line, problems[0].Column))
		if !ok || touches(line, cursor) {
			break
		}
		// A key is spared at first, since it may name a node or have lines below it.
		if _, value, _ := strings.Cut(text[line.Start:line.End], ": "); strings.TrimSpace(value) != "" {
			line.Start = line.End - len(value)
		}
		text = splice(text, line, strings.Repeat(" ", line.End-line.Start))
	}
	return text, nil
}

// lineToBlank finds the last line with text that starts at or before an offset.
func lineToBlank(text string, offset int) (dsl.Span, bool) {
	end := len(strings.TrimRight(text[:lineAround(text, offset).End], " \t\r\n"))
	return lineAround(text, end), end > 0
}
