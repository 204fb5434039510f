package diagram

import (
	"context"
	"encoding/xml"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graphc/graphc/compiler"
)

// badNight is a run of the due-diligence example that has not ended.
func badNight() *Overlay {
	onward := [][]string{{"summarize"}}
	return &Overlay{Run: "acme", Status: "running", Steps: map[string]Step{
		"registry":      {State: Retried, Note: "2× http 503", First: true, Next: onward},
		"enrich":        {State: FellBack, Note: "4× bad_result", First: true, Fallback: [][]string{{"enrich_backup"}}},
		"enrich_backup": {State: Running},
		"litigation":    {State: DeadLetter, Note: "4× connection", First: true, Next: onward, Fallback: [][]string{{"dead_letter"}}},
	}}
}

type svgGroup struct {
	Title string `xml:"title"`
	Class string `xml:"class,attr"`
	Paths []struct {
		Outline string `xml:"d,attr"`
	} `xml:"path"`
}

func groups(t *testing.T, svg []byte) []svgGroup {
	t.Helper()
	var page struct {
		Groups []svgGroup `xml:"g>g"`
	}
	if err := xml.Unmarshal(svg, &page); err != nil {
		t.Fatal(err)
	}
	return page.Groups
}

func TestSVGNamesStepsAndStates(t *testing.T) {
	needGraphviz(t)
	inSubgraph := &Overlay{Steps: map[string]Step{"research/search": {State: Waiting, First: true}}}
	classes := map[string]string{}
	for _, g := range slices.Concat(
		groups(t, render(t, compile(t, dueDiligence), badNight(), "svg")),
		groups(t, render(t, compile(t, "testdata/subgraphs.graph.yaml"), inSubgraph, "svg")),
		groups(t, render(t, compile(t, "testdata/loops.graph.yaml"), nil, "svg")),
	) {
		classes[g.Title] = g.Class
	}
	for title, want := range map[string]string{
		"litigation":                         "node step dead-letter",
		"publish":                            "node step not-run",
		"research/search":                    "node step waiting",
		"draft":                              "node step",
		"litigation:dead_letter":             "node",
		"litigation->litigation:dead_letter": "edge fallback taken",
		"registry->registry:dead_letter":     "edge fallback",
		"enrich->enrich_backup":              "edge fallback taken",
		"enrich->summarize":                  "edge",
		":start->registry":                   "edge taken",
		"registry->summarize":                "edge taken",
		"research->research/search":          "edge taken",
	} {
		if classes[title] != want {
			t.Errorf("%s has the classes %q, want %q", title, classes[title], want)
		}
	}
}

func TestRunDoesNotMoveTheSteps(t *testing.T) {
	needGraphviz(t)
	for _, path := range samples() {
		p := compile(t, path)
		// The legend grows downwards, and Graphviz measures from the bottom.
		places := func(run *Overlay) (outlines []string) {
			pic := pictureOf(t, p, run)
			pic.legend = nil
			svg, err := layOut(t.Context(), pic, "svg")
			if err != nil {
				t.Fatal(err)
			}
			for _, g := range groups(t, svg) {
				if strings.Contains(g.Class, "step") {
					outlines = append(outlines, g.Title+" "+g.Paths[0].Outline)
				}
			}
			return outlines
		}
		later := &Overlay{Steps: map[string]Step{}}
		for i, n := range pictureOf(t, p, nil).nodes {
			later.Steps[n.id] = Step{State: badges[i%len(badges)].state, Note: "12 runs · 40× unsupported_media", First: true}
		}
		before := places(&Overlay{})
		if diff := cmp.Diff(before, places(later)); diff != "" || len(before) == 0 {
			t.Errorf("%s: of %d steps, these moved:\n%s", path, len(before), diff)
		}
	}
}

func TestLegendExplainsTheStatesShown(t *testing.T) {
	var explained []State
	for _, entry := range pictureOf(t, compile(t, dueDiligence), badNight()).legend {
		if entry.badge != nil {
			explained = append(explained, entry.badge.state)
		}
	}
	if want := []State{Retried, FellBack, DeadLetter, Running, NotRun}; !slices.Equal(explained, want) {
		t.Errorf("got %v, want %v", explained, want)
	}
}

func TestOnlyTheRouteTakenIsMarked(t *testing.T) {
	p, err := compiler.CompileSource("g.yaml", []byte(`
name: routes
inputs: {n: number}
start: [{when: inputs.n == 1, to: a}, {when: inputs.n == 2, to: [a, b]}, {else: c}]
nodes:
  a: {next: [{when: inputs.n == 1, to: [c, d]}, {else: c}]}
  b: {next: end}
  c: {next: end}
  d: {next: end}
`)).Plan()
	if err != nil {
		t.Fatal(err)
	}
	for want, steps := range map[string]map[string]Step{
		":start>a 1., a>c inputs.n, a>d inputs.n": {"a": {First: true, Next: [][]string{{"c", "d"}}}, "c": {}, "d": {}},
		":start>a 2., :start>b 2., a>c else":      {"a": {First: true, Next: [][]string{{"c"}}}, "b": {First: true}, "c": {}},
		":start>c else":                           {"c": {First: true}},
	} {
		var taken []string
		for _, e := range build(p, &Overlay{Steps: steps}).edges {
			if e.taken {
				taken = append(taken, e.from.id+">"+e.to.id+" "+strings.Fields(e.label[0])[0])
			}
		}
		if got := strings.Join(taken, ", "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestARunIsPlacedInFinally(t *testing.T) {
	drawn := pictureOf(t, compile(t, "testdata/endings.graph.yaml"), &Overlay{Steps: map[string]Step{
		"take_lock":    {State: Failed, First: true},
		"page":         {State: DeadLetter, First: true, Next: [][]string{{"release_lock"}}},
		"release_lock": {State: Succeeded, Next: [][]string{{"end"}}},
	}})
	var taken []string
	for _, e := range drawn.edges {
		if e.taken {
			taken = append(taken, e.from.id+">"+e.to.id)
		}
	}
	if got, want := strings.Join(taken, " "), ":start>take_lock :finally>page page>release_lock release_lock>:finally:end"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRenderErrors(t *testing.T) {
	p := compile(t, dueDiligence)
	if _, err := Render(t.Context(), p, nil, "pdf"); err == nil || !strings.Contains(err.Error(), "dot, mermaid, svg, png") {
		t.Errorf("an unknown format gives %v", err)
	}
	t.Run("cancelled", func(t *testing.T) {
		needGraphviz(t)
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := Render(ctx, p, nil, "svg"); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
	t.Setenv("PATH", t.TempDir())
	if _, err := Render(t.Context(), p, nil, "png"); !errors.Is(err, ErrNoGraphviz) {
		t.Errorf("without Graphviz: %v", err)
	}
}
