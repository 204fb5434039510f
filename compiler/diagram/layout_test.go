package diagram

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type point struct{ x, y float64 }

// placesOf has Graphviz lay out a picture. It gives the middle of each node and the picture's width, in points.
func placesOf(t *testing.T, p *picture) (places map[string]point, width float64) {
	t.Helper()
	needGraphviz(t)
	source, _ := writeDOT(p)
	var complaint bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "dot", "-Tjson0")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(source), &complaint
	output, err := cmd.Output()
	if err != nil || complaint.Len() > 0 {
		t.Fatalf("%v: %s\n%s", err, &complaint, source)
	}
	var layout struct {
		Bounds  string `json:"bb"`
		Objects []struct{ Name, Pos string }
	}
	if err := json.Unmarshal(output, &layout); err != nil {
		t.Fatal(err)
	}
	places = map[string]point{}
	for _, object := range layout.Objects {
		var at point
		if _, err := fmt.Sscanf(object.Pos, "%f,%f", &at.x, &at.y); err == nil {
			places[object.Name] = at
		}
	}
	if _, err := fmt.Sscanf(layout.Bounds, "0,0,%f", &width); err != nil {
		t.Fatal(err)
	}
	return places, width
}

// inLine checks that nodes have the same y, or else the same x.
func inLine(t *testing.T, places map[string]point, sameY bool, names ...string) {
	t.Helper()
	for _, name := range names {
		at, found := places[name]
		off := at.x - places[names[0]].x
		if sameY {
			off = at.y - places[names[0]].y
		}
		if !found || math.Abs(off) > 1 {
			t.Errorf("%s is %v points off the line of %s (drawn: %v)", name, off, names[0], found)
		}
	}
}

func TestSuccessRunsStraight(t *testing.T) {
	for path, lines := range map[string][][]string{
		saga:         {{":start", "reserve", "charge", "ship", ":end"}, {"not_shipped", "recall", "refund", "release", "cancelled"}},
		dueDiligence: {{"summarize", "compile", "publish", ":end"}},
		imports:      {{"ask_orders", "poll_orders", "load_orders"}, {"ask_stock", "poll_stock", "load_stock"}},
		"../../examples/draft-review/draft-review.graph.yaml": {{":start", "draft", "review", "approve", "publish", ":end"}},
		"../../examples/submit-poll/submit-poll.graph.yaml":   {{":start", "submit", "pause", "poll", ":end"}},
	} {
		for _, topDown := range []bool{false, true} {
			places, _ := placesOf(t, pictureWith(t, compile(t, path), Options{TopDown: topDown}))
			for _, line := range lines {
				inLine(t, places, !topDown, line...)
			}
		}
	}
}

func TestTheSagasUndoingKeepsToOneSideOfSuccess(t *testing.T) {
	p := pictureOf(t, compile(t, saga), nil)
	places, _ := placesOf(t, p)
	isAbove := func(id string) bool { return places[id].y > places[":start"].y }
	for _, n := range p.nodes {
		if n.standby && isAbove(n.id) != isAbove("release") {
			t.Errorf("the line from %s crosses the path of success", n.id)
		}
	}
}

func TestParallelNodesStandSideBySide(t *testing.T) {
	p := pictureOf(t, compileText(t, `
name: uneven
inputs: {n: number}
start: [{when: inputs.n > 1, to: [long, short]}, {else: join}]
nodes:
  long: {next: longer}
  longer: {next: join}
  short: {next: join}
  join: {next: end}
`), nil)
	wantArrows(t, p, ":start -> :start:all [inputs.n > 1]", ":start:all -> long", ":start:all -> short", ":start -> join [else]",
		"long -> longer", "longer -> join", "short -> join", "join -> :end")
	places, _ := placesOf(t, p)
	inLine(t, places, false, "long", "short")
}

func TestEveryExampleFitsALaptop(t *testing.T) {
	const widest = 1500 * 10 / 8 // at which text of 10 points is 8 pixels high on a screen of 1,500
	paths, err := filepath.Glob("../../examples/*/*.graph.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatal("no examples:", err)
	}
	for _, path := range paths {
		if _, width := placesOf(t, pictureOf(t, compile(t, path), nil)); width > widest {
			t.Errorf("%s is %v points wide", path, width)
		}
	}
}

func TestANewNodeChangesFewLinesOfDOT(t *testing.T) {
	lines := func(source string) []string {
		return strings.Split(string(render(t, compileText(t, source), nil, "dot")), "\n")
	}
	before := lines("name: g\nstart: node\nnodes: {node: {next: edge}, edge: {next: graph}, graph: {next: end}}")
	after := lines("name: g\nstart: node\nnodes: {node: {next: strict}, strict: {next: edge}, edge: {next: graph}, graph: {next: end}}")
	onlyIn := func(these, those []string) (starts []string) {
		for _, line := range these {
			if start, _, _ := strings.Cut(strings.TrimSpace(line), "["); !slices.Contains(those, line) {
				starts = append(starts, start)
			}
		}
		return starts
	}
	want := [][]string{{`"node" -> "edge"`}, {`"strict"`, `"node" -> "strict"`, `"strict" -> "edge"`}}
	if diff := cmp.Diff(want, [][]string{onlyIn(before, after), onlyIn(after, before)}); diff != "" {
		t.Error(diff)
	}
}

func TestOddNamesComeBackAsTitles(t *testing.T) {
	needGraphviz(t)
	names := []string{"node", "n1", `a"b\`, "a->b:w", "%1 &amp; <é>", "a~22~b"}
	p := &picture{title: "odd"}
	for i, name := range names {
		p.add(&node{id: name, title: name})
		if i > 0 {
			p.edges = append(p.edges, &edge{from: p.nodes[i-1], owner: p.nodes[i-1], to: p.nodes[i]})
			names = append(names, names[i-1]+"->"+name)
		}
	}
	svg, err := layOut(t.Context(), p, "svg")
	if err != nil {
		t.Fatal(err)
	}
	var titles []string
	for _, g := range groups(t, svg) {
		titles = append(titles, g.Title)
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(titles))); diff != "" {
		t.Error(diff)
	}
}
