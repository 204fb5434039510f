package main

import (
	"os"
	"strings"
	"testing"

	"github.com/graphc/graphc/cmd/internal/report"
	"github.com/graphc/graphc/cmd/internal/terminal"
	"github.com/graphc/graphc/compiler"
)

func TestReadmeIsTrue(t *testing.T) {
	readme, err := os.ReadFile("../../README.md")
	if err != nil {
		t.Fatal(err)
	}
	block := func(language string) string {
		_, rest, _ := strings.Cut(string(readme), "```"+language+"\n")
		text, _, _ := strings.Cut(rest, "```")
		return text
	}
	validate := func(graph string) string {
		var found report.Report
		result := compiler.CompileSource("company-check.graph.yaml", []byte(graph))
		for _, d := range result.Diagnostics {
			found.Add(d, result.Source(d.File))
		}
		var out strings.Builder
		if err := found.WriteText(&out, terminal.Painter{}); err != nil {
			t.Fatal(err)
		}
		return strings.TrimSuffix(out.String(), "\n")
	}
	if got := validate(block("yaml")); got != "" {
		t.Errorf("the graph is not clean:\n%s", got)
	}
	if got := validate(strings.Replace(block("yaml"), ", reducer: merge", "", 1)); got != block("text") {
		t.Errorf("without its reducer, the graph now gives:\n%s", got)
	}
}
