package diagram

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
)

type mermaidCounts struct{ Nodes, Boxes, Edges, Dashed int }

type mermaidDrawing struct {
	mermaidCounts
	Text string
}

// drawWithMermaid has the real Mermaid parse and draw each source.
func drawWithMermaid(t *testing.T, sources []string) (drawn []mermaidDrawing) {
	t.Helper()
	installed := os.Getenv("GRAPHC_MERMAID_DIR")
	if installed == "" {
		skipFor(t, "GRAPHC_MERMAID_DIR does not name a folder where npm has installed mermaid and jsdom (see .ci/run)")
	}
	script, err := os.ReadFile("testdata/render-mermaid.mjs")
	if err != nil {
		t.Fatal(err)
	}
	input, err := json.Marshal(sources)
	if err != nil {
		t.Fatal(err)
	}
	var complaint bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "node", "--input-type=module", "--eval", string(script))
	cmd.Dir, cmd.Stdin, cmd.Stderr = installed, bytes.NewReader(input), &complaint
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &complaint)
	}
	if err := json.Unmarshal(output, &drawn); err != nil || len(drawn) != len(sources) {
		t.Fatalf("%v: %s", err, output)
	}
	return drawn
}

func TestMermaidDrawsThePicture(t *testing.T) {
	pictures := []*picture{
		build(compile(t, "testdata/awkward-text.graph.yaml"), awkwardRun()),
		build(compile(t, dueDiligence), badNight()),
	}
	for _, path := range samples() {
		pictures = append(pictures, build(compile(t, path), nil))
	}
	var sources []string
	for _, p := range pictures {
		sources = append(sources, string(writeMermaid(p)))
	}
	drawn := drawWithMermaid(t, sources)
	for i, p := range pictures {
		want := mermaidCounts{Nodes: len(p.nodes) + 1, Boxes: len(p.boxes), Edges: len(p.edges)} // the legend is a node
		for _, e := range p.edges {
			if e.fallback || e.link {
				want.Dashed++
			}
		}
		if drawn[i].mermaidCounts != want {
			t.Errorf("%s: got %+v, want %+v", p.title, drawn[i].mermaidCounts, want)
		}
	}
	showsAwkwardText(t, strings.Join(strings.Fields(drawn[0].Text), " "))
	if want := "✗ dead letter 4× connection"; !strings.Contains(drawn[1].Text, want) {
		t.Errorf("%q is not shown in %q", want, drawn[1].Text)
	}
}
