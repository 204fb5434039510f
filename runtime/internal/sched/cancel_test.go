package sched_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
)

func TestACancelledOperationStartsNothingAndHoldsNothing(t *testing.T) {
	t.Parallel()
	starts := []event.Type{event.AttemptStarted, event.NodeStarted, event.WaitStarted, event.Interrupted}
	ends := []event.Type{event.AttemptSucceeded, event.AttemptFailed, event.AttemptLost}
	for _, c := range []struct{ node, toolLike string }{
		{"calls", ""}, {"waits", ""}, {"asks", ""}, {"talks", ""}, {"nests", ""}, {"talks", "waits"}, {"talks", "asks"}, {"talks", "nests"},
	} {
		name, program := c.node, everyKind(t, c.toolLike)
		within := func(node string) bool { return node == name || strings.HasPrefix(node, name+"/") }
		cancelled := 0
		for seed := range uint64(300) {
			s := start(program, seed)
			for range seed % 12 {
				s.sendRandom()
			}
			cutOff, found := s.machine.Cancel(name)
			if !found {
				continue
			}
			cancelled++
			cutOff = append(cutOff, s.cutOff...)
			for _, attempt := range s.flying {
				if within(attempt.Node) && !slices.Contains(cutOff, attempt.ID) {
					t.Fatalf("%s, seed %d: an attempt of %s was not cut off", name, seed, attempt.Node)
				}
			}
			before := len(s.journal)
			for s.sendRandom() {
				if len(s.journal) > 10_000 {
					t.Fatalf("%s, seed %d: the run does not come to rest", name, seed)
				}
			}
			for _, e := range s.journal[before:] {
				if (within(e.Node) && slices.Contains(starts, e.Type)) || (e.Node == name && !slices.Contains(ends, e.Type)) {
					t.Fatalf("%s, seed %d: %s of %s after the cancellation", name, seed, e.Type, e.Node)
				}
			}
			asks := slices.ContainsFunc(s.machine.Outcome().Interrupts, func(i event.Interrupt) bool { return within(i.Node) })
			if asks || s.machine.SlotsInUse() != 0 || len(s.flying) > 0 {
				t.Fatalf("%s, seed %d: a question, a slot or an attempt is left", name, seed)
			}
		}
		if cancelled == 0 {
			t.Errorf("%s was never cancelled", name)
		}
	}
}

func TestAToolCallCanOwnAnyOperation(t *testing.T) {
	t.Parallel()
	for toolLike, sign := range map[string]struct {
		kind event.Type
		node string
	}{
		"waits": {event.WaitStarted, "talks"}, "asks": {event.Answered, "talks"}, "nests": {event.NodeFinished, "talks/look/calls"},
	} {
		program, answered := everyKind(t, toolLike), 0
		for seed := range uint64(100) {
			s := start(program, seed)
			for s.sendRandom() {
			}
			if _, err := sched.Restore(program, "run", reloaded(t, s.journal), sched.RestoreOptions{ForRepair: true}); err != nil {
				t.Fatalf("%s, seed %d: %v", toolLike, seed, err)
			}
			used := slices.ContainsFunc(s.journal, func(e event.Event) bool { return e.Type == sign.kind && e.Node == sign.node })
			finished := slices.ContainsFunc(s.journal, func(e event.Event) bool { return e.Type == event.NodeFinished && e.Node == "talks" })
			if used && finished {
				answered++
			}
		}
		if answered == 0 {
			t.Errorf("no conversation finished after a tool that %s", toolLike)
		}
	}
}
