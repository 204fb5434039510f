package flow

import (
	"cmp"
	"math/bits"
	"slices"
)

// A sweep that visited X gives two kinds of later vertex Y disjoint paths to
// both: those that it visited under another label, and those that can be reached
// from a vertex of another label on its last frontier. X and Y are parallel if,
// besides, X cannot reach Y. Only accesses matter as Y, and only to those of
// their own contest, so they are taken 64 at a time, one bit each, over just the
// stretch of the level in which they lie. Memory thus stays linear.

// Use says what an access clashes with.
type Use uint8

// A Replace clashes with every other access; a Reduce and a Reset clash with each other.
const (
	Replace Use = iota
	Reduce
	Reset
)

// Access is a node's use of something.
type Access struct {
	Node int
	Use  Use
}

// Contest is the accesses to one thing.
type Contest struct {
	Accesses []Access
	// EvenOrdered asks for any two that disjoint branches lead to, even if one
	// waits for the other.
	EvenOrdered bool
}

// Race is a clash between parallel accesses, given as indexes in their contest.
type Race struct {
	Contest int
	A, B    int // A < B
	FanOut  int // the choice at which their branches part
}

type column struct {
	contest, access, vertex int
	start                   int // the contest's lowest vertex at this level
}

// Races returns at least one race for each contest that has any. At each level
// it pairs an access with at most one of the later ones.
func (p *Parallel) Races(contests []Contest) []Race {
	if len(p.sweeps) == 0 {
		return nil
	}
	columns := make([][]column, len(p.Levels))
	for c, contest := range contests {
		for a, access := range contest.Accesses {
			at := p.nodeAt[access.Node]
			for level := p.LevelOf[access.Node]; level != None; level = p.Levels[level].Parent {
				if p.dags[level] != nil {
					columns[level] = append(columns[level], column{contest: c, access: a, vertex: at})
				}
				at = p.loopAt[level]
			}
		}
	}
	sweeps := grouped(len(p.Levels), func(add func(int, int)) {
		for i, s := range p.sweeps {
			add(s.level, i)
		}
	})
	r := racer{Parallel: p, contests: contests, bySweep: make([]tally, len(p.sweeps)), byLabel: make([]tally, p.labels)}
	for level := range p.Levels {
		if len(sweeps[level]) > 0 && len(columns[level]) > 1 {
			r.level(p.dags[level], sweeps[level], sortColumns(columns[level]))
		}
	}
	return r.races
}

// sortColumns keeps each contest together, and near those in the same stretch.
func sortColumns(columns []column) []column {
	kept := columns[:0]
	for rest := columns; len(rest) > 0; {
		size, start := 0, rest[0].vertex
		for ; size < len(rest) && rest[size].contest == rest[0].contest; size++ {
			start = min(start, rest[size].vertex)
		}
		for i := 0; i < size && size > 1; i++ {
			rest[i].start = start
			kept = append(kept, rest[i])
		}
		rest = rest[size:]
	}
	slices.SortFunc(kept, func(a, b column) int {
		return cmp.Or(a.start-b.start, a.contest-b.contest, a.vertex-b.vertex, a.access-b.access)
	})
	return kept
}

type racer struct {
	*Parallel
	contests         []Contest
	races            []Race
	round            int
	bySweep, byLabel []tally
}

// A tally holds the bits that a sweep, or a label, leads to in one round.
type tally struct {
	round       int
	once, twice uint64 // under at least one label, and at least two
	frontier    bool   // whether the frontier is counted
}

func (r *racer) current(t *tally) *tally {
	if t.round != r.round {
		*t = tally{round: r.round}
	}
	return t
}

func (r *racer) count(sweep, label int, set uint64) {
	all, own := r.current(&r.bySweep[sweep]), r.current(&r.byLabel[label])
	fresh := set &^ own.once
	all.twice |= all.once & fresh
	all.once |= fresh
	own.once |= fresh
}

func (r *racer) level(d *dag, sweeps []int, columns []column) {
	accessed := make([]bool, d.first)
	for _, c := range columns {
		accessed[c.vertex] = true
	}
	visits := grouped(d.first, func(add func(int, int)) { // pairs of sweep and label
		for _, s := range sweeps {
			for _, at := range r.sweeps[s].visited {
				if accessed[at.vertex] {
					add(int(at.vertex), s)
					add(int(at.vertex), int(at.label))
				}
			}
		}
	})
	reach := make([]uint64, d.first)
	var open []int // the columns of unfinished contests that a sweep visited, and that have no race yet
	for base := 0; base < len(columns); base += 64 {
		block := columns[base:min(base+64, len(columns))]
		open = slices.DeleteFunc(open, func(x int) bool { return x == None || columns[x].contest != block[0].contest })
		var uses [3]uint64
		high := 0
		r.round++
		for bit, c := range block {
			high = max(high, c.vertex)
			uses[r.use(c)] |= 1 << bit
			for pair := range slices.Chunk(visits[c.vertex], 2) {
				r.count(pair[0], pair[1], 1<<bit)
			}
			if len(visits[c.vertex]) > 0 {
				open = append(open, base+bit)
			}
		}
		if len(open) == 0 {
			continue
		}
		fillReach(reach[:high+1], d, block)
		var same uint64
		for i, x := range open {
			c := columns[x]
			if i == 0 || c.contest != columns[max(open[i-1], 0)].contest || open[i-1] == None {
				same = contestBits(block, c.contest)
			}
			rivals := same
			if x >= base {
				rivals &= ^uint64(0) << (x - base) << 1
			}
			if use := r.use(c); use != Replace {
				rivals &^= uses[use]
			}
			if !r.contests[c.contest].EvenOrdered {
				rivals &^= reach[c.vertex]
			}
			if rivals != 0 && r.race(c, visits[c.vertex], block, rivals, reach[:high+1]) {
				open[i] = None
			}
		}
	}
}

func (r *racer) use(c column) Use { return r.contests[c.contest].Accesses[c.access].Use }

func contestBits(block []column, contest int) (set uint64) {
	for bit, c := range block {
		if c.contest == contest {
			set |= 1 << bit
		}
	}
	return set
}

// fillReach finds which of a block's columns each vertex can reach, from where
// its first contest starts to the end of the slice.
func fillReach(reach []uint64, d *dag, block []column) {
	low := block[0].start
	clear(reach[low:])
	for bit, c := range block {
		reach[c.vertex] |= 1 << bit
	}
	for v := len(reach) - 1; v >= low; v-- {
		for _, to := range d.next[v] {
			if to < len(reach) {
				reach[v] |= reach[to]
			}
		}
	}
}

// race looks for a sweep that leads to one of x's rivals under another label.
func (r *racer) race(x column, visits []int, block []column, rivals uint64, reach []uint64) bool {
	for pair := range slices.Chunk(visits, 2) {
		s, all := &r.sweeps[pair[0]], r.current(&r.bySweep[pair[0]])
		if !all.frontier {
			all.frontier = true
			for _, at := range s.frontier {
				if int(at.vertex) < len(reach) {
					r.count(pair[0], int(at.label), reach[at.vertex])
				}
			}
		}
		if found := rivals & (all.twice | all.once&^r.current(&r.byLabel[pair[1]]).once); found != 0 {
			y := block[bits.TrailingZeros64(found)]
			r.races = append(r.races, Race{x.contest, min(x.access, y.access), max(x.access, y.access), s.origin})
			return true
		}
	}
	return false
}
