package temporal

import (
	"context"
	"testing"

	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
)

func TestSettingsAreReadOnceWhereTheRunStarts(t *testing.T) {
	c := withWorker(t, nil)
	const source = `
env: {SIZE: integer}
start: rest
nodes:
  rest: {wait: "${{ date(run.started_at) + duration('300ms') }}", next: past}
  past: {wait: 2020-01-31, next: ask}
  ask: {interrupt: {message: go?}, next: end}
outputs: {rest: "${{ env.SIZE % 4 }}"}`
	size := ""
	c.Env = func(string) string { return size }
	want(t, c.run(source, nil), event.Failed, "the setting `SIZE` is not set")
	size = "7"
	want(t, c.run(source, nil), event.Paused)
	size = "8"
	want(t, c.resume(&runtime.Answer{Value: true}), event.Completed, `"rest":3`)
}

func TestAPlanThatNeedsAFolderIsRefused(t *testing.T) {
	for use, arguments := range map[string]string{
		"`run.dir`":              `query: {path: "${{ run.dir }}"}`,
		"`read: file`":           `read: file`,
		"a computed `body_file`": `body_file: "${{ run.id }}"`,
		"computed `files`":       `files: {report: "${{ run.id }}"}`,
	} {
		p := compile(t, "start: a\nnodes: {a: {http: {url: 'http://127.0.0.1/', "+arguments+"}, next: end}}")
		want(t, holding(NewClient(nil, "").Run(t.Context(), p, runtime.Options{})), event.Failed, "invalid_graph", "uses "+use)
		if newHost(Config{}).check(p, nil) == nil {
			t.Errorf("a worker takes %s", use)
		}
	}
}

func TestAWaitMayLastLongerThanATimerCan(t *testing.T) {
	c := withWorker(t, nil)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	p := compile(t, "start: a\nnodes: {a: {wait: 9999-12-31, next: end}}")
	onEvent := func(e event.Event) {
		if e.Type == event.WaitStarted {
			stop()
		}
	}
	want(t, holding(c.Run(ctx, p, runtime.Options{ID: c.id(), OnEvent: onEvent})), event.Stopped)
}
