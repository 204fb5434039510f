package sched

// A level is acyclic, so a pass is one sweep over it. Each member counts the
// members that it still waits for. When none is left it runs if an edge to it
// was taken, and is skipped if not; either way it then counts as finished for
// those that wait for it. That is the whole merge rule, in linear time.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/state"
)

// pass is the current sweep over a level. A loop reuses it for each repeat.
type pass struct {
	frame  *frame
	level  *level
	outer  *turn // the loop as a member of the level around it
	number int

	base           *state.View
	step           int // the highest of the nodes that have run before or in it
	firstStep      int
	turns          []turn
	unfinished     int
	repeats, exits []arrival
	earlier        []*state.Record // of the passes before, in canonical order
}

// turn is a member's part in one pass.
type turn struct {
	pass     *pass
	rank     int
	waiting  int
	reached  bool
	arrivals []arrival // all for a loop; for a node, those over fallback edges

	view   *state.View // before it while it runs, and after it from then on
	step   int
	record *state.Record
	visit  *visit
	loop   *pass
}

// arrival is an edge that was taken.
type arrival struct {
	target *node
	from   int   // the rank of the member that took it
	fall   *fall // nil unless it was a fallback
}

func inCanonicalOrder(arrivals []arrival) []arrival {
	slices.SortStableFunc(arrivals, func(a, b arrival) int { return cmp.Compare(a.from, b.from) })
	return arrivals
}

func (p *pass) begin(m *Machine, values state.Values, entries []arrival) {
	p.number++
	p.base, p.firstStep, p.unfinished = state.Base(values), p.step, len(p.level.members)
	if p.turns == nil {
		p.turns = make([]turn, len(p.level.members))
	}
	for rank := range p.turns {
		t := &p.turns[rank]
		*t = turn{pass: p, rank: rank, waiting: len(p.level.members[rank].waitsFor)}
		if t.waiting == 0 {
			m.enqueue(p.frame, t)
		}
	}
	for _, entry := range entries {
		entry.from = -1
		rank, _ := p.level.rankOf(entry.target)
		p.turns[rank].arrive(entry)
	}
	p.repeats = p.repeats[:0]
}

// send takes an edge from a member of this pass.
func (p *pass) send(a arrival) {
	rank, inside := p.level.rankOf(a.target)
	switch {
	case !inside:
		p.exits = append(p.exits, a)
	case a.target.head && a.target.level == p.level:
		p.repeats = append(p.repeats, a)
	default:
		p.turns[rank].arrive(a)
	}
}

func (t *turn) member() *member { return &t.pass.level.members[t.rank] }

func (t *turn) arrive(a arrival) {
	t.reached = true
	if a.fall != nil || t.member().loop != nil {
		t.arrivals = append(t.arrivals, a)
	}
}

// run starts or skips a member that has nothing left to wait for.
func (t *turn) run(m *Machine) {
	p, member := t.pass, t.member()
	if p.frame.parks(t) {
		return
	}
	t.look(m)
	if !t.reached {
		t.finish(m)
		return
	}
	values, err := t.view.Values()
	if err != nil {
		t.fail(m, reducerError(p.frame, err), t)
		return
	}
	if member.loop != nil {
		t.loop = &pass{frame: p.frame, level: member.loop, outer: t, step: t.step}
		t.loop.begin(m, values, inCanonicalOrder(t.arrivals))
		return
	}
	if limit := p.frame.maxSteps; limit > 0 && t.step >= limit {
		path := p.frame.prefix + member.node.Name
		t.fail(m, &event.Error{
			Code: event.StepLimit, Node: path, Context: map[string]any{"max_steps": limit},
			Message: fmt.Sprintf("`%s` would be step %d, past the limit of %d; if the graph needs more, raise `limits.max_steps`", path, t.step+1, limit),
		}, t)
		return
	}
	t.step++
	startVisit(m, t, values)
}

// look gathers what the members before this one left.
func (t *turn) look(m *Machine) {
	p, waitsFor := t.pass, t.member().waitsFor
	switch len(waitsFor) {
	case 0:
		t.view, t.step = p.base, p.firstStep
	case 1:
		before := &p.turns[waitsFor[0]]
		t.view, t.step = before.view, before.step
	default:
		for _, rank := range waitsFor {
			m.merger.Add(p.turns[rank].view)
			t.step = max(t.step, p.turns[rank].step)
		}
		t.view = m.merger.Merge()
	}
}

func (t *turn) finish(m *Machine) {
	p := t.pass
	t.visit, t.loop = nil, nil
	p.step = max(p.step, t.step)
	for _, rank := range t.member().unblocks {
		later := &p.turns[rank]
		if later.waiting--; later.waiting == 0 {
			m.enqueue(p.frame, later)
		}
	}
	if p.unfinished--; p.unfinished == 0 {
		m.enqueue(p.frame, p)
	}
}

func (t *turn) fail(m *Machine, err *event.Error, retry task) {
	t.pass.frame.fail(m, placedError{Error: err, place: t.place()}, retry)
}

func (t *turn) place() (place []int) {
	for at := t; at != nil; at = at.pass.outer {
		place = append(place, at.rank)
	}
	slices.Reverse(place)
	return place
}

// run ends a pass whose members have all finished.
func (p *pass) run(m *Machine) {
	if p.frame.parks(p) {
		return
	}
	for rank := range p.turns {
		if len(p.level.members[rank].unblocks) == 0 {
			m.merger.Add(p.turns[rank].view)
		}
	}
	values, err := m.merger.Merge().Values()
	if err != nil {
		p.turns[len(p.turns)-1].fail(m, reducerError(p.frame, err), p)
		return
	}
	if p.outer == nil {
		p.frame.complete(m, values)
		return
	}
	for rank := range p.turns {
		if record := p.turns[rank].record; record != nil {
			if record.Forget(); !p.level.inOrder || record.HasEntries() {
				p.earlier = append(p.earlier, record)
			}
		}
	}
	if len(p.repeats) > 0 && len(p.exits) == 0 { // leaving wins
		p.begin(m, values, inCanonicalOrder(p.repeats))
		return
	}
	p.leave(m, values)
}

func (p *pass) leave(m *Machine, values state.Values) {
	t := p.outer
	t.step = p.step
	if p.level.inOrder || len(p.earlier) > 0 {
		t.record = &state.Record{Parts: p.earlier}
		if p.level.inOrder {
			t.record.Result = new(values)
		}
		t.view = t.view.WithKnown(t.record, t.rank, values)
	}
	for _, exit := range inCanonicalOrder(p.exits) {
		exit.from = t.rank
		t.pass.send(exit)
	}
	t.finish(m)
}

func reducerError(f *frame, err *state.ReducerError) *event.Error {
	nodes := make([]any, len(err.Nodes))
	for i, name := range err.Nodes {
		nodes[i] = f.prefix + name
	}
	return &event.Error{Code: event.Reducer, Message: err.Error(), Context: map[string]any{"key": err.Key, "nodes": nodes}}
}
