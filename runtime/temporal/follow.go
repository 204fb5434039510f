package temporal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/converter"
	sdk "go.temporal.io/sdk/temporal"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// A run is asked for news less often the longer it has had none.
const (
	quickestPoll = 50 * time.Millisecond
	slowestPoll  = time.Second
)

// follower reads a run's events until one ends or pauses it.
type follower struct {
	id, execution string
	seen          int64
	mayPause      bool
	onEvent       func(event.Event)
}

func mayPause(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Graphs, func(g *plan.Graph) bool { return sched.Asker(g) != "" })
}

// take returns the outcome, once it is among the events.
func (f *follower) take(events []event.Event) *event.Outcome {
	for _, e := range events {
		if e.Seq <= f.seen {
			continue
		}
		if f.seen = e.Seq; f.onEvent != nil {
			f.onEvent(e)
		}
		if e.Outcome != nil {
			return e.Outcome
		}
	}
	return nil
}

// follow waits for the workflow to close. Events before that, and a pause, take polling.
func (c *Client) follow(caller context.Context, f *follower) (*event.Outcome, *event.Error) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(caller))
	defer cancel()
	var result *closing
	closed := make(chan *event.Error, 1)
	go func() {
		var err *event.Error
		result, err = c.awaitClosing(ctx, f.id, f.execution)
		closed <- err
	}()
	news := make(chan []event.Event)
	if f.mayPause || f.onEvent != nil {
		go c.poll(ctx, f.id, f.seen, news)
	}
	var unattended, abandoned <-chan string
	if c.OnNoWorker != nil {
		unattended = c.unattended(ctx, f.id, noticeAfter)
	}
	for stop := caller.Done(); ; {
		select {
		case taskQueue := <-unattended:
			c.OnNoWorker(taskQueue)
		case taskQueue := <-abandoned:
			return nil, stopAwaitsWorker(f.id, taskQueue)
		case <-stop:
			if err := c.signalStop(ctx, f.id); err != nil {
				return nil, err
			}
			stop, abandoned = nil, c.unattended(ctx, f.id, giveUpAfter)
		case events := <-news:
			// Any other outcome waits for the workflow to close, so that a resume can follow at once.
			if outcome := f.take(events); outcome != nil && outcome.Status == event.Paused && stop != nil {
				return outcome, nil
			} else if outcome != nil && outcome.Status != event.Paused {
				return outcome, <-closed
			}
		case err := <-closed:
			if err != nil {
				if err.Code == event.StorageTransient {
					err.Message += "; the run goes on by itself once the server is back"
				}
				return nil, err
			}
			return c.conclude(ctx, f, result, stop == nil)
		}
	}
}

func (c *Client) poll(ctx context.Context, id string, after int64, news chan<- []event.Event) {
	for pause := quickestPoll; ; pause = min(pause*3/2, slowestPoll) {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
		// Workers may come and go. If the server goes, the wait for the workflow says so.
		page, err := c.queryJournal(ctx, id, span{After: after})
		if err != nil {
			continue
		}
		if events, err := c.events(ctx, id, page); err == nil && len(events) > 0 {
			select {
			case news <- events:
			case <-ctx.Done():
			}
			after, pause = page.Through, 2*quickestPoll
		}
	}
}

// conclude reads the rest of the events from a closed workflow. A caller who asked for a stop waits out a pause.
func (c *Client) conclude(ctx context.Context, f *follower, result *closing, stopping bool) (*event.Outcome, *event.Error) {
	if result == nil {
		return nil, &event.Error{Code: event.Storage, Message: fmt.Sprintf("the workflow of run `%s` was terminated", f.id)}
	}
	if err := cmp.Or(result.Refusal, result.CutShort); err != nil {
		return nil, err
	}
	events, err := c.events(ctx, f.id, &result.Snapshot)
	if err != nil {
		return nil, err
	}
	outcome := f.take(events)
	for stopping && outcome != nil && outcome.Status == event.Paused {
		outcome = f.take(events)
	}
	if outcome == nil {
		return nil, &event.Error{Code: event.CheckpointCorrupted, Message: fmt.Sprintf("the journal of run `%s` lacks its end", f.id)}
	}
	return outcome, nil
}

// awaitClosing follows an execution as it continues as new. A workflow that was ended from outside has no result.
func (c *Client) awaitClosing(ctx context.Context, id, execution string) (*closing, *event.Error) {
	var payload converter.RawValue
	if err := c.temporal.GetWorkflow(ctx, id, execution).Get(ctx, &payload); err != nil {
		var found bool
		switch payload, found = detailsOf(err); {
		case found:
		case sdk.IsTerminatedError(err) || sdk.IsTimeoutError(err):
			return nil, nil
		default:
			return nil, serverError(id, err)
		}
	}
	return decode[closing](payload)
}
