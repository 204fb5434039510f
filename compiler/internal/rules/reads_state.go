package rules

// The state at one point of a graph is a tree with a leaf for each key. A write copies
// one path of it, and a merge looks only at the parts in which two trees differ. So
// the work grows with the writes, and not with nodes times keys.

// A keyTree is never changed. Nil is a state in which every key is the zero datum.
type keyTree struct {
	halves [2]*keyTree
	// value is the key's in a leaf. Elsewhere it is that of all the keys below, once it is asked for.
	value datum
}

func (t *keyTree) half(i int) *keyTree {
	if t == nil {
		return nil
	}
	return t.halves[i]
}

func (t *keyTree) isLeaf() bool { return t.halves == [2]*keyTree{} }

// get takes the tree's height, since the bits of a key spell the way to its leaf.
func (t *keyTree) get(height, key int) datum {
	for ; height > 0; height-- {
		t = t.half(key >> (height - 1) & 1)
	}
	if t == nil {
		return 0
	}
	return t.value
}

func (t *keyTree) with(height, key int, value datum) *keyTree {
	if height == 0 {
		if value == 0 {
			return nil
		}
		return &keyTree{value: value}
	}
	halves, side := [2]*keyTree{t.half(0), t.half(1)}, key>>(height-1)&1
	changed := halves[side].with(height-1, key, value)
	if changed == halves[side] {
		return t
	}
	if halves[side] = changed; halves == [2]*keyTree{} {
		return nil
	}
	return &keyTree{halves: halves}
}

// whole is the value of all of a state.
func (r *readGraph) whole(t *keyTree) datum {
	if t == nil {
		return 0
	}
	if t.value == 0 {
		t.value = r.join(r.whole(t.halves[0]), r.whole(t.halves[1]))
	}
	return t.value
}

// A keyMerge is a state that may be any of several. The zero keyMerge has none yet.
type keyMerge struct {
	all *keyTree
	// last is the latest that was added. The next is usually much like it, though all is not.
	last *keyTree
}

func (r *readGraph) merge(m keyMerge, state *keyTree) keyMerge {
	return keyMerge{r.unite(m.all, m.last, state), state}
}

// unite adds next to all, which holds last already.
func (r *readGraph) unite(all, last, next *keyTree) *keyTree {
	switch {
	case next == nil || next == last || next == all:
		return all
	case all == nil:
		return next
	case all.isLeaf():
		return &keyTree{value: r.join(all.value, next.value)}
	}
	var halves [2]*keyTree
	for i := range halves {
		halves[i] = r.unite(all.halves[i], last.half(i), next.halves[i])
	}
	switch halves {
	case next.halves:
		return next
	case all.halves:
		return all
	}
	return &keyTree{halves: halves}
}
