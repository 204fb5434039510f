package runtime

import (
	"context"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/driver"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/store"
)

const (
	// shortestSleep is the wait above which a run is worth putting away.
	shortestSleep = 5 * time.Second
	// Waking reads the whole journal. A run sleeps only through a wait that is so many
	// times longer than that took, so that a long loop of short waits stays linear.
	sleepPerRestore = 100
	// timely is how late a run may wake with that time counting against its deadline.
	timely = time.Second
)

// allowSleep lets a driver end at a long wait, if the store can keep the run meanwhile.
func (h *hold) allowSleep(d *driver.Driver, restoreTook time.Duration) {
	if _, can := h.leases.store.(store.Tended); can {
		d.SleepAbove = max(shortestSleep, sleepPerRestore*restoreTook)
	}
}

// sleep leaves the run to whoever is there when it is due.
func (h *hold) sleep(until time.Time) *event.Error {
	h.leases.mu.Lock()
	h.ending = true
	h.leases.mu.Unlock()
	s := h.leases.store
	err := tell(h.values, s, h.id, func(ctx context.Context) error {
		return s.(store.Tended).Sleep(ctx, h.id, h.leases.owner, roundUp(until))
	})
	if err != nil && err.Code != event.StaleState { // with that, it is asleep already or in other hands
		return err
	}
	h.forget()
	return nil
}

// roundUp gives a time that a row can hold, and that is not before the timer's.
func roundUp(due time.Time) time.Time {
	return due.Add(time.Microsecond - 1).Truncate(time.Microsecond)
}

// isAsleep reports a run that a server will wake. One that is long overdue is killed instead.
func isAsleep(row store.Run) bool { return row.Status == event.Running && !row.Wakes.IsZero() }

// timelyWaking is the input with which a sleeping run goes on as if it had never been
// put away. It is nil for any other run, and for one that must be resumed because it is late.
func (h *hold) timelyWaking(m *sched.Machine) *event.Event {
	switch {
	case !isAsleep(h.row):
		return nil
	case h.row.StopRequested:
		return &event.Event{Type: event.StopRequested}
	case m.HasTimeLimit() && time.Since(h.row.Wakes) > timely:
		return nil
	}
	return &event.Event{Type: event.TimerFired}
}

// timeSlept comes before the resume of a run that has overslept. A deadline counts the
// time up to a run's last event before a resume, so this moves the run's clock to the
// moment before it was due. The sleep then counts, and the delay does not.
func (h *hold) timeSlept() []event.Event {
	if h.row.Wakes.IsZero() {
		return nil
	}
	return []event.Event{{Type: event.TimerFired, At: h.row.Wakes.Add(-time.Microsecond)}}
}

// ListDue returns the rows of up to limit sleeping runs whose time has come, the
// earliest first. [Engine.TakeOver] wakes one.
func (e *Engine) ListDue(ctx context.Context, limit int) ([]store.Run, error) {
	tended, can := e.store.(store.Tended)
	if !can {
		return nil, nil
	}
	return orNoError(ask(ctx, e.store, "", func(ctx context.Context) ([]store.Run, error) { return tended.Due(ctx, limit) }))
}
