package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// world is the services behind the function `ask`, and a store. Each of its
// engines stands for another process.
type world struct {
	*testing.T
	store store.Store
	mu    sync.Mutex
	down  []string
	calls []string
	keys  map[string][]string
}

// inWorld runs a test on a virtual clock.
func inWorld(t *testing.T, test func(w *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(&world{T: t, store: store.NewMemory(), keys: map[string][]string{}}) })
}

// ask is an action that calls a service, with more for its request.
func ask(service, more string) string {
	return fmt.Sprintf(`call: {func: ask, with: {service: "%s", key: "${{ node.key }}", %s}}`, service, more)
}

func (w *world) ask(ctx context.Context, with object) (any, error) {
	service := jsonvalue.Text(with["service"])
	w.mu.Lock()
	w.calls, w.keys[service] = append(w.calls, service), append(w.keys[service], with["key"].(string))
	down, hangs := slices.Contains(w.down, service), slices.Contains(w.down, service+" hangs")
	w.mu.Unlock()
	switch {
	case hangs:
		return hang(ctx, nil)
	case down:
		return nil, errors.New(service + " is down")
	}
	return service + " says hello", nil
}

// setDown also lets time pass, so that a time that is not kept shows.
func (w *world) setDown(services ...string) {
	w.mu.Lock()
	w.down = services
	w.mu.Unlock()
	time.Sleep(time.Minute)
}

func (w *world) engine() *runtime.Engine { return w.engineOn(w.store) }

func (w *world) engineOn(s store.Store) *runtime.Engine {
	return runtime.New(runtime.Config{Store: s, Funcs: map[string]runtime.Func{"ask": w.ask}})
}

func (w *world) run(p *plan.Plan, want string) *runtime.Run {
	w.Helper()
	run, _ := w.engine().Run(w.Context(), p, runtime.Options{ID: "r"})
	return w.check(run, want)
}

func (w *world) resume(answer *runtime.Answer, want string) *runtime.Run {
	w.Helper()
	run, _ := w.engine().Resume(w.Context(), "r", runtime.ResumeOptions{Answer: answer})
	return w.check(run, want)
}

func (w *world) repair(want string) *runtime.Run {
	w.Helper()
	run, _ := w.engine().Repair(w.Context(), "r", runtime.ResumeOptions{})
	return w.check(run, want)
}

func (w *world) check(run *runtime.Run, want string) *runtime.Run {
	w.Helper()
	wantJSON(w.T, run, want)
	return run
}

// called checks the calls since it was last asked, in any order.
func (w *world) called(want string) {
	w.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if got := strings.Join(slices.Sorted(slices.Values(w.calls)), " "); got != want {
		w.Fatalf("called %q, want %q", got, want)
	}
	w.calls = nil
}

func (w *world) distinctKeys(service string, want int) {
	w.Helper()
	if got := len(slices.Compact(slices.Sorted(slices.Values(w.keys[service])))); got != want {
		w.Fatalf("%s saw %d different keys, want %d", service, got, want)
	}
}

// background starts a run, and returns once it can go no further by itself.
func (w *world) background(engine *runtime.Engine, p *plan.Plan) <-chan *runtime.Run {
	done := make(chan *runtime.Run, 1)
	go func() {
		run, _ := engine.Run(w.Context(), p, runtime.Options{ID: "r"})
		done <- run
	}()
	synctest.Wait()
	return done
}

var twoSteps = "start: first\nnodes:\n  first: {" + ask("first", "") + ", next: second}\n  second: {" + ask("second", "") + ", retry: {max_attempts: 2, errors: [failed]}, next: end}"

func TestResumeGivesTheFailedNodeFreshAttempts(t *testing.T) {
	inWorld(t, func(w *world) {
		w.setDown("second")
		w.run(compile(t, twoSteps), `{"status": "failed", "failures": [{"attempts": 2}]}`)
		w.called("first second second")
		w.resume(nil, `{"status": "failed", "failures": [{"attempts": 2}]}`)
		w.called("second second")
		w.repair(`{"error": {"code": "invalid_input"}}`)
		w.setDown()
		w.resume(nil, `{"status": "completed", "failures": [], "error": null}`)
		w.called("second")
		w.distinctKeys("second", 1)
		w.resume(nil, `{"status": "failed", "graph": "test", "error": {"code": "run_completed"}}`)
		w.run(compile(t, twoSteps), `{"error": {"code": "run_exists"}}`)
		w.called("")
		_, err := w.engine().Resume(w.Context(), "other", runtime.ResumeOptions{})
		wantError(w.T, err, event.RunNotFound, "`other`")
	})
}

func TestResumeWithMoreSteps(t *testing.T) {
	inWorld(t, func(w *world) {
		w.run(compile(t, "state: {n: {type: integer, reducer: sum}}\nstart: a\nnodes:\n  a: {set: {n: 1}, next: [{when: state.n < 5000, to: a}, {else: end}]}"),
			`{"error": {"code": "step_limit"}}`)
		run, _ := w.engine().Resume(w.Context(), "r", runtime.ResumeOptions{MaxSteps: new(0)})
		w.check(run, `{"status": "completed", "outputs": {"n": 5000}}`)
		run, _ = w.engine().Fork(w.Context(), "r", 7000, "copy") // in the midst of steps that ran out of budget
		w.check(run, `{"status": "stopped"}`)
		run, _ = w.engine().Resume(w.Context(), "copy", runtime.ResumeOptions{})
		w.check(run, `{"status": "completed", "outputs": {"n": 5000}}`)
	})
}

func TestStopFromAnotherProcess(t *testing.T) {
	inWorld(t, func(w *world) {
		w.setDown("second hangs")
		done := w.background(w.engine(), compile(t, twoSteps))
		run, _ := w.engine().Get(w.Context(), "r")
		w.check(run, `{"status": "running"}`)
		w.resume(nil, `{"error": {"code": "stale_state"}}`)
		run, _ = w.engine().Stop(w.Context(), "r")
		w.check(run, `{"status": "stopped", "failures": []}`)
		w.check(<-done, `{"status": "stopped"}`)
		w.setDown("second")
		w.resume(nil, `{"failures": [{"attempts": 2}]}`) // the attempt that was cut off did not count
		w.called("first second second second")
		w.distinctKeys("second", 1)
	})
}

func TestAWaitSurvivesAndADeadlineCountsOnlyRunningTime(t *testing.T) {
	inWorld(t, func(w *world) {
		began := time.Now()
		done := w.background(w.engine(), compile(t, "limits: {deadline: 40m}\nstart: nap\nnodes:\n  nap: {wait: 1h, next: end}"))
		time.Sleep(20 * time.Minute)
		_, _ = w.engine().Stop(w.Context(), "r")
		w.check(<-done, `{"status": "stopped"}`)
		time.Sleep(30 * time.Minute)
		w.resume(nil, `{"status": "completed"}`)
		if took := time.Since(began); took != time.Hour {
			w.Fatalf("the wait of 1h ended after %s", took)
		}
	})
}

func TestFork(t *testing.T) {
	inWorld(t, func(w *world) {
		w.run(compile(t, twoSteps), `{"status": "completed"}`)
		w.called("first second")
		events, _ := w.engine().History(w.Context(), "r", 0)
		for _, at := range events {
			id := fmt.Sprint("copy", at.Seq)
			run, _ := w.engine().Fork(w.Context(), "r", at.Seq, id)
			w.check(run, `{"status": "stopped", "graph": "test"}`)
			run, _ = w.engine().Resume(w.Context(), id, runtime.ResumeOptions{})
			w.check(run, `{"status": "completed"}`)
			var unfinished []string
			for _, e := range events[at.Seq:] {
				if e.Type == event.AttemptSucceeded {
					unfinished = append(unfinished, e.Node)
				}
			}
			w.called(strings.Join(unfinished, " "))
		}
		w.distinctKeys("second", len(w.keys["second"]))
		time.Sleep(time.Second)
		_, err := w.engine().Fork(w.Context(), "r", 1, "copy1")
		wantError(w.T, err, event.RunExists, "copy1")
		_, err = w.engine().Fork(w.Context(), "r", 99, "")
		wantError(w.T, err, event.InvalidInput, "no event 99")
	})
}

const twoQuestions = `
state: {legal: {type: any, default: null}, money: {type: any, default: null}}
start: [legal, money, other]
nodes:
  legal: {interrupt: {message: "Sign?", data: {n: 9007199254740993}}, returns: boolean, set: {legal: "${{ result }}"}, next: end}
  money: {interrupt: {message: "Pay?"}, timeout: 1h, set: {money: "${{ result }}"}, next: end, fallback: dead_letter}
  other: {wait: 1s, next: more}
  more: {`

func TestInterrupts(t *testing.T) {
	p := compile(t, twoQuestions+ask("more", "")+", next: end}")
	inWorld(t, func(w *world) {
		run := w.run(p, `{"status": "paused", "interrupts": [{"node": "legal", "message": "Sign?", "data": {"n": 9007199254740993}}, {"node": "money"}]}`)
		w.called("more") // the other branch went as far as it could
		w.resume(&runtime.Answer{Value: true}, `{"error": {"code": "invalid_input"}}`)
		w.resume(&runtime.Answer{Interrupt: "legal", Value: "yes"}, `{"error": {"code": "invalid_input", "node": "legal"}}`)
		w.resume(&runtime.Answer{Interrupt: run.Interrupts[0].ID, Value: false}, `{"status": "paused", "interrupts": [{"node": "money"}]}`)
		w.resume(&runtime.Answer{Interrupt: run.Interrupts[0].ID, Value: true}, `{"error": {"code": "invalid_input"}}`)
		stopped, _ := w.engine().Stop(w.Context(), "r")
		w.check(stopped, `{"status": "stopped"}`)
		w.resume(nil, `{"status": "paused", "interrupts": [{"node": "money"}]}`)
		w.resume(&runtime.Answer{Value: 5}, `{"status": "completed", "outputs": {"legal": false, "money": 5}, "interrupts": []}`)
		w.called("")
	})
	for _, late := range []*runtime.Answer{nil, {Interrupt: "money", Value: 5}} {
		inWorld(t, func(w *world) {
			w.run(p, `{"status": "paused"}`)
			time.Sleep(time.Hour)
			if due, _ := w.engine().List(w.Context(), store.Filter{ExpiredBy: time.Now()}); len(due) != 1 {
				w.Fatalf("%d runs are listed as expired", len(due))
			}
			w.resume(late, `{"status": "paused", "interrupts": [{"node": "legal"}], "dead_letters": [{"node": "money", "code": "timeout"}]}`)
		})
	}
}

// flakyStore loses the calls that its function picks, after or before they took effect.
type flakyStore struct {
	store.Store
	lose func() (lost, applied bool)
}

func (s flakyStore) Append(ctx context.Context, commit store.Commit) error {
	lost, applied := s.lose()
	if !lost {
		return s.Store.Append(ctx, commit)
	}
	if applied {
		_ = s.Store.Append(ctx, commit)
	}
	return store.ErrTransient
}

func (s flakyStore) Renew(ctx context.Context, owner string, ids []string) (map[string]bool, error) {
	if lost, _ := s.lose(); lost {
		return nil, store.ErrTransient
	}
	return s.Store.Renew(ctx, owner, ids)
}

func (s flakyStore) Release(context.Context, string, string) error { return store.ErrTransient }

func TestAStoreThatComesBackCostsNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		back := time.Now().Add(time.Second)
		engine := w.engineOn(flakyStore{w.store, func() (bool, bool) { return time.Now().Before(back), true }})
		run, _ := engine.Run(w.Context(), compile(t, twoSteps), runtime.Options{ID: "r"})
		w.check(run, `{"status": "completed"}`)
		w.called("first second")
	})
}

func TestALostStoreLeavesTheRunResumable(t *testing.T) {
	for _, hangs := range []string{"", "first hangs"} { // at a commit; at a renewal
		inWorld(t, func(w *world) {
			w.setDown(hangs)
			engine := w.engineOn(flakyStore{w.store, func() (bool, bool) { return true, false }})
			run, _ := engine.Run(w.Context(), compile(t, twoSteps), runtime.Options{ID: "r"})
			w.check(run, `{"status": "failed", "error": {"code": "storage_transient"}}`)
			w.called("first")
			w.down = nil
			w.resume(nil, `{"status": "completed"}`) // after waiting out the lease
			w.called("first second")
			w.distinctKeys("first", 1)
		})
	}
}

func TestStoppingAKilledRun(t *testing.T) {
	inWorld(t, func(w *world) {
		_, _ = w.engineOn(flakyStore{w.store, func() (bool, bool) { return true, false }}).Run(w.Context(), compile(t, twoSteps), runtime.Options{ID: "r"})
		time.Sleep(store.Lease)
		run, _ := w.engine().Get(w.Context(), "r")
		w.check(run, `{"status": "killed"}`)
		run, _ = w.engine().Stop(w.Context(), "r")
		w.check(run, `{"status": "stopped"}`)
		w.resume(nil, `{"status": "completed"}`)
	})
}
