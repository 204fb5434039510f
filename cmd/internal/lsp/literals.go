package lsp

// An expression names a node only in a string: as the value of a `choose`, or
// beside the `source` or `node` of a failure.

import (
	"regexp"
	"strings"
	"sync"

	"github.com/graphc/graphc/dsl"
)

// literals finds the insides of an expression's strings. The last may be open.
func literals(text string) []dsl.Span {
	var found []dsl.Span
	for i := 0; i < len(text); i++ {
		quote := text[i]
		if quote != '"' && quote != '\'' && quote != '`' {
			continue
		}
		start := i + 1
		for i++; i < len(text) && text[i] != quote; i++ {
			if text[i] == '\\' && quote != '`' {
				i++
			}
		}
		found = append(found, dsl.Span{Start: start, End: min(i, len(text))})
	}
	return found
}

// chosen finds the strings that give a target as the value of a `choose`, as
// opposed to those that it tests or looks up.
func chosen(expr *dsl.Expr, target string) []dsl.Name {
	if expr.Parsed == nil {
		return nil
	}
	var found []dsl.Name
	for _, s := range literals(expr.Text) {
		if expr.Text[s.Start:s.End] != target {
			continue
		}
		before := strings.TrimRight(expr.Text[:s.Start-1], "( \t\r\n")
		after := strings.TrimLeft(expr.Text[min(s.End+1, len(expr.Text)):], ") \t\r\n")
		if (before == "" || strings.ContainsAny(before[len(before)-1:], "?:")) && (after == "" || strings.ContainsAny(after[:1], ":,}")) {
			found = append(found, wordOf(expr, s.Start, s.End))
		}
	}
	return found
}

var blaming = sync.OnceValue(func() *regexp.Regexp {
	const field, text = `\.(?:source|node)\b`, `(?:"[^"]*"|'[^']*')`
	return regexp.MustCompile(field + `\s*(?:[=!]=\s*` + text + `|(?:not\s+)?in\s*\[[^\]]*\])` +
		`|` + text + `\s*(?:[=!]=\s*[\w#?]*|(?:not\s+)?in\s+map\(\s*state\.\w+\s*,\s*#?)` + field)
})

// blamed finds the strings that are compared with the node of a failure.
func blamed(expr *dsl.Expr) []dsl.Name {
	var found []dsl.Name
	for _, match := range blaming().FindAllStringIndex(expr.Text, -1) {
		for _, s := range literals(expr.Text[match[0]:match[1]]) {
			// A failure inside a subgraph is that of `node/child`.
			node, _, _ := strings.Cut(expr.Text[match[0]+s.Start:match[0]+s.End], "/")
			found = append(found, wordOf(expr, match[0]+s.Start, match[0]+s.Start+len(node)))
		}
	}
	return found
}
