package main

import (
	"os"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler"
)

func TestReadmeGraphHasNoDiagnostic(t *testing.T) {
	readme, err := os.ReadFile("../../README.md")
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(readme), "```yaml\n")
	graph, _, _ := strings.Cut(rest, "```")
	for _, d := range compiler.CompileSource("README.md", []byte(graph)).Diagnostics {
		t.Errorf("line %d of the graph: %s", d.Line, d.Message)
	}
}
