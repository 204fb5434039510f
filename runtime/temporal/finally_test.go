package temporal

import (
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

// tidying notes its calls. That of "hang" lasts until it is cut off.
type tidying struct {
	mu      sync.Mutex
	calls   []string
	hanging chan struct{}
}

func (l *tidying) funcs() map[string]runtime.Func {
	l.hanging = make(chan struct{}, 2)
	return map[string]runtime.Func{"note": func(ctx context.Context, with object) (any, error) {
		what := with["what"].(string)
		if what == "hang" {
			l.hanging <- struct{}{}
			<-ctx.Done()
			return nil, ctx.Err()
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.calls = append(l.calls, what)
		return nil, nil
	}}
}

func (l *tidying) want(t *testing.T, run *runtime.Run, status event.Status, deadLetters int, calls ...string) {
	t.Helper()
	l.mu.Lock()
	defer l.mu.Unlock()
	if run.Status != status || len(run.DeadLetters) != deadLetters || !slices.Equal(l.calls, calls) {
		t.Fatalf("after the calls %q, the run is %+v", l.calls, run)
	}
}

const hangs = "call: {func: note, with: {what: hang}}"

func withLock(work, release string) string {
	return `
start: take
finally: release
nodes:
  take: {call: {func: note, with: {what: take}}, next: work}
  work: {` + work + `, next: end}
  release: {call: {func: note, with: {what: "` + release + `"}}, undoes: [take], next: end}`
}

func TestCancellingTheWorkflowRunsFinally(t *testing.T) {
	var l tidying
	c := withWorker(t, l.funcs())
	ended := c.background(t.Context(), withLock(hangs, "${{ run.status }}"))
	<-l.hanging
	check(t, c.temporal.CancelWorkflow(t.Context(), c.id(), ""))
	l.want(t, ended(), event.Stopped, 0, "take", "stopped")
}

func TestASecondStopCancelsFinally(t *testing.T) {
	var l tidying
	c := withWorker(t, l.funcs())
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	ended := c.background(ctx, withLock(hangs, "hang"))
	<-l.hanging
	interrupt()
	<-l.hanging
	l.want(t, holding(c.Stop(t.Context(), c.id())), event.Stopped, 1, "take")
	l.want(t, ended(), event.Stopped, 1, "take")
}

func TestStopsThatWaitedForAWorkerAreOneAndAResumeTakesTheLockAgain(t *testing.T) {
	var l tidying
	c, config := newCluster(t), Config{Funcs: l.funcs()}
	stopWorker := c.startWorker(config)
	l.want(t, c.run(withLock("interrupt: {message: Well}", "${{ run.status }}"), nil), event.Paused, 0, "take")
	stopWorker()
	for range 2 {
		if err := c.signalStop(t.Context(), c.id()); err != nil {
			t.Fatal(err)
		}
	}
	c.startWorker(config)
	if _, err := c.awaitClosing(t.Context(), c.id(), ""); err != nil {
		t.Fatal(err)
	}
	l.want(t, c.get(), event.Stopped, 0, "take", "stopped")
	l.want(t, c.resume(nil), event.Paused, 0, "take", "stopped", "take")
	l.want(t, c.resume(&runtime.Answer{Value: true}), event.Completed, 0, "take", "stopped", "take", "completed")
}
