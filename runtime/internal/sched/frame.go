package sched

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/state"
)

// frame is a graph being run: the main one, a subgraph for one job, or the
// `finally` of either (see ending.go).
//
// A frame halts in two degrees, which also hold for the frames inside it.
// While it is failing, running nodes finish and nothing new starts. While it
// is suspended, attempts are cancelled and timers are put away too. Whatever
// a halt holds up is parked, and wake lets it go on: that is all there is to
// resuming a run or retrying a subgraph.
type frame struct {
	activity
	graph    *graph
	owner    *subgraph // nil for the main graph
	parent   *frame
	prefix   string // "node/" for each frame around it
	inputs   map[string]any
	maxSteps int
	slots    gate
	top      *pass
	first    state.Values   // the state that it starts with
	outputs  map[string]any // set once it has reached its end
	last     state.Values   // likewise

	// busy counts the tasks, calls and waits, in it and in the frames inside
	// it, that will move it on without a person.
	busy      int
	live      []halter
	errors    []placedError
	suspended bool
	parked    []queued

	toolGates map[*tool]*toolGate
	spending  spending

	// These are for graphs with an ending.
	ending     *ending     // nil until it has ended, and again once it goes on
	closes     *ending     // the one whose `finally` this frame is
	unfinished []*subgraph // those with an ending, whose node has not ended
	history    *history
	address    string // kept, since a `finally` may outlast the pass around it
}

// halter is something under way in a frame.
type halter interface {
	place() *activity
	// halt is told that its frame, or one around it, is failing or suspended.
	halt(m *Machine, suspended bool)
}

// activity is a halter's place in its frame's list, counted from 1.
type activity struct{ position int }

func (a *activity) place() *activity { return a }
func (a *activity) tracked() bool    { return a.position > 0 }

// placedError has the ranks of the members that lead down to an error, so that
// the first one in canonical order is reported however the branches were timed.
type placedError struct {
	*event.Error
	place    []int
	failed   []*job // whose failure it was
	culprits []*job // those that a repair would try again
}

// The places of errors that are not one member's.
var (
	placeFirst = []int{-1}
	placeLast  = []int{math.MaxInt}
)

func newFrame(m *Machine, g *graph, inputs map[string]any, owner *subgraph) *frame {
	f := &frame{graph: g, owner: owner, inputs: inputs, first: g.layout.Start(), maxSteps: g.Limits.MaxSteps}
	f.slots.limit = g.Limits.Concurrency
	if owner != nil {
		f.parent, f.prefix = owner.frame(), owner.job.visit.frame.prefix+owner.name()+"/"
		f.history = f.parent.history
	}
	switch {
	case !g.hasEnding:
		return f
	case owner == nil:
		m.history = cmp.Or(m.history, new(history))
		f.history = m.history
	default:
		f.address = owner.childAddress()
		f.history = f.history.ofSubgraph(m, f.address)
	}
	f.history.begin(inputs)
	return f
}

func (f *frame) begin(m *Machine) {
	if limit := f.graph.Limits.Deadline; limit > 0 {
		m.startBudget(f, time.Duration(limit), func(m *Machine) {
			f.fail(m, placedError{Error: &event.Error{
				Code:    event.Deadline,
				Message: fmt.Sprintf("`%s` did not finish within its deadline of %s", f.graph.Name, limit),
			}, place: placeLast}, nil)
		})
	}
	m.enqueue(f, f)
}

// run takes the `start` edge.
func (f *frame) run(m *Machine) {
	if f.parks(f) {
		return
	}
	taken, err := f.graph.start.pick(&scope{machine: m, frame: f, values: f.first}, "start", "")
	if err != nil {
		f.fail(m, placedError{Error: err, place: placeFirst}, f)
		return
	}
	f.enter(m, f.graph.top, taken)
}

func (f *frame) enter(m *Machine, top *level, taken *route) {
	entries := make([]arrival, len(taken.targets))
	for i, target := range taken.targets {
		entries[i].target = target
	}
	f.top = &pass{frame: f, level: top}
	f.top.begin(m, f.first, entries)
}

// complete evaluates the outputs.
func (f *frame) complete(m *Machine, values state.Values) {
	f.last = values
	if f.closes != nil {
		f.outputs = map[string]any{}
		return
	}
	if f.graph.outputs == nil {
		f.outputs = values.Declared()
		return
	}
	outputs, err := f.graph.outputs.Render(&scope{machine: m, frame: f, values: values})
	if err == nil && m.sizeOf(outputs) > state.MaxSize {
		err = fmt.Errorf("the outputs are %w", state.ErrTooLarge)
	}
	if err != nil {
		failure := &event.Error{Code: event.Output, Message: "an output could not be evaluated: " + err.Error()}
		f.fail(m, placedError{Error: failure, place: placeLast}, f.top)
		return
	}
	f.outputs = outputs.(map[string]any)
}

func (f *frame) hold() {
	for ; f != nil; f = f.parent {
		f.busy++
	}
}

func (f *frame) release(m *Machine) {
	for ; f != nil; f = f.parent {
		switch f.busy--; {
		case f.busy > 0:
		case f.ending.underWay() && !m.forked:
			m.enqueue(f, f.ending)
		case f.owner != nil && f.owner.due():
			m.enqueue(f.parent, f.owner)
		}
	}
}

// nudge has whatever waits for the frame to be idle look at it.
func (f *frame) nudge(m *Machine) {
	f.hold()
	f.release(m)
}

// haltsWith returns the frame around this one, unless its halts stop short of here.
func (f *frame) haltsWith() *frame {
	if f.closes != nil {
		return nil
	}
	return f.parent
}

// outermost returns the last frame whose halts reach this one.
func (f *frame) outermost() *frame {
	for f.haltsWith() != nil {
		f = f.parent
	}
	return f
}

func (f *frame) track(h halter) {
	if h.place().position == 0 {
		f.live = append(f.live, h)
		h.place().position = len(f.live)
	}
}

func (f *frame) untrack(h halter) {
	position := h.place().position
	if position == 0 {
		return
	}
	last := len(f.live) - 1
	f.live[position-1] = f.live[last]
	f.live[last].place().position = position
	f.live[last], f.live, h.place().position = nil, f.live[:last], 0
}

func (f *frame) halted() bool { return f.suspended || len(f.errors) > 0 }

// parks puts a task aside if nothing new may start.
func (f *frame) parks(t task) bool { return f.parksWhen((*frame).halted, t) }

// suspends puts a task aside if not even a running node may go on.
func (f *frame) suspends(t task) bool {
	return f.parksWhen(func(around *frame) bool { return around.suspended }, t)
}

func (f *frame) parksWhen(halted func(*frame) bool, t task) bool {
	for around := f; around != nil; around = around.haltsWith() {
		if halted(around) {
			around.parked = append(around.parked, queued{t, f})
			return true
		}
	}
	return false
}

// fail halts the frame with an error. Waking it runs retry.
func (f *frame) fail(m *Machine, err placedError, retry task) {
	if retry != nil {
		f.parked = append(f.parked, queued{retry, f})
	}
	if f.errors = append(f.errors, err); len(f.errors) == 1 {
		f.halt(m, false)
	}
}

func (f *frame) suspend(m *Machine) {
	f.suspended = true
	f.halt(m, true)
}

func (f *frame) halt(m *Machine, suspended bool) {
	f.hold() // so that its owner hears of it, even if it was idle
	for _, h := range slices.Clone(f.live) {
		h.halt(m, suspended)
	}
	f.release(m)
}

func (f *frame) wake(m *Machine) {
	parked := f.parked
	f.errors, f.suspended, f.parked = nil, false, nil
	for _, p := range parked {
		m.enqueue(p.frame, p.task)
	}
}

// firstError is nil unless the frame is failing.
func (f *frame) firstError() *event.Error {
	if len(f.errors) == 0 {
		return nil
	}
	return slices.MinFunc(f.errors, func(a, b placedError) int { return slices.Compare(a.place, b.place) }).Error
}
