package server

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/graphc/graphc/compiler/plan"
)

const acceptStream = "Accept: text/event-stream"

// singer asks a model that streams its tokens at once, before and after a question.
func singer(t *testing.T, tokens int) *plan.Plan {
	model := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(out, strings.Repeat(`data: {"choices": [{"delta": {"content": "la"}}]}`+"\n\n", tokens)+
			`data: {"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10}}`+"\n\ndata: [DONE]\n\n")
	}))
	t.Cleanup(model.Close)
	return compile(fmt.Sprintf(`
name: sings
providers: {p: {base_url: %q, models: {m: {price: {input: 12500, output: 12500}}}}}
start: a
nodes:
  a: {llm: {model: p/m, prompt: Sing., stream: true}, next: more}
  more: {interrupt: {message: More}, next: b}
  b: {llm: {model: p/m, prompt: Again., stream: true}, next: end}`, model.URL))
}

func TestAStartAndAResumeStreamEveryToken(t *testing.T) {
	const many = 8 * backlog
	s := newWorld(t).serve(Config{Graphs: []*plan.Plan{singer(t, many)}})
	song := "node_started attempt_started " + strings.Repeat("token ", many) + "attempt_succeeded node_finished "
	names, _ := eventsOf(strings.NewReader(s.want(200, "", `POST /v1/graphs/sings/runs {"run_id": "r"}`, acceptStream)), "")
	wantEvents(t, names, "run_started "+song+"node_started interrupted run_finished")
	names, _ = eventsOf(strings.NewReader(s.want(200, "", `POST /v1/runs/r/resume {"answer": true}`, acceptStream)), "")
	wantEvents(t, names, "run_resumed answered node_finished "+song+"run_finished")

	s.want(200, `"cost":0.25`, "GET /v1/runs/r")
	s.want(200, `graphc_model_tokens_total{graph="sings",model="p/m",type="input"} 14`, "GET /metrics")
	s.want(200, `graphc_model_cost_total{graph="sings",model="p/m"} 0.25`, "GET /metrics")
}

func TestARunOutlivesItsStreamAndRefusalsStayJSON(t *testing.T) {
	w := newWorld(t)
	s := w.serve(Config{})
	const start = `POST /v1/graphs/strict/runs {"run_id": "r", "inputs": {"mood": "slow"}}`
	stream := s.send(start, acceptStream)
	names, _ := eventsOf(stream.Body, "attempt_started")
	stream.Body.Close()
	wantEvents(t, append(names, stream.Header.Get("Location")), "run_started node_started attempt_started /v1/runs/r")
	s.want(409, "run_exists", start, acceptStream)
	close(w.open)
	s.awaitStatus("r", "completed")
	s.want(409, "run_completed", "POST /v1/runs/r/resume", acceptStream)
	s.want(404, "run_not_found", "POST /v1/runs/nope/resume", acceptStream)
	s.want(422, "invalid_input", `POST /v1/graphs/strict/runs {"inputs": {"mood": 1}}`, acceptStream)
	s.want(200, "event: error", `POST /v1/graphs/strict/runs {"inputs": {"mood": "broken"}}`, acceptStream)
	for accept, status := range map[string]int{
		"*/*": 202, "application/json, text/event-stream": 202, "text/event-stream;q=0": 202, "application/json;q=0.5, Text/Event-Stream": 200,
	} {
		s.want(status, "", "POST /v1/graphs/strict/runs", "Accept: "+accept)
	}
}

func TestTheViewerShowsUsage(t *testing.T) {
	s := newWorld(t).serve(Config{Graphs: []*plan.Plan{singer(t, 1)}})
	s.want(200, "paused", `POST /v1/graphs/sings/runs {"run_id": "sung", "wait": true}`)
	b := s.open()
	b.press("a", "sung")
	for label, figure := range map[string]string{"Requests": "1", "Tokens in": "7", "Cached": "0", "Tokens out": "3", "Cost": "0.125"} {
		b.see(`#usage [data-label="`+label+`"]`, figure)
	}
}

func TestModelsThatInputsNameCannotFloodTheMetrics(t *testing.T) {
	m, labels := newMeters(), map[string]bool{}
	for i := range 500 {
		labels[m.modelLabel(fmt.Sprint("p/", i))] = true
	}
	if len(labels) != 101 || m.modelLabel("p/0") != "p/0" {
		t.Errorf("there are %d labels", len(labels))
	}
}
