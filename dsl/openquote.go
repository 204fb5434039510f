package dsl

// A string that lacks its closing quote runs on to the next quote in the file.
// The decoder then complains of an innocent line, or of nothing at all.

import (
	"strings"

	"gopkg.in/yaml.v3"
)

// explainOpenQuote finds a quote that was never closed, or only by a quote
// that was meant for another string.
func (r *reader) explainOpenQuote(p problem) bool {
	start := r.runawayBefore(p.at)
	if start < 0 && (p.text == "found unexpected end of stream" || p.text == "found unexpected document indicator") {
		start = p.within
	}
	if start >= 0 {
		r.reportOpenQuote(start)
	}
	return start >= 0
}

func (r *reader) reportOpenQuote(start int) {
	r.report(codeSyntax, r.source.span(start, endOfLine(r.source.Text, start)), "this quote is never closed",
		"add the closing quote, or indent the lines that belong to the string")
}

// catchRunaway looks at a value of the collection at start. Outside brackets, YAML
// wants a string's later lines indented past its key or `-`; the decoder does not.
func (r *reader) catchRunaway(collection *yaml.Node, start int, node *yaml.Node, v *Value) {
	if r.runaway == nil && v.has(flagQuoted) && collection.Style&yaml.FlowStyle == 0 && node.Kind != yaml.AliasNode &&
		r.isMultiline(v.Span) && r.takesInKey(v.Span, start-r.source.lineSpan(r.source.lineOf(start)).Start) {
		r.runaway = v
	}
}

func (r *reader) isMultiline(span Span) bool {
	return strings.ContainsAny(r.source.TextAt(span), "\r\n")
}

// runawayBefore finds the first string that takes in a key, or else one from an
// earlier line that ends on the line of an offset. It is -1 if there is neither.
func (r *reader) runawayBefore(offset int) int {
	text, last := r.source.Text, r.source.lineOf(offset)
	startsValue, brackets, lastString := true, 0, r.source.span(-1, -1)
	for at := 0; at < offset; at++ {
		switch char := text[at]; {
		case char == '\n' || char == '\r':
			startsValue = true
		case isSpace(char):
		case char == '#' && (at == 0 || isSpace(text[at-1])):
			at = endOfLine(text, at) - 1
		case startsValue && isQuote(char):
			end, _ := endOfQuoted(text, at)
			if r.isMultiline(r.source.span(at, end)) && r.takesInKey(r.source.span(at, end), r.ownerColumn(at)) {
				return at
			}
			if r.source.lineOf(at) < last {
				lastString = r.source.span(at, end)
			}
			at, startsValue = end-1, false
		case startsValue && (char == '|' || char == '>'):
			at = r.endOfBlock(at) - 1
		case startsValue && (char == '[' || char == '{'):
			brackets++
		case brackets > 0 && (char == ']' || char == '}'):
			brackets, startsValue = brackets-1, false
		default:
			startsValue = char == ':' || char == '-' && startsValue || char == ',' && brackets > 0
		}
	}
	if lastString.Start >= 0 && lastString.End <= offset && r.source.lineOf(lastString.End) == last {
		return lastString.Start
	}
	return -1
}

// takesInKey reports whether a string runs over a line that starts a key or an
// item, and is indented no further than the string's owner.
func (r *reader) takesInKey(quoted Span, owner int) bool {
	for line, last := r.source.lineOf(quoted.Start)+1, r.source.lineOf(quoted.End-1); line <= last; line++ {
		written := r.source.TextAt(r.contentOf(line))
		key, _, isKey := strings.Cut(written+" ", ": ")
		if r.indentOf(line) <= owner && (strings.HasPrefix(written, "- ") || isKey && isName(strings.Trim(key, `"'`))) {
			return true
		}
	}
	return false
}

// endOfBlock is the end of the last line of the block scalar whose `|` or `>` is at an offset.
func (r *reader) endOfBlock(offset int) int {
	line, owner := r.source.lineOf(offset), r.ownerColumn(offset)
	for last := r.source.lineOf(len(r.source.Text)); line < last; line++ {
		if next := r.contentOf(line + 1); next.End > next.Start && r.indentOf(line+1) <= owner {
			break
		}
	}
	return r.source.lineSpan(line).End
}

// ownerColumn guesses where the key or the `-` stands that the value at an offset belongs to.
func (r *reader) ownerColumn(offset int) int {
	before := r.source.Text[r.source.lineSpan(r.source.lineOf(offset)).Start:offset]
	if key := strings.TrimLeft(before, " \t-"); key != "" {
		return len(before) - len(key)
	}
	return len(before) - len("- ")
}

func (r *reader) indentOf(line int) int {
	return r.contentOf(line).Start - r.source.lineSpan(line).Start
}
