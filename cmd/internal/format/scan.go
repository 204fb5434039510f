package format

import (
	"strings"
	"unicode/utf8"

	"github.com/graphc/graphc/dsl"
)

type tokenKind int

const (
	word        tokenKind = iota // a scalar, which may run over several lines
	property                     // an anchor or a tag
	alias                        // `*name`
	blockHeader                  // `|` or `>`, with its indicators
	dash
	question
	colon
	comma
	opener
	closer
	marker // `---` or `...`
	comment
)

type token struct {
	kind tokenKind
	text string
	// offset is in bytes from the start of the line. Before a key or a dash
	// there is only ASCII, so there it is the column.
	offset int
}

// scanner cuts a text that is known to parse into tokens.
type scanner struct {
	text      string
	at        int
	lineStart int
	scalarEnd map[int]int // by where the scalar starts
	brackets  int
}

func newScanner(text string, root *dsl.Value) *scanner {
	s := &scanner{text: text, scalarEnd: map[int]int{}}
	if strings.Contains(text, "<<") { // a merge leaves out the entries that it overrides
		if unmerged, _, _ := dsl.ParseData("", []byte(strings.ReplaceAll(text, "<<", "<_"))); unmerged != nil {
			root = unmerged
		}
	}
	s.findScalars(root)
	return s
}

func (s *scanner) findScalars(v *dsl.Value) {
	if v.Kind == dsl.ScalarValue {
		s.scalarEnd[v.Span.Start] = max(s.scalarEnd[v.Span.Start], v.Span.End)
	}
	for _, item := range v.Items {
		s.findScalars(item)
	}
	for _, field := range v.Fields {
		s.scalarEnd[field.Key.Span.Start] = field.Key.Span.End
		s.findScalars(field.Value)
	}
}

func (s *scanner) done() bool { return s.at == len(s.text) }

// cutLine splits a text after its first line, which may end in LF, CRLF or CR.
func cutLine(text string) (line, lineBreak, rest string) {
	end := strings.IndexAny(text, "\r\n")
	switch {
	case end < 0:
		return text, "", ""
	case strings.HasPrefix(text[end:], "\r\n"):
		return text[:end], "\r\n", text[end+2:]
	}
	return text[:end], text[end : end+1], text[end+1:]
}

func (s *scanner) peekLine() (line string, ended bool) {
	line, lineBreak, _ := cutLine(s.text[s.at:])
	return line, lineBreak != ""
}

func (s *scanner) skipLine() {
	_, _, rest := cutLine(s.text[s.at:])
	s.at = len(s.text) - len(rest)
	s.lineStart = s.at
}

// line gives the tokens up to the next line break outside a scalar, and the
// column of the comment that ends them, if one does.
func (s *scanner) line() (tokens []token, commentColumn int) {
	for {
		s.at = len(s.text) - len(strings.TrimLeft(s.text[s.at:], " \t"))
		if s.done() || s.text[s.at] == '\r' || s.text[s.at] == '\n' {
			s.skipLine()
			return tokens, commentColumn
		}
		kind, length := s.next()
		t := token{kind, s.text[s.at : s.at+length], s.at - s.lineStart}
		if kind == comment {
			commentColumn = utf8.RuneCountInString(s.text[s.lineStart:s.at])
		}
		if last := strings.LastIndexAny(t.text, "\r\n"); last >= 0 {
			s.lineStart = s.at + last + 1
		}
		tokens, s.at = append(tokens, t), s.at+length
	}
}

func (s *scanner) next() (kind tokenKind, length int) {
	rest := s.text[s.at:]
	upTo := func(stops string) int {
		if n := strings.IndexAny(rest[1:], stops); n >= 0 {
			return n + 1
		}
		return len(rest)
	}
	switch first := rest[0]; {
	case first == '|' || first == '>':
		return blockHeader, len(rest) - len(strings.TrimLeft(rest[1:], "+-123456789"))
	case s.scalarEnd[s.at] > s.at:
		return word, s.scalarEnd[s.at] - s.at
	case first == '#':
		return comment, len(strings.TrimRight(rest[:upTo("\r\n")], " \t"))
	case first == '[' || first == '{':
		s.brackets++
		return opener, 1
	case s.brackets > 0 && (first == ']' || first == '}'):
		s.brackets--
		return closer, 1
	case first == ',':
		return comma, 1
	case first == ':':
		return colon, 1
	case first == '?':
		return question, 1
	case first == '!':
		return property, upTo(" \t\r\n")
	case first == '&':
		return property, upTo(" \t\r\n,]}:")
	case first == '*':
		return alias, upTo(" \t\r\n,]}:")
	case first == '-' && upTo(" \t\r\n") == 1:
		return dash, 1
	case s.at == s.lineStart && (strings.HasPrefix(rest, "---") || strings.HasPrefix(rest, "...")):
		return marker, 3
	}
	return word, upTo(" \t\r\n") // of a directive
}
