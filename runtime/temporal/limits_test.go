package temporal

import (
	"context"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	enumspb "go.temporal.io/api/enums/v1"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

const loop = `
inputs: {times: integer}
limits: {max_steps: 0}
state: {n: {type: integer, default: 0}}
start: again
nodes:
  again:
    call: {func: echo, with: {value: "${{ state.n + 1 }}"}}
    set: {n: "${{ result }}"}
    next: [{when: state.n < inputs.times, to: again}, {else: end}]`

// noise is text that compresses by only a quarter.
func noise(seed, size int) string {
	data := make([]byte, size/4*3)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data)
	return base64.StdEncoding.EncodeToString(data)
}

// counting has the functions of these tests, and counts their calls.
func counting(calls *atomic.Int64) map[string]runtime.Func {
	funcs := map[string]runtime.Func{}
	for name, f := range map[string]func(with object) any{
		"echo":  func(with object) any { return with["value"] },
		"size":  func(with object) any { return len(with["text"].(string)) },
		"noise": func(with object) any { return noise(with["seed"].(int), with["size"].(int)) },
	} {
		funcs[name] = func(_ context.Context, with object) (any, error) {
			calls.Add(1)
			return f(with), nil
		}
	}
	return funcs
}

// wantContinued also sees that each execution replays, and that the server
// has turned down no workflow task for its size.
func (c *cluster) wantContinued() {
	c.t.Helper()
	histories := c.histories()
	if c.t.Logf("%d executions", len(histories)); len(histories) < 2 {
		c.t.Error("the run did not continue as new")
	}
	for _, history := range histories {
		wantReplay(c.t, history)
		for _, e := range history.Events {
			if timedOut := e.GetActivityTaskTimedOutEventAttributes(); timedOut != nil {
				c.t.Log(timedOut.Failure.Message)
			}
			if failed := e.GetWorkflowTaskFailedEventAttributes(); failed != nil && failed.Cause != enumspb.WORKFLOW_TASK_FAILED_CAUSE_FORCE_CLOSE_COMMAND {
				c.t.Errorf("a workflow task failed: %v", failed)
			}
		}
	}
}

func TestALongLoopContinuesAsNew(t *testing.T) {
	var calls atomic.Int64
	c, times := withWorker(t, counting(&calls)), sized(40, 10_000)
	want(t, c.run(loop, object{"times": times}), event.Completed, fmt.Sprintf(`{"n":%d}`, times))
	if c.wantContinued(); calls.Load() != int64(times) {
		t.Errorf("%d calls", calls.Load())
	}
}

func TestAWideFanOutWithLargeRequests(t *testing.T) {
	heavy(t)
	var calls atomic.Int64
	c, width := withWorker(t, counting(&calls)), sized(220, 500)
	want(t, c.run(`
inputs: {width: integer, text: string}
limits: {concurrency: 500}
state: {total: {type: integer, reducer: sum}}
start: each
nodes:
  each:
    foreach: 1..inputs.width
    concurrency: 500
    call: {func: size, with: {item: "${{ item }}", text: "${{ inputs.text }}"}}
    set: {total: "${{ result }}"}
    next: end`, object{"width": width, "text": noise(0, 100_000)}), event.Completed, fmt.Sprintf(`{"total":%d}`, width*100_000))
	if c.wantContinued(); calls.Load() != int64(width) {
		t.Errorf("%d calls", calls.Load())
	}
}

func TestAPayloadPastTheLimitFailsItsNode(t *testing.T) {
	heavy(t)
	c := withWorker(t, counting(new(atomic.Int64)))
	const source = `
inputs: {text: string}
state: {sizes: {type: array, reducer: append}}
start: [request, result, fits]
nodes:
  request: {call: {func: size, with: {text: "${{ inputs.text + inputs.text + inputs.text }}"}}, next: end, fallback: dead_letter}
  result: {call: {func: noise, with: {seed: 1, size: 5000000}}, next: end, fallback: dead_letter}
  fits: {call: {func: echo, with: {value: "${{ inputs.text }}"}}, set: {sizes: ["${{ len(result) }}"]}, next: end}`
	want(t, c.run(source, object{"text": strings.Repeat("<", maxPayload)}), event.Failed, `"invalid_input"`, "limit on Temporal is 1024 KiB")
	want(t, c.run(source, object{"text": strings.Repeat("<", 1_040_000)}), event.Degraded, `"sizes":[1040000]`,
		`"node":"request","code":"expression","message":"the request is 3048 KiB, and the limit on Temporal is 1024 KiB"`,
		`"node":"result","code":"bad_result","message":"the result is 4883 KiB, and the limit on Temporal is 1024 KiB"`)
	want(t, c.resume(&runtime.Answer{Value: strings.Repeat("a", maxAnswer)}), event.Failed, `"invalid_input"`, "limit on Temporal is 256 KiB")
}

const gather = `
inputs: {count: integer}
state: {texts: {type: array, reducer: append}}
start: each
nodes:
  each:
    foreach: 1..inputs.count
    concurrency: 64
    call: {func: noise, with: {seed: "${{ item }}", size: 1040000}}
    set: {texts: ["${{ result }}"]}
    next: hold
  hold: {interrupt: {message: "Go on?"}, next: end}
outputs: {last: "${{ state.texts[-1] }}"}`

func TestAJournalOfManyPagesIsCarriedOver(t *testing.T) {
	heavy(t)
	var calls atomic.Int64
	c, count := withWorker(t, counting(&calls)), sized(3, 7)
	want(t, c.run(gather, object{"count": count}), event.Paused)
	want(t, holding(c.Stop(t.Context(), c.id())), event.Stopped)
	run := c.resume(&runtime.Answer{Value: true})
	if want(t, run, event.Completed); calls.Load() != int64(count) || run.Outputs["last"] != noise(count, 1040000) {
		t.Errorf("%d calls, and the output %.40s", calls.Load(), run.Outputs["last"])
	}
}

func TestARunThatOutgrowsItsJournalFailsAndIsNotTerminated(t *testing.T) {
	if !*long {
		t.Skip("it moves 50 MB: give -long")
	}
	c := withWorker(t, counting(new(atomic.Int64)))
	want(t, c.run(gather, object{"count": 100}), event.Failed, `"serialization"`, "its compressed journal is", "limit on Temporal is 8192 KiB")
	c.wantWorkflow(enumspb.WORKFLOW_EXECUTION_STATUS_FAILED)
	want(t, c.get(), event.Failed, `"serialization"`)
	want(t, c.resume(nil), event.Failed, `"serialization"`)
}

// All are in flight before any returns.
func TestManyAttemptsAtOnceMayEachHaveALargeResult(t *testing.T) {
	heavy(t)
	width, size := sized(64, 200), sized(350_000, 500_000)
	var calls atomic.Int64
	all := make(chan struct{})
	c := withWorker(t, map[string]runtime.Func{"meet": func(ctx context.Context, _ object) (any, error) {
		if calls.Add(1) == int64(width) {
			close(all)
		}
		select {
		case <-all:
		case <-ctx.Done():
		}
		return strings.Repeat("a", size), ctx.Err()
	}})
	want(t, c.run(`
inputs: {width: integer}
limits: {concurrency: 500}
state: {total: {type: integer, reducer: sum}}
start: each
nodes:
  each: {foreach: 1..inputs.width, concurrency: 500, call: {func: meet}, timeout: 5m, set: {total: "${{ len(result) }}"}, next: end}`,
		object{"width": width}), event.Completed, fmt.Sprintf(`{"total":%d}`, width*size))
	if c.wantContinued(); calls.Load() != int64(width) {
		t.Errorf("%d calls", calls.Load())
	}
}

func TestALoopWithoutActionsCanBeStopped(t *testing.T) {
	heavy(t)
	c := withWorker(t, nil)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	run := holding(c.Run(ctx, compile(t, `
limits: {max_steps: 0}
state: {n: {type: integer, reducer: sum}}
start: again
nodes:
  again: {set: {n: 1}, next: [{when: state.n > 0, to: again}, {else: end}]}`), runtime.Options{OnEvent: func(event.Event) { cancel() }}))
	want(t, run, event.Stopped)
}

func TestALoopOfQuestionsContinuesAsNew(t *testing.T) {
	if *long {
		t.Skip("it needs the server that advises early")
	}
	c := withWorker(t, nil)
	run := c.run(`
limits: {max_steps: 0}
state: {total: {type: integer, reducer: sum}}
start: ask
nodes:
  ask: {interrupt: {message: "More?"}, set: {total: "${{ result }}"}, next: [{when: state.total < 16, to: ask}, {else: end}]}`, nil)
	for range 16 {
		want(t, run, event.Paused)
		run = c.resume(&runtime.Answer{Value: 1})
	}
	want(t, run, event.Completed, `{"total":16}`)
	c.wantContinued()
}
