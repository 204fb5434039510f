package sched_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/journal"
	"github.com/graphc/graphc/runtime/internal/sched"
	"github.com/graphc/graphc/runtime/store"
)

// reloaded passes events through their stored form.
func reloaded(t *testing.T, events []event.Event) []event.Event {
	t.Helper()
	record, err := journal.Encode(events)
	if err == nil {
		events, err = journal.Decode("run", []store.Record{record})
	}
	if err != nil {
		t.Fatal(err)
	}
	return events
}

// restart is a new process that has only the journal.
func restart(t *testing.T, program *sched.Program, events []event.Event, how event.Type) *shuffler {
	t.Helper()
	machine, err := sched.Restore(program, "run", events, sched.RestoreOptions{ForRepair: how == event.RepairStarted})
	if err != nil {
		t.Fatal(err)
	}
	s := &shuffler{machine: machine, random: rand.New(rand.NewPCG(uint64(len(events)), 3)), now: events[len(events)-1].At, journal: slices.Clone(events)}
	s.send(&event.Event{Type: how})
	return s
}

func successes(events []event.Event) (count int) {
	for _, e := range events {
		if e.Type == event.AttemptSucceeded {
			count++
		}
	}
	return count
}

func TestRestartingFromEveryCheckpointChangesNothing(t *testing.T) {
	t.Parallel()
	restarts := 0
	for seed := range uint64(*graphs / 10) {
		g, program := load(t, seed)
		whole := start(program, seed)
		want := whole.finish(t)
		events := reloaded(t, whole.journal)
		for _, end := range whole.steps {
			s := restart(t, program, events[:end], event.RunResumed)
			restarts++
			if got := s.finish(t); !cmp.Equal(want, got) {
				t.Fatalf("seed %d, restarted after event %d (-whole +restarted):\n%s\n%s", seed, end, cmp.Diff(want, got), g.Source())
			}
			if want != nil && successes(s.journal) != successes(events) {
				t.Fatalf("seed %d, restarted after event %d: %d actions finished, want %d", seed, end, successes(s.journal), successes(events))
			}
			if end == whole.steps[len(whole.steps)/2] { // a journal with a restart in it must load too
				if _, err := sched.Restore(program, "run", reloaded(t, s.journal), sched.RestoreOptions{}); err != nil {
					t.Fatalf("seed %d: %v", seed, err)
				}
			}
		}
	}
	t.Log(restarts, "restarts")
}

// Act is pure, so a chain that is tried again fails again.
func TestARepairThatHealsNothingChangesNothing(t *testing.T) {
	t.Parallel()
	repaired := 0
	for seed := range uint64(*graphs / 5) {
		g, program := load(t, seed)
		s := start(program, seed)
		if s.finish(t); s.machine.Outcome().Status != event.Degraded {
			continue
		}
		repaired++
		events := reloaded(t, s.journal)
		want := events[len(events)-1].Outcome
		for range 2 {
			s = restart(t, program, events, event.RepairStarted)
			s.finish(t)
			added := s.journal[len(events):]
			if successes(added) > 0 || !slices.ContainsFunc(added, func(e event.Event) bool { return e.Type == event.AttemptFailed }) {
				t.Fatalf("seed %d: the repair must try the dead chains and nothing else\n%s", seed, g.Source())
			}
			events = reloaded(t, s.journal)
			if got := events[len(events)-1].Outcome; !cmp.Equal(want, got) {
				t.Fatalf("seed %d (-before +after):\n%s\n%s", seed, cmp.Diff(want, got), g.Source())
			}
		}
	}
	if repaired == 0 {
		t.Fatal("no run was degraded")
	}
}

func TestRestoreTakesWritesAndEdgesFromTheJournal(t *testing.T) {
	_, program := load(t, 1)
	s := start(program, 1)
	s.advance(t)
	for !slices.ContainsFunc(s.journal, func(e event.Event) bool { return len(e.Writes) > 0 }) {
		s.advance(t)
	}
	events := reloaded(t, s.journal)
	for _, e := range events {
		if len(e.Writes) > 0 {
			e.Writes["log"] = []any{"as recorded"}
		}
	}
	state := restart(t, program, events, event.RunResumed).finish(t)
	if log, _ := state["log"].([]any); !slices.Contains(log, any("as recorded")) {
		t.Fatalf("the write was decided anew: %v", state["log"])
	}
}
