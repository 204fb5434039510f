package server

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
)

func wantEvents(t *testing.T, got []string, want string) {
	t.Helper()
	if strings.Join(got, " ") != want {
		t.Errorf("got the events %v, want %s", got, want)
	}
}

func TestAClientRejoinsAStreamOnAnotherServer(t *testing.T) {
	w := newWorld(t)
	s, other := w.serve(Config{}), w.serve(Config{})
	s.want(202, "", `POST /v1/graphs/strict/runs {"run_id": "r", "inputs": {"mood": "slow"}}`)
	first := s.send("GET /v1/runs/r/events")
	names, last := eventsOf(first.Body, "node_started")
	first.Body.Close()
	wantEvents(t, names, "run_started node_started")

	second := other.send("GET /v1/runs/r/events", "Last-Event-ID: "+last)
	defer second.Body.Close()
	close(w.open)
	names, last = eventsOf(second.Body, "")
	wantEvents(t, names, "attempt_started attempt_succeeded node_finished run_finished")
	if rest := s.want(200, "", "GET /v1/runs/r/events", "Last-Event-ID: "+last); rest != "" {
		t.Errorf("after the last event came %s", rest)
	}
	s.want(422, "Last-Event-ID", "GET /v1/runs/r/events", "Last-Event-ID: 99")
	s.want(404, "run_not_found", "GET /v1/runs/nope/events")
}

func TestAFailureEndsAStreamWithAnError(t *testing.T) {
	s := newWorld(t).serve(Config{})
	s.want(202, "", `POST /v1/graphs/strict/runs {"run_id": "r", "inputs": {"mood": "broken"}}`)
	const failure = "event: error\ndata: {\"error\":{\"code\":\"node_failed\""
	names, last := eventsOf(strings.NewReader(s.want(200, failure, "GET /v1/runs/r/events")), "")
	wantEvents(t, names[len(names)-2:], "run_finished error")
	s.want(200, failure, "GET /v1/runs/r/events", "Last-Event-ID: "+last)

	s.heal()
	s.want(200, "completed", `POST /v1/runs/r/resume {"wait": true}`)
	if whole := s.want(200, "run_resumed", "GET /v1/runs/r/events"); strings.Contains(whole, failure) {
		t.Error("a run that has since completed still ends in an error")
	}
}

func TestAClientThatReadsNothingHoldsNoRunUp(t *testing.T) {
	w := newWorld(t)
	s := w.serve(Config{Graphs: []*plan.Plan{compile(`
name: wordy
state: {text: {type: string, reducer: last}}
start: gate
nodes:
  gate: {call: {func: work, with: {mood: slow}}, next: write}
  write: {foreach: 1..100, set: {text: '${{ repeat("x", 200000) }}'}, next: end}
outputs: {}`)}})
	s.want(202, "", `POST /v1/graphs/wordy/runs {"run_id": "r"}`)
	stream := s.send("GET /v1/runs/r/events")
	defer stream.Body.Close()
	close(w.open)
	s.await("the run's end", func() bool { return strings.Contains(s.want(200, "", "GET /v1/runs"), "completed") })
}

func TestTokensAreStreamed(t *testing.T) {
	w := newWorld(t)
	model := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		<-w.open
		out.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(out, strings.Repeat(`data: {"choices": [{"delta": {"content": "la"}}]}`+"\n\n", 2)+"data: [DONE]\n\n")
	}))
	defer model.Close()
	s := w.serve(Config{Graphs: []*plan.Plan{compile(fmt.Sprintf(
		"name: sings\nproviders: {p: {base_url: %q}}\nstart: a\nnodes: {a: {llm: {model: p/m, prompt: Sing., stream: true}, next: end}}", model.URL))}})
	s.want(202, "", `POST /v1/graphs/sings/runs {"run_id": "r"}`)
	stream := s.send("GET /v1/runs/r/events")
	defer stream.Body.Close()
	close(w.open)
	names, _ := eventsOf(stream.Body, "")
	wantEvents(t, names, "run_started node_started attempt_started token token attempt_succeeded node_finished run_finished")
}

func TestATokenThatOvertakesItsAttemptWaitsForIt(t *testing.T) {
	var out strings.Builder
	f := &follower{w: &out}
	token := event.Event{Type: event.Token, AttemptID: 1}
	late := f.sendEvent(&event.Event{Seq: 1, Type: event.RunStarted}, []event.Event{token})
	f.tokens = f.sendEvent(&event.Event{Seq: 2, Type: event.AttemptStarted, AttemptID: 1}, late)
	f.sendEvent(&event.Event{Seq: 3, Type: event.AttemptSucceeded, AttemptID: 1}, []event.Event{token})
	names, _ := eventsOf(strings.NewReader(out.String()), "")
	wantEvents(t, names, "run_started attempt_started token token attempt_succeeded")
}
