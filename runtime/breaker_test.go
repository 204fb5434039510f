package runtime_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

func TestABreakerIsSharedByRunsAndHeals(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := compile(t, "start: a\nnodes: {a: {call: {func: service}, breaker: {threshold: 2, reset: 1m}, next: end}}")
		down := true
		engine := runtime.New(runtime.Config{Funcs: map[string]runtime.Func{"service": func(context.Context, object) (any, error) {
			if down {
				return nil, event.Connection
			}
			return "up", nil
		}}})
		var story []string
		run := func(after time.Duration) {
			time.Sleep(after)
			_, _ = engine.Run(t.Context(), p, runtime.Options{OnEvent: func(e event.Event) {
				switch e.Type {
				case event.AttemptFailed:
					story = append(story, string(e.Fault.Code)+" "+string(e.Breaker))
				case event.AttemptSucceeded:
					story = append(story, "ok "+string(e.Breaker))
				}
			}})
		}
		run(0)
		run(0)
		run(59 * time.Second)
		run(2 * time.Second)
		down = false
		run(0)
		run(61 * time.Second)
		run(0)
		want := []string{"connection ", "connection opened", "circuit_open ", "connection opened", "circuit_open ", "ok closed", "ok "}
		if !slices.Equal(story, want) {
			t.Errorf("got %q", story)
		}
	})
}

func TestEachModelHasABreakerOfItsOwn(t *testing.T) {
	m := newModels(t, map[string][]string{"big": {"503"}, "small": {says("hello")}})
	run := m.run(`llm: {model: one/big, fallback_models: [one/small], prompt: Hi}, breaker: {threshold: 2, reset: 1h}`, "")
	m.wantAsked("big", "big", "small")
	wantJSON(t, run, `{"status": "completed", "failures": [{"code": "circuit_open"}]}`)
}

func TestABreakerOpensAfterFiveFailuresByDefault(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run := runGraph(t, `
start: each
nodes:
  each: {foreach: 1..6, concurrency: 1, call: {func: hang}, breaker: true, next: end, fallback: dead_letter}
outputs: {codes: "${{ map(state.dead_letters, .code) }}"}`, nil, commonFuncs)
		wantJSON(t, run.Outputs, `{"codes": ["timeout", "timeout", "timeout", "timeout", "timeout", "circuit_open"]}`)
	})
}
