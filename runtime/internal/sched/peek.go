package sched

// What scenarios read of a run. Nothing here changes the machine.

import (
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/internal/state"
)

// AttemptScope has the names of the node or item that makes an attempt. It
// holds until the next step.
func (m *Machine) AttemptScope(id int) expression.Scope { return &m.flying[id].job.scope }

// QuestionScopes is AttemptScope for the open questions, by id.
func (m *Machine) QuestionScopes() map[string]expression.Scope {
	scopes := make(map[string]expression.Scope, len(m.questions))
	for _, q := range m.questions {
		scopes[q.asked.ID] = &q.job.scope
	}
	return scopes
}

// StartTargets is where the main graph's `start` led, or nil if it failed.
func (m *Machine) StartTargets() []string {
	g := m.root.graph
	taken, err := g.start.pick(&scope{machine: m, frame: m.root, values: g.layout.Start()}, "start", "")
	if err != nil {
		return nil
	}
	return taken.names
}

// State has the main graph's keys that are set, with every write so far. A
// write that its reducer refuses is left out.
func (m *Machine) State() map[string]any {
	values := m.root.graph.layout.Start()
	if m.root.top != nil {
		values = m.root.top.applyTo(values)
	}
	return values.All()
}

func (p *pass) applyTo(values state.Values) state.Values {
	apply := func(record *state.Record) {
		// A view leaves its mark on a record, so it gets one of its own.
		if after, err := state.Base(values).With(&state.Record{Parts: []*state.Record{record}}, 0).Values(); err == nil {
			values = after
		}
	}
	if p.level.inOrder {
		values, _ = p.base.Values() // a base has nothing to reduce
	} else {
		for _, record := range p.earlier {
			apply(record)
		}
	}
	for rank := range p.turns {
		switch t := &p.turns[rank]; {
		case t.record != nil:
			apply(t.record)
		case t.loop != nil:
			values = t.loop.applyTo(values)
		case t.visit != nil:
			record, _ := t.visit.gather()
			apply(record)
		}
	}
	return values
}
