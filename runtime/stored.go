package runtime

import (
	"context"
	"sync"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/journal"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/store"
)

// sharedPlan is a stored plan as all its runs have it. So its Dir is not set.
type sharedPlan struct {
	*plan.Plan
	load func() (*sched.Program, *event.Error)
}

func (e *Engine) decodePlan(ctx context.Context, row store.Run) (*plan.Plan, *event.Error) {
	record, err := ask(ctx, e.store, row.ID, func(ctx context.Context) ([]byte, error) { return e.store.Plan(ctx, row.PlanHash) })
	if err != nil {
		return nil, err
	}
	return journal.DecodePlan(row.ID, record)
}

func (e *Engine) storedPlan(ctx context.Context, row store.Run) (sharedPlan, *event.Error) {
	if known, found := e.plans.Get(row.PlanHash); found {
		return known, nil
	}
	p, err := e.decodePlan(ctx, row)
	if err != nil {
		return sharedPlan{}, err
	}
	shared := sharedPlan{p, sync.OnceValues(func() (*sched.Program, *event.Error) { return sched.Load(p) })}
	e.plans.Put(row.PlanHash, shared)
	return shared, nil
}

// storedRun is a run that is ready to be replayed.
type storedRun struct {
	id       string
	plan     sharedPlan
	settings event.Settings // that it started with, and with its thread's values
	journal  sched.Journal
	// readEvent is nil if the journal is in memory.
	readEvent func(seq int64) (*event.Event, *event.Error)
	program   *sched.Program // once restored
}

// read reads only the start of the journal, so a replay may yet find damage.
// The run reads on under ctx, and its machine also after ctx has asked for a stop.
func (e *Engine) read(ctx context.Context, row store.Run) (r *storedRun, err *event.Error) {
	r = &storedRun{id: row.ID, readEvent: e.eventFinder(context.WithoutCancel(ctx), row)}
	if r.plan, err = e.storedPlan(ctx, row); err != nil {
		return nil, err
	}
	start := e.journalOf(row, 0)
	if start.page, err = e.page(ctx, row.ID, 0, pageSize); err != nil {
		return nil, err
	}
	for events, err := range start.eventsToReplay(ctx) {
		if err == nil {
			err = e.loadThread(ctx, row.Graph, events)
		}
		if err != nil {
			return nil, err
		}
		if events[0].Settings != nil {
			r.settings = *events[0].Settings
		}
		break
	}
	r.journal = func(yield func([]event.Event, *event.Error) bool) {
		from := start
		start.page = nil // the run may be kept for as long as it goes on
		for events, err := range from.eventsToReplay(ctx) {
			if err == nil && events[0].Seq == 1 && events[0].Settings != nil {
				events[0].Settings = &r.settings
			}
			if !yield(events, err) {
				return
			}
		}
	}
	return r, nil
}

func (e *Engine) readByID(ctx context.Context, id string) (*storedRun, *event.Error) {
	row, err := e.row(ctx, id)
	if err != nil {
		return nil, err
	}
	return e.read(ctx, row)
}

// readWhole is for those who need all the events at once. If the journal is damaged,
// it returns the events before the damage with the error.
func (e *Engine) readWhole(ctx context.Context, row store.Run) (p sharedPlan, all []event.Event, err *event.Error) {
	if p, err = e.storedPlan(ctx, row); err != nil {
		return p, nil, err
	}
	for events, damage := range e.journalOf(row, 0).events(ctx) {
		all, err = append(all, events...), damage
	}
	if err := e.loadThread(ctx, row.Graph, all); err != nil {
		return p, nil, err
	}
	return p, all, err
}

// inMemory takes at least one event.
func inMemory(id string, p sharedPlan, events []event.Event) *storedRun {
	r := &storedRun{id: id, plan: p, journal: sched.Whole(events)}
	if events[0].Settings != nil {
		r.settings = *events[0].Settings
	}
	return r
}

func (r *storedRun) restore(options sched.RestoreOptions) (m *sched.Machine, err *event.Error) {
	if r.program, err = r.plan.load(); err != nil {
		return nil, new(*err) // callers may add to it
	}
	options.ReadEvent = r.readEvent
	return sched.RestoreFrom(r.program, r.id, r.journal, options)
}

// replay gives the machine of a run that is only looked at.
func (e *Engine) replay(ctx context.Context, row store.Run, options sched.RestoreOptions) (*sched.Machine, *event.Error) {
	stored, err := e.read(ctx, row)
	if err != nil {
		return nil, err
	}
	return stored.restore(options)
}
