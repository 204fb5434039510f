package server

import (
	"testing"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
)

func tidyGraph(first, tidy string) *plan.Plan {
	return compile("name: tidy\nstart: a\nfinally: z\nnodes:\n  a: {" + first + ", next: end}\n  z: {" + tidy + ", next: end}")
}

func TestStoppingAPausedRunRunsItsFinally(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s := w.serve(Config{Graphs: []*plan.Plan{tidyGraph("interrupt: {message: Well}", "call: {func: work}")}})
	s.want(200, `"paused"`, `POST /v1/graphs/tidy/runs {"run_id": "r", "wait": true}`)
	s.want(200, `"stopped"`, "POST /v1/runs/r/stop")
	if w.called() != 1 {
		t.Errorf("`finally` made %d calls", w.called())
	}
}

func TestAStopStartsNoProgramThatTheServerMayNot(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	must(w.engine().Run(t.Context(), tidyGraph("interrupt: {message: Well}", "exec: {command: [go, version]}"), runtime.Options{ID: "r"}))
	s := w.serve(Config{})
	s.want(403, "--allow-exec", "POST /v1/runs/r/stop")
	s.awaitStatus("r", "paused")
}

func TestAHandOverIsNoEndAndTheNextServerFinishesFinally(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	graphs := []*plan.Plan{tidyGraph("call: {func: work, with: {mood: broken}}", "call: {func: work, with: {mood: slow}}")}
	first := w.serve(Config{Graphs: graphs})
	first.want(202, "", `POST /v1/graphs/tidy/runs {"run_id": "r"}`)
	w.await("the call of `finally`", func() bool { return w.called() == 2 })
	first.shutDown()
	w.heal()
	w.serve(Config{Graphs: graphs}).awaitStatus("r", "failed")
	if w.called() != 3 {
		t.Errorf("%d calls were made, want the one that failed and two tries of `finally`", w.called())
	}
}
