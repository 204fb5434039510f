package action

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// call runs a registered function. What goes in and out is copied, so that the
// function may keep or change either.
func (x *Executor) call(ctx context.Context, name string, with map[string]any) reply {
	function := x.funcs[name]
	if function == nil {
		return failed(event.ActionFailed, "the function `%s` is not registered", name)
	}
	result, err := function(ctx, jsonvalue.Clone(with).(map[string]any))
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
