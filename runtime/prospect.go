package runtime

import (
	"context"
	"slices"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/store"
)

// Prospect is what a resume of a run would meet, and its journal does not tell.
type Prospect struct {
	// Answered has the ids of the open questions whose answers are stored. A resume takes those by itself.
	Answered []string
	// LeftBehind says that the run's thread has gone on, so that a resume is refused.
	LeftBehind bool
}

// Prospect looks at a run's mailbox and thread, and changes nothing.
func (e *Engine) Prospect(ctx context.Context, id string) (Prospect, error) {
	row, err := e.row(ctx, id)
	if err != nil {
		return Prospect{}, err
	}
	return orNoError(e.prospect(ctx, row))
}

func (e *Engine) prospect(ctx context.Context, row store.Run) (p Prospect, err *event.Error) {
	if row.Status == event.Completed || row.Status == event.Degraded {
		return p, nil
	}
	if p.LeftBehind, err = e.isLeftBehind(ctx, row); err != nil || !hasMailboxes(e.store) {
		return p, err
	}
	letters, err := (&mailbox{store: e.store, id: row.ID}).fetch(ctx)
	if err != nil || len(letters) == 0 {
		return p, err
	}
	if row.Status == event.Paused && !e.mayAnswer(ctx, row, letters) {
		return p, nil
	}
	m, err := e.replay(ctx, row, sched.RestoreOptions{})
	if err != nil {
		return p, err
	}
	m.Receive(letters)
	p.Answered = m.Answered()
	return p, nil
}

// mayAnswer spares a paused run the replay if each letter is for a question that is over.
func (e *Engine) mayAnswer(ctx context.Context, row store.Run, letters []sched.Letter) bool {
	last, err := e.recordAt(ctx, row, row.Seq)
	if err != nil || last[0].Outcome == nil {
		return true
	}
	return slices.ContainsFunc(letters, func(l sched.Letter) bool {
		return l.Ticket != "" || slices.ContainsFunc(last[0].Outcome.Interrupts, func(q event.Interrupt) bool { return q.ID == l.Question })
	})
}

// isLeftBehind reports a run that [Engine.mayGoOn] would not resume. One that has not ended holds its thread.
func (e *Engine) isLeftBehind(ctx context.Context, row store.Run) (bool, *event.Error) {
	if row.ThreadID == "" || (row.Status != event.Failed && row.Status != event.Stopped) {
		return false, nil
	}
	thread, err := threadRow(ctx, e.store, row.Graph, row.ThreadID)
	if err != nil || thread.LatestRun == row.ID {
		return false, err
	}
	apart, err := e.isApart(ctx, row)
	return err == nil && !apart, err
}

// isStranded reports a run that neither a resume nor a repair will ever take.
func (e *Engine) isStranded(ctx context.Context, row store.Run) (bool, *event.Error) {
	if row.Status == event.Failed && row.DeadLetters > 0 {
		return false, nil
	}
	return e.isLeftBehind(ctx, row)
}
