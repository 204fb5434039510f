package scenario_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/graphc/graphc/runtime/scenario"
)

var update = flag.Bool("update", false, "rewrite `want` in the archives")

// Every scenario of an archive passes, unless a last file, `want`, has what goes wrong.
func TestArchives(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatal("no archives: ", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			got, want := runArchive(t, archive), ""
			if last := &archive.Files[len(archive.Files)-1]; last.Name == "want" {
				if *update {
					last.Data = []byte(got)
					write(t, path, string(txtar.Format(archive)))
				}
				want = string(last.Data)
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("-want +got (-update rewrites `want`):\n%s", diff)
			}
		})
	}
}

func runArchive(t *testing.T, archive *txtar.Archive) string {
	t.Helper()
	dir := t.TempDir()
	if err := txtar.Write(archive, dir); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	for _, file := range archive.Files {
		if !strings.HasSuffix(file.Name, ".test.yaml") {
			continue
		}
		suite := load(t, filepath.Join(dir, file.Name))
		for _, d := range suite.Diagnostics {
			fmt.Fprintf(&out, "%s:%d:%d: %s: %s\n    %s\n", d.File, d.Line, d.Column, d.Code, d.Message, d.Help)
		}
		results := suite.Run()
		if len(results)+len(suite.Diagnostics) == 0 {
			t.Errorf("%s ran nothing", file.Name)
		}
		for _, result := range results {
			for _, p := range result.Problems {
				fmt.Fprintf(&out, "%s:%d: %s: %s\n", file.Name, p.Line, result.Name, p.Message)
				if p.Expected+p.Actual != "" {
					fmt.Fprintf(&out, "    %q, but %q\n", p.Expected, p.Actual)
				}
			}
		}
	}
	return strings.ReplaceAll(out.String(), dir+string(filepath.Separator), "")
}

func load(t *testing.T, path string) *scenario.Suite {
	t.Helper()
	suite, err := scenario.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return suite
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

// suiteOf loads the last of some files, which are given as an archive.
func suiteOf(t *testing.T, files string) *scenario.Suite {
	t.Helper()
	dir, archive := t.TempDir(), txtar.Parse([]byte(files))
	if err := txtar.Write(archive, dir); err != nil {
		t.Fatal(err)
	}
	suite := load(t, filepath.Join(dir, archive.Files[len(archive.Files)-1].Name))
	if len(suite.Diagnostics) > 0 {
		t.Fatal(suite.Diagnostics)
	}
	return suite
}

const usedTwice = `
-- child.graph.yaml --
name: child
start: main
nodes:
  main: {call: {func: main}, next: end, fallback: spare}
  spare: {call: {func: spare}, next: end, fallback: fail}
-- g.graph.yaml --
name: g
start: one
nodes:
  one: {graph: {file: child.graph.yaml}, next: two}
  two: {graph: {file: child.graph.yaml}, next: end}
-- g.test.yaml --
graph: g.graph.yaml
mocks:
  one/main: {result: 1}
  two/main: {result: 1}
  two/spare: {result: 1}
tests:
  - name: the second use falls back
    mocks: {two/main: {error: failed}}
`

func TestCoverCountsASubgraphOnce(t *testing.T) {
	suite := suiteOf(t, usedTwice)
	var got []string
	for _, edge := range suite.Cover(suite.Run()) {
		got = append(got, fmt.Sprint(edge.From, ">", edge.To, " ", edge.Taken))
	}
	want := []string{
		"start>one true", "one>two true", "one/main>end true", "one/main>spare true", "one/spare>end true", "one/spare>fail false", "two>end true",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFaultsReachIntoSubgraphs(t *testing.T) {
	runs, err := suiteOf(t, usedTwice).Faults()
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	for _, run := range runs {
		end := run.Problem
		if run.Outcome != nil {
			end = fmt.Sprint(string(run.Outcome.Status), " ", run.Reached)
		}
		got[strings.Join(run.Failing, "+")] = end
	}
	const lacks = "`one/spare` ran without a mock"
	want := map[string]string{
		"one/main": lacks, "one/spare": "completed false", "two/main": "completed true", "two/spare": "completed false",
		"one/main+one/spare": "failed true", "one/main+two/main": lacks, "one/main+two/spare": lacks,
		"one/spare+two/main": "completed false", "one/spare+two/spare": "completed false", "two/main+two/spare": "failed true",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAFaultOfAProgramIsNoExitCodeUnderOK(t *testing.T) {
	runs, err := suiteOf(t, `-- g.graph.yaml --
name: g
start: a
nodes:
  a: {exec: {command: [diff, a, b], ok: [2, 1]}, next: end}
-- g.test.yaml --
graph: g.graph.yaml
mocks: {a: {result: ""}}
tests: [{name: a}]
`).Faults()
	if err != nil || len(runs) != 1 || runs[0].Outcome.Status != "failed" {
		t.Errorf("got %+v and %v", runs, err)
	}
}

func TestFaultsRefuseTooManyActions(t *testing.T) {
	files := "-- g.graph.yaml --\nname: g\nstart: n0\nnodes:\n"
	for i := range 151 {
		files += fmt.Sprintf("  n%d: {call: {func: f}, next: n%d}\n", i, i+1)
	}
	files += "  n151: {next: end}\n-- g.test.yaml --\ngraph: g.graph.yaml\ntests: [{name: a}]\n"
	if _, err := suiteOf(t, files).Faults(); err == nil || !strings.Contains(err.Error(), "more than 150 actions") {
		t.Error(err)
	}
}

func TestManualsScenariosPass(t *testing.T) {
	manual, err := os.ReadFile("../../docs/testing.md")
	if err != nil {
		t.Fatal(err)
	}
	var blocks []string
	for _, rest := range strings.Split(string(manual), "```yaml\n")[1:] {
		block, _, _ := strings.Cut(rest, "```")
		blocks = append(blocks, block)
	}
	results := suiteOf(t, "-- quote.graph.yaml --\n"+blocks[0]+"-- quote.test.yaml --\n"+blocks[1]).Run()
	if len(results) == 0 || slices.ContainsFunc(results, func(r scenario.Result) bool { return len(r.Problems) > 0 }) {
		t.Errorf("%+v", results)
	}
}

func TestThePathNamesTheToolsCalled(t *testing.T) {
	results := suiteOf(t, `
-- g.graph.yaml --
name: g
providers: {p: {base_url: "http://127.0.0.1:1"}}
tools: {search: {description: Search, call: {func: f}}}
start: ask
nodes:
  ask: {llm: {model: p/m, prompt: Hi, tools: [search]}, next: end}
-- g.test.yaml --
graph: g.graph.yaml
mocks:
  ask: [{tool_calls: [{name: search}, {name: search}]}, {result: done}]
  ask/search: {result: 1}
tests: [{name: a, expect: {status: failed}}]
`).Run()
	if diff := cmp.Diff([]scenario.Step{{Node: "ask", Story: "called search; ok -> end"}}, results[0].Path); diff != "" {
		t.Error(diff)
	}
}

func TestAMockedSubgraphCoversNoEdgeInside(t *testing.T) {
	suite := suiteOf(t, strings.Replace(usedTwice, "{two/main: {error: failed}}", "{one: {result: {}}, two: {result: {}}}", 1))
	var got []string
	for _, edge := range suite.Cover(suite.Run()) {
		got = append(got, fmt.Sprint(edge.From, ">", edge.To, " ", edge.Taken))
	}
	want := []string{
		"start>one true", "one>two true", "one/main>end false", "one/main>spare false", "one/spare>end false", "one/spare>fail false", "two>end true",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFaultsTakeAMockedSubgraphForOneAction(t *testing.T) {
	runs, err := suiteOf(t, strings.Replace(usedTwice, "one/main: {result: 1}", "one: {result: {}}", 1)).Faults()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, run := range runs {
		got = append(got, strings.Join(run.Failing, "+")+" "+string(run.Outcome.Status))
	}
	want := []string{
		"one failed", "two/main completed", "two/spare completed", "one+two/main failed", "one+two/spare failed", "two/main+two/spare failed",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if code := runs[0].Outcome.Error.Cause.Code; code != "subgraph" {
		t.Errorf("the node failed with %s", code)
	}
}

const withASubgraphTool = `
-- child.graph.yaml --
name: child
start: main
finally: tidy
nodes:
  main: {call: {func: main}, next: end, fallback: spare}
  spare: {next: end}
  tidy: {call: {func: tidy}, next: end}
-- g.graph.yaml --
name: g
providers: {p: {base_url: "http://127.0.0.1:1"}}
tools:
  sub: {graph: {file: child.graph.yaml}}
  note: {result: Noted., approve: true}
start: ask
finally: [{when: run.status == "failed", to: alert}, {else: end}]
nodes:
  ask: {llm: {model: p/m, prompt: Hi, tools: [sub, note]}, next: end}
  alert: {call: {func: alert}, next: end}
-- g.test.yaml --
graph: g.graph.yaml
mocks:
  ask: [{tool_calls: [{name: sub}, {name: note}, {name: sub}]}, {result: done}]
  ask/sub/main: {result: 1}
  ask/sub/tidy: {result: 1}
  alert: {result: 1}
approvals: {ask/note: false}
tests: [{name: a, expect: {status: failed}}]
`

func TestThePathAndCoverReachIntoASubgraphTool(t *testing.T) {
	suite := suiteOf(t, withASubgraphTool)
	results := suite.Run()
	path := []scenario.Step{
		{Node: "ask", Story: "called sub; was refused note; ok -> end"},
		{Node: "ask/sub/main", Story: "call 1: ok -> end"}, {Node: "ask/sub/main", Story: "call 3: ok -> end"},
		{Node: "ask/sub/tidy", Story: "call 1: ok -> end"}, {Node: "ask/sub/tidy", Story: "call 3: ok -> end"},
	}
	if diff := cmp.Diff(path, results[0].Path); diff != "" {
		t.Error(diff)
	}
	var got []string
	for _, edge := range suite.Cover(results) {
		got = append(got, fmt.Sprint(edge.From, ">", edge.To, " ", edge.Taken))
	}
	want := []string{
		"start>ask true", "ask>end true", "ask/sub/main>end true", "ask/sub/main>spare false", "ask/sub/spare>end false",
		"ask/sub/tidy>end true", "ask/sub/finally>tidy true", "alert>end false", "finally>alert false", "finally>end true",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFaultsReachIntoASubgraphToolAndFinally(t *testing.T) {
	runs, err := suiteOf(t, withASubgraphTool).Faults()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, run := range runs {
		if run.Reached {
			got = append(got, fmt.Sprint(strings.Join(run.Failing, "+"), " ", run.Outcome.Status, " ", len(run.Outcome.DeadLetters)))
		}
	}
	want := []string{"ask failed 0", "ask/sub/main completed 0", "ask/sub/tidy degraded 2", "ask+alert failed 1", "ask/sub/main+ask/sub/tidy degraded 2"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
