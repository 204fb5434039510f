package temporal

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

var record = flag.String("record", "", "add histories to testdata, under names that start with this `prefix`")

// The histories stand for runs in flight. If one fails here, change the code:
// never record it anew.
func TestRecordedHistoriesReplay(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.json")
	if len(paths) == 0 {
		t.Fatal("no histories")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data, err := os.ReadFile(path)
			check(t, err)
			history, err := client.HistoryFromJSON(bytes.NewReader(data), client.HistoryJSONOptions{})
			check(t, err)
			wantReplay(t, history)
		})
	}
}

// wantReplay also compares the requests and their keys, which Temporal does not.
func wantReplay(t *testing.T, history *historypb.History) {
	t.Helper()
	id := history.Events[0].GetWorkflowExecutionStartedEventAttributes().WorkflowId
	spy := &attemptSpy{}
	replayer, err := worker.NewWorkflowReplayerWithOptions(worker.WorkflowReplayerOptions{Interceptors: []interceptor.WorkerInterceptor{spy}})
	check(t, err)
	replayer.RegisterWorkflowWithOptions(newHost(Config{}).run, workflow.RegisterOptions{Name: runWorkflow})
	check(t, replayer.ReplayWorkflowHistoryWithOptions(quiet, history, worker.ReplayWorkflowHistoryOptions{OriginalExecution: workflow.Execution{ID: id}}))
	var recorded []string
	for _, e := range history.Events {
		if scheduled := e.GetActivityTaskScheduledEventAttributes(); scheduled != nil {
			recorded = append(recorded, string(scheduled.Input.Payloads[0].Data))
		}
	}
	if diff := cmp.Diff(recorded, spy.inputs); diff != "" {
		t.Errorf("-recorded +replayed:\n%.5000s", diff)
	}
}

type attemptSpy struct {
	interceptor.WorkerInterceptorBase
	interceptor.WorkflowInboundInterceptorBase
	interceptor.WorkflowOutboundInterceptorBase
	inputs []string
}

func (s *attemptSpy) InterceptWorkflow(_ workflow.Context, next interceptor.WorkflowInboundInterceptor) interceptor.WorkflowInboundInterceptor {
	s.WorkflowInboundInterceptorBase.Next = next
	return s
}

func (s *attemptSpy) Init(next interceptor.WorkflowOutboundInterceptor) error {
	s.WorkflowOutboundInterceptorBase.Next = next
	return s.WorkflowInboundInterceptorBase.Next.Init(s)
}

func (s *attemptSpy) ExecuteActivity(ctx workflow.Context, name string, args ...any) workflow.Future {
	s.inputs = append(s.inputs, string(args[0].(converter.RawValue).Payload().Data))
	return s.WorkflowOutboundInterceptorBase.Next.ExecuteActivity(ctx, name, args...)
}

const everything = `
state: {got: {type: array, reducer: append}}
start: [each, flaky, nap, slow]
nodes:
  each: {foreach: 1..3, concurrency: 2, call: {func: echo, with: {value: "${{ item }} ${{ node.key }}"}}, set: {got: ["${{ result }}"]}, next: ask}
  flaky: {call: {func: broken}, retry: {max_attempts: 2, delay: 10ms, errors: [failed]}, next: ask, fallback: backup}
  backup: {call: {func: broken}, next: ask, fallback: dead_letter}
  nap: {wait: 20ms, next: ask}
  slow: {call: {func: hang}, timeout: 50ms, next: ask, fallback: ask}
  ask: {interrupt: {message: "Go on?"}, timeout: 1h, set: {got: ["${{ result }}"]}, next: last}
  last: {call: {func: echo, with: {value: "${{ state.got }} ${{ node.key }}"}}, next: end}`

// A new history must replay too. With -record, it is kept.
func TestNewHistoriesReplay(t *testing.T) {
	t.Parallel()
	for name, play := range map[string]func(t *testing.T, keep func(c *cluster, stage string)){
		"mixed": func(t *testing.T, keep func(*cluster, string)) {
			c := withWorker(t, parityFuncs)
			want(t, c.run(everything, nil), event.Paused)
			want(t, c.resume(&runtime.Answer{Value: 9007199254740993}), event.Degraded)
			keep(c, "answered")
			want(t, c.repair(), event.Degraded)
			keep(c, "repaired")
		},
		"chain": func(t *testing.T, keep func(*cluster, string)) {
			s, funcs := newStalling()
			c := withWorker(t, funcs)
			wait := c.background(t.Context(), chain)
			<-s.keys
			want(t, holding(c.Stop(t.Context(), c.id())), event.Stopped)
			want(t, wait(), event.Stopped)
			keep(c, "stopped")
			want(t, c.resume(nil), event.Completed)
			keep(c, "resumed")
		},
		"locked": func(t *testing.T, keep func(*cluster, string)) {
			c := withWorker(t, new(tidying).funcs())
			want(t, c.run(withLock("interrupt: {message: Well}", "${{ run.status }} ${{ node.key }}"), nil), event.Paused)
			want(t, holding(c.Stop(t.Context(), c.id())), event.Stopped)
			keep(c, "stopped")
			want(t, c.resume(nil), event.Paused)
			want(t, c.resume(&runtime.Answer{Value: true}), event.Completed)
			keep(c, "resumed")
		},
		"wide": func(t *testing.T, keep func(*cluster, string)) {
			c := withWorker(t, counting(new(atomic.Int64)))
			want(t, c.run(`
start: each
nodes:
  each: {foreach: 1..14, concurrency: 14, call: {func: noise, with: {seed: 1, size: "${{ item == 14 ? 17000 : 4 }}"}}, next: end}`, nil), event.Completed)
			keep(c, "parcel")
		},
		"loop": func(t *testing.T, keep func(*cluster, string)) {
			c := withWorker(t, parityFuncs)
			want(t, c.run(loop, object{"times": 12}), event.Completed)
			keep(c, "continued")
		},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(c *cluster, stage string) {
				for i, history := range c.histories() {
					if wantReplay(t, history); *record != "" {
						save(t, fmt.Sprintf("testdata/%s-%s-%s-%d.json", *record, name, stage, i+1), history)
					}
				}
			})
		})
	}
}

func save(t *testing.T, path string, history *historypb.History) {
	data, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(history)
	check(t, err)
	host, err := os.Hostname()
	check(t, err)
	data = bytes.ReplaceAll(data, []byte("@"+host), []byte("@worker"))
	data = bytes.ReplaceAll(data, []byte(`"`+host+":"), []byte(`"worker:`))
	data = bytes.ReplaceAll(data, []byte(`{"eventId"`), []byte("\n"+`{"eventId"`))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	check(t, err)
	_, err = file.Write(append(data, '\n'))
	check(t, errors.Join(err, file.Close()))
}
