package runtime

import (
	"cmp"
	"context"
	"fmt"
	"iter"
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
//
// Of a run that has ended or paused it reads only the last record, and so it
// does not see damage to an earlier one.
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
	if row.Status != event.Running && row.Status != event.Killed {
		if _, err := e.storedPlan(ctx, row); err != nil {
			return nil, err
		}
		if outcome := e.recordedEnd(ctx, row); outcome != nil {
			return outcome, nil
		}
	}
	m, err := e.replay(ctx, row, sched.RestoreOptions{})
	switch {
	case err != nil:
		return nil, err
	case m.Outcome() != nil:
		return m.Outcome(), nil
	case row.Status == event.Killed:
		return m.Standing(event.Killed), nil
	}
	return m.Standing(event.Running), nil
}

// History returns a run's events whose Seq is above after. If its journal is
// damaged, it returns those before the damage with the error.
func (e *Engine) History(ctx context.Context, id string, after int64) (events []event.Event, _ error) {
	for next, err := range e.Events(ctx, id, after) {
		if err != nil {
			return events, err
		}
		events = append(events, next)
	}
	return events, nil
}

// Events is [Engine.History] one event at a time, for a run of any size. An error comes last, with no event.
func (e *Engine) Events(ctx context.Context, id string, after int64) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		row, err := e.row(ctx, id)
		if err != nil {
			yield(event.Event{}, err)
			return
		}
		omitted := omissions{engine: e, row: row}
		defer omitted.close()
		decode := func(reader *journal.Reader, record store.Record) ([]event.Event, *event.Error) {
			events, err := reader.Events(record)
			if err == nil {
				omitted.fillIn(ctx, events, journal.LacksData(record))
			}
			return events, err
		}
		for events, err := range batches(ctx, e.journalOf(row, max(after, 0)), decode) {
			if err != nil {
				yield(event.Event{}, err)
				return
			}
			for i := range events {
				if !yield(events[i], nil) {
					return
				}
			}
		}
		if omitted.err != nil {
			yield(event.Event{}, omitted.err)
		}
	}
}

// LastOrders gives the Label with which a run was last started, resumed or repaired,
// and says whether it has been told to stop since.
func (e *Engine) LastOrders(ctx context.Context, row store.Run) (label string, stopping bool, _ error) {
	label, stopping, err := e.lastOrders(ctx, row)
	if err != nil {
		return "", false, err
	}
	return label, stopping, nil
}

func (e *Engine) lastOrders(ctx context.Context, row store.Run) (label string, stopping bool, err *event.Error) {
	err = e.journalOf(row, 0).skim(ctx, func(o *journal.Outline) {
		switch {
		case o.Is(event.StopRequested):
			stopping = true
		case o.Is(event.RunStarted), o.Is(event.RunResumed), o.Is(event.RepairStarted):
			label, stopping = o.Label(), false
		}
	})
	return label, stopping, err
}

// Verify reads all of a run's journal, and reports any damage to it.
func (e *Engine) Verify(ctx context.Context, id string) error {
	row, err := e.row(ctx, id)
	if err == nil {
		err = e.journalOf(row, 0).skim(ctx, func(*journal.Outline) {})
	}
	if err != nil {
		return err
	}
	return nil
}

// Plan returns the plan that a run was started with.
func (e *Engine) Plan(ctx context.Context, id string) (*plan.Plan, error) {
	row, err := e.row(ctx, id)
	if err != nil {
		return nil, err
	}
	p, err := e.decodePlan(ctx, row) // the caller's own, to do with as it likes
	if err != nil {
		return nil, err
	}
	p.Dir = row.Dir
	return p, nil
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
// that are running or paused, that a server was driving, or that
// [Engine.ListOwingFinally] gives. It returns how many it deleted. Their folders on this host go with them.
// A [Fruitless] repair is no change.
func (e *Engine) Prune(ctx context.Context, before time.Time) (int, error) {
	if err := e.ageFruitless(ctx, before); err != nil {
		return 0, err
	}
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
