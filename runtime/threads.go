package runtime

// Threads, as they are read and changed by hand.

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/internal/journal"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// Thread is what the runs of one graph with the same thread id carry along.
type Thread struct {
	store.Thread
	Values map[string]any `json:"values"`
}

// Threads returns the rows of stored threads, by graph and then by id.
func (e *Engine) Threads(ctx context.Context, filter store.ThreadFilter) ([]store.Thread, error) {
	return orNoError(askThreads(ctx, e.store, func(ctx context.Context, s store.Threads) ([]store.Thread, error) { return s.ListThreads(ctx, filter) }))
}

// Thread returns a thread with its values, or gives [event.ThreadNotFound].
func (e *Engine) Thread(ctx context.Context, graph, id string) (*Thread, error) {
	row, chain, err := readThread(ctx, e.store, graph, id, mustExist)
	if err != nil {
		return nil, err
	}
	return &Thread{row, chain.Values}, nil
}

// SetThread gives some keys of a thread new values, removes those in unset, and
// leaves the rest. It makes the thread if need be. The next run checks the values
// against its graph. While a run holds the thread, it gives [event.StaleState].
func (e *Engine) SetThread(ctx context.Context, graph, id string, values map[string]any, unset ...string) (*Thread, error) {
	row, chain, err := readThread(ctx, e.store, graph, id, mustBeFree)
	if err != nil {
		return nil, err
	}
	after := maps.Clone(chain.Values)
	for _, key := range unset {
		if _, has := after[key]; !has {
			return nil, admit.InvalidInput("%s has no key %.60q to unset", threadName(row), key)
		}
	}
	for _, key := range unset {
		delete(after, key)
	}
	for key, given := range values {
		value, err := jsonvalue.From(given)
		if err != nil {
			return nil, admit.InvalidInput("the value of %.60q: %v", key, err)
		}
		after[key] = value
	}
	change, err := chain.ChangeTo(after)
	if change == nil && err == nil { // it is a change by hand all the same
		change, err = journal.WholeChange(after)
	}
	if err == nil {
		row, err = e.editThread(ctx, row, change, false)
	}
	if err != nil {
		return nil, err
	}
	return &Thread{row, after}, nil
}

// DeleteThread makes the next run start afresh. The thread's old values stay in the
// store until the runs that started from them are pruned. It gives
// [event.ThreadNotFound], or [event.StaleState] while a run holds the thread.
func (e *Engine) DeleteThread(ctx context.Context, graph, id string) error {
	row, err := threadRow(ctx, e.store, graph, id) // without its values, so that a damaged thread can go
	if err == nil {
		err = mustExist(row)
	}
	var change *store.ThreadChange
	if err == nil {
		change, err = journal.WholeChange(map[string]any{})
	}
	if err == nil {
		_, err = e.editThread(ctx, row, change, true)
	}
	if err != nil {
		return err
	}
	return nil
}

func (e *Engine) editThread(ctx context.Context, row store.Thread, change *store.ThreadChange, deletes bool) (store.Thread, *event.Error) {
	edit := store.ThreadEdit{Graph: row.Graph, ID: row.ID, Version: row.Version, Change: *change, Deletes: deletes, At: time.Now().UTC().Truncate(time.Microsecond)}
	after := store.Thread{Graph: row.Graph, ID: row.ID, Version: row.Version + 1, Updated: edit.At, Exists: !deletes}
	_, err := askThreads(ctx, e.store, func(ctx context.Context, s store.Threads) (struct{}, error) {
		return struct{}{}, s.EditThread(ctx, edit)
	})
	return after, nameRival(ctx, e.store, row, err)
}

func askThreads[T any](ctx context.Context, s store.Store, call func(context.Context, store.Threads) (T, error)) (answer T, err *event.Error) {
	threads, ok := s.(store.Threads)
	if !ok {
		return answer, &event.Error{Code: event.ThreadNotFound, Message: "there is no store that keeps threads"}
	}
	return ask(ctx, s, "", func(ctx context.Context) (T, error) { return call(ctx, threads) })
}

func threadRow(ctx context.Context, s store.Store, graph, id string) (store.Thread, *event.Error) {
	if err := admit.CheckGraphName(graph); err != nil {
		return store.Thread{}, err
	}
	if err := admit.CheckThreadID(id); err != nil {
		return store.Thread{}, err
	}
	return askThreads(ctx, s, func(ctx context.Context, s store.Threads) (store.Thread, error) { return s.Thread(ctx, graph, id) })
}

// readChain reads the version of a thread that a row names.
func readChain(ctx context.Context, s store.Store, row store.Thread) (journal.Chain, *event.Error) {
	changes, err := askThreads(ctx, s, func(ctx context.Context, s store.Threads) ([][]byte, error) {
		return s.Changes(ctx, row.Graph, row.ID, row.Version)
	})
	if err != nil {
		return journal.Chain{}, err
	}
	return journal.DecodeChain(row.ID, changes)
}

// readThread reads a thread as it is now, unless check refuses its row.
func readThread(ctx context.Context, s store.Store, graph, id string, check func(store.Thread) *event.Error) (row store.Thread, chain journal.Chain, err *event.Error) {
	for tried := int64(-1); ; tried = row.Version {
		damage := err
		if row, err = threadRow(ctx, s, graph, id); err == nil {
			err = check(row)
		}
		if err != nil {
			return row, chain, err
		}
		if row.Version == tried {
			return row, chain, damage
		}
		// A version is missing if the thread has gone on, and was pruned, since its row was read.
		if chain, err = readChain(ctx, s, row); err == nil || !errors.Is(err, store.ErrCorrupted) {
			return row, chain, err
		}
	}
}

func threadName(row store.Thread) string { return fmt.Sprintf("thread %q of `%s`", row.ID, row.Graph) }

func mustExist(row store.Thread) *event.Error {
	if row.Exists {
		return nil
	}
	return &event.Error{Code: event.ThreadNotFound, Message: "the store has no " + threadName(row)}
}

func mustBeFree(row store.Thread) *event.Error {
	if !row.Held {
		return nil
	}
	return staleThread(row, fmt.Sprintf("run `%s` holds %s: let it end, or resume or stop it", row.LatestRun, threadName(row)))
}

func staleThread(row store.Thread, message string) *event.Error {
	context := map[string]any{"thread_id": row.ID}
	if row.LatestRun != "" {
		context["latest_run"] = row.LatestRun
	}
	return &event.Error{Code: event.StaleState, Message: message, Context: context, Err: store.ErrThreadStale}
}

// nameRival says who was first, if a write was refused for its thread's sake.
func nameRival(ctx context.Context, s store.Store, read store.Thread, err *event.Error) *event.Error {
	if err == nil || !errors.Is(err, store.ErrThreadStale) {
		return err
	}
	row, unread := threadRow(ctx, s, read.Graph, read.ID)
	switch {
	case unread != nil || row.LatestRun == "":
		return staleThread(store.Thread{ID: read.ID}, threadName(read)+" has just changed: try again")
	case row.Held:
		return mustBeFree(row)
	}
	return staleThread(row, fmt.Sprintf("run `%s` has just had %s: try again", row.LatestRun, threadName(row)))
}
