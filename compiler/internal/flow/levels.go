package flow

import "slices"

// An arranger splits a graph into levels. Tarjan's algorithm finds the loops
// among a level's nodes, with the edges to the level's own heads left out.
// Kahn's algorithm then orders the nodes and loops, always taking the first in
// file order, and each loop is arranged in turn when its place comes. A node is
// thus visited once for each loop around it. Only nesting recurses, so a long
// chain needs no stack.
type arranger struct {
	*Graph
	next [][]int // by node: every target

	index, low, component []int
}

func newArranger(g *Graph) *arranger {
	size := g.Start + 1
	return &arranger{
		Graph: g, index: make([]int, size), low: make([]int, size), component: make([]int, size),
		next: grouped(size, func(add func(int, int)) {
			for _, choice := range g.Choices {
				for _, to := range choice.To {
					add(choice.From, to)
				}
			}
		}),
	}
}

// inner reports whether an edge to the node stays in the level and is no repeat.
func (a *arranger) inner(level, to int) bool { return a.LevelOf[to] == level && !a.IsHead[to] }

// arrange fills in a level from its nodes, which are in file order.
func (a *arranger) arrange(level int, nodes []int) error {
	count := a.findComponents(level, nodes)
	parts := grouped(count, func(add func(int, int)) {
		for _, node := range nodes {
			add(a.component[node], node)
		}
	})
	cyclic, waiting := make([]bool, count), make([]int, count)
	after := grouped(count, func(add func(int, int)) {
		for _, node := range nodes {
			for _, to := range a.next[node] {
				switch {
				case !a.inner(level, to):
				case a.component[to] == a.component[node]:
					cyclic[a.component[node]] = true
				default:
					add(a.component[node], a.component[to])
				}
			}
		}
	})
	for _, later := range after {
		for _, part := range later {
			waiting[part]++
		}
	}
	var ready minHeap
	for part, nodes := range parts {
		if waiting[part] == 0 {
			ready.push(nodes[0])
		}
	}
	order := make([]int, 0, count)
	for len(ready) > 0 {
		part := a.component[ready.pop()]
		order = append(order, part)
		for _, later := range after[part] {
			if waiting[later]--; waiting[later] == 0 {
				ready.push(parts[later][0])
			}
		}
	}
	waits := grouped(count, func(add func(int, int)) {
		for member, part := range order {
			for _, later := range after[part] {
				add(later, member)
			}
		}
	})

	l := a.Levels[level]
	l.First, l.Members = len(a.Order), make([]Member, count)
	for i, part := range order {
		member := Member{Node: parts[part][0], WaitsFor: slices.Compact(waits[part])}
		if cyclic[part] {
			member.Node, member.Loop = None, len(a.Levels)
			if err := a.addLoop(level, parts[part]); err != nil {
				return err
			}
		} else {
			a.Position[member.Node] = len(a.Order)
			a.Order = append(a.Order, member.Node)
		}
		l.Members[i] = member
	}
	l.Last = len(a.Order) - 1
	return nil
}

func (a *arranger) addLoop(parent int, nodes []int) error {
	level, loop := len(a.Levels), &Level{Parent: parent, Depth: a.Levels[parent].Depth + 1}
	a.Levels = append(a.Levels, loop)
	for _, node := range nodes {
		a.LevelOf[node] = level
	}
	outside := func(c int) bool { return a.LevelOf[a.Choices[c].From] != level }
	for _, node := range nodes {
		if slices.ContainsFunc(a.In[node], outside) {
			a.IsHead[node] = true
			loop.Heads = append(loop.Heads, node)
		}
	}
	if loop.Depth > MaxDepth {
		return &DepthError{Head: loop.Heads[0]}
	}
	return a.arrange(level, nodes)
}

// findComponents numbers the strongly connected components and returns their count.
func (a *arranger) findComponents(level int, nodes []int) int {
	for _, node := range nodes {
		a.index[node], a.component[node] = 0, None
	}
	type frame struct{ node, edge int }
	var (
		calls          []frame
		open           []int
		visited, count int
	)
	enter := func(node int) {
		visited++
		a.index[node], a.low[node] = visited, visited
		calls, open = append(calls, frame{node: node}), append(open, node)
	}
	for _, root := range nodes {
		if a.index[root] == 0 {
			enter(root)
		}
		for len(calls) > 0 {
			top := &calls[len(calls)-1]
			node := top.node
			if top.edge < len(a.next[node]) {
				to := a.next[node][top.edge]
				top.edge++
				switch {
				case !a.inner(level, to):
				case a.index[to] == 0:
					enter(to)
				case a.component[to] == None:
					a.low[node] = min(a.low[node], a.index[to])
				}
				continue
			}
			calls = calls[:len(calls)-1]
			if a.low[node] < a.index[node] {
				caller := calls[len(calls)-1].node
				a.low[caller] = min(a.low[caller], a.low[node])
				continue
			}
			for a.component[node] == None {
				a.component[open[len(open)-1]] = count
				open = open[:len(open)-1]
			}
			count++
		}
	}
	return count
}
