package state

// A view is a linked list of the records that a node may see within one pass
// of one level, latest in canonical order first, down to the pass's base. Lists
// share their tails, and each cell keeps the values that it stands for once
// they are asked for.
//
// A node with one predecessor takes that list as it is. A merge walks its
// predecessors' lists from the top until one list contains the rest, and links
// the records that it passed on top of that one. So a merge costs as much as
// its branches wrote since they parted, and a node that was skipped or wrote
// nothing costs nothing. Linking a record to a tail that it already had gives
// the same cell again, which lets the merges of a layered graph converge.

import (
	"container/heap"
	"slices"
)

// View is what a node can see.
type View struct {
	record *Record
	rank   int // the writer's place in canonical order; -1 for the base
	tail   *View
	// jump skips down the list in the skew-binary pattern, which finds any
	// cell in logarithmic time.
	jump   *View
	depth  int
	values Values // zero until asked for
	queued bool
}

// Base is the view at the start of a pass.
func Base(values Values) *View {
	base := &View{rank: -1, values: values}
	base.jump = base
	return base
}

// With returns the view after a record, whose writer has the given place in
// canonical order.
func (v *View) With(record *Record, rank int) *View {
	for _, known := range [...]*View{record.own, record.merged} {
		if known != nil && known.tail == v {
			return known
		}
	}
	next := &View{record: record, rank: rank, tail: v, jump: v, depth: v.depth + 1}
	if v.depth-v.jump.depth == v.jump.depth-v.jump.jump.depth {
		next.jump = v.jump.jump
	}
	if record.own == nil {
		record.own = next
	} else {
		record.merged = next
	}
	return next
}

// WithKnown is With where the resulting values are at hand, as after a loop.
func (v *View) WithKnown(record *Record, rank int, values Values) *View {
	next := v.With(record, rank)
	next.values = values
	return next
}

// Continued returns the view in which v's writer has written more, whole being
// all that it wrote. Values that v has already built are built upon.
func (v *View) Continued(more, whole *Record) *View {
	next := v.tail.With(whole, v.rank)
	if v.values.table != nil {
		if values, err := v.values.apply(more); err == nil {
			next.values = values
		}
	}
	return next
}

// Forget lets go of a record's views, once its pass is over.
func (r *Record) Forget() {
	if r.own == nil {
		return
	}
	r.own, r.merged = nil, nil
	for _, part := range r.Parts {
		part.Forget()
	}
}

// Values reduces the view's writes.
func (v *View) Values() (Values, *ReducerError) {
	if v.values.table != nil {
		return v.values, nil
	}
	pending := make([]*View, 0, 4)
	known := v
	for ; known.values.table == nil; known = known.tail {
		pending = append(pending, known)
	}
	values := known.values
	for _, cell := range slices.Backward(pending) {
		var err *ReducerError
		if values, err = values.apply(cell.record); err != nil {
			return values, err
		}
		cell.values = values
	}
	return values, nil
}

func (v *View) endsWith(suffix *View) bool {
	for v.depth > suffix.depth {
		if v.jump.depth >= suffix.depth {
			v = v.jump
		} else {
			v = v.tail
		}
	}
	return v == suffix
}

// Merger joins the views of one pass. Its zero value is ready, and reusable.
type Merger struct {
	open   viewHeap
	passed []*View
}

// Add includes a view in the next Merge.
func (m *Merger) Add(view *View) {
	if !view.queued {
		view.queued = true
		heap.Push(&m.open, view)
	}
}

// Merge returns the view with the records of all those added, at least one.
func (m *Merger) Merge() *View {
	var merged *View
	for {
		merged = heap.Pop(&m.open).(*View)
		merged.queued = false
		if !slices.ContainsFunc(m.open, func(other *View) bool { return !merged.endsWith(other) }) {
			break
		}
		m.passed = append(m.passed, merged)
		m.Add(merged.tail)
	}
	for _, other := range m.open {
		other.queued = false
	}
	for _, cell := range slices.Backward(m.passed) {
		if cell.rank > merged.rank { // a record may stand in several of the lists
			merged = merged.With(cell.record, cell.rank)
		}
	}
	m.open, m.passed = m.open[:0], m.passed[:0]
	return merged
}

// viewHeap has the latest view on top.
type viewHeap []*View

func (h viewHeap) Len() int           { return len(h) }
func (h viewHeap) Less(i, j int) bool { return h[i].rank > h[j].rank }
func (h viewHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *viewHeap) Push(view any)     { *h = append(*h, view.(*View)) }

func (h *viewHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
