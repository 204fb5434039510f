package sched

// What scenarios need of a run.

import "github.com/graphc/graphc/dsl/expression"

// MockGraphs has the `graph` nodes and tools at these paths hand out attempts, as
// other actions do, in place of running their subgraphs. Call it before the first step.
func (m *Machine) MockGraphs(paths []string) {
	m.mockedGraphs = make(map[string]bool, len(paths))
	for _, path := range paths {
		m.mockedGraphs[path] = true
	}
}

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
	taken, err := g.start.pick(&scope{machine: m, frame: m.root, values: m.root.first}, "start", "")
	if err != nil {
		return nil
	}
	return taken.names
}

// State has the main graph's keys that are set, with every write so far. A
// write that its reducer refuses is left out.
func (m *Machine) State() map[string]any { return m.root.values().All() }
