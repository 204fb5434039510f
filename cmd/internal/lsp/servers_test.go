package lsp

import (
	"strings"
	"testing"
)

const lookup = `name: lookup
tools:
  library: {mcp: {command: [serve], tools: [search, read]}}
  fetch: {description: Fetches., http: {url: "https://a.example"}}
start: a
nodes:
  a: {mcp: {server: library, tool: read}, next: end}
`

func TestAnMCPNodeLeadsToItsServer(t *testing.T) {
	asSaved(t, func(e *editor, saved func(string) string) {
		var declared location
		if e.check(e.openAt(saved, lookup, "server: lib‸rary").ask("definition", object{}, &declared)); declared.Range.Start.Line != 2 {
			e.Errorf("the server is at %+v", declared)
		}
	})
}

func TestCompletionInAnMCPNode(t *testing.T) {
	e := start(t)
	for _, c := range []struct{ old, typed, want string }{
		{"server: library", "server: ‸", "library"},
		{"tool: read", "tool: ‸", "search read"},
		{"tool: read", "tool: read, ‸", "args"},
	} {
		labels, _ := e.open("a.graph.yaml", strings.Replace(lookup, c.old, c.typed, 1)).completions()
		if got := strings.Join(labels, " "); got != c.want {
			t.Errorf("at %s: got %q, want %q", c.typed, got, c.want)
		}
	}
}
