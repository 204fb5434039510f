package lsp

import (
	"strings"

	"github.com/graphc/graphc/dsl"
)

const (
	noCursor   = -1
	mostBlanks = 12 // after each, the whole text is read again
)

// mend makes half-typed text readable as YAML by blanking the lines that are
// not, apart from the cursor's. Every offset stays as it is. The value is nil
// if that did not help.
func mend(text string, cursor, blanks int) (string, *dsl.Value) {
	for ; ; blanks-- {
		root, source, problems := dsl.ParseData("", []byte(text))
		if root != nil || len(problems) == 0 || source.Text != text {
			return text, root
		}
		line, ok := lineToBlank(text, source.Offset(problems[0].Line, problems[0].Column))
		if !ok || blanks == 0 || touches(line, cursor) {
			return text, nil
		}
		// A key is spared at first, since it may name a node or have lines below it.
		if _, value, _ := strings.Cut(text[line.Start:line.End], ": "); strings.TrimSpace(value) != "" {
			line.Start = line.End - len(value)
		}
		text = splice(text, line, strings.Repeat(" ", line.End-line.Start))
	}
}

// lineToBlank finds the line to blame for a mistake at an offset: one just
// above that leaves a bracket open with nothing indented below it, or else the
// last line with text up to there.
func lineToBlank(text string, offset int) (dsl.Span, bool) {
	const linesBack = 10
	last := lineWithText(text, lineAround(text, offset).End)
	below := last
	for range linesBack {
		line := lineWithText(text, below.Start)
		written, next := text[line.Start:line.End], text[below.Start:below.End]
		if _, open := unclosed(written); open != "" && strings.Contains(written, ": ") && indentOf(next) <= indentOf(written) && strings.Contains(next, ":") {
			return line, true
		}
		below = line
	}
	return last, last.End > last.Start
}

// lineWithText is the last line before an offset that is not blank.
func lineWithText(text string, end int) dsl.Span {
	if end = len(strings.TrimRight(text[:end], " \t\r\n")); end == 0 {
		return dsl.Span{}
	}
	return lineAround(text, end)
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
