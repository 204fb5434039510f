// Package story folds a run's events into what happened to each node.
package story

import (
	"slices"
	"time"

	"github.com/graphc/graphc/runtime/event"
)

// Walk is one way through a plan: the run itself, or one repair of it.
type Walk struct {
	Started time.Time
	Latest  time.Time      // the time of its last event
	Outcome *event.Outcome // nil while it goes on
	Resumes int
	Nodes   []*Node // in the order in which they first started
	// Healed has the sources whose dead letters this repair has made good.
	Healed []string
}

// State is how a node's latest run stands.
type State string

// Skipped means that the node's `if` was false. CutOff means that the run
// stopped or failed while the node was under way.
const (
	Running      State = "running"
	Waiting      State = "waiting"
	Succeeded    State = "succeeded"
	Skipped      State = "skipped"
	Failed       State = "failed"
	FellBack     State = "fell back"
	DeadLettered State = "dead letter"
	CutOff       State = "cut off"
)

// Node sums up the runs of one node in a walk, over all its passes and items.
type Node struct {
	Name  string // "node/child" inside a subgraph
	State State
	Runs  int
	Items int // that succeeded or failed
	// Attempts counts those that ended, of which Faults failed. Reused counts the
	// outcomes that a repair took from before.
	Attempts, Faults, Retries, Reused int
	Failures, DeadLetters             int
	Took                              time.Duration
	// Fault is the latest failed attempt's, and Label names its model or tool.
	Fault   *event.Fault
	Label   string
	Failure *event.Failure // the latest
	// Lapse is the latest model or tool that failed for good while the node went on.
	Lapse *event.Failure
	// Next and Fallback have the targets that it went on to.
	Next, Fallback []string
}

// Tell returns the walks of a run, from its whole history.
func Tell(events []event.Event) []*Walk {
	var walks []*Walk
	var t *teller
	for i := range events {
		e := &events[i]
		if t == nil || e.Type == event.RepairStarted {
			t = newTeller(e.At)
			walks = append(walks, t.Walk)
		}
		t.take(e)
	}
	var gaps []event.Failure
	for _, w := range walks {
		if w.Outcome != nil {
			w.Healed, gaps = healed(gaps, w.Outcome.DeadLetters), w.Outcome.DeadLetters
		}
	}
	return walks
}

func healed(before, after []event.Failure) []string {
	open := map[string]int{}
	for _, gap := range after {
		open[gap.Source]++
	}
	var sources []string
	for _, gap := range before {
		if open[gap.Source]--; open[gap.Source] == -1 {
			sources = append(sources, gap.Source)
		}
	}
	return sources
}

type teller struct {
	*Walk
	nodes map[string]*Node
	open  map[int]openVisit
}

func newTeller(started time.Time) *teller {
	return &teller{Walk: &Walk{Started: started}, nodes: map[string]*Node{}, open: map[int]openVisit{}}
}

// openVisit is a run of a node that is under way, since its latest event.
type openVisit struct {
	node   *Node
	since  time.Time
	parent int
}

func (t *teller) take(e *event.Event) {
	t.Latest = e.At
	switch e.Type {
	case event.RunResumed:
		t.Resumes, t.Outcome = t.Resumes+1, nil
		for id, v := range t.open { // the time between does not count
			t.open[id] = openVisit{v.node, e.At, v.parent}
		}
	case event.RunFinished:
		t.Outcome = e.Outcome
		for id, v := range t.open {
			t.spend(id, e.At)
			if v.node.State == Running || (v.node.State == Waiting && e.Outcome.Status != event.Paused) {
				v.node.State = CutOff
			}
		}
	}
	if e.Node == "" {
		return
	}
	n := t.nodes[e.Node]
	if n == nil {
		n = &Node{Name: e.Node}
		t.nodes[e.Node], t.Nodes = n, append(t.Nodes, n)
	}
	if _, open := t.open[e.Visit]; !open && e.Type == event.NodeStarted {
		n.Runs++
		t.open[e.Visit] = openVisit{n, e.At, e.Parent}
	}
	t.spend(e.Visit, e.At)
	if n.take(e) {
		delete(t.open, e.Visit)
	}
	for id := e.Visit; n.State == Waiting && t.open[id].parent != 0; id = t.open[id].parent {
		if around, open := t.open[t.open[id].parent]; open {
			around.node.State = Waiting
		}
	}
}

func (t *teller) spend(visit int, now time.Time) {
	if v, open := t.open[visit]; open {
		v.node.Took += now.Sub(v.since)
		t.open[visit] = openVisit{v.node, now, v.parent}
	}
}

// take reports whether the event ends the node's run.
func (n *Node) take(e *event.Event) (ended bool) {
	switch e.Type {
	case event.NodeStarted, event.AttemptStarted:
		n.State = Running
	case event.WaitStarted, event.Interrupted:
		n.State = Waiting
	case event.AttemptSucceeded:
		n.Attempts++
	case event.AttemptFailed:
		n.Attempts, n.Faults, n.Fault, n.Label = n.Attempts+1, n.Faults+1, e.Fault, e.Label
	case event.PartFailed:
		n.Lapse = e.Failure
	case event.RetryScheduled:
		n.Retries++
	case event.OutcomeReused:
		n.Reused++
	case event.ItemFinished:
		n.Items++
	case event.NodeFailed:
		if n.State, n.Failures, n.Failure = Failed, n.Failures+1, e.Failure; e.Index != nil {
			n.Items++
		}
	case event.FellBack:
		if n.Fallback = withAll(n.Fallback, e.Next); slices.Equal(e.Next, []string{"fail"}) {
			n.State = Failed
		} else {
			n.State = FellBack
		}
		return n.State == FellBack && !slices.Equal(e.Next, []string{"dead_letter"})
	case event.DeadLettered:
		n.State, n.DeadLetters = DeadLettered, n.DeadLetters+1
	case event.NodeFinished:
		switch n.Next = withAll(n.Next, e.Next); {
		case e.Skipped:
			n.State = Skipped
		case n.State != DeadLettered:
			n.State = Succeeded
		}
		return true
	}
	return false
}

func withAll(names, more []string) []string {
	if len(names) == 0 {
		return slices.Clone(more)
	}
	if slices.Equal(names, more) {
		return names
	}
	for _, name := range more {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
