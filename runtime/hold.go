package runtime

import (
	"cmp"
	"context"
	"sync"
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

	takeover *takeover  // nil unless one is yet to get anywhere
	checking sync.Mutex // so that one attempt asks the store for all that doubt the lease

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
	d.Commit = func(batch []event.Event) *event.Error {
		err := h.commit(d.Machine, batch)
		if err == nil {
			h.noteProgress(batch)
		}
		return err
	}
	d.Run.IsOurs = func() bool { return h.isOurs(d) }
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
	if err == nil && !d.AsleepUntil.IsZero() {
		err = h.sleep(d.AsleepUntil)
	}
	if err == nil && !d.AsleepUntil.IsZero() && ctx.Err() != nil { // the stop came too late for the driver
		err = tell(h.values, h.leases.store, h.id, func(ctx context.Context) error { return h.leases.store.RequestStop(ctx, h.id) })
	}
	return d.Standing(), err
}

// isOurs is asked before each attempt. A process that was frozen, or whose machine
// was suspended, gets here before its renewal can tell it that the run is gone.
func (h *hold) isOurs(d *driver.Driver) bool {
	h.checking.Lock()
	defer h.checking.Unlock()
	h.leases.mu.Lock()
	renewed := h.renewed
	h.leases.mu.Unlock()
	// Only the wall clock counts the time of a suspension.
	if max(time.Since(renewed), time.Since(renewed.Round(0))) < store.Lease/2 {
		return true
	}
	asked, s := time.Now(), h.leases.store
	flags, err := ask(h.values, s, h.id, func(ctx context.Context) (map[string]bool, error) {
		return s.Renew(ctx, h.leases.owner, []string{h.id})
	})
	if _, kept := flags[h.id]; err == nil && kept {
		h.confirm(asked)
		return true
	}
	d.Abort(cmp.Or(err, storeError(h.id, store.ErrStale)))
	return false
}

// commit writes batches, one record each, that bring the journal up to the machine.
func (h *hold) commit(m *sched.Machine, batches ...[]event.Event) *event.Error {
	if err := m.ReadError(); err != nil {
		return err
	}
	asked, s := time.Now(), h.leases.store
	commit := store.Commit{RunID: h.id, Owner: h.leases.owner, After: h.seq, At: asked.UTC().Truncate(time.Microsecond), Status: event.Running}
	commit.LettersRead, commit.Questions = h.mail.unrecorded(), m.Questions()
	for _, batch := range batches {
		if m.Thread() != nil {
			batch = journal.WithoutOutputs(batch)
		}
		record, err := journal.EncodeLean(batch)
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
			if expiry := m.NextExpiry(); !expiry.IsZero() {
				commit.Expires = roundUp(expiry)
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
		h.noteEnd(batches[len(batches)-1], commit.Records[len(commit.Records)-1])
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
