package runtime

// A takeover may fail in the way that the run's last process did: its result does
// not fit on the disk, or it brings the process down. So the store counts takeovers
// before they do anything, and the count is cleared only once the run has got on.

import (
	"context"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

// TakeOver is [Engine.Resume] for a process that looks after runs with no person
// behind it. It goes on only if the run is still as its row says. A sleeping run is
// woken as if it had never been put away, and a killed one counts in [store.Run.Takeovers].
func (e *Engine) TakeOver(ctx context.Context, row store.Run, options ResumeOptions) (*Run, error) {
	run := &Run{ID: row.ID}
	options.IfSeq, options.unattended = row.Seq, true
	return run.settle(e.carryOn(ctx, run, event.RunResumed, options))
}

// takeover watches for the progress of a run that was killed.
type takeover struct {
	begun bool
	// again has the attempts that the takeover itself has started, until they end.
	again map[int]bool
}

// countTakeover is called with the run just acquired. A person's resume starts the count anew.
func (h *hold) countTakeover(unattended bool) *event.Error {
	switch {
	case unattended && h.row.Status == event.Killed:
		h.takeover = &takeover{again: map[int]bool{}}
		return h.setTakeovers(h.row.Takeovers + 1)
	case h.row.Takeovers > 0:
		return h.setTakeovers(0)
	}
	return nil
}

// uncountTakeover is for one that says nothing against the run: it has made no call,
// or its process was shut down in good order.
func (h *hold) uncountTakeover() {
	h.leases.mu.Lock()
	handedOver := h.leases.grace != nil
	h.leases.mu.Unlock()
	if h.takeover != nil && (!h.takeover.begun || handedOver) {
		_ = h.setTakeovers(h.row.Takeovers) // at worst, a person is asked one takeover sooner
	}
}

// noteProgress takes each batch once it is committed.
func (h *hold) noteProgress(batch []event.Event) {
	t := h.takeover
	if t == nil {
		return
	}
	for i := range batch {
		switch e := &batch[i]; e.Type {
		case event.AttemptStarted:
			if !t.begun {
				t.again[e.AttemptID] = true
			}
		case event.AttemptSucceeded, event.AttemptFailed:
			delete(t.again, e.AttemptID)
		}
	}
	if t.begun && len(t.again) == 0 && h.setTakeovers(0) == nil {
		h.takeover = nil
	}
	t.begun = true
}

func (h *hold) setTakeovers(count int) *event.Error {
	tended, can := h.leases.store.(store.Tended)
	if !can {
		return nil
	}
	return tell(h.values, h.leases.store, h.id, func(ctx context.Context) error { return tended.SetTakeovers(ctx, h.id, h.leases.owner, count) })
}
