// Package flow derives facts from a graph's topology: its loops, what waits
// for what, what can run in parallel and what is surely written. It knows
// nodes only as integers, numbered in file order.
package flow

import "fmt"

// MaxDepth is how deeply loops may nest.
const MaxDepth = 100

// None stands for no node, choice or level.
const None = -1

// Choice is one way for a node to finish: all of its targets are taken together.
type Choice struct {
	From     int   // a node, or the number of nodes for `start`
	To       []int // distinct nodes; empty when the branch just ends
	Fallback bool
	// Finally marks the choice of `start` that leads to the node which stands for `finally`,
	// and has the highest id. As a choice it keeps that part apart: nothing there is parallel
	// to the rest, or sure of its writes. The run's end and its steps leave that part out.
	Finally bool
}

// Graph is a topology, arranged in levels. What `start` cannot reach is left
// out of it: such a node has no level and no position, and leads nowhere.
type Graph struct {
	Start   int // the id that stands for `start`: the number of nodes
	Choices []Choice
	Out     [][]int // by node: its choices
	In      [][]int // by node: the choices that name it
	// Levels starts with the graph's own level. The others are loops, each
	// after the level that holds it.
	Levels  []*Level
	LevelOf []int  // by node: its innermost level
	IsHead  []bool // by node: whether it is a head, always of its innermost loop
	// Order has `start` and then the nodes in canonical order, with each loop
	// spelt out where it stands. Position is its inverse.
	Order    []int
	Position []int

	finally int // the position of the node that stands for `finally`, or one past the last
}

// Level is acyclic, as its inner loops are collapsed and its repeat edges left out.
type Level struct {
	Parent      int
	Depth       int
	Heads       []int    // in file order
	Members     []Member // in canonical order
	First, Last int      // the positions that it covers
}

// Member is a node, or else an inner loop.
type Member struct {
	Node     int // None for a loop
	Loop     int
	WaitsFor []int // ascending indexes of members
}

// DepthError reports loops nested more than [MaxDepth] deep.
type DepthError struct{ Head int }

func (e *DepthError) Error() string {
	return fmt.Sprintf("loops are nested more than %d deep", MaxDepth)
}

// New arranges a graph of so many nodes. Its only error is a [DepthError].
func New(nodes int, choices []Choice) (*Graph, error) {
	g := &Graph{
		Start: nodes, Choices: choices,
		LevelOf: filled(nodes+1, None), Position: filled(nodes+1, None), IsHead: make([]bool, nodes+1),
	}
	g.Out = grouped(nodes+1, func(add func(int, int)) {
		for c, choice := range choices {
			add(choice.From, c)
		}
	})
	reached := g.Descendants(g.Start)
	g.In = grouped(nodes+1, func(add func(int, int)) {
		for c, choice := range choices {
			if reached[choice.From] {
				for _, to := range choice.To {
					add(to, c)
				}
			}
		}
	})
	top := make([]int, 0, nodes)
	for node, ok := range reached {
		if !ok {
			g.Out[node] = nil
			continue
		}
		g.LevelOf[node] = 0
		if node != g.Start {
			top = append(top, node)
		}
	}
	g.Levels = []*Level{{Parent: None}}
	g.Order = append(make([]int, 0, len(top)+1), g.Start)
	g.Position[g.Start] = 0
	if err := newArranger(g).arrange(0, top); err != nil {
		return nil, err
	}
	g.Levels[0].First, g.finally = 0, len(g.Order)
	for _, c := range g.Out[g.Start] {
		if choices[c].Finally {
			g.finally = g.Position[choices[c].To[0]]
		}
	}
	return g, nil
}

// Reached reports whether a path from `start` leads to the node.
func (g *Graph) Reached(node int) bool { return g.LevelOf[node] != None }

// InFinally reports whether a node, which may be None, is `finally` or one that it leads to.
// They come last in canonical order, since `finally` has the highest id.
func (g *Graph) InFinally(node int) bool { return node != None && g.Position[node] >= g.finally }

// Holds reports whether the node is in the level, at any depth.
func (g *Graph) Holds(level, node int) bool {
	l, at := g.Levels[level], g.Position[node]
	return l.First <= at && at <= l.Last
}

// Nodes returns the nodes of a loop, at any depth, in canonical order.
func (g *Graph) Nodes(loop int) []int {
	return g.Order[g.Levels[loop].First : g.Levels[loop].Last+1]
}

// Repeats reports whether an edge is a repeat edge.
func (g *Graph) Repeats(from, to int) bool {
	return g.IsHead[to] && g.Holds(g.LevelOf[to], from)
}

// Common returns the innermost level that holds both nodes.
func (g *Graph) Common(a, b int) int {
	level := g.LevelOf[a]
	for !g.Holds(level, b) {
		level = g.Levels[level].Parent
	}
	return level
}

// extent returns the positions of the outermost loop around a node, or else its own.
func (g *Graph) extent(node int) (first, last int) {
	first, last = g.Position[node], g.Position[node]
	for level := g.LevelOf[node]; level > 0; level = g.Levels[level].Parent {
		first, last = g.Levels[level].First, g.Levels[level].Last
	}
	return first, last
}

// Descendants marks the given nodes and all that they can lead to.
func (g *Graph) Descendants(nodes ...int) []bool {
	return g.closure(nodes, func(node int, visit func(int)) {
		for _, c := range g.Out[node] {
			for _, to := range g.Choices[c].To {
				visit(to)
			}
		}
	})
}

// Ancestors marks the given nodes and all that can lead to them.
func (g *Graph) Ancestors(nodes ...int) []bool {
	return g.closure(nodes, func(node int, visit func(int)) {
		for _, c := range g.In[node] {
			visit(g.Choices[c].From)
		}
	})
}

func (g *Graph) closure(seeds []int, neighbours func(node int, visit func(int))) []bool {
	marked := make([]bool, g.Start+1)
	var stack []int
	visit := func(node int) {
		if !marked[node] {
			marked[node] = true
			stack = append(stack, node)
		}
	}
	for _, node := range seeds {
		visit(node)
	}
	for len(stack) > 0 {
		node := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		neighbours(node, visit)
	}
	return marked
}
