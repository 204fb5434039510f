package server

import (
	"testing"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/admit"
)

func TestAShutdownHandsRunsOver(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	first := w.serve(Config{})
	answered := make(chan int)
	go func() {
		response := first.send(`POST /v1/graphs/strict/runs {"run_id": "r", "inputs": {"mood": "slow"}, "wait": true}`)
		defer response.Body.Close()
		answered <- response.StatusCode
	}()
	w.await("the call", func() bool { return w.called() == 1 })
	first.shutDown()
	if status := <-answered; status != 202 {
		t.Errorf("the client that waited got %d", status)
	}
	w.heal()
	second := w.serve(Config{})
	second.awaitStatus("r", "completed")
	second.want(200, "graphc_takeovers_total 1\n", "GET /metrics")
}

func TestAnActionThatEndsWithinTheGraceIsNotRepeated(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	graphs := []*plan.Plan{compile("name: two\nstart: a\nnodes: {a: {call: {func: work, with: {mood: slow}}, next: b}, b: {call: {func: work}, next: end}}")}
	engine, ended := w.engine(), make(chan *runtime.Run)
	go func() {
		run, _ := engine.Run(t.Context(), graphs[0], runtime.Options{ID: "r", Label: admit.ServedLabel})
		ended <- run
	}()
	w.await("the call", func() bool { return w.called() == 1 })
	engine.HandOver(t.Context())
	close(w.open)
	if run := <-ended; run.Status != event.Killed || w.called() != 1 {
		t.Fatalf("the run is %s after %d calls", run.Status, w.called())
	}
	if w.serve(Config{Graphs: graphs}).awaitStatus("r", "completed"); w.called() != 2 {
		t.Errorf("two nodes made %d calls", w.called())
	}
}

func TestTheKilledRunOfACommandIsLeftAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	engine := w.leavingEngine()
	must(engine.Run(t.Context(), testGraphs()[0], runtime.Options{ID: "command"}))
	time.Sleep(time.Millisecond) // the older is looked at first
	must(engine.Run(t.Context(), testGraphs()[0], runtime.Options{ID: "served", Label: admit.ServedLabel}))
	s := w.serve(Config{})
	s.awaitStatus("served", "completed")
	s.want(200, "run_killed", "GET /v1/runs/command/events")
	s.want(200, `"status":"killed"`, "GET /v1/runs/command")
}

func TestAQuestionThatTimesOutIsNoticed(t *testing.T) {
	t.Parallel()
	s := newWorld(t).serve(Config{})
	s.want(202, "", `POST /v1/graphs/hasty/runs {"run_id": "r"}`)
	s.awaitStatus("r", "degraded")
	s.want(200, `"code":"timeout"`, "GET /v1/runs/r")
}
