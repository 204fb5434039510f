package story_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/runtime/story"
)

// agentHistory runs an agent whose model makes the same six calls in each turn. A person
// refuses the first question, and approves the second. The budget lasts for one turn.
func agentHistory(t *testing.T) []event.Event {
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"usage": {"total_tokens": 10}, "choices": [{"message": {"tool_calls": [
			{"id": "1", "function": {"name": "sub", "arguments": "{\"n\": 1}"}}, {"id": "2", "function": {"name": "sub", "arguments": "{\"n\": 2}"}},
			{"id": "3", "function": {"name": "note"}}, {"id": "4", "function": {"name": "leave"}}, {"id": "5", "function": {"name": "note"}},
			{"id": "6", "function": {"name": "slow"}}]}}]}`)
	}))
	defer model.Close()
	result, err := compiler.CompileFS(fstest.MapFS{
		"main.yaml": {Data: []byte(`
name: main
providers: {p: {base_url: "` + model.URL + `"}}
limits: {max_tokens: 10}
tools:
  sub: {graph: {file: child.yaml, inputs: {n: "${{ args.n }}"}}, parameters: {type: object, properties: {n: integer}, required: [n]}}
  slow: {graph: {file: slow.yaml}, timeout: 1ms}
  note: {result: Noted., approve: true}
  leave: {exit: true}
start: a
nodes:
  a: {llm: {model: p/m, prompt: Go., tools: [sub, slow, note, leave]}, next: b}
  b: {llm: {model: p/m, prompt: Go.}, next: end}`)},
		"child.yaml": {Data: []byte("{name: child, inputs: {n: integer}, start: x, nodes: {x: {if: inputs.n == 2, fail: Two., next: end}}}")},
		"slow.yaml":  {Data: []byte("{name: slow, start: w, nodes: {w: {wait: 1h, next: end}}}")},
	}, "main.yaml")
	if err != nil {
		t.Fatal(err)
	}
	p, err := result.Plan()
	if err != nil {
		t.Fatal(err, result.Diagnostics)
	}
	r := &told{T: t, engine: runtime.New(runtime.Config{Store: store.NewMemory()})}
	run, _ := r.engine.Run(t.Context(), p, runtime.Options{ID: "r"})
	for _, answer := range []any{map[string]any{"approved": false, "note": "No."}, true} {
		if len(run.Interrupts) == 0 {
			t.Fatalf("the run asks nothing: %+v", run)
		}
		run, _ = r.engine.Resume(t.Context(), "r", runtime.ResumeOptions{Answer: &runtime.Answer{Interrupt: run.Interrupts[0].ID, Value: answer}})
	}
	return r.history("r")
}

func states(events []event.Event) (got []string) {
	for _, n := range story.Tell(events)[0].Nodes {
		got = append(got, n.Name+" "+string(n.State))
	}
	return got
}

func TestTellTheCallsOfAnAgent(t *testing.T) {
	events := agentHistory(t)
	paused := events[:slices.IndexFunc(events, func(e event.Event) bool { return e.Outcome != nil })+1]
	if diff := cmp.Diff([]string{"a waiting", "a/sub/x failed", "a/slow/w cut off"}, states(paused)); diff != "" {
		t.Error("while it is paused: ", diff)
	}
	if diff := cmp.Diff([]string{"a succeeded", "a/sub/x failed", "a/slow/w cut off", "b failed"}, states(events)); diff != "" {
		t.Error("at its end: ", diff)
	}

	var parts []story.Part
	for _, p := range story.Tell(events)[0].Nodes[0].Parts {
		p.Fault = nil
		parts = append(parts, *p)
	}
	want := []story.Part{
		{Label: "p/m", Attempts: 1}, {Label: "tool sub", Calls: 2, Failures: 1},
		{Label: "tool note", Calls: 1, Asked: 2, Approved: 1, Refused: 1}, {Label: "tool leave", Calls: 1}, {Label: "tool slow", Calls: 1, Failures: 1},
	}
	if diff := cmp.Diff(want, parts); diff != "" {
		t.Error(diff)
	}
	if steps := story.Overlay(events).Steps; steps["a"].Note != "1 refused" || steps["b"].Note != "budget" {
		t.Errorf("the overlay has %+v", steps)
	}

	var f story.Fold
	var calls []int
	var notes []string
	for i := range events {
		change := f.Add(&events[i])
		if events[i].Type == event.NodeStarted && events[i].Node == "a/sub/x" {
			calls = append(calls, change.Visit.Call)
		}
		if note := story.NoteOn(&events[i]); note != nil && strings.Contains(note.Text, "(note)") {
			notes = append(notes, note.Text)
		}
		if under := f.UnderWay(); i == len(paused)-1 && (len(under) != 1 || len(under[0].Approvals) != 2) {
			t.Errorf("at the pause, these are under way: %+v", under)
		}
	}
	wantNotes := []string{
		"Call 3 (note) needed approval:", "Call 5 (note) needed approval:", "Call 3 (note) was refused:",
		"Call 5 (note) was approved.", "Call 5 (note) was made with:", "Call 5 (note) replied:",
	}
	if !slices.Equal(calls, []int{1, 2}) || !slices.Equal(notes, wantNotes) {
		t.Errorf("the subgraph ran for the calls %v, and the notes are %q", calls, notes)
	}
}
