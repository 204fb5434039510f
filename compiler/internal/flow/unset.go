package flow

import (
	"cmp"
	"slices"
)

// A key may be unset at a node if some run reaches the node and nothing before
// it writes the key. Keys go 64 at a time, one bit each, over the stretch of the
// graph from their first write to their last read.
//
// Where only one branch can arrive, a key is unset if it is on any edge in: the
// usual forward analysis, and exact. The repeat edges of a loop with one head
// add nothing, as the first pass could have done the same with fewer writes.
// Where branches meet, that would cry wolf, for one branch's write is enough.
// There the answer is narrowed by a search of the region before the node, which
// region.go describes.

// Key is what is known of one state key that starts unset.
type Key struct {
	Writers []int // nodes that surely write it when they take a choice that is no fallback
	Tries   []int // all nodes that may write it
	Proofs  []int // choices that are taken only when it is set
	Readers []int // nodes, or None for the end of the run
}

// Hole is a read that can find its key unset.
type Hole struct {
	Key, Reader int // indexes of the key and of its reader
	// Path has the last choices of such a run, in order, and at most MaxPath.
	Path []int
}

// MaxPath is the longest path that a [Hole] spells out.
const MaxPath = 64

const allKeys = ^uint64(0)

// maxSearchWork is above [MaxWork] because these steps are cheaper than those of a sweep.
const maxSearchWork = 10 * MaxWork

// Holes misses no unset read. In a graph with a loop it may, rarely, report one
// that no run can make. Its only error is [ErrTooTangled].
func (p *Parallel) Holes(keys []Key) ([]Hole, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	type stretch struct{ key, first, last int }
	stretches := make([]stretch, len(keys))
	for k, key := range keys {
		s := stretch{k, len(p.Order), 0}
		for _, node := range key.Tries {
			first, _ := p.extent(node)
			s.first = min(s.first, first)
		}
		for _, c := range key.Proofs {
			first, _ := p.extent(p.Choices[c].From)
			s.first = min(s.first, first)
		}
		for _, node := range key.Readers {
			last := len(p.Order) - 1
			if node != None {
				_, last = p.extent(node)
			}
			s.last = max(s.last, last)
		}
		stretches[k] = s
	}
	slices.SortStableFunc(stretches, func(a, b stretch) int { return cmp.Compare(a.first, b.first) })

	u := newUnsetter(p)
	var holes []Hole
	for block := range slices.Chunk(stretches, 64) {
		u.first, u.last = block[0].first, 0
		var wanted uint64
		for bit, s := range block {
			u.last = max(u.last, s.last)
			u.toggle(keys[s.key], 1<<bit)
			wanted |= 1 << bit
		}
		if u.solve(wanted); u.work > maxSearchWork {
			return nil, ErrTooTangled
		}
		for bit, s := range block {
			for r, node := range keys[s.key].Readers {
				if u.at(node)&(1<<bit) != 0 {
					holes = append(holes, Hole{s.key, r, u.path(node, bit)})
				}
			}
		}
		for bit, s := range block {
			u.toggle(keys[s.key], 1<<bit)
		}
	}
	return holes, nil
}

// An unsetter solves one block of keys at a time.
type unsetter struct {
	*Parallel
	first, last int      // the block's positions; before them nothing is written
	written     []uint64 // by choice
	proven      []uint64 // by choice
	tried       []uint64 // by node
	unset       []uint64 // by node
	missed      []uint64 // by node: unset on a path through a node that tried
	end         uint64
	endKnown    bool
	work        int
	waysIn      map[int]*[64]int // by wide merge: the best choice into it for each key
	regions
}

func newUnsetter(p *Parallel) *unsetter {
	nodes := func() []uint64 { return make([]uint64, p.Start+1) }
	return &unsetter{
		Parallel: p, written: make([]uint64, len(p.Choices)), proven: make([]uint64, len(p.Choices)),
		tried: nodes(), unset: nodes(), missed: nodes(),
		regions: regions{cache: map[int]*region{}, marks: make([]regionMark, p.Start+1), loops: make([]regionMark, len(p.Levels))},
	}
}

// toggle sets a key's bit wherever it applies, or clears it again.
func (u *unsetter) toggle(key Key, bit uint64) {
	for _, node := range key.Writers {
		for _, c := range u.Out[node] {
			if !u.Choices[c].Fallback {
				u.written[c] ^= bit
			}
		}
	}
	for _, c := range key.Proofs {
		u.proven[c] ^= bit
	}
	for _, node := range key.Tries {
		u.tried[node] ^= bit
	}
}

// spared returns the keys that a choice can leave unset.
func (u *unsetter) spared(choice int) uint64 { return ^(u.written[choice] | u.proven[choice]) }

// at returns the keys that may be unset at a node, or at the end of the run.
func (u *unsetter) at(node int) uint64 {
	switch {
	case node == None:
		if !u.endKnown {
			u.end, u.endKnown = u.avoidedToEnd(), true
		}
		return u.end
	case u.Position[node] < u.first || node == u.Start:
		return allKeys
	}
	return u.unset[node]
}

// along returns the keys that may be unset on an edge.
func (u *unsetter) along(choice, to int) uint64 {
	from := u.Choices[choice].From
	if u.Repeats(from, to) && !u.manyHeads(to) {
		return 0
	}
	return u.at(from) & u.spared(choice)
}

func (u *unsetter) manyHeads(node int) bool {
	return u.IsHead[node] && len(u.Levels[u.LevelOf[node]].Heads) > 1
}

func (u *unsetter) solve(wanted uint64) {
	u.endKnown, u.waysIn = false, map[int]*[64]int{}
	nodes := u.Order[min(max(u.first, 1), u.last+1) : u.last+1]
	for _, node := range nodes {
		u.unset[node], u.missed[node] = 0, 0
	}
	for again := true; again && u.work <= maxSearchWork; {
		cyclic, changed := false, false
		for _, node := range nodes {
			var unset, missed uint64
			meets := u.joins[node]
			for _, c := range u.In[node] {
				from, keys := u.Choices[c].From, u.along(c, node)
				unset |= keys
				missed |= keys & u.missedAfter(from)
				meets = meets || u.LevelOf[from] != u.LevelOf[node] && u.inForkedLoop(from, node)
			}
			if unset &= wanted; meets && unset&^u.unset[node] != 0 && u.work <= maxSearchWork {
				unset &= u.searchRegion(node)
			}
			changed = changed || unset&^u.unset[node] != 0
			cyclic = cyclic || u.manyHeads(node)
			u.unset[node] |= unset
			u.missed[node] = missed
		}
		if again = cyclic && changed; again {
			u.work += len(nodes)
		}
	}
}

func (u *unsetter) missedAfter(node int) uint64 {
	if u.Position[node] < u.first {
		return 0
	}
	return u.missed[node] | u.tried[node]
}

// inForkedLoop reports whether a node is in a loop with a fan-out that the
// reader is not in. The reader then waits for that loop's other branches too.
func (u *unsetter) inForkedLoop(node, reader int) bool {
	for level := u.LevelOf[node]; !u.Holds(level, reader); level = u.Levels[level].Parent {
		if u.forked[level] {
			return true
		}
	}
	return false
}
