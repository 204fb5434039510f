package dsl

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/graphc/graphc/dsl/diag"
)

const (
	codeSyntax        diag.Code = "syntax"
	codeDuplicateKey  diag.Code = "duplicate-key"
	codeLimit         diag.Code = "limit"
	codeSchema        diag.Code = "schema"
	codeBadExpression diag.Code = "bad-expression"
	codeMissingElse   diag.Code = "missing-else"
	codeDeadEnd       diag.Code = "dead-end"
	codeUnused        diag.Code = "unused"
)

// reporter collects the diagnostics of one file.
type reporter struct {
	source *Source
	found  []*finding
	seen   map[findingKey]bool // a mistake under an anchor is met again at each alias
}

type findingKey struct {
	span    Span
	message string
}

type finding struct {
	diag.Diagnostic
	source *Source
}

func (r *reporter) report(code diag.Code, span Span, message, help string) *finding {
	f := &finding{source: r.source}
	key := findingKey{span, message}
	if r.seen[key] || len(r.found) > maxDiagnostics {
		return f
	}
	if len(r.found) == maxDiagnostics {
		last := r.diagnostic(codeLimit, span, fmt.Sprintf("the file has more than %d mistakes", maxDiagnostics), "fix these to see the rest")
		r.found = append(r.found, &finding{Diagnostic: last})
		return f
	}
	if r.seen == nil {
		r.seen = map[findingKey]bool{}
	}
	r.seen[key] = true
	f.Diagnostic = r.diagnostic(code, span, message, help)
	r.found = append(r.found, f)
	return f
}

func (r *reporter) diagnostic(code diag.Code, span Span, message, help string) diag.Diagnostic {
	return diag.Diagnostic{
		Location: r.source.Locate(span), Severity: diag.Error, Code: code,
		Message: printable(message), Help: printable(help), Related: []diag.Related{},
	}
}

// misshapen reports a `schema` error.
func (r *reporter) misshapen(span Span, message, help string) *finding {
	return r.report(codeSchema, span, message, help)
}

func (f *finding) note(span Span, message string) *finding {
	f.Related = append(f.Related, diag.Related{Location: f.source.Locate(span), Message: message})
	return f
}

func (f *finding) fix(span Span, text string) {
	f.Fix = &diag.Fix{Location: f.source.Locate(span), Title: "Write " + quote(text), Text: text}
}

// respell offers word in place of the one at span, inside the same quotes.
func (f *finding) respell(span Span, word string) {
	if old := f.source.TextAt(span); len(old) >= 2 && isQuote(old[0]) {
		span = span.Sub(1, len(old)-1)
	}
	f.fix(span, word)
}

func (r *reporter) diagnostics() []diag.Diagnostic {
	var list []diag.Diagnostic
	for _, f := range r.found {
		list = append(list, f.Diagnostic)
	}
	slices.SortStableFunc(list, func(a, b diag.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return list
}

func (r *reporter) runeAt(offset int) Span {
	rest := r.source.Text[offset:]
	if rest == "" || isBreak(rest[0]) {
		return r.source.span(offset, offset)
	}
	_, size := utf8.DecodeRuneInString(rest)
	return r.source.span(offset, offset+size)
}

// quote sets text from the file in a message.
func quote(text string) string {
	const longest = 100
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "..."
	}
	return "`" + text + "`"
}

// printable keeps text on one line, and shows the characters that are
// invisible or that a terminal would act on.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if strconv.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}

// yamlString writes one line of text as a quoted YAML scalar.
func yamlString(text string) string {
	if !strings.ContainsAny(text, `"\`) {
		return `"` + text + `"`
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// askForQuotes reports text that YAML does not read as the one string that it is.
func (r *reporter) askForQuotes(code diag.Code, span Span, message string) {
	text, help := r.source.TextAt(span), "quote the value: "
	if inner, isCurly := insideCurlyQuotes(text); isCurly {
		text, help = inner, "write straight quotes: "
	}
	quoted := yamlString(text)
	r.report(code, span, message, help+quote(quoted)).fix(span, quoted)
}
