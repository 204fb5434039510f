package lsp

// An expression names an exit tool in a string that it compares with `meta.exit`.

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/graphc/graphc/cmd/internal/faults"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
)

const metaExit = `\bmeta\??\.exit\b`

var testsExit = sync.OnceValue(func() *regexp.Regexp {
	const text = `(?:"[^"]*"|'[^']*')`
	return regexp.MustCompile(metaExit + `\s*(?:[=!]=\s*` + text + `|(?:not\s+)?in\s*\[[^\]]*\])|` + text + `\s*[=!]=\s*` + metaExit)
})

var opensExit = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(metaExit + `\s*(?:[=!]=|(?:not\s+)?in\s*\[(?:[^\]]*,)?)\s*["']$`)
})

func exitsIn(expr *dsl.Expr) (found []dsl.Name) {
	if !strings.Contains(expr.Text, "exit") { // most need no search
		return nil
	}
	for _, match := range testsExit().FindAllStringIndex(expr.Text, -1) {
		for _, s := range literals(expr.Text[match[0]:match[1]]) {
			found = append(found, wordOf(expr, match[0]+s.Start, match[0]+s.End))
		}
	}
	return found
}

func (m *menu) offerExits(g *dsl.Graph, names scope) {
	exit, _ := names["meta"].Field("exit")
	for _, tool := range g.Tools {
		if slices.Contains(exit.Strings(), tool.Name.Text) {
			m.offer(kindFunction, tool.Name.Text, "", tool.Description, "")
		}
	}
}

func aboutTool(tool *dsl.Tool) []string {
	about := []string{"Tool " + faults.CodeSpan(tool.Name.Text), plain(tool.Description)}
	switch {
	case isKind(tool.Action, plan.Exit):
		about = append(about, "A call ends the node, and `meta.exit` then has this name.")
	case isKind(tool.Action, plan.Subgraph):
		file, _ := tool.Action.Args.Field("file").JSON().(string)
		about = append(about, "It runs "+faults.CodeSpan(file)+". If that fails, the model is told.")
	}
	switch {
	case tool.Approve == nil:
	case tool.Approve.Text == "true":
		about = append(about, "Each call waits for approval.")
	default:
		about = append(about, "A call waits for approval if "+faults.CodeSpan(tool.Approve.Text)+".")
	}
	return about
}

// namedInText refuses a tool whose name stands in a value in any other way. The name is also
// data: a prompt may speak of it, and `meta.exit` may carry it to a state key or a `choose`.
func (d *document) namedInText(s symbol) error {
	if s.kind != aTool {
		return nil
	}
	text, known := d.tree().Source.Text, placesOf(s, d.mentions())
	word := regexp.MustCompile(`\b` + regexp.QuoteMeta(s.name) + `\b`)
	root, _, _ := dsl.ParseData(d.path, []byte(text))
	var at int
	isOther := func(place *spot) bool {
		span := place.value.Span
		return place.value.Scalar != nil && slices.ContainsFunc(word.FindAllStringIndex(text[span.Start:span.End], -1), func(match []int) bool {
			at = span.Start + match[0]
			isPartOfPath := at > 0 && text[at-1] == '.' || place.key.Text == "file" || place.key.Text == "url"
			return !isPartOfPath && !slices.ContainsFunc(known, func(m mention) bool { return m.span.Start == at })
		})
	}
	if search(root, isOther) != nil {
		return fmt.Errorf("line %d may mean the tool by `%s`: change it there first", d.lineOf(at), s.name)
	}
	return nil
}
