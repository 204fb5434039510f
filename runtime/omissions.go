package runtime

// A journal leaves out what is large and can be worked out again: a thread's values,
// the outputs of its runs, and the data of questions.

import (
	"context"
	"iter"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/journal"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/store"
)

// omissions gives that back to a reader of events. From the first event that needs
// it, a replay goes along with the reader. Call close at the end.
type omissions struct {
	engine *Engine
	row    store.Run
	err    *event.Error // the first; events then stay as they were recorded

	nextStep func() ([]event.Event, bool)
	stop     func()
	step     []event.Event // the latest that the replay has taken
}

func (o *omissions) close() {
	if o.stop != nil {
		o.stop()
	}
}

func (o *omissions) fillIn(ctx context.Context, events []event.Event, lacksData bool) {
	if o.err == nil {
		o.err = o.engine.loadThread(ctx, o.row.Graph, events)
	}
	for i := range events {
		e := &events[i]
		lacksOutputs := e.Outcome != nil && e.Outcome.Outputs == nil
		if !lacksOutputs && (!lacksData || e.Outcome == nil && e.Type != event.Interrupted) {
			continue
		}
		switch whole := o.replayed(ctx, e.Seq); {
		case whole == nil:
		case e.Outcome == nil:
			e.Interrupt = whole.Interrupt
		default:
			e.Outcome.Outputs, e.Outcome.Interrupts = whole.Outcome.Outputs, whole.Outcome.Interrupts
		}
	}
}

// replayed takes numbers in rising order. It gives nil if the replay fails.
func (o *omissions) replayed(ctx context.Context, seq int64) *event.Event {
	for o.err == nil && (len(o.step) == 0 || o.step[len(o.step)-1].Seq < seq) {
		if o.nextStep == nil {
			o.row.Seq = max(o.row.Seq, seq)
			o.nextStep, o.stop = iter.Pull(o.steps(ctx))
		}
		var more bool
		if o.step, more = o.nextStep(); !more { // it has failed, or the run has gone on since its row was read
			o.nextStep = nil
		}
	}
	if o.err != nil {
		return nil
	}
	return &o.step[seq-o.step[0].Seq]
}

func (o *omissions) steps(ctx context.Context) iter.Seq[[]event.Event] {
	return func(yield func([]event.Event) bool) {
		var stored *storedRun
		if stored, o.err = o.engine.read(ctx, o.row); o.err != nil {
			return
		}
		wanted, all := true, stored.journal
		stored.journal = func(yield func([]event.Event, *event.Error) bool) {
			all(func(events []event.Event, err *event.Error) bool { return wanted && yield(events, err) })
		}
		_, o.err = stored.restore(sched.RestoreOptions{OnStep: func(step []event.Event) { wanted = wanted && yield(step) }})
	}
}

// noteEnd keeps a whole copy of a run's last event beside its journal, if the record of
// that lacks data. Each copy replaces the one before. It only spares [Engine.Get] a replay.
func (h *hold) noteEnd(last []event.Event, recorded store.Record) {
	noter, can := h.leases.store.(store.Noter)
	if !can || last[len(last)-1].Outcome == nil || !journal.LacksData(recorded) {
		return
	}
	if note, err := journal.Encode(last[len(last)-1:]); err == nil {
		ctx, cancel := context.WithTimeout(h.values, storeTimeout)
		defer cancel()
		_ = noter.SetNote(ctx, h.id, note) // a replay gives the same
	}
}

// recordedEnd gives the outcome of a run that has ended or paused, or nil if that takes a replay.
// If the last record is damaged, the replay will find where the damage begins.
func (e *Engine) recordedEnd(ctx context.Context, row store.Run) *event.Outcome {
	decode := func(record store.Record) *event.Outcome {
		var reader journal.Reader
		reader.Begin(row.ID, row.Seq-1, row.Seq)
		if events, err := reader.Events(record); err == nil && events[0].Outcome != nil && events[0].Outcome.Outputs != nil {
			return events[0].Outcome
		}
		return nil
	}
	page, _ := e.page(ctx, row.ID, row.Seq-1, 1)
	if len(page) == 0 {
		return nil
	}
	if outcome := decode(page[0]); outcome == nil || !journal.LacksData(page[0]) {
		return outcome
	}
	noter, can := e.store.(store.Noter)
	if !can {
		return nil
	}
	note, _ := noter.Note(ctx, row.ID) // one that is missing or older does not decode
	return decode(store.Record{Seq: row.Seq, Data: note})
}
