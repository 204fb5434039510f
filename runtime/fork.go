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
	p, events, err := e.readWhole(ctx, row)
	if err != nil && int64(len(events)) < at {
		return nil, err
	}
	events = events[:sched.StepEnd(events, int(at)-1)]
	original := folderOf(events)
	if _, missing := os.Stat(original); original != "" && missing != nil {
		if _, err := inMemory(id, p, events).restoreToGoOn(sched.RestoreOptions{}); err != nil {
			return nil, err
		}
	}
	if events, err = inNewFolder(copied.ID, events); err != nil {
		return nil, err
	}
	m, err := inMemory(copied.ID, p, events).restore(sched.RestoreOptions{})
	if err != nil {
		return nil, err
	}
	records := append(sched.Pieces(events), windDown(m, &event.Event{Type: event.RunForked, Label: id}))

	created := store.NewRun{Graph: row.Graph, Dir: row.Dir, PlanHash: row.PlanHash, Inputs: e.inputsToList(p, events[0].Settings)}
	if created.Plan, err = journal.EncodePlan(p.Plan); err != nil {
		return nil, err
	}
	h, err := e.leases.reserveNew(ctx, copied.ID, created)
	if err != nil {
		return nil, err
	}
	defer h.release()
	folder := folderOf(events)
	if err = copyFolder(original, folder); err == nil {
		err = h.commit(m, records...)
	}
	if err != nil {
		_ = os.RemoveAll(folder) // the first error is the one to tell
	}
	return m.Outcome(), err
}
