package dsl

// The decoder's messages speak of tokens, have no column and often name the
// wrong line. This file takes the true position from the decoder's private
// state, looks at the text there, and names the slip that people make.

import (
	"reflect"
	"strings"

	"gopkg.in/yaml.v3"
)

// problem is a syntax error as the decoder saw it.
type problem struct {
	text   string
	at     int // where it could not go on
	within int // where the scalar or collection that it was reading starts
}

func problemOf(decoder *yaml.Decoder, err error, source *Source) problem {
	state := reflect.ValueOf(decoder).Elem().FieldByName("parser").Elem()
	scanner := state.FieldByName("parser")
	offset := func(mark reflect.Value) int {
		return source.Offset(int(mark.FieldByName("line").Int())+1, int(mark.FieldByName("column").Int())+1)
	}
	if text := scanner.FieldByName("problem").String(); text != "" {
		return problem{text, offset(scanner.FieldByName("problem_mark")), offset(scanner.FieldByName("context_mark"))}
	}
	at := offset(state.FieldByName("event").FieldByName("start_mark"))
	return problem{strings.TrimPrefix(err.Error(), "yaml: "), at, at}
}

func (r *reader) explainSyntax(p problem) {
	if strings.HasPrefix(p.text, "exceeded max depth") {
		r.tooDeep(p.at)
		return
	}
	if r.explainPasted(p) || r.explainBareTemplate(p) || r.explainNegation(p) || r.explainOpenQuote(p) || r.explainBareValue(p) {
		return
	}
	text, at := r.source.Text, r.runeAt(p.at)
	line := r.source.lineOf(p.at)
	switch p.text {
	case "could not find expected ':'":
		r.report(codeSyntax, r.contentOf(r.source.lineOf(p.within)), "this line is neither `key: value` nor an item of a list",
			"put a colon and a space after the key, or indent the line if it continues the one above")
	case "mapping values are not allowed in this context":
		above := r.contentAbove(line)
		if written := r.source.TextAt(above); written != "" && written[0] != '-' && !strings.Contains(written, ": ") && !strings.HasSuffix(written, ":") {
			r.report(codeSyntax, above, "this line is not `key: value`", "put a colon and a space after the key")
			return
		}
		r.report(codeSyntax, r.contentOf(line), "this key is indented under a line that already has a value",
			"line it up with the keys beside it; if it is text, start the value with `|`")
	case "did not find expected key", "did not find expected '-' indicator", "block sequence entries are not allowed in this context":
		if p.at != r.contentOf(line).Start {
			r.report(codeSyntax, at, "more text follows the end of a value", "quote the whole value, or start a new line")
			return
		}
		r.report(codeSyntax, r.contentOf(line), "this line does not line up with the keys or items above it",
			"the keys of a mapping, and the `-` of a list's items, all start in one column")
	case "did not find expected ',' or ']'", "did not find expected ',' or '}'":
		opener, closer := r.runeAt(p.within), p.text[len(p.text)-2:len(p.text)-1]
		opened := r.source.lineOf(p.within)
		if p.at == len(text) || opened < line && r.indentOf(line) <= r.indentOf(opened) {
			r.report(codeSyntax, opener, "this "+quote(r.source.TextAt(opener))+" is never closed", "add the "+quote(closer))
			return
		}
		r.report(codeSyntax, at, "expected a comma or "+quote(closer)+" here",
			"separate entries with commas, and quote a value that has `: `, `?`, brackets or braces in it").note(opener, "it opens here")
	case "found unknown escape character", "did not find expected hexdecimal number", "found invalid Unicode character escape code":
		start := max(strings.LastIndexByte(text[:min(p.at+1, len(text))], '\\'), 0)
		escape := r.source.span(start, r.runeAt(start+1).End)
		r.report(codeSyntax, escape, quote(r.source.TextAt(escape))+" starts no valid escape in double quotes", "double the backslash, or use single quotes")
	case "did not find expected node content":
		r.report(codeSyntax, at, "a value is missing here", "remove the extra comma, or close the bracket that is still open")
	case "did not find expected <document start>":
		r.report(codeSyntax, at, "more text follows the end of the document", "check the indentation and the brackets above this line")
	default:
		r.report(codeSyntax, at, "this is not valid YAML: "+p.text, "quote the value if it is meant as text")
	}
}

// contentOf is a line without the white space around it.
func (r *reader) contentOf(line int) Span {
	span := r.source.lineSpan(line)
	span.Start = span.End - len(strings.TrimLeft(r.source.TextAt(span), " \t"))
	span.End = span.Start + len(strings.TrimRight(r.source.TextAt(span), " \t"))
	return span
}

// contentAbove is the nearest earlier line that is neither blank nor a comment.
func (r *reader) contentAbove(line int) Span {
	for line--; line > 0; line-- {
		if span := r.contentOf(line); span.End > span.Start && r.source.Text[span.Start] != '#' {
			return span
		}
	}
	return Span{}
}

// explainBareTemplate finds `${{ }}` without quotes inside `{ }` or `[ ]`.
func (r *reader) explainBareTemplate(p problem) bool {
	text := r.source.Text
	if p.at == 0 || !strings.HasPrefix(text[p.at-1:], "${{") {
		return false
	}
	line := r.source.lineSpan(r.source.lineOf(p.at))
	before := text[line.Start:p.at]
	start := strings.LastIndexAny(before, "[{,") + 1
	if _, value, ok := strings.Cut(before[start:], ": "); ok {
		start = len(before) - len(value)
	}
	span := r.source.span(skipBlank(text, line.Start+start), p.at)
	for depth := 0; span.End < line.End; span.End++ {
		c := text[span.End]
		if depth == 0 && (c == ',' || c == '}' || c == ']') {
			break
		}
		switch c {
		case '{':
			depth++
		case '}':
			depth--
		}
	}
	span.Start = min(span.Start, p.at)
	span.End = span.Start + len(strings.TrimRight(r.source.TextAt(span), " \t"))
	r.askForQuotes(codeSyntax, span, "inside `{ }` or `[ ]`, YAML takes the braces of `${{ }}` for its own")
	return true
}

// explainNegation finds `{when: !done}`, where the tag runs into the comma or the brace.
func (r *reader) explainNegation(p problem) bool {
	line := r.source.lineSpan(r.source.lineOf(p.at))
	before := r.source.Text[line.Start:p.at]
	colon := strings.LastIndex(before, ": !")
	if colon < 0 || !strings.Contains(before[:colon], "{") || strings.Count(before[:colon], `"`)%2 == 1 {
		return false
	}
	r.report(codeSyntax, r.runeAt(line.Start+colon+len(": ")), "YAML reads this `!` as the start of a tag", "quote the value, or write `not` in place of `!`")
	return true
}

// valueOf is what follows `key: ` or `- ` on a line.
func (r *reader) valueOf(line int) Span {
	span := r.contentOf(line)
	written := r.source.TextAt(span)
	value := written
	for strings.HasPrefix(value, "- ") {
		value = strings.TrimLeft(value[1:], " ")
	}
	if key, rest, ok := strings.Cut(value, ": "); ok && !strings.ContainsAny(key, `"'{[#`) {
		value = strings.TrimLeft(rest, " \t")
	} else if len(value) == len(written) {
		value = ""
	}
	return r.source.span(span.End-len(value), span.End)
}

// explainBareValue finds a value with a character that means something to YAML.
func (r *reader) explainBareValue(p problem) bool {
	span := r.valueOf(r.source.lineOf(p.at))
	value := r.source.TextAt(span)
	if value == "" || p.at < span.Start || strings.Contains(p.text, "escape") || strings.Contains(p.text, "hexdecimal") {
		return false
	}
	if comment := strings.Index(value, " # "); comment >= 0 && span.Start+comment >= p.at && isBalanced(value[:comment]) {
		span.End = span.Start + len(strings.TrimRight(value[:comment], " \t"))
	}
	var reason string
	switch first := value[0]; {
	case first == '*' && strings.HasPrefix(p.text, "unknown anchor") && !strings.Contains(r.source.TextAt(span), " "):
		r.report(codeSyntax, span, quote(r.source.TextAt(span))+" names no anchor",
			"an anchor (`&name`) must stand above its aliases; quote the value if it is text")
		return true
	case isQuote(first):
		if end, _ := endOfQuoted(r.source.Text, span.Start); end >= span.End || r.source.Text[end] == ',' {
			return false
		}
		reason = "this value starts with a quote, so YAML ends it at the closing one"
	case first == '[' || first == '{':
		if strings.HasPrefix(p.text, "did not find expected ',") || strings.HasSuffix(p.text, "node content") || consistsOf(r.source.Text[p.at:max(p.at, span.End)], "]}, ") {
			return false
		}
		reason = "this value starts with a bracket, so YAML ends it at the closing one"
	case strings.ContainsRune("!&*@`%|>?-,", rune(first)):
		reason = "YAML gives the leading " + quote(value[:1]) + " of this value a meaning of its own"
	case strings.HasPrefix(p.text, "mapping values"):
		reason = "YAML takes the colon in this value for the end of a key"
	default:
		return false
	}
	r.askForQuotes(codeSyntax, span, reason)
	return true
}

// isBalanced is a rough guess at whether text closes its brackets and double quotes.
func isBalanced(text string) bool {
	count := func(part string) int { return strings.Count(text, part) }
	return count("(")+count("[")+count("{") == count(")")+count("]")+count("}") && count(`"`)%2 == 0
}
