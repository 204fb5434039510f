package compiler_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/dsl/diag"
)

// The property test in runtime/internal/ruleproof holds the verdicts to real runs.
// These cases hold the wording, and what its graphs do not have.
func TestProofsSayHowARuleBreaks(t *testing.T) {
	const (
		after  = "for: [pay], after: [approve]"
		onlyIf = "for: [pay], only_if: state.ok"
		then   = "for: [lock], then: [unlock]"
	)
	for _, c := range []struct{ name, rule, graph, child, want string }{
		{name: "a stronger condition", rule: after, graph: `start: approve
nodes:
  approve: {if: inputs.n > 100, ACT, next: pay}
  pay: {if: inputs.n > 500, ACT, next: end}`},
		{name: "a weaker condition", rule: after, graph: `start: approve
nodes:
  approve: {if: inputs.n > 500, ACT, next: pay}
  pay: {if: inputs.n > 100, ACT, next: end}`, want: `
'pay' can run before 'approve' has succeeded
  'approve' is skipped, since 'inputs.n > 500' is false, and goes to 'pay'
help: give 'pay' the same 'if' as 'approve', or take that 'if' away`},
		{name: "a dead letter", rule: after, graph: `start: approve
nodes:
  approve: {ACT, fallback: dead_letter, next: pay}
  pay: {ACT, next: end}`, want: `
'pay' can run before 'approve' has succeeded
  'approve' fails, leaves a dead letter, and goes to 'pay'
help: give 'approve' a 'fallback' that does not lead to 'pay', such as 'fail'`},
		{name: "a dead letter that is tested", rule: after, graph: `start: approve
nodes:
  approve: {ACT, fallback: dead_letter, next: pay}
  pay: {if: len(state.dead_letters) == 0, ACT, next: end}`},
		{name: "an empty list", rule: after, graph: `start: approve
nodes:
  approve: {foreach: inputs.list, ACT, next: pay}
  pay: {ACT, next: end}`, want: `
'pay' can run before 'approve' has succeeded
  'approve' has an empty list, and goes to 'pay'
help: skip 'pay' when that list is empty, or give the list 'minItems: 1'`},
		{name: "the same list", rule: after, graph: `start: approve
nodes:
  approve: {foreach: inputs.list, ACT, next: pay}
  pay: {foreach: inputs.list, ACT, next: end}`},
		{name: "a parallel node", rule: after, graph: `start: [approve, pay]
nodes:
  approve: {ACT, next: end}
  pay: {ACT, next: end}`, want: `
'pay' can run before 'approve' has succeeded
  'start' goes to 'approve' and 'pay'
  'approve' succeeds, but 'pay' does not wait for it
help: name 'pay' in the 'next' of 'approve', and start it nowhere else`},
		{name: "an earlier pass", rule: after, graph: `start: approve
nodes:
  approve: {if: "!state.ok", ACT, set: {ok: true}, next: pay}
  pay: {ACT, returns: boolean, next: [{when: result, to: approve}, {else: end}]}`, want: `
'pay' can run before 'approve' has succeeded
  'approve' goes to 'pay'
  'pay' takes 'result' to 'approve'
  'approve' is skipped, since '!state.ok' is false, and goes to 'pay'
  'approve' has succeeded only in an earlier pass of the loop
help: let each pass of the loop go through 'approve'`},
		{name: "a late pass", rule: after, graph: `limits: {max_steps: 0}
start: approve
nodes:
  approve: {if: state.count < 50, ACT, next: pay}
  pay: {ACT, set: {count: 1}, next: [{when: state.count < 60, to: approve}, {else: end}]}`, want: `
'pay' can run before 'approve' has succeeded
  'approve' goes to 'pay'
  'pay' takes 'state.count < 60' to 'approve'
  'approve' is skipped, since 'state.count < 50' is false, and goes to 'pay'
  'approve' has succeeded only in an earlier pass of the loop
help: let each pass of the loop go through 'approve'`},
		{name: "a tool's subgraph", rule: after, graph: `providers: {local: {base_url: "http://127.0.0.1:8099"}}
tools: {shop: {description: Buys., graph: {file: child.graph.yaml}}}
start: [{when: inputs.n < 100, to: agent}, {else: approve}]
nodes:
  approve: {ACT, next: agent}
  agent: {llm: {model: local/small, prompt: hi, tools: [shop]}, next: end}`, child: `start: pay
nodes:
  pay: {ACT, next: end}`, want: `
'pay' can run before 'approve' has succeeded
  'start' takes 'inputs.n < 100' to 'agent'
  'agent' may call the tool 'shop'
help: lead every way to 'pay' through 'approve'`},
		{name: "a subgraph that may skip", rule: after, graph: `start: review
nodes:
  review: {graph: {file: child.graph.yaml, inputs: {n: "${{ inputs.n }}"}}, next: pay}
  pay: {ACT, next: end}`, child: `start: approve
nodes:
  approve: {if: inputs.n > 100, ACT, next: end}`, want: `
'pay' can run before 'approve' has succeeded
  'review' goes to 'pay'
help: the subgraph of 'review' can end without 'approve' having succeeded; lead every way to its end through that`},
		{name: "a subgraph that skips only where it may", rule: after, graph: `start: review
nodes:
  review: {graph: {file: child.graph.yaml, inputs: {n: "${{ inputs.n }}"}}, next: pay}
  pay: {if: inputs.n > 500, ACT, next: end}`, child: `start: approve
nodes:
  approve: {if: inputs.n > 100, ACT, next: end}`},

		{name: "a write since the test", rule: onlyIf, graph: `start: ask
nodes:
  ask: {ASK, next: [{when: state.ok, to: recheck}, {else: end}]}
  recheck: {ASK, next: pay}
  pay: {ACT, next: end}`, want: `
'pay' can run when 'state.ok' does not hold
  'ask' writes 'state.ok', and takes 'state.ok' to 'recheck'
  'recheck' writes 'state.ok', and goes to 'pay'
help: give 'pay' 'if: state.ok', or test that in a 'when' on every way to it, after the last write`},
		{name: "a write in a parallel branch", rule: onlyIf, graph: `start: ask
nodes:
  ask: {ASK, next: [gate, recheck]}
  gate: {next: [{when: state.ok, to: pay}, {else: end}]}
  recheck: {ASK, next: [{when: state.ok, to: pay}, {else: end}]}
  pay: {ACT, next: end}`, want: `
'pay' can run when 'state.ok' does not hold
  'ask' writes 'state.ok', and goes to 'gate' and 'recheck'
  'gate' takes 'state.ok' to 'pay'
  'recheck' writes 'state.ok' off that path, and 'pay' sees the write
help: give 'pay' 'if: state.ok', or test that in a 'when' on every way to it, after the last write`},
		{name: "a test on each way into a loop", rule: onlyIf, graph: `start: ask
nodes:
  ask: {ASK, next: [{when: state.ok, to: pay}, {else: end}]}
  pay: {ACT, next: again}
  again: {ASK, next: [{when: state.ok, to: pay}, {else: end}]}`},
		{name: "a test that may overflow", rule: "for: [pay], only_if: inputs.n != 0", graph: `start: gate
nodes:
  gate: {if: "inputs.n * inputs.n * inputs.n * inputs.n > -1", next: end, fallback: pay}
  pay: {ACT, next: end}`, want: `
'pay' can run when 'inputs.n != 0' does not hold
  'gate' fails and falls back to 'pay'
help: give 'pay' 'if: inputs.n != 0', or test that in a 'when' on every way to it`},
		{name: "the parent's key", rule: onlyIf, graph: `start: shop
nodes:
  shop: {graph: {file: child.graph.yaml}, next: end}`, child: `start: ask
nodes:
  ask: {ASK, next: pay}
  pay: {if: state.ok, ACT, next: end}`, want: `
'pay' can run when 'state.ok' does not hold in the graph 'main'
  'start' goes to 'shop'
  'shop' runs the subgraph
help: give 'shop' 'if: state.ok', or test that in a 'when' on every way to it; each graph around the node that declares these names must meet the condition, so rename one that means something else`},

		{name: "no finally", rule: then, graph: `start: lock
nodes:
  lock: {ACT, next: work}
  work: {ACT, next: unlock}
  unlock: {ACT, next: end}`, want: `
'lock' can succeed without 'unlock' starting later
  'work' fails, or the run is stopped, and no other node starts
help: put 'unlock' in 'finally', which runs however the run ends`},
		{name: "a stop", rule: then, graph: `start: lock
nodes:
  lock: {ACT, next: work}
  work: {ACT, next: unlock, fallback: unlock}
  unlock: {ACT, next: end}`, want: `
'lock' can succeed without 'unlock' starting later
  the run is stopped as 'lock' finishes, and no other node starts
help: put 'unlock' in 'finally', which runs however the run ends`},
		{name: "what the lock itself writes", rule: then, graph: `start: lock
finally: unlock
nodes:
  lock: {ACT, set: {ok: true}, fallback: pause, next: end}
  pause: {wait: 1s, next: lock}
  unlock: {if: state.ok, ACT, next: end}`},
		{name: "what a later node writes", rule: then, graph: `start: lock
finally: unlock
nodes:
  lock: {ACT, next: note}
  note: {set: {ok: true}, next: end}
  unlock: {if: state.ok, ACT, next: end}`, want: `
'lock' can succeed without 'unlock' starting later
  after 'lock', the run ends as 'stopped'
  'unlock' is skipped, since 'state.ok' is false, and goes to 'end'
help: let every way through 'finally' lead to 'unlock'; a condition there may test what 'lock' itself writes`},
		{name: "a later pass that takes it back", rule: then, graph: `limits: {max_steps: 0}
start: lock
finally: unlock
nodes:
  lock: {if: state.count == 40, ACT, set: {ok: true}, next: turn}
  turn: {set: {count: 1}, next: [{when: state.count < 60, to: clear}, {else: end}]}
  clear: {if: state.count == 50, set: {ok: false}, next: lock}
  unlock: {if: state.ok, ACT, next: end}`, want: `
'lock' can succeed without 'unlock' starting later
  after 'lock', the run ends as 'stopped'
  'unlock' is skipped, since 'state.ok' is false, and goes to 'end'
help: let every way through 'finally' lead to 'unlock'; a condition there may test what 'lock' itself writes`},
		{name: "a write that a reducer refuses", rule: then, graph: `start: lock
finally: unlock
nodes:
  lock: {ACT, returns: integer, set: {ok: true, count: "${{ result }}"}, next: end}
  unlock: {if: state.ok, ACT, next: end}`, want: `
'lock' can succeed without 'unlock' starting later
  after 'lock', the run ends as 'stopped'
  'unlock' is skipped, since 'state.ok' is false, and goes to 'end'
help: let every way through 'finally' lead to 'unlock'; a condition there may test what 'lock' itself writes; if a reducer refuses one of its writes, 'finally' sees none of them, so leave that write to another node`},
		{name: "a condition in finally that can fail", rule: then, graph: `start: lock
finally: [page, tidy]
nodes:
  lock: {ACT, next: end}
  page: {ACT, next: [{when: "inputs.list[3] > 0", to: end}, {else: end}]}
  tidy: {ACT, next: unlock}
  unlock: {ACT, next: end}`, want: `
'lock' can succeed without 'unlock' starting later
  after 'lock', the run ends as 'stopped'
  'finally' goes to 'page' and 'tidy'
  'tidy' goes to 'unlock'
  a condition on the way out of 'page' may fail, which ends 'finally'
help: let 'unlock' come before whatever can end 'finally' early`},
		{name: "the step limit of finally", rule: then, graph: `start: lock
finally: page
nodes:
  lock: {ACT, next: end}
  page: {ACT, fallback: page, next: unlock}
  unlock: {ACT, next: end}`, want: `
'lock' can succeed without 'unlock' starting later
  after 'lock', the run ends as 'stopped'
  'page' fails and falls back to 'page'
  'page' may be past 'limits.max_steps', which ends 'finally'
help: let 'unlock' come before whatever can end 'finally' early`},
		{name: "a subgraph of finally", rule: then, graph: `start: lock
finally: tidy
nodes:
  lock: {ACT, next: end}
  tidy: {graph: {file: child.graph.yaml}, next: end}`, child: `start: sweep
nodes:
  sweep: {ACT, fallback: dead_letter, next: unlock}
  unlock: {ACT, next: end}`},
		{name: "a lock in a subgraph that is cut off", rule: then, graph: `start: job
finally: unlock
nodes:
  job: {graph: {file: child.graph.yaml}, set: {ok: true}, next: end}
  unlock: {if: state.ok, ACT, next: end}`, child: `start: lock
nodes:
  lock: {ACT, next: end}`, want: `
'lock' can succeed without 'unlock' starting later
  'job' runs the subgraph
  the run is stopped as 'lock' finishes, and no other node starts
  after 'job', the run ends as 'stopped'
  'unlock' is skipped, since 'state.ok' is false, and goes to 'end'
help: let every way through 'finally' lead to 'unlock'; a condition there may test what 'job' itself writes`},
	} {
		t.Run(c.name, func(t *testing.T) {
			const head = `inputs: {n: {type: integer, default: 0}, list: {type: array, items: integer, default: []}}
state: {ok: {type: boolean, default: false}, count: {type: integer, reducer: sum}}
`
			actions := strings.NewReplacer("ACT", "call: {func: f}", "ASK", `call: {func: f}, returns: boolean, set: {ok: "${{ result }}"}`)
			result, err := compiler.CompileFS(fstest.MapFS{
				"main.graph.yaml":  {Data: []byte("name: main\nrules: [{name: r, " + c.rule + "}]\n" + head + actions.Replace(c.graph))},
				"child.graph.yaml": {Data: []byte("name: child\n" + head + actions.Replace(c.child))},
			}, "main.graph.yaml")
			if err != nil {
				t.Fatal(err)
			}
			var got string
			for _, d := range result.Diagnostics {
				if d.Severity != diag.Error {
					continue
				}
				got += "\n" + strings.TrimPrefix(d.Message, `the rule "r" is broken: `)
				for _, note := range d.Related[:max(len(d.Related)-1, 0)] { // the last is the rule's place
					got += "\n  " + note.Message
				}
				got += "\nhelp: " + d.Help
			}
			if got = strings.ReplaceAll(got, "`", "'"); got != c.want {
				t.Errorf("got:%s\nwant:%s", got, c.want)
			}
		})
	}
}

// The parent runs the child, which has `pay`. The verdict is the same wherever the rule stands.
func TestOnlyIfIsDemandedOfEachGraphThatHasItsNames(t *testing.T) {
	const (
		small   = "inputs.n <= 500"
		n, ok   = "inputs: {n: integer}\n", "state: {ok: boolean}\n"
		same    = "n: '${{ inputs.n }}'"
		cents   = "n: '${{ inputs.n * 100 }}'"
		inMain  = "does not hold in the graph `main`"
		inChild = "does not hold in the graph `child`"
	)
	graph := func(name, top, node, test, action string) string {
		ask := ""
		if strings.Contains(top, "ok:") {
			ask = "call: {func: f}, returns: boolean, set: {ok: '${{ result }}'}, "
		}
		if test != "" {
			action += ", if: " + test
		}
		return "name: " + name + "\n" + top + "start: ask\nnodes:\n  ask: {" + ask + "next: " + node + "}\n  " + node + ": {" + action + ", next: end}\n"
	}
	for _, c := range []struct{ name, condition, main, mainTest, given, child, childTest, want string }{
		{"only the child's key is tested", "state.ok", ok, "", "", ok, "state.ok", inMain},
		{"only the parent's key is tested", "state.ok", ok, "state.ok", "", ok, "", inChild},
		{"both are tested", "state.ok", ok, "state.ok", "", ok, "state.ok", ""},
		{"only the parent has it", "state.ok", ok, "state.ok", "", "", "", ""},
		{"only the parent has it, untested", "state.ok", ok, "", "", "", "", inMain},
		{"only the child has it", "state.ok", "", "", "", ok, "state.ok", ""},
		{"only the child has it, untested", "state.ok", "", "", "", ok, "", "`state.ok` does not hold"},
		{"tested, and handed on", small, n, small, same, n, "", ""},
		{"handed on, and tested", small, n, "", same, n, small, ""},
		{"tested, and changed", small, n, small, cents, n, "", inChild},
		{"a constant", small, "", "", "n: 5", n, "", ""},
		{"another value is tested", small, n, "", "n: 5", n, small, inMain},
		{"the child has one name, handed on", small + " or state.ok", n + ok, "state.ok", same, n, "", ""},
		{"the child has one name, changed", small + " or state.ok", n + ok, small, cents, n, "", "whose `inputs.n` is meant for `pay`: the graph `child` has its own"},
		{"the parent has one name, handed on", small + " or state.ok", n, "", same, n + ok, "state.ok", ""},
		{"the parent has one key", small + " and state.ok", ok, "", "n: 5", n + ok, "state.ok", "whose `state.ok` is meant for `pay`: the graph `main` has its own"},
		{"each has one name", small + " and state.ok", ok, "state.ok", "n: 5", n, "", "is in no graph that declares `state.ok`"},
	} {
		for _, place := range []string{"app/main.graph.yaml", "app/graphc.rules.yaml", "graphc.rules.yaml"} {
			files := map[string]string{
				"app/main.graph.yaml":  graph("main", c.main, "shop", c.mainTest, "graph: {file: ../lib/child.graph.yaml, inputs: {"+c.given+"}}"),
				"lib/child.graph.yaml": graph("child", c.child, "pay", c.childTest, "call: {func: f}"),
			}
			files[place] += "rules: [{name: r, for: [pay], only_if: " + c.condition + "}]\n"
			result, err := (&compiler.Project{FS: mapFS(files), SkipWarnings: true}).CompileFile("app/main.graph.yaml")
			if err != nil {
				t.Fatal(err)
			}
			found := result.Diagnostics
			if c.want == "" && len(found) > 0 || c.want != "" && (len(found) != 1 || !strings.Contains(found[0].Message, c.want)) {
				t.Errorf("%s, with the rule in %s: want %q, got\n%s", c.name, place, c.want, describe(found))
			}
		}
	}
}
