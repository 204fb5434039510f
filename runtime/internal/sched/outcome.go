package sched

import (
	"maps"
	"slices"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/state"
)

// finish ends a run that has nothing left to do by itself.
func (m *Machine) finish() {
	status := m.restingStatus()
	m.outcome = m.Standing(status)
	if status == event.Completed {
		m.shipped = m.outcome
	} else if m.failedForGood(m.outcome) {
		m.held = m.outcome
	}
	m.root.suspend(m)
	m.out.Finished = m.outcome
	m.emit(event.RunFinished).Outcome = m.outcome
}

// restingStatus is that of a run that has nothing left to do, dead letters aside.
func (m *Machine) restingStatus() event.Status {
	switch {
	case m.forked:
		return event.Stopped
	case m.root.outputs != nil:
		return event.Completed
	case len(m.root.errors) > 0:
		return event.Failed
	case m.stopping || m.root.ending != nil:
		return event.Stopped
	}
	return event.Paused
}

// Standing describes the run as it is now, under the given status. Until a
// repair has reached its end, the outputs and the gaps in them are those that
// the run had before.
func (m *Machine) Standing(status event.Status) *event.Outcome {
	ledger := m.ledgerOf(m.root)
	o := &event.Outcome{
		Status: status, Outputs: m.root.outputs, Failures: ledger.Failures, DeadLetters: ledger.DeadLetters,
		Interrupts: []event.Interrupt{}, Usage: maps.Clone(m.usage),
	}
	if status == event.Failed {
		o.Error = m.root.firstError()
	}
	switch {
	case status == event.Completed && len(o.DeadLetters) > 0:
		o.Status = event.Degraded
	case o.Outputs != nil:
	case m.shipped != nil:
		var ofFinally state.Ledger
		m.root.ending.addTo(&ofFinally)
		o.Outputs, o.DeadLetters = m.shipped.Outputs, withNewSources(m.shipped.DeadLetters, ofFinally.DeadLetters)
	default:
		o.Outputs = map[string]any{}
		if m.repairing() && !m.failedForGood(o) {
			o.DeadLetters = withNewSources(m.held.DeadLetters, o.DeadLetters)
		}
	}
	for _, q := range m.openQuestions() {
		o.Interrupts = append(o.Interrupts, q.asked)
	}
	return o
}

func (m *Machine) repairing() bool { return m.held != nil && m.memo != nil && m.memo.walk > 0 }

// failedForGood reports whether a failure is its walk's end. A repair that fails
// anywhere but at a `fail` node, or where the run did before, is only held up.
func (m *Machine) failedForGood(o *event.Outcome) bool {
	if o.Error == nil || !m.repairing() {
		return o.Error != nil
	}
	if before := m.held.Error; before != nil && before.Code == o.Error.Code && before.Node == o.Error.Node {
		return true
	}
	n := m.root.graph.nodes[o.Error.Node]
	return n != nil && n.Action != nil && n.Action.Kind == plan.Fail
}

// withNewSources adds to earlier gaps those of the sources that had none.
func withNewSources(earlier, now []event.Failure) []event.Failure {
	known := map[string]bool{}
	for _, gap := range earlier {
		known[gap.Source] = true
	}
	return append(slices.Clip(earlier), slices.DeleteFunc(now, func(gap event.Failure) bool { return known[gap.Source] })...)
}

// ledger lists the frame's failures and dead letters so far, in canonical order.
func (f *frame) ledger() state.Ledger {
	ledger := state.Ledger{Failures: []event.Failure{}, DeadLetters: []event.Failure{}}
	if f.top != nil {
		f.top.addTo(&ledger)
	}
	f.ending.addTo(&ledger)
	return ledger
}

func (p *pass) addTo(ledger *state.Ledger) {
	for _, record := range p.earlier {
		ledger.Add(record)
	}
	for rank := range p.turns {
		switch t := &p.turns[rank]; {
		case t.record != nil:
			ledger.Add(t.record)
		case t.loop != nil:
			t.loop.addTo(ledger)
		case t.visit != nil:
			record, _ := t.visit.gather()
			ledger.Add(record)
		}
	}
}

// values is the frame's state with every write so far.
func (f *frame) values() state.Values {
	switch {
	case f.outputs != nil:
		return f.last
	case f.top == nil:
		return f.first
	}
	return f.top.applyTo(f.first)
}

func (p *pass) applyTo(values state.Values) state.Values {
	apply := func(record *state.Record) {
		// A view leaves its mark on a record, so it gets one of its own.
		if after, err := state.Base(values).With(&state.Record{Parts: []*state.Record{record}}, 0).Values(); err == nil {
			values = after
		}
	}
	if p.level.inOrder {
		values, _ = p.base.Values() // a base has nothing to reduce
	} else {
		for _, record := range p.earlier {
			apply(record)
		}
	}
	for rank := range p.turns {
		switch t := &p.turns[rank]; {
		case t.record != nil:
			apply(t.record)
		case t.loop != nil:
			values = t.loop.applyTo(values)
		case t.visit != nil:
			record, _ := t.visit.gather()
			apply(record)
		}
	}
	return values
}
