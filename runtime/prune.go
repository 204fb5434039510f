package runtime

import (
	"context"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/store"
)

// ListOwingFinally returns the rows of the killed runs that have not changed since
// a time, and whose `finally` is still to run. [Engine.Prune] keeps those until
// [Engine.Stop] or [Engine.Resume] has ended them.
func (e *Engine) ListOwingFinally(ctx context.Context, before time.Time) ([]store.Run, error) {
	return orNoError(e.oldRuns(ctx, before, e.owesFinally(ctx), event.Killed))
}

// A runTest says something of a run that takes more than its row to know.
type runTest func(store.Run) (bool, *event.Error)

func (e *Engine) owesFinally(ctx context.Context) runTest {
	hasFinally := map[string]bool{} // by plan
	return func(row store.Run) (bool, *event.Error) {
		if _, known := hasFinally[row.PlanHash]; !known {
			p, err := e.storedPlan(ctx, row)
			if err != nil {
				return false, err
			}
			hasFinally[row.PlanHash] = p.HasFinally()
		}
		return hasFinally[row.PlanHash], nil
	}
}

// awaitsServer reports an unfinished run that the next server will take over, or that servers have left to a person.
func (e *Engine) awaitsServer(ctx context.Context, row store.Run) (bool, *event.Error) {
	label, _, err := e.lastOrders(ctx, row)
	return label == admit.ServedLabel, err
}

// oldRuns leaves out a run that cannot be read, since nothing could go on with it.
// It leaves out a sleeping one too, which the store keeps by itself.
func (e *Engine) oldRuns(ctx context.Context, before time.Time, wanted runTest, statuses ...event.Status) (found []store.Run, _ *event.Error) {
	rows, err := ask(ctx, e.store, "", func(ctx context.Context) ([]store.Run, error) {
		return e.store.List(ctx, store.Filter{Statuses: statuses})
	})
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		if !row.Updated.Before(before) || !row.Wakes.IsZero() {
			continue
		}
		switch is, err := wanted(row); {
		case err == nil && is:
			found = append(found, row)
		case err != nil && (err.Code == event.StorageTransient || err.Code == event.Storage):
			return nil, err
		}
	}
	return found, nil
}

// spareUnfinished takes the leases of the old runs that owe their `finally` or await
// a server, so that a prune passes them by. Call release afterwards, even after an error.
func (e *Engine) spareUnfinished(ctx context.Context, before time.Time) (release func(), _ *event.Error) {
	var holds []*hold
	release = func() {
		for _, h := range holds {
			h.release()
		}
	}
	owesFinally := e.owesFinally(ctx)
	rows, err := e.oldRuns(ctx, before, func(row store.Run) (bool, *event.Error) {
		if owes, err := owesFinally(row); owes || err != nil {
			return owes, err
		}
		return e.awaitsServer(ctx, row)
	}, event.Killed, event.Running)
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
