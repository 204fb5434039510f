package sched

import (
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/state"
)

// finish ends a run that has nothing left to do by itself.
func (m *Machine) finish() {
	status := event.Paused
	switch {
	case m.forked:
		status = event.Stopped
	case m.root.outputs != nil:
		status = event.Completed
	case len(m.root.errors) > 0:
		status = event.Failed
	case m.stopping:
		status = event.Stopped
	}
	m.outcome = m.Standing(status)
	if status == event.Completed {
		m.shipped = m.outcome
	}
	m.root.suspend(m)
	m.out.Finished = m.outcome
	m.emit(event.RunFinished).Outcome = m.outcome
}

// Standing describes the run as it is now, under the given status. Until a
// repair has reached its end, the outputs and the gaps in them are those that
// the run had before.
func (m *Machine) Standing(status event.Status) *event.Outcome {
	ledger := m.root.ledger()
	o := &event.Outcome{
		Status: status, Outputs: m.root.outputs, Failures: ledger.Failures, DeadLetters: ledger.DeadLetters,
		Interrupts: []event.Interrupt{},
	}
	switch {
	case status == event.Completed && len(o.DeadLetters) > 0:
		o.Status = event.Degraded
	case o.Outputs != nil:
	case m.shipped != nil:
		o.Outputs, o.DeadLetters = m.shipped.Outputs, m.shipped.DeadLetters
	default:
		o.Outputs = map[string]any{}
	}
	if status == event.Failed {
		o.Error = m.root.firstError()
	}
	for _, q := range m.openQuestions() {
		o.Interrupts = append(o.Interrupts, q.asked)
	}
	return o
}

// ledger lists the frame's failures and dead letters so far, in canonical order.
func (f *frame) ledger() state.Ledger {
	ledger := state.Ledger{Failures: []event.Failure{}, DeadLetters: []event.Failure{}}
	if f.top != nil {
		f.top.addTo(&ledger)
	}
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
