package check

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/graphc/graphc/compiler/internal/values"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/diag"
	"github.com/graphc/graphc/dsl/expression"
)

var deadEdge = Check{
	Code:     "dead-edge",
	Severity: diag.Warning,
	Summary:  "A condition can never hold, always holds, or is shadowed by a route above it.",
	Reason: "The first condition that holds wins, so some route can never be taken. The check goes by schemas, literals, " +
		"what has been written, and the conditions on the way there. A needless test of whether a key is set is left alone. " +
		"An error status fails an `http` node, so `next` sees it in `meta.status` only if `ok` lists it.",
	Bad: `name: triage
inputs:
  score: number
start: sort
nodes:
  sort:
    next:
      - when: inputs.score > 0.5
        to: revise
      - when: inputs.score > 0.8
        to: publish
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

// A conditionUse is a condition in its place. Route is nil for an `if` and an `expect`.
type conditionUse struct {
	values.Condition
	node  *node
	route *dsl.Route
}

func checkDeadEdges(p *pass) {
	known := p.knownIfSound()
	if !known.Complete {
		for _, s := range p.sites {
			if holds, isBoolean := constantOf(s).(bool); isBoolean && s.decides() && s.Scope.place != inExpect {
				p.reportAlways(p.useOf(values.Condition{Expr: s.Expr, Node: s.Scope.node.id}), holds, "")
			}
		}
		return
	}
	// A faulty value or a stuck loop keeps runs from what follows, and one message is enough for that.
	afterFault := len(known.Faults) > 0 || slices.ContainsFunc(p.findings, func(f *finding) bool { return f.Code == "stuck-loop" })
	for _, c := range known.Conditions {
		if !c.Holds || !c.Varies {
			p.judgeCondition(p.useOf(c), afterFault)
		}
	}
	for _, level := range known.Traps {
		if head := p.head(p.flow.Levels[level]); !afterFault && len(known.Overruns) == 0 {
			f := p.report(head.Name.Span, "once the loop at `%s` has repeated, no route out of it can be taken", head.name()).
				help("what its conditions read must be able to change back: `append` and `sum` keep earlier passes unless a node has `reset`")
			if key, writer := p.growingKey(level); key != nil {
				f.note(key.Reducer.Span, "`%s` keeps what earlier passes wrote", key.Name.Text).
					help("add `reset: [%s]` to `%s`", key.Name.Text, writer.name())
				if writer.Foreach == nil { // its items need the reducer
					f.help("%s, or remove the key's reducer", f.Help)
				}
			}
		}
	}
	for _, o := range known.Overruns {
		if o.Pass > 0 && !o.AtDefaults && o.Edge.Routes[o.Route].When != nil && !p.countsUpTo(o) && !afterFault {
			p.reportAlways(p.useOf(values.Condition{Expr: o.Edge.Routes[o.Route].When, Node: o.Node}), false, " here")
		}
	}
	for _, n := range p.nodes {
		for _, edge := range n.edges() {
			for i := 0; edge != nil && edge.Choose != nil && !afterFault && i < len(edge.Routes); i++ {
				target := edge.Routes[i].Targets[0]
				if chosen, reached := known.Chosen[&edge.Routes[i]]; reached && !chosen && !isReserved(target.Text) {
					p.report(target.Span, "`%s` never gives `%s`, so this route is never taken", edge.Choose.Text, target.Text).
						help("add it to the `enum` that the value comes from, or remove it from `among`")
				}
			}
		}
	}
}

// growingKey gives a key that a loop adds to and decides on, and the first node that adds to it.
func (p *pass) growingKey(level int) (*dsl.StateKey, *node) {
	decides := map[string]bool{}
	for _, id := range p.flow.Nodes(level) {
		for _, s := range p.nodes[id].sites {
			for _, read := range s.reads {
				decides[read.Field] = decides[read.Field] || read.Name == "state" && s.Scope.place == inNext
			}
		}
	}
	for _, id := range p.flow.Nodes(level) {
		n := p.nodes[id]
		for _, write := range n.Set {
			name := write.Key.Text
			if _, key := p.stateKey(name); key != nil && decides[name] && accumulates(key) && startsSet(key) && !n.resets(name) && n.writesResult(name) {
				return key, n
			}
		}
	}
	return nil, nil
}

func constantOf(s *Site) any {
	value, _ := s.Expr.Parsed.Constant()
	return value
}

func (p *pass) useOf(c values.Condition) conditionUse {
	use := conditionUse{Condition: c, node: p.nodes[c.Node]}
	for _, edge := range use.node.edges() {
		for i := 0; edge != nil && i < len(edge.Routes); i++ {
			if edge.Routes[i].When == c.Expr {
				use.route = &edge.Routes[i]
			}
		}
	}
	return use
}

// judgeCondition reports a condition that has only one outcome, unless it is a harmless precaution.
func (p *pass) judgeCondition(c conditionUse, afterFault bool) {
	logical, isLogical := values.Logical(c.Expr).(bool)
	switch {
	case p.wrongCase[c.Expr]:
	case isLogical:
		p.reportAlways(c, logical, "")
	case c.Holds:
		if afterFault || p.isPrecaution(c) {
			return
		}
		if f := p.reportAlways(c, true, " here"); testsForNil(c.Expr.Parsed.Term()) {
			f.help("`false`, `0`, `\"\"` and `[]` are not nil: test the value itself, or its `len()`")
		}
	case c.Shadowed:
		f := p.report(c.Expr.Span, "whenever this condition holds, a route above it is taken first").
			help("put the narrower condition first; or to take both routes, list their targets under one `to`")
		if c.By != nil {
			f.note(c.By.Span, "this one wins")
		}
	case afterFault, testsForNil(c.Expr.Parsed.Term()) && p.onlyFails(c):
	case c.node.kind == plan.HTTP && c.route != nil && strings.Contains(c.Expr.Text, "meta.status"):
		p.report(c.Expr.Span, "such a status fails `%s`, so this route is never taken", c.node.name()).
			help("accept it with `ok: [%s]` under `http`, or test `error.status` under `fallback`", cmp.Or(errorStatusIn(c.Expr.Text), "404"))
	case c.node.kind == plan.Exec && c.route != nil && strings.Contains(c.Expr.Text, "meta.status"):
		p.report(c.Expr.Span, "such an exit code fails `%s`, so this route is never taken", c.node.name()).
			help("list it under `ok` beside `command`, or test `error.status` under `fallback`")
	default:
		p.reportAlways(c, false, " here")
	}
}

func errorStatusIn(text string) string {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !isWordChar(r) }) {
		if status, _ := strconv.Atoi(word); status >= 400 && status < 600 {
			return word
		}
	}
	return ""
}

// reportAlways reports a condition with one outcome. Where is "" if it has that for any values.
func (p *pass) reportAlways(c conditionUse, holds bool, where string) *finding {
	var effect string
	switch {
	case c.route != nil && holds:
		effect = "the routes below it are never taken"
	case c.route != nil:
		effect = "its route is never taken"
	case c.Expr == c.node.If && holds:
		effect = "the `if` does nothing"
	case c.Expr == c.node.If:
		effect = "the node is always skipped"
	case holds:
		effect = "the `expect` does nothing"
	default:
		effect = "the node always fails"
	}
	outcome := strconv.FormatBool(holds)
	if p.mayFail(c.Expr) {
		outcome += " or an error"
	}
	f := p.report(c.Expr.Span, "this condition is always %s%s, so %s", outcome, where, effect)
	switch part := datePartIn(c.Expr.Parsed.Term()); {
	case where == "" && part == "Weekday":
		f.help("`Weekday()` gives 0 for Sunday, up to 6 for Saturday; also check each `and` and `or`")
	case where == "" && part != "":
		f.help("`%s()` gives %g to %g; also check each `and` and `or`", part, values.DateParts[part].Low, values.DateParts[part].High)
	case where != "" && !holds && c.Cause() != "":
		f.help("%s: look at its schema, at what is written to it, and at the way here", c.Cause())
	case where != "":
		f.help("look at the schemas of what it reads, at what is written to them, and at the conditions on the way here")
	case len(c.Expr.Parsed.Reads()) > 0:
		f.help("check its operators: `and` needs both sides to hold, and `or` just one")
	default:
		f.help("make it depend on an input, the state or a result, or remove it")
	}
	return f
}

// mayFail reports whether the values have a fault in an expression.
func (p *pass) mayFail(expr *dsl.Expr) bool {
	return slices.ContainsFunc(p.knownIfSound().Faults, func(f values.Fault) bool { return f.IsIn(expr) })
}

// datePartIn gives the first method in a term that has a range, or "".
func datePartIn(t expression.Term) string {
	if _, ok := values.DateParts[t.Name()]; ok && t.Form() == "method" {
		return t.Name()
	}
	for i := range t.Len() {
		if part := datePartIn(t.Arg(i)); part != "" {
			return part
		}
	}
	return ""
}

// onlyFails reports whether a condition is an assertion: all that it leads to is a failure.
func (p *pass) onlyFails(c conditionUse) bool {
	if c.route == nil {
		return c.Expr == c.node.If && c.node.spec.AlwaysFails()
	}
	return !slices.ContainsFunc(c.route.Targets, func(target dsl.Name) bool {
		id, isNode := p.nodeNames.ids[target.Text]
		return target.Text != plan.ToFail && (!isNode || !p.nodes[id].spec.AlwaysFails())
	})
}

// testsForNil reports whether a condition does nothing but ask whether values are there.
func testsForNil(t expression.Term) bool {
	isNil := func(t expression.Term) bool { return t.Form() == "literal" && t.Value() == nil }
	switch name := t.Name(); {
	case t.Form() == "unary":
		return testsForNil(t.Arg(0))
	case t.Form() != "binary":
		return false
	case name == "&&" || name == "||":
		return testsForNil(t.Arg(0)) && testsForNil(t.Arg(1))
	case name == "in":
		return t.Arg(1).Form() == "name"
	default:
		return (name == "==" || name == "!=") && (isNil(t.Arg(0)) || isNil(t.Arg(1)))
	}
}

// isPrecaution reports whether a condition that always holds only asks again what the
// graph has made sure of: that nothing has failed, that a key is set, or what `returns` says.
func (p *pass) isPrecaution(c conditionUse) bool {
	nilTest := testsForNil(c.Expr.Parsed.Term())
	if c.Expr == c.node.Expect {
		return !nilTest || c.node.Returns != nil || c.node.result != expression.String
	}
	if nilTest && p.readsFlag(c.Expr.Parsed.Term()) {
		return false
	}
	return slices.ContainsFunc(c.Expr.Parsed.Reads(), func(read expression.Read) bool {
		_, key := p.stateKey(read.Field)
		switch {
		case read.Name != "state":
			return nilTest && read.Name == "error"
		case key == nil:
			return !nilTest
		}
		return nilTest && (!startsSet(key) || key.Default != nil && key.Default.JSON() == nil)
	})
}

// readsFlag reports whether a term reads a boolean in the state, of which a test for nil most likely means the value.
func (p *pass) readsFlag(root expression.Term) (found bool) {
	walkTerms(root, func(t expression.Term) {
		steps := strings.Split(termPath(t), ".")
		if len(steps) < 2 || steps[0] != "state" {
			return
		}
		schema, _ := p.declaration("state." + steps[1])
		for _, field := range steps[2:] {
			properties, _ := schema["properties"].(map[string]any)
			schema, _ = properties[field].(map[string]any)
		}
		found = found || schema["type"] == "boolean"
	})
	return found
}
