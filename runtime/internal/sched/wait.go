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
	frame *frame
	timer timer
	then  func(m *Machine)
}

func (s *sleep) run(m *Machine) {
	if s.frame.parks(s) {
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
	s.frame.parks(s)
	s.frame.release(m)
}

// wait is the `wait` action.
type wait struct {
	job      *job
	request  expression.Prepared
	duration time.Duration
	sleep    sleep
}

func newWait(j *job, request expression.Prepared, value any) (action, error) {
	text, _ := value.(string)
	duration, err := time.ParseDuration(text)
	if value == 0 {
		err = nil
	}
	if err != nil || duration < 0 {
		return nil, fmt.Errorf("%s is not a duration such as \"30s\"", excerpt(value))
	}
	return &wait{job: j, request: request, duration: duration}, nil
}

func (w *wait) report(*state.Record) {}

func (w *wait) start(m *Machine) {
	j := w.job
	past := m.memo.recall(j, "", w.request, nil)
	if o, ok := past.reuse(m, j, ""); ok {
		j.settle(m, o)
		return
	}
	w.sleep.frame, w.sleep.timer.due = j.visit.frame, m.now.Add(w.duration)
	w.sleep.then = func(m *Machine) {
		o := outcome{attempts: 1, at: m.now}
		j.judge(&o)
		j.settle(m, past.record(o))
	}
	e := j.emit(m, event.WaitStarted)
	e.Until = w.sleep.timer.due
	w.sleep.run(m)
}
