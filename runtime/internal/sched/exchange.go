package sched

// A journal keeps replies and no requests. Reading it again brings them together.

import (
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
)

// Request is an attempt, a question, or an action that a rerun spares.
type Request struct {
	Seq     int64  // of its AttemptStarted, Interrupted or OutcomeReused
	Path    string // of its node or tool
	Address string // the same in every run of the plan, and for each of a call's attempts
	ID      string // of its attempt or question; empty if it was spared
	Kind    plan.ActionKind
	Value   any
	Reused  *event.Reusable // nil unless it was spared
}

// Observe has the machine tell of each request, just after its event.
func (m *Machine) Observe(observer func(Request)) { m.observer = observer }

// observe is only for a machine with an observer.
func (m *Machine) observe(o *order, r Request) {
	r.Seq, r.Path, r.Address = m.seq, o.path(), o.job.address()+"\x00"+o.part
	m.observer(r)
}

// Exchange is a request with what came of it.
type Exchange struct {
	Request
	Start *event.Event
	End   *event.Event // the end of the attempt, or the answer; nil if there is none
}

// Exchanges is [Restore] that also gives all the requests, in the order in which they were made.
func Exchanges(program *Program, runID string, journal []event.Event) (*Machine, []Exchange, *event.Error) {
	var requests []Request
	m, err := Restore(program, runID, journal, RestoreOptions{OnRequest: func(r Request) { requests = append(requests, r) }})
	if err != nil {
		return nil, nil, err
	}
	ends, answers := map[int]*event.Event{}, map[string]*event.Event{}
	for i := range journal {
		switch e := &journal[i]; e.Type {
		case event.AttemptSucceeded, event.AttemptFailed, event.AttemptLost:
			ends[e.AttemptID] = e
		case event.Answered:
			answers[e.Interrupt.ID] = e
		}
	}
	exchanges := make([]Exchange, len(requests))
	for i, r := range requests {
		start := &journal[r.Seq-1]
		exchanges[i] = Exchange{Request: r, Start: start, End: ends[start.AttemptID]}
		if start.Type == event.Interrupted {
			exchanges[i].End = answers[start.Interrupt.ID]
		}
	}
	return m, exchanges, nil
}
