package temporal

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/converter"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/journal"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// launch schedules the queued attempts, as far as there is room. It reports
// whether the next one lacks only room in this workflow task.
func (x *execution) launch(ctx workflow.Context) (needsNewTask bool) {
	mayStart := func() bool { return !x.full(ctx) && !x.dueToContinue(ctx) }
	for len(x.uncollected) > 0 && x.busy.fetching < maxFetching && mayStart() {
		sent := x.uncollected[0]
		x.uncollected = x.uncollected[1:]
		x.await(ctx, sent.AttemptID, scheduleFetch(ctx, span{Parcels: sent.Parcels}), &x.busy.fetching)
	}
	for len(x.queue) > 0 && x.busy.large+x.busy.small+len(x.uncollected) < maxLarge+maxSmall && mayStart() {
		if x.task.effort >= maxEffort || x.task.sent+maxPayload > maxPerTask {
			return true
		}
		attempt := x.queue[0]
		x.queue[0], x.queue = nil, x.queue[1:]
		t := task{Attempt: attempt, Dir: x.origin.Dir, Secrets: x.program.Secrets, Since: x.since, SmallResult: x.busy.large == maxLarge}
		input := encode(t)
		size := sizeOf(input)
		if size > maxPayload {
			x.task.effort += size >> 12
			x.inbox = append(x.inbox, *failedAttempt(attempt.ID, event.Expression, tooLarge("the request", size, maxPayload)))
			continue
		}
		x.task.sent += size
		cancellable, cancel := workflow.WithCancel(workflow.WithActivityOptions(ctx, activityOptions(attempt)))
		x.flying[attempt.ID] = cancel
		count := &x.busy.large
		if t.SmallResult {
			count = &x.busy.small
		}
		x.await(ctx, attempt.ID, workflow.ExecuteActivity(cancellable, attemptActivity, input), count)
	}
	return false
}

// await counts an activity as in flight, until it brings the end of an attempt or news of a parcel.
func (x *execution) await(ctx workflow.Context, id int, activity workflow.Future, count *int) {
	*count++
	workflow.Go(ctx, func(ctx workflow.Context) {
		ended, parcels := endOfAttempt(ctx, id, activity)
		*count--
		if release := x.flying[id]; release != nil {
			release()
			delete(x.flying, id)
		}
		x.activityEnded = true
		if parcels != "" {
			x.uncollected = append(x.uncollected, sentResult{id, parcels})
		} else {
			x.inbox = append(x.inbox, ended)
		}
	})
}

func activityOptions(attempt *sched.Attempt) workflow.ActivityOptions {
	name := attempt.Node
	if attempt.Index != nil {
		name += fmt.Sprintf("[%d]", *attempt.Index)
	}
	if attempt.Label != "" {
		name += " " + attempt.Label
	}
	// The executor keeps the node's timeout, but Temporal wants one of its own.
	longest := 10 * 365 * 24 * time.Hour
	if attempt.Timeout > 0 && !attempt.MayQueue() {
		longest = min(longest, time.Duration(attempt.Timeout)) + time.Minute
	}
	return workflow.ActivityOptions{
		ActivityID: fmt.Sprintf("%s #%d", clip(name), attempt.ID), Summary: clip(name),
		StartToCloseTimeout: longest, HeartbeatTimeout: heartbeatTimeout,
		RetryPolicy:           &sdk.RetryPolicy{MaximumAttempts: 1}, // retries are the scheduler's
		WaitForCancellation:   true,                                 // an action that succeeds all the same is not repeated
		DisableEagerExecution: true,                                 // it would keep the attempts on this worker
	}
}

// cutOff cancels an attempt. Its end comes to the inbox like any other.
func (x *execution) cutOff(id int) {
	if cancel := x.flying[id]; cancel != nil {
		cancel()
	} else if i := slices.IndexFunc(x.queue, func(a *sched.Attempt) bool { return a.ID == id }); i >= 0 {
		x.queue = slices.Delete(x.queue, i, i+1)
		x.inbox = append(x.inbox, event.Event{Type: event.AttemptLost, AttemptID: id})
	}
}

// endOfAttempt reads how an attempt's activity came out.
func endOfAttempt(ctx workflow.Context, id int, activity workflow.Future) (_ event.Event, parcels string) {
	var payload converter.RawValue
	if err := activity.Get(ctx, &payload); err != nil {
		var reported bool
		switch payload, reported = detailsOf(err); {
		case reported:
		case sdk.IsTimeoutError(err) || sdk.IsCanceledError(err):
			return event.Event{Type: event.AttemptLost, AttemptID: id}, ""
		default: // it would only happen again
			return *failedAttempt(id, event.ActionFailed, clip("Temporal could not run the attempt: "+cmp.Or(errors.Unwrap(err), err).Error())), ""
		}
	}
	var ended struct {
		event.Event
		Parcels string `json:"parcels"`
	}
	var err error
	allowSlow(ctx, func() {
		if err = jsonvalue.Decode(payload.Payload().GetData(), &ended); err == nil {
			err = journal.RestoreValues(&ended.Event)
		}
	})
	if err != nil {
		return *failedAttempt(id, event.BadResult, unreadable(err).Message), ""
	}
	return ended.Event, ended.Parcels
}
