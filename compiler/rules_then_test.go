package compiler_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/dsl/diag"
)

// Each case that is proved has a near miss beside it, which a run can break.
func TestThenIsProvedWhereNoRunBreaksIt(t *testing.T) {
	const (
		unlocks      = "start: unlock\nnodes:\n  unlock: {ACT, next: end}"
		unlocksLater = "start: sweep\nnodes:\n  sweep: {ACT, next: unlock}\n  unlock: {ACT, next: end}"
		inFinally    = "start: lock\nfinally: job\nnodes:\n  lock: {ACT, next: end}\n  job: {CHILD, next: end}"
		withFinally  = "finally: sweep\n" + unlocks + "\n  sweep: {ACT, next: end}"
	)
	inMainPart := func(more string) string {
		return `start: lock
finally: unlock
nodes:
  lock: {ACT, next: job}
  job: {CHILD, ` + more + `next: end}
  unlock: {if: run.status != 'completed', ACT, next: end}`
	}
	besideAnother := func(next string) string {
		return `start: lock
finally: [job, report]
nodes:
  lock: {ACT, next: end}
  job: {CHILD, next: end}
  report: {ACT, next: ` + next + `}
  more: {ACT, next: end}`
	}
	afterRiskyIf := func(more string) string {
		return `start: lock
finally: report
nodes:
  lock: {ACT, next: end}
  report: {if: int(inputs.text) > 1, ACT, ` + more + `next: unlock}
  unlock: {ACT, next: end}`
	}
	for _, c := range []struct {
		name, graph, child string
		holds              bool
	}{
		{"a subgraph of the main part that has run to its end", inMainPart(""), unlocksLater, true},
		{"one whose failure leaves a dead letter", inMainPart("timeout: 1m, fallback: dead_letter, "), unlocksLater, true},
		{"one whose failure is passed over", inMainPart("fallback: end, "), unlocksLater, false},
		{"one whose timeout is passed over", inMainPart("timeout: 1m, fallback: end, "), unlocks, false},
		{"one whose deadline is passed over", inMainPart("fallback: end, "), "limits: {deadline: 1m}\n" + unlocks, false},
		{"one that may skip", inMainPart(""), strings.Replace(unlocks, "ACT", "if: inputs.text == 'a', ACT", 1), false},
		{"a subgraph beside another branch of finally", besideAnother("more"), withFinally, true},
		{"one that the other branch can halt", besideAnother("[{when: int(inputs.text) > 1, to: more}, {else: end}]"), withFinally, false},
		{"branches that meet in a subgraph of finally", inFinally, "start: [a, unlock]\nnodes:\n  a: {next: unlock}\n  unlock: {ACT, next: end}", true},
		{"one of which may fail first", inFinally, "start: [a, b]\nnodes:\n  a: {ACT, next: end}\n  b: {next: unlock}\n  unlock: {ACT, next: end}", false},
		{"an if that fails in finally", afterRiskyIf(""), unlocks, true},
		{"one that then ends its branch", afterRiskyIf("fallback: end, "), unlocks, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			const inputs = "inputs: {text: {type: string, default: ''}}\n"
			actions := strings.NewReplacer("ACT", "call: {func: f}", "CHILD", "graph: {file: child.graph.yaml}")
			result, err := compiler.CompileFS(fstest.MapFS{
				"main.graph.yaml":  {Data: []byte("name: main\nrules: [{name: r, for: [lock], then: [unlock]}]\n" + inputs + actions.Replace(c.graph))},
				"child.graph.yaml": {Data: []byte("name: child\n" + inputs + actions.Replace(c.child))},
			}, "main.graph.yaml")
			if err != nil {
				t.Fatal(err)
			}
			proved := true
			for _, d := range result.Diagnostics {
				if d.Severity != diag.Error {
					continue
				}
				if proved = false; d.Code != "rule" {
					t.Fatal(d.Message)
				}
			}
			if proved != c.holds {
				t.Errorf("proved is %t, want %t", proved, c.holds)
			}
		})
	}
}
