package dsl

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/graphc/graphc/dsl/diag"
)

// Source is the text of one file. A line ends with LF, CRLF or CR.
// Its methods are safe for concurrent use.
type Source struct {
	Name string
	Text string // UTF-8, without a byte order mark

	// shared says that the file is a part of other files' graphs, so its spans name it.
	shared bool

	indexed    sync.Once
	lineStarts []int
	// runesBefore counts the code points before every stride-th byte, so that
	// a column costs as little in a file of one line as in any other. It is
	// nil for ASCII text.
	runesBefore []int
}

const stride = 64

func (s *Source) index() {
	s.indexed.Do(func() {
		text := s.Text
		s.lineStarts = make([]int, 1, strings.Count(text, "\n")+1)
		var allBits byte
		for i := range len(text) {
			allBits |= text[i]
			if text[i] == '\n' || text[i] == '\r' && !strings.HasPrefix(text[i+1:], "\n") {
				s.lineStarts = append(s.lineStarts, i+1)
			}
		}
		if allBits < utf8.RuneSelf {
			return
		}
		for i, runes := 0, 0; i <= len(text); i += stride {
			s.runesBefore = append(s.runesBefore, runes)
			runes += countRuneStarts(text[i:min(i+stride, len(text))])
		}
	})
}

func countRuneStarts(text string) (count int) {
	for i := range len(text) {
		if utf8.RuneStart(text[i]) {
			count++
		}
	}
	return count
}

func (s *Source) runeIndex(offset int) int {
	if s.runesBefore == nil {
		return offset
	}
	return s.runesBefore[offset/stride] + countRuneStarts(s.Text[offset-offset%stride:offset])
}

func (s *Source) span(start, end int) Span {
	if s.shared {
		return Span{start, end, s}
	}
	return Span{Start: start, End: end}
}

// Locate turns a span into lines and columns. A span that names another file is located there.
func (s *Source) Locate(span Span) diag.Location {
	s = cmp.Or(span.File, s)
	location := diag.Location{File: s.Name}
	location.Line, location.Column = s.position(span.Start)
	location.EndLine, location.EndColumn = s.position(max(span.Start, span.End))
	return location
}

func (s *Source) position(offset int) (line, column int) {
	s.index()
	offset = min(max(offset, 0), len(s.Text))
	line, _ = slices.BinarySearch(s.lineStarts, offset+1)
	return line, s.runeIndex(offset) - s.runeIndex(s.lineStarts[line-1]) + 1
}

func (s *Source) lineOf(offset int) int {
	line, _ := s.position(offset)
	return line
}

// Line returns line n, counted from 1, without its line break. It is empty
// when there is no such line.
func (s *Source) Line(n int) string { return s.TextAt(s.lineSpan(n)) }

// TextAt returns what stands at a span, in this file or in the one that the span names.
func (s *Source) TextAt(span Span) string { return cmp.Or(span.File, s).Text[span.Start:span.End] }

func (s *Source) lineSpan(n int) Span {
	s.index()
	switch {
	case n < 1:
		return Span{}
	case n > len(s.lineStarts):
		return s.span(len(s.Text), len(s.Text))
	case n == len(s.lineStarts):
		return s.span(s.lineStarts[n-1], len(s.Text))
	}
	start, end := s.lineStarts[n-1], s.lineStarts[n]-1
	if end > start && s.Text[end-1] == '\r' {
		end--
	}
	return s.span(start, end)
}

// Offset is the inverse of [Source.Locate]. A column past the end of its line
// gives that end, and a line past the end of the text the end of the text.
func (s *Source) Offset(line, column int) int {
	span := s.lineSpan(line)
	offset, ahead := span.Start, max(column, 1)-1
	if s.runesBefore == nil {
		return offset + min(ahead, span.End-offset)
	}
	if ahead > stride {
		target := s.runeIndex(offset) + min(ahead, span.End-offset)
		after, _ := slices.BinarySearch(s.runesBefore, target+1)
		offset = max((after-1)*stride, offset)
		ahead = target - s.runeIndex(offset)
	}
	for ; offset < span.End; offset++ {
		if utf8.RuneStart(s.Text[offset]) {
			if ahead == 0 {
				break
			}
			ahead--
		}
	}
	return min(offset, span.End)
}
