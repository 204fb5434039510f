package faults

import (
	"slices"

	"github.com/graphc/graphc/compiler/plan"
)

// maxLinks bounds a chain as it is shown, which keeps the output linear.
const maxLinks = 8

// cutShort stands for the links past maxLinks, or for those that repeat.
const cutShort = "..."

// graph has the facts about one graph of a plan that hold wherever it is used.
type graph struct {
	*plan.Graph
	all           []*graph // by index in the plan
	nodes         map[string]*plan.Node
	normal        map[*plan.Node]bool // reached with no failure
	asksQuestions bool                // it or a subgraph has an `interrupt`, or a tool with `approve`
	runsFinally   bool                // a subgraph, at any depth, has a `finally`
	inFinally     map[string]bool

	clock, retryAfterClock *clock
	routing                *routing
}

// newGraph needs the graph's subgraphs to be in all.
func newGraph(source *plan.Graph, all []*graph) *graph {
	g := &graph{Graph: source, all: all, nodes: map[string]*plan.Node{}, normal: map[*plan.Node]bool{}}
	for i := range g.Nodes {
		n := &g.Nodes[i]
		g.nodes[n.Name] = n
		g.noteAction(n.Action)
		for _, tool := range g.ToolsOf(n) {
			g.noteAction(&tool.Action)
			g.asksQuestions = g.asksQuestions || tool.Approve != ""
		}
	}
	g.inFinally = source.InFinally()
	g.markNormal(&g.Start)
	g.markNormal(g.finallyEdge())
	g.clock, g.retryAfterClock, g.routing = newClock(g, false), newClock(g, true), newRouting(g)
	return g
}

// noteAction takes over what the action of a node or a tool adds to the graph's facts.
func (g *graph) noteAction(a *plan.Action) {
	switch {
	case a == nil:
	case a.Kind == plan.Interrupt:
		g.asksQuestions = true
	case a.Kind == plan.Subgraph:
		child := g.all[a.Graph]
		g.asksQuestions = g.asksQuestions || child.asksQuestions
		g.runsFinally = g.runsFinally || child.Finally != nil || child.runsFinally
	}
}

func (g *graph) child(n *plan.Node) *graph { return g.all[n.Action.Graph] }

// finallyEdge is nil for a graph without one.
func (g *graph) finallyEdge() *plan.Edge {
	if g.Finally == nil {
		return nil
	}
	return &g.Finally.Edge
}

// routes is empty for an edge that is not there.
func routes(e *plan.Edge) []plan.Route {
	if e == nil {
		return nil
	}
	return e.Routes
}

func (g *graph) markNormal(e *plan.Edge) {
	for _, route := range routes(e) {
		for _, target := range route.To {
			if n := g.nodes[target]; n != nil && !g.normal[n] {
				g.normal[n] = true
				g.markNormal(n.Next)
			}
		}
	}
}

// chain follows a node's fallbacks for as long as each leads to one node. Where
// it branches, the targets' own rows go on. escape follows a failure of the graph.
func (g *graph) chain(n *plan.Node, prefix string, escape []Link) []Link {
	links := []Link{}
	for seen := []*plan.Node{n}; n.Fallback != nil; seen = append(seen, n) {
		link := g.link(n.Fallback, prefix)
		links = append(links, link)
		if len(link.Routes) > 1 || len(link.Routes[0]) > 1 {
			return links
		}
		target := n.Fallback.Routes[0].To[0]
		if target == plan.ToFail {
			break
		}
		n = g.nodes[target]
		if n == nil || !canFail(n) {
			return links
		}
		if len(links) == maxLinks || slices.Contains(seen, n) {
			return append(links, Link{[][]string{{cutShort}}})
		}
	}
	switch {
	case !g.inFinally[n.Name]:
		return append(links, escape...)
	case n.Fallback == nil:
		return append(links, Link{[][]string{{plan.ToDeadLetter}}})
	}
	return links
}

func (g *graph) link(e *plan.Edge, prefix string) (link Link) {
	for _, route := range e.Routes {
		targets := slices.Clone(route.To)
		for i, target := range targets {
			if g.nodes[target] != nil {
				targets[i] = prefix + target
			}
		}
		link.Routes = append(link.Routes, targets)
	}
	return link
}
