package story_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/diagram"
	"github.com/graphc/graphc/runtime"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/store"
	"github.com/graphc/graphc/runtime/story"
)

const night = `
name: night
inputs: {api: string}
providers: {p: {base_url: "${{ inputs.api }}"}}
defaults: {retry: {max_attempts: 2, delay: 1ms}}
start: [fine, flaky, moody, vendor, each, never, model, sub]
nodes:
  fine: {call: {func: fine}, next: end}
  flaky: {call: {func: flaky}, next: end}
  moody: {call: {func: moody}, next: end, fallback: dead_letter}
  vendor: {call: {func: broken}, next: end, fallback: backup}
  backup: {call: {func: fine}, next: end}
  each: {foreach: "[1, 2, 3]", call: {func: fine}, expect: item != 2, retry: false, next: end, fallback: dead_letter}
  never: {if: inputs.api == "", call: {func: fine}, next: end}
  model: {llm: {model: p/big, fallback_models: [p/small], prompt: Hi}, next: end}
  sub: {graph: {file: child.yaml}, next: end}
`

func TestOverlayOfARealRun(t *testing.T) {
	models := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "big") {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_, _ = io.WriteString(w, `{"choices": [{"message": {"role": "assistant", "content": "hello"}, "finish_reason": "stop"}]}`)
	}))
	defer models.Close()
	result, err := compiler.CompileFS(fstest.MapFS{
		"night.yaml": {Data: []byte(night)},
		"child.yaml": {Data: []byte("{name: child, start: a, nodes: {a: {next: b}, b: {next: end}}}")},
	}, "night.yaml")
	if err != nil {
		t.Fatal(err)
	}
	p, err := result.Plan()
	if err != nil {
		t.Fatal(err)
	}
	tries, moods := 0, 0
	engine := runtime.New(runtime.Config{Store: store.NewMemory(), Funcs: map[string]runtime.Func{
		"fine":   func(context.Context, map[string]any) (any, error) { return 1, nil },
		"broken": func(context.Context, map[string]any) (any, error) { return nil, errors.New("broken") },
		"moody": func(context.Context, map[string]any) (any, error) {
			moods++
			return nil, []error{event.Timeout, event.Connection}[moods%2]
		},
		"flaky": func(context.Context, map[string]any) (any, error) {
			if tries++; tries == 1 {
				return nil, event.Connection
			}
			return 1, nil
		},
	}})
	var events []event.Event
	record := func(e event.Event) { events = append(events, e) }
	if _, err := engine.Run(t.Context(), p, runtime.Options{ID: "r", Inputs: map[string]any{"api": models.URL}, OnEvent: record}); err != nil {
		t.Fatal(err)
	}
	end := [][]string{{"end"}}
	if diff := cmp.Diff(&diagram.Overlay{Status: "degraded", Steps: map[string]diagram.Step{
		"fine":   {State: diagram.Succeeded, First: true, Next: end},
		"flaky":  {State: diagram.Retried, Note: "1× connection", First: true, Next: end},
		"moody":  {State: diagram.DeadLetter, Note: "2 failed, last timeout", First: true, Next: end, Fallback: [][]string{{"dead_letter"}}},
		"vendor": {State: diagram.FellBack, Note: "1× failed", First: true, Fallback: [][]string{{"backup"}}},
		"backup": {State: diagram.Succeeded, Next: end},
		"each":   {State: diagram.DeadLetter, Note: "1 of 3 · bad_result", First: true, Next: end, Fallback: [][]string{{"dead_letter"}}},
		"never":  {State: diagram.Skipped, First: true, Next: end},
		"model":  {State: diagram.FellBack, Note: "2× http 503 · p/big", First: true, Next: end},
		"sub":    {State: diagram.Succeeded, First: true, Next: end},
		"sub/a":  {State: diagram.Succeeded, First: true, Next: [][]string{{"b"}}},
		"sub/b":  {State: diagram.Succeeded, Next: end},
	}}, story.Overlay(events)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	if early := story.Overlay(events[:2]); early.Status != "running" || early.Steps[events[1].Node].State != diagram.Running {
		t.Errorf("as it starts: %+v", early)
	}
	if _, err := engine.Repair(t.Context(), "r", runtime.ResumeOptions{OnEvent: record}); err != nil {
		t.Fatal(err)
	}
	repaired := story.Overlay(events)
	if repaired.Status != "degraded (repair 1)" || repaired.Steps["fine"].State != diagram.Reused || repaired.Steps["each"].State != diagram.DeadLetter {
		t.Errorf("after a repair: %+v", repaired)
	}
}
