package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

func Example() {
	plan, err := compiler.CompileSource("greet.graph.yaml", []byte(`
name: greet
inputs:
  who: string
state:
  greeting: string
start: shout
nodes:
  shout:
    call:
      func: upper
      with:
        text: hello, ${{ inputs.who }}
    set:
      greeting: ${{ result }}
    next: end
`)).Plan()
	if err != nil {
		log.Fatal(err)
	}
	engine := runtime.New(runtime.Config{Funcs: map[string]runtime.Func{
		"upper": func(_ context.Context, with map[string]any) (any, error) {
			return strings.ToUpper(with["text"].(string)), nil
		},
	}})
	run, err := engine.Run(context.Background(), plan, runtime.Options{Inputs: map[string]any{"who": "world"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.Status, run.Outputs["greeting"])
	// Output: completed HELLO, WORLD
}

func ExampleEngine_Run_eventsAndErrors() {
	plan, err := compiler.CompileSource("lookup.graph.yaml", []byte(`
name: lookup
start: vendor
nodes:
  vendor:
    call: {func: vendor}
    retry: {max_attempts: 2, delay: 1ms}
    next: end
`)).Plan()
	if err != nil {
		log.Fatal(err)
	}
	engine := runtime.New(runtime.Config{Funcs: map[string]runtime.Func{
		"vendor": func(context.Context, map[string]any) (any, error) {
			// Wrapping a code says how it failed, and `connection` is retried.
			return nil, fmt.Errorf("lost the %w", event.Connection)
		},
	}})
	_, err = engine.Run(context.Background(), plan, runtime.Options{OnEvent: func(e event.Event) {
		if e.Type == event.AttemptFailed {
			fmt.Printf("%s, attempt %d: %s\n", e.Node, e.Attempt, e.Fault.Message)
		}
	}})
	var failure *event.Failure
	if errors.Is(err, event.Unhandled) && errors.As(err, &failure) {
		fmt.Println(failure.Node, "gave up after", failure.Attempts, "attempts:", failure.Code)
	}
	// Output:
	// vendor, attempt 1: lost the connection
	// vendor, attempt 2: lost the connection
	// vendor gave up after 2 attempts: connection
}
