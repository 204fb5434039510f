package flow

import (
	"math/bits"
	"slices"
)

// path walks back from a hole. It prefers a way through a node that tried to
// write the key, since that is where the author expected it to be written.
func (u *unsetter) path(node, bit int) []int {
	var path []int
	for node != u.Start && len(path) < MaxPath {
		best := u.wayIn(node, bit, path)
		if best == None {
			break
		}
		path, node = append(path, best), u.Choices[best].From
	}
	slices.Reverse(path)
	return path
}

// wayIn returns the best choice into a node that is not on the path yet. The
// edges into a wide merge are ranked once for the whole block of keys.
func (u *unsetter) wayIn(node, bit int, path []int) int {
	const wide = 16
	if node == None || len(u.In[node]) > wide {
		if u.waysIn[node] == nil {
			ways := u.rankWaysIn(node, allKeys, nil)
			u.waysIn[node] = &ways
		}
		if best := u.waysIn[node][bit]; !slices.Contains(path, best) {
			return best
		}
	}
	return u.rankWaysIn(node, 1<<bit, path)[bit]
}

// rankWaysIn finds the first of the best choices for each of the keys, or None.
func (u *unsetter) rankWaysIn(node int, keys uint64, taken []int) (best [64]int) {
	for bit := range best {
		best[bit] = None
	}
	var reached [4]uint64 // by score: the keys that have a choice at least so good
	offer := func(c, score int, open uint64) {
		for better := open &^ reached[score]; better != 0; better &= better - 1 {
			best[bits.TrailingZeros64(better)] = c
		}
		for lower := range score + 1 {
			reached[lower] |= open
		}
	}
	consider := func(c int, open uint64) {
		if open &= keys; open == 0 || slices.Contains(taken, c) {
			return
		}
		from, score := u.Choices[c].From, 0
		if node == None || !u.Repeats(from, node) {
			score = 2
		}
		offer(c, score+1, open&u.missedAfter(from))
		offer(c, score, open)
	}
	if node != None {
		for _, c := range u.In[node] {
			consider(c, u.along(c, node))
		}
		return best
	}
	for c, choice := range u.Choices {
		if len(choice.To) == 0 && u.Reached(choice.From) && !u.InFinally(choice.From) {
			consider(c, u.at(choice.From)&u.spared(c))
		}
	}
	return best
}
