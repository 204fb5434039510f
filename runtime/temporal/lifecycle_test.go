package temporal

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	enumspb "go.temporal.io/api/enums/v1"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/schema/jsonvalue"
)

const chain = `
start: first
nodes:
  first: {call: {func: count}, next: second}
  second: {call: {func: stall, with: {key: "${{ node.key }}"}}, next: end}`

// stalling has the functions of chain. The first call of stall waits to be cut off.
type stalling struct {
	counted, stalled atomic.Int64
	keys             chan any
}

func newStalling() (*stalling, map[string]runtime.Func) {
	s := &stalling{keys: make(chan any, 2)}
	return s, map[string]runtime.Func{
		"count": func(context.Context, object) (any, error) { return s.counted.Add(1), nil },
		"stall": func(ctx context.Context, with object) (any, error) {
			if s.keys <- with["key"]; s.stalled.Add(1) == 1 {
				<-ctx.Done()
			}
			return nil, ctx.Err()
		},
	}
}

func (s *stalling) wantOnlyTheStallRepeated(t *testing.T, firstKey any) {
	t.Helper()
	if key := <-s.keys; key != firstKey || key == "" || s.counted.Load() != 1 {
		t.Errorf("the keys are %v and %v, and the finished action ran %d times", firstKey, key, s.counted.Load())
	}
}

func TestARunThatWasCutOffGoesOnWithTheSameKey(t *testing.T) {
	t.Parallel()
	for name, way := range map[string]struct {
		cutOff func(c *cluster, cancel func()) error
		status event.Status
	}{
		"its context ends": {func(_ *cluster, cancel func()) error { cancel(); return nil }, event.Stopped},
		"it is stopped": {func(c *cluster, _ func()) error {
			_, err := c.Stop(c.t.Context(), c.id())
			return err
		}, event.Stopped},
		"its workflow is cancelled":  {func(c *cluster, _ func()) error { return c.temporal.CancelWorkflow(c.t.Context(), c.id(), "") }, event.Stopped},
		"its workflow is terminated": {func(c *cluster, _ func()) error { return c.temporal.TerminateWorkflow(c.t.Context(), c.id(), "", "") }, event.Killed},
	} {
		t.Run(name, func(t *testing.T) {
			s, funcs := newStalling()
			c := withWorker(t, funcs)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			wait := c.background(ctx, chain)
			key := <-s.keys
			want(t, c.get(), event.Running)
			want(t, c.resume(nil), event.Failed, `"stale_state"`)

			check(t, way.cutOff(c, cancel))
			if way.status == event.Killed {
				want(t, wait(), event.Failed, "was terminated")
			} else {
				want(t, wait(), event.Stopped)
			}
			want(t, c.get(), way.status)
			want(t, c.resume(nil), event.Completed)
			s.wantOnlyTheStallRepeated(t, key)
			want(t, holding(c.Stop(t.Context(), c.id())), event.Failed, `"run_completed"`)
		})
	}
}

func TestAWorkerThatStopsHandsItsAttemptsOver(t *testing.T) {
	s, funcs := newStalling()
	c := newCluster(t)
	stop := c.startWorker(Config{Funcs: funcs})
	wait := c.background(t.Context(), chain)
	key := <-s.keys
	c.startWorker(Config{Funcs: funcs})
	stop()
	want(t, wait(), event.Completed, `"failures":[]`)
	s.wantOnlyTheStallRepeated(t, key)
}

func TestResumeAndRepair(t *testing.T) {
	var mu sync.Mutex
	var called []string
	down := []string{"source", "publish"}
	c := withWorker(t, map[string]runtime.Func{"ask": func(_ context.Context, with object) (any, error) {
		mu.Lock()
		defer mu.Unlock()
		name := with["name"].(string)
		if called = append(called, name); slices.Contains(down, name) {
			return nil, errors.New("down")
		}
		return name, nil
	}})
	then := func(nowDown []string, wantCalled ...string) {
		t.Helper()
		mu.Lock()
		defer mu.Unlock()
		if !slices.Equal(called, wantCalled) {
			t.Fatalf("called %v, want %v", called, wantCalled)
		}
		called, down = nil, nowDown
	}
	repairable := func(want ...string) {
		t.Helper()
		eventually(t, "the runs to repair were listed", func() bool {
			ids, err := c.Repairable(t.Context())
			check(t, err)
			return slices.Equal(ids, want)
		})
	}
	const source = `
state: {got: {type: array, reducer: append}}
start: healthy
nodes:
  healthy: {call: {func: ask, with: {name: healthy}}, set: {got: ["${{ result }}"]}, next: source}
  source: {call: {func: ask, with: {name: source}}, set: {got: ["${{ result }}"]}, next: publish, fallback: dead_letter}
  publish: {call: {func: ask, with: {name: publish, got: "${{ state.got }}"}}, next: end}`

	want(t, c.run(source, nil), event.Failed, `"node_failed"`)
	c.wantWorkflow(enumspb.WORKFLOW_EXECUTION_STATUS_FAILED)
	want(t, c.run(source, nil), event.Failed, `"run_exists"`)
	then([]string{"source"}, "healthy", "source", "publish")

	want(t, c.resume(nil), event.Degraded, `"got":["healthy"]`)
	want(t, c.resume(nil), event.Failed, `"run_completed"`)
	repairable(c.id())
	then(nil, "publish")

	want(t, c.repair(), event.Completed, `"got":["healthy","source"]`)
	c.wantWorkflow(enumspb.WORKFLOW_EXECUTION_STATUS_COMPLETED)
	repairable()
	then(nil, "source", "publish")
}

const questions = `
state: {legal: integer, money: boolean}
start: [legal, money]
nodes:
  legal: {interrupt: {message: "Sign?", data: {n: 9007199254740993}}, returns: integer, set: {legal: "${{ result }}"}, next: end}
  money: {interrupt: {message: "Pay?"}, returns: boolean, set: {money: "${{ result }}"}, next: end}`

func TestQuestionsAreAnsweredAfterEveryWorkerHasRestarted(t *testing.T) {
	c := newCluster(t)
	stopOne, stopOther := c.startWorker(Config{}), c.startWorker(Config{})
	want(t, c.run(questions, nil), event.Paused, `"data":{"n":9007199254740993}`, `"Pay?"`)
	stopOne()
	stopOther()
	c.startWorker(Config{})

	before := len(c.histories()[0].Events)
	want(t, c.resume(&runtime.Answer{Value: true}), event.Failed, "several open questions")
	want(t, c.resume(&runtime.Answer{Interrupt: "legal", Value: "yes"}), event.Failed, `"invalid_input"`, "does not match")
	want(t, c.repair(), event.Failed, "is paused: resume it")
	for _, e := range c.histories()[0].Events[before:] {
		if e.EventType == enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_UPDATE_ACCEPTED {
			t.Error("a request that was refused is in the history")
		}
	}
	want(t, c.resume(&runtime.Answer{Interrupt: "legal", Value: 9007199254740995}), event.Paused)

	// A stopped run keeps its question.
	want(t, holding(c.Stop(t.Context(), c.id())), event.Stopped)
	want(t, c.resume(&runtime.Answer{Value: 1}), event.Failed, "does not match")
	want(t, c.get(), event.Stopped, `"Pay?"`)
	want(t, c.resume(&runtime.Answer{Value: true}), event.Completed, `{"legal":9007199254740995,"money":true}`)
}

func TestAWideNumberKeepsItsDigits(t *testing.T) {
	c := withWorker(t, map[string]runtime.Func{"echo": func(_ context.Context, with object) (any, error) { return with["ids"], nil }})
	want(t, c.run(`
inputs: {id: integer}
state: {answer: integer, ids: array}
start: ask
nodes:
  ask: {interrupt: {message: "Which?"}, returns: integer, set: {answer: "${{ result }}"}, next: echo}
  echo: {call: {func: echo, with: {ids: "${{ [inputs.id, state.answer] }}"}}, set: {ids: "${{ result }}"}, next: end}`,
		object{"id": uint64(12345678901234567891)}), event.Paused)
	want(t, c.resume(&runtime.Answer{Value: uint64(12345678901234567892)}), event.Completed, "[12345678901234567891,12345678901234567892]")
}

func TestOfSeveralAnswersAtOnceOneIsTaken(t *testing.T) {
	c := withWorker(t, nil)
	want(t, c.run(`
state: {said: integer}
start: ask
nodes:
  ask: {interrupt: {message: "How many?"}, set: {said: "${{ result }}"}, next: end}`, nil), event.Paused)
	runs := make([]*runtime.Run, 4)
	var all sync.WaitGroup
	for i := range runs {
		all.Go(func() { runs[i] = c.resume(&runtime.Answer{Value: i}) })
	}
	all.Wait()
	for i, run := range runs {
		if c.get().Outputs["said"] == i {
			want(t, run, event.Completed)
		} else if run.Error == nil || (run.Error.Code != event.StaleState && run.Error.Code != event.RunCompleted) {
			t.Errorf("an answer that lost gave %s", jsonvalue.Text(run))
		}
	}
}

func TestAQuestionTimesOutWithNobodyWatching(t *testing.T) {
	c := withWorker(t, nil)
	want(t, c.run(`
start: ask
nodes:
  ask: {interrupt: {message: "Well?"}, timeout: 500ms, next: end, fallback: dead_letter}`, nil), event.Paused)
	_, err := c.awaitClosing(t.Context(), c.id(), "")
	if err != nil {
		t.Fatal(err)
	}
	want(t, c.get(), event.Degraded, "no answer within 500ms")
}

func TestEventsComeOnceAndInOrder(t *testing.T) {
	c := withWorker(t, map[string]runtime.Func{"echo": echo})
	var seen []event.Event
	run := holding(c.Run(t.Context(), compile(t, loop), runtime.Options{
		ID: c.id(), Inputs: object{"times": 25}, OnEvent: func(e event.Event) { seen = append(seen, e) },
	}))
	want(t, run, event.Completed)
	history, err := c.History(t.Context(), c.id(), 0)
	check(t, err)
	if diff := cmp.Diff(history, seen); diff != "" || seen[len(seen)-1].Seq != int64(len(seen)) {
		t.Errorf("-history +seen:\n%s", diff)
	}
}

func TestAStopWithoutAWorkerIsKeptForLater(t *testing.T) {
	c := newCluster(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	c.OnNoWorker = func(taskQueue string) {
		if interrupt(); taskQueue != c.taskQueue {
			t.Errorf("the run is said to wait on %s", taskQueue)
		}
	}
	interrupted := c.background(ctx, "start: a\nnodes: {a: {wait: 1h, next: end}}")
	<-ctx.Done()
	for _, run := range []*runtime.Run{holding(c.Stop(t.Context(), c.id())), interrupted()} {
		if run.Error == nil || run.Error.Code != event.StaleState || !strings.Contains(run.Error.Message, "once a worker serves") {
			t.Errorf("without a worker, the run is %+v", run)
		}
	}
	c.startWorker(Config{})
	if _, err := c.awaitClosing(t.Context(), c.id(), ""); err != nil {
		t.Fatal(err)
	}
	if run := holding(c.Get(t.Context(), c.id())); run.Status != event.Stopped {
		t.Errorf("with a worker, the run is %+v", run)
	}
}
