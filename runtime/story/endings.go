package story

// What `finally` and `enough` leave unfinished.

import (
	"cmp"

	"github.com/graphc/graphc/runtime/event"
)

// finallyStarted cuts off what the rest still had under way. A subgraph's
// `finally` needs nothing: it is told by its nodes.
func finallyStarted(f *Fold, e *event.Event) {
	if e.Node != "" {
		return
	}
	f.walk.InFinally = true
	for _, v := range f.open {
		if !v.underWay {
			continue
		}
		v.leaveAs(CutOff)
		if v.Node.State == Running || v.Node.State == Waiting {
			v.Node.State = CutOff
		}
	}
}

// finallyFinished forgets the visits of a `finally` that was cut short, since the next one starts anew.
func finallyFinished(f *Fold, e *event.Event) {
	if e.Node != "" {
		return
	}
	f.walk.InFinally, f.walk.Latest = false, e.At
	f.leftOvers = map[*Node][]*Visit{}
	for _, v := range f.open {
		if !v.ofFinally {
			v.leftOver = true
			f.leftOvers[v.Node] = append(f.leftOvers[v.Node], v)
			continue
		}
		f.stopClock(v)
		delete(f.open, v.id)
		if v.State != Failed && v.State != Skipped {
			v.State, v.Node.State = CutOff, CutOff
		}
	}
}

// forgetLeftOvers is for a node that starts. After `undoes`, a resume walks the
// plan again, and new visits take the place of those that were left open.
func (f *Fold) forgetLeftOvers(n *Node) {
	for _, v := range f.leftOvers[n] {
		if v.leftOver {
			f.close(v)
		}
	}
	delete(f.leftOvers, n)
	if v := f.abandoned[n]; v != nil && v.leftOver {
		delete(f.abandoned, n)
	}
}

// itemCancelled comes when the winners have ended, so all that the visit still has under way is cancelled.
func itemCancelled(f *Fold, v *Visit, e *event.Event) {
	item := f.itemOf(v, e)
	item.Ended, item.Cancelled = true, true
	delete(v.items, item.Index)
	v.CancelledItems++
	v.Node.CancelledItems++
	if v.CancelledItems > 1 {
		return
	}
	v.cancelInside()
	for _, a := range f.attempts {
		a.cancelled = a.cancelled || a.Visit == v || a.Visit.cancelled
	}
}

func (v *Visit) cancelInside() {
	for inner := range v.inside {
		inner.cancelled = !inner.failed
		inner.cancelInside()
	}
}

// leaveCancelled lets another item's run of the node count for the node.
func (f *Fold) leaveCancelled(v *Visit) {
	v.leaveAs(Cancelled)
	if n := v.Node; f.clocks[n].visits == 0 && (n.State == Running || n.State == Waiting) {
		n.State = cmp.Or(n.settled, Cancelled)
	}
}
