package scenario

import (
	"fmt"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/sched"
)

const (
	// maxEvents ends a run that would go on for ever.
	maxEvents = 1_000_000
	// maxQuestions is lower, since each pause goes over all the run's failures.
	maxQuestions = 2000

	runID  = "test"
	runDir = "/runs/test" // never made
	seed   = 1
)

// run drives the scheduler through one scenario.
type run struct {
	suite   *Suite
	test    *test
	inputs  map[string]any
	env     map[string]any // as it is recorded
	machine *sched.Machine // nil if the inputs or settings were refused

	now, wake time.Time
	pending   []event.Event      // the ends of attempts, in the order of their times
	answers   map[string]*answer // by question; nil for one that has no mock
	timed     []timedAnswer      // in the order of their times
	used      map[*sequence]int
	again     map[*sequence][]*entry // given back, to be used first; only a [player] has any
	lastTaken takenEntry

	calls     map[string][]any // the requests of each node and tool
	approvals map[string][]any // the arguments that were asked about, by [approvalKey]
	trail     *trail
	outcome   *event.Outcome
	state     map[string]any // at the end, once it is asked for
	stuck     *Problem       // why the run could not be taken to its end
	endless   bool
}

func (s *Suite) play(t *test) *run {
	r := &run{
		suite: s, test: t, now: s.startOf(t), trail: newTrail(s.nodes),
		answers: map[string]*answer{}, used: map[*sequence]int{}, calls: map[string][]any{}, approvals: map[string][]any{},
	}
	r.inputs = maps.Clone(s.shared.inputs)
	maps.Copy(r.inputs, t.inputs)
	program := s.program
	inputs, refused := program.CheckInputs(r.inputs)
	if refused == nil {
		r.env, refused = program.CheckEnv(r.readSetting)
	}
	settings := &event.Settings{Inputs: inputs, Env: r.env, Folder: runDir, Seed: seed, Semantics: int(expression.LatestSemantics)}
	if refused == nil {
		refused = r.joinThread(program, settings)
	}
	if refused != nil {
		r.outcome = &event.Outcome{Status: event.Failed, Outputs: map[string]any{}, Error: refused}
		return r
	}
	r.inputs, r.machine = inputs, sched.New(program, runID)
	r.machine.MockGraphs(s.mockedGraphs(t))
	if t.source != nil {
		r.machine.Observe(t.source.see)
	}
	r.step(event.Event{Type: event.RunStarted, Settings: settings})
	r.trail.start(r.machine.StartTargets())
	for r.stuck == nil && r.advance() {
	}
	r.outcome = r.machine.Outcome()
	return r
}

// readSetting lets a test unset, with an empty value, what its file sets.
func (r *run) readSetting(setting plan.Input) (any, bool) {
	text, given := r.test.env[setting.Name]
	if !given {
		text = r.suite.shared.env[setting.Name]
	}
	if text == "" {
		return nil, false
	}
	return dsl.ParseTyped(text, setting.Schema), true
}

func (r *run) stick(line int, format string, args ...any) {
	if r.stuck == nil {
		r.stuck = &Problem{Line: line, Message: fmt.Sprintf(format, args...)}
	}
}

// advance gives the scheduler its next input, and reports whether there was one.
func (r *run) advance() bool {
	switch outcome := r.machine.Outcome(); {
	case outcome != nil && outcome.Status != event.Paused:
		return false
	case r.machine.Seq() > maxEvents:
		r.giveUp(maxEvents, "events")
	case outcome != nil:
		return r.resume(outcome.Interrupts)
	case r.answerComesBy(r.wake) && (len(r.pending) == 0 || r.answerComesBy(r.pending[0].At)):
		r.giveTimedAnswer()
	case len(r.pending) > 0 && (r.wake.IsZero() || !r.pending[0].At.After(r.wake)):
		next := r.pending[0]
		r.pending = r.pending[1:]
		r.step(next)
	default:
		r.step(event.Event{Type: event.TimerFired, At: r.wake})
	}
	return true
}

func (r *run) giveUp(limit int, what string) {
	r.endless = true
	r.stick(r.test.line, "the run did not end within %d %s; the last entry of a mock repeats, so see that it leads out of the loop", limit, what)
}

func (r *run) step(input event.Event) {
	if input.At.After(r.now) {
		r.now = input.At
	}
	input.At = r.now
	commands := r.machine.Step(&input)
	r.wake = commands.Wake
	var timed []event.Interrupt
	for i := range commands.Events {
		e := &commands.Events[i]
		r.trail.take(e)
		if e.Type == event.ToolStarted {
			r.calls[pathOf(e)] = append(r.calls[pathOf(e)], e.Result)
		}
		if e.Type != event.Interrupted {
			continue
		}
		key := keyOf(*e.Interrupt)
		if e.Interrupt.Approval {
			r.approvals[key] = append(r.approvals[key], e.Interrupt.Data)
		}
		// The run may end, or the question expire, before any pause asks for the answer.
		if !r.hasMock(key) && r.test.expect.status != event.Paused {
			r.lacksAnswer(*e.Interrupt)
		}
		if r.isTimed(key) {
			timed = append(timed, *e.Interrupt)
		}
	}
	r.consultOn(timed)
	for _, attempt := range commands.Start {
		ended, takes := r.attempt(attempt)
		if r.suite.relay != nil {
			r.suite.relay(attempt, &ended)
		}
		r.schedule(ended, r.now.Add(takes))
	}
	for _, id := range commands.Cancel {
		r.cutOff(id)
	}
}

func (r *run) cutOff(attemptID int) {
	r.pending = slices.DeleteFunc(r.pending, func(e event.Event) bool { return e.AttemptID == attemptID })
	r.schedule(event.Event{Type: event.AttemptLost, AttemptID: attemptID}, r.now)
}

func (r *run) schedule(ended event.Event, at time.Time) {
	ended.At = at
	place := sort.Search(len(r.pending), func(i int) bool { return r.pending[i].At.After(at) })
	r.pending = slices.Insert(r.pending, place, ended)
}
