package diagram

// The steps of success are joined into chains, and Graphviz is told to keep each
// chain on one line. A chain follows, from each node, the successor with the
// longest way to the end. So in
//
//	poll → download → stage → end    poll → wait → poll    stage → end
//
// the line runs through poll, download and stage, and `wait` stands beside it.
//
// A chain stays on one track. Each parallel branch is a track, and a new one
// starts where branches meet, so that no branch is favoured. The nodes that run
// only after a failure are a track too, so that they keep off the line of success.

import (
	"cmp"
	"slices"
)

// A way is what lies ahead of a node on success.
type way struct {
	length int // of the longest, in edges
	toEnd  int // the same to an `end`, where a call counts twice; -1 if it only fails or repeats
}

func (p *picture) straighten() {
	leaving, arriving := map[*node][]*edge{}, map[*node][]*edge{}
	for _, e := range p.edges {
		if !e.fallback && !e.repeat && !e.link && e.change != removed {
			leaving[e.from], arriving[e.to] = append(leaving[e.from], e), append(arriving[e.to], e)
		}
	}
	ways := waysAhead(p.nodes, leaving)
	inOrder := slices.Clone(p.nodes) // each node comes before its successors
	slices.SortStableFunc(inOrder, func(a, b *node) int { return ways[b].length - ways[a].length })
	tracks := tracksOf(inOrder, arriving)

	onChain := map[*node]bool{}
	for _, n := range inOrder {
		for !onChain[n] {
			onChain[n] = true
			var best *edge
			for _, e := range leaving[n] {
				// Of equal ways the last wins: `else` is the ordinary case.
				sameTrack := tracks[e.to] == tracks[n] || n.kind == leftOutNode
				if !onChain[e.to] && sameTrack && (best == nil || ways[e.to].compare(ways[best.to]) >= 0) {
					best = e
				}
			}
			if best != nil {
				best.straight, n = true, best.to
			}
		}
	}
}

func (w way) compare(other way) int { return cmp.Or(w.toEnd-other.toEnd, w.length-other.length) }

func waysAhead(nodes []*node, leaving map[*node][]*edge) map[*node]way {
	ways := make(map[*node]way, len(nodes))
	var measure func(*node) way
	measure = func(n *node) way {
		if known, ok := ways[n]; ok {
			return known
		}
		w := way{toEnd: -1}
		if n.kind == endNode || n.kind == leftOutNode && leaving[n] == nil {
			w.toEnd = 0
		}
		ways[n] = w
		for _, e := range leaving[n] {
			next := measure(e.to)
			w.length = max(w.length, next.length+1)
			if next.toEnd >= 0 {
				w.toEnd = max(w.toEnd, next.toEnd+1)
			}
		}
		if w.toEnd >= 0 && n.settings.isCall {
			w.toEnd++
		}
		ways[n] = w
		return w
	}
	for _, n := range nodes {
		measure(n)
	}
	return ways
}

// tracksOf names each node's track by its first node. That of the nodes after a failure is nil.
func tracksOf(inOrder []*node, arriving map[*node][]*edge) map[*node]*node {
	tracks := make(map[*node]*node, len(inOrder))
	for _, n := range inOrder {
		var track *node
		for _, e := range arriving[n] {
			switch from := tracks[e.from]; {
			case e.from.kind == forkNode, from != nil && track != nil && from != track:
				track = n
			case track == nil:
				track = from
			}
		}
		if track == nil && !n.standby && n.kind != leftOutNode && (n.isWork() || arriving[n] == nil) {
			track = n
		}
		tracks[n] = track
	}
	return tracks
}
