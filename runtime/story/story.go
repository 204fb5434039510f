// Package story folds a run's events into what happened to each node.
package story

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// Walk is one way through a plan: the run itself, or one repair of it.
type Walk struct {
	Started time.Time
	Latest  time.Time      // the time of its last event
	Outcome *event.Outcome // nil while it goes on
	Resumes int
	// ForkedFrom is the id of the run that this one was copied from, in this walk.
	ForkedFrom string
	Nodes      []*Node // in the order in which they first started
	// Healed has the sources whose dead letters this repair has made good.
	Healed []string
}

// State is how a node stands. Of several runs, one that has not ended well counts first.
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
	Questions                         int // that it asked
	// Took is the time during which any of its runs was under way, pauses aside.
	Took time.Duration
	// Parts are the models and tools of an `llm` node, in the order of their first use.
	Parts []*Part
	// Fault is the latest failed attempt's, and Label names its model or tool.
	Fault   *event.Fault
	Label   string
	Failure *event.Failure // the latest
	Codes   []event.Code   // of all its failures, each once
	// Lapse is the latest model or tool that failed for good while the node went on.
	Lapse *event.Failure
	// Next and Fallback have the targets that it went on to.
	Next, Fallback []string
}

// Part sums up a node's attempts at one model, tool or MCP server.
type Part struct {
	Label            string
	Attempts, Faults int
	Failures         int          // how often it failed for good while the node went on
	Fault            *event.Fault // the latest
}

// LostAModel reports whether the node went on to a fallback model.
func (n *Node) LostAModel() bool {
	return slices.ContainsFunc(n.Parts, func(p *Part) bool {
		return p.Failures > 0 && !strings.HasPrefix(p.Label, sched.ToolLabel) && !strings.HasPrefix(p.Label, sched.ServerLabel)
	})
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
	if t != nil {
		t.windClocks(t.Latest)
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

// take reports whether the event ends the node's run.
func (n *Node) take(e *event.Event) (ended bool) {
	if e.Label != "" {
		n.takePart(e)
	}
	switch e.Type {
	case event.NodeStarted, event.AttemptStarted:
		n.State = Running
	case event.WaitStarted:
		n.State = Waiting
	case event.Interrupted:
		n.State, n.Questions = Waiting, n.Questions+1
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
		if !slices.Contains(n.Codes, e.Failure.Code) {
			n.Codes = append(n.Codes, e.Failure.Code)
		}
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

func (n *Node) takePart(e *event.Event) {
	if e.Type != event.AttemptSucceeded && e.Type != event.AttemptFailed && e.Type != event.PartFailed {
		return
	}
	at := slices.IndexFunc(n.Parts, func(p *Part) bool { return p.Label == e.Label })
	if at < 0 {
		at, n.Parts = len(n.Parts), append(n.Parts, &Part{Label: e.Label})
	}
	switch p := n.Parts[at]; e.Type {
	case event.AttemptSucceeded:
		p.Attempts++
	case event.AttemptFailed:
		p.Attempts, p.Faults, p.Fault = p.Attempts+1, p.Faults+1, e.Fault
	default: // perhaps with no attempt, as for media that a model cannot take
		p.Failures, p.Fault = p.Failures+1, cmp.Or(p.Fault, &event.Fault{Code: e.Failure.Code, Message: e.Failure.Message})
	}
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
