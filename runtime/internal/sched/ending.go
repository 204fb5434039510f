package sched

// A frame that has come to rest for good has an ending, if it or a subgraph in it
// has a `finally`. The ending takes one stage each time that the frame is idle:
// it ends the subgraphs that were cut off, runs the `finally`, and reports.
//
// The `finally` runs as a frame of its own, inside the one that has ended. It
// keeps the frames around it busy and takes their slots, but their halts do not
// reach it. So it runs while they are suspended, and no deadline applies.

import (
	"slices"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/state"
)

const finallyName = "finally"

type ending struct {
	frame  *frame
	status event.Status
	err    *event.Error     // nil unless the status is Failed
	then   func(m *Machine) // may be nil

	stage   endingStage
	finally *frame       // nil until it has started
	gap     *state.Entry // says what cut the `finally` short, if anything did
}

type endingStage uint8

const (
	endingSubgraphs endingStage = iota
	startingFinally
	endingFinally
	reporting
	ended
)

// end starts the ending of a suspended frame. Completed may turn out to be Degraded.
func (f *frame) end(m *Machine, status event.Status, err *event.Error, then func(m *Machine)) {
	f.ending = &ending{frame: f, status: status, err: err, then: then}
	m.endings = append(m.endings, f.ending)
	f.nudge(m)
}

// underWay reports whether there is an ending, with a stage still to take.
func (e *ending) underWay() bool { return e != nil && e.stage != ended }

func (e *ending) run(m *Machine) {
	f := e.frame
	if f.busy > 1 || m.forked || !e.underWay() { // this task is the 1
		return
	}
	stage := e.stage
	e.stage++
	switch stage {
	case endingSubgraphs:
		for _, s := range f.unfinished {
			s.endWithParent(m)
		}
	case startingFinally:
		if f.graph.finally != nil && f.closes == nil {
			e.startFinally(m)
		}
	case endingFinally: // it may have subgraphs that were cut off too
		if e.finally != nil {
			e.finally.suspend(m)
			e.finally.end(m, event.Stopped, nil, nil)
		}
	case reporting:
		m.endings = slices.DeleteFunc(m.endings, func(other *ending) bool { return other == e })
		if e.finally != nil {
			e.report(m)
		}
		if e.then != nil {
			e.then(m)
		}
	}
}

func (e *ending) startFinally(m *Machine) {
	f := e.frame
	if e.status == event.Completed && len(m.ledgerOf(f).DeadLetters) > 0 {
		e.status = event.Degraded
	}
	f.history.completed = f.outputs != nil
	e.finally = &frame{
		graph: f.graph, owner: f.owner, parent: f, closes: e, prefix: f.prefix, address: f.address, inputs: f.inputs,
		first: f.values(), maxSteps: f.graph.Finally.MaxSteps, history: f.history.ofFinally(),
	}
	if f.owner == nil && m.settings.MaxSteps != nil {
		e.finally.maxSteps = *m.settings.MaxSteps
	}
	taken, err := f.graph.finally.pick(&scope{machine: m, frame: e.finally, values: e.finally.first}, finallyName, "")
	started := e.emit(m, event.FinallyStarted)
	started.Label = string(e.status)
	if err != nil {
		e.finally.fail(m, placedError{Error: err, place: placeFirst}, nil)
		return
	}
	started.Next = taken.names
	if m.finallyCancelled && len(taken.targets) > 0 {
		e.finally.suspend(m)
	}
	e.finally.enter(m, f.graph.finallyTop, taken)
}

func (e *ending) emit(m *Machine, kind event.Type) *event.Event {
	if owner := e.frame.owner; owner != nil {
		return owner.emit(m, kind)
	}
	return m.emit(kind)
}

// report says how the `finally` went. What kept it from its end is a dead letter.
func (e *ending) report(m *Machine) {
	finished := e.emit(m, event.FinallyFinished)
	if e.finally.outputs == nil {
		e.gap = &state.Entry{Failure: event.Failure{
			Source: finallyName, Node: finallyName, Code: event.ActionFailed, Message: "a stop cancelled `finally` before its end",
			Tier: event.Supplementary, At: stateTime(m.now),
		}}
		if err := e.finally.firstError(); err != nil {
			e.gap.Message, e.gap.Err = err.Message, err
			if err.Code == event.EdgeCondition || err.Code == event.InvalidRoute || err.Code == event.Reducer {
				e.gap.Code = event.Expression
			}
		}
		finished.Failure = e.frame.qualified(e.gap)
	}
	m.watchForStrays(e)
}

// addTo adds the failures and dead letters of the `finally`, if there is one.
func (e *ending) addTo(ledger *state.Ledger) {
	if e == nil || e.finally == nil {
		return
	}
	if e.finally.top != nil {
		e.finally.top.addTo(ledger)
	}
	if e.gap != nil {
		ledger.Add(&state.Record{Failures: []*state.Entry{e.gap}, DeadLetters: []*state.Entry{e.gap}})
	}
}

// errorValue is `run.error`.
func (e *ending) errorValue() any {
	if e.err == nil {
		return nil
	}
	value := map[string]any{"code": string(e.err.Code), "message": e.err.Message, "node": nil, "cause": nil}
	if e.err.Node != "" {
		value["node"] = e.err.Node
	}
	if e.err.Cause != nil {
		value["cause"] = (&state.Entry{Failure: *e.err.Cause}).JSON()
	}
	return value
}

// beginEnding starts the main graph's ending if it is time, and reports whether it did.
func (m *Machine) beginEnding() bool {
	root := m.root
	if !root.graph.hasEnding || root.busy > 0 || root.ending != nil || m.forked {
		return false
	}
	status := m.restingStatus()
	if status == event.Paused {
		return false
	}
	var err *event.Error
	if status == event.Failed {
		err = root.firstError()
	}
	root.suspend(m)
	root.end(m, status, err, nil)
	return true
}

// Ending reports whether the run has been told to stop, or has only `finally`
// left to do. One more stop would then cancel every `finally`.
func (m *Machine) Ending() bool { return m.stopping || m.root.ending.underWay() }

func (m *Machine) stop(input *event.Event) {
	switch {
	case !m.Ending():
		m.echo(input)
		m.stopping = true
		m.root.suspend(m)
	case len(m.endings) > 0 && !m.finallyCancelled:
		m.echo(input)
		m.finallyCancelled = true
		m.suspendEndings()
	}
}

func (m *Machine) suspendEndings() {
	for _, e := range m.endings {
		if e.finally != nil {
			e.finally.suspend(m)
		}
	}
}

// resume lets all go on that a halt or a kill held up. After a kill in the main
// graph's ending, that is only the ending.
func (m *Machine) resume() {
	root := m.root
	if !root.ending.underWay() {
		m.finallyCancelled = false
	}
	for _, e := range m.endings {
		if e.finally != nil && e.stage == endingFinally && !m.finallyCancelled {
			e.finally.wake(m)
		}
		e.frame.nudge(m)
	}
	switch {
	case root.ending.underWay():
	case root.reopen(m):
		root.wake(m)
	default:
		m.emit(event.GraphRestarted)
		m.walk()
	}
}
