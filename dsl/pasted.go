package dsl

// What comes along when text is pasted, merged or typed in another format.

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// explainPasted looks at the lines around a syntax error.
func (r *reader) explainPasted(p problem) bool {
	line := r.source.lineOf(p.at)
	for _, n := range []int{r.source.lineOf(r.contentAbove(line).Start), r.source.lineOf(p.within), line} {
		if r.foreignLine(n) || r.lookalike(n) {
			return true
		}
	}
	if !strings.HasPrefix(p.text, "found") {
		return false
	}
	indent := r.source.span(r.source.lineSpan(line).Start, r.contentOf(line).Start)
	tab := strings.IndexByte(r.source.TextAt(indent), '\t')
	if tab < 0 || p.at >= indent.End {
		return false
	}
	message, help := "this line is indented with a tab, which YAML does not allow", "indent with spaces"
	if r.contentOf(line).End == indent.End {
		message, help = "this line looks empty but has a tab, which YAML does not allow here", "remove the tab"
	} else if above := r.contentAbove(line); tab > 0 && above.End > 0 && strings.Contains("|>", r.source.Text[above.End-1:above.End]) {
		help += "; if the text starts with a tab, say how far it is indented, as in `|2`"
	}
	r.report(codeSyntax, r.runeAt(indent.Start+tab), message, help)
	return true
}

// foreignLine reports a line that is no YAML or JSON at all.
func (r *reader) foreignLine(line int) bool {
	span := r.contentOf(line)
	switch written := r.source.TextAt(span); {
	case strings.HasPrefix(written, "<<<<<<< "):
		r.report(codeSyntax, span, "a merge conflict is still marked here", "resolve the conflict and remove its marks")
	case strings.HasPrefix(written, "```") && span.Start == r.source.lineSpan(line).Start:
		r.report(codeSyntax, span, "this is a code fence from Markdown", "remove the fences before and after the text")
	case strings.HasPrefix(written, "//"), strings.HasPrefix(written, "/*"):
		r.report(codeSyntax, span, quote(written[:2])+" starts no comment in YAML or JSON", "remove the comment, or start it with `#`")
	default:
		return false
	}
	return true
}

// lookalike reports an odd space or colon in a line's indentation or after its key.
func (r *reader) lookalike(line int) bool {
	span := r.source.lineSpan(line)
	rest := strings.TrimLeftFunc(r.source.TextAt(span), func(char rune) bool { return isNameChar(char) || strings.ContainsRune(" \t-", char) })
	rest = strings.TrimPrefix(rest, ":")
	char, _ := utf8.DecodeRuneInString(rest)
	meant := "space"
	switch {
	case char == '\uFF1A':
		meant = "colon"
	case char <= unicode.MaxASCII || !unicode.IsSpace(char):
		return false
	}
	r.report(codeSyntax, r.runeAt(span.End-len(rest)), fmt.Sprintf("this character is U+%04X, which only looks like a %s", char, meant), "type a plain "+meant)
	return true
}

// insideCurlyQuotes is for text in the quotes of a phone or a word processor, which YAML takes for letters.
func insideCurlyQuotes(text string) (inner string, found bool) {
	const curly = "“”„‘’‚"
	first, before := utf8.DecodeRuneInString(text)
	last, after := utf8.DecodeLastRuneInString(text[before:])
	if !strings.ContainsRune(curly, first) || !strings.ContainsRune(curly, last) {
		return "", false
	}
	inner = text[before : len(text)-after]
	return inner, !strings.ContainsAny(inner, "“”„") // in “this” or “that”, they are part of the text
}
