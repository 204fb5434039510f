package story

import "time"

// clock times the visits of one node. They overlap in the subgraphs of a
// `foreach`, and the time that they share counts once.
type clock struct {
	since  time.Time
	visits int
}

// startClock puts a visit under way, and with it the `graph` nodes around it.
func (f *Fold) startClock(v *Visit) {
	for ; v != nil && !v.underWay; v = v.Parent {
		v.underWay = true
		v.State, v.Since, v.Doing = Running, f.walk.Latest, Activity{}
		c := f.clocks[v.Node]
		if c.visits == 0 {
			c.since = f.walk.Latest
		}
		c.visits++
		f.clocks[v.Node] = c
	}
}

// stopClock also reaches what a subgraph had under way.
func (f *Fold) stopClock(v *Visit) {
	if !v.underWay {
		return
	}
	v.underWay = false
	f.change.Ended = append(f.change.Ended, v)
	c := f.clocks[v.Node]
	c.visits--
	if c.visits > 0 {
		f.clocks[v.Node] = c
	} else {
		v.Node.Took += f.walk.Latest.Sub(c.since)
		delete(f.clocks, v.Node)
	}
	for inner := range v.inside {
		if inner.underWay {
			inner.leaveAs(CutOff)
		}
		f.stopClock(inner)
	}
}

// bookTime adds the time up to the latest event to the nodes that are under
// way. Their clocks count on from next.
func (f *Fold) bookTime(next time.Time) {
	for n, c := range f.clocks {
		n.Took += max(f.walk.Latest.Sub(c.since), 0) // a second call for one event adds nothing
		c.since = next
		f.clocks[n] = c
	}
}
