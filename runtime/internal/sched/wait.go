package sched

import (
	"fmt"
	"time"

	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/state"
)

// sleep keeps a frame busy until a time. Any halt puts it aside, so that a long
// wait does not hold back the news that a run has failed.
type sleep struct {
	activity
	frame     *frame
	timer     timer
	then      func(m *Machine)
	cancelled bool
}

func (s *sleep) run(m *Machine) {
	if s.cancelled || s.frame.parks(s) {
		return
	}
	s.frame.track(s)
	s.frame.hold()
	m.setTimer(&s.timer, taskFunc(func(m *Machine) {
		s.frame.untrack(s)
		s.then(m)
		s.frame.release(m)
	}))
}

func (s *sleep) halt(m *Machine, _ bool) {
	m.clearTimer(&s.timer)
	s.frame.untrack(s)
	if !s.cancelled {
		s.frame.parks(s)
	}
	s.frame.release(m)
}

func (s *sleep) cancel(m *Machine) {
	s.cancelled = true
	if s.tracked() {
		s.halt(m, true)
	}
}

// wait is the `wait` action.
type wait struct {
	order
	request  expression.Prepared
	duration time.Duration
	until    time.Time // if it was given a date
	sleep    sleep
}

func newWait(m *Machine, o order, request expression.Prepared, value any) (operation, error) {
	text, _ := value.(string)
	wanted := `a duration such as "30s"`
	if m.program.semantics > expression.Semantics1 {
		if until, isDate := expression.ParseMoment(text); isDate {
			return &wait{order: o, request: request, until: until}, nil
		}
		wanted += ` or a date such as "2027-01-31T09:30:00Z"`
	}
	duration, err := time.ParseDuration(text)
	if value == 0 {
		err = nil
	}
	if err != nil || duration < 0 {
		return nil, fmt.Errorf("%s is not %s", excerpt(value), wanted)
	}
	return &wait{order: o, request: request, duration: duration}, nil
}

func (w *wait) addEntries(*state.Record) {}

func (w *wait) cancel(m *Machine) {
	w.cancelled = true
	w.sleep.cancel(m)
}

func (w *wait) start(m *Machine) {
	j := w.job
	past := m.memo.recall(j, w.part, w.request, nil)
	if o, ok := past.reuse(m, j, w.label); ok {
		w.end(m, o)
		return
	}
	if m.rerun != nil && w.takesEarlier(m, past) {
		return
	}
	w.sleep.frame, w.sleep.timer.due = j.visit.frame, m.now.Add(w.duration)
	if w.until.After(m.now) {
		w.sleep.timer.due = w.until
	}
	w.sleep.then = func(m *Machine) {
		o := outcome{attempts: 1, at: m.now}
		w.owner.judge(&o)
		w.end(m, past.record(o))
	}
	e := w.emit(m, event.WaitStarted)
	e.Until = w.sleep.timer.due
	w.sleep.run(m)
}
