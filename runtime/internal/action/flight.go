package action

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/callback"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// stopGrace is how long a stop waits for a function that may be about to finish.
const stopGrace = 2 * time.Second

// Flight is one attempt being made.
type Flight struct {
	request
	executor *Executor
	ctx      attemptContext
	abandon  func(*event.Event)
	reported atomic.Bool
	passage  atomic.Pointer[passage] // through its breaker
	watched  int                     // its place in the watchdog's list, counted from 1
}

// NewFlight prepares an attempt. Its context has the values of the given one,
// which must never be cancelled.
//
// A Go function runs on the goroutine that performs the flight, and cannot be
// forced to return. If it does not heed its context, the event that ends the
// attempt goes to abandon, on another goroutine.
func (x *Executor) NewFlight(values context.Context, run *Run, attempt *sched.Attempt, abandon func(*event.Event)) *Flight {
	f := &Flight{executor: x, abandon: abandon}
	f.Attempt, f.run, f.ctx.values = attempt, run, values
	return f
}

// Execute performs a flight that ctx cancels. It returns nil if that was abandoned.
func (x *Executor) Execute(ctx context.Context, run *Run, attempt *sched.Attempt, abandon func(*event.Event)) *event.Event {
	f := x.NewFlight(context.WithoutCancel(ctx), run, attempt, abandon)
	defer context.AfterFunc(ctx, f.Cancel)()
	if ended := new(event.Event); f.Perform(ended) {
		return ended
	}
	return nil
}

// Perform makes the attempt and fills in the event that ends it. It reports false
// if the attempt was abandoned.
func (f *Flight) Perform(ended *event.Event) bool {
	defer f.ctx.end()
	timeout := time.Duration(f.Timeout)
	if timeout > 0 && f.MayQueue() {
		f.watch, timeout = startStopwatch(timeout, f.ctx.timeOut), 0
		defer f.watch.pause()
	}
	if f.run.isLost() || !f.ctx.begin(timeout) {
		return f.report(failed(event.ActionFailed, "cancelled"), ended)
	}
	args, err := f.withCallbacks().Finish(f.run.Secrets.values(), f.Key)
	if err != nil {
		return f.report(badArgument(string(f.Kind), "%v", err), ended)
	}
	if f.args, _ = args.(map[string]any); f.args == nil && args != nil {
		return f.report(badArgument("with", "it is %s, not an object", jsonvalue.Describe(args)), ended)
	}
	if err := f.provideFolder(); err != nil {
		return f.report(failed(event.ActionFailed, "the run's folder cannot be made: %v", err), ended)
	}
	if f.Breaker != nil {
		if refusal := f.passBreaker(); refusal != nil {
			return f.report(*refusal, ended)
		}
	}
	if f.Kind == plan.Call && f.Timeout > 0 {
		f.executor.watchdog.add(f)
		defer f.executor.watchdog.remove(f)
	}
	returned := false
	defer func() {
		if !returned { // a panic, or runtime.Goexit
			f.reportAside(panicked(recover()))
		}
	}()
	got := f.executor.perform(&f.ctx, &f.request)
	returned = true
	return f.report(got, ended)
}

func (f *Flight) withCallbacks() expression.Prepared {
	if f.run.CallbackURL == nil {
		return f.Request
	}
	return f.Request.WithCallbacks(func(node string) string { return f.run.CallbackURL(callback.Ticket(f.Key, node)) })
}

// Cancel cuts the attempt off. Unless it succeeds all the same, it is lost.
func (f *Flight) Cancel() {
	f.ctx.end()
	if f.Kind == plan.Call {
		time.AfterFunc(stopGrace, f.giveUp)
	}
}

func (f *Flight) giveUp() {
	if !f.reported.Load() {
		<-f.ctx.Done() // its own timer may be a moment behind the watchdog's
		f.reportAside(failed(event.ActionFailed, "the function did not return"))
	}
}

// report does nothing if the attempt has been reported before.
func (f *Flight) report(got reply, ended *event.Event) bool {
	first := !f.reported.Swap(true)
	if first {
		f.conclude(&f.ctx, got, ended)
		f.passage.Swap(nil).end(ended)
	}
	return first
}

func (f *Flight) reportAside(got reply) {
	if ended := new(event.Event); f.report(got, ended) {
		f.abandon(ended)
	}
}
