package plan

// These searches tell whether a graph uses a feature.

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/parser"

	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/schema/jsonvalue"
)

func (g *Graph) hasNode(matches func(*Node) bool) bool {
	for i := range g.Nodes {
		if matches(&g.Nodes[i]) {
			return true
		}
	}
	return false
}

func (g *Graph) hasTool(matches func(Tool) bool) bool { return slices.ContainsFunc(g.Tools, matches) }

// hasAction looks at nodes, tools, providers and services.
func (g *Graph) hasAction(matches func(Action, place) bool) bool {
	return g.hasNode(func(n *Node) bool { return n.Action != nil && matches(*n.Action, onNode) }) ||
		slices.ContainsFunc(g.Tools, func(t Tool) bool { return matches(t.Action, onTool) }) ||
		slices.ContainsFunc(g.Providers, func(p Provider) bool { return matches(p.asAction(), onProvider) }) ||
		slices.ContainsFunc(g.Services, func(s Service) bool { return matches(s.asAction(), onService) })
}

func (s *Service) asAction() Action { return Action{Kind: service, Args: s.Args} }

func (p *Provider) asAction() Action { return Action{Kind: provider, Args: p.Args} }

// hasExpression looks at every expression, bare or in a template. One that is left out is "".
func (g *Graph) hasExpression(matches func(source string) bool) bool {
	return g.Start.hasExpression(matches) || g.hasNode(func(n *Node) bool { return n.hasExpression(matches) }) ||
		inTemplate(g.Outputs, matches) || g.hasAction(func(a Action, _ place) bool { return inTemplate(a.Args, matches) }) ||
		slices.ContainsFunc(g.State, func(key Key) bool { return matches(key.Expr) }) || g.hasTool(func(t Tool) bool { return matches(t.Approve) }) ||
		g.Finally != nil && g.Finally.Edge.hasExpression(matches) || g.Thread != nil && inTemplate(g.Thread.ID, matches)
}

// hasExpression leaves out the action's arguments.
func (n *Node) hasExpression(matches func(source string) bool) bool {
	return matches(n.If) || matches(n.Foreach) || matches(n.Expect) || inTemplate(n.Set, matches) ||
		n.Next.hasExpression(matches) || n.Fallback.hasExpression(matches)
}

func (e *Edge) hasExpression(matches func(source string) bool) bool {
	return e != nil && (matches(e.Choose) || slices.ContainsFunc(e.Routes, func(r Route) bool { return matches(r.When) }))
}

// Reads reports whether an expression of the node, outside its action, names a field outright, as `meta.url` does.
func (n *Node) Reads(name, field string) bool { return n.hasExpression(reads(name, field)) }

// Reads reports whether any expression of the graph names a field, as in `error.messages`.
func (g *Graph) Reads(name, field string) bool { return g.hasExpression(reads(name, field)) }

// reads matches the expressions that name a field outright.
func reads(name, field string) func(source string) bool {
	return func(source string) bool {
		if !strings.Contains(source, name) || !strings.Contains(source, field) { // most need no parsing
			return false
		}
		parsed, err := expression.Parse(source)
		return err == nil && slices.ContainsFunc(parsed.Reads(), func(r expression.Read) bool { return r.Name == name && r.Field == field })
	}
}

func waitsForDate(a Action, _ place) bool {
	if a.Kind != Wait {
		return false
	}
	text, _ := a.Args["duration"].(string)
	_, isDate := expression.ParseMoment(text)
	return isDate
}

// StartsPrograms reports whether a run of the plan can start a program: by `exec`,
// as an MCP server, or to log in.
func (p *Plan) StartsPrograms() bool {
	starts := func(a Action, _ place) bool {
		auth, _ := a.Args["auth"].(map[string]any)
		login, _ := auth["login"].(map[string]any)
		return a.Args["command"] != nil || login["exec"] != nil
	}
	return slices.ContainsFunc(p.Graphs, func(g *Graph) bool { return g.hasAction(starts) })
}

func inTemplate(template any, matches func(source string) bool) bool {
	switch template := template.(type) {
	case string:
		parts, _ := expression.Split(template) // a broken template is refused when the plan is loaded to run
		return slices.ContainsFunc(parts, func(part expression.Part) bool { return part.IsExpr && matches(template[part.Start:part.End]) })
	case []any:
		return slices.ContainsFunc(template, func(item any) bool { return inTemplate(item, matches) })
	case map[string]any:
		for _, field := range template {
			if inTemplate(field, matches) {
				return true
			}
		}
	}
	return false
}

// calls reports whether an expression calls a function.
func calls(source, function string) bool {
	if !strings.Contains(source, function) { // most need no parsing
		return false
	}
	var within func(t expression.Term) bool
	within = func(t expression.Term) bool {
		for i := range t.Len() {
			if within(t.Arg(i)) {
				return true
			}
		}
		return t.Form() == "call" && t.Name() == function
	}
	parsed, err := expression.Parse(source)
	return err == nil && within(parsed.Term())
}

// hasWideNumber looks for a number that the first release would round in a value, or refuse in an expression.
func (g *Graph) hasWideNumber() (found bool) {
	g.eachValue(
		func(value *any) { found = found || jsonvalue.NeedsDigits(*value) },
		func(fields map[string]any) { found = found || jsonvalue.NeedsDigits(fields) },
	)
	return found || g.hasExpression(hasWideLiteral)
}

func hasWideLiteral(source string) bool {
	const shortest = 16 // in hexadecimal
	run := 0
	for i := 0; i < len(source) && run < shortest; i++ {
		if run++; !strings.Contains("0123456789abcdefABCDEF_", source[i:i+1]) {
			run = 0
		}
	}
	if run < shortest { // most need no parsing
		return false
	}
	_, err := parser.Parse(source) // it knows only 64 bits
	return err != nil && strings.Contains(err.Error(), "out of range")
}
