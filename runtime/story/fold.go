package story

import (
	"cmp"
	"maps"
	"slices"

	"github.com/graphc/graphc/runtime/event"
)

// Fold follows a run event by event. The zero value is ready for use.
//
// It keeps the sums of each node, and the visits, items and attempts that have
// not ended. It forgets the rest, so a long run costs no more memory than a short
// one. A caller that wants the past keeps what [Fold.Add] returns.
//
// It may begin in the middle of a history, as when a resumed run is watched. A
// visit is then known from its next event, without its Pass and Parent.
type Fold struct {
	walk *Walk
	// earlierGaps are the dead letters that the walks before this one left.
	earlierGaps []event.Failure
	nodes       map[string]*Node
	// open has the visits that may get more events, by id. One that has failed
	// stays open unless it fell back: a resume or its subgraph's retry takes it up.
	open map[int]*Visit
	// abandoned has, for each node, the worst visit that was still open when its
	// subgraph ended. That is enough to tell how the node was left.
	abandoned map[*Node]*Visit
	attempts  map[int]*Attempt // that are running, by id
	clocks    map[*Node]clock  // of the nodes that are under way
	change    Change           // by the event that is being added
}

// Change is what one event did. Only Walk is always set. Later events go on
// updating the values that it points to, and reuse its slices.
type Change struct {
	Walk  *Walk
	Visit *Visit
	Item  *Item
	// Attempts are those that started or ended. One event can cut off several.
	Attempts []*Attempt
	// Failure says that the visit, the item, or a model or tool has failed for good.
	Failure *event.Failure
	// Refused says that a person has refused a call of the tool with this label.
	Refused string
	// FellBack and Finished say that the visit took its Fallback or its Next.
	FellBack, Finished bool
	// Ended has the visits that stopped being under way: the visit itself, and any
	// that its subgraph still had, in no order.
	Ended []*Visit
}

// Add takes the run's next event. One of a type that it does not know only moves the time on.
func (f *Fold) Add(e *event.Event) Change {
	if f.walk == nil {
		f.beginWalk(e, 0)
	}
	if f.walk.Outcome != nil {
		f.bookTime(e.At) // nothing has run since the walk paused or ended
	}
	f.change = Change{Attempts: f.change.Attempts[:0], Ended: f.change.Ended[:0]}
	switch h := handlingOf(e.Type); {
	case h.run != nil:
		h.run(f, e)
	case h.visit != nil:
		f.walk.Latest = e.At
		f.change.Visit = f.visitOf(e)
		h.visit(f, f.change.Visit, e)
	}
	f.walk.Latest = e.At
	f.change.Walk = f.walk
	return f.change
}

// UnderWay returns the visits that are running or waiting, the oldest first.
func (f *Fold) UnderWay() []*Visit {
	var visits []*Visit
	for _, v := range f.open {
		if v.underWay && (v.ofFinally || !f.walk.InFinally) {
			visits = append(visits, v)
		}
	}
	slices.SortFunc(visits, func(a, b *Visit) int { return cmp.Compare(a.id, b.id) })
	return visits
}

func (f *Fold) beginWalk(first *event.Event, repair int) {
	if f.walk != nil && f.walk.Outcome != nil {
		f.earlierGaps = f.walk.Outcome.DeadLetters
	}
	f.walk = &Walk{Started: first.At, Repair: repair}
	f.nodes = map[string]*Node{}
	f.open = map[int]*Visit{}
	f.abandoned = map[*Node]*Visit{}
	f.attempts = map[int]*Attempt{}
	f.clocks = map[*Node]clock{}
}

// visitOf finds or opens the visit that an event is about.
func (f *Fold) visitOf(e *event.Event) *Visit {
	if v := f.open[e.Visit]; v != nil {
		return v
	}
	if a := f.attempts[e.AttemptID]; a != nil && a.cancelled {
		return a.Visit
	}
	n := f.nodes[e.Node]
	if n == nil {
		n = &Node{Name: e.Node, ofFinally: f.walk.InFinally}
		f.nodes[e.Node] = n
		f.walk.Nodes = append(f.walk.Nodes, n)
	}
	v := &Visit{Node: n, Pass: e.Pass, State: Running, id: e.Visit, ofFinally: f.walk.InFinally}
	if parent := f.open[e.Parent]; parent != nil {
		v.Parent, v.Call, v.parentIndex = parent, cmp.Or(e.Call, parent.Call), e.ParentIndex
		if parent.inside == nil {
			parent.inside = map[*Visit]bool{}
		}
		parent.inside[v] = true
	}
	f.open[e.Visit] = v
	return v
}

// itemOf finds or opens the item that an event is about, and puts it in the
// change. It returns nil for an event that is about no item.
func (f *Fold) itemOf(v *Visit, e *event.Event) *Item {
	if e.Index == nil {
		return nil
	}
	item := v.items[*e.Index]
	if item == nil {
		if v.items == nil {
			v.items = map[int]*Item{}
		}
		item = &Item{Index: *e.Index}
		v.items[item.Index] = item
	}
	f.change.Item = item
	return item
}

// close forgets a visit that has left along an edge.
func (f *Fold) close(v *Visit) {
	f.stopClock(v)
	delete(f.open, v.id)
	if v.Parent != nil {
		delete(v.Parent.inside, v)
	}
	f.abandonInside(v)
}

// abandonInside forgets the visits that a subgraph leaves open at its end.
func (f *Fold) abandonInside(v *Visit) {
	for inner := range v.inside {
		f.abandon(inner)
	}
}

func (f *Fold) abandon(v *Visit) {
	delete(f.open, v.id)
	delete(v.Parent.inside, v)
	switch {
	case v.cancelled:
		f.leaveCancelled(v)
	case v.failed:
		v.leaveAs(Failed)
		f.abandoned[v.Node] = v
	default:
		v.leaveAs(CutOff)
		f.abandoned[v.Node] = cmp.Or(f.abandoned[v.Node], v)
	}
	f.abandonInside(v)
}

// unfinished returns the visits that decide how their nodes are left if the walk ends here.
func (f *Fold) unfinished() []*Visit {
	return slices.AppendSeq(slices.Collect(maps.Values(f.open)), maps.Values(f.abandoned))
}

// cutOffAttempts ends the attempts that no event will end: those of a process
// that was killed, and those that a fork copied while they ran. They were last
// known to run at the event before.
func (f *Fold) cutOffAttempts() {
	for _, id := range slices.Sorted(maps.Keys(f.attempts)) {
		a := f.attempts[id]
		a.State, a.Ended = CutOff, f.walk.Latest
		if a.cancelled {
			a.State = Cancelled
		}
		f.change.Attempts = append(f.change.Attempts, a)
	}
	clear(f.attempts)
}
