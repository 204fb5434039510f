package sched

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/state"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// subgraph is the `graph` action. Trying it again wakes the child where it
// failed, so that an action that finished inside it is never repeated. Only a
// child that reached its end, with outputs that were turned down, starts over.
// One whose `finally` has undone something is walked again, with outcomes reused.
type subgraph struct {
	order
	graph    *graph
	inputs   map[string]any
	child    *frame
	active   bool // the child has not been heard from since it was started or woken
	starts   int
	attempts int
	limit    *budget
	backoff  sleep
	entries  state.Record // the child's failures and dead letters, once it has ended
}

func newSubgraph(o order, g *graph, inputs any) (operation, error) {
	given, ok := inputs.(map[string]any)
	if !ok && inputs != nil {
		return nil, fmt.Errorf("`inputs` is %s, not an object", jsonvalue.Describe(inputs))
	}
	return &subgraph{order: o, graph: g, inputs: given}, nil
}

func (s *subgraph) start(m *Machine) {
	s.attempts = 0
	s.attempt(m)
}

// cancel suspends the child, as its timeout would, and never wakes it.
func (s *subgraph) cancel(m *Machine) {
	s.cancelled = true
	s.backoff.cancel(m)
	if s.active {
		s.suspendChild(m)
	}
	if s.child != nil && s.graph.hasEnding && s.child.ending == nil {
		s.child.end(m, event.Stopped, nil, nil)
	}
	s.setUnfinished(false)
}

// suspendChild cuts off what the child still does, and keeps its entries.
func (s *subgraph) suspendChild(m *Machine) {
	s.active = false
	s.frame().untrack(s.child)
	s.child.suspend(m)
	s.keepEntries()
}

func (s *subgraph) keepEntries() {
	s.entries = state.Record{}
	s.adopt(&s.entries)
}

// setUnfinished says whether the child must be ended if the frame around it is.
func (s *subgraph) setUnfinished(unfinished bool) {
	if !s.graph.hasEnding {
		return
	}
	f := s.frame()
	f.unfinished = slices.DeleteFunc(f.unfinished, func(other *subgraph) bool { return other == s })
	if unfinished {
		f.unfinished = append(f.unfinished, s)
	}
}

// endWithParent ends the child of a frame that has ended. If that frame goes on, so does the child.
func (s *subgraph) endWithParent(m *Machine) {
	if s.active {
		s.suspendChild(m)
		s.frame().parks(taskFunc(s.goOn))
	}
	if s.child.ending == nil {
		s.child.end(m, event.Stopped, nil, func(*Machine) { s.keepEntries() })
	}
}

func (s *subgraph) attempt(m *Machine) {
	if s.child != nil {
		if s.limit != nil {
			s.limit.left = s.limit.whole
		}
		s.goOn(m)
		return
	}
	inputs, err := s.graph.checkInputs(s.inputs)
	if err != nil {
		s.end(m, outcome{fault: &event.Fault{Code: event.Subgraph, Message: err.Message, Err: err}})
		return
	}
	s.starts++
	s.beginChild(m, inputs)
}

func (s *subgraph) beginChild(m *Machine, inputs map[string]any) {
	s.child = newFrame(m, s.graph, inputs, s)
	s.activate()
	if s.timeout > 0 {
		s.limit = m.startBudget(s.child, time.Duration(s.timeout), func(*Machine) {})
	}
	s.child.begin(m)
}

func (s *subgraph) activate() {
	s.active = true
	s.frame().track(s.child)
	s.setUnfinished(true)
}

// goOn lets a child that was suspended go on.
func (s *subgraph) goOn(m *Machine) {
	switch {
	case s.cancelled:
	case s.child.ending != nil && s.frame().parks(taskFunc(s.goOn)):
	case s.child.reopen(m):
		s.activate()
		s.child.wake(m)
	default:
		s.emit(m, event.GraphRestarted)
		s.beginChild(m, s.child.inputs)
	}
}

// due reports whether an idle child has something to tell.
func (s *subgraph) due() bool { return s.active && (s.child.outputs != nil || s.child.halted()) }

// run takes the outcome of a child that has ended or failed.
func (s *subgraph) run(m *Machine) {
	if !s.due() || s.child.busy > 0 {
		return
	}
	j, child := s.job, s.child
	s.attempts++
	s.suspendChild(m)

	o := outcome{attempts: s.attempts}
	switch err := child.firstError(); {
	case child.outputs != nil:
		o.result, o.at = child.outputs, j.past.finishedAt(m)
		if s.owner.judge(&o); o.fault != nil {
			o.at = time.Time{}
		}
	case err != nil:
		o.fault = &event.Fault{Code: event.Subgraph, Message: err.Message, Err: err}
		if s.label != "" && err.Cause != nil { // a tool has no job to keep the time over repairs
			o.at = err.Cause.At
		}
	default:
		o.fault = &event.Fault{Code: event.Timeout, Message: fmt.Sprintf("the subgraph did not finish within %s", s.timeout)}
	}
	again := o.fault != nil && j.scheduleRetry(m, s.retry, &o, s.label, &s.backoff.timer)
	if !s.graph.hasEnding || (again && child.outputs == nil) {
		s.settle(m, o, again)
		return
	}
	s.setUnfinished(false)
	if o.fault == nil && s.label == "" {
		j.winEarly(m)
	}
	status, err := event.Completed, child.firstError()
	if child.outputs == nil {
		status, err = event.Failed, cmp.Or(err, &event.Error{Code: event.Timeout, Message: o.fault.Message})
	}
	child.end(m, status, err, func(m *Machine) {
		s.keepEntries()
		s.settle(m, o, again)
	})
}

// settle goes on to the next attempt, or tells the owner.
func (s *subgraph) settle(m *Machine, o outcome, again bool) {
	if s.child.outputs != nil {
		s.child = nil
	}
	if !again {
		s.end(m, o)
		return
	}
	s.backoff.frame, s.backoff.then = s.frame(), s.attempt
	s.backoff.run(m)
}

func (s *subgraph) addEntries(record *state.Record) {
	if s.active {
		s.adopt(record)
		return
	}
	record.Failures = append(record.Failures, s.entries.Failures...)
	record.DeadLetters = append(record.DeadLetters, s.entries.DeadLetters...)
}

// adopt adds the child's failures and dead letters to a record of the parent.
func (s *subgraph) adopt(record *state.Record) {
	ledger := s.child.ledger()
	rename := func(failure event.Failure) *state.Entry {
		prefix := s.name() + "/"
		failure.Source, failure.Node = prefix+failure.Source, prefix+failure.Node
		if failure.Index == nil { // say which of the parent's items it concerns
			failure.Index, failure.Item = s.job.position(), s.job.item
		}
		return &state.Entry{Failure: failure}
	}
	for _, failure := range ledger.Failures {
		record.Failures = append(record.Failures, rename(failure))
	}
	for _, gap := range ledger.DeadLetters {
		record.DeadLetters = append(record.DeadLetters, rename(gap))
	}
}
