package dsl

// The decoder says only where a scalar starts. To find its end, and the place
// of an expression inside it, its value is laid against the file. Folding and
// indentation change nothing but white space, so whatever the style, the other
// characters of the value stand in the file in the same order, some of them as
// escapes. One pass that skips unmatched white space on both sides pairs them.

import (
	"sort"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// piece says that value[from:to] is written at span, as it is or as one escape.
type piece struct {
	from, to int
	span     Span
}

func isBreak(c byte) bool { return c == '\n' || c == '\r' }
func isSpace(c byte) bool { return c == ' ' || c == '\t' || isBreak(c) }
func isQuote(c byte) bool { return c == '"' || c == '\'' }

// align calls visit for each piece of the value of the scalar at an offset.
func (s *Source) align(start int, flags valueFlags, value string, visit func(piece)) {
	text := s.Text
	var quote byte
	j := start
	switch {
	case flags&flagQuoted != 0:
		quote = text[j]
		j++
	case flags&flagBlock != 0:
		j = endOfLine(text, j)
	}
	value = strings.TrimRight(value, " \t\r\n")
	for i := 0; i < len(value) && j < len(text); {
		width, blank := escapeAt(text[j:], quote)
		switch {
		case isSpace(value[i]):
			i++
		case blank:
			j += width
		case width > 0:
			_, size := utf8.DecodeRuneInString(value[i:])
			visit(piece{i, i + size, s.span(j, j+width)})
			i, j = i+size, j+width
		case text[j] == value[i]:
			n := 1
			for i+n < len(value) && j+n < len(text) && text[j+n] == value[i+n] && !startsEscape(text[j+n], quote) {
				n++
			}
			visit(piece{i, i + n, s.span(j, j+n)})
			i, j = i+n, j+n
		default:
			j++
		}
	}
}

func startsEscape(c, quote byte) bool {
	return quote == '"' && c == '\\' || quote == '\'' && c == '\''
}

// escapeAt measures the escape that text starts with, if any, and says whether
// it stands for white space or for nothing.
func escapeAt(text string, quote byte) (width int, blank bool) {
	if len(text) < 2 || !startsEscape(text[0], quote) {
		return 0, false
	}
	switch text[1] {
	case 'x':
		width = 4
	case 'u':
		width = 6
	case 'U':
		width = 10
	default:
		return 2, isSpace(text[1]) || text[1] == 'n' || text[1] == 'r' || text[1] == 't'
	}
	width = min(width, len(text))
	code, _ := strconv.ParseUint(text[2:width], 16, 21)
	if rest := text[width:]; len(rest) >= 6 && strings.HasPrefix(rest, `\u`) {
		if low, _ := strconv.ParseUint(rest[2:6], 16, 16); utf16.DecodeRune(rune(code), rune(low)) != utf8.RuneError {
			width += 6
		}
	}
	return width, code <= ' ' && isSpace(byte(code))
}

func endOfLine(text string, offset int) int {
	if n := strings.IndexAny(text[offset:], "\r\n"); n >= 0 {
		return offset + n
	}
	return len(text)
}

// endOfQuoted returns the offset after the quote that closes the one at start.
func endOfQuoted(text string, start int) (end int, closed bool) {
	quote := text[start]
	for i := start + 1; i < len(text); i++ {
		switch {
		case quote == '"' && text[i] == '\\', quote == '\'' && strings.HasPrefix(text[i:], "''"):
			i++
		case text[i] == quote:
			return i + 1, true
		}
	}
	return len(text), false
}

func (s Span) atEnd() Span { return Span{s.End, s.End, s.File} }

// locate returns where value[start:end] is written.
func locate(pieces []piece, start, end int) Span {
	i := sort.Search(len(pieces), func(i int) bool { return pieces[i].to > start })
	if i == len(pieces) {
		return pieces[i-1].span.atEnd()
	}
	// A piece that `file` has put in may be longer than the place that it stands for.
	into := min(max(start-pieces[i].from, 0), pieces[i].span.End-pieces[i].span.Start)
	span := pieces[i].span.Sub(into, into)
	if j := sort.Search(len(pieces), func(j int) bool { return pieces[j].from >= end }) - 1; j >= i && end > start {
		if pieces[j].span.File != span.File {
			j = i
		}
		span.End = max(span.Start, pieces[j].span.End-max(pieces[j].to-end, 0))
	}
	return span
}

// Sub returns the place in the file of Text[start:end].
func (e *Expr) Sub(start, end int) Span {
	start = min(max(start, 0), len(e.Text))
	end = min(max(end, start), len(e.Text))
	switch {
	case e.pieces == nil:
		return e.Span.Sub(start, end)
	case start == len(e.Text):
		return e.Span.atEnd()
	}
	return locate(e.pieces, e.offset+start, e.offset+end)
}
