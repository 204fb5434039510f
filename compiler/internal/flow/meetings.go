package flow

// Meets reports whether parallel branches meet at a node, or at the loop that it heads.
func (p *Parallel) Meets(node int) bool { return p.joins[node] }

// Forks reports whether a level has a fan-out, at any depth.
func (p *Parallel) Forks(level int) bool { return p.forked[level] }

// Accompanied marks the nodes that may run while another branch has not yet met theirs,
// and the levels that may. What lies in a marked level is marked too.
func (p *Parallel) Accompanied() (nodes, levels []bool) {
	nodes, levels = make([]bool, p.Start+1), make([]bool, len(p.Levels))
	for _, s := range p.sweeps {
		for _, at := range s.visited {
			switch v := p.dags[s.level].vertices[at.vertex]; v.kind {
			case nodeVertex:
				nodes[v.id] = true
			case portVertex:
				levels[p.LevelOf[v.id]] = true
			case loopVertex:
				levels[v.id] = true
			}
		}
	}
	for level := 1; level < len(levels); level++ {
		levels[level] = levels[level] || levels[p.Levels[level].Parent]
	}
	for _, node := range p.Order {
		nodes[node] = nodes[node] || levels[p.LevelOf[node]]
	}
	return nodes, levels
}
