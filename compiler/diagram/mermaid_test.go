package diagram

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/graphc/graphc/compiler/plan"
)

type mermaidCounts struct{ Nodes, Boxes, Edges, Dashed int }

type mermaidDrawing struct {
	mermaidCounts
	Text    string
	Refusal string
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
		pictureOf(t, compile(t, "testdata/awkward-text.graph.yaml"), awkwardRun()),
		pictureOf(t, compile(t, dueDiligence), badNight()),
	}
	for _, path := range samples() {
		pictures = append(pictures, pictureOf(t, compile(t, path), nil))
	}
	pictures = append(pictures,
		pictureWith(t, compile(t, imports), Options{TopDown: true, Collapse: true, Run: failedImport()}),
		pictureWith(t, compile(t, "testdata/subgraphs.graph.yaml"), Options{Focus: "research/search"}),
		pictureWith(t, compileText(t, payoutAfter), Options{Before: compileText(t, payoutBefore), Changed: []string{"pay"}}),
	)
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
			t.Errorf("%s: got %+v, want %+v", p.title, drawn[i], want)
		}
	}
	showsAwkwardText(t, strings.Join(strings.Fields(drawn[0].Text), " "))
	if want := "✗ dead letter 4× connection"; !strings.Contains(drawn[1].Text, want) {
		t.Errorf("%q is not shown in %q", want, drawn[1].Text)
	}
}

// chainOf gives a row of nodes with a description each.
func chainOf(t *testing.T, nodes int, description string) *plan.Plan {
	t.Helper()
	var source strings.Builder
	fmt.Fprintf(&source, "name: chain\nlimits: {max_steps: 1000}\nstart: n1\nnodes:\n  n%d: {next: end}\n", nodes)
	for i := 1; i < nodes; i++ {
		fmt.Fprintf(&source, "  n%d: {description: %q, next: n%d}\n", i, description, i+1)
	}
	return compileText(t, source.String())
}

func TestMermaidPastItsLimitsComesWithTheWayOut(t *testing.T) {
	for want, p := range map[string]*plan.Plan{
		"501 edges":  chainOf(t, 499, "x"),
		"characters": chainOf(t, 400, strings.Repeat("word ", 24)),
	} {
		drawn, err := Draw(t.Context(), p, "mermaid", Options{})
		if !errors.Is(err, ErrTooLargeForMermaid) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "--focus") {
			t.Errorf("want %s, got %v", want, err)
		}
		if !bytes.Equal(drawn, render(t, p, nil, "mermaid")) {
			t.Error("Draw and Render give different text")
		}
		if _, err := Draw(t.Context(), p, "mermaid", Options{Focus: "n7"}); err != nil {
			t.Errorf("with a focus: %v", err)
		}
	}
}

func TestTheLimitsAreThoseOfMermaid(t *testing.T) {
	pictures := []*picture{pictureOf(t, chainOf(t, 498, "x"), nil), pictureOf(t, chainOf(t, 499, "x"), nil)}
	for _, size := range []int{mermaidMaxText, mermaidMaxText + 1} {
		p := pictureOf(t, chainOf(t, 2, "😀é"), nil)
		p.title += strings.Repeat("x", size-len(utf16.Encode(bytes.Runes(writeMermaid(p)))))
		pictures = append(pictures, p)
	}
	var sources []string
	for _, p := range pictures {
		sources = append(sources, string(writeMermaid(p)))
	}
	for i, drawn := range drawWithMermaid(t, sources) {
		err, tooLarge := checkMermaidLimits(pictures[i], []byte(sources[i])), i%2 == 1
		if (err != nil) != tooLarge || (drawn.Refusal != "") != tooLarge {
			t.Errorf("case %d: graphc says %v, and Mermaid %q", i, err, drawn.Refusal)
		}
	}
}
