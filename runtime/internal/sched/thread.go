package sched

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/state"
	"github.com/graphc/graphc/schema"
	"github.com/graphc/graphc/schema/jsonvalue"
)

type thread struct {
	id   *expression.Template
	keys []carriedKey
}

type carriedKey struct {
	*state.Key
	schema *schema.Schema
}

func (l *loader) thread(g *graph) *thread {
	if g.Thread == nil {
		return nil
	}
	t := &thread{id: l.template(g.Thread.ID)}
	for _, name := range g.Thread.Keys {
		if key, _ := g.layout.Find(name); key != nil {
			t.keys = append(t.keys, carriedKey{key, l.schema(schemaOfTotal(key))})
		}
	}
	return t
}

// schemaOfTotal is what holds for a key after many writes. Its own schema checks
// each write, and a bound such as `maxItems` says nothing of what they add up to.
func schemaOfTotal(key *state.Key) map[string]any {
	if !slices.Contains([]plan.Reducer{plan.Append, plan.Merge, plan.Sum, plan.Custom}, key.Reducer) {
		return key.Schema
	}
	lasting := []string{"type", "items", "properties", "patternProperties", "additionalProperties", "propertyNames", "$ref", "$defs", "definitions"}
	total := maps.Clone(key.Schema)
	maps.DeleteFunc(total, func(keyword string, _ any) bool { return !slices.Contains(lasting, keyword) })
	return total
}

// HasThread reports whether the main graph carries keys from run to run.
func (p *Program) HasThread() bool { return p.graphs[0].thread != nil }

// ThreadID evaluates the id of the thread that a new run is part of.
func (p *Program) ThreadID(runID string, settings *event.Settings) (any, error) {
	g := p.graphs[0]
	m := &Machine{program: p, runID: runID, settings: *settings}
	return g.thread.id.Render(&scope{machine: m, frame: &frame{graph: g, inputs: settings.Inputs}, values: g.layout.Start()})
}

// CheckThread refuses a thread whose values do not fit the graph, naming each such key.
func (p *Program) CheckThread(t *event.Thread) *event.Error {
	var problems []string
	var names []any
	for _, key := range p.graphs[0].thread.keys {
		value, has := t.Values[key.Name]
		if !has || key.StartsSet && jsonvalue.Equal(value, key.Start) {
			continue
		}
		err := key.Accepts(value)
		if err == nil {
			err = key.schema.Validate(key.Kept(value))
		}
		if err != nil {
			problems, names = append(problems, fmt.Sprintf("`%s`: %v", key.Name, err)), append(names, key.Name)
		}
	}
	if len(problems) == 0 {
		return nil
	}
	return &event.Error{
		Code:    event.InvalidInput,
		Message: fmt.Sprintf("thread %q has a value that does not fit the graph: %s", t.ID, strings.Join(problems, "; ")),
		Context: map[string]any{"keys": names},
	}
}

// firstValues is the state that the main graph starts with.
func (m *Machine) firstValues() state.Values {
	g := m.program.graphs[0]
	if g.thread == nil || m.settings.Thread == nil {
		return g.layout.Start()
	}
	return g.layout.StartWith(g.thread.pick(m.settings.Thread.Values))
}

func (t *thread) pick(values map[string]any) map[string]any {
	carried := map[string]any{}
	for _, key := range t.keys {
		if value, has := values[key.Name]; has {
			carried[key.Name] = value
		}
	}
	return carried
}

// Thread is nil unless the run has started as part of one.
func (m *Machine) Thread() *event.Thread { return m.settings.Thread }

// ThreadAfter returns what a thread with these values has after the run, and
// whether the run has ended so that the thread takes it. Keys that the graph does
// not carry stay as they are.
func (m *Machine) ThreadAfter(before map[string]any) (after map[string]any, taken bool) {
	t, o := m.program.graphs[0].thread, m.outcome
	isCore := func(gap event.Failure) bool { return gap.Tier == event.Core }
	if t == nil || o == nil || o.Status != event.Completed && (o.Status != event.Degraded || slices.ContainsFunc(o.DeadLetters, isCore)) {
		return before, false
	}
	after = map[string]any{}
	maps.Copy(after, before)
	for _, key := range t.keys {
		delete(after, key.Name)
	}
	maps.Copy(after, t.pick(m.root.last.Declared()))
	return after, true
}
