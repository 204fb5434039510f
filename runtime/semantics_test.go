package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/graphgen"
)

// The first line of each graph has what its run must hold. The clock is virtual.
func TestSemantics(t *testing.T) {
	paths, _ := filepath.Glob("testdata/semantics/*.graph.yaml")
	if len(paths) == 0 {
		t.Fatal("no graphs")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			p, err := compiler.CompileSource(path, source).Plan()
			if err != nil {
				t.Fatal(err)
			}
			first, _, _ := strings.Cut(string(source), "\n")
			synctest.Test(t, func(t *testing.T) {
				run, _ := runtime.New(runtime.Config{Funcs: commonFuncs}).Run(t.Context(), p, runtime.Options{})
				wantJSON(t, run, strings.TrimPrefix(first, "# want "))
			})
		})
	}
}

// The scheduler's own tests hold it to the language. This one holds the driver,
// with real goroutines, to the results that it gives one attempt at a time.
func TestConcurrencyDoesNotChangeResults(t *testing.T) {
	engine := runtime.New(runtime.Config{Funcs: map[string]runtime.Func{"act": func(ctx context.Context, with object) (any, error) {
		goruntime.Gosched()
		return graphgen.Act(ctx, with)
	}}})
	for seed := range uint64(100) {
		_, p := graphgen.Compiled(seed)
		serial, _ := engine.Run(t.Context(), p, runtime.Options{Concurrency: 1})
		parallel, _ := engine.Run(t.Context(), p, runtime.Options{})
		if serial.Status != parallel.Status || !cmp.Equal(serial.Outputs, parallel.Outputs) {
			t.Fatalf("seed %d: %s and %s\n%s", seed, serial.Status, parallel.Status, cmp.Diff(serial.Outputs, parallel.Outputs))
		}
	}
}

func TestASlowBranchDelaysOnlyWhatWaitsForIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		runGraph(t, `
start: [slow, quick]
nodes:
  slow: {wait: 10s, next: short}
  short: {wait: 1s, next: end}
  quick: {wait: 1s, next: long}
  long: {wait: 10s, next: end}`, nil, nil)
		if took := time.Since(began); took != 11*time.Second {
			t.Fatalf("took %s of virtual time, want the critical path of 11s", took)
		}
	})
}

func TestBackOff(t *testing.T) {
	const s = time.Second
	for _, test := range []struct {
		retry       string
		err         error
		least, most []time.Duration
	}{
		{retry: "{jitter: false}", err: event.Connection, most: []time.Duration{s, 2 * s, 4 * s}},
		{retry: "{jitter: false, factor: 10, max_delay: 15s}", err: event.Timeout, most: []time.Duration{s, 10 * s, 15 * s}},
		{retry: "true", err: event.Connection, least: []time.Duration{s / 2, s, 2 * s}, most: []time.Duration{s, 2 * s, 4 * s}},
		{retry: "{max_attempts: 2}", err: &event.Fault{Code: event.HTTPStatus, Status: 429, RetryAfter: 7 * s}, most: []time.Duration{7 * s}},
		{retry: "{max_attempts: 2}", err: &event.Fault{Code: event.HTTPStatus, Status: 503, RetryAfter: time.Hour}, most: []time.Duration{30 * s}},
		{retry: "true", err: &event.Fault{Code: event.HTTPStatus, Status: 404}},
		{retry: "true", err: errors.New("its own error")},
		{retry: "false", err: event.Connection},
	} {
		t.Run(fmt.Sprint(test.retry, test.err), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var times []time.Time
				keys := map[any]bool{}
				run := runGraph(t, "start: a\nnodes:\n  a: {call: {func: f, with: {key: '${{ node.key }}'}}, next: end, retry: "+test.retry+"}", nil,
					map[string]runtime.Func{"f": func(_ context.Context, with object) (any, error) {
						times, keys[with["key"]] = append(times, time.Now()), true
						return nil, test.err
					}})
				if len(times) != len(test.most)+1 || run.Error.Cause.Attempts != len(times) || len(keys) != 1 {
					t.Fatalf("%d attempts with %d keys, recorded as %d; want %d with one", len(times), len(keys), run.Error.Cause.Attempts, len(test.most)+1)
				}
				for i, most := range test.most {
					least := most
					if test.least != nil {
						least = test.least[i]
					}
					if delay := times[i+1].Sub(times[i]); delay < least || delay > most {
						t.Errorf("delay %d is %s, want %s to %s", i+1, delay, least, most)
					}
				}
				if !errors.Is(run.Error, test.err) {
					t.Errorf("%v does not wrap the function's error", run.Error)
				}
			})
		})
	}
}

func TestConcurrencyLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		source := "limits: {concurrency: 3}\nstart: [n0, n1, n2, n3, n4, n5, n6, nap]\nnodes:\n  nap: {wait: 3s, next: end}\n"
		for i := range 7 {
			source += fmt.Sprintf("  n%d: {call: {func: work}, next: end}\n", i)
		}
		runGraph(t, source, nil, map[string]runtime.Func{"work": func(context.Context, object) (any, error) {
			time.Sleep(time.Second)
			return nil, nil
		}})
		if took := time.Since(began); took != 3*time.Second {
			t.Fatalf("seven actions of 1s, three at once, took %s of virtual time", took)
		}
	})
}

func TestAStopIsNoFailure(t *testing.T) {
	for name, node := range map[string]string{
		"an action":              "{call: {func: hang}, retry: true, next: end, fallback: dead_letter}",
		"a wait":                 "{wait: 24h, next: end}",
		"a loop without actions": "{set: {n: 1}, next: [{when: state.n < 0, to: end}, {else: a}]}",
	} {
		t.Run(name, func(t *testing.T) {
			p := compile(t, "limits: {max_steps: 0}\nstate: {n: {type: integer, reducer: sum}}\nstart: a\nnodes:\n  a: "+node)
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			run, err := runtime.New(runtime.Config{Funcs: commonFuncs}).Run(ctx, p, runtime.Options{OnEvent: func(event.Event) { stop() }})
			if err != nil {
				t.Fatal(err)
			}
			wantJSON(t, run, `{"status": "stopped", "failures": [], "dead_letters": [], "error": null}`)
		})
	}
}

func TestAFunctionThatIgnoresItsContextStillTimesOut(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	run := runGraph(t, "start: a\nnodes:\n  a: {call: {func: deaf}, timeout: 5ms, next: end}", nil,
		map[string]runtime.Func{"deaf": func(context.Context, object) (any, error) { <-release; return nil, nil }})
	wantError(t, run.Error, event.Timeout, "no answer within 5ms")
}

func TestAPanicEndsOnlyItsRun(t *testing.T) {
	for name, misbehave := range map[string]func(){"panic": func() { panic("boom") }, "Goexit": goruntime.Goexit} {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int32
			run := runGraph(t, "start: a\nnodes:\n  a: {call: {func: f}, retry: {errors: [failed]}, next: end, fallback: dead_letter}", nil,
				map[string]runtime.Func{"f": func(context.Context, object) (any, error) { calls.Add(1); misbehave(); return nil, nil }})
			wantJSON(t, run, `{"status": "failed", "failures": [], "error": {"code": "panic", "node": "a"}}`)
			if calls.Load() != 1 {
				t.Fatalf("it was called %d times", calls.Load())
			}
		})
	}
	p := compile(t, "start: a\nnodes:\n  a: {call: {func: echo}, next: end}")
	_, err := runtime.New(runtime.Config{Funcs: commonFuncs}).Run(t.Context(), p, runtime.Options{OnEvent: func(e event.Event) {
		if e.Type == event.NodeFinished {
			panic("in the observer")
		}
	}})
	wantError(t, err, event.Panic, "in the observer")
}

func TestAFunctionCannotChangeTheState(t *testing.T) {
	run := runGraph(t, `
state: {list: {type: array, default: [1]}}
start: a
nodes:
  a: {call: {func: scribble, with: {list: "${{ state.list }}"}}, next: end}`, nil,
		map[string]runtime.Func{"scribble": func(_ context.Context, with object) (any, error) {
			with["list"].([]any)[0] = 2
			return nil, nil
		}})
	wantJSON(t, run.Outputs, `{"list": [1]}`)
}

func TestRefusals(t *testing.T) {
	const inputs = "inputs: {company: string, size: {type: integer, default: 1}}\n"
	for _, test := range []struct {
		header, node string
		options      runtime.Options
		code         event.Code
		text         string
	}{
		{inputs, "{next: end}", runtime.Options{}, event.InvalidInput, "input `company` is required"},
		{inputs, "{next: end}", runtime.Options{Inputs: object{"company": "x", "size": "2"}}, event.InvalidInput, "input `size`"},
		{inputs, "{next: end}", runtime.Options{Inputs: object{"companny": "x"}}, event.InvalidInput, "did you mean `company`?"},
		{inputs, "{next: end}", runtime.Options{Inputs: object{"company": "\xff"}}, event.InvalidInput, "UTF-8"},
		{"", "{next: end}", runtime.Options{ID: "../up"}, event.InvalidInput, "cannot be a run's id"},
		{"secrets: [GRAPHC_TEST_UNSET]\n", "{next: end}", runtime.Options{}, event.InvalidInput, "GRAPHC_TEST_UNSET"},
		{"", "{call: {func: ehco}, next: end}", runtime.Options{}, event.InvalidGraph, "did you mean `echo`?"},
		{"", "{interrupt: {message: sure?}, next: end}", runtime.Options{}, event.InvalidGraph, "needs a store"},
	} {
		t.Run(test.text, func(t *testing.T) {
			test.options.OnEvent = func(e event.Event) { t.Errorf("a refused run had the event %s", e.Type) }
			run, err := runtime.New(runtime.Config{Funcs: commonFuncs}).Run(t.Context(), compile(t, test.header+"start: a\nnodes:\n  a: "+test.node), test.options)
			wantError(t, err, test.code, test.text)
			wantJSON(t, run, `{"graph": "test", "status": "failed", "outputs": {}, "failures": [], "dead_letters": [], "interrupts": []}`)
		})
	}
}

func TestEventsAreNumberedInOrder(t *testing.T) {
	var types []event.Type
	p := compile(t, "start: a\nnodes:\n  a: {call: {func: broken}, next: end, fallback: dead_letter}")
	_, err := runtime.New(runtime.Config{Funcs: commonFuncs}).Run(t.Context(), p, runtime.Options{OnEvent: func(e event.Event) {
		if types = append(types, e.Type); e.Seq != int64(len(types)) {
			t.Errorf("event %d has the number %d", len(types), e.Seq)
		}
	}})
	want := []event.Type{
		event.RunStarted, event.NodeStarted, event.AttemptStarted, event.AttemptFailed, event.NodeFailed,
		event.FellBack, event.DeadLettered, event.NodeFinished, event.RunFinished,
	}
	if err != nil || !slices.Equal(types, want) {
		t.Fatalf("got %v, %v", types, err)
	}
}
