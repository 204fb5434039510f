package compiler_test

import (
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/graphc/graphc/compiler/plan"
)

func agentPlan(t *testing.T, top, args string) *plan.Plan {
	t.Helper()
	const provider = "providers: {p: {base_url: \"http://127.0.0.1:8099\"}}\n"
	compiled, err := compileFS(t, fstest.MapFS{
		"main.graph.yaml":      {Data: []byte("name: main\n" + provider + top + "\nstart: a\nnodes: {a: {llm: {model: p/m, " + args + "}, next: end}}")},
		"lib/tools.yaml":       {Data: []byte("tools: {deep: {graph: {file: agents/deep.yaml}, concurrency: 2}, spare: {graph: {file: gone.yaml}}}")},
		"lib/agents/deep.yaml": {Data: []byte("name: deep\nstart: a\nnodes: {a: {exec: {command: [./run]}, next: end}}")},
	}).Plan()
	if err != nil {
		t.Fatal(err)
	}
	reread, err := plan.Parse(compiled.JSON())
	if err != nil {
		t.Fatal(err)
	}
	return reread
}

func TestToolsInAPlan(t *testing.T) {
	p := agentPlan(t, `include: [lib/tools.yaml]
tools:
  slow: {graph: {file: lib/agents/deep.yaml}, timeout: 1m, approve: false}
  note: {result: {command: x}, approve: "${{ args.n > 1 }}"}
  leave: {exit: true, approve: true}`, "prompt: Hi, tools: [deep]")
	type args = map[string]any
	want := []plan.Tool{
		{Name: "slow", Timeout: plan.Duration(time.Minute), Action: plan.Action{Kind: plan.Subgraph, Args: args{"file": "lib/agents/deep.yaml"}, Graph: 1}},
		{Name: "note", Approve: "args.n > 1", Action: plan.Action{Kind: plan.Result, Args: args{"value": args{"command": "x"}}}},
		{Name: "leave", Approve: "true", Action: plan.Action{Kind: plan.Exit, Args: args{}}},
		{Name: "deep", Concurrency: 2, Action: plan.Action{Kind: plan.Subgraph, Args: args{"file": "agents/deep.yaml"}, Graph: 1}},
	}
	if diff := cmp.Diff(want, p.Main().Tools); diff != "" {
		t.Error(diff)
	}
}

func TestAnIncludedToolsSubgraphRunsInItsOwnFolder(t *testing.T) {
	p := agentPlan(t, "include: [lib/tools.yaml]", "prompt: Hi, tools: [deep]")
	if len(p.Graphs) != 2 || p.Graphs[1].Dir != "lib/agents" {
		t.Errorf("got %s", p.JSON())
	}
}

func TestWhatAgentsAddNeedsTheSecondFormat(t *testing.T) {
	const hello = "{role: user, content: Hi}"
	for _, test := range []struct {
		top, args string
		format    int
	}{
		{"tools: {t: {call: {func: f}, approve: false}}", "messages: [" + hello + "], tools: [t]", 1},
		{"", "messages: [" + hello + "], prompt: Hi", 2},
		{"", "messages: [[" + hello + "]]", 2},
		{"tools: {t: {result: ok}}", "prompt: Hi", 2},
		{"tools: {t: {exit: true}}", "prompt: Hi", 2},
		{"limits: {max_tokens: 9}", "prompt: Hi", 2},
	} {
		if got := agentPlan(t, test.top, test.args).Format; got != test.format {
			t.Errorf("%s, %s: got format %d, want %d", test.top, test.args, got, test.format)
		}
	}
}
