package runtime

// A journal has all that its run ever fetched, so it is read a page at a time, and
// each reader keeps only what it needs.

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/journal"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/store"
)

// pageSize is in bytes, as the records are stored.
const pageSize = 1 << 20

// page returns the next records of a run. A store that has no pages gives all the rest.
func (e *Engine) page(ctx context.Context, id string, after int64, size int) ([]store.Record, *event.Error) {
	return ask(ctx, e.store, id, func(ctx context.Context) ([]store.Record, error) {
		if pager, can := e.store.(store.Pager); can {
			return pager.Page(ctx, id, after, size)
		}
		return e.store.Records(ctx, id, after)
	})
}

// cursor is a place in a journal, from which it can be read more than once.
type cursor struct {
	engine *Engine
	row    store.Run
	after  int64
	page   []store.Record // the first, if it has been fetched
}

func (e *Engine) journalOf(row store.Run, after int64) cursor {
	return cursor{engine: e, row: row, after: after}
}

// batches yields what decode makes of each record, at least up to the row's Seq. An error comes last.
func batches[T any](ctx context.Context, c cursor, decode func(*journal.Reader, store.Record) ([]T, *event.Error)) iter.Seq2[[]T, *event.Error] {
	return func(yield func([]T, *event.Error) bool) {
		var reader journal.Reader
		reader.Begin(c.row.ID, c.after, c.row.Seq)
		var err *event.Error
		for page, after := c.page, c.after; err == nil; page = nil {
			if page == nil {
				page, err = c.engine.page(ctx, c.row.ID, after, pageSize)
			}
			for i := 0; err == nil && i < len(page); i++ {
				var batch []T
				if batch, err = decode(&reader, page[i]); err == nil && !yield(batch, nil) {
					return
				}
				after = page[i].Seq
			}
			if len(page) == 0 || after >= c.row.Seq {
				break
			}
		}
		if err = cmp.Or(err, reader.End()); err != nil {
			yield(nil, err)
		}
	}
}

func (c cursor) events(ctx context.Context) sched.Journal {
	return batches(ctx, c, (*journal.Reader).Events)
}

func (c cursor) eventsToReplay(ctx context.Context) sched.Journal {
	return batches(ctx, c, (*journal.Reader).EventsToReplay)
}

// skim gives visit the outline of each event.
func (c cursor) skim(ctx context.Context, visit func(*journal.Outline)) *event.Error {
	for outlines, err := range batches(ctx, c, (*journal.Reader).Outlines) {
		if err != nil {
			return err
		}
		for i := range outlines {
			visit(&outlines[i])
		}
	}
	return nil
}

// recordAt returns the event numbered seq, and those after it in its record. It reads no other.
func (e *Engine) recordAt(ctx context.Context, row store.Run, seq int64) (_ []event.Event, err *event.Error) {
	c := e.journalOf(row, seq-1)
	if c.page, err = e.page(ctx, row.ID, c.after, 1); err != nil {
		return nil, err
	}
	for events, err := range c.events(ctx) {
		return events, err
	}
	return nil, storeError(row.ID, store.ErrCorrupted) // its row counts no event
}

// eventFinder reads single events. It keeps the latest record, which may have the next one too.
func (e *Engine) eventFinder(ctx context.Context, row store.Run) func(seq int64) (*event.Event, *event.Error) {
	var latest []event.Event
	return func(seq int64) (_ *event.Event, err *event.Error) {
		if at := slices.IndexFunc(latest, func(e event.Event) bool { return e.Seq == seq }); at >= 0 {
			return &latest[at], nil
		}
		if latest, err = e.recordAt(ctx, row, seq); err != nil {
			return nil, err
		}
		return &latest[0], nil
	}
}
