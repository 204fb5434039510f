package flow

import (
	"errors"
	"slices"
)

// Two nodes can both run if some fan-out has disjoint paths to them. To find
// those, a sweep goes from each fan-out through its level in topological order
// and labels each vertex with its branch. Where labels meet, the vertex starts
// a label of its own, so two vertices have disjoint paths exactly when their
// labels differ. Heads, repeats and exits with different labels make a new
// fan-out at the level that they lead to.
//
// A sweep stops when one label is left, for all that follows inherits it. It
// also stops when its frontier (the waiting vertices, grouped by label) is one
// that an earlier sweep has had, for the rest would be the same. That keeps
// diamonds linear when they share a fallback handler, whose label never dies.

// ErrTooTangled means that an analysis was given up, after MaxWork steps.
var ErrTooTangled = errors.New("too many branches stay apart for too long")

// MaxWork bounds the steps of each analysis that is not linear for every shape.
const MaxWork = 20_000_000

// maxRemembered is the widest frontier that is remembered in mid-sweep.
const maxRemembered = 64

// Parallel holds what the sweeps found.
type Parallel struct {
	*Graph
	// Breaks has, by level, a fan-out after which one branch can leave the loop
	// while another repeats it; None if there is none.
	Breaks []int
	// Together lists the heads that can be reached for one pass.
	Together []Heads

	joins  []bool // by node: branches meet at it, or at the loop that it heads
	forked []bool // by level: it has a fan-out, at any depth
	sweeps []sweep
	labels int // how many the sweeps have used; no two sweeps share one

	dags                   []*dag
	nodeAt, portAt, loopAt []int // vertices, by node, head and level
}

// Heads are groups of one loop's heads. Any two from different groups can be
// reached for the same pass.
type Heads struct {
	Loop   int
	Groups [][]int
}

type sweep struct {
	level, origin int
	visited       []labelled // in topological order
	frontier      []labelled // where it stopped
}

type labelled struct{ vertex, label int32 }

// A fanOut's branches each hold vertices of which one, or more, is reached.
type fanOut struct {
	level, origin int
	branches      [][]int
}

// Parallel sweeps from every fan-out. Its only error is [ErrTooTangled].
func (g *Graph) Parallel() (*Parallel, error) {
	nodes, levels := g.Start+1, len(g.Levels)
	p := &Parallel{
		Graph: g, Breaks: filled(levels, None), joins: make([]bool, nodes), forked: make([]bool, levels),
		dags: make([]*dag, levels), nodeAt: make([]int, nodes), portAt: make([]int, nodes), loopAt: make([]int, levels),
	}
	s := sweeper{Parallel: p, seen: map[fingerprint]struct{}{}}
	for _, node := range g.Order {
		for _, c := range g.Out[node] {
			if to := g.Choices[c].To; len(to) > 1 {
				s.queue(g.LevelOf[node], c, slices.Collect(slices.Chunk(to, 1)), false)
			}
		}
		for ; s.done < len(s.fanOuts); s.done++ {
			if s.run(s.fanOuts[s.done]); s.work > MaxWork {
				return nil, ErrTooTangled
			}
		}
		s.fanOuts, s.done = s.fanOuts[:0], 0
	}
	return p, nil
}

type sweeper struct {
	*Parallel
	fanOuts    []fanOut
	done, work int
	seen       map[fingerprint]struct{}

	// The sweep under way. Its labels are indexes of groups.
	level   int
	waiting minHeap
	labelAt []int // by vertex; None unless it is waiting
	groups  []group
	live    int // groups that have a waiting vertex
	print   fingerprint
}

type group struct {
	size  int
	owner int // the vertex that started the label, or None
	print fingerprint
}

// queue adds a fan-out to groups of nodes: along edges from inside the level,
// or at the start of a pass.
func (s *sweeper) queue(level, origin int, groups [][]int, newPass bool) {
	if len(groups) < 2 {
		return
	}
	s.dagOf(level)
	branches := make([][]int, len(groups))
	for i, nodes := range groups {
		for _, node := range nodes {
			if newPass {
				branches[i] = append(branches[i], s.nodeAt[node])
			} else {
				branches[i] = append(branches[i], s.target(level, node))
			}
		}
	}
	if newPass {
		s.Together = append(s.Together, Heads{level, groups})
	}
	s.fanOuts = append(s.fanOuts, fanOut{level, origin, branches})
	for ; level != None && !s.forked[level]; level = s.Levels[level].Parent {
		s.forked[level] = true
	}
}

func (s *sweeper) run(f fanOut) {
	d := s.dags[f.level]
	for len(s.labelAt) < len(d.vertices) {
		s.labelAt = append(s.labelAt, None)
	}
	s.level, s.groups, s.live, s.print = f.level, s.groups[:0], 0, fingerprint{}.plus(hash(f.level, -1))
	for _, branch := range f.branches {
		label := s.newLabel(None)
		for _, v := range branch {
			s.arrive(v, label)
		}
	}
	record := sweep{level: f.level, origin: f.origin}
	var ports []labelled
	atSinks := false
	for s.live > 1 {
		if len(ports) == 0 && (len(record.visited) == 0 || len(s.waiting) <= maxRemembered) {
			if _, ok := s.seen[s.print]; ok {
				break
			}
			s.seen[s.print] = struct{}{}
		}
		if atSinks = s.waiting[0] >= d.first; atSinks {
			break
		}
		at := s.take()
		record.visited = append(record.visited, at)
		for _, to := range d.next[at.vertex] {
			s.arrive(to, int(at.label)-s.labels)
		}
		if v := d.vertices[at.vertex]; v.kind == portVertex {
			ports = append(ports, at)
			if loop := s.LevelOf[v.id]; s.waiting[0] == s.loopAt[loop] || s.live == 1 {
				ports = s.enter(f, loop, ports)
			}
		}
	}
	for len(s.waiting) > 0 {
		record.frontier = append(record.frontier, s.take())
	}
	if atSinks {
		s.leave(f, record.frontier)
	}
	if len(record.visited) > 0 {
		s.sweeps = append(s.sweeps, record)
		s.labels += len(s.groups)
	}
}

// enter starts a pass at the ports that the sweep has reached.
func (s *sweeper) enter(f fanOut, loop int, ports []labelled) []labelled {
	// With one label left, ports may still be waiting.
	for s.waiting[0] < s.loopAt[loop] {
		at := s.take()
		ports = append(ports, at)
		s.arrive(s.loopAt[loop], int(at.label)-s.labels)
	}
	s.queue(loop, f.origin, s.byLabel(ports), true)
	return ports[:0]
}

// leave follows the sinks into the next pass and out of the loop.
func (s *sweeper) leave(f fanOut, sinks []labelled) {
	var repeats, exits []labelled
	for _, at := range sinks {
		if s.LevelOf[s.dags[f.level].vertices[at.vertex].id] == f.level {
			repeats = append(repeats, at)
		} else {
			exits = append(exits, at)
		}
	}
	// The sinks have several labels, so some repeat and some exit differ.
	if len(repeats) > 0 && len(exits) > 0 && s.Breaks[f.level] == None {
		s.Breaks[f.level] = f.origin
	}
	s.queue(f.level, f.origin, s.byLabel(repeats), true)
	s.queue(s.Levels[f.level].Parent, f.origin, s.byLabel(exits), false)
}

// byLabel groups the nodes that ports or sinks stand for.
func (s *sweeper) byLabel(list []labelled) [][]int {
	var groups [][]int
	index := map[int32]int{}
	for _, at := range list {
		if _, ok := index[at.label]; !ok {
			index[at.label], groups = len(groups), append(groups, nil)
		}
		groups[index[at.label]] = append(groups[index[at.label]], s.dags[s.level].vertices[at.vertex].id)
	}
	return groups
}

func (s *sweeper) newLabel(owner int) int {
	s.groups = append(s.groups, group{owner: owner})
	return len(s.groups) - 1
}

// arrive brings a label to a vertex.
func (s *sweeper) arrive(v, label int) {
	s.work++
	switch old := s.labelAt[v]; {
	case old == None:
		s.waiting.push(v)
		s.relabel(v, label)
	case old != label && s.groups[old].owner != v:
		s.relabel(v, s.newLabel(v))
		s.markJoin(s.dags[s.level].vertices[v])
	}
}

func (s *sweeper) markJoin(v vertex) {
	loop := v.id
	switch v.kind {
	case nodeVertex, sinkVertex:
		s.joins[v.id] = true
		return
	case portVertex:
		loop = s.LevelOf[v.id]
	}
	s.work += len(s.Levels[loop].Heads)
	for _, head := range s.Levels[loop].Heads {
		s.joins[head] = true
	}
}

// take removes the first waiting vertex, and gives its label a number that no
// other sweep uses.
func (s *sweeper) take() labelled {
	v := s.waiting.pop()
	at := labelled{int32(v), int32(s.labels + s.labelAt[v])} //nolint:gosec // bounded by MaxWork
	s.relabel(v, None)
	return at
}

func (s *sweeper) relabel(v, label int) {
	own := hash(v, 0)
	s.adjust(s.labelAt[v], -1, own.negated())
	s.adjust(label, +1, own)
	s.labelAt[v] = label
}

func (s *sweeper) adjust(label, size int, print fingerprint) {
	if label == None {
		return
	}
	g := &s.groups[label]
	if g.size > 0 {
		s.live, s.print = s.live-1, s.print.plus(g.print.mixed().negated())
	}
	g.size, g.print = g.size+size, g.print.plus(print)
	if g.size > 0 {
		s.live, s.print = s.live+1, s.print.plus(g.print.mixed())
	}
}
