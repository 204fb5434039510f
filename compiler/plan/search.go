package plan

// These searches tell whether a graph uses a feature.

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"

	"github.com/graphc/graphc/dsl/expression"
)

func (g *Graph) hasNode(matches func(*Node) bool) bool {
	for i := range g.Nodes {
		if matches(&g.Nodes[i]) {
			return true
		}
	}
	return false
}

// hasAction looks at nodes, tools and providers.
func (g *Graph) hasAction(matches func(Action, place) bool) bool {
	return g.hasNode(func(n *Node) bool { return n.Action != nil && matches(*n.Action, onNode) }) ||
		slices.ContainsFunc(g.Tools, func(t Tool) bool { return matches(t.Action, onTool) }) ||
		slices.ContainsFunc(g.Providers, func(p Provider) bool { return matches(p.asAction(), onProvider) })
}

func (p *Provider) asAction() Action { return Action{Kind: provider, Args: p.Args} }

// hasExpression looks at every expression, bare or in a template. One that is left out is "".
func (g *Graph) hasExpression(matches func(source string) bool) bool {
	inEdge := func(e *Edge) bool {
		return e != nil && (matches(e.Choose) || slices.ContainsFunc(e.Routes, func(r Route) bool { return matches(r.When) }))
	}
	inNode := func(n *Node) bool {
		return matches(n.If) || matches(n.Foreach) || matches(n.Expect) || inTemplate(n.Set, matches) || inEdge(n.Next) || inEdge(n.Fallback)
	}
	return inEdge(&g.Start) || g.hasNode(inNode) || inTemplate(g.Outputs, matches) ||
		g.hasAction(func(a Action, _ place) bool { return inTemplate(a.Args, matches) }) ||
		slices.ContainsFunc(g.State, func(key Key) bool { return matches(key.Expr) })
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
	tree, err := parser.Parse(source)
	return err == nil && ast.Find(tree.Node, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.BuiltinNode:
			return node.Name == function
		case *ast.CallNode:
			callee, ok := node.Callee.(*ast.IdentifierNode)
			return ok && callee.Value == function
		}
		return false
	}) != nil
}
