package lsp

// An expression names a node in a string: as the value of a `choose`, or beside
// the `source` or `node` of a failure. A string before `in state` is a state key.

import (
	"regexp"
	"strings"
	"sync"

	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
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

var asking = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`["'](\w+)["']\s*(?:not\s+)?in\s+$`) })

// askedFor finds the key of `"price" in state`, given that read of `state`.
func askedFor(expr *dsl.Expr, read expression.Read) (dsl.Name, bool) {
	match := asking().FindStringSubmatchIndex(expr.Text[:read.Start])
	if match == nil || strings.HasSuffix(strings.TrimSpace(expr.Text[:match[0]]), "+") || strings.ContainsAny(expr.Text[read.End:min(read.End+1, len(expr.Text))], "[?") {
		return dsl.Name{}, false
	}
	return wordOf(expr, match[2], match[3]), true
}

// mayBlame finds a node's name as a string or a field, where it is not plainly something else.
func mayBlame(exprs []*dsl.Expr, node string) []dsl.Name {
	uses := regexp.MustCompile(`(\.(?:code|tier|message)\s*[=!]=\s*|\b(?:error|inputs|meta|secrets|state)\??)?["'.` + "`" + `](` + regexp.QuoteMeta(node) + `)\b`)
	var found []dsl.Name
	for _, expr := range exprs {
		code := newFragment(expr.Text).code
		for _, match := range uses.FindAllStringSubmatchIndex(expr.Text, -1) {
			start, end := match[4], match[5]
			isField := code[start-1] == '.' && code[start] != ' '
			isString := code[start-1] == expr.Text[start-1] && code[start] == ' ' && (code[end] != ' ' || expr.Text[end] == '/')
			if match[2] < 0 && (isField || isString) {
				found = append(found, wordOf(expr, start, end))
			}
		}
	}
	return found
}
