package check

import (
	"fmt"
	"slices"
	"testing"

	"github.com/graphc/graphc/dsl"
)

func TestSitesKnowTheirScope(t *testing.T) {
	tree, _ := dsl.Parse("a.graph.yaml", []byte(`name: a
inputs: {words: {type: array, items: {type: string}}}
start: a
nodes:
  a: {foreach: inputs.words, call: {func: f, with: {n: "${{ item }}"}}, next: end}
`))
	var got []string
	for _, s := range Sites(tree, Outside{}) {
		got = append(got, fmt.Sprint(s.Expr.Text, ": ", s.Type, " ", s.Scope.Names()))
	}
	want := []string{"inputs.words: array of string [inputs state run]", "item: string [inputs state run item index secrets node]"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
