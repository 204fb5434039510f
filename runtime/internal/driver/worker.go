package driver

import "github.com/graphc/graphc/runtime/event"

// startWorker sees to it that no ready attempt waits for another to end. Only one new
// goroutine is on its way at a time, and it starts the next before it makes its
// own attempt. So slow attempts each get a goroutine at once, and quick ones are
// worked off by the few that exist. It is called with the lock held.
func (d *Driver) startWorker() {
	if len(d.ready) > 0 && !d.workerStarting {
		d.workerStarting = true
		go d.work()
	}
}

func (d *Driver) work() {
	growStack()
	var ended event.Event
	d.mu.Lock()
	d.workerStarting = false
	for len(d.ready) > 0 {
		flight := d.ready[0]
		if d.ready[0] = nil; len(d.ready) == 1 {
			d.ready = d.ready[:0]
		} else {
			d.ready = d.ready[1:]
		}
		d.startWorker()
		d.mu.Unlock()
		reported := flight.Perform(&ended)
		d.mu.Lock()
		if reported {
			d.submit(&ended)
		}
	}
	d.mu.Unlock()
}

// growStack grows a new goroutine's stack while there is next to nothing on it
// to copy. Otherwise it is copied two or three times, deep in the scheduler.
//
//go:noinline
func growStack() byte {
	var room [5 << 10]byte
	return last(room[:])
}

//go:noinline
func last(room []byte) byte { return room[len(room)-1] }
