package sched

// Placement is what events leave out about a node's work: which value an item has,
// and for which item a subgraph runs. A replay can tell it.
type Placement struct {
	After int64 // the sequence number of the event before it
	Visit int
	Index int // of the item, or -1
	Item  any
	// Inner is a visit that starts in the subgraph of this work. If it is 0, the
	// work itself starts, or starts again after a failure.
	Inner int
}

func (m *Machine) place(j *job, inner int) {
	if m.onPlacement != nil {
		m.onPlacement(Placement{After: m.seq, Visit: j.visit.id, Index: j.index, Item: j.item, Inner: inner})
	}
}
