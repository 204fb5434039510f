package sched_test

import (
	"context"
	"flag"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/graphgen"
	"github.com/graphc/graphc/runtime/internal/sched"
)

var graphs = flag.Int("graphs", 2000, "how many random graphs to run")

// shuffler drives a machine on a virtual clock, ending attempts in random order.
type shuffler struct {
	machine *sched.Machine
	random  *rand.Rand
	now     time.Time
	wake    time.Time
	flying  []*sched.Attempt
	cutOff  []int // the attempts that the machine has cancelled
	journal []event.Event
	steps   []int // where each step ends in the journal
}

func load(t *testing.T, seed uint64) (*graphgen.Graph, *sched.Program) {
	t.Helper()
	g, p := graphgen.Compiled(seed)
	program, err := sched.Load(p)
	if err != nil {
		t.Fatal(err)
	}
	return g, program
}

func start(program *sched.Program, seed uint64) *shuffler {
	s := &shuffler{machine: sched.New(program, "run"), random: rand.New(rand.NewPCG(seed, 2)), now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
	s.send(&event.Event{Type: event.RunStarted, Settings: &event.Settings{Concurrency: []int{1, 2, 64}[s.random.IntN(3)]}})
	return s
}

func (s *shuffler) send(input *event.Event) {
	s.now = s.now.Add(time.Microsecond)
	input.At = s.now
	commands := s.machine.Step(input)
	s.flying, s.wake = append(s.flying, commands.Start...), commands.Wake
	s.cutOff = append(s.cutOff, commands.Cancel...)
	s.journal = append(s.journal, commands.Events...)
	s.steps = append(s.steps, len(s.journal))
}

// advance sends one input, and reports whether the run still goes on.
func (s *shuffler) advance(t *testing.T) bool {
	t.Helper()
	switch {
	case s.machine.Outcome() != nil:
		return false
	case !s.wake.IsZero() && (len(s.flying) == 0 || s.random.IntN(3) == 0):
		if s.wake.After(s.now) {
			s.now = s.wake
		}
		s.send(&event.Event{Type: event.TimerFired})
	case len(s.flying) == 0:
		t.Fatal("the run neither ends nor waits for anything")
	default:
		pick := s.random.IntN(len(s.flying))
		attempt := s.flying[pick]
		s.flying = slices.Delete(s.flying, pick, pick+1)
		ended := &event.Event{Type: event.AttemptSucceeded, AttemptID: attempt.ID}
		var err error
		ended.Result, err = graphgen.Act(context.Background(), attempt.Request.Value.(map[string]any))
		if err != nil {
			ended.Type, ended.Fault = event.AttemptFailed, &event.Fault{Code: event.ActionFailed, Message: err.Error()}
		}
		if s.random.IntN(20) == 0 {
			ended = &event.Event{Type: event.AttemptLost, AttemptID: attempt.ID}
		}
		s.send(ended)
	}
	return true
}

// finish returns the final state as the reference gives it: nil if the run fails.
func (s *shuffler) finish(t *testing.T) map[string]any {
	t.Helper()
	for s.advance(t) {
	}
	state, err := graphgen.StateOf(s.machine.Outcome())
	if err != nil {
		t.Fatal(err)
	}
	return state
}

func TestRandomGraphsMatchTheReference(t *testing.T) {
	t.Parallel()
	covered := map[string]int{}
	for seed := range uint64(*graphs) {
		g, program := load(t, seed)
		expected := g.Interpret()
		want := expected.State
		for order := range uint64(3) {
			s := start(program, seed*3+order)
			if got := s.finish(t); !cmp.Equal(want, got) {
				t.Fatalf("seed %d, order %d (-reference +scheduler):\n%s\n%s", seed, order, cmp.Diff(want, got), g.Source())
			}
		}
		for feature, has := range expected.Has {
			covered[feature] += map[bool]int{true: 1}[has]
		}
	}
	t.Log(covered)
	for feature, count := range covered {
		if count == 0 {
			t.Errorf("no graph had %s", feature)
		}
	}
}

func TestStoppingAnywhereAndResumingChangesNothing(t *testing.T) {
	t.Parallel()
	for seed := range uint64(*graphs / 10) {
		g, program := load(t, seed)
		want := g.Interpret().State
		s := start(program, seed)
		for s.machine.Outcome() == nil {
			if s.random.IntN(3) > 0 {
				s.advance(t)
				continue
			}
			s.send(&event.Event{Type: event.StopRequested})
			for s.advance(t) {
			}
			if len(s.flying) > 0 {
				t.Fatalf("seed %d: the run ended with attempts in flight", seed)
			}
			if s.machine.Outcome().Status == event.Stopped {
				s.send(&event.Event{Type: event.RunResumed})
			}
		}
		if got := s.finish(t); !cmp.Equal(want, got) {
			t.Fatalf("seed %d (-reference +scheduler):\n%s\n%s", seed, cmp.Diff(want, got), g.Source())
		}
	}
}
