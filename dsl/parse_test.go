package dsl

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graphc/graphc/dsl/diag"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func readFiles(t testing.TB, pattern string) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join("testdata", pattern))
	if len(paths) == 0 {
		t.Fatalf("no file matches %s", pattern)
	}
	files := map[string]string{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[path] = string(data)
	}
	return files
}

func mustParse(t testing.TB, text string) *Graph {
	t.Helper()
	graph, diagnostics := Parse("test.graph.yaml", []byte(text))
	if len(diagnostics) > 0 {
		t.Fatalf("%s\nin:\n%.2000s", render(diagnostics), text)
	}
	return graph
}

func render(diagnostics []diag.Diagnostic) string {
	var out strings.Builder
	for _, d := range diagnostics {
		fmt.Fprintf(&out, "%d:%d %s: %s\n\thelp: %s\n", d.Line, d.Column, d.Code, d.Message, d.Help)
		if d.Fix != nil {
			fmt.Fprintf(&out, "\tfix: %d-%d %s\n", d.Fix.Column, d.Fix.EndColumn, d.Fix.Text)
		}
	}
	return out.String()
}

func checkGolden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, _ := os.ReadFile(path)
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", path, diff)
	}
}

func TestMistakesAreReportedOnceAtTheirLine(t *testing.T) {
	for path, text := range readFiles(t, "bad/*.yaml") {
		var want []string
		for i, line := range strings.Split(text, "\n") {
			_, codes, _ := strings.Cut(line, "# want ")
			for code := range strings.FieldsSeq(codes) {
				want = append(want, fmt.Sprint(i+1, " ", code))
			}
		}
		for _, lineBreak := range []string{"\n", "\r\n"} {
			_, diagnostics := Parse(path, []byte(strings.ReplaceAll(text, "\n", lineBreak)))
			var got []string
			for _, d := range diagnostics {
				got = append(got, fmt.Sprint(d.Line, " ", d.Code))
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s (-want +got):\n%s", path, diff)
			}
			checkGolden(t, strings.TrimSuffix(path, ".graph.yaml")+".golden", render(diagnostics))
		}
	}
}

type namedFile struct{ name, text string }

func unreadableFiles(t testing.TB) []namedFile {
	files := []namedFile{
		{"binary", "\x7fELF\x02\x00\x00"},
		{"Latin-1", "name: a\ndescription: caf\xe9\n"},
		{"terminal escape", "name: a\ndescription: \x1b[1m\n"},
		{"no-break space", "name:\u00a0a\nstart: b\n"},
		{"wide colon", "a: 1\nname\uFF1A a\nstart: b\n"},
		{"far down", "nodes:\n" + strings.Repeat("  a: 1\n", 102) + " b: 2\n"},
	}
	for _, archive := range readFiles(t, "syntax.txtar") {
		for _, part := range strings.Split(archive, "\n-- ")[1:] {
			name, text, _ := strings.Cut(part+"\n", " --\n")
			files = append(files, namedFile{name, text})
		}
	}
	return files
}

func TestUnreadableFilesGetOneMessage(t *testing.T) {
	var out strings.Builder
	for _, file := range unreadableFiles(t) {
		graph, diagnostics := Parse(file.name, []byte(file.text))
		if len(diagnostics) != 1 || !graph.Broken {
			t.Errorf("%s:\n%s", file.name, render(diagnostics))
		}
		fmt.Fprintf(&out, "-- %s --\n%s", file.name, render(diagnostics))
	}
	checkGolden(t, "testdata/syntax.golden", out.String())
}

func TestTreeHasWhatTheFileSays(t *testing.T) {
	g := mustParse(t, readFiles(t, "good/every-key.*")[filepath.Join("testdata", "good", "every-key.graph.yaml")])
	fetch, count := g.Nodes[0], g.Nodes[1]
	for _, c := range []struct {
		got  any
		want string
	}{
		{g.Inputs[1].Schema.JSON, "map[items:map[type:string] minItems:1 type:array]"},
		{g.Inputs[1].Default.JSON(), "[http://127.0.0.1:8099]"},
		{[]any{g.State[0].Reducer.Text, g.State[0].Keep.Value, g.State[0].Schema.JSON}, "[append 10 map[type:array]]"},
		{[]any{g.State[1].Reducer.Text, g.State[1].Reduce.Text, g.State[2].Schema.JSON}, "[expr max(current, update) map[]]"},
		{[]any{g.Defaults.Timeout.Value, g.Defaults.Retry.Factor.Value, g.Defaults.Retry.Errors.Value, g.Defaults.Breaker.Reset.Value}, "[1m30s 1.5 [timeout 429 5xx] 5s]"},
		{[]any{g.Limits.MaxSteps.Given, g.Limits.Concurrency.Value, g.Limits.Deadline.Value}, "[true 4 1h0m0s]"},
		{[]any{len(g.Providers[0].Args.Fields), g.Providers[0].Models[0].Accepts.Value, g.Providers[0].Models[1].Accepts.Given}, "[2 [text image/png] false]"},
		{[]any{g.Tools[0].Action.Kind.Text, g.Tools[1].Action.Args.Field("tools").JSON()}, "[http [read]]"},
		{[]any{fetch.Tier.Value, fetch.Repair.Given, fetch.Expect.Text, fetch.Action.Args.Field("method").Scalar}, "[core true result != nil POST]"},
		{[]any{fetch.Set[0].Value.Items[0].Whole, fetch.Fallback.Routes[0].When.Text, fetch.Fallback.Routes[1].Targets[0].Text}, `[true error.code == "timeout" fail]`},
		{[]any{count.Timeout.Given, count.Retry.Off, count.Breaker.Off, len(count.Fallback.Routes), count.Fallback.Choose.Text}, "[true false true 2 error.code]"},
		{g.Source.TextAt(g.Nodes[3].Span), "pause: {wait: 1s, next: end}"},
	} {
		if got := fmt.Sprint(c.got); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

// Broken silences later checks, so it must be set when, and only when, something may be missing.
func TestBrokenMarksWhatMayBeMissing(t *testing.T) {
	for body, want := range map[string]bool{
		"{nxet: b}":                           false,
		"{next: b, colour: red}":              false,
		"{next: b, tier: gold}":               false,
		"{afterwards: b}":                     true,
		"{next: b, set: [x]}":                 true,
		"{call: {func: f, next: b}}":          true,
		"{next: end}\n  a: {next: b}":         true,
		"{next: end, next: b}":                true,
		"{next: [{when: x, to: b}]}":          true,
		"{next: [{when: x, to: b}, else: b]}": false,
	} {
		g, _ := Parse("", []byte("name: g\nstart: a\nnodes:\n  b: {next: end}\n  a: "+body))
		if a := g.Nodes[1]; g.Broken || g.Nodes[0].Broken || (a.Broken || a.Next.Broken) != want {
			t.Errorf("%s: want Broken to be %v", body, want)
		}
	}
}

func TestMisindentedNodeStaysDeclared(t *testing.T) {
	for _, indent := range []string{"", "    "} {
		g, diagnostics := Parse("", []byte("name: g\nstart: a\nnodes:\n  a:\n    next: b\n"+indent+"b: {next: end}"))
		if len(diagnostics) != 1 || len(g.Nodes) != 2 || g.Nodes[1].Name.Text != "b" || !g.Nodes[1].Broken {
			t.Errorf("%d nodes, and:\n%s", len(g.Nodes), render(diagnostics))
		}
	}
}

func TestIgnores(t *testing.T) {
	const text = `name: g # graphc:ignore own-line because
start: a
nodes:
  # graphc:ignore first,second two at once

  # another comment
  a:
    description: "no # graphc:ignore quoted"
    set:
      x: | # graphc:ignore header
        # graphc:ignore in-a-block
        text
      y: no#graphc:ignore plain
    next: end
`
	for _, lineBreak := range []string{"\n", "\r\n"} {
		g := mustParse(t, strings.ReplaceAll(text, "\n", lineBreak))
		var got []string
		for _, ignore := range g.Ignores {
			got = append(got, fmt.Sprintf("%s %d-%d %s", g.Source.TextAt(ignore.Code.Span), ignore.Line, ignore.EndLine, ignore.Reason))
		}
		if want := []string{"own-line 1-1 because", "first 7-7 two at once", "second 7-7 two at once", "header 10-12 "}; !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	}
}

func TestLimits(t *testing.T) {
	bomb := "x-0: &a0 [x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	nest := func(depth int, inner string) string {
		return strings.Repeat("[", depth) + inner + strings.Repeat("]", depth)
	}
	const graph = "name: g\nstart: a\nnodes: {a: {next: end}}\n"
	for name, text := range map[string]string{
		"size":             strings.Repeat("#", MaxFileSize+1),
		"nesting":          graph + "x-a: " + nest(maxNesting, ""),
		"decoder's depth":  graph + "x-a: " + nest(20_000, ""),
		"nesting by alias": graph + "x-a: &a " + nest(150, "") + "\nx-b: " + nest(150, "*a"),
		"alias values":     graph + bomb,
		"alias text":       graph + "x-a: &a " + strings.Repeat("x", 1<<20) + "\nx-b: [" + strings.Repeat("*a,", 40) + "]",
		"expression":       graph + "outputs:\n  a: ${{ 1" + strings.Repeat(" + 1", 50_000) + " }}",
	} {
		if _, got := Parse(name, []byte(text)); len(got) != 1 || got[0].Code != codeLimit {
			t.Errorf("%s:\n%s", name, render(got))
		}
	}
	mustParse(t, graph+"x-a: "+nest(maxNesting-1, ""))
	if g := mustParse(t, chain(50_000)); len(g.Nodes) != 50_000 {
		t.Errorf("got %d nodes", len(g.Nodes))
	}
}

func chain(nodes int) string {
	var out strings.Builder
	out.WriteString("name: chain\nstate:\n  n: {type: integer, reducer: sum}\nstart: n0\nnodes:\n")
	for i := range nodes - 1 {
		fmt.Fprintf(&out, "  n%d:\n    set:\n      n: ${{ state.n + %[1]d }}\n    next: n%d\n", i, i+1)
	}
	fmt.Fprintf(&out, "  n%d: {next: end}\n", nodes-1)
	return out.String()
}

func BenchmarkParse(b *testing.B) {
	for _, nodes := range []int{1_000, 10_000} {
		text := "description: größe\n" + chain(nodes)
		for _, form := range [][2]string{{"yaml", text}, {"one-line-json", toJSON(b, readData(b, text))}} {
			b.Run(fmt.Sprint(form[0], "/", nodes), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					mustParse(b, form[1])
				}
			})
		}
	}
}

func TestAMissingQuoteIsReportedAtItsLine(t *testing.T) {
	tried, files := 0, readFiles(t, "../../examples/*/*.yaml")
	maps.Copy(files, readFiles(t, "good/*.yaml"))
	for path, text := range files {
		var drop func(*Value)
		root, source, _ := ParseData(path, []byte(text))
		drop = func(v *Value) {
			for _, field := range v.Fields {
				drop(field.Value)
			}
			for _, item := range v.Items {
				drop(item)
			}
			if !v.has(flagQuoted) {
				return
			}
			tried++
			line := source.lineOf(v.Span.Start)
			if _, _, found := ParseData(path, []byte(text[:v.Span.End-1]+text[v.Span.End:])); len(found) != 1 || found[0].Line != line {
				t.Errorf("%s, without the quote that ends %s on line %d:\n%s", path, source.TextAt(v.Span), line, render(found))
			}
		}
		drop(root)
	}
	if tried == 0 {
		t.Error("the files have no string in quotes")
	}
}

func TestGuessingAtExpressionsChangesNothing(t *testing.T) {
	const graph = `name: g
description: |
  if: not (an expression
start: a
nodes:
  a:
    if: "inputs.a" # quoted
    expect: inputs.b
      and inputs.c
    set: {k: '${{ "}}" }} ${{ 1 + }}'}
    next:
      - when: inputs.d # a comment
        to: end
      - else: end
`
	summary := func(text string) string {
		g, found := Parse("g", []byte(text))
		n := g.Nodes[0]
		return fmt.Sprintln(n.If.Parsed, n.Expect.Parsed, n.Next.Routes[0].When.Parsed) + render(found)
	}
	want, got := summary(graph), summary(graph+strings.Repeat("# it makes the file large\n", 20_000))
	if got != want || !strings.HasPrefix(got, "inputs.a inputs.b and inputs.c inputs.d\n") {
		t.Errorf("a small file gives\n%s\nand a large one\n%s", want, got)
	}
}
