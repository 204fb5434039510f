// Package story folds a run's events into what happened.
//
// A run is one or more walks through its plan: the run itself, then each repair.
// A visit is one run of a node in a walk. Under `foreach` it has items. An
// attempt is one try at the action of a visit or an item.
//
// A [Fold] takes events one at a time and gives visits, items and attempts.
// [Tell] and [Overlay] sum up a whole history for each node.
package story

import (
	"iter"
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
	// Repair counts the repairs that the fold has seen, up to this one.
	Repair int
	// Stopping says that a stop was asked for, and the run has not been resumed since.
	Stopping bool
	// InFinally says that the rest has ended, and the main graph's `finally` is under way.
	InFinally bool
}

// State is how a node, a visit or an attempt stands. Of a node's several runs,
// one that has not ended well counts first.
type State string

// Skipped means that the node's `if` was false. CutOff means that the run
// stopped or failed while the node or the attempt was under way. Cancelled
// means that it was not needed: the node around it had `enough`.
const (
	Running      State = "running"
	Waiting      State = "waiting"
	Succeeded    State = "succeeded"
	Skipped      State = "skipped"
	Failed       State = "failed"
	FellBack     State = "fell back"
	DeadLettered State = "dead letter"
	CutOff       State = "cut off"
	Cancelled    State = "cancelled"
)

// Node sums up the runs of one node in a walk, over all its passes and items.
type Node struct {
	Name  string // "node/child" inside a subgraph
	State State
	Runs  int
	Items int // that succeeded or failed
	// CancelledItems were under way when the node had `enough`.
	CancelledItems int
	// Attempts counts those that ended, of which Faults failed. Reused counts the
	// outcomes that a repair took from before.
	Attempts, Faults, Retries, Reused int
	Failures, DeadLetters             int
	Questions                         int // that it asked
	// Took is the time during which any of its runs was under way, pauses aside.
	// A [Fold] adds to it when the last of them ends, and when the walk does.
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

	causesDiffer bool  // of its failed attempts
	settled      State // how the latest run that left along an edge did so
	ofFinally    bool  // it is in the main graph's `finally`, or in a subgraph of that
}

// Part sums up a node's attempts at one model, tool or MCP server.
type Part struct {
	Label            string
	Attempts, Faults int
	Failures         int          // how often it failed for good while the node went on
	Fault            *event.Fault // the latest
	// Calls counts those of a tool that makes no attempt: a `graph`, `result` or `exit`.
	Calls int
	// Asked counts the calls that needed approval. The rest of them still wait, or were cut off.
	Asked, Approved, Refused int
}

// LostAModel reports whether the node went on to a fallback model.
func (n *Node) LostAModel() bool {
	return slices.ContainsFunc(n.Parts, func(p *Part) bool {
		return p.Failures > 0 && !strings.HasPrefix(p.Label, sched.ToolLabel) && !strings.HasPrefix(p.Label, sched.ServerLabel)
	})
}

// Tell returns the walks of a run, from its whole history.
func Tell(events []event.Event) []*Walk {
	walks, _ := TellEach(each(events)) // a slice has no error
	return walks
}

// TellEach is [Tell] for a history that is read one event at a time. It ends at the first error.
func TellEach(events iter.Seq2[event.Event, error]) ([]*Walk, error) {
	var walks []*Walk
	var f Fold
	for e, err := range events {
		if err != nil {
			return nil, err
		}
		if walk := f.Add(&e).Walk; len(walks) == 0 || walk != walks[len(walks)-1] {
			walks = append(walks, walk)
		}
	}
	if f.walk != nil {
		f.bookTime(f.walk.Latest)
	}
	return walks, nil
}

func each(events []event.Event) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		for i := range events {
			if !yield(events[i], nil) {
				return
			}
		}
	}
}

// healed lists the sources that have fewer dead letters than before.
func healed(before, after []event.Failure) []string {
	open := map[string]int{}
	for _, gap := range after {
		open[gap.Source]++
	}
	var sources []string
	for _, gap := range before {
		open[gap.Source]--
		if open[gap.Source] == -1 {
			sources = append(sources, gap.Source)
		}
	}
	return sources
}

// part finds or adds the sums of a model or tool.
func (n *Node) part(label string) *Part {
	for _, p := range n.Parts {
		if p.Label == label {
			return p
		}
	}
	p := &Part{Label: label}
	n.Parts = append(n.Parts, p)
	return p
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
