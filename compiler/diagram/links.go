package diagram

// A link joins two things that belong together, where no run goes from one to the other.

import (
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
)

func (b *builder) link(from, to *node, label string) {
	b.edges = append(b.edges, &edge{from: from, owner: from, to: to, label: wrap(label), link: true, straight: label == ""})
}

func (b *builder) drawThread(thread *plan.Thread, start *node) {
	kept := &node{id: ":thread", kind: threadNode, title: "thread", details: wrap(brief(thread.ID))}
	kept.details = append(kept.details, wrap("carries "+strings.Join(thread.Keys, ", "))...)
	b.link(b.add(kept), start, "")
}

// drawLinks joins a node to those that it undoes, and to the questions that its callback URLs answer.
func (b *builder) drawLinks(u *use, n *plan.Node) {
	own := u.steps[n.Name].node
	for _, name := range n.Undoes {
		if undone := u.steps[name]; undone != nil { // drawn forwards, so that it does not put `finally` first
			b.link(undone.node, own, "undone by")
		}
	}
	for _, name := range callbacksOf(u.graph, n) {
		if question := u.steps[name]; question != nil {
			b.edges = append(b.edges, &edge{from: own, owner: own, to: question.node, label: []string{"callback"}, link: true, unordered: true})
		}
	}
}

// callbacksOf lists the nodes that a node's action, or a tool of its model, gives to `callback`.
func callbacksOf(g *plan.Graph, n *plan.Node) []string {
	if n.Action == nil {
		return nil
	}
	names := callbacksIn(n.Action.Args)
	offered, _ := n.Action.Args["tools"].([]any)
	for _, tool := range g.Tools {
		if slices.Contains(offered, any(tool.Name)) || n.Action.Args["server"] == tool.Name {
			names = append(names, callbacksIn(tool.Action.Args)...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func callbacksIn(template any) (names []string) {
	switch template := template.(type) {
	case []any:
		for _, item := range template {
			names = append(names, callbacksIn(item)...)
		}
	case map[string]any:
		for _, field := range template {
			names = append(names, callbacksIn(field)...)
		}
	case string:
		if !strings.Contains(template, "callback") { // most need no parsing
			return nil
		}
		parts, _ := expression.Split(template) // a plan that does not parse is refused when it is run
		for _, part := range parts {
			if parsed, err := expression.Parse(template[part.Start:part.End]); part.IsExpr && err == nil {
				for _, named := range parsed.Callbacks() {
					name, _ := named.Value().(string)
					names = append(names, name)
				}
			}
		}
	}
	return names
}
