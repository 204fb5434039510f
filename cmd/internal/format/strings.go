package format

import "strings"

// writeFolded writes a token. Where a plain or quoted string runs over several
// lines, YAML drops the white space at their ends, unless it is escaped.
func (p *printer) writeFolded(text string, margin int) {
	for {
		line, lineBreak, rest := cutLine(text)
		if trimmed := strings.TrimRight(line, " \t"); !strings.HasSuffix(trimmed, `\`) {
			line = trimmed
		}
		p.write(line)
		if lineBreak == "" {
			return
		}
		p.endLine()
		text = strings.TrimLeft(rest, " \t")
		if text[0] != '\r' && text[0] != '\n' {
			p.indent(margin)
		}
	}
}

// blockScalar moves the lines below `|` or `>` sideways as a whole. All that
// lies to the right of their margin is the string's own, trailing spaces too.
func (p *printer) blockScalar(header string) {
	parent := p.innermost()
	was, margin := 0, max(parent.column, 0)+step
	if digits := strings.Trim(header, "|>+-"); digits != "" {
		given := int(digits[0] - '0')
		was, margin = max(parent.was, 0)+given, max(parent.column, 0)+given
	}
	blanks := 0
	for ; !p.done(); p.skipLine() {
		line, hasBreak := p.peekLine()
		depth := len(line) - len(strings.TrimLeft(line, " "))
		if depth == len(line) && (was == 0 || depth <= was) {
			if hasBreak {
				blanks++
			}
			continue
		}
		if was == 0 {
			was = max(depth, parent.was+1, 1)
		}
		if depth < was {
			break
		}
		p.out.WriteString(strings.Repeat(p.lineBreak, blanks))
		p.indent(margin)
		p.write(line[was:])
		blanks = 0
		// A line break added at the end of the file would join the string.
		if hasBreak || strings.Contains(header, "-") {
			p.endLine()
		}
	}
	p.trailing, p.afterBlock = nil, true
	if strings.Contains(header, "+") { // the blank lines at its end belong to it
		p.out.WriteString(strings.Repeat(p.lineBreak, blanks))
	} else if blanks > 0 {
		p.notes = append(p.notes, note{})
	}
}
