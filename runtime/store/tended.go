package store

import (
	"context"
	"slices"
	"time"

	"github.com/graphc/graphc/runtime/event"
)

// Tended is what a store needs for servers to look after its runs at little cost.
// The stores of this module have it.
//
// A run that is asleep has no owner, and has [Run.Wakes] set until its next commit.
// Its status is event.Running, and event.Killed once it is a whole [Lease] late with
// no owner. Prune keeps it. RequestStop and [Mailboxes.Post] make it due at once.
type Tended interface {
	// Sleep ends owner's lease on a run that goes on at a time, or gives ErrStale.
	// A run with its stop flag set or with an unread letter is due at once.
	Sleep(ctx context.Context, id, owner string, until time.Time) error
	// Due returns the sleeping runs whose time has come and that have no owner, the earliest first.
	// It leaves out those that count as killed.
	Due(ctx context.Context, limit int) ([]Run, error)
	// SetTakeovers sets [Run.Takeovers] of a run that owner has.
	SetTakeovers(ctx context.Context, id, owner string, count int) error
}

func (m *memory) Sleep(_ context.Context, id, owner string, until time.Time) error {
	return m.with(id, func(r *memoryRun) error {
		if r.Owner != owner {
			return ErrStale
		}
		r.Owner, r.LeaseUntil, r.Wakes, r.Takeovers = "", time.Time{}, until, 0
		if r.StopRequested || len(r.mailbox.Letters) > r.mailbox.read {
			r.rouse()
		}
		return nil
	})
}

// rouse makes a sleeping run due now.
func (r *memoryRun) rouse() {
	if now := time.Now(); r.Wakes.After(now) {
		r.Wakes = now
	}
}

func (m *memory) Due(_ context.Context, limit int) (rows []Run, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, r := range m.runs {
		if row := r.row(); !r.Wakes.IsZero() && !r.Wakes.After(time.Now()) && !r.leased() && row.Status == event.Running {
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, func(a, b Run) int { return a.Wakes.Compare(b.Wakes) })
	return rows[:min(limit, len(rows))], nil
}

func (m *memory) SetTakeovers(_ context.Context, id, owner string, count int) error {
	return m.with(id, func(r *memoryRun) error {
		if r.Owner == owner {
			r.Takeovers = count
		}
		return nil
	})
}
