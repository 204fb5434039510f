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
	for _, v := range f.open {
		if !v.ofFinally {
			continue
		}
		f.stopClock(v)
		delete(f.open, v.id)
		if v.State != Failed && v.State != Skipped {
			v.State, v.Node.State = CutOff, CutOff
		}
	}
}

// dropEarlierGaps takes back the dead letters that a resume has made void: those
// from the `finally` of an earlier end. Only an outcome tells which are left.
func (w *Walk) dropEarlierGaps() {
	status := w.Outcome.Status
	finished := status == event.Completed || status == event.Degraded
	if w.Resumes == 0 || (w.Repair > 0 && !finished) { // such a repair may still have the gaps from before it
		return
	}
	left := map[string]int{}
	for _, gap := range w.Outcome.DeadLetters {
		if left[gap.Node]++; gap.Source != gap.Node {
			left[gap.Source]++
		}
	}
	for _, n := range w.Nodes {
		if !finished && !n.ofFinally {
			continue
		}
		if n.DeadLetters = min(n.DeadLetters, left[n.Name]); n.DeadLetters == 0 && n.State == DeadLettered {
			n.State = Failed // the latest `finally` did not come to it
		}
	}
}

// graphRestarted forgets the visits that a graph had left open, since new ones take their place.
func graphRestarted(f *Fold, e *event.Event) {
	f.walk.Latest = e.At
	if e.Node == "" {
		for _, v := range f.open {
			f.supersede(v)
		}
		clear(f.abandoned)
		return
	}
	around := f.open[e.Visit]
	if around == nil { // it started before the fold did
		return
	}
	for v := range around.inside {
		sameItem := e.Index == nil || v.parentIndex == nil || *v.parentIndex == *e.Index
		if sameItem && (e.Call == 0 || v.Call == e.Call) {
			f.supersede(v)
		}
	}
}

// supersede forgets a visit and those inside it. Unless its node runs again, it stays as it was left.
func (f *Fold) supersede(v *Visit) {
	for inner := range v.inside {
		f.supersede(inner)
	}
	f.close(v)
	if v.State == Running || v.State == Waiting {
		v.State = CutOff
	}
	if n := v.Node; f.clocks[n].visits == 0 && (n.State == Running || n.State == Waiting) {
		n.State = CutOff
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
