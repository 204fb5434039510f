// Package sched is the scheduler: the one implementation of how a graph runs.
//
// A [Machine] takes events and returns commands. It has no clock, goroutine or
// I/O, and never ranges over a map, so the same events give the same run. Its
// serialised form is its journal: [Restore] feeds the recorded inputs again,
// and takes each write and edge from the record instead of deciding anew.
//
// A run is a tree. A frame is a graph or subgraph being run, and a pass is one
// sweep over one of its levels. A visit is one run of a node, with one job for
// each item (or just one), and a job's action is an operation.
package sched

import (
	"cmp"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/state"
)

// stepBudget bounds the work of one step, so that a loop without actions can
// still be stopped. Journals depend on where steps end: it cannot change.
const stepBudget = 2000

// Machine is one run. It is not safe for concurrent use.
type Machine struct {
	program  *Program
	runID    string
	run      map[string]any            // the `run` of expressions, made when first read
	envs     map[*graph]map[string]any // likewise their `env`
	started  time.Time
	settings event.Settings

	now       time.Time
	seq       int64
	quiet     bool
	out       Commands
	discarded event.Event // takes the events of a quiet machine

	root     *frame
	stopping bool
	forked   bool           // and not resumed since
	outcome  *event.Outcome // nil while the run goes on
	shipped  *event.Outcome // of the last walk that reached its end
	held     *event.Outcome // of the last walk that failed for good

	endings          []*ending // under way
	finallyCancelled bool      // by a stop
	history          *history  // of the main graph; nil unless that has an ending
	strays           []stray

	usage map[string]event.Usage // by model
	spent spending

	work      queue[queued]
	timers    timerHeap
	budgeted  bool    // a budget has been started
	judged    outcome // lent to a judge, so that no attempt allocates one
	spare     spares
	merger    state.Merger
	flying    map[int]*call // by attempt id
	questions []*question
	mail      []Letter
	callbacks callbacks
	counts    struct{ visits, attempts, questions, timers int }

	memo   *memo   // nil unless the run is, or may be, walked again
	replay *replay // nil unless a journal is being read
	rerun  *rerun  // nil unless the run is a rerun, or is read for one
	shelf  shelf
	reused int // the weight of the results that this step has reused

	mockedGraphs map[string]bool // by path; nil outside a scenario
	observer     func(Request)   // may be nil
	onPlacement  func(Placement) // may be nil
}

// task is a piece of work that takes no outside result.
type task interface{ run(m *Machine) }

type queued struct {
	task  task
	frame *frame
}

// enqueue has a task run later in this step, or in the next. Until then its frame is busy.
func (m *Machine) enqueue(f *frame, t task) {
	f.hold()
	m.work.push(queued{t, f})
}

// taskFunc is a task off the hot path.
type taskFunc func(m *Machine)

func (f taskFunc) run(m *Machine) { f(m) }

// Commands are what a driver must do after a step. It commits Events first.
// The slices are reused by the next step.
type Commands struct {
	// Events are the input, as it is to be recorded, and what followed from it.
	Events []event.Event
	Start  []*Attempt
	// Cancel has the ids of attempts to cut off. Each must still be reported.
	Cancel []int
	// Wake is when to send TimerFired, or zero. It replaces any earlier one.
	Wake time.Time
	// Finished is set when the run has ended, paused or stopped.
	Finished *event.Outcome
}

// New returns a machine whose first input must be RunStarted.
func New(program *Program, runID string) *Machine {
	m := &Machine{program: program, runID: runID}
	if program.undoes { // then any resume may have to walk the plan again
		m.memo = newMemo()
	}
	return m
}

// Quiet makes the machine leave Events empty, for a run that nothing records or watches.
func (m *Machine) Quiet() { m.quiet = true }

// Seq is the sequence number of the latest event.
func (m *Machine) Seq() int64 { return m.seq }

// Outcome is nil unless the run has ended, paused or stopped.
func (m *Machine) Outcome() *event.Outcome { return m.outcome }

// Step takes one input: RunStarted, RunResumed, RepairStarted, RunForked,
// StopRequested, TimerFired, Answered, or the end of an attempt. An input that comes too late
// to matter leaves no event.
func (m *Machine) Step(input *event.Event) *Commands {
	m.out = Commands{Events: m.out.Events[:0], Start: m.out.Start[:0], Cancel: m.out.Cancel[:0]}
	m.reused = 0
	if (input.Type == event.RunResumed || input.Type == event.RunForked) && m.outcome == nil {
		m.abandonAttempts() // before the clock moves: the time since a kill does not count
	}
	if input.At.After(m.now) {
		m.now = input.At
	}
	m.accept(input)
	if m.outcome != nil {
		return &m.out
	}
	// An answer is, or may be, the next input. Its question must not time out before that.
	if (input.Type == event.RunResumed && input.Interrupt != nil) || input.Via != "" {
		m.out.Wake = m.now
		return &m.out
	}
	for range stepBudget {
		if m.stepIsFull() || (m.work.len() == 0 && !m.beginEnding()) {
			break
		}
		next, _ := m.work.pop()
		next.task.run(m)
		next.frame.release(m)
	}
	switch {
	case m.root.busy == 0 && m.answerFollows():
		m.out.Wake = m.now
	case m.root.busy == 0 && !m.beginEnding():
		m.finish()
	case m.work.len() > 0:
		m.out.Wake = m.now
	case len(m.timers) > 0:
		m.out.Wake = m.timers[0].due
	}
	return &m.out
}

func (m *Machine) accept(input *event.Event) {
	switch input.Type {
	case event.RunStarted:
		m.settings, m.started = *input.Settings, m.now
		m.program = m.program.under(m.settings.Semantics)
		if IsMocked(&m.settings) {
			m.MockGraphs(MocksOf(&m.settings).Graphs)
		}
		m.echo(input)
		m.beginRerun()
		m.walk()
		return
	case event.RepairStarted:
		m.echo(input)
		m.override(input.Settings)
		m.memo.nextWalk(m.outcome.Status, m.root.errors)
		m.walk()
		m.repairStrays()
		return
	case event.RunResumed:
		m.echo(input)
		m.override(input.Settings)
		m.outcome, m.stopping, m.forked = nil, false, false
		m.applyLimits()
		m.resume()
		return
	case event.RunForked:
		m.echo(input)
		m.outcome, m.stopping, m.forked = nil, true, true
		return
	case event.StopRequested:
		if m.outcome != nil && m.outcome.Status == event.Paused {
			m.outcome = nil
		}
	}
	if m.outcome != nil {
		return
	}
	switch input.Type {
	case event.StopRequested:
		m.stop(input)
	case event.TimerFired:
		m.echo(input)
		m.fireTimers()
	case event.Answered:
		m.answer(input)
	case event.AttemptSucceeded, event.AttemptFailed, event.AttemptLost:
		if c := m.flying[input.AttemptID]; c != nil {
			c.ended(m, input)
		}
	}
}

func (m *Machine) override(settings *event.Settings) {
	if settings == nil {
		return
	}
	if settings.MaxSteps != nil {
		m.settings.MaxSteps = settings.MaxSteps
	}
	if settings.Concurrency > 0 {
		m.settings.Concurrency = settings.Concurrency
	}
	m.settings.Timeout = cmp.Or(settings.Timeout, m.settings.Timeout)
	m.settings.ToolTimeout = cmp.Or(settings.ToolTimeout, m.settings.ToolTimeout)
}

// walk starts on the plan from the top.
func (m *Machine) walk() {
	m.outcome, m.stopping, m.finallyCancelled, m.questions = nil, false, false, nil
	m.root = newFrame(m, m.program.graphs[0], m.settings.Inputs, nil)
	m.root.first = m.firstValues()
	m.applyLimits()
	m.root.begin(m)
}

func (m *Machine) applyLimits() {
	if m.settings.MaxSteps != nil {
		m.root.maxSteps = *m.settings.MaxSteps
	}
	if m.settings.Concurrency > 0 {
		m.root.slots.limit = m.settings.Concurrency
	}
}

// emit adds an event, for the caller to fill in before the next. Events are
// large, and building them in place keeps them off the hot path's stack.
func (m *Machine) emit(kind event.Type) *event.Event {
	m.seq++
	if m.quiet {
		return &m.discarded
	}
	m.out.Events = append(m.out.Events, event.Event{})
	e := &m.out.Events[len(m.out.Events)-1]
	e.Seq, e.Type, e.At = m.seq, kind, m.now
	return e
}

// echo records an input as it came.
func (m *Machine) echo(input *event.Event) {
	e := m.emit(input.Type)
	e.Settings, e.Interrupt, e.Label = input.Settings, input.Interrupt, input.Label
}

// queue is first in, first out.
type queue[T any] struct {
	items []T
	head  int
}

func (q *queue[T]) len() int { return len(q.items) - q.head }

func (q *queue[T]) push(item T) {
	if q.head > len(q.items)/2 && len(q.items) == cap(q.items) {
		kept := copy(q.items, q.items[q.head:])
		clear(q.items[kept:])
		q.items, q.head = q.items[:kept], 0
	}
	q.items = append(q.items, item)
}

func (q *queue[T]) pop() (item T, ok bool) {
	if q.len() == 0 {
		return item, false
	}
	item, q.items[q.head] = q.items[q.head], item
	q.head++
	return item, true
}
