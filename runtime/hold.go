package runtime

import (
	"context"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/driver"
	"github.com/graphc/graphc/runtime/internal/journal"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/store"
)

// hold is the right to append to one run.
type hold struct {
	leases *leases
	id     string
	values context.Context //nolint:containedctx // commits go on after the caller's context has asked for a stop
	row    store.Run       // as it was when acquired
	create *store.NewRun   // until the first commit of a new run
	turn   *turn           // nil without a thread, or until it is needed
	seq    int64
	gone   chan struct{}

	stopHeard bool // the store's stop flag has been acted on, and is still set; only renewals use it

	// Guarded by leases.mu.
	renewed time.Time // when the store was last asked and agreed; zero without a lease
	driver  *driver.Driver
	mail    *heldMail // nil unless the run may have questions; set before it is driven
	ending  bool
}

func (h *hold) confirm(asked time.Time) {
	h.leases.mu.Lock()
	defer h.leases.mu.Unlock()
	if asked.After(h.renewed) {
		h.renewed = asked
	}
}

// drive runs the machine with every batch committed before it is acted on.
func (h *hold) drive(ctx context.Context, d *driver.Driver, first ...event.Event) (*event.Outcome, *event.Error) {
	d.Commit = func(batch []event.Event) *event.Error { return h.commit(d.Machine, batch) }
	h.attendMail(d)
	err := d.Drive(ctx, func() {
		h.leases.mu.Lock()
		h.driver = d
		grace := h.leases.grace
		h.leases.mu.Unlock()
		if grace != nil {
			d.Leave(grace)
		}
	}, first...)
	if err == nil && d.Machine.Outcome() == nil {
		return d.Machine.Standing(event.Killed), nil
	}
	return d.Machine.Outcome(), err
}

// commit writes batches, one record each, that bring the journal up to the machine.
func (h *hold) commit(m *sched.Machine, batches ...[]event.Event) *event.Error {
	asked, s := time.Now(), h.leases.store
	commit := store.Commit{RunID: h.id, Owner: h.leases.owner, After: h.seq, At: asked.UTC().Truncate(time.Microsecond), Status: event.Running}
	commit.LettersRead = h.mail.unrecorded()
	for _, batch := range batches {
		if m.Thread() != nil {
			batch = journal.WithoutOutputs(batch)
		}
		record, err := journal.Encode(batch)
		if err != nil {
			return err
		}
		commit.Records = append(commit.Records, record)
	}
	if err := h.addThread(m, &commit); err != nil {
		return err
	}
	if o := m.Outcome(); o != nil {
		commit.Status, commit.Failures, commit.DeadLetters = o.Status, len(o.Failures), len(o.DeadLetters)
		if o.Status == event.Paused {
			// Rounded up, so that the question has expired once the row says so.
			if expiry := m.NextExpiry(); !expiry.IsZero() {
				commit.Expires = expiry.Add(time.Microsecond - 1).Truncate(time.Microsecond)
			}
		}
		h.leases.mu.Lock()
		h.ending = true
		h.leases.mu.Unlock()
	}
	err := tell(h.values, s, h.id, func(ctx context.Context) error {
		if h.create != nil {
			return s.Create(ctx, *h.create, commit)
		}
		return s.Append(ctx, commit)
	})
	if err != nil && h.turn != nil {
		return nameRival(h.values, s, h.turn.row, err)
	}
	if err != nil {
		return err
	}
	h.create, h.seq = nil, m.Seq()
	if commit.Status == event.Running {
		h.confirm(asked)
	} else {
		h.forget() // that commit has ended the lease
	}
	return nil
}

// release lets another process take the run at once, and not only when the lease lapses.
func (h *hold) release() {
	h.leases.mu.Lock()
	leased := h.leases.held[h.id] == h && !h.renewed.IsZero()
	h.leases.mu.Unlock()
	if leased {
		ctx, cancel := context.WithTimeout(h.values, renewEvery)
		defer cancel()
		_ = h.leases.store.Release(ctx, h.id, h.leases.owner) // if this fails, the lease lapses
	}
	h.forget()
}

func (h *hold) forget() {
	h.leases.mu.Lock()
	defer h.leases.mu.Unlock()
	if h.leases.held[h.id] == h {
		delete(h.leases.held, h.id)
		close(h.gone)
	}
}
