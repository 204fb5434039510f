package runtime

import (
	"context"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
)

// ListOwingFinally returns the rows of the killed runs that have not changed since
// a time, and whose `finally` is still to run. [Engine.Prune] keeps those until
// [Engine.Stop] or [Engine.Resume] has ended them.
func (e *Engine) ListOwingFinally(ctx context.Context, before time.Time) ([]store.Run, error) {
	return orNoError(e.withFinally(ctx, before, event.Killed))
}

// withFinally leaves out a run whose plan cannot be read, since nothing could end it.
func (e *Engine) withFinally(ctx context.Context, before time.Time, statuses ...event.Status) (found []store.Run, _ *event.Error) {
	rows, err := ask(ctx, e.store, "", func(ctx context.Context) ([]store.Run, error) {
		return e.store.List(ctx, store.Filter{Statuses: statuses})
	})
	if err != nil {
		return nil, err
	}
	hasFinally := map[string]bool{} // by plan
	for _, row := range rows {
		if !row.Updated.Before(before) {
			continue
		}
		if _, known := hasFinally[row.PlanHash]; !known {
			p, err := e.storedPlan(ctx, row)
			if err != nil && (err.Code == event.StorageTransient || err.Code == event.Storage) {
				return nil, err
			}
			hasFinally[row.PlanHash] = err == nil && p.HasFinally()
		}
		if hasFinally[row.PlanHash] {
			found = append(found, row)
		}
	}
	return found, nil
}

// spareFinally takes the leases of the old runs that owe their `finally`, so that a
// prune passes them by. Call release afterwards, even after an error.
func (e *Engine) spareFinally(ctx context.Context, before time.Time) (release func(), _ *event.Error) {
	var holds []*hold
	release = func() {
		for _, h := range holds {
			h.release()
		}
	}
	rows, err := e.withFinally(ctx, before, event.Killed, event.Running)
	for _, row := range rows {
		// A lease that is no longer renewed may lapse in the middle of the prune.
		if row.Status == event.Running && time.Until(row.LeaseUntil) > store.Lease/2 {
			continue
		}
		switch h, err := e.leases.acquire(ctx, row.ID, true); {
		case err == nil:
			holds = append(holds, h)
		case err.Code != event.StaleState && err.Code != event.RunNotFound:
			return release, err
		}
	}
	return release, err
}
