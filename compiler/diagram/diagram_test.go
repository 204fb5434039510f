package diagram

import (
	"bytes"
	"encoding/xml"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const (
	dueDiligence = "../../examples/due-diligence/due-diligence.graph.yaml"
	saga         = "../../examples/order-saga/order-saga.graph.yaml"
	imports      = "testdata/imports.graph.yaml"
)

func samples() []string {
	return []string{dueDiligence, "testdata/loops.graph.yaml", "testdata/subgraphs.graph.yaml", "testdata/awkward-text.graph.yaml", "testdata/endings.graph.yaml", "testdata/agent.graph.yaml", imports}
}

func compile(t *testing.T, path string) *plan.Plan {
	t.Helper()
	result, err := compiler.CompileFile(path)
	if err != nil {
		t.Fatal(err)
	}
	p, err := result.Plan()
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func render(t *testing.T, p *plan.Plan, run *Overlay, format string) []byte {
	t.Helper()
	drawn, err := Render(t.Context(), p, run, format)
	if err != nil {
		t.Fatal(err)
	}
	return drawn
}

func compileText(t *testing.T, source string) *plan.Plan {
	t.Helper()
	p, err := compiler.CompileSource("g.yaml", []byte(source)).Plan()
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func pictureOf(t *testing.T, p *plan.Plan, run *Overlay) *picture {
	t.Helper()
	return pictureWith(t, p, Options{Run: run})
}

func pictureWith(t *testing.T, p *plan.Plan, options Options) *picture {
	t.Helper()
	pic, err := compose(p, options)
	if err != nil {
		t.Fatal(err)
	}
	return pic
}

func (p *picture) node(t *testing.T, id string) *node {
	t.Helper()
	i := slices.IndexFunc(p.nodes, func(n *node) bool { return n.id == id })
	if i < 0 {
		t.Fatalf("%s is not drawn", id)
	}
	return p.nodes[i]
}

// says is all the text under a node's name.
func (n *node) says() string { return strings.Join(slices.Concat(n.details, n.spares, n.fatal), " ") }

// arrows lists the edges, such as "a -> b", or "a ~> c [else]" for a fallback with a label.
func (p *picture) arrows() (arrows []string) {
	name := func(n *node) string {
		if n.kind == leftOutNode {
			return n.title
		}
		return n.id
	}
	for _, e := range p.edges {
		arrow := name(e.from) + " -> " + name(e.to)
		if e.fallback {
			arrow = name(e.from) + " ~> " + name(e.to)
		}
		if e.label != nil {
			arrow += " [" + strings.Join(e.label, " ") + "]"
		}
		arrows = append(arrows, arrow)
	}
	return arrows
}

func wantArrows(t *testing.T, p *picture, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, p.arrows()); diff != "" {
		t.Errorf("the edges differ (-want +got):\n%s", diff)
	}
}

func needGraphviz(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("dot"); err != nil {
		skipFor(t, "Graphviz is not installed")
	}
}

func skipFor(t *testing.T, reason string) {
	t.Helper()
	if os.Getenv("GRAPHC_REQUIRE_TOOLS") == "1" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

func TestGolden(t *testing.T) {
	for _, path := range samples() {
		p := compile(t, path)
		matchGolden(t, p.Main().Name+".dot", render(t, p, nil, "dot"))
		matchGolden(t, p.Main().Name+".mmd", render(t, p, nil, "mermaid"))
	}
	matchGolden(t, "bad-night.mmd", render(t, compile(t, dueDiligence), badNight(), "mermaid"))
}

func matchGolden(t *testing.T, name string, got []byte) {
	t.Helper()
	golden := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(golden, got, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(golden)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), string(got)); diff != "" {
		t.Errorf("%s differs (-want +got; -update rewrites it):\n%s", golden, diff)
	}
}

func TestOnlyFailuresLeadToStandbyNodes(t *testing.T) {
	var standby []string
	for _, n := range pictureOf(t, compile(t, dueDiligence), nil).nodes {
		if n.standby {
			standby = append(standby, n.id)
		}
	}
	if want := []string{"enrich_backup", "summarize_cheap"}; !slices.Equal(standby, want) {
		t.Errorf("got %v, want %v", standby, want)
	}
}

func TestRepeatEdges(t *testing.T) {
	var repeats []string
	for _, e := range pictureOf(t, compile(t, "testdata/loops.graph.yaml"), nil).edges {
		if e.repeat {
			repeats = append(repeats, e.from.id+">"+e.to.id)
		}
	}
	if want := []string{"cool_off>draft", "poll>poll", "judge>draft"}; !slices.Equal(repeats, want) {
		t.Errorf("got %v, want %v", repeats, want)
	}
}

func TestGraphvizHasNoComplaint(t *testing.T) {
	needGraphviz(t)
	for _, path := range samples() {
		for _, run := range []*Overlay{nil, badNight()} {
			cmd := exec.Command("dot", "-Tsvg", "-o", os.DevNull)
			cmd.Stdin = bytes.NewReader(render(t, compile(t, path), run, "dot"))
			if complaint, err := cmd.CombinedOutput(); err != nil || len(complaint) > 0 {
				t.Errorf("%s: %v: %s", path, err, complaint)
			}
		}
	}
}

func TestTextStaysText(t *testing.T) {
	needGraphviz(t)
	svg := render(t, compile(t, "testdata/awkward-text.graph.yaml"), awkwardRun(), "svg")
	var words []string
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		if text, ok := token.(xml.CharData); ok {
			words = append(words, strings.Fields(string(text))...)
		}
	}
	showsAwkwardText(t, strings.Join(words, " "))
}

func awkwardRun() *Overlay {
	return &Overlay{Run: `<i>"\G`, Status: "a\nb", Steps: map[string]Step{"node": {State: Failed, Note: `<br/> \N &lt; "]`}}}
}

func showsAwkwardText(t *testing.T, shown string) {
	t.Helper()
	for _, want := range []string{
		`run <i>"\G: a b`, `<br/> \N &lt; "]`, "%%{init: {}}%% direction TB #35; `a` **b** _c_", "$$x$$ fa:fa-car www.a.org ﬂ°°35¶ß [l](u)",
		"style a:#f00; ::: --> end", "1. inputs.word",
		`<b>&amp;</b> "q" 'a' \N \n \\ \`, `inputs.word == "]>;{}|" || len(inputs.word) < 2`,
		"tab here bell\uFFFD 日本語 שלום", "</td></tr></table>>",
	} {
		if !strings.Contains(shown, want) {
			t.Errorf("%q is not shown in %q", want, shown)
		}
	}
}

func TestNestedSubgraphsDoNotMultiplyWithoutBound(t *testing.T) {
	const depth = 14 // in full, 2^15 nodes
	files := fstest.MapFS{fmt.Sprintf("g%d.yaml", depth): {Data: []byte("name: leaf\nstart: a\nnodes: {a: {next: end}}")}}
	for i := range depth {
		files[fmt.Sprintf("g%d.yaml", i)] = &fstest.MapFile{Data: fmt.Appendf(nil,
			"name: g%d\nstart: a\nnodes:\n  a: {graph: {file: g%[2]d.yaml}, next: b}\n  b: {graph: {file: g%[2]d.yaml}, next: end}\n", i, i+1)}
	}
	result, err := compiler.CompileFS(files, "g0.yaml")
	if err != nil {
		t.Fatal(err)
	}
	p, err := result.Plan()
	if err != nil {
		t.Fatal(err)
	}
	if drawn := len(build(p, nil).nodes); drawn < maxInlined || drawn > 3*maxInlined {
		t.Errorf("%d nodes are drawn", drawn)
	}
}

func TestLongTextIsCut(t *testing.T) {
	lines := wrap(strings.Repeat("x", 20000) + strings.Repeat(" word", 20000))
	if len(lines) != maxLines || lines[0] != strings.Repeat("x", clipWidth)+"…" || !strings.HasSuffix(lines[maxLines-1], "word …") {
		t.Errorf("got %q", lines)
	}
}
