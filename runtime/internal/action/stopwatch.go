package action

import (
	"sync"
	"time"
)

// clock is a timeout that stands still while its attempt waits for a turn.
type clock interface {
	pause()
	resume()
}

// stopwatch is the clock of one attempt. Nil never runs out.
type stopwatch struct {
	mu    sync.Mutex
	timer *time.Timer
	due   time.Time     // while it runs
	left  time.Duration // while it is paused
}

func startStopwatch(timeout time.Duration, runOut func()) *stopwatch {
	return &stopwatch{due: time.Now().Add(timeout), timer: time.AfterFunc(timeout, runOut)}
}

func (w *stopwatch) pause() {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	// One whose time is up runs out, though its timer may not have fired yet.
	if left := time.Until(w.due); left > 0 && w.timer.Stop() {
		w.left = left
	}
}

func (w *stopwatch) resume() {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.left > 0 {
		w.timer.Reset(w.left)
		w.due, w.left = time.Now().Add(w.left), 0
	}
}

// clocks is the clock of all the attempts that wait for one login.
type clocks struct {
	mu     sync.Mutex
	all    []clock
	paused bool
}

func (c *clocks) add(one clock) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.all = append(c.all, one); c.paused {
		one.pause()
	}
}

func (c *clocks) pause()  { c.set(true, clock.pause) }
func (c *clocks) resume() { c.set(false, clock.resume) }

func (c *clocks) set(paused bool, change func(clock)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.paused = paused
	for _, one := range c.all {
		change(one)
	}
}
