package scenario

import (
	"maps"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
)

// Edge is one way out of a node. Routes of one `next` or `fallback` that have
// the same targets are one edge.
type Edge struct {
	From     string // a node, "node/child", "start", or "finally"
	To       string // the targets, with commas between them
	When     string // the route's condition, if it has one
	Fallback bool
	Taken    bool
	File     string // of the graph that has it
}

// edgeID is the same wherever a subgraph is used. `start` and `finally` have no node.
type edgeID struct {
	graph    int
	node     string
	fallback bool
	finally  bool
	to       string
}

// Cover lists the edges of the graph and its subgraphs in file order, and marks
// those that the results took. These may come from any suite of the same graph.
// A subgraph that is used twice is listed once.
func (s *Suite) Cover(results []Result) []Edge {
	if len(s.Diagnostics) > 0 {
		return nil
	}
	c := coverage{plan: s.plan, files: s.graphFiles, taken: map[edgeID]bool{}, listed: map[edgeID]bool{}, entered: map[int]bool{}}
	for _, result := range results {
		maps.Copy(c.taken, result.taken)
	}
	c.add(edgeID{}, "start", &s.plan.Main().Start)
	c.graph(0, "")
	return c.edges
}

// Edges is what [Suite.Cover] lists for a graph that has no scenario. It fails if the graph has errors.
func Edges(graph *compiler.Result) ([]Edge, error) {
	p, err := graph.Plan()
	if err != nil {
		return nil, err
	}
	return (&Suite{plan: p, graphFiles: graph.GraphFiles()}).Cover(nil), nil
}

type coverage struct {
	plan          *plan.Plan
	files         []string // by graph
	taken, listed map[edgeID]bool
	entered       map[int]bool
	edges         []Edge
}

func (c *coverage) graph(index int, prefix string) {
	c.entered[index] = true
	for _, n := range c.plan.Graphs[index].Nodes {
		c.add(edgeID{graph: index, node: n.Name}, prefix+n.Name, n.Next)
		c.add(edgeID{graph: index, node: n.Name, fallback: true}, prefix+n.Name, n.Fallback)
		if kindOf(&n) == plan.Subgraph && !c.entered[n.Action.Graph] {
			c.graph(n.Action.Graph, prefix+n.Name+"/")
		}
		for _, tool := range c.plan.Graphs[index].ToolsOf(&n) {
			if tool.Action.Kind == plan.Subgraph && !c.entered[tool.Action.Graph] {
				c.graph(tool.Action.Graph, prefix+n.Name+"/"+tool.Name+"/")
			}
		}
	}
	if finally := c.plan.Graphs[index].Finally; finally != nil {
		c.add(edgeID{graph: index, finally: true}, prefix+"finally", &finally.Edge)
	}
}

func (c *coverage) add(id edgeID, from string, edge *plan.Edge) {
	if edge == nil {
		return
	}
	for _, route := range edge.Routes {
		if id.to = joinTargets(route.To); !c.listed[id] {
			c.listed[id] = true
			c.edges = append(c.edges, Edge{From: from, To: id.to, When: route.When, Fallback: id.fallback, Taken: c.taken[id], File: c.files[id.graph]})
		}
	}
}
