package flow

// A dag is one level as the sweeps see it, with its vertices numbered in a
// topological order. A node is one vertex. An inner loop is a port for each of
// its heads, and then one vertex that they all lead to. Last come the sinks:
// one for each node that a repeat edge or an edge out of the level leads to.
type dag struct {
	vertices []vertex
	next     [][]int
	sinks    map[int]int // by node
	first    int         // the first sink
}

type vertexKind uint8

const (
	nodeVertex vertexKind = iota
	portVertex
	loopVertex
	sinkVertex
)

type vertex struct {
	kind vertexKind
	id   int // a level for a loop, and otherwise a node
}

// dagOf builds a level's dag on first use, as most levels have no fan-out.
func (p *Parallel) dagOf(level int) *dag {
	if p.dags[level] != nil {
		return p.dags[level]
	}
	d := &dag{sinks: map[int]int{}}
	p.dags[level] = d
	add := func(kind vertexKind, id int) int {
		d.vertices = append(d.vertices, vertex{kind, id})
		return len(d.vertices) - 1
	}
	members := p.Levels[level].Members
	for _, m := range shortBranchesFirst(members) {
		if node := members[m].Node; node != None {
			p.nodeAt[node] = add(nodeVertex, node)
			continue
		}
		loop := members[m].Loop
		for _, head := range p.Levels[loop].Heads {
			p.portAt[head] = add(portVertex, head)
		}
		p.loopAt[loop] = add(loopVertex, loop)
	}
	d.first = len(d.vertices)
	d.next = grouped(d.first, func(edge func(int, int)) {
		for from, v := range d.vertices[:d.first] {
			nodes := []int{v.id}
			switch v.kind {
			case portVertex:
				edge(from, p.loopAt[p.LevelOf[v.id]])
				continue
			case loopVertex:
				nodes = p.Nodes(v.id)
			}
			for _, node := range nodes {
				for _, c := range p.Out[node] {
					for _, to := range p.Choices[c].To {
						if v.kind == nodeVertex || !p.Holds(v.id, to) {
							edge(from, p.target(level, to))
						}
					}
				}
			}
		}
	})
	return d
}

// target returns the vertex that an edge from inside a level to a node leads to.
func (p *Parallel) target(level, node int) int {
	d := p.dagOf(level)
	switch own := p.LevelOf[node]; {
	case own == level && !p.IsHead[node]:
		return p.nodeAt[node]
	case p.Levels[own].Parent == level:
		return p.portAt[node]
	}
	sink, ok := d.sinks[node]
	if !ok {
		sink = len(d.vertices)
		d.sinks[node], d.vertices = sink, append(d.vertices, vertex{sinkVertex, node})
	}
	return sink
}

// shortBranchesFirst orders members topologically, taking first whichever is
// nearest to an end. A sweep is then soon rid of a side branch, wherever in the
// file that stands, and does not carry it through the rest of the graph.
func shortBranchesFirst(members []Member) []int {
	count := len(members)
	height, waiting := make([]int, count), make([]int, count)
	for m := count - 1; m >= 0; m-- {
		waiting[m] = len(members[m].WaitsFor)
		for _, earlier := range members[m].WaitsFor {
			height[earlier] = max(height[earlier], height[m]+1)
		}
	}
	after := grouped(count, func(add func(int, int)) {
		for m, member := range members {
			for _, earlier := range member.WaitsFor {
				add(earlier, m)
			}
		}
	})
	var ready minHeap
	for m := range members {
		if waiting[m] == 0 {
			ready.push(height[m]*count + m)
		}
	}
	order := make([]int, 0, count)
	for len(ready) > 0 {
		m := ready.pop() % count
		order = append(order, m)
		for _, later := range after[m] {
			if waiting[later]--; waiting[later] == 0 {
				ready.push(height[later]*count + later)
			}
		}
	}
	return order
}
