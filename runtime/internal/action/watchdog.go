package action

import (
	"sync"
	"time"
)

// watchdog gives up on the Go functions that outlast their timeout.
// One timer serves them all, and is moved only for an earlier deadline, so a
// function that returns in time touches no timer.
type watchdog struct {
	mu      sync.Mutex
	flights []*Flight
	timer   *time.Timer
	due     time.Time // zero while the timer is not set
}

func (w *watchdog) add(f *Flight) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.flights = append(w.flights, f)
	f.watched = len(w.flights)
	w.wakeBy(f.ctx.deadline)
}

func (w *watchdog) remove(f *Flight) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.drop(f)
}

func (w *watchdog) drop(f *Flight) {
	if f.watched > 0 {
		last := len(w.flights) - 1
		w.flights[f.watched-1] = w.flights[last]
		w.flights[last].watched = f.watched
		w.flights[last], w.flights, f.watched = nil, w.flights[:last], 0
	}
}

func (w *watchdog) wakeBy(deadline time.Time) {
	if !w.due.IsZero() && !deadline.Before(w.due) {
		return
	}
	if w.due = deadline; w.timer == nil {
		w.timer = time.AfterFunc(time.Until(deadline), w.sweep)
	} else {
		w.timer.Reset(time.Until(deadline))
	}
}

func (w *watchdog) sweep() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.due = time.Time{}
	now := time.Now()
	soonest := now.Add(10 * time.Millisecond) // so that many timeouts share a sweep
	for i := len(w.flights) - 1; i >= 0; i-- {
		if f := w.flights[i]; f.ctx.deadline.After(now) {
			w.wakeBy(later(f.ctx.deadline, soonest))
		} else {
			w.drop(f)
			go f.giveUp()
		}
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
