package sched

import (
	"fmt"
	"slices"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/state"
	"github.com/graphc/graphc/schema/jsonvalue"
)

// visit is one run of a node.
type visit struct {
	id     int
	node   *node
	path   string
	frame  *frame
	turn   *turn
	chains []*chain // that led here over fallback edges, in canonical order

	skipped bool
	own     job    // the only job, unless there are items
	items   []*job // nil unless `foreach` gave a list
	waiting []*job // items not yet started
	running int
	race    *race // nil without `enough`

	toolCalls int // that its models have asked for
	written   int // the size of its jobs' writes
}

func startVisit(m *Machine, t *turn, values state.Values) {
	m.counts.visits++
	f, n := t.pass.frame, t.member().node
	v := m.spare.visit()
	v.id, v.node, v.path, v.frame, v.turn = m.counts.visits, n, f.prefix+n.Name, f, t
	v.own.visit, v.own.index = v, -1
	v.own.scope = scope{machine: m, frame: f, values: values, job: &v.own}
	if len(t.arrivals) > 0 {
		v.own.scope.cause = inCanonicalOrder(t.arrivals)[0].fall
		v.chains = meetingChains(t.arrivals)
	}
	t.visit = v
	v.start(m)
}

func (v *visit) emit(m *Machine, kind event.Type) *event.Event {
	e := m.emit(kind)
	e.Node, e.Visit = v.path, v.id
	return e
}

func (v *visit) start(m *Machine) {
	proceed, err := true, error(nil)
	if v.node.condition != nil {
		if recorded := m.recorded(event.NodeStarted, v.id); recorded != nil && recorded.Skipped {
			proceed = false
		} else {
			proceed, err = v.node.condition.Test(&v.own.scope)
		}
	}
	v.skipped = !proceed && err == nil
	v.announce(m)
	if len(v.node.Undoes) > 0 && proceed {
		v.frame.parent.history.noteUndoer(v.node)
	}
	switch {
	case v.skipped:
		v.conclude(m)
	case err != nil:
		v.failEarly(m, expressionFault(fmt.Errorf("in `if`: %w", err)))
	case v.node.foreach != nil:
		v.startItems(m)
	default:
		v.running = 1
		v.own.start(m)
	}
}

func (v *visit) announce(m *Machine) {
	if owner := v.frame.owner; owner != nil {
		m.place(owner.job, v.id)
	}
	started := v.emit(m, event.NodeStarted)
	started.Skipped = v.skipped
	if v.turn.pass.outer != nil {
		started.Pass = v.turn.pass.number
	}
	if owner := v.frame.owner; owner != nil {
		started.Parent, started.Call = owner.job.visit.id, owner.callNumber
		if v.frame.graph.hasEnding {
			started.ParentIndex = owner.job.position()
		}
	}
}

// failEarly fails the node before it has any action to try.
func (v *visit) failEarly(m *Machine, fault *event.Fault) {
	v.running = 1
	v.own.enter(m)
	v.own.fail(m, outcome{fault: fault})
}

func (v *visit) startItems(m *Machine) {
	value, err := v.node.foreach.Eval(&v.own.scope)
	list, isList := value.([]any)
	if err == nil && !isList {
		err = fmt.Errorf("`%s` gave %s, not an array", v.node.Foreach, jsonvalue.Describe(value))
	}
	if err != nil {
		v.failEarly(m, expressionFault(fmt.Errorf("in `foreach`: %w", err)))
		return
	}
	if len(list) < v.node.Enough {
		v.failEarly(m, shortListFault(v.node, len(list)))
		return
	}
	jobs := make([]job, len(list))
	v.items = make([]*job, len(list))
	for i, item := range list {
		j := &jobs[i]
		*j = job{visit: v, index: i, item: item, scope: v.own.scope}
		j.scope.job, v.items[i] = j, j
	}
	v.waiting = v.items
	if v.node.Enough > 0 {
		v.startRace(m)
	}
	v.advance(m)
}

// advance starts as many items as may run, or concludes when all have settled.
func (v *visit) advance(m *Machine) {
	if v.race != nil {
		v.steerRace(m)
	}
	for len(v.waiting) > 0 && v.running < max(v.node.Concurrency, 1) {
		m.enqueue(v.frame, v.waiting[0])
		v.waiting = v.waiting[1:]
		v.running++
	}
	if v.running == 0 {
		v.conclude(m)
	}
}

func (v *visit) jobs() []*job {
	if v.items == nil {
		return []*job{&v.own}
	}
	return v.items
}

// retry gives the jobs that failed fresh attempts.
func (v *visit) retry(m *Machine) {
	if v.frame.parks(taskFunc(v.retry)) {
		return
	}
	if v.items == nil && v.own.operation == nil {
		v.own.failure = nil
		v.start(m)
		return
	}
	v.waiting = slices.DeleteFunc(slices.Clone(v.jobs()), func(j *job) bool { return j.failure == nil })
	if v.race != nil {
		v.raceAgain()
	}
	for _, j := range v.waiting {
		j.failure = nil
	}
	v.advance(m)
}

// gather puts together what the jobs have written so far, in item order.
func (v *visit) gather() (record *state.Record, failed []*job) {
	record = &state.Record{Node: v.node.Name}
	jobs := v.jobs()
	for _, j := range jobs {
		if j.dropped != nil {
			record.Failures = append(record.Failures, j.dropped.Failures...)
			continue
		}
		if j.operation != nil {
			j.operation.addEntries(record)
		}
		if j.failure != nil {
			record.Failures = append(record.Failures, j.failure)
			failed = append(failed, j)
		}
	}
	switch {
	case v.skipped || (len(failed) > 0 && len(failed) == len(jobs)) || (v.race != nil && v.race.won == 0):
	case v.items == nil && len(v.node.resets) == 0:
		record.Writes = v.own.writes
	default:
		record.Writes = slices.Clone(v.node.resets)
		for _, j := range jobs {
			record.Writes = append(record.Writes, j.writes...)
		}
	}
	return record, failed
}

// conclude takes the node's edges, once its jobs have settled.
func (v *visit) conclude(m *Machine) {
	record, failed := v.gather()
	view := v.turn.view
	if len(record.Writes)+len(record.Failures)+len(record.DeadLetters) > 0 {
		view = view.With(record, v.turn.rank)
	} else {
		record = nil
	}
	if len(failed) > 0 {
		v.fallBack(m, record, view, failed)
		return
	}
	m.memo.succeeded(v)
	v.follow(m, v.node.next, record, view, nil)
}

// follow finishes the visit along its `next`, or nil, with the gaps that it leaves.
func (v *visit) follow(m *Machine, next *edge, record *state.Record, view *state.View, gaps []*state.Entry) {
	taken := &route{}
	if next != nil {
		recordedAt := len(gaps) // the dead letters are announced first
		if taken = v.choose(m, next, "next", view, v.own.scope.cause, m.recordedAhead(recordedAt, event.NodeFinished, v.id)); taken == nil {
			return
		}
	}
	for _, gap := range gaps {
		e := v.emit(m, event.DeadLettered)
		e.Failure, e.Index = v.frame.qualified(gap), gap.Index
	}
	e := v.emit(m, event.NodeFinished)
	e.Next, e.Skipped, e.Writes = taken.names, v.skipped, v.own.written(m)
	v.leave(m, record, view, taken, nil)
}

// choose evaluates an edge against the node's own writes. It returns nil if
// that failed the frame.
func (v *visit) choose(m *Machine, e *edge, key string, view *state.View, cause *fall, recorded *event.Event) *route {
	if e.fixed() {
		return &e.routes[0]
	}
	if recorded != nil {
		return &route{names: recorded.Next, targets: v.frame.graph.resolve(recorded.Next)}
	}
	values, reducerErr := view.Values()
	if reducerErr != nil {
		v.turn.fail(m, reducerError(v.frame, reducerErr), taskFunc(v.conclude))
		return nil
	}
	s := &v.own.scope
	before := *s
	s.values, s.cause = values, cause
	taken, err := e.pick(s, key, v.path)
	*s = before
	if err != nil {
		v.turn.fail(m, err, taskFunc(v.conclude))
	}
	return taken
}

func (v *visit) leave(m *Machine, record *state.Record, view *state.View, taken *route, fell *fall) {
	t := v.turn
	t.record, t.view = record, view
	for _, target := range taken.targets {
		t.pass.send(arrival{target: target, from: t.rank, fall: fell})
	}
	t.finish(m)
	m.spare.keep(v)
}

func (r *route) leadsTo(special string) bool { return len(r.names) == 1 && r.names[0] == special }

func (n *node) kind() plan.ActionKind {
	if n.Action == nil {
		return ""
	}
	return n.Action.Kind
}
