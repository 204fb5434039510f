package lsp

import (
	"strings"
	"testing"
)

func TestFormatting(t *testing.T) {
	asSaved(t, func(e *editor, saved func(string) string) {
		b := e.open("a.graph.yaml", saved("name:   a\nstart: a\nnodes:\n     a: {next:  end} # 😀"))
		var edits []textEdit
		e.check(b.ask("formatting", object{}, &edits))
		if b.apply(edits...); b.text != saved("name: a\nstart: a\nnodes:\n  a: {next: end} # 😀\n") {
			e.Errorf("got %q", b.text)
		}
		if e.check(b.ask("formatting", object{}, &edits)); len(edits) > 0 {
			e.Errorf("a formatted file gets %+v", edits)
		}
		b.replace("end}", "end")
		if err := b.ask("formatting", object{}, &edits); err == nil || !strings.Contains(err.Error(), "line 4") {
			e.Errorf("a broken file gives %v", err)
		}
	})
}
