package chronicle

import (
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/story"
)

// moment is an attempt, a wait, a question, or something else that is worth a note.
type moment struct {
	step *step
	kind event.Type // of its first event
	seq  int64      // likewise
	at   time.Time
	// until is when a wait is over, or a question times out.
	until time.Time
	// ended is set once an attempt has ended, or a question has been answered.
	ended time.Time
	// valueAt is the sequence number of the event that has its result or its note's value, or 0.
	valueAt int64

	attempt *story.Attempt
	usage   *event.Usage // of an attempt

	text  string // of a note
	state story.State
	label string // of the model or tool that has failed for good
}

// addMoment notes what an event has begun in a step. The end of an attempt begins nothing.
func (t *tree) addMoment(s *step, e *event.Event, change story.Change) {
	m := &moment{step: s, kind: e.Type, seq: e.Seq, at: e.At, until: e.Until, label: e.Label}
	note := story.NoteOn(e)
	switch {
	case e.Type == event.AttemptStarted:
		m.attempt = change.Attempts[0]
		t.attempts[m.attempt] = m
	case e.Type == event.RetryScheduled:
		m.text, m.state = "Set its next attempt for", story.Waiting
	case note != nil:
		m.text, m.state = note.Text, note.State
		if note.Value != nil {
			m.valueAt = e.Seq
		}
	default:
		return
	}
	s.moments = append(s.moments, m)
	switch e.Type {
	case event.Interrupted:
		t.questions[e.Interrupt.ID] = m
	case event.Answered:
		t.questions[e.Interrupt.ID].ended = e.At
	case event.NodeFailed, event.PartFailed:
		t.noteFailure(m, e.Failure)
	}
	for around := range s.outwards() {
		switch {
		case m.attempt != nil:
			around.running++
		case m.state == story.Failed:
			around.troubles++
		case m.isTimer() && m.until.After(around.waitsUntil):
			around.waitsUntil = m.until
		}
	}
}

func (m *moment) isTimer() bool { return m.kind == event.WaitStarted || m.kind == event.RetryScheduled }

// endAttempt is also for an attempt that an event of the whole run has cut off.
func (t *tree) endAttempt(attempt *story.Attempt, e *event.Event) {
	m := t.attempts[attempt]
	if m == nil { // it was cut off before its end was recorded
		return
	}
	delete(t.attempts, attempt)
	m.ended = attempt.Ended
	if e.Usage != nil {
		m.usage = counted(*e.Usage)
	}
	if attempt.Result != nil || attempt.Meta != nil || attempt.State == story.Succeeded {
		m.valueAt = e.Seq
	}
	attempt.Result, attempt.Meta = nil, nil
	for around := range m.step.outwards() {
		around.running--
		if attempt.State == story.Failed {
			around.troubles++
		}
		if e.Usage != nil {
			around.usage = around.usage.Plus(*e.Usage)
		}
	}
}
