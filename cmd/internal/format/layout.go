package format

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/graphc/graphc/dsl"
)

const step = 2 // spaces for each level

// A level is a block mapping or list that is still open.
type level struct {
	was, column int // where its entries stood, and where they stand now
	list        bool
}

// A note is a line with only a comment, or a blank one. It waits for the next
// line of content, which decides its indentation.
type note struct {
	text string
	was  int
}

type printer struct {
	*scanner
	out       strings.Builder
	lineBreak string
	column    int // in the line being written
	levels    []level
	hanging   []int // for each open bracket, the indentation of its closer
	notes     []note
	// trailing is where the comment that ends the line above stood, and stands.
	trailing *level
	// afterBlock is set below a block scalar, which would take in a deep comment.
	afterBlock bool
}

func layOut(s *scanner) string {
	p := &printer{scanner: s, lineBreak: "\n", levels: []level{{was: -1, column: -step}}}
	if _, lineBreak, _ := cutLine(s.text); lineBreak == "\r\n" {
		p.lineBreak = lineBreak
	}
	for !s.done() {
		switch tokens, commentColumn := s.line(); {
		case len(tokens) == 0:
			p.notes = append(p.notes, note{})
		case tokens[0].kind == comment:
			p.notes = append(p.notes, note{tokens[0].text, commentColumn})
		default:
			p.content(tokens, commentColumn)
		}
	}
	for len(p.notes) > 0 && p.notes[len(p.notes)-1].text == "" {
		p.notes = p.notes[:len(p.notes)-1]
	}
	p.writeNotes(level{})
	return p.out.String()
}

func (p *printer) write(text string) {
	if p.out.Len() <= dsl.MaxFileSize { // indentation can make a file a hundred times larger
		p.out.WriteString(text)
	}
	p.column += utf8.RuneCountInString(text)
}

func (p *printer) indent(column int) { p.write(strings.Repeat(" ", column)) }

func (p *printer) endLine() {
	p.out.WriteString(p.lineBreak)
	p.column = 0
}

func (p *printer) innermost() level { return p.levels[len(p.levels)-1] }

// startsEntry says whether tokens begin with a dash or a key.
func startsEntry(tokens []token) bool {
	for i, t := range tokens {
		switch {
		case t.kind == colon, i == 0 && (t.kind == dash || t.kind == question):
			return true
		case t.kind != property && t.kind != word && t.kind != alias:
			return false
		}
	}
	return false
}

// place finds the indentation of a line, and the levels that are open on it.
func (p *printer) place(tokens []token) (column int, open []level) {
	first := tokens[0]
	switch {
	case len(p.hanging) > 0 && first.kind == closer:
		return p.hanging[len(p.hanging)-1], p.levels
	case len(p.hanging) > 0:
		return p.hanging[len(p.hanging)-1] + step, p.levels
	case first.kind == marker:
		return 0, p.levels[:1]
	case !startsEntry(tokens): // a value below its key
		return p.innermost().column + step, p.levels
	}
	// A list may stand in the same column as the key above it.
	list, last := first.kind == dash, len(p.levels)-1
	for p.levels[last].was > first.offset || p.levels[last].was == first.offset && p.levels[last].list && !list {
		last--
	}
	parent := p.levels[last]
	if parent.was == first.offset && parent.list == list {
		return parent.column, p.levels[:last+1]
	}
	return parent.column + step, append(slices.Clip(p.levels[:last+1]), level{first.offset, parent.column + step, list})
}

func (p *printer) content(tokens []token, commentColumn int) {
	margin, open := p.place(tokens)
	p.writeNotes(level{was: tokens[0].offset, column: margin})
	p.levels, p.trailing, p.afterBlock = open, nil, false
	p.indent(margin)
	header, compact := "", false
	for i, t := range tokens {
		if i > 0 && spaceBetween(tokens[i-1].kind, t.kind) {
			p.write(" ")
		}
		if compact { // `- key: value` opens a mapping in mid-line
			if margin = p.column; startsEntry(tokens[i:]) {
				p.levels = append(p.levels, level{t.offset, p.column, t.kind == dash})
			}
		}
		compact = len(p.hanging) == 0 && (i == 0 || compact) && (t.kind == dash || t.kind == question || t.kind == colon)
		switch t.kind {
		case opener:
			p.hanging = append(p.hanging, margin)
		case closer:
			p.hanging = p.hanging[:len(p.hanging)-1]
		case blockHeader:
			header = t.text
		case comment:
			p.trailing = &level{was: commentColumn, column: p.column}
		}
		if len(p.hanging) > 0 {
			p.writeFolded(t.text, margin+step)
		} else {
			p.writeFolded(t.text, max(p.innermost().column, 0)+step)
		}
	}
	p.endLine()
	if header != "" {
		p.blockScalar(header)
	}
}

func spaceBetween(left, right tokenKind) bool {
	switch right {
	case comment:
		return true
	case colon:
		return left != word && left != opener
	case comma, closer:
		return left == colon || left == property || left == question
	}
	return left != opener
}

func (p *printer) writeNotes(next level) {
	blank := false
	for _, n := range p.notes {
		if n.text == "" {
			blank, p.trailing = p.out.Len() > 0, nil
			continue
		}
		if blank {
			p.endLine()
		}
		p.indent(p.noteColumn(n, next))
		p.write(n.text)
		p.endLine()
		blank = false
	}
	if blank {
		p.endLine()
	}
	p.notes = p.notes[:0]
}

// noteColumn puts a comment with the next line, unless it stood deeper than
// that: then it stays with what is above it.
func (p *printer) noteColumn(n note, next level) int {
	above := p.trailing
	p.trailing = nil
	switch {
	case n.was > next.was && above != nil && n.was == above.was:
		p.trailing = above
		return above.column
	case len(p.hanging) > 0:
		return p.hanging[len(p.hanging)-1] + step
	case n.was <= next.was:
		return next.column
	case n.was > p.innermost().was && !p.afterBlock:
		return max(p.innermost().column+step, next.column)
	}
	deeper, _ := slices.BinarySearchFunc(p.levels, n.was+1, func(l level, was int) int { return cmp.Compare(l.was, was) })
	return max(p.levels[deeper-1].column, next.column)
}
