package sched_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/graphc/graphc/compiler"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
)

func TestWaitUntilADate(t *testing.T) {
	p, err := compiler.CompileSource("wait.graph.yaml", []byte(`
name: wait
inputs: {until: string}
start: rest
nodes: {rest: {wait: "${{ inputs.until }}", next: end}}`)).Plan()
	if err != nil {
		t.Fatal(err)
	}
	program, problem := sched.Load(p)
	if problem != nil {
		t.Fatal(problem)
	}
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	start := func(until string, semantics int) *sched.Commands {
		settings := &event.Settings{Inputs: map[string]any{"until": until}, Semantics: semantics}
		return sched.New(program, "run").Step(&event.Event{Type: event.RunStarted, At: now, Settings: settings})
	}

	for until, want := range map[string]time.Duration{
		"2030-01-02": 24 * time.Hour, "2030-01-01T09:30:00+02:00": 450 * time.Minute, "2030-01-01 00:00:01.5": 1500 * time.Millisecond,
		"1999-12-31": 0, "0001-01-01": 0,
	} {
		started := start(until, 2)
		if !started.Wake.Equal(now.Add(want)) {
			t.Errorf("%s ends at %s", until, started.Wake)
		}
		restored, problem := sched.Restore(program, "run", slices.Clone(started.Events), sched.RestoreOptions{})
		if problem != nil {
			t.Fatal(problem)
		}
		if wake := restored.Step(&event.Event{Type: event.RunResumed, At: now.Add(want / 2)}).Wake; !wake.Equal(now.Add(want)) {
			t.Errorf("after a restart, %s ends at %s", until, wake)
		}
	}

	for _, until := range []string{"2030-02-30", "9999-12-31T23:00:00-05:00", "tomorrow"} {
		if ended := start(until, 2).Finished; ended == nil || !strings.Contains(ended.Error.Message, "or a date such as") {
			t.Errorf("%s gives %+v", until, ended)
		}
	}

	// The first release knew no dates, and its journals say so.
	failed := start("2030-01-02", 0)
	if failed.Finished == nil || !strings.HasSuffix(failed.Finished.Error.Message, `is not a duration such as "30s"`) {
		t.Fatalf("under the first semantics, a date gives %+v", failed.Finished)
	}
	if _, problem := sched.Restore(program, "run", failed.Events, sched.RestoreOptions{}); problem != nil {
		t.Error(problem)
	}
}
