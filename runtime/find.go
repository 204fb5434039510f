package runtime

// A store finds runs by an entry that it makes when each is created. The runs of
// earlier releases have none, and a store cannot read journals, so the engine supplies
// what is missing. That is one write for each run, which does nothing the second time.
// So a kill loses no work, and several processes may be at it together.

import (
	"context"
	"encoding/json"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/action"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/store"
)

// entryKeeper is a store that may have runs of earlier releases.
type entryKeeper interface {
	WithoutEntries(ctx context.Context, limit int) ([]store.Run, error)
	AddEntry(ctx context.Context, row store.Run, inputs map[string]any) error
}

// Find is [Engine.List] with more ways to pick runs, and with their inputs.
// A query that looks at inputs or questions first reads the runs that earlier
// releases have stored, so that it misses none. Each is read only once.
func (e *Engine) Find(ctx context.Context, query store.Query) ([]store.Found, error) {
	if err := admit.CheckQuery(query); err != nil {
		return nil, err
	}
	needsEntries := query.Search != "" || len(query.Inputs) > 0 || query.NeedsPerson
	if needsEntries {
		if err := e.indexOldRuns(ctx); err != nil {
			return nil, err
		}
	}
	finder, can := e.store.(store.Finder)
	switch {
	case can:
		return e.find(ctx, finder, query)
	case needsEntries || query.Thread != "":
		return nil, admit.InvalidInput("this store can only list runs by their graph and status")
	}
	rows, err := e.List(ctx, query.Filter)
	found := make([]store.Found, len(rows))
	for i, row := range rows {
		found[i] = store.Found{Run: row, Inputs: json.RawMessage("{}")}
	}
	return found, err
}

// find gives entries to the rows that lack them, so that a page need not wait for all the others.
func (e *Engine) find(ctx context.Context, finder store.Finder, query store.Query) ([]store.Found, error) {
	once := func(ctx context.Context) ([]store.Found, error) { return finder.Find(ctx, query) }
	found, err := ask(ctx, e.store, "", once)
	var lacking []store.Run
	for _, row := range found {
		if row.Inputs == nil {
			lacking = append(lacking, row.Run)
		}
	}
	// A store that takes no writes can still be listed, though without those inputs.
	if keeper, can := e.store.(entryKeeper); can && lacking != nil && e.addEntries(ctx, keeper, lacking) == nil {
		found, err = ask(ctx, e.store, "", once)
	}
	for i := range found {
		if found[i].Inputs == nil {
			found[i].Inputs = json.RawMessage("{}")
		}
	}
	return orNoError(found, err)
}

// indexOldRuns costs one query once every run has its entry.
func (e *Engine) indexOldRuns(ctx context.Context) error {
	keeper, can := e.store.(entryKeeper)
	for more := can; more; {
		var err error
		if more, err = e.indexSome(ctx, keeper); err != nil {
			return err
		}
	}
	return nil
}

// indexSome reports whether it found any work. Callers take turns, so that they share it.
func (e *Engine) indexSome(ctx context.Context, keeper entryKeeper) (bool, error) {
	select {
	case e.indexing <- struct{}{}:
		defer func() { <-e.indexing }()
	case <-ctx.Done():
		return false, storeError("", ctx.Err())
	}
	const perTurn = 200
	rows, err := ask(ctx, e.store, "", func(ctx context.Context) ([]store.Run, error) { return keeper.WithoutEntries(ctx, perTurn) })
	if err != nil {
		return false, err
	}
	return len(rows) > 0, e.addEntries(ctx, keeper, rows)
}

func (e *Engine) addEntries(ctx context.Context, keeper entryKeeper, rows []store.Run) error {
	const atOnce = 3 // they share commits, and leave one of SQLite's four connections to other readers
	adding, ctx := errgroup.WithContext(ctx)
	adding.SetLimit(atOnce)
	for _, row := range rows {
		adding.Go(func() error { return e.addEntry(ctx, keeper, row) })
	}
	return adding.Wait()
}

// addEntry gives a damaged run an entry too, with what can be read. So its id finds it, and `show` tells of the damage.
func (e *Engine) addEntry(ctx context.Context, keeper entryKeeper, row store.Run) error {
	inputs, err := e.recordedInputs(ctx, row)
	if err == nil && row.Status != event.Completed && row.Status != event.Degraded {
		var outcome *event.Outcome
		if outcome, err = e.standing(ctx, &Run{ID: row.ID}); err == nil {
			row.Questions = len(outcome.Interrupts)
		}
	}
	if err != nil && (errors.Is(err, event.Storage) || errors.Is(err, event.StorageTransient)) {
		return err
	}
	if err := tell(ctx, e.store, row.ID, func(ctx context.Context) error { return keeper.AddEntry(ctx, row, inputs) }); err != nil {
		return err
	}
	return nil
}

func (e *Engine) recordedInputs(ctx context.Context, row store.Run) (map[string]any, *event.Error) {
	p, err := e.storedPlan(ctx, row)
	if err != nil {
		return nil, err
	}
	first, err := e.recordAt(ctx, row, 1)
	if err != nil {
		return nil, err
	}
	return e.inputsToList(p, first[0].Settings), nil
}

// inputsToList hides the secrets that this process has, since lists are printed. The settings may be nil.
func (e *Engine) inputsToList(p sharedPlan, settings *event.Settings) map[string]any {
	if settings == nil {
		return nil
	}
	var names []string
	for _, g := range p.Graphs {
		names = append(names, g.Secrets...)
	}
	return maskInputs(action.KnownSecrets(names, e.secret), settings.Inputs)
}

// maskInputs leaves the names as they are.
func maskInputs(secrets *action.Secrets, inputs map[string]any) map[string]any {
	masked := make(map[string]any, len(inputs))
	for name, value := range inputs {
		masked[name] = secrets.MaskValue(value)
	}
	return masked
}
