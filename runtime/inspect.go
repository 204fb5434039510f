package runtime

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/internal/journal"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/store"
)

// Get returns where a stored run stands. The run is never nil. The error says
// that it could not be read: that of a run that failed is only in the run.
func (e *Engine) Get(ctx context.Context, id string) (*Run, error) {
	run := &Run{ID: id}
	outcome, err := e.standing(ctx, run)
	if err != nil {
		return run.settle(nil, err)
	}
	run.Outcome = *outcome
	return run, nil
}

func (e *Engine) standing(ctx context.Context, run *Run) (*event.Outcome, *event.Error) {
	row, err := e.row(ctx, run.ID)
	if run.Graph, run.ThreadID = row.Graph, row.ThreadID; err != nil {
		return nil, err
	}
	stored, err := e.read(ctx, row)
	if err != nil {
		return nil, err
	}
	recorded := stored.events[len(stored.events)-1].Outcome
	if recorded != nil && recorded.Outputs != nil {
		return recorded, nil
	}
	m, err := stored.restore(sched.RestoreOptions{})
	if err != nil {
		return nil, err
	}
	if recorded != nil { // the replay has filled in its outputs
		return recorded, nil
	}
	if row.Status == event.Killed {
		return m.Standing(event.Killed), nil
	}
	return m.Standing(event.Running), nil
}

// History returns a run's events whose Seq is above after. If its journal is
// damaged, it returns those before the damage with the error.
func (e *Engine) History(ctx context.Context, id string, after int64) ([]event.Event, error) {
	row, err := e.row(ctx, id)
	if err != nil {
		return nil, err
	}
	return orNoError(e.wholeEvents(ctx, row, max(after, 0)))
}

// Plan returns the plan that a run was started with.
func (e *Engine) Plan(ctx context.Context, id string) (*plan.Plan, error) {
	row, err := e.row(ctx, id)
	if err != nil {
		return nil, err
	}
	return orNoError(e.storedPlan(ctx, row))
}

// Row returns what [Engine.List] has of one run, without reading its journal.
func (e *Engine) Row(ctx context.Context, id string) (store.Run, error) {
	return orNoError(e.row(ctx, id))
}

// List returns the rows of stored runs, the newest first.
func (e *Engine) List(ctx context.Context, filter store.Filter) ([]store.Run, error) {
	return orNoError(ask(ctx, e.store, "", func(ctx context.Context) ([]store.Run, error) { return e.store.List(ctx, filter) }))
}

// Prune deletes the runs that have not changed since a time, apart from those
// that are running or paused, that a server will take over, or that
// [Engine.ListOwingFinally] gives. It returns how many it deleted. Their folders on this host go with them.
func (e *Engine) Prune(ctx context.Context, before time.Time) (int, error) {
	folders, err := e.oldFolders(ctx, before)
	if err != nil {
		return 0, err
	}
	release, err := e.spareUnfinished(ctx, before)
	defer release()
	if err != nil {
		return 0, err
	}
	// The limit on one call would cut a large prune short, so it gets ctx itself.
	deleted := 0
	err = tell(ctx, e.store, "", func(context.Context) error {
		count, err := e.store.Prune(ctx, before)
		deleted += count
		return err
	})
	return orNoError(deleted, cmp.Or(err, e.removeFolders(ctx, folders)))
}

// orNoError keeps a nil *event.Error from becoming an error that is not nil.
func orNoError[T any](value T, err *event.Error) (T, error) {
	if err != nil {
		return value, err
	}
	return value, nil
}

func (e *Engine) row(ctx context.Context, id string) (store.Run, *event.Error) {
	if e.store != nil && (id == "" || admit.CheckRunID(id) != nil) { // a database may choke on it
		return store.Run{}, &event.Error{Code: event.RunNotFound, Message: fmt.Sprintf("%.140q is not the id of a run", id)}
	}
	return ask(ctx, e.store, id, func(ctx context.Context) (store.Run, error) { return e.store.Get(ctx, id) })
}

func (e *Engine) events(ctx context.Context, row store.Run, after int64) ([]event.Event, *event.Error) {
	records, err := ask(ctx, e.store, row.ID, func(ctx context.Context) ([]store.Record, error) { return e.store.Records(ctx, row.ID, after) })
	if err != nil {
		return nil, err
	}
	events, err := journal.Decode(row.ID, records)
	for len(events) > 0 && events[0].Seq <= after {
		events = events[1:]
	}
	missing := &event.Error{Code: event.CheckpointCorrupted, Message: fmt.Sprintf("the journal of run `%s` lacks some of its %d events", row.ID, row.Seq)}
	switch {
	case len(events) > 0 && events[0].Seq != after+1:
		return nil, missing
	case err == nil && after+int64(len(events)) < row.Seq:
		err = missing
	}
	if err != nil && err.Code == event.CheckpointCorrupted && len(events) > 0 {
		err.Message += fmt.Sprintf("; a fork at event %d saves what stands before that", events[len(events)-1].Seq)
	}
	return events, err
}

func (e *Engine) storedPlan(ctx context.Context, row store.Run) (*plan.Plan, *event.Error) {
	record, err := ask(ctx, e.store, row.ID, func(ctx context.Context) ([]byte, error) { return e.store.Plan(ctx, row.PlanHash) })
	if err != nil {
		return nil, err
	}
	p, err := journal.DecodePlan(row.ID, record)
	if err != nil {
		return nil, err
	}
	p.Dir = row.Dir
	return p, nil
}

// storedRun is all that a store has of a run.
type storedRun struct {
	id      string
	plan    *plan.Plan
	events  []event.Event
	program *sched.Program // once restored
}

// read returns a run with an error too, if only its journal is damaged.
func (e *Engine) read(ctx context.Context, row store.Run) (*storedRun, *event.Error) {
	p, err := e.storedPlan(ctx, row)
	if err != nil {
		return nil, err
	}
	events, err := e.events(ctx, row, 0)
	if err := e.loadThread(ctx, row.Graph, events); err != nil {
		return nil, err
	}
	return &storedRun{id: row.ID, plan: p, events: events}, err
}

func (e *Engine) readByID(ctx context.Context, id string) (*storedRun, *event.Error) {
	row, err := e.row(ctx, id)
	if err != nil {
		return nil, err
	}
	return e.read(ctx, row)
}

func (r *storedRun) restore(options sched.RestoreOptions) (m *sched.Machine, err *event.Error) {
	if r.program, err = sched.Load(r.plan); err != nil {
		return nil, err
	}
	return sched.Restore(r.program, r.id, r.events, options)
}
