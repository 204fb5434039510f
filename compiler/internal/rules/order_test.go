package rules_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/internal/rules"
	"github.com/graphc/graphc/compiler/plan"
)

func TestOrderSaysWhetherAComesBeforeB(t *testing.T) {
	for _, c := range []struct{ name, graph, path string }{
		{"a chain", "start: a\nnodes: {a: {exec: {command: [f]}, next: b}, b: {next: end}}", ""},
		{"a merge", "start: [a, c]\nnodes: {a: {exec: {command: [f]}, next: b}, c: {next: b}, b: {next: end}}", ""},
		{"a parallel node", "start: [a, b]\nnodes: {a: {next: end}, b: {next: end}}", "`start` goes to `a` and `b`"},
		{
			"a dead letter", "start: a\nnodes: {a: {exec: {command: [f]}, fallback: dead_letter, next: b}, b: {next: end}}",
			"`a` fails, leaves a dead letter, and goes to `b`",
		},
		{"a fallback", "start: a\nnodes: {a: {exec: {command: [f]}, fallback: b, next: b}, b: {next: end}}", "`a` fails and falls back to `b`"},
		{
			"a route", "start: [{when: inputs.n < 100, to: b}, {else: a}]\nnodes: {a: {next: b}, b: {next: end}}",
			"`start` takes `inputs.n < 100` to `b`",
		},
		{
			"a loop with two heads", "start: [a, c]\nnodes: {a: {next: b}, c: {next: b}, b: {next: [{when: inputs.n > 1, to: [a, c]}, {else: end}]}}", "",
		},
		{
			"an earlier pass",
			"start: [a, c]\nnodes: {a: {next: b}, c: {next: b}, b: {next: [{when: inputs.n > 1, to: a}, {when: inputs.n > 0, to: c}, {else: end}]}}",
			"`start` goes to `a` and `c`; `c` goes to `b`",
		},
		{
			"a branch of `finally` that fails",
			"start: end\nfinally: [c, d]\nnodes: {c: {exec: {command: [f]}, fallback: fail, next: a}, a: {fallback: fail, next: b}, d: {next: b}, b: {next: end}}",
			"`finally` goes to `c` and `d`; `d` goes to `b`",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			p, err := compiler.CompileSource("g.graph.yaml", []byte("name: g\ninputs: {n: integer}\n"+c.graph)).Plan()
			if err != nil {
				t.Fatal(err)
			}
			order, err := rules.OrderOf(p.Graphs[0])
			if err != nil {
				t.Fatal(err)
			}
			id := func(name string) int {
				return slices.IndexFunc(p.Graphs[0].Nodes, func(n plan.Node) bool { return n.Name == name })
			}
			path := strings.Join(order.PathWithout(id("a"), id("b")), "; ")
			if sure := order.IsSure(id("a"), id("b")); sure != (c.path == "") || path != c.path {
				t.Errorf("sure is %v, with the path %q, and want the path %q", sure, path, c.path)
			}
		})
	}
}
