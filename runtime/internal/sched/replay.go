package sched

import (
	"errors"
	"fmt"
	"iter"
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
	// OnPlacement is called while a step is taken, for as long as the machine is used.
	OnPlacement func(Placement)
	// OnStep is given the events of each step, once it has been taken.
	OnStep func([]event.Event)
	// Follow is given the machine and its commands just after each step.
	Follow func(*Machine, *Commands)
	// ReadEvent, if set, reads a recorded event again, for as long as the machine
	// is used. Large results then need not stay in memory for a repair.
	ReadEvent func(seq int64) (*event.Event, *event.Error)
}

// Journal yields the events of a run in pieces, each of which ends where a step
// did. An error comes last. It can be read more than once.
type Journal = iter.Seq2[[]event.Event, *event.Error]

// Whole is a journal that is in memory.
func Whole(events []event.Event) Journal {
	return func(yield func([]event.Event, *event.Error) bool) { yield(events, nil) }
}

// Restore rebuilds a run from its whole journal, which must end where a step
// did. The machine then takes RunResumed or RepairStarted; or, where the
// attempts in flight are still alive, any other input. Outputs and the data of
// questions, where the journal leaves them out, are filled into it.
func Restore(program *Program, runID string, journal []event.Event, options RestoreOptions) (*Machine, *event.Error) {
	return RestoreFrom(program, runID, Whole(journal), options)
}

// RestoreFrom is [Restore] for a journal that need not fit in memory. Only a repair
// shows that the machine needs a memo, so at the first one it starts over. The
// functions among the options then hear of the steps before that a second time.
func RestoreFrom(program *Program, runID string, journal Journal, options RestoreOptions) (*Machine, *event.Error) {
	m := New(program, runID)
	m.Observe(options.OnRequest)
	m.onPlacement = options.OnPlacement
	if options.ForRerun {
		m.rerun = newRerun()
		m.rerun.gathered = map[*callRecall]candidate{}
	} else {
		m.shelf.read = options.ReadEvent
	}
	if options.ForRepair || options.ForRerun {
		m.memo = newMemo()
	}
	for events, problem := range journal {
		if problem != nil {
			return nil, problem
		}
		if m.seq == 0 && (len(events) == 0 || events[0].Type != event.RunStarted || events[0].Settings == nil) {
			break
		}
		if m.lacksMemoFor(events) {
			options.ForRepair = true
			break
		}
		if problem := m.retakeAll(events, options); problem != nil {
			return nil, problem
		}
	}
	switch {
	case options.ForRepair && m.memo == nil:
		return RestoreFrom(program, runID, journal, options)
	case m.seq == 0:
		return nil, mismatch(runID, 1, "it does not begin with the start of a run")
	}
	return m, nil
}

func (m *Machine) lacksMemoFor(events []event.Event) bool {
	return m.memo == nil && slices.ContainsFunc(events, func(e event.Event) bool { return e.Type == event.RepairStarted })
}

// CatchUp gives a restored machine the events that were recorded since. If it
// reports false, the machine is of no more use, and the run must be restored anew.
func (m *Machine) CatchUp(events []event.Event) bool {
	return !m.lacksMemoFor(events) && m.retakeAll(events, RestoreOptions{}) == nil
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
	if m.shelf.err != nil {
		return m.shelf.err
	}
	for i := range max(len(step), len(commands.Events)) {
		if i >= len(step) || i >= len(commands.Events) {
			return mismatch(m.runID, step[0].Seq, fmt.Sprintf("it is followed by %d events, not %d", len(step)-1, len(commands.Events)-1))
		}
		if got, want := &commands.Events[i], &step[i]; got.Type != want.Type || got.Node != want.Node || got.Seq != want.Seq {
			return mismatch(m.runID, want.Seq, fmt.Sprintf("it is %s %s where the plan leads to %s %s", want.Type, want.Node, got.Type, got.Node))
		}
	}
	for i := range step {
		if asked := step[i].Interrupt; step[i].Type == event.Interrupted && asked != nil && asked.Data == nil {
			asked.Data = commands.Events[i].Interrupt.Data
		}
	}
	if recorded := step[len(step)-1].Outcome; commands.Finished != nil && recorded != nil {
		for i := range min(len(recorded.Interrupts), len(commands.Finished.Interrupts)) {
			if asked := &recorded.Interrupts[i]; asked.Data == nil {
				asked.Data = commands.Finished.Interrupts[i].Data
			}
		}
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
	if options.Follow != nil {
		options.Follow(m, commands)
	}
	if options.OnStep != nil {
		options.OnStep(step)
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

// Steps is the journal whose events come one at a time. Its error must be an [event.Error].
func Steps(events iter.Seq2[event.Event, error]) Journal {
	return func(yield func([]event.Event, *event.Error) bool) {
		var step []event.Event
		for e, err := range events {
			if len(step) > 0 && (err != nil || isInput(e.Type)) {
				if !yield(step, nil) {
					return
				}
				step = nil
			}
			if problem, failed := errors.AsType[*event.Error](err); failed {
				yield(nil, problem)
				return
			}
			step = append(step, e)
		}
		yield(step, nil)
	}
}

// Pieces cuts a journal between steps, into batches of a size that is good for a record.
func Pieces(journal []event.Event) (pieces [][]event.Event) {
	const mostEvents, mostWeight = 500, 1 << 20
	for len(journal) > 0 {
		count := 0
		for total := 0; count < min(mostEvents, len(journal)) && total < mostWeight; count++ {
			total += weight(journal[count].Result) + weight(journal[count].Writes)
		}
		end := StepEnd(journal, count-1)
		pieces, journal = append(pieces, journal[:end]), journal[end:]
	}
	return pieces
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
