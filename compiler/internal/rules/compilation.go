// Package rules proves a team's own rules of a compilation: a graph with its
// subgraphs and tools. The compilation has no other errors.
//
// A rule's selectors pick actors, and each kind of demand has a file with its
// proof. A proof may refuse a rule that holds, but never passes one that does not.
package rules

import (
	"github.com/graphc/graphc/compiler/internal/flow"
	"github.com/graphc/graphc/compiler/internal/values"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
)

// Compilation is what rules are proved of.
type Compilation struct {
	Plan *plan.Plan
	// Graphs is in the order of the plan's: the main graph first, and a subgraph
	// once, after all that use it. So [plan.Action.Graph] is an index here too.
	Graphs []*Graph

	actors []*Actor   // graph by graph, the nodes and then the tools
	reads  *readGraph // nil until a rule needs it
}

// Graph is one file of a compilation. A node has the same index in the tree, the plan and the flow.
type Graph struct {
	Index int
	Tree  *dsl.Graph
	Plan  *plan.Graph
	// Facts is what the analysis of values starts from.
	Facts *values.Graph
	Flow  *flow.Parallel

	Nodes []*Actor
	Tools []*Actor
	// Callers has the nodes and tools that run this graph. The main graph has none.
	Callers []*Actor

	// attempts has how often it can be tried, for each way in which it is run. It is sorted, and nil if they are too many.
	attempts []int
	// restarter is a `graph` node around it whose retry may start it over, with a new `node.key` for each node. It may be nil.
	restarter *Actor
}

// An Actor is a node or a tool.
type Actor struct {
	ID    int // its place among all the actors of the compilation
	Graph *Graph
	// Node is the index of a node, and [flow.None] for a tool.
	Node   int
	Tool   *dsl.Tool // nil for a node
	Name   dsl.Name
	Action *dsl.Action // nil for a node without one
	// Child is the graph that its action runs, or nil.
	Child *Graph
	// Tools has the tools that an `llm` node offers. Users is its inverse.
	Tools, Users []*Actor

	tags      []dsl.Name
	server    *Actor // the entry of `tools` that an `mcp` node calls
	described *nodeFields
}

// Source is a graph as the compiler hands it over.
type Source struct {
	Tree  *dsl.Graph // without what it includes and does not use
	Facts *values.Graph
}

// New links the graphs of a plan, which are given in its order.
func New(p *plan.Plan, sources []Source) *Compilation {
	c := &Compilation{Plan: p}
	for i, source := range sources {
		c.Graphs = append(c.Graphs, &Graph{Index: i, Tree: source.Tree, Plan: p.Graphs[i], Facts: source.Facts, Flow: source.Facts.Flow})
	}
	for _, g := range c.Graphs {
		c.addActors(g)
		g.countAttempts()
		g.findRestarter()
	}
	return c
}

func (c *Compilation) addActors(g *Graph) {
	add := func(a *Actor, action *plan.Action) *Actor {
		a.ID, a.Graph = len(c.actors), g
		if action != nil && action.Kind == plan.Subgraph {
			a.Child = c.Graphs[action.Graph]
			a.Child.Callers = append(a.Child.Callers, a)
		}
		c.actors = append(c.actors, a)
		return a
	}
	for i, n := range g.Tree.Nodes {
		g.Nodes = append(g.Nodes, add(&Actor{Node: i, Name: n.Name, Action: n.Action, tags: n.Tags}, g.Plan.Nodes[i].Action))
	}
	tools := make(map[string]*Actor, len(g.Tree.Tools))
	for i, t := range g.Tree.Tools {
		tools[t.Name.Text] = add(&Actor{Node: flow.None, Tool: t, Name: t.Name, Action: t.Action, tags: t.Tags}, &g.Plan.Tools[i].Action)
		g.Tools = append(g.Tools, tools[t.Name.Text])
	}
	for _, n := range g.Nodes {
		if n.kind() == plan.MCP {
			name, _ := n.Action.Args.Field("server").JSON().(string)
			n.server = tools[name]
			continue
		}
		_, offered := g.Facts.Uses(n.Node)
		for _, t := range offered {
			tool := tools[t.Name.Text]
			n.Tools, tool.Users = append(n.Tools, tool), append(tool.Users, n)
		}
	}
}

// kind is "" for a node without an action.
func (a *Actor) kind() plan.ActionKind {
	if a.Action == nil {
		return ""
	}
	return plan.ActionKind(a.Action.Kind.Text)
}

// A Selection is the actors that a selector picks.
type Selection struct {
	Actors []*Actor // by ID
	// Text names the selector in a message: "`approve`", or "a node with `node.action == "interrupt"`".
	Text string

	has []bool // by ID
}

// Has reports whether an actor is among them.
func (s Selection) Has(a *Actor) bool { return s.has[a.ID] }

// A Finding says why a demand cannot be proved of one actor.
type Finding struct {
	Actor *Actor
	// Why follows the rule's name in the message: "`pay` can run without `approve`".
	Why  string
	Help string
	// Path shows a run that breaks the rule. Each step becomes a note.
	Path []Step
}

// A Step is a place, and what happens there.
type Step struct {
	Graph *Graph // whose tree has the span
	Span  dsl.Span
	Words string
}
