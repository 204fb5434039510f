package runtime

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/store"
)

// resume gives an answer to whichever process holds the run, if this one cannot take it.
func (e *Engine) resume(ctx context.Context, run *Run, options ResumeOptions) (*event.Outcome, *event.Error) {
	if options.Answer == nil || options.IfSeq != 0 || !hasMailboxes(e.store) {
		return e.carryOn(ctx, run, event.RunResumed, options)
	}
	row, err := e.row(ctx, run.ID)
	if run.Graph, run.ThreadID = row.Graph, row.ThreadID; err != nil {
		return nil, err
	}
	if row.Status != event.Running || options.hasLimits() {
		outcome, refused, err := e.tryResume(ctx, run, options)
		switch {
		case refused && options.hasLimits() && row.Status == event.Running: // its holder would never hear of them
			return nil, admit.LimitsToRunning(run.ID)
		case !refused || options.hasLimits():
			return outcome, err
		}
	}
	question, err := e.postAnswer(ctx, row, options.Answer)
	if err != nil {
		return nil, err
	}
	options.Answer = nil
	return e.seeTaken(ctx, run, question, options)
}

func (o *ResumeOptions) hasLimits() bool {
	return o.MaxSteps != nil || o.Concurrency != 0 || o.Timeout != nil || o.ToolTimeout != nil
}

// tryResume tells a run that was in other hands from one that was lost to them after it had gone on.
func (e *Engine) tryResume(ctx context.Context, run *Run, options ResumeOptions) (_ *event.Outcome, refused bool, _ *event.Error) {
	began, onEvent := false, options.OnEvent
	options.OnEvent = func(happened event.Event) {
		if began = true; onEvent != nil {
			onEvent(happened)
		}
	}
	outcome, err := e.carryOn(ctx, run, event.RunResumed, options)
	return outcome, err != nil && err.Code == event.StaleState && !began, err
}

// StoreAnswer checks an answer and puts it in the run's mailbox, and does not go on with
// the run. Whoever holds the run takes it, or else a server or the next [Engine.Resume].
// It gives [errors.ErrUnsupported] for a store without [store.Mailboxes].
func (e *Engine) StoreAnswer(ctx context.Context, id string, answer Answer) error {
	if !hasMailboxes(e.store) {
		return fmt.Errorf("the store has no mailboxes: %w", errors.ErrUnsupported)
	}
	row, err := e.row(ctx, id)
	if err == nil {
		_, err = e.postAnswer(ctx, row, &answer)
	}
	if err != nil {
		return err
	}
	return nil
}

// postAnswer is for a run that another has just been holding. It returns the question's id.
// The answer is never for a question that was asked after the row was read.
func (e *Engine) postAnswer(ctx context.Context, row store.Run, answer *Answer) (question string, _ *event.Error) {
	err := e.atDesk(ctx, row.ID, func(d *desk, at time.Time) (*sched.Letter, *event.Error) {
		letter, err := d.machine.CheckLetter(answer.Interrupt, answer.Value, at)
		switch {
		case err == nil && d.machine.AskedAt(letter.Question) > row.Seq:
			return nil, admit.Stale(row.ID)
		case err == nil:
			question = letter.Question
		case d.row.Status == event.Running && !d.machine.IsOpenAt(""):
			return nil, admit.NotAskingYet(row.ID)
		case err.Code == event.Timeout || !d.machine.IsOpenAt(answer.Interrupt):
			err.Code = event.StaleState // the run has moved on, or is yet to get there
		}
		return letter, err
	})
	return question, err
}

// seeTaken waits until the holder of a run has taken an answer. If the holder
// pauses or dies without it, this engine goes on with the run.
func (e *Engine) seeTaken(ctx context.Context, run *Run, question string, options ResumeOptions) (*event.Outcome, *event.Error) {
	for pause := pollEvery / 16; ; pause = min(2*pause, pollEvery) {
		var row store.Run
		var standing *event.Outcome
		var open bool
		err := e.atDesk(context.WithoutCancel(ctx), run.ID, func(d *desk, _ time.Time) (*sched.Letter, *event.Error) {
			if row, standing, open = d.row, d.machine.Outcome(), d.machine.IsOpenAt(question); standing == nil {
				standing = d.machine.Standing(event.Running)
			}
			return nil, nil
		})
		switch {
		case err != nil:
			return nil, err
		case open && (row.Status == event.Paused || row.Status == event.Killed):
			options.IfSeq = row.Seq
			if outcome, refused, err := e.tryResume(ctx, run, options); !refused {
				return outcome, err
			}
		case !open || row.Status != event.Running: // a run that has failed or stopped keeps the answer
			return standing, nil
		}
		if !sleep(ctx, pause) {
			return standing, nil
		}
	}
}

// ListAnswered returns the rows of the paused runs with an answer that they have
// not seen yet. [Engine.Resume] goes on with such a run, and needs no answer for it.
func (e *Engine) ListAnswered(ctx context.Context) ([]store.Run, error) {
	if !hasMailboxes(e.store) {
		return nil, nil
	}
	unread, err := ask(ctx, e.store, "", func(ctx context.Context) (map[string]int, error) { return mailboxes(e.store).Unread(ctx, "") })
	if err != nil {
		return nil, err
	}
	var rows []store.Run
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(unread))) {
		row, err := e.row(ctx, id)
		if err != nil && err.Code != event.RunNotFound {
			return nil, err
		}
		if row.Status == event.Paused {
			rows = append(rows, row)
		}
	}
	return rows, nil
}
