package flow

import "slices"

// Branch is a part of a fan-out that stays apart from the others.
type Branch struct {
	FanOut int   // a choice
	Nodes  []int // with those of inner loops
	Merges []int // for each of Nodes, the node at which its success meets another branch, or None
}

// Branches returns the branches that have a node for which wanted holds.
func (p *Parallel) Branches(wanted func(node int) bool) []Branch {
	var branches []Branch
	type mark struct{ sweep, label, merge int } // sweeps count from 1 here
	marks := make([][]mark, len(p.Levels))
	index := filled(p.labels, None)
	for i, s := range p.sweeps {
		d, found := p.dags[s.level], len(branches)
		for _, at := range s.visited {
			if index[at.label] == None && slices.ContainsFunc(p.nodesAt(d.vertices[at.vertex]), wanted) {
				index[at.label], branches = len(branches), append(branches, Branch{FanOut: s.origin})
			}
		}
		if len(branches) == found {
			continue
		}
		if marks[s.level] == nil {
			marks[s.level] = make([]mark, len(d.vertices))
		}
		mine := marks[s.level]
		for _, at := range s.frontier {
			mine[at.vertex] = mark{i + 1, int(at.label), None}
		}
		for j := len(s.visited) - 1; j >= 0; j-- {
			at := s.visited[j]
			v, merge := d.vertices[at.vertex], None
			for _, to := range p.onSuccess(s.level, int(at.vertex)) {
				next := mine[to].merge
				if mine[to].label != int(at.label) {
					next = to
				}
				if mine[to].sweep == i+1 && next != None && (merge == None || next < merge) {
					merge = next
				}
			}
			mine[at.vertex] = mark{i + 1, int(at.label), merge}
			if b := index[at.label]; b != None {
				node := None
				if merge != None && (d.vertices[merge].kind == nodeVertex || d.vertices[merge].kind == portVertex) {
					node = d.vertices[merge].id
				}
				for _, member := range p.nodesAt(v) {
					branches[b].Nodes, branches[b].Merges = append(branches[b].Nodes, member), append(branches[b].Merges, node)
				}
			}
		}
	}
	return branches
}

// nodesAt returns the nodes that run at a vertex.
func (p *Parallel) nodesAt(v vertex) []int {
	switch v.kind {
	case nodeVertex:
		return p.Order[p.Position[v.id]:][:1]
	case loopVertex:
		return p.Nodes(v.id)
	}
	return nil
}

// onSuccess returns the vertices that one leads to, without its nodes' fallbacks.
func (p *Parallel) onSuccess(level, at int) []int {
	d := p.dags[level]
	v := d.vertices[at]
	if v.kind == portVertex {
		return d.next[at]
	}
	var next []int
	for _, node := range p.nodesAt(v) {
		for _, c := range p.Out[node] {
			for _, to := range p.Choices[c].To {
				if !p.Choices[c].Fallback && (v.kind == nodeVertex || !p.Holds(v.id, to)) {
					next = append(next, p.target(level, to))
				}
			}
		}
	}
	return next
}

// A Prober answers whether one node leads to another. Questions about the same
// goal share their work when they come one after another.
type Prober struct {
	g      *Graph
	missed []int // by node: the last goal that it was found not to lead to
}

// Prober returns a new [Prober].
func (g *Graph) Prober() *Prober { return &Prober{g, filled(g.Start+1, None)} }

// Leads reports whether the goal is one of the nodes, or can be reached from them.
func (p *Prober) Leads(nodes []int, goal int) bool {
	_, last := p.g.extent(goal)
	var seen []int
	visit := func(list []int) {
		for _, node := range list {
			if p.missed[node] != goal && p.g.Position[node] <= last {
				p.missed[node], seen = goal, append(seen, node)
			}
		}
	}
	visit(nodes)
	for i := 0; i < len(seen) && p.missed[goal] != goal; i++ {
		for _, c := range p.g.Out[seen[i]] {
			visit(p.g.Choices[c].To)
		}
	}
	if p.missed[goal] != goal {
		return false
	}
	for _, node := range seen {
		p.missed[node] = None
	}
	return true
}
