package temporal

import (
	"cmp"
	"context"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	sdk "go.temporal.io/sdk/temporal"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/action"
)

const beatEvery = 2 * time.Second

// attempt is the activity. Its result, or its error's details, is the event that ends the attempt.
func (h *host) attempt(ctx context.Context, input converter.RawValue) (converter.RawValue, error) {
	t, err := decode[task](input)
	if err != nil {
		return converter.RawValue{}, err
	}
	wanted, release := keepAlive(ctx)
	defer release()
	ended := h.perform(wanted, t)
	payload := encode(ended)
	if size := sizeOf(payload); size > maxPayload {
		breaker := ended.Breaker
		ended = failedAttempt(t.Attempt.ID, event.BadResult, tooLarge("the result", size, maxPayload))
		ended.Breaker = breaker
		payload = encode(ended)
	}
	switch {
	case ended.Type == event.AttemptSucceeded && t.SmallResult && sizeOf(payload) > smallResult:
		sent := sentResult{t.Attempt.ID, parcelName(activity.GetInfo(ctx).WorkflowExecution.ID, payload.Payload().Data)}
		if sendParcel(ctx, span{Parcels: sent.Parcels}, payload) == nil {
			return encode(sent), nil
		}
		ended = &event.Event{Type: event.AttemptLost, AttemptID: t.Attempt.ID}
		payload = encode(ended)
	case ended.Type == event.AttemptSucceeded:
		return payload, nil
	case ended.Fault != nil:
		return payload, failure(ended.Fault.Code, ended.Fault.Message, payload)
	}
	return payload, failure(event.Code(ended.Type), "the attempt was cut off", payload)
}

func failedAttempt(id int, code event.Code, message string) *event.Event {
	return &event.Event{Type: event.AttemptFailed, AttemptID: id, Fault: &event.Fault{Code: code, Message: message}}
}

func (h *host) perform(ctx context.Context, t *task) *event.Event {
	// The worker that took the run in may have been set up otherwise.
	if !h.AllowExec && t.Attempt.StartsProgram() {
		return failedAttempt(t.Attempt.ID, event.ActionFailed, "it "+execNotAllowed)
	}
	if !h.AllowExec && t.Attempt.LiteralFiles != nil {
		return failedAttempt(t.Attempt.ID, event.ActionFailed, "it "+filesNotAllowed)
	}
	secrets, err := h.readSecrets(t.Secrets)
	if err != nil {
		return failedAttempt(t.Attempt.ID, event.ActionFailed, err.Message)
	}
	run := &action.Run{Dir: cmp.Or(h.Dir, t.Dir), Secrets: secrets}
	if t.Attempt.Kind == plan.MCP {
		var done func()
		run, done = h.sessions.use(runPeriod{activity.GetInfo(ctx).WorkflowExecution.ID, t.Since}, run)
		defer done()
	}

	ends := make(chan *event.Event, 1)
	go func() { // a function that ignores its context is left behind on this goroutine
		if ended := h.executor.Execute(ctx, run, t.Attempt, func(e *event.Event) { ends <- e }); ended != nil {
			ends <- ended
		}
	}()
	return <-ends
}

// keepAlive sends an activity's heartbeats until it is released. The context
// that it returns ends once the attempt is no longer wanted of this worker.
//
// The SDK's own heartbeats would cancel an attempt at the first slow answer of a
// busy server, and bring news of a stop only as often as the worker's options allow.
func keepAlive(ctx context.Context) (wanted context.Context, release func()) {
	wanted, cutOff := context.WithCancel(ctx)
	beating, stop := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		defer cutOff()
		beat := time.NewTicker(beatEvery)
		defer beat.Stop()
		for heard, stopping := time.Now(), activity.GetWorkerStopChannel(ctx); ; {
			select {
			case <-beating.Done():
				return
			case <-stopping:
				stopping = nil
				time.AfterFunc(stopGrace, cutOff)
			case <-beat.C:
				bounded, cancel := context.WithTimeout(beating, heartbeatTimeout)
				err := activity.GetClient(ctx).RecordActivityHeartbeat(bounded, activity.GetInfo(ctx).TaskToken)
				if cancel(); err == nil {
					heard = time.Now()
				} else if sdk.IsCanceledError(err) || is[*serviceerror.NotFound](err) || time.Since(heard) > heartbeatTimeout {
					cutOff()
				}
			}
		}
	}()
	return wanted, stop
}
