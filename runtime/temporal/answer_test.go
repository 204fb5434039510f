package temporal

import (
	"context"
	"testing"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

func TestAQuestionIsAnsweredWhileAnotherBranchRuns(t *testing.T) {
	release := make(chan struct{})
	c := withWorker(t, map[string]runtime.Func{"slow": func(ctx context.Context, _ object) (any, error) {
		select {
		case <-release:
		case <-ctx.Done():
		}
		return nil, ctx.Err()
	}})
	ended := c.background(t.Context(), `
state: {got: any}
start: [slow, ask]
nodes:
  slow: {call: {func: slow}, next: end}
  ask: {interrupt: {message: Ship}, returns: string, set: {got: "${{ result }}"}, next: end}`)
	eventually(t, "the question", func() bool { return len(c.get().Interrupts) == 1 })
	want(t, c.resume(&runtime.Answer{Value: 1}), event.Failed, "invalid_input")
	limited, _ := c.Resume(t.Context(), c.id(), runtime.ResumeOptions{Answer: &runtime.Answer{Value: "early"}, Concurrency: 2})
	want(t, limited, event.Failed, "limits cannot change")
	want(t, c.resume(&runtime.Answer{Value: "first"}), event.Running, `"interrupts":[]`)
	want(t, c.resume(&runtime.Answer{Value: "second"}), event.Failed, "stale_state")
	close(release)
	want(t, ended(), event.Completed, `"got":"first"`)
}

func TestCallbackIsRefusedByName(t *testing.T) {
	c := withWorker(t, map[string]runtime.Func{"echo": echo})
	want(t, c.run(`
start: submit
nodes:
  submit: {call: {func: echo, with: {value: "${{ callback('done') }}"}}, next: done}
  done: {interrupt: {message: Ready}, next: end}`, nil), event.Failed, "invalid_graph", "`callback()`")
}
