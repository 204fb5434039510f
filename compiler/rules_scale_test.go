package compiler_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/dsl/diag"
)

// guardedGraph has a lock, an approval, and then blocks of ten nodes, with a `finally` that gives the lock back.
// A block has a fan-out, a fallback to one shared handler, a route, and a check and a payout under related
// conditions. Every tenth block is a loop. The payouts and the work of each block have one of five tags each.
//
// With isBroken the approval and the checks may dead-letter, nothing tests the answer, and only a completed run unlocks.
func guardedGraph(nodes int, isBroken bool) string {
	var text strings.Builder
	add := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	gap, answered, unlocks := "", "[{when: state.approved, to: a0}, {else: end}]", "state.locked"
	if isBroken {
		gap, answered, unlocks = ", fallback: dead_letter", "a0", "run.status == 'completed'"
	}
	add("name: big\ninputs: {amount: number}\nlimits: {max_steps: 0}\nstart: lock\nfinally: unlock")
	add("state: {locked: {type: boolean, default: false}, approved: {type: boolean, default: false}}")
	add("nodes:\n  lock: {call: {func: f}, set: {locked: true}, next: approve}")
	add(`  approve: {call: {func: f}, returns: boolean, set: {approved: "${{ result }}"}, next: %s%s}`, answered, gap)
	blocks := nodes / 10
	for i := range blocks {
		next := fmt.Sprint("a", i+1)
		if i%10 == 9 {
			next = fmt.Sprintf("[{when: result, to: g%d}, {else: %s}]", i, next)
		}
		add("  a%d: {next: [b%[1]d, c%[1]d]}", i)
		add("  b%d: {call: {func: f}, tags: [work%d], next: d%[1]d}", i, i%5)
		add("  c%d: {call: {func: f}, next: d%[1]d, fallback: dead_letter}", i)
		add("  d%d: {call: {func: f}, returns: boolean, next: [{when: result, to: e%[1]d}, {else: f%[1]d}]}", i)
		add("  e%d: {call: {func: f}, next: g%[1]d, fallback: handler}", i)
		add("  f%d: {call: {func: f}, next: g%[1]d}", i)
		add("  g%d: {call: {func: f}, next: check%[1]d}", i)
		add("  check%d: {if: inputs.amount > 1000, call: {func: f}, tags: [checks%d], next: pay%[1]d%[3]s}", i, i%5, gap)
		add("  pay%d: {if: inputs.amount > 5000, call: {func: f}, tags: [payouts%d], next: h%[1]d}", i, i%5)
		add("  h%d: {call: {func: f}, returns: boolean, next: %s}", i, next)
	}
	add("  a%d: {next: end}\n  handler: {call: {func: f}, next: end}", blocks)
	add("  unlock: {if: %q, call: {func: f}, next: end}\nrules:", unlocks)
	for tag := range 5 {
		add("  - {name: approval %d, for: [work%[1]d], after: [approve]}", tag)
		add("  - {name: check %d, for: [payouts%[1]d], after: [checks%[1]d]}", tag)
		add("  - {name: answer %d, for: [payouts%[1]d], only_if: state.approved && inputs.amount > 100}", tag)
		add("  - {name: lock %d, for: [work%[1]d], then: [unlock]}", tag)
	}
	return text.String()
}

// refusals counts the rules that are refused. Each error must be of a rule that a path breaks.
func refusals(t testing.TB, result *compiler.Result) int {
	rules := map[string]bool{}
	for _, d := range result.Diagnostics {
		if d.Severity != diag.Error {
			continue
		}
		rule, why, isRule := strings.Cut(d.Message, " is broken: ")
		if rules[rule] = true; !isRule || strings.Contains(why, "too intricate") {
			t.Fatalf("%s: %s", d.Code, d.Message)
		}
	}
	return len(rules)
}

func TestRulesAreProvedOfALargeGraph(t *testing.T) {
	const nodes = 3000
	project := &compiler.Project{SkipWarnings: true}
	for isBroken, want := range map[bool]int{false: 0, true: 20} {
		if got := refusals(t, project.CompileSource("big.graph.yaml", []byte(guardedGraph(nodes, isBroken)))); got != want {
			t.Errorf("with isBroken %v there are %d refusals, and not %d", isBroken, got, want)
		}
	}
}

// BenchmarkRules compiles 10,000 nodes with twenty rules. What the rules cost is the difference to "skipped".
func BenchmarkRules(b *testing.B) {
	for _, name := range []string{"skipped", "holding", "broken"} {
		b.Run(name, func(b *testing.B) {
			source := []byte(guardedGraph(10_000, name == "broken"))
			project := &compiler.Project{SkipWarnings: true, SkipRules: name == "skipped"}
			for b.Loop() {
				if got := refusals(b, project.CompileSource("big.graph.yaml", source)); got != map[string]int{"broken": 20}[name] {
					b.Fatalf("%d refusals", got)
				}
			}
		})
	}
}
