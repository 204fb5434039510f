package sched

import (
	"fmt"
	"maps"
	"slices"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/state"
)

// chain is a run of failures along fallback edges, from its source up to the
// latest. It never changes: a failure makes a longer one with the same id.
type chain struct {
	id      int
	source  *node
	core    bool
	fanned  bool   // it went down several edges at once
	failed  []*job // at its latest node
	earlier []*chain
}

// fall is a fallback edge being taken.
type fall struct {
	failed []*job
	chains []*chain
	json   map[string]any
}

// value is `error`.
func (f *fall) value() any {
	if f == nil {
		return nil
	}
	if f.json == nil {
		f.json = maps.Clone(f.failed[0].failure.JSON())
		f.json["items"] = nil
		if f.failed[0].index >= 0 {
			items := make([]any, len(f.failed))
			for i, j := range f.failed {
				items[i] = j.item
			}
			f.json["items"] = items
		}
		if first := f.failed[0]; first.visit.frame.graph.readsMessages() {
			f.json["messages"] = []any{}
			if c, ok := first.operation.(*conversation); ok && c.messages != nil {
				f.json["messages"] = slices.Clip(c.messages)
			}
		}
	}
	return f.json
}

// meetingChains lists the chains of arrivals. Branches of one chain join again.
func meetingChains(arrivals []arrival) []*chain {
	var chains []*chain
	positions := map[int]int{}
	for _, a := range arrivals {
		for _, c := range a.fall.chains {
			position, seen := positions[c.id]
			if !seen {
				positions[c.id] = len(chains)
				chains = append(chains, c)
				continue
			}
			other := chains[position]
			chains[position] = &chain{id: c.id, source: c.source, core: c.core || other.core, fanned: true, earlier: []*chain{other, c}}
		}
	}
	return chains
}

// lengthen adds this visit's failure to the chains that led here, or starts one.
func (v *visit) lengthen(failed []*job) []*chain {
	if len(v.chains) == 0 {
		return []*chain{{id: v.id, source: v.node, core: v.node.Core, failed: failed}}
	}
	chains := make([]*chain, len(v.chains))
	for i, c := range v.chains {
		chains[i] = &chain{id: c.id, source: c.source, core: c.core || v.node.Core, fanned: c.fanned, failed: failed, earlier: v.chains[i : i+1]}
	}
	return chains
}

// entry describes a failure of this visit, as part of the first chain that led here.
func (v *visit) entry(j *job, o outcome) *state.Entry {
	entry := &state.Entry{Failure: event.Failure{
		Source: v.node.Name, Node: v.node.Name, Code: o.fault.Code, Message: o.fault.Message, Attempts: o.attempts,
		Tier: tier(v.node.Core), At: stateTime(o.at), Index: j.position(), Item: j.item, Err: o.fault.Err,
	}}
	if len(v.chains) > 0 {
		entry.Source, entry.Tier = v.chains[0].source.Name, tier(v.node.Core || v.chains[0].core)
	}
	if status := o.fault.Status; status != 0 {
		entry.Status = &status
	}
	return entry
}

func tier(core bool) event.Tier {
	if core {
		return event.Core
	}
	return event.Supplementary
}

// qualified names an entry's nodes as the main graph does.
func (f *frame) qualified(entry *state.Entry) *event.Failure {
	failure := entry.Failure
	failure.Source, failure.Node = f.prefix+failure.Source, f.prefix+failure.Node
	return &failure
}

// toDeadLetter is the fallback of a node in `finally` that has none.
var toDeadLetter = &edge{routes: []route{{names: []string{plan.ToDeadLetter}}}}

func (v *visit) fallBack(m *Machine, record *state.Record, view *state.View, failed []*job) {
	fell := &fall{failed: failed, chains: v.lengthen(failed)}
	inFinally := v.frame.closes != nil
	fallback := v.node.fallback
	switch {
	case fallback == nil && inFinally:
		fallback = toDeadLetter
	case fallback == nil:
		v.failFrame(m, fell, "")
		return
	}
	taken := v.choose(m, fallback, "fallback", view, fell, m.recorded(event.FellBack, v.id))
	if taken == nil {
		return
	}
	e := v.emit(m, event.FellBack)
	e.Next = taken.names
	switch {
	case taken.leadsTo(plan.ToFail) && inFinally: // only its own branch ends
		v.deadLetter(m, nil, record, view, fell)
	case taken.leadsTo(plan.ToFail):
		v.failFrame(m, fell, "")
	case taken.leadsTo(plan.ToDeadLetter):
		v.deadLetter(m, v.node.next, record, view, fell)
	default:
		for _, c := range fell.chains {
			c.fanned = c.fanned || len(taken.targets) > 1
		}
		v.leave(m, record, view, taken, fell)
	}
}

func (v *visit) failFrame(m *Machine, fell *fall, consequence string) {
	cause := v.frame.qualified(fell.failed[0].failure)
	what := fmt.Sprintf("`%s`", v.path)
	if cause.Index != nil {
		what = fmt.Sprintf("%d of %d items of %s (first item %d)", len(fell.failed), len(v.items), what, *cause.Index)
	}
	after := ""
	if cause.Attempts > 1 {
		after = fmt.Sprintf(" after %d attempts", cause.Attempts)
	}
	err := &event.Error{
		Code: event.Unhandled, Node: v.path, Cause: cause,
		Message: fmt.Sprintf("%s failed%s: %s%s", what, after, cause.Message, consequence),
	}
	v.frame.fail(m, placedError{err, v.turn.place(), fell.failed, m.memo.repairable(fell.chains)}, taskFunc(v.retry))
}

func (v *visit) deadLetter(m *Machine, next *edge, record *state.Record, view *state.View, fell *fall) {
	if lost := m.memo.noteGaps(fell.chains); lost && v.frame.closes == nil {
		v.failFrame(m, fell, "; it had succeeded before, so the repair stops here and the earlier outputs stand")
		return
	}
	gaps := &state.Record{Node: v.node.Name}
	for _, c := range fell.chains {
		for _, j := range fell.failed {
			gap := &state.Entry{Failure: j.failure.Failure}
			gap.Source, gap.Tier = c.source.Name, tier(c.core)
			if c.fanned {
				gap.Gap = state.Gap{Chain: c.id}
				if j.index >= 0 {
					gap.Gap.Visit, gap.Gap.Index = v.id, j.index
				}
			}
			gaps.DeadLetters = append(gaps.DeadLetters, gap)
		}
	}
	whole := &state.Record{Parts: []*state.Record{record, gaps}}
	v.follow(m, next, whole, view.Continued(gaps, whole), gaps.DeadLetters)
}

// members lists the failed jobs of a chain, and those of its source apart.
func (c *chain) members() (all, atSource []*job) {
	seen := map[*chain]bool{}
	for open := []*chain{c}; len(open) > 0; {
		link := open[len(open)-1]
		open = open[:len(open)-1]
		if seen[link] {
			continue
		}
		seen[link] = true
		all = append(all, link.failed...)
		if len(link.earlier) == 0 {
			atSource = link.failed
		}
		open = append(open, link.earlier...)
	}
	return slices.Clip(all), atSource
}
