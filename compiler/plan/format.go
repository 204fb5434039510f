package plan

import (
	"fmt"
	"slices"
)

// Format is the newest format of a plan's JSON. This release reads every format
// up to it, and writes the lowest that suffices, so that a graph that uses
// nothing new also runs on earlier releases.
const Format = 2

const firstFormat = 1

// features is the one place that says which format each addition needs. An action
// or an argument that is neither here nor in firstVocabulary is refused.
var features = []feature{
	newField(2, "Graph.Env", func(g *Graph) bool { return g.Env != nil }),
	newField(2, "Graph.HiddenSecrets", func(g *Graph) bool { return g.HiddenSecrets != nil }),
	newField(2, "Graph.Services", func(g *Graph) bool { return g.Services != nil }),
	newField(2, "Provider.Dir", func(g *Graph) bool {
		return slices.ContainsFunc(g.Providers, func(p Provider) bool { return p.Dir != "" })
	}),
	newField(2, "Provider.Models", func(g *Graph) bool {
		return slices.ContainsFunc(g.Providers, func(p Provider) bool { return p.Models != nil })
	}),
	newField(2, "Tool.Dir", func(g *Graph) bool { return slices.ContainsFunc(g.Tools, func(t Tool) bool { return t.Dir != "" }) }),
	newAction(2, vocabulary{kind: service, places: onService, required: "base_url", optional: []string{"headers", "auth", "rate", "concurrency"}}),
	newArguments(2, HTTP, "service", "read", "body_file", "files", "redirects"),
	newArguments(2, Exec, "ok"),
	newArguments(2, MCP, "auth", "shared"),
	newAction(2, vocabulary{kind: MCP, places: onNode, optional: []string{"server", "tool", "args"}}),
	newArguments(2, Interrupt, "form"),
	newArguments(2, provider, "headers", "auth", "rate", "concurrency"),
	newFunction(2, "fromUnix"),
	newFunction(2, "callback"),
	{name: "a whole number of more than 64 bits", format: 2, usedBy: (*Graph).hasWideNumber},
	newRead(2, "run", "dir"),
	{name: "`wait` until a date", format: 2, usedBy: func(g *Graph) bool { return g.hasAction(waitsForDate) }},
	newField(2, "Graph.Finally", func(g *Graph) bool { return g.Finally != nil }),
	newField(2, "Graph.Thread", func(g *Graph) bool { return g.Thread != nil }),
	newField(2, "Node.Enough", func(g *Graph) bool { return g.hasNode(func(n *Node) bool { return n.Enough > 0 }) }),
	newField(2, "Node.Undoes", func(g *Graph) bool { return g.hasNode(func(n *Node) bool { return len(n.Undoes) > 0 }) }),
	newField(2, "Limits.MaxTokens", func(g *Graph) bool { return g.Limits.MaxTokens > 0 }),
	newField(2, "Limits.MaxCost", func(g *Graph) bool { return g.Limits.MaxCost > 0 }),
	newField(2, "Tool.Concurrency", func(g *Graph) bool { return g.hasTool(func(t Tool) bool { return t.Concurrency > 0 }) }),
	newField(2, "Tool.Approve", func(g *Graph) bool { return g.hasTool(func(t Tool) bool { return t.Approve != "" }) }),
	newAction(2, vocabulary{kind: Subgraph, places: onTool}),
	newAction(2, vocabulary{kind: Result, places: onTool, required: "value"}),
	newAction(2, vocabulary{kind: Exit, places: onTool}),
	newArguments(2, LLM, "last_turn"),
	{name: "a list among `messages`, or a `prompt` beside them", format: 2, usedBy: func(g *Graph) bool { return g.hasAction(splicesMessages) }},
	newRead(2, "meta", "exit"),
	newRead(2, "meta", "args"),
	newRead(2, "meta", "cut_short"),
	newRead(2, "error", "messages"),
	newRead(2, "meta", "url"),
	{name: "`meta.status` of a program", format: 2, usedBy: func(g *Graph) bool {
		return g.hasNode(func(n *Node) bool {
			return n.Action != nil && n.Action.Kind == Exec && n.Reads("meta", "status")
		})
	}},
}

// feature is something in a plan that the first release does not know.
type feature struct {
	name   string
	format int // the first that has it
	usedBy func(*Graph) bool
	adds   vocabulary
}

// newField takes the field's Go name. The field also needs `omitempty`, so that
// a plan without it keeps its bytes.
func newField(format int, name string, usedBy func(*Graph) bool) feature {
	return feature{name: name, format: format, usedBy: usedBy}
}

// newAction declares an action with its arguments, or a new place for an action.
func newAction(format int, adds vocabulary) feature {
	usedBy := func(g *Graph) bool {
		return g.hasAction(func(a Action, at place) bool { return a.Kind == adds.kind && adds.places&at != 0 })
	}
	return feature{fmt.Sprintf("action %q", adds.kind), format, usedBy, adds}
}

func newArguments(format int, kind ActionKind, names ...string) feature {
	usedBy := func(g *Graph) bool {
		return g.hasAction(func(a Action, _ place) bool {
			return a.Kind == kind && slices.ContainsFunc(names, func(name string) bool { _, given := a.Args[name]; return given })
		})
	}
	return feature{fmt.Sprintf("an argument of %q among %q", kind, names), format, usedBy, vocabulary{kind: kind, optional: names}}
}

// newRead declares a field of a built-in name, such as `run.dir`.
func newRead(format int, name, field string) feature {
	return feature{name: "`" + name + "." + field + "`", format: format, usedBy: func(g *Graph) bool { return g.hasExpression(reads(name, field)) }}
}

func newFunction(format int, name string) feature {
	usedBy := func(g *Graph) bool {
		return g.hasExpression(func(source string) bool { return calls(source, name) })
	}
	return feature{name: fmt.Sprintf("function %q", name), format: format, usedBy: usedBy}
}

// LowestFormat returns the lowest format that can hold the plan.
func (p *Plan) LowestFormat() int { return p.newestFeature().format }

// newestFeature returns the feature that decides the plan's format.
func (p *Plan) newestFeature() feature {
	newest := feature{format: firstFormat}
	for _, f := range features {
		if f.format > newest.format && slices.ContainsFunc(p.Graphs, f.usedBy) {
			newest = f
		}
	}
	return newest
}
