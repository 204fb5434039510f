package dsl_test

import (
	"os"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler"
)

func TestManualsGraphsCompile(t *testing.T) {
	manual, err := os.ReadFile("../docs/language.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := strings.Split(string(manual), "```yaml")[1:]
	if len(blocks) == 0 {
		t.Fatal("the manual has no example")
	}
	for _, block := range blocks {
		graph, _, _ := strings.Cut(block, "```")
		for _, d := range compiler.CompileSource("example.graph.yaml", []byte(graph)).Diagnostics {
			t.Errorf("line %d: %s: %s\nin:%s", d.Line, d.Code, d.Message, graph)
		}
	}
}
