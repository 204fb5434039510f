package driver

import (
	"sync"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/action"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// buffers pass from one run to the next: for a short run they would be a tenth
// of all that it allocates.
type buffers struct {
	// Guarded by the driver's lock.
	inbox   []event.Event
	running map[int]*action.Flight // by attempt id
	ready   []*action.Flight       // those that no goroutine has taken yet

	// For the goroutine that is stepping.
	spare  []event.Event
	batch  []event.Event
	starts []*sched.Attempt
}

var idleBuffers = sync.Pool{New: func() any { return &buffers{running: map[int]*action.Flight{}} }}

// giveBack is for a driver that has closed. An input that comes too late finds no buffers.
func (d *Driver) giveBack(box *buffers) {
	const worthKeeping = 64
	d.mu.Lock()
	*box, d.buffers = d.buffers, buffers{}
	d.mu.Unlock()
	if max(cap(box.inbox), cap(box.spare), cap(box.batch), cap(box.starts)) <= worthKeeping {
		box.inbox, box.spare, box.batch, box.starts = emptied(box.inbox), emptied(box.spare), emptied(box.batch), emptied(box.starts)
		idleBuffers.Put(box)
	}
}

// emptied lets go of a run's data.
func emptied[T any](items []T) []T {
	clear(items[:cap(items)])
	return items[:0]
}
