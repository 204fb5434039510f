package temporal

import (
	"errors"
	"slices"

	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/workflow"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/store"
)

// listen sets up all that reaches a run from outside: a stop, a resume, and the query for its journal.
func (x *execution) listen(ctx, cancellable workflow.Context) error {
	// Stops that come together, as after a time without a worker, are one. A second would cancel `finally`.
	stop := func() {
		if !slices.ContainsFunc(x.inbox, func(e event.Event) bool { return e.Type == event.StopRequested }) {
			x.inbox = append(x.inbox, event.Event{Type: event.StopRequested})
		}
	}
	workflow.Go(ctx, func(ctx workflow.Context) {
		for workflow.GetSignalChannel(ctx, stopSignal).Receive(ctx, nil) {
			stop()
		}
	})
	workflow.Go(ctx, func(ctx workflow.Context) {
		cancellable.Done().Receive(ctx, nil)
		stop()
	})
	return errors.Join(
		workflow.SetQueryHandler(ctx, journalQuery, x.answerQuery),
		workflow.SetUpdateHandlerWithOptions(ctx, resumeUpdate, x.resume, workflow.UpdateHandlerOptions{Validator: x.validateResume}),
	)
}

func (x *execution) answerQuery(input converter.RawValue) (converter.RawValue, error) {
	want, err := decode[span](input)
	if err != nil {
		return converter.RawValue{}, err
	}
	if x.machine == nil && want.After == 0 { // the execution before this one still has it
		return encode(x.origin), nil
	}
	page, err := x.page(*want)
	if err != nil {
		return converter.RawValue{}, err
	}
	return encode(page), nil
}

// validateResume keeps a request that is refused out of the history.
func (x *execution) validateResume(ctx workflow.Context, input converter.RawValue) error {
	r, err := decode[request](input)
	switch {
	case err != nil:
	case x.answersAtOnce(r):
		allowSlow(ctx, func() { err = x.admitAnswer(r, workflow.Now(ctx)) })
	case x.machine == nil || x.machine.Outcome() == nil || x.machine.Outcome().Status != event.Paused || x.request != nil:
		err = admit.Stale(x.id)
	default:
		allowSlow(ctx, func() { err = x.admit(r) })
	}
	if err != nil {
		return failure(err.Code, err.Message, encode(err))
	}
	return nil
}

// resume returns the number of the last event before it.
func (x *execution) resume(ctx workflow.Context, input converter.RawValue) (int64, error) {
	r, err := decode[request](input)
	if err != nil {
		return 0, err
	}
	if x.answersAtOnce(r) {
		allowSlow(ctx, func() { x.queueAnswer(r) })
	} else {
		x.request = r
	}
	return x.machine.Seq(), nil
}

// admit says why a request cannot be taken. That depends on the worker, so it is not for a replay.
func (x *execution) admit(r *request) *event.Error {
	if r.Type != event.RunStarted || x.machine.Seq() > 0 {
		if err := admit.CarryOn(rowOf(x.id, x.machine.Outcome()), r.Type); err != nil {
			return err
		}
	}
	if _, err := x.inputsOf(r); err != nil {
		return err
	}
	return x.host.check(x.plan, x.program.Secrets)
}

// admitRecorded is admit with its verdict kept in the history.
func (x *execution) admitRecorded(ctx workflow.Context, r *request) *event.Error {
	var verdict converter.RawValue
	err := workflow.SideEffect(ctx, func(ctx workflow.Context) any {
		var refusal *event.Error
		allowSlow(ctx, func() { refusal = x.admit(r) })
		if refusal != nil {
			const longest = 8 << 10 // it may quote what it refuses
			refusal.Message = refusal.Message[:min(len(refusal.Message), longest)]
		}
		return encode(refusal)
	}).Get(&verdict)
	if err != nil {
		return unreadable(err)
	}
	refusal, problem := decode[*event.Error](verdict)
	if problem != nil {
		return problem
	}
	return *refusal
}

// rowOf describes a run that no execution is driving. Without an outcome it was killed.
func rowOf(id string, outcome *event.Outcome) store.Run {
	if outcome == nil {
		return store.Run{ID: id, Status: event.Killed}
	}
	return store.Run{ID: id, Status: outcome.Status, DeadLetters: len(outcome.DeadLetters)}
}

// inputsOf returns what the machine takes for a request.
func (x *execution) inputsOf(r *request) ([]event.Event, *event.Error) {
	fits := r.Type == event.RunResumed || r.Type == event.RepairStarted
	if x.machine.Seq() == 0 {
		fits = r.Type == event.RunStarted
	}
	if !fits {
		return nil, admit.InvalidInput("run `%s` cannot take the request %.40q", x.id, r.Type)
	}
	if err := r.settle(); err != nil {
		return nil, err
	}
	inputs := []event.Event{{Type: r.Type, Settings: r.Settings}}
	if r.Answer == nil {
		return inputs, nil
	}
	answered, err := x.machine.CheckAnswer(r.Answer.Interrupt, r.Answer.Value)
	if err != nil {
		return nil, err
	}
	inputs[0].Interrupt = answered.Interrupt
	return append(inputs, *answered), nil
}
