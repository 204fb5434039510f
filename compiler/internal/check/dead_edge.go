package check

import (
	"slices"
	"strconv"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
)

var deadEdge = Check{
	Code:     "dead-edge",
	Severity: diag.Warning,
	Summary:  "A condition is constant, or repeats one above it.",
	Reason: "The first condition that holds wins, so some route can never be taken. An error status fails an `http` node, " +
		"so `next` sees it in `meta.status` only if `ok` lists it.",
	Bad: `name: triage
inputs:
  score: number
start: sort
nodes:
  sort:
    next:
      - when: inputs.score > 0.8
        to: publish
      - when: inputs.score > 0.8
        to: revise
      - else: end
  publish: {next: end}
  revise: {next: end}
`,
	Good: `name: triage
inputs:
  score: number
start: sort
nodes:
  sort:
    next:
      - when: inputs.score > 0.8
        to: publish
      - when: inputs.score > 0.5
        to: revise
      - else: end
  publish: {next: end}
  revise: {next: end}
`,
	run: checkDeadEdges,
}

func checkDeadEdges(p *pass) {
	for _, n := range p.nodes {
		p.reportConstant(n.If, "so the `if` does nothing", "so the node is always skipped")
		for _, edge := range n.edges() {
			if edge == nil {
				continue
			}
			seen := map[string]*dsl.Expr{}
			for _, r := range edge.Routes {
				if edge == n.Next {
					p.checkStatusRoute(n, r.When)
				}
				if p.reportConstant(r.When, "so the routes below it are never taken", "so its route is never taken") || len(edge.Routes) < 3 {
					continue
				}
				text := r.When.Parsed.Canonical()
				if earlier := seen[text]; earlier != nil {
					p.report(r.When.Span, "this condition repeats an earlier one, so its route is never taken").
						note(earlier.Span, "the earlier one wins").help("change it; or to take both routes, list their targets under one `to`")
				} else {
					seen[text] = r.When
				}
			}
		}
	}
}

// reportConstant reports a constant condition, and returns whether there is no more to say of it.
func (p *pass) reportConstant(condition *dsl.Expr, ifTrue, ifFalse string) (done bool) {
	if condition == nil || condition.Parsed == nil {
		return true
	}
	value, constant := condition.Parsed.Constant()
	if holds, ok := value.(bool); constant && ok {
		effect := ifFalse
		if holds {
			effect = ifTrue
		}
		p.report(condition.Span, "this condition is always %t, %s", holds, effect).help("make it depend on an input, the state or a result, or remove it")
	}
	return constant
}

// checkStatusRoute reports a `when` under `next` that waits for an error status,
// which takes the fallback instead.
func (p *pass) checkStatusRoute(n *node, condition *dsl.Expr) {
	if n.kind != plan.HTTP || n.Broken || n.skipsResult() != "" || condition == nil || condition.Parsed == nil {
		return
	}
	test, ok := strings.CutPrefix(condition.Text, "meta.status")
	if !ok {
		return
	}
	number := strings.TrimLeft(test, " =>")
	operator := strings.TrimSpace(strings.TrimSuffix(test, number))
	least, err := strconv.Atoi(number)
	if operator == ">" {
		least++
	}
	accepted := n.argument(plan.HTTP, "ok")
	if err != nil || operator == "" || least < 400 || accepted != nil && !isConstant(accepted) {
		return
	}
	if !slices.ContainsFunc(items(accepted), func(item *dsl.Value) bool {
		status, _ := item.Scalar.(int)
		return status == least || status > least && operator != "=="
	}) {
		p.report(condition.Span, "such a status fails `%s`, so this route is never taken", n.name()).
			help("accept it with `ok: [%d]` under `http`, or test `error.status` under `fallback`", least)
	}
}
