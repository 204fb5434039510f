package compiler_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/internal/check"
	"github.com/graphc/graphc/dsl"
)

// A shape is a correct graph of about so many nodes. Its keys have no reducer
// and no default, so that both hard checks have work to do.
type shape struct {
	name  string
	write func(g *builder, nodes int)
}

type builder struct{ state, start, nodes strings.Builder }

func (g *builder) key(i int) { fmt.Fprintf(&g.state, "  k%d: integer\n", i) }

func (g *builder) node(format string, args ...any) { fmt.Fprintf(&g.nodes, "  "+format+"\n", args...) }

func (s shape) text(nodes int) string {
	var g builder
	s.write(&g, nodes)
	return "name: big\nstate:\n" + g.state.String() + "start: " + g.start.String() + "\nnodes:\n" + g.nodes.String()
}

func shapes() []shape {
	diamonds := func(fallback string) func(*builder, int) {
		return func(g *builder, nodes int) {
			g.start.WriteString("d0")
			g.state.WriteString("  latest: integer\n")
			count := nodes / 3
			g.node("d0: {next: [l0, r0]}")
			for i := range count {
				g.key(i)
				g.node(`l%d: {call: {func: f}, set: {k%[1]d: "${{ result }}", latest: 1}, next: d%d%s}`, i, i+1, fallback)
				g.node(`r%d: {call: {func: f}, next: d%d%s}`, i, i+1, fallback)
				next := fmt.Sprintf("[l%d, r%[1]d]", i+1)
				if i == count-1 {
					next = "end"
				}
				switch {
				case fallback == "":
					g.node(`d%d: {if: state.k%d > 0, next: %s}`, i+1, i, next)
				case next == "end":
					g.node(`d%d: {if: len(state.failures) == 0, next: end}`, i+1)
				default:
					g.node(`d%d: {next: [{when: len(state.failures) == 0, to: %s}, {else: end}]}`, i+1, next)
				}
			}
			if fallback != "" {
				g.node(`handler: {call: {func: f, with: {all: "${{ state.failures }}"}}, next: end}`)
			}
		}
	}
	return []shape{
		{"chain", func(g *builder, nodes int) {
			g.start.WriteString("n0")
			for i := range nodes {
				g.key(i)
				g.node(`n%d: {call: {func: f}, set: {k%[1]d: "${{ result }}"}, next: [{when: state.k%d < 5, to: n%d}, {else: end}]}`, i, i/2, i+1)
			}
			g.node("n%d: {next: end}", nodes)
		}},
		{"conditions", func(g *builder, nodes int) {
			g.start.WriteString("n0")
			g.state.WriteString("  level: integer\n")
			g.node(`n0: {call: {func: f}, set: {level: "${{ result }}"}, next: n1}`)
			for i := 1; i < nodes; i++ {
				g.node(`n%d: {if: state.level > %[1]d, exec: {command: [echo, "%[1]d"]}, next: n%d}`, i, i+1)
			}
			g.node("n%d: {next: end}", nodes)
		}},
		{"diamonds", diamonds("")},
		{"shared-handler", diamonds(", fallback: handler")},
		{"fan-out", func(g *builder, nodes int) {
			var sources, reads []string
			for i := range nodes / 2 {
				g.key(i)
				sources, reads = append(sources, fmt.Sprint("s", i)), append(reads, fmt.Sprintf(`"${{ state.k%d }}"`, i))
				g.node("s%d: {call: {func: f}, set: {k%[1]d: 1}, next: merge, fallback: b%[1]d}", i)
				g.node("b%d: {call: {func: g}, set: {k%[1]d: 2}, next: merge}", i)
			}
			g.start.WriteString("[" + strings.Join(sources, ", ") + "]")
			g.node("merge: {call: {func: f, with: {all: [%s]}}, next: end}", strings.Join(reads, ", "))
		}},
		{"side-branches", func(g *builder, nodes int) {
			g.start.WriteString("n0")
			for i := range nodes / 2 {
				g.key(i)
				g.node("n%d: {set: {k%[1]d: 1}, next: [n%d, log%[1]d]}", i, i+1)
			}
			g.node("n%d: {next: end}", nodes/2)
			for i := range nodes / 2 {
				g.node(`log%d: {set: {k%[1]d: "${{ state.k%[1]d + 1 }}"}, next: end}`, i)
			}
		}},
	}
}

func TestLargeGraphsPass(t *testing.T) {
	for _, s := range shapes() {
		nodes := 3000
		if s.name == "chain" && !testing.Short() {
			nodes = 50_000
		}
		result := compiler.CompileSource("big.graph.yaml", []byte(s.text(nodes)))
		if _, err := result.Plan(); err != nil || len(result.Diagnostics) > 0 {
			t.Errorf("%s: %.1000s", s.name, describe(result.Diagnostics))
		}
	}
}

// The analyses take keys and writers 64 at a time, so one mistake is moved
// through several such blocks.
func TestOneMistakeInALargeGraph(t *testing.T) {
	for _, i := range []int{1, 32, 63, 64, 128, 190} {
		for _, c := range []struct{ shape, from, to, want string }{
			{"diamonds", "r#: {", "r#: {set: {latest: 2}, ", "`l#` and `r#` can run in parallel"},
			{"shared-handler", "r#: {", "r#: {set: {latest: 2}, ", "`l#` and `r#` can run in parallel"},
			{"diamonds", "l#: {", "l#: {if: run.id == 'x', ", "l# (is skipped by its `if`)"},
			{"fan-out", "set: {k#: 2}", "set: {k#: 2, k299: 2}", "both write `k299`"},
			{"fan-out", "set: {k#: 2}, ", "", "start → s# (fails) → b# → merge"},
			{"side-branches", "n300: {", "n300: {set: {k#: 0}, ", "`n300` and `log#` can run in parallel"},
		} {
			fill := strings.NewReplacer("#", fmt.Sprint(i)).Replace
			for _, s := range shapes() {
				if s.name != c.shape {
					continue
				}
				text := strings.Replace(s.text(600), fill(c.from), fill(c.to), 1)
				found := compiler.CompileSource("big.graph.yaml", []byte(text)).Diagnostics
				if len(found) != 1 || !strings.Contains(found[0].Message, fill(c.want)) {
					t.Errorf("%s: want only %q, got\n%.1000s", s.name, fill(c.want), describe(found))
				}
			}
		}
	}
}

func TestEachHoleAtAWideMergeHasItsOwnPath(t *testing.T) {
	const sources = 150
	wide := shape{write: func(g *builder, _ int) {
		var names, reads []string
		for i := range sources {
			g.key(i)
			names, reads = append(names, fmt.Sprint("s", i)), append(reads, fmt.Sprintf(`"${{ state.k%d }}"`, i))
			g.node("s%d: {if: run.id == 'x', set: {k%[1]d: 1}, next: merge}", i)
		}
		g.start.WriteString("[" + strings.Join(names, ", ") + "]")
		g.node("merge: {next: end}\noutputs: {all: [%s]}", strings.Join(reads, ", "))
	}}
	found := compiler.CompileSource("a.graph.yaml", []byte(wide.text(0))).Diagnostics
	if len(found) != sources {
		t.Fatalf("want %d holes, got\n%.1000s", sources, describe(found))
	}
	for i, d := range found {
		if want := fmt.Sprintf("start → s%d (is skipped by its `if`) → merge → end", i); !strings.HasSuffix(d.Message, want) {
			t.Errorf("want the path %s, got: %s", want, d.Message)
		}
	}
}

func TestLoopNestingIsLimited(t *testing.T) {
	wizard := shape{write: func(g *builder, pages int) {
		g.start.WriteString("p0")
		g.state.WriteString("  unread: {default: 0}\n")
		g.node("p0: {next: p1}")
		for i := 1; i <= pages; i++ {
			g.node("p%d: {call: {func: f}, next: [{when: result == 1, to: p%d}, {else: p%d}]}", i, i-1, i+1)
		}
		g.node("p%d: {next: end}\nlimits: {max_steps: 0}", pages+1)
	}}
	if found := compiler.CompileSource("a.graph.yaml", []byte(wizard.text(100))).Diagnostics; len(found) > 0 {
		t.Errorf("100 deep: %s", describe(found))
	}
	if found := compiler.CompileSource("a.graph.yaml", []byte(wizard.text(101))).Diagnostics; len(found) != 1 || found[0].Code != "limit" {
		t.Errorf("101 deep: %s", describe(found))
	}
}

func eachShape(b *testing.B, run func(b *testing.B, text []byte)) {
	for _, s := range shapes() {
		for _, nodes := range []int{1000, 10_000, 50_000} {
			b.Run(fmt.Sprintf("%s/%d", s.name, nodes), func(b *testing.B) {
				b.ReportAllocs()
				run(b, []byte(s.text(nodes)))
			})
		}
	}
}

// BenchmarkCompile goes from text to plan.
func BenchmarkCompile(b *testing.B) {
	eachShape(b, func(b *testing.B, text []byte) {
		for b.Loop() {
			if _, err := compiler.CompileSource("big.graph.yaml", text).Plan(); err != nil {
				b.Fatal(err)
			}
		}
	})
}

// BenchmarkChecks leaves out parsing and lowering.
func BenchmarkChecks(b *testing.B) {
	eachShape(b, func(b *testing.B, text []byte) {
		tree, parsed := dsl.Parse("big.graph.yaml", text)
		for b.Loop() {
			if found := check.Run(tree, parsed, check.Outside{}).Found; len(parsed)+len(found) > 0 {
				b.Fatal(describe(append(parsed, found...)[:1]))
			}
		}
	})
}

func TestAFaultAtTheEndOfACostlyPathIsFound(t *testing.T) {
	text := shapes()[0].text(10_000) + "inputs: {tags: {type: array, items: string}}\noutputs:\n  tag: ${{ upper(first(inputs.tags)) }}\n"
	found := compiler.CompileSource("a.graph.yaml", []byte(text)).Diagnostics
	if len(found) != 1 || !strings.Contains(found[0].Message, "`first(inputs.tags)` may be nil") {
		t.Errorf("want only the nil tag, got\n%.1000s", describe(found))
	}
}

// Each node may add to one key, so the ways to its value are too many to follow.
func TestACostlyKeyHidesNoOtherFault(t *testing.T) {
	for _, added := range []string{"1", `"${{ result }}"`} {
		tally := shape{write: func(g *builder, nodes int) {
			g.start.WriteString("n0")
			g.state.WriteString("  total: {type: integer, reducer: sum}\n")
			for i := range nodes {
				g.node("n%d: {call: {func: f}, returns: {type: integer, minimum: 0}, set: {total: %s}, next: n%d, fallback: dead_letter}", i, added, i+1)
			}
			g.node("n%d: {next: end}", nodes)
			g.nodes.WriteString("inputs: {tags: {type: array, items: string}}\n" +
				"outputs:\n  total: ${{ state.total > 9 }}\n  gaps: ${{ state.dead_letters }}\n  tag: ${{ upper(first(inputs.tags)) }}\n")
		}}
		for _, nodes := range []int{20, 90, 200} {
			found := compiler.CompileSource("a.graph.yaml", []byte(tally.text(nodes))).Diagnostics
			if len(found) != 1 || !strings.Contains(found[0].Message, "`first(inputs.tags)` may be nil") {
				t.Errorf("%d nodes that add %s: want only the nil tag, got\n%.1000s", nodes, added, describe(found))
			}
		}
	}
}
