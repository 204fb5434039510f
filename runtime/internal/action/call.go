package action

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// stopGrace is how long a stop waits for a function that may be about to finish.
const stopGrace = 2 * time.Second

// call runs a registered function. See Execute for abandon.
func (x *Executor) call(ctx context.Context, r *request, abandon func(*event.Event)) (ended *event.Event) {
	var reported atomic.Bool
	giveUp := func(got reply) {
		if reported.CompareAndSwap(false, true) {
			abandon(r.conclude(ctx, got))
		}
	}
	unwatch := context.AfterFunc(ctx, func() {
		var grace time.Duration
		if errors.Is(ctx.Err(), context.Canceled) {
			grace = stopGrace
		}
		time.AfterFunc(grace, func() { giveUp(failed(event.ActionFailed, "the function did not return")) })
	})
	returned := false
	defer func() {
		unwatch()
		if !returned { // a panic, or runtime.Goexit
			giveUp(panicked(recover()))
		}
	}()
	got := x.invoke(ctx, r.args)
	returned = true
	if reported.CompareAndSwap(false, true) {
		return r.conclude(ctx, got)
	}
	return nil
}

// invoke copies what goes in and out, so that a function may keep or change either.
func (x *Executor) invoke(ctx context.Context, args map[string]any) reply {
	name, _ := args["func"].(string)
	function := x.funcs[name]
	if function == nil {
		return failed(event.ActionFailed, "the function `%s` is not registered", name)
	}
	with, isObject := jsonvalue.Clone(args["with"]).(map[string]any)
	if !isObject {
		if args["with"] != nil {
			return badArgument("with", "it is %s, not an object", jsonvalue.Describe(args["with"]))
		}
		with = map[string]any{}
	}
	result, err := function(ctx, with)
	if err != nil {
		return reply{fault: faultOf(err)}
	}
	if result, err = jsonvalue.From(result); err != nil {
		return failed(event.BadResult, "`%s` returned something that is not a JSON value: %v", name, err)
	}
	return reply{result: jsonvalue.Clone(result)}
}

// faultOf lets a function name its failure by wrapping a Fault or a Code.
func faultOf(err error) *event.Fault {
	fault := event.Fault{Code: event.ActionFailed}
	var own *event.Fault
	var code event.Code
	if errors.As(err, &own) {
		fault, code = *own, own.Code
	} else {
		errors.As(err, &code)
	}
	switch code {
	case event.Timeout, event.Connection, event.HTTPStatus, event.ExitStatus, event.BadResult, event.Model:
		fault.Code = code
	default:
		fault.Code = event.ActionFailed
	}
	fault.Message, fault.Err = err.Error(), err
	return &fault
}

func panicked(value any) reply {
	if value == nil {
		value = "the function ended its goroutine"
	}
	got := failed(event.Panic, "%v", value)
	got.panicked, got.fault.Err = true, fmt.Errorf("%v\n%s", value, debug.Stack())
	return got
}
