package sched_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/graphgen"
	"github.com/graphc/graphc/runtime/internal/sched"
)

func loadWithEndings(t *testing.T, seed uint64) (*graphgen.Graph, *sched.Program) {
	t.Helper()
	g, p := graphgen.WithEndings(seed)
	program, err := sched.Load(p)
	if err != nil {
		t.Fatal(err)
	}
	return g, program
}

func TestRandomGraphsWithEndingsMatchTheReference(t *testing.T) {
	t.Parallel()
	covered := map[string]int{}
	for seed := range uint64(*graphs / 4) {
		g, program := loadWithEndings(t, seed)
		expected := g.Interpret()
		for order := range uint64(3) {
			s := start(program, seed*3+order)
			s.finish(t)
			if err := expected.Check(s.journal); err != nil {
				t.Fatalf("seed %d, order %d: %v\n%s", seed, order, err, g.Source())
			}
		}
		for feature, has := range expected.Has {
			covered[feature] += map[bool]int{true: 1}[has]
		}
	}
	for _, feature := range []string{"a failed run", "a race won", "a race lost", "a gap in finally", "a loop in finally"} {
		if covered[feature] == 0 {
			t.Errorf("no graph had %s", feature)
		}
	}
}

func TestAKillAnywhereLosesNoFinally(t *testing.T) {
	t.Parallel()
	for seed := range uint64(*graphs / 20) {
		g, program := loadWithEndings(t, seed)
		expected := g.Interpret()
		whole := start(program, seed)
		whole.finish(t)
		events := reloaded(t, whole.journal)
		for _, end := range whole.steps[:len(whole.steps)-1] {
			s := restart(t, program, events[:end], event.RunResumed)
			s.finish(t)
			if err := expected.Check(s.journal); err != nil {
				t.Fatalf("seed %d, killed after event %d: %v\n%s", seed, end, err, g.Source())
			}
			if started := count(s.journal, event.FinallyStarted); started != 1 {
				t.Fatalf("seed %d, killed after event %d: `finally` started %d times", seed, end, started)
			}
		}
	}
}

func count(events []event.Event, kind event.Type) (n int) {
	for _, e := range events {
		if e.Type == kind {
			n++
		}
	}
	return n
}

// Each stop runs `finally`, so each resume after an undoing node walks the plan again.
func TestAResumeAfterFinallyRepeatsOnlyWhatWasUndone(t *testing.T) {
	t.Parallel()
	walkedAgain := 0
	for seed := range uint64(*graphs / 8) {
		g, program := loadWithEndings(t, seed)
		expected := g.Interpret()
		s, stops := start(program, seed), 0
		for s.machine.Outcome() == nil {
			if stops == 3 || s.machine.Ending() || s.random.IntN(3) > 0 {
				s.advance(t)
			} else {
				stops++
				s.send(&event.Event{Type: event.StopRequested})
			}
			if o := s.machine.Outcome(); o != nil && o.Status == event.Stopped {
				s = restart(t, program, reloaded(t, s.journal), event.RunResumed)
			}
		}
		if err := expected.Check(s.journal); err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, g.Source())
		}
		if ends, endings := count(s.journal, event.RunFinished), count(s.journal, event.FinallyFinished); ends != endings {
			t.Fatalf("seed %d: the run ended %d times, and `finally` %d times", seed, ends, endings)
		}
		walkedAgain += min(count(s.journal, event.OutcomeReused), 1)
		if expected.State == nil {
			continue
		}
		undisturbed := start(program, seed)
		undisturbed.finish(t)
		if want, got := lastingWork(g, undisturbed.journal), lastingWork(g, s.journal); !cmp.Equal(want, got) {
			t.Fatalf("seed %d (-undisturbed +stopped):\n%s\n%s", seed, cmp.Diff(want, got), g.Source())
		}
	}
	if walkedAgain == 0 {
		t.Fatal("no resume walked the plan again")
	}
}

// lastingWork counts the successes of each node that nothing undoes, and that timing does not decide.
func lastingWork(g *graphgen.Graph, events []event.Event) map[string]int {
	work := map[string]int{}
	for _, e := range events {
		if e.Type == event.AttemptSucceeded && strings.HasPrefix(e.Node, "n") &&
			!slices.ContainsFunc(g.Finally.Nodes, func(n graphgen.Node) bool { return n.Undoes == e.Node }) &&
			!slices.ContainsFunc(g.Nodes, func(n graphgen.Node) bool { return n.Name == e.Node && n.AtOnce }) {
			work[e.Node]++
		}
	}
	return work
}

func TestARepairThatHealsNothingKeepsWinnersAndRepeatsNoFinally(t *testing.T) {
	t.Parallel()
	repaired := 0
	for seed := range uint64(*graphs / 5) {
		g, program := loadWithEndings(t, seed)
		s := start(program, seed)
		s.finish(t)
		before := s.machine.Outcome()
		if before.Status != event.Degraded || slices.ContainsFunc(g.Finally.Nodes, func(n graphgen.Node) bool { return n.Undoes != "" }) ||
			slices.ContainsFunc(before.DeadLetters, func(f event.Failure) bool { return f.Source == "finally" }) {
			continue
		}
		repaired++
		events := reloaded(t, s.journal)
		s = restart(t, program, events, event.RepairStarted)
		s.finish(t)
		if successes(s.journal[len(events):]) > 0 {
			t.Fatalf("seed %d: the repair made a call that had succeeded\n%s", seed, g.Source())
		}
		want, got := events[len(events)-1].Outcome, reloaded(t, s.journal)[len(s.journal)-1].Outcome
		if !cmp.Equal(want, got) {
			t.Fatalf("seed %d (-before +after):\n%s\n%s", seed, cmp.Diff(want, got), g.Source())
		}
	}
	if repaired == 0 {
		t.Fatal("no run was degraded")
	}
}
