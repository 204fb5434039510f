package sched

import (
	"fmt"
	"slices"

	"github.com/graphc/graphc/runtime/event"
)

// replay is the recorded step that is being taken again.
type replay struct{ step []event.Event }

// RestoreOptions say what a journal is read for.
type RestoreOptions struct {
	// ForRepair prepares the machine for RepairStarted.
	ForRepair bool
	// ForRerun prepares it for [Machine.Reusable].
	ForRerun bool
	// OnRequest is as in [Machine.Observe].
	OnRequest func(Request)
	// OnAttempt is given each attempt that the run made, with its request.
	OnAttempt func(*Attempt)
}

// Restore rebuilds a run from its whole journal, which must end where a step
// did. The machine then takes RunResumed or RepairStarted; or, where the
// attempts in flight are still alive, any other input. Outputs that the journal
// leaves out, as that of a thread's run does, are filled into it.
func Restore(program *Program, runID string, journal []event.Event, options RestoreOptions) (*Machine, *event.Error) {
	m := New(program, runID)
	m.Observe(options.OnRequest)
	if options.ForRerun {
		m.rerun = newRerun()
		m.rerun.gathered = map[*callRecall]candidate{}
	}
	if options.ForRepair || options.ForRerun || slices.ContainsFunc(journal, func(e event.Event) bool { return e.Type == event.RepairStarted }) {
		m.memo = newMemo()
	}
	if len(journal) == 0 || journal[0].Type != event.RunStarted || journal[0].Settings == nil {
		return nil, mismatch(runID, 1, "it does not begin with the start of a run")
	}
	if problem := m.retakeAll(journal, options); problem != nil {
		return nil, problem
	}
	return m, nil
}

// CatchUp gives a restored machine the events that were recorded since. If it
// reports false, the machine is of no more use, and the run must be restored anew.
func (m *Machine) CatchUp(events []event.Event) bool {
	needsMemo := slices.ContainsFunc(events, func(e event.Event) bool { return e.Type == event.RepairStarted })
	return !needsMemo && m.retakeAll(events, RestoreOptions{}) == nil
}

func (m *Machine) retakeAll(journal []event.Event, options RestoreOptions) *event.Error {
	m.replay = new(replay)
	for len(journal) > 0 {
		end := StepEnd(journal, 0)
		if problem := m.retake(journal[:end], options); problem != nil {
			return problem
		}
		journal = journal[end:]
	}
	m.replay = nil
	return nil
}

func (m *Machine) retake(step []event.Event, options RestoreOptions) *event.Error {
	if input := &step[0]; (input.Type == event.RepairStarted && m.outcome == nil) || (input.Type == event.Answered && input.Interrupt == nil) {
		return mismatch(m.runID, input.Seq, "it is out of place")
	}
	m.replay.step = step
	commands := m.Step(&step[0])
	for i := range max(len(step), len(commands.Events)) {
		if i >= len(step) || i >= len(commands.Events) {
			return mismatch(m.runID, step[0].Seq, fmt.Sprintf("it is followed by %d events, not %d", len(step)-1, len(commands.Events)-1))
		}
		if got, want := &commands.Events[i], &step[i]; got.Type != want.Type || got.Node != want.Node || got.Seq != want.Seq {
			return mismatch(m.runID, want.Seq, fmt.Sprintf("it is %s %s where the plan leads to %s %s", want.Type, want.Node, got.Type, got.Node))
		}
	}
	if recorded := step[len(step)-1].Outcome; commands.Finished != nil && recorded != nil {
		if recorded.Outputs == nil {
			recorded.Outputs = commands.Finished.Outputs
		}
		*commands.Finished = *recorded
	}
	if options.OnAttempt != nil {
		for _, attempt := range commands.Start {
			options.OnAttempt(attempt)
		}
	}
	return nil
}

func mismatch(runID string, seq int64, problem string) *event.Error {
	return &event.Error{
		Code:    event.CheckpointCorrupted,
		Message: fmt.Sprintf("the journal of run `%s` does not fit its plan at event %d: %s", runID, seq, problem),
	}
}

// StepEnd returns the index after the last event of the step that has journal[at].
// A journal may be cut there.
func StepEnd(journal []event.Event, at int) int {
	for at++; at < len(journal) && !isInput(journal[at].Type); {
		at++
	}
	return at
}

// isInput tells the events that a driver sends from those that follow from them.
func isInput(kind event.Type) bool {
	switch kind {
	case event.RunStarted, event.RunResumed, event.RepairStarted, event.RunForked, event.StopRequested, event.TimerFired,
		event.Answered, event.AttemptSucceeded, event.AttemptFailed, event.AttemptLost:
		return true
	}
	return false
}

// recorded returns the journal's next event if it is of the given kind and
// visit: the decision that the machine is about to make.
func (m *Machine) recorded(kind event.Type, visit int) *event.Event {
	return m.recordedAhead(0, kind, visit)
}

func (m *Machine) recordedAhead(ahead int, kind event.Type, visit int) *event.Event {
	if m.replay == nil {
		return nil
	}
	at := len(m.out.Events) + ahead
	if at >= len(m.replay.step) {
		return nil
	}
	if e := &m.replay.step[at]; e.Type == kind && e.Visit == visit {
		return e
	}
	return nil
}
