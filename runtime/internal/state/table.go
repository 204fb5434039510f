package state

// table maps a key's index to its slot. It is a persistent trie: a write copies
// one short path, so a chain of n nodes over n keys does not copy n² slots.
type table struct {
	slots [fanout]*slot
	below *[fanout]*table
}

const fanout = 8

func (t *table) get(key int) *slot {
	for ; key >= fanout; key = key/fanout - 1 {
		if t.below == nil || t.below[key%fanout] == nil {
			return nil
		}
		t = t.below[key%fanout]
	}
	return t.slots[key]
}

func (t *table) with(key int, value *slot) *table {
	changed := new(table)
	if t != nil {
		*changed = *t
	}
	if key < fanout {
		changed.slots[key] = value
		return changed
	}
	below := new([fanout]*table)
	if changed.below != nil {
		*below = *changed.below
	}
	below[key%fanout] = below[key%fanout].with(key/fanout-1, value)
	changed.below = below
	return changed
}
