package driver

// A mocked run makes no attempt, and has a clock of its own. That clock stands still
// while the machine steps, and then jumps to the next reply or timer, as in a
// scenario. Only while a question is open does a timer take real time, since
// the person would otherwise have none to answer in.

import (
	"time"

	"github.com/graphc/graphc/runtime/event"
)

// mockedClock is for the goroutine that is stepping.
type mockedClock struct {
	at           time.Time
	waitingSince time.Time // by the real clock; zero unless a timer takes real time
}

// now is the time for the next inputs.
func (d *Driver) now() time.Time {
	if d.Mocks == nil {
		return Now()
	}
	c := &d.clock
	switch {
	case c.at.IsZero() && d.Machine.Now().After(Now()): // an earlier jump has left the run ahead
		c.at = d.Machine.Now()
	case c.at.IsZero():
		c.at = Now()
	case !c.waitingSince.IsZero():
		c.at, c.waitingSince = c.at.Add(time.Since(c.waitingSince)), time.Time{}
	}
	return c.at
}

// actMocked finds a mocked run's next input. It is called with the lock held.
func (d *Driver) actMocked(wake time.Time) {
	if d.timer != nil {
		d.timer.Stop()
	}
	d.wake = wake
	next, at := d.Mocks.Next()
	switch {
	case len(d.inbox) > 0:
		return
	case next != nil && (wake.IsZero() || !at.After(wake)):
	case wake.IsZero():
		return
	case wake.After(d.clock.at) && d.Machine.IsOpenAt(""):
		d.clock.waitingSince = time.Now()
		d.timer = time.AfterFunc(wake.Sub(d.clock.at), func() { d.send(&event.Event{Type: event.TimerFired}) })
		return
	default:
		next, at = &event.Event{Type: event.TimerFired}, wake
	}
	if at.After(d.clock.at) {
		d.clock.at = at
	}
	d.inbox = append(d.inbox, *next)
}
