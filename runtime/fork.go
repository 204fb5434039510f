package runtime

import (
	"context"
	"os"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/internal/journal"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/store"
)

// Fork copies a run as a stopped run, which [Engine.Resume] continues with new
// `node.key`s. The copy has the events up to the one numbered at, and those that
// followed from it at once, and a copy of `run.dir` as that is now. The new id
// is made up if empty. It returns as [Engine.Get] does.
func (e *Engine) Fork(ctx context.Context, id string, at int64, newID string) (*Run, error) {
	run := &Run{ID: newID}
	if run.ID == "" {
		run.ID = admit.NewRunID()
	}
	return run.settle(e.fork(ctx, id, at, run))
}

func (e *Engine) fork(ctx context.Context, id string, at int64, copied *Run) (*event.Outcome, *event.Error) {
	if err := admit.CheckRunID(copied.ID); err != nil {
		return nil, err
	}
	row, err := e.row(ctx, id)
	if err != nil {
		return nil, err
	}
	if copied.Graph, copied.ThreadID = row.Graph, row.ThreadID; at < 1 || at > row.Seq {
		return nil, admit.InvalidInput("run `%s` has the events 1 to %d, and no event %d", id, row.Seq, at)
	}
	// Damage after the fork's point is no obstacle: this is how such a run is saved.
	stored, err := e.read(ctx, row)
	if err != nil && (stored == nil || int64(len(stored.events)) < at) {
		return nil, err
	}
	stored.events = stored.events[:sched.StepEnd(stored.events, int(at)-1)]
	original := folderOf(stored.events)
	if _, missing := os.Stat(original); original != "" && missing != nil {
		if _, err := stored.restoreToGoOn(sched.RestoreOptions{}); err != nil {
			return nil, err
		}
	}
	stored.id = copied.ID
	if err := stored.moveToNewFolder(); err != nil {
		return nil, err
	}
	m, err := stored.restore(sched.RestoreOptions{})
	if err != nil {
		return nil, err
	}
	const eventsPerRecord = 500
	var batches [][]event.Event
	for rest := stored.events; len(rest) > 0; {
		end := sched.StepEnd(rest, min(eventsPerRecord, len(rest))-1)
		batches, rest = append(batches, rest[:end]), rest[end:]
	}
	batches = append(batches, windDown(m, &event.Event{Type: event.RunForked, Label: id}))

	created := store.NewRun{Graph: row.Graph, Dir: row.Dir, PlanHash: row.PlanHash}
	if created.Plan, err = journal.EncodePlan(stored.plan); err != nil {
		return nil, err
	}
	h, err := e.leases.reserveNew(ctx, copied.ID, created)
	if err != nil {
		return nil, err
	}
	defer h.release()
	folder := folderOf(stored.events)
	if err = copyFolder(original, folder); err == nil {
		err = h.commit(m, batches...)
	}
	if err != nil {
		_ = os.RemoveAll(folder) // the first error is the one to tell
	}
	return m.Outcome(), err
}
