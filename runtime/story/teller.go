package story

import (
	"time"

	"github.com/graphc/graphc/runtime/event"
)

// teller follows the runs of nodes through one walk.
type teller struct {
	*Walk
	nodes  map[string]*Node
	open   map[int]*visit
	clocks map[*Node]*clock // of the nodes that are under way
}

func newTeller(started time.Time) *teller {
	return &teller{Walk: &Walk{Started: started}, nodes: map[string]*Node{}, open: map[int]*visit{}, clocks: map[*Node]*clock{}}
}

// visit is a run of a node that has not ended. One that has failed stays open
// unless it fell back, since a resume or its subgraph's retry takes it up again.
type visit struct {
	node   *Node
	parent *visit
	inside map[*visit]bool
	timed  bool
	failed bool // it, or one of its items
}

// clock times the runs of one node, which overlap in the subgraphs of a `foreach`.
type clock struct {
	since  time.Time
	visits int
}

func (t *teller) take(e *event.Event) {
	if t.Outcome != nil || e.Type == event.RunResumed || e.Type == event.RunForked {
		t.windClocks(e.At) // nothing has run since the event before
	}
	t.Latest = e.At
	switch e.Type {
	case event.RunResumed:
		t.Resumes, t.Outcome = t.Resumes+1, nil
		for n := range t.clocks {
			if n.State == CutOff {
				n.State = Running
			}
		}
	case event.RunForked:
		t.ForkedFrom = e.Label
	case event.RunFinished:
		t.finish(e.Outcome)
	}
	if e.Node != "" {
		t.takeNode(e)
	}
}

func (t *teller) takeNode(e *event.Event) {
	n := t.nodes[e.Node]
	if n == nil {
		n = &Node{Name: e.Node}
		t.nodes[e.Node], t.Nodes = n, append(t.Nodes, n)
	}
	v := t.open[e.Visit]
	if v == nil && e.Type == event.NodeStarted {
		v = t.begin(n, e)
	}
	ended := n.take(e)
	switch {
	case v == nil:
	case ended:
		t.stopTiming(v)
		if delete(t.open, e.Visit); v.parent != nil {
			delete(v.parent.inside, v)
		}
		if n.State == Succeeded && t.clocks[n] != nil {
			n.State = Running // for another item of the subgraph around it
		}
	case e.Type == event.NodeFailed && e.Index == nil, e.Type == event.FellBack:
		v.failed = true
		t.stopTiming(v)
	case e.Type == event.NodeFailed:
		v.failed = true
	case e.Type != event.DeadLettered:
		v.failed = v.failed && v.timed
		t.startTiming(v)
		for around := v.parent; n.State == Waiting && around != nil; around = around.parent {
			around.node.State = Waiting
		}
	}
}

func (t *teller) begin(n *Node, e *event.Event) *visit {
	v := &visit{node: n, parent: t.open[e.Parent]}
	if v.parent != nil {
		if v.parent.inside == nil {
			v.parent.inside = map[*visit]bool{}
		}
		v.parent.inside[v] = true
	}
	n.Runs++
	t.open[e.Visit] = v
	return v
}

// finish says of each node with an open run how that was left.
func (t *teller) finish(outcome *event.Outcome) {
	t.Outcome = outcome
	t.windClocks(t.Latest)
	for _, v := range t.open {
		v.node.State = CutOff
	}
	for _, v := range t.open {
		if v.timed && outcome.Status == event.Paused {
			v.node.State = Waiting
		}
	}
	for _, v := range t.open {
		blamed := outcome.Error != nil && outcome.Error.Node == v.node.Name
		if blamed || (v.failed && (!v.timed || outcome.Status == event.Failed)) {
			v.node.State = Failed
		}
	}
}

func (t *teller) startTiming(v *visit) {
	for ; v != nil && !v.timed; v = v.parent {
		if t.clocks[v.node] == nil {
			t.clocks[v.node] = &clock{since: t.Latest}
		}
		v.timed = true
		t.clocks[v.node].visits++
	}
}

// stopTiming also reaches what a subgraph had under way.
func (t *teller) stopTiming(v *visit) {
	if !v.timed {
		return
	}
	v.timed = false
	c := t.clocks[v.node]
	if c.visits--; c.visits == 0 {
		v.node.Took += t.Latest.Sub(c.since)
		delete(t.clocks, v.node)
	}
	for inner := range v.inside {
		t.stopTiming(inner)
	}
}

// windClocks books the time up to the latest event, and counts on from next.
func (t *teller) windClocks(next time.Time) {
	for n, c := range t.clocks {
		n.Took += t.Latest.Sub(c.since)
		c.since = next
	}
}
