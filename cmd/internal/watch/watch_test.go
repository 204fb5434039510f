package watch

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func graphNamed(name, description string) string {
	return fmt.Sprintf("name: %s\ndescription: %s\nstart: a\nnodes: {a: {next: end}}\n", name, description)
}

// A desk is a folder with a watcher, whose pauses take no time.
type desk struct {
	testing.TB
	*Watcher
	log strings.Builder
}

func newDesk(t testing.TB, files map[string]string) *desk {
	t.Chdir(t.TempDir())
	d := &desk{TB: t}
	for name, text := range files {
		d.write(name, text)
	}
	d.Watcher = New([]string{"."}, ".", slog.New(slog.NewTextHandler(&d.log, nil)))
	return d
}

func (d *desk) check(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *desk) write(name, text string) {
	d.check(os.MkdirAll(filepath.Dir(name), 0o700))
	d.check(os.WriteFile(name, []byte(text), 0o600))
}

// next takes one step at each of the watcher's pauses, and reports whether it found a change.
func (d *desk) next(steps ...func()) bool {
	ctx, cancel := context.WithCancel(d.Context())
	defer cancel()
	pauses := 0
	d.pause = func(context.Context, time.Duration) {
		if pauses < len(steps) {
			steps[pauses]()
		}
		if pauses++; pauses > len(steps)+maxQuiets+2 {
			cancel()
		}
	}
	return d.Next(ctx)
}

// state has, for each file, its plan or else its errors.
func (d *desk) state() string {
	var text strings.Builder
	for _, source := range d.Sources() {
		if source.Err != nil {
			fmt.Fprintln(&text, source.File, "is unreadable:", source.Err)
		} else if p, err := source.Result.Plan(); err != nil {
			fmt.Fprintln(&text, source.File, "is broken:", err)
		} else {
			fmt.Fprintln(&text, source.File, "is good:", string(p.JSON()))
		}
	}
	return text.String()
}

// sees wants the steps to come to one change, after which the state has a text.
func (d *desk) sees(text string, steps ...func()) {
	d.Helper()
	if !d.next(steps...) {
		d.Fatalf("no change was found, with %q to come", text)
	}
	if state := d.state(); !strings.Contains(state, text) {
		d.Fatalf("want %q in %s", text, state)
	}
	if d.next() {
		d.Fatal("one change was found twice")
	}
}

func TestEachFileThatAGraphIsMadeFromIsFollowed(t *testing.T) {
	const head = "name: NAME\nstart: a\n"
	const rules = "rules: [{name: asked, for: [a], after: [%s]}]"
	const api = "openapi: 3.1.0\npaths: {%s: {get: {responses: {'200': {description: ok}}}}}"
	const calls = head + "services: {s: {base_url: 'https://s.example', openapi: parts/api.yaml}}\nnodes: {a: {http: {service: s, url: /x}, next: end}}"
	for _, c := range []struct{ kind, graph, file, good, bad, other, otherText string }{
		{kind: "subgraph", graph: head + "nodes: {a: {graph: {file: parts/sub.yaml}, next: end}}", file: "parts/sub.yaml", good: graphNamed("sub", "x"), bad: "name: ["},
		{kind: "include", graph: head + "include: [parts/all.yaml]\nnodes: {a: {next: end}}", file: "parts/all.yaml", good: "secrets: [A]", bad: "secrets: ["},
		{
			kind: "include of an include", graph: head + "include: [all.yaml]\nnodes: {a: {next: end}}", file: "parts/more.yaml", good: "secrets: [A]", bad: "secrets: [",
			other: "all.yaml", otherText: "include: [parts/more.yaml]",
		},
		{
			kind: "schema", graph: head + "schemas: {Order: {$ref: parts/order.json}}\ninputs: {order: Order}\nnodes: {a: {next: end}}",
			file: "parts/order.json", good: `{"type": "object"}`, bad: `{"type": `,
		},
		{kind: "prompt", graph: head + "nodes: {a: {interrupt: {message: \"${{ file('parts/ask.md') }}\"}, next: end}}", file: "parts/ask.md", good: "Well?", bad: "${{ nonsense }}"},
		{kind: "OpenAPI document", graph: calls, file: "parts/api.yaml", good: fmt.Sprintf(api, "/x"), bad: "openapi: ["},
		{
			kind: "file that an OpenAPI document refers to", graph: calls, file: "parts/x.yaml", good: "get: {responses: {'200': {description: ok}}}", bad: "get: [",
			other: "parts/api.yaml", otherText: "openapi: 3.1.0\npaths: {/x: {$ref: x.yaml}}",
		},
		{
			kind: "rules", graph: "name: NAME\nstart: b\nnodes: {b: {wait: 1s, next: a}, a: {wait: 1s, next: c}, c: {wait: 1s, next: end}}",
			file: "graphc.rules.yaml", good: fmt.Sprintf(rules, "b"), bad: fmt.Sprintf(rules, "c"),
		},
	} {
		t.Run(c.kind, func(t *testing.T) {
			// The second graph would get a shared file from the first one's compilation.
			files := map[string]string{"one.graph.yaml": strings.Replace(c.graph, "NAME", "one", 1), "two.graph.yaml": strings.Replace(c.graph, "NAME", "two", 1), "parts/keep": ""}
			if c.other != "" {
				files[c.other] = c.otherText
			}
			d := newDesk(t, files)
			d.sees("two.graph.yaml is good", func() { d.write(c.file, c.good) })
			d.sees("two.graph.yaml is broken", func() { d.write(c.file, c.bad) })
			d.sees("two.graph.yaml is good", func() { d.write(c.file, c.good) })
		})
	}
}

func TestEachWayToSaveIsOneChange(t *testing.T) {
	const file = "a.graph.yaml"
	d := newDesk(t, map[string]string{file: graphNamed("a", "v0")})
	wait := func() {}
	d.sees("v1", func() { d.write(".a.tmp", graphNamed("a", "v1")); d.check(os.Rename(".a.tmp", file)) })
	d.sees("v2", func() { d.write(file, "") }, wait, wait, wait, func() { d.write(file, graphNamed("a", "v2")) })
	d.sees("v3", func() { d.check(os.Rename(file, file+"~")) }, wait, wait, wait, func() { d.write(file, graphNamed("a", "v3")) })
	d.sees("v4", func() { d.write(file, "name: a\n") }, func() { d.write(file, "name: a\nstart") }, func() { d.write(file, graphNamed("a", "v4")) })
	d.sees("v5", func() { // with the same size and time
		info, err := os.Stat(file)
		d.check(err)
		d.write(file, graphNamed("a", "v5"))
		d.check(os.Chtimes(file, info.ModTime(), info.ModTime()))
	})
	d.sees("is broken", func() { d.write(file, "") })
}

func TestAnOldFileIsNotReadAgainAndAnOlderOneInItsPlaceIsSeen(t *testing.T) {
	d := newDesk(t, map[string]string{"a": "new", "b": "old"})
	seen := lookAt("a", look{})
	seen.since = seen.since.Add(-2 * coarsestTime)
	if again := lookAt("a", seen); !again.summed.Equal(seen.summed) {
		t.Error("the file was read again")
	}
	d.check(os.Chtimes("b", seen.info.ModTime(), seen.info.ModTime()))
	d.check(os.Rename("b", "a"))
	if !lookAt("a", seen).differs(seen) {
		t.Error("another file passed for the same")
	}
}

func TestGraphsComeAndGo(t *testing.T) {
	d := newDesk(t, nil)
	d.next()
	if count := strings.Count(d.log.String(), "no *.graph.yaml file"); count != 1 {
		t.Errorf("the log has %s", &d.log)
	}
	d.sees("a.graph.yaml is good", func() { d.write("new/a.graph.yaml", graphNamed("a", "x")) })
	d.sees("b.graph.yaml is good", func() { d.check(os.Rename("new/a.graph.yaml", "b.graph.yaml")) })
	if len(d.Sources()) != 1 {
		t.Errorf("after the renaming: %s", d.state())
	}
	d.sees("", func() { d.check(os.Remove("b.graph.yaml")) })
	if len(d.Sources()) != 0 {
		t.Errorf("after the removal: %s", d.state())
	}
}

func TestAMisnamedRulesFileIsAnErrorUntilItGoes(t *testing.T) {
	d := newDesk(t, map[string]string{"below/a.graph.yaml": graphNamed("a", "x")})
	d.sees("are not read", func() { d.write("graphc.rule.yaml", "rules: []") })
	d.sees("is good", func() { d.check(os.Remove("graphc.rule.yaml")) })
}

func TestASaveCompilesOnlyTheGraphsThatItConcerns(t *testing.T) {
	d := newDesk(t, map[string]string{"a.graph.yaml": graphNamed("a", "v0"), "b.graph.yaml": graphNamed("b", "v0"), "notes.txt": ""})
	other := d.Sources()[1].Result
	d.sees("v1", func() { d.write("a.tmp", graphNamed("a", "v1")); d.check(os.Rename("a.tmp", "a.graph.yaml")) })
	if d.Sources()[1].Result != other {
		t.Error("the other graph was compiled too")
	}
	if d.next(func() { d.write("notes.txt", "more"); d.write(".a.graph.yaml.swp", "") }) {
		t.Error("a file that no graph reads counted as a change")
	}
}

func TestWhatEditorsLeaveBesideAFileIsNoGraph(t *testing.T) {
	d := newDesk(t, map[string]string{"a.graph.yaml": graphNamed("a", "v0")})
	d.sees("v1", func() {
		for _, name := range []string{"a.graph.yaml~", "#a.graph.yaml#", ".#a.graph.yaml", "._a.graph.yaml", ".a.graph.yaml.swp", "a.graph.yaml.bak", "a.graph.yaml___jb_tmp___", "4913"} {
			d.write(name, graphNamed("a", "v0"))
		}
		d.write("a.graph.yaml", graphNamed("a", "v1"))
	})
	if len(d.Sources()) != 1 {
		t.Errorf("the graphs are %s", d.state())
	}
}

func TestAFileThatNeverRestsIsStillCompiled(t *testing.T) {
	d := newDesk(t, map[string]string{"a.graph.yaml": graphNamed("a", "v0")})
	writes := 0
	d.pause = func(context.Context, time.Duration) {
		if writes++; writes > 100 {
			t.Fatal("the watcher still waits")
		}
		d.write("a.graph.yaml", graphNamed("a", fmt.Sprint("v", writes)))
	}
	if !d.Next(t.Context()) || !strings.Contains(d.state(), fmt.Sprint("v", writes)) {
		t.Errorf("after %d writes: %s", writes, d.state())
	}
}

// BenchmarkPoll is one poll of 100 graphs that have not changed for a while, in ten folders.
func BenchmarkPoll(b *testing.B) {
	files := map[string]string{}
	for i := range 100 {
		files[fmt.Sprintf("team%d/g%d.graph.yaml", i%10, i)] = graphNamed(fmt.Sprint("g", i), "x")
	}
	d := newDesk(b, files)
	time.Sleep(coarsestTime)
	seen := d.poll(d.compiled)
	for b.Loop() {
		if d.poll(seen).differs(seen) {
			b.Fatal("a change was found")
		}
	}
}
