package runtime

// Each repair adds a walk to its run's journal, which every later one replays. So a
// run that never heals is tried ever more rarely, and such repairs do not keep it young.

import (
	"context"
	"slices"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/journal"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// Fruitless tells of a run's latest repairs, as far as they left it with the status,
// the error and the dead letters that it had. It is zero if there are none.
type Fruitless struct {
	Repairs int
	// Changed is when the run ended before the first of them.
	Changed time.Time
	// NextTry is when a repair on a schedule is worth making again, or zero for at any time.
	// The pause is a quarter of the time from the first of them to the last.
	NextTry time.Time
}

// Fruitless reads a run's journal, and changes nothing.
func (e *Engine) Fruitless(ctx context.Context, id string) (Fruitless, error) {
	row, err := e.row(ctx, id)
	if err != nil {
		return Fruitless{}, err
	}
	return orNoError(e.fruitless(ctx, row))
}

func (e *Engine) fruitless(ctx context.Context, row store.Run) (f Fruitless, err *event.Error) {
	var before *event.Outcome
	var changed, first, last time.Time
	repairing := false
	err = e.journalOf(row, 0).skim(ctx, func(o *journal.Outline) {
		switch {
		case o.Is(event.RepairStarted):
			repairing = true
		case o.Is(event.RunForked):
			before = nil // the copy is new
		case o.Is(event.RunFinished):
			after := o.Outcome()
			if last = o.At(); !repairing || before == nil || !sameTrouble(before, after) {
				f.Repairs, changed = 0, last
			} else if f.Repairs++; f.Repairs == 1 {
				first = last
			}
			before, repairing = after, false
		}
	})
	if err != nil || f.Repairs == 0 || (row.Status != event.Degraded && row.Status != event.Failed) {
		return Fruitless{}, err
	}
	f.Changed = changed
	if pause := last.Sub(first) / 4; pause >= time.Minute { // a person who tries a few times is not held up
		f.NextTry = last.Add(pause)
	}
	return f, nil
}

// sameTrouble leaves messages aside, since a service's error may have a new id each time.
func sameTrouble(a, b *event.Outcome) bool {
	sameError := a.Error == b.Error || (a.Error != nil && b.Error != nil && a.Error.Code == b.Error.Code && a.Error.Node == b.Error.Node)
	return a.Status == b.Status && sameError && slices.EqualFunc(a.DeadLetters, b.DeadLetters, func(x, y event.Failure) bool {
		return x.Source == y.Source && x.Node == y.Node && x.Code == y.Code && jsonvalue.Equal(x.Item, y.Item)
	})
}

// ageFruitless dates back the runs that only fruitless repairs have touched since a time, so that a prune takes them.
func (e *Engine) ageFruitless(ctx context.Context, before time.Time) *event.Error {
	backdater, can := e.store.(store.Backdater)
	if !can {
		return nil
	}
	filter := Repairable()
	filter.UpdatedSince, filter.After = before, &store.Run{Created: before}
	rows, err := ask(ctx, e.store, "", func(ctx context.Context) ([]store.Run, error) { return e.store.List(ctx, filter) })
	for i := 0; err == nil && i < len(rows); i++ {
		row := rows[i]
		switch f, problem := e.fruitless(ctx, row); {
		case problem != nil && (problem.Code == event.StorageTransient || problem.Code == event.Storage):
			err = problem
		case f.Repairs > 0 && f.Changed.Before(before):
			err = tell(ctx, e.store, row.ID, func(ctx context.Context) error { return backdater.Backdate(ctx, row.ID, row.Seq, f.Changed) })
		}
	}
	return err
}
