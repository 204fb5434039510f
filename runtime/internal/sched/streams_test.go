package sched_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
)

// everyKind has each kind of operation, in the main graph and in a subgraph.
// With toolLike, the tool of the main graph does what that node does.
func everyKind(t *testing.T, toolLike string) *sched.Program {
	t.Helper()
	const nodes = `
providers: {p: {base_url: "http://127.0.0.1:1"}}
tools: {look: {description: Looks., call: {func: act}}}
nodes:
  calls: {call: {func: act}, retry: {max_attempts: 2, delay: 1s, errors: [failed]}, next: end, fallback: dead_letter}
  waits: {wait: 2s, next: end}
  asks: {interrupt: {message: Well}, timeout: 9s, next: end, fallback: dead_letter}
  talks: {llm: {model: p/m, prompt: Hello, tools: [look]}, next: end, fallback: dead_letter}
`
	dir := t.TempDir()
	for name, source := range map[string]string{
		"child": "name: child\nstart: [calls, waits, asks, talks]" + nodes,
		"main": "name: main\nlimits: {deadline: 10s}\nstart: [calls, waits, asks, talks, nests]" + nodes +
			"  nests: {graph: {file: child.graph.yaml}, timeout: 3s, retry: {max_attempts: 2, delay: 1s, errors: [timeout]}, next: end, fallback: dead_letter}\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name+".graph.yaml"), []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(dir, "main.graph.yaml")
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	p, err := compiler.CompileSource(path, source).Plan()
	if err != nil {
		t.Fatal(err)
	}
	for _, n := range p.Graphs[0].Nodes {
		if n.Name == toolLike {
			p.Graphs[0].Tools[0].Action = *n.Action
		}
	}
	program, problem := sched.Load(p)
	if problem != nil {
		t.Fatal(problem)
	}
	return program
}

// sendRandom sends a run of everyKind one random input, and reports whether it took one.
func (s *shuffler) sendRandom() bool {
	outcome := s.machine.Outcome()
	switch {
	case outcome != nil && outcome.Status == event.Stopped:
		s.send(&event.Event{Type: event.RunResumed})
	case outcome != nil && outcome.Status == event.Paused && len(outcome.Interrupts) > 0:
		asked := &event.Interrupt{ID: outcome.Interrupts[0].ID}
		s.send(&event.Event{Type: event.RunResumed, Interrupt: asked})
		s.send(&event.Event{Type: event.Answered, Interrupt: asked, Result: true})
	case outcome != nil:
		return false
	case s.random.IntN(12) == 0:
		wake := s.wake
		s.send(&event.Event{Type: event.StopRequested})
		if s.wake.IsZero() {
			s.wake = wake
		}
	case len(s.flying) == 0 || (!s.wake.IsZero() && s.random.IntN(5) == 0):
		if s.wake.After(s.now) {
			s.now = s.wake
		}
		s.send(&event.Event{Type: event.TimerFired})
	default:
		pick := s.random.IntN(len(s.flying))
		attempt := s.flying[pick]
		s.flying = slices.Delete(s.flying, pick, pick+1)
		ended := &event.Event{Type: event.AttemptSucceeded, AttemptID: attempt.ID, Result: map[string]any{"role": "assistant", "content": "done"}}
		switch luck := s.random.IntN(6); {
		case luck == 0:
			ended.Type = event.AttemptLost
		case luck == 1:
			ended.Type, ended.Fault = event.AttemptFailed, &event.Fault{Code: event.ActionFailed, Message: "unlucky"}
		case luck < 5 && attempt.Kind == plan.LLM:
			use := func(name string) any { return map[string]any{"id": name, "function": map[string]any{"name": name}} }
			ended.Result = map[string]any{"role": "assistant", "tool_calls": []any{use("look"), use("unknown"), use("look")}}
		}
		s.send(ended)
	}
	return true
}

// Stored journals replay through the scheduler, so its events cannot change. The
// digest is what commit aefdbf0 gives for this test: never regenerate it.
func TestEventsAreThoseOfTheFirstRelease(t *testing.T) {
	t.Parallel()
	const released = "4b0c8704ae00653423ebc87e83016eb1e2b449ff103112e4fe351d2823bf8723"
	digest, events := sha256.New(), 0
	add := func(s *shuffler) {
		events += len(s.journal)
		if err := json.NewEncoder(digest).Encode(s.journal); err != nil {
			t.Fatal(err)
		}
	}
	mixed := everyKind(t, "")
	for seed := range uint64(500) {
		_, program := load(t, seed)
		s := start(program, seed)
		s.finish(t)
		add(s)
		for s = start(mixed, seed); s.sendRandom(); {
		}
		add(s)
		if s.machine.Outcome().Status == event.Degraded {
			for s = restart(t, mixed, s.journal, event.RepairStarted); s.sendRandom(); {
			}
			add(s)
		}
	}
	if got := fmt.Sprintf("%x", digest.Sum(nil)); got != released {
		t.Fatalf("%d events have the digest %s, want %s", events, got, released)
	}
}
