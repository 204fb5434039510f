package flow

import "slices"

// The region of a node is what lies between it and the nearest cut: a node that
// every run passes on its way there, and that sets off all of the region. A key
// is unset at the node if it is at the cut, and the cut can reach the node
// without a write. That is the least fixed point of two sets, computed
// backwards: the keys that a node and all that it sets off can avoid writing,
// and those that it can avoid while it also reaches the reader. Alternatives
// unite; in a fan-out every branch must avoid, and one must reach. What the
// reader does not wait for avoids all. A repeat that leaving can cancel also
// avoids whatever some way out of its loop does.
type region struct {
	nodes  []int  // from the last position back; the cut is the last of them
	waited []bool // for each of nodes: whether the reader waits for it
	cyclic bool
}

type regions struct {
	cache  map[int]*region
	cached int // nodes in the cache
	round  int
	marks  []regionMark // by node
	loops  []regionMark // by level
}

type regionMark struct {
	round           int
	waited, pending bool
	avoid, reach    uint64
}

// raise notes that a node or a loop belongs to the region, and reports whether
// that, or that the reader waits for it, is news.
func (r *regions) raise(m *regionMark, waited bool) bool {
	if m.round != r.round {
		*m = regionMark{round: r.round, waited: waited}
		return true
	}
	news := waited && !m.waited
	m.waited = m.waited || waited
	return news
}

func (u *unsetter) findRegion(reader int) *region {
	u.round++
	r := &region{}
	var pending minHeap // of negated positions, so that the last comes first
	add := func(node int, waited bool) {
		u.work += 4
		m := &u.marks[node]
		known := m.round == u.round
		if node == reader || !u.raise(m, waited) {
			return
		}
		if !known {
			r.nodes = append(r.nodes, node)
		}
		if !m.pending {
			m.pending = true
			pending.push(-u.Position[node])
		}
	}
	addSources := func(node int, waited bool) {
		for _, c := range u.In[node] {
			if from := u.Choices[c].From; !u.Repeats(from, node) {
				add(from, waited)
			}
		}
	}
	expand := func(node int, waited bool) {
		addSources(node, waited)
		for level := u.LevelOf[node]; !u.Holds(level, reader); level = u.Levels[level].Parent {
			if u.raise(&u.loops[level], waited) { // a loop is waited for as a whole
				r.cyclic = true
				for _, inner := range u.Nodes(level) {
					add(inner, waited)
				}
			}
		}
		// In the reader's own loop, an earlier pass may have started at another head.
		if level := u.LevelOf[node]; u.manyHeads(node) && u.Holds(level, reader) && u.raise(&u.loops[level], waited) {
			r.cyclic = true
			for _, inner := range u.Nodes(level) {
				add(inner, false)
			}
			for _, head := range u.Levels[level].Heads {
				addSources(head, waited)
			}
		}
	}
	for expand(reader, true); ; {
		node := u.Order[-pending.pop()]
		u.marks[node].pending = false
		if node == u.Start || len(pending) == 0 && u.isCut(node, reader) {
			break
		}
		expand(node, u.marks[node].waited)
	}
	slices.SortFunc(r.nodes, func(a, b int) int { return u.Position[b] - u.Position[a] })
	r.waited = make([]bool, len(r.nodes))
	for i, node := range r.nodes {
		r.waited[i] = u.marks[node].waited
	}
	return r
}

// isCut judges the only node that is left to expand.
func (u *unsetter) isCut(node, reader int) bool {
	opened := u.loops[u.LevelOf[node]].round == u.round
	return (!opened || !u.manyHeads(node)) && !u.inForkedLoop(node, reader)
}

// searchRegion returns the keys that a run can leave unset on its way to the reader.
func (u *unsetter) searchRegion(reader int) uint64 {
	r := u.cache[reader]
	if r == nil {
		r = u.findRegion(reader)
		if u.cached += len(r.nodes); u.cached < 8*len(u.Order) {
			u.cache[reader] = r
		}
	}
	u.evaluate(r, reader)
	cut := r.nodes[len(r.nodes)-1]
	return u.at(cut) & u.marks[cut].reach
}

// avoidedToEnd returns the keys that a whole run can leave unset.
func (u *unsetter) avoidedToEnd() uint64 {
	r := u.cache[None]
	if r == nil {
		r = &region{nodes: slices.Clone(u.Order), waited: slices.Repeat([]bool{true}, len(u.Order)), cyclic: len(u.Levels) > 1}
		slices.Reverse(r.nodes)
		u.cache[None] = r
	}
	u.evaluate(r, None)
	return u.marks[u.Start].avoid
}

func (u *unsetter) evaluate(r *region, reader int) {
	u.round++
	for i, node := range r.nodes {
		u.marks[node] = regionMark{round: u.round}
		if !r.waited[i] {
			u.marks[node].avoid = allKeys
		}
	}
	for again := true; again && u.work <= maxSearchWork; {
		again = false
		u.work += len(r.nodes)
		for _, node := range r.nodes {
			m := &u.marks[node]
			for _, c := range u.Out[node] {
				avoid, reach := u.evaluateChoice(c, reader)
				again = again || r.cyclic && (avoid&^m.avoid)|(reach&^m.reach) != 0
				m.avoid, m.reach = m.avoid|avoid, m.reach|reach
				again = r.cyclic && u.noteExit(c, avoid) || again
			}
		}
	}
}

// noteExit adds what a choice avoids to each loop that it leaves, and reports
// whether that is news.
func (u *unsetter) noteExit(c int, avoid uint64) (news bool) {
	from := u.Choices[c].From
	for _, to := range u.Choices[c].To {
		for level := u.LevelOf[from]; !u.Holds(level, to); level = u.Levels[level].Parent {
			loop := &u.loops[level]
			u.raise(loop, false)
			if keys := avoid & u.at(from); keys&^loop.avoid != 0 {
				loop.avoid, news = loop.avoid|keys, true
			}
		}
	}
	return news
}

func (u *unsetter) evaluateChoice(c, reader int) (avoid, reach uint64) {
	choice := &u.Choices[c]
	if choice.Finally && reader == None {
		return 0, 0
	}
	avoid = u.spared(c)
	for _, to := range choice.To {
		m := &u.marks[to]
		switch {
		case to == reader:
			reach = allKeys
		case m.round == u.round:
			reach |= m.reach
			// A later pass of the reader's own loop is not before it.
			later := reader != None && u.Repeats(choice.From, to) && u.Holds(u.LevelOf[to], reader)
			switch loop := &u.loops[u.LevelOf[to]]; {
			case later:
			case loop.round == u.round && u.cancellable(choice.From, to):
				avoid &= m.avoid | loop.avoid
			default:
				avoid &= m.avoid
			}
		}
	}
	return avoid, reach & avoid
}
